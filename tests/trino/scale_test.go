//go:build trino

package trino

import (
	"context"
	"errors"
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
	"github.com/winnow-logs/winnow/tests/shared"
)

var corpus = flag.String("corpus", "", "a folder written by makecorpus.go; by default a million rows are made")

func TestBenchmarkQueries(t *testing.T) {
	dir := *corpus
	if dir == "" {
		dir = t.TempDir()
		generate := exec.CommandContext(t.Context(), "go", "run", shared.Dir(t, "bench", "makecorpus.go"),
			"-loghub", shared.Dir(t, "loghub"), "-rows", "1000000", "-out", dir)
		if output, err := generate.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	var answers struct {
		From, To time.Time
		Queries  []struct{ Name, DSL string }
	}
	readJSON(t, filepath.Join(dir, "queries.json"), &answers)
	lake := ingest.Lake{URL: t.TempDir()}
	if _, err := ingest.Files(t.Context(), lake, []string{filepath.Join(dir, "logs.ndjson")}, ingest.FileOptions{}); err != nil {
		t.Fatal(err)
	}
	p := newPair(t, lake)
	for _, q := range append(answers.Queries, struct{ Name, DSL string }{"patterns", "| patterns"}) {
		stats := p.agree(engine.Request{Expr: q.DSL, From: answers.From, To: answers.To}).Stats
		t.Logf("%-16s %6.0f ms, Trino read %d rows", q.Name, stats.ElapsedMS, stats.Trino["processed_rows"])
	}
}

func TestAnswersHoldWhileCompactionReplacesFiles(t *testing.T) {
	lake := ingest.Lake{URL: t.TempDir()}
	const settled = 600
	for first := 0; first < settled; first += 100 {
		load(t, lake, numberedLines(first, 100))
	}
	p := newPair(t, lake)
	// Replaced files first stay beside their successor, and then vanish at once, under running queries.
	for round, grace := range []time.Duration{time.Hour, -1, -1, -1} {
		for n := range 4 {
			load(t, lake, numberedLines(settled+4*round+n, 1))
		}
		compacted := make(chan error, 1)
		go func() {
			time.Sleep(time.Duration(round) * 100 * time.Millisecond)
			report, err := ingest.Compact(t.Context(), lake, ingest.CompactOptions{Grace: grace})
			if err == nil && report.FilesMerged == 0 {
				err = errors.New("nothing was compacted")
			}
			compacted <- err
		}()
		for range 2 {
			result, err := p.query(p.trino, engine.Request{Expr: `"done" | count, sum(attr.n)`})
			if err != nil {
				t.Fatal(err)
			}
			rows := int64(settled + 4*(round+1))
			if count, sum := result.Columns[0].Values[0], result.Columns[1].Values[0]; count != rows || sum != rows*(rows-1)/2 {
				t.Errorf("round %d: %v rows that add up to %v, want %d", round, count, sum, rows)
			}
		}
		if err := <-compacted; err != nil {
			t.Fatal(err)
		}
	}
}

// slowQuery keeps Java's backtracking regex engine busy for far longer than any test.
const slowQuery = `body =~ "^(.*?)*(.*?)*(.*?)*(.*?)*\\d\\z" | count`

func slowLake(t *testing.T) *pair {
	t.Helper()
	lake := ingest.Lake{URL: t.TempDir()}
	load(t, lake, strings.Repeat(`{"body":"`+strings.Repeat("a1", 9000)+`a"}`+"\n", 100))
	return newPair(t, lake)
}

const slowQueries = "FROM system.runtime.queries WHERE query LIKE 'SELECT count(BIGINT%regexp_like%'"

// startSlowQuery returns once Trino is running it.
func (p *pair) startSlowQuery(ctx context.Context) <-chan error {
	p.Helper()
	ended := make(chan error, 1)
	go func() {
		_, err := p.trino.Query(ctx, engine.Request{Expr: slowQuery})
		ended <- err
	}()
	if err := eventually(ctx, time.Minute, "SELECT count(*) = 1 "+slowQueries+" AND state = 'RUNNING'"); err != nil {
		p.Fatal(err)
	}
	return ended
}

func TestCancellingCancelsInTrino(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := slowLake(t).startSlowQuery(ctx)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := eventually(t.Context(), 20*time.Second, "SELECT count(*) = 0 "+slowQueries+" AND state = 'RUNNING'"); err != nil {
		t.Error(err)
	}
}

// This test ends the cluster, so it is the last of the last file.
func TestStoppedNodesGiveErrorsThatNameTrino(t *testing.T) {
	if worker == nil {
		t.Skip("the cluster is not ours to stop")
	}
	p := slowLake(t)
	ended := p.startSlowQuery(t.Context())
	stop(worker)
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "Trino") {
		t.Errorf("with the worker stopped in the middle of a query, got %v", err)
	}
	p.fails(p.trino, `| count`, "Trino")
	stop(coordinator)
	p.fails(p.trino, `| count`, "Trino")
	p.fails(open(t, p.lake, engine.TrinoOptions{Engine: "auto", URL: *clusterURL, AutoBytes: 1}), `| count`, "Trino")
}
