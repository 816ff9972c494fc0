package acceptance

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
	"github.com/winnow-logs/winnow/tests/shared"
)

var corpus = flag.String("corpus", "", "a folder written by makecorpus.go, of a million rows or more; by default a small one is made")

// The corpus's generator works out each answer with plain string tests as it writes the lines.
func TestBenchmarkCorpusAnswers(t *testing.T) {
	t.Parallel()
	l, dir := newLake(t), *corpus
	if dir == "" {
		dir, l.RowGroupRows = t.TempDir(), 2048
		generate := exec.CommandContext(t.Context(), "go", "run", shared.Dir(t, "bench", "makecorpus.go"),
			"-loghub", shared.Dir(t, "loghub"), "-rows", "50000", "-out", dir)
		if output, err := generate.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	var answers struct {
		From, To time.Time
		Queries  []struct {
			Name, DSL      string
			Matches        int64
			Newest, Oldest time.Time
		}
	}
	text, err := os.ReadFile(filepath.Join(dir, "queries.json"))
	if err == nil {
		err = json.Unmarshal(text, &answers)
	}
	if err != nil || len(answers.Queries) == 0 {
		t.Fatalf("no queries: %v", err)
	}
	l.ingest(ingest.FileOptions{}, filepath.Join(dir, "logs.ndjson"))

	for _, q := range answers.Queries {
		for _, noPrune := range []bool{true, false} {
			result := l.run(engine.Request{Expr: q.DSL, From: answers.From, To: answers.To, NoPrune: noPrune})
			got, want := int64(len(result.Lines)), min(q.Matches, 1000)
			for _, count := range column(result, "count") {
				got, want = got+count.(int64), q.Matches
			}
			if got != want {
				t.Errorf("%s, pruning off %v: %d rows, want %d", q.Name, noPrune, got, want)
			}
			if n := len(result.Lines); n > 0 {
				expect(t, q.Name, []int64{result.Lines[0].Time, result.Lines[n-1].Time}, q.Newest.UnixNano(), q.Oldest.UnixNano())
			}
			if noPrune {
				continue
			}
			s := result.Stats
			t.Logf("%s: %d of %d row groups scanned", q.Name, s.RowGroupsScanned, s.RowGroupsTotal)
			if q.Name == "equal_nothing" && s.RowGroupsScanned > 0 || q.Name == "equal_one_line" && s.RowGroupsPruned*100 < s.RowGroupsTotal*80 {
				t.Errorf("%s prunes too little: %+v", q.Name, s)
			}
		}
	}
}
