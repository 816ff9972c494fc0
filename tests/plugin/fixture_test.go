// Package plugin_test drives the plugin's executable as Grafana does, over lakes that the winnow command wrote.
package plugin_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/tests/host"
	"github.com/winnow-logs/winnow/tests/sample"
)

type object = host.JSON

var (
	allowed string // the folder that the shared plugin may read
	cli     string
	plugin  *host.Plugin

	// Most tests' lines lie in the hour from noon.
	noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	one  = noon.Add(time.Hour)
)

func TestMain(m *testing.M) {
	var noFolder, noCLI, noPlugin error
	allowed, noFolder = os.MkdirTemp("", "winnow-plugin-test")
	cli, noCLI = host.BuildCLI()
	plugin, noPlugin = host.Start(host.Options{AllowedPaths: []string{allowed}})
	if err := cmp.Or(noFolder, noCLI, noPlugin); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(allowed)
	defer plugin.Close()
	m.Run()
}

// must stops the test, by a panic that names the error, when a call fails.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

func winnow(t testing.TB, input []byte, args ...string) {
	t.Helper()
	command := exec.Command(cli, args...)
	command.Stdin = bytes.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("winnow %s: %v\n%s", args, err, output)
	}
}

// line is one record. Its keys are those of a JSON log line, given in pairs.
func line(at time.Time, body string, pairs ...any) object {
	record := object{"ts": at, "body": body, "service": "api", "level": "info"}
	for i := 0; i < len(pairs); i += 2 {
		record[pairs[i].(string)] = pairs[i+1]
	}
	return record
}

func repeat(n int, make func(i int) object) (lines []object) {
	for i := range n {
		lines = append(lines, make(i))
	}
	return lines
}

// lake is a folder with a datasource on it.
type lake struct {
	*host.Datasource
	t   *testing.T
	dir string
}

func newLake(t *testing.T, lines ...object) *lake {
	t.Helper()
	l := &lake{t: t, dir: must(os.MkdirTemp(allowed, "lake"))}
	l.Datasource = plugin.Datasource(object{"lake": l.dir}, nil)
	if len(lines) > 0 {
		l.add("default", lines...)
	}
	return l
}

func (l *lake) add(tenant string, lines ...object) {
	l.t.Helper()
	var input bytes.Buffer
	for _, record := range lines {
		fmt.Fprintf(&input, "%s\n", must(json.Marshal(record)))
	}
	winnow(l.t, input.Bytes(), "ingest", "--lake", l.dir, "--tenant", tenant, "--format", "json", "-")
}

// with is the same lake under more settings.
func (l *lake) with(settings object) *lake {
	settings["lake"] = l.dir
	return &lake{Datasource: plugin.Datasource(settings, nil), t: l.t, dir: l.dir}
}

// frames runs a query over the hour from noon, and holds its frames to the dataplane rules.
func (l *lake) frames(model object) data.Frames {
	l.t.Helper()
	frames, err := l.Query(l.t.Context(), noon, one, model)
	if err != nil {
		l.t.Fatalf("%v: %v", model, err)
	}
	checkDataplane(l.t, frames)
	return frames
}

func (l *lake) bodies(model object) []string {
	l.t.Helper()
	return host.Values[string](l.frames(model)[0], "body")
}

// series maps each frame's labels to its numbers, with nil for a gap.
func series(frames data.Frames) map[string][]any {
	all := map[string][]any{}
	for _, frame := range frames {
		if len(frame.Fields) == 0 {
			continue
		}
		field := frame.Fields[len(frame.Fields)-1]
		for row := range field.Len() {
			var number any
			if value, ok := field.ConcreteAt(row); ok {
				number = value
			}
			all[field.Labels.String()] = append(all[field.Labels.String()], number)
		}
	}
	return all
}

func noticesOf(frame *data.Frame) string { return fmt.Sprint(frame.Meta.Notices) }

// demoLake holds what `mage demo` ingests, ending at one o'clock.
func demoLake(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(allowed, "demo")
	demoOnce.Do(func() {
		var logs bytes.Buffer
		if err := sample.Write(&logs, one); err != nil {
			t.Fatal(err)
		}
		winnow(t, logs.Bytes(), "ingest", "--lake", dir, "-")
	})
	return dir
}

var demoOnce sync.Once
