// This is the executable that Grafana starts.
package main

import (
	"os"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/datasource"

	"github.com/winnow-logs/winnow/pkg/plugin"
)

func main() {
	err := plugin.ConfigureProcess()
	if err == nil {
		err = datasource.Manage(plugin.ID, plugin.New, datasource.ManageOpts{})
	}
	if err != nil {
		backend.Logger.Error("The plugin stopped", "error", err)
		os.Exit(1)
	}
}
