package storage

import (
	"context"
	"encoding/json"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
)

const (
	format1Dir    = "../testdata/format1"
	format1Tenant = "team=a"
)

var refreeze = flag.Bool("refreeze", false, "write testdata/format1 anew; never after format 1 has been released")

// frozenQuery is answered twice: by the lake as it was left, and once its write-ahead log has been replayed.
type frozenQuery struct {
	Query    string   `json:"query"`
	Stored   []string `json:"stored"`
	Replayed []string `json:"replayed"`
}

// TestFormat1 holds every release to a lake and a write-ahead log that the first one wrote.
func TestFormat1(t *testing.T) {
	if *refreeze {
		freeze(t)
	}
	data, err := os.ReadFile(filepath.Join(format1Dir, "answers.json"))
	must(t, err)
	var queries []frozenQuery
	must(t, json.Unmarshal(data, &queries))
	l, wal := thaw(t)
	e := open(t, l)
	expect := func(when string, want func(frozenQuery) []string) {
		for _, q := range queries {
			for _, noPrune := range []bool{false, true} {
				result, err := query(t.Context(), e, engine.Request{Expr: q.Query, NoPrune: noPrune})
				must(t, err)
				if got := rowsOf(result); !slices.Equal(got, want(q)) {
					t.Errorf("%s, %s (no pruning: %t):\ngot  %.300q\nwant %.300q", when, q.Query, noPrune, got, want(q))
				}
			}
		}
		if report, err := ingest.Verify(t.Context(), l); err != nil || len(report.Problems) > 0 || report.Rows == 0 {
			t.Errorf("%s, verification: %+v, %v", when, report, err)
		}
	}
	expect("as stored", func(q frozenQuery) []string { return q.Stored })
	for range 2 {
		replay(t, l, wal)
	}
	expect("replayed", func(q frozenQuery) []string { return q.Replayed })
	_, err = ingest.Compact(t.Context(), l, ingest.CompactOptions{Grace: -1})
	must(t, err)
	expect("compacted", func(q frozenQuery) []string { return q.Replayed })
}

// thaw copies the frozen lake and log to where they may be changed.
func thaw(t *testing.T) (l ingest.Lake, wal string) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(format1Dir)))
	return ingest.Lake{URL: filepath.Join(dir, "lake"), Tenant: format1Tenant}, filepath.Join(dir, "wal")
}

// readyHandler cancels a server as soon as it has started.
type readyHandler struct {
	slog.Handler
	cancel func()
}

func (h readyHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h readyHandler) Handle(_ context.Context, r slog.Record) error {
	if r.Message == "ready" {
		h.cancel()
	}
	return nil
}

// replay starts a server and shuts it down, which commits all that its log holds.
func replay(t *testing.T, l ingest.Lake, wal string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, ingest.Serve(ctx, l, ingest.ServeOptions{WAL: wal, CompactEvery: -1, Log: slog.New(readyHandler{slog.DiscardHandler, cancel})}))
}
