// Package host starts the plugin's executable and talks to it as Grafana does.
//
//	plugin, err := host.Start(host.Options{AllowedPaths: []string{lake}})
//	defer plugin.Close()
//	source := plugin.Datasource(host.JSON{"lake": lake}, nil)
//	frames, err := source.Query(ctx, from, to, host.JSON{"expr": `"disk full"`})
package host

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/grafana/grafana-plugin-sdk-go/backend/grpcplugin"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Options says how to start the plugin.
type Options struct {
	Executable   string    // built from this checkout when empty
	AllowedPaths []string  // becomes GF_PLUGIN_ALLOWED_PATHS
	Env          []string  // NAME=value; like Grafana, the host passes on nothing else
	Log          io.Writer // receives the plugin's log
}

// Plugin is a running plugin process. It is safe for concurrent use.
type Plugin struct {
	client      *plugin.Client
	command     *exec.Cmd
	data        pluginv2.DataClient
	diagnostics pluginv2.DiagnosticsClient
	resource    pluginv2.ResourceClient
	stream      pluginv2.StreamClient
	datasources atomic.Int64
}

// Start runs the plugin until Close.
func Start(options Options) (*Plugin, error) {
	if options.Executable == "" {
		var err error
		if options.Executable, err = BuildPlugin(); err != nil {
			return nil, err
		}
	}
	command := exec.Command(options.Executable)
	command.Env = append(command.Env, "GF_PLUGIN_ALLOWED_PATHS="+strings.Join(options.AllowedPaths, string(os.PathListSeparator)))
	command.Env = append(command.Env, options.Env...)

	client := plugin.NewClient(&plugin.ClientConfig{
		Cmd:         command,
		SkipHostEnv: true,
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  grpcplugin.ProtocolVersion,
			MagicCookieKey:   grpcplugin.MagicCookieKey,
			MagicCookieValue: grpcplugin.MagicCookieValue,
		},
		VersionedPlugins: map[int]plugin.PluginSet{grpcplugin.ProtocolVersion: {}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))},
		Logger:           hclog.NewNullLogger(),
		Stderr:           options.Log,
		SyncStderr:       options.Log,
	})
	protocol, err := client.Client()
	if err != nil {
		client.Kill()
		return nil, fmt.Errorf("start %s: %w", options.Executable, err)
	}
	connection := protocol.(*plugin.GRPCClient).Conn
	return &Plugin{
		client:      client,
		command:     command,
		data:        pluginv2.NewDataClient(connection),
		diagnostics: pluginv2.NewDiagnosticsClient(connection),
		resource:    pluginv2.NewResourceClient(connection),
		stream:      pluginv2.NewStreamClient(connection),
	}, nil
}

// Close ends the process and waits for it.
func (p *Plugin) Close() { p.client.Kill() }

// PID is the process's id.
func (p *Plugin) PID() int { return p.command.Process.Pid }

// Metric reads one of the process's unlabelled Prometheus metrics, such as
// go_goroutines or process_cpu_seconds_total.
func (p *Plugin) Metric(ctx context.Context, name string) (float64, error) {
	response, err := p.diagnostics.CollectMetrics(ctx, &pluginv2.CollectMetricsRequest{})
	if err != nil {
		return 0, err
	}
	_, rest, found := strings.Cut(string(response.GetMetrics().GetPrometheus()), "\n"+name+" ")
	if !found {
		return 0, fmt.Errorf("the plugin has no metric %s", name)
	}
	var value float64
	_, err = fmt.Sscan(rest, &value)
	return value, err
}
