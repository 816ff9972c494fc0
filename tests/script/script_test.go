package script_test

import (
	"testing"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
	"github.com/winnow-logs/winnow/tests/script"
)

func TestScripts(t *testing.T) {
	script.Run(t, func(t *testing.T) script.Target {
		dir := t.TempDir()
		return script.Target{Lake: ingest.Lake{URL: dir}, Options: engine.Options{Lake: dir}}
	})
}
