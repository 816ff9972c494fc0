package storage

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
	"github.com/winnow-logs/winnow/tests/s3"
)

var (
	corpus     = flag.String("corpus", "", "a directory with logs.ndjson and queries.json")
	corpusLake = flag.String("lake", "", "a lake that already holds the corpus")
)

// BenchmarkNeedleOnS3 finds one line of the corpus through a proxy that adds 20 ms to each request.
func BenchmarkNeedleOnS3(b *testing.B) {
	if *corpus == "" {
		b.Skip("give -corpus DIR")
	}
	expr, matches := corpusQuery(b, "equal_one_line")
	dir := *corpusLake
	if dir == "" {
		dir = b.TempDir()
		_, err := ingest.Files(b.Context(), ingest.Lake{URL: dir}, []string{filepath.Join(*corpus, "logs.ndjson")}, ingest.FileOptions{})
		must(b, err)
	}
	server := s3.Start(b)
	size := server.CopyDir(dir, "lake")
	server.SetLatency(20 * time.Millisecond)

	// Caches are keyed by a lake's settings, so spelling the endpoint anew starts cold.
	l := ingest.Lake{URL: server.URL("lake"), S3: server.Options()}
	cold := func() *engine.Engine {
		l.S3.Endpoint += "/"
		return open(b, l)
	}
	warm := cold()
	run := func(b *testing.B, e *engine.Engine) {
		result, err := query(b.Context(), e, engine.Request{Expr: expr})
		if must(b, err); len(result.Lines) != matches {
			b.Fatalf("found %d lines, want %d", len(result.Lines), matches)
		}
	}
	run(b, warm)
	for _, c := range []struct {
		name   string
		engine func() *engine.Engine
	}{{"cold", cold}, {"warm", func() *engine.Engine { return warm }}} {
		b.Run(c.name, func(b *testing.B) {
			server.TakeCounts()
			for b.Loop() {
				run(b, c.engine())
			}
			requests, bytes := server.TakeCounts()
			b.ReportMetric(float64(requests)/float64(b.N), "requests/op")
			b.ReportMetric(float64(bytes)/float64(b.N), "bytes/op")
			b.ReportMetric(100*float64(bytes)/float64(b.N)/float64(size), "%lake/op")
		})
	}
}

func corpusQuery(b *testing.B, name string) (expr string, matches int) {
	data, err := os.ReadFile(filepath.Join(*corpus, "queries.json"))
	must(b, err)
	var file struct {
		Queries []struct {
			Name, DSL string
			Matches   int
		}
	}
	must(b, json.Unmarshal(data, &file))
	for _, q := range file.Queries {
		if q.Name == name {
			return q.DSL, q.Matches
		}
	}
	b.Fatalf("the corpus has no query %s", name)
	return "", 0
}
