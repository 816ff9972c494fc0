package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/engine/ingest"
)

func TestABusyTailNarrowsItsWindowSaysSoAndRepeatsNothing(t *testing.T) {
	lake, now := t.TempDir(), time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	t.Setenv(allowedPathsVariable, lake)
	written := 0
	// add writes numbered lines, a millisecond apart, from some time ago.
	add := func(n int, ago time.Duration) (bodies []string) {
		var text strings.Builder
		for i := range n {
			written++
			bodies = append(bodies, fmt.Sprint("line ", written))
			fmt.Fprintf(&text, `{"ts":%q,"body":%q}`+"\n", now.Add(time.Duration(i)*time.Millisecond-ago).Format(time.RFC3339Nano), bodies[i])
		}
		file := filepath.Join(t.TempDir(), "app.log")
		if err := os.WriteFile(file, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ingest.Files(t.Context(), ingest.Lake{URL: lake, Tenant: "default"}, []string{file}, ingest.FileOptions{}); err != nil {
			t.Fatal(err)
		}
		return bodies
	}

	instance, _ := New(t.Context(), backend.DataSourceInstanceSettings{JSONData: fmt.Appendf(nil, `{"lake":%q}`, lake)})
	var sent []string
	var notices []data.Notice
	busy, err := instance.(*datasource).newTail(nil, func(frame *data.Frame) error {
		for row := range frame.Rows() {
			sent = append(sent, frame.At(1, row).(string))
		}
		notices = append(notices, frame.Meta.Notices...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	busy.capacity = 3000
	expect := func(want []string, wantNotices int) {
		t.Helper()
		sent = nil
		if err := busy.poll(t.Context(), now); err != nil || !slices.Equal(sent, want) || len(notices) != wantNotices {
			t.Fatalf("sent %d lines, want %d; notices %v; error %v", len(sent), len(want), notices, err)
		}
	}

	add(10, 5*time.Minute)
	expect(nil, 0)
	expect(add(2*tailPage+1, time.Minute), 1)
	if busy.remembered > busy.capacity {
		t.Errorf("it remembers %d rows", busy.remembered)
	}
	expect(nil, 1)
	expect(add(1, 50*time.Second), 1)
	add(1, 5*time.Minute)
	expect(nil, 1)
}
