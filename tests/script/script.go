// Package script runs the query scripts in tests/testdata on any engine.
//
//	load [group-rows=N]   ingests JSON lines, in a run of their own
//	compact               merges the lake's files
//	query                 gives log lines as time and body, a table with its header, or an error
//	work counters=(a, b)  gives those of a query's stats; other engines than the embedded one skip it
//
// Each query runs with pruning on and off. Work out expected rows from the
// language reference: -rewrite is only for counters.
package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
	"github.com/winnow-logs/winnow/tests/host"
)

// Target says where a script's lake goes and how to query it.
type Target struct {
	Lake    ingest.Lake
	Options engine.Options
	Changed func() // if set, is called before the first query after the lake has changed
}

// Run runs each script on a target of its own, which has no rows yet.
func Run(t *testing.T, newTarget func(*testing.T) Target) {
	paths, err := filepath.Glob(filepath.Join(host.Root(), "tests", "testdata", "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			s := session{Target: newTarget(t)}
			datadriven.RunTest(t, path, s.step)
		})
	}
}

type session struct {
	Target
	engine *engine.Engine // nil after a change
}

func (s *session) step(t *testing.T, d *datadriven.TestData) string {
	var err error
	switch d.Cmd {
	case "load":
		if d.HasArg("group-rows") {
			d.ScanArgs(t, "group-rows", &s.Lake.RowGroupRows)
		}
		s.engine = nil
		_, err = ingest.Files(t.Context(), s.Lake, []string{"-"}, ingest.FileOptions{Format: "json", Stdin: strings.NewReader(d.Input)})
	case "compact":
		s.engine = nil
		_, err = ingest.Compact(t.Context(), s.Lake, ingest.CompactOptions{})
	case "query":
		pruned, unpruned := show(s.query(t, d.Input, false)), show(s.query(t, d.Input, true))
		if pruned != unpruned {
			d.Fatalf(t, "with pruning:\n%swithout:\n%s", pruned, unpruned)
		}
		return pruned
	case "work":
		return s.work(t, d)
	default:
		d.Fatalf(t, "unknown command %s", d.Cmd)
	}
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	return ""
}

func (s *session) query(t *testing.T, expr string, noPrune bool) (*engine.Result, error) {
	if s.engine == nil {
		if s.Changed != nil {
			s.Changed()
		}
		var err error
		if s.engine, err = engine.Open(t.Context(), s.Options); err != nil {
			t.Fatal(err)
		}
	}
	result, err := s.engine.Query(t.Context(), engine.Request{Expr: expr, NoPrune: noPrune})
	if err == nil {
		result.Close()
	}
	return result, err
}

func (s *session) work(t *testing.T, d *datadriven.TestData) string {
	if cmp.Or(s.Options.Trino.Engine, "embedded") != "embedded" {
		return d.Expected
	}
	result, err := s.query(t, d.Input, false)
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	var counters map[string]json.RawMessage
	encoded, err := json.Marshal(result.Stats)
	if err == nil {
		err = json.Unmarshal(encoded, &counters)
	}
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	var names []string
	d.ScanArgs(t, "counters", &names)
	var out strings.Builder
	for _, name := range names {
		fmt.Fprintf(&out, "%s %s\n", name, counters[name])
	}
	return out.String()
}

// causes are the failures that every engine must name, each in its own words.
var causes = []string{"division by zero", "overflow", "cast"}

func show(result *engine.Result, err error) string {
	if err != nil {
		for _, cause := range causes {
			if strings.Contains(strings.ToLower(err.Error()), cause) {
				return "error: " + cause + "\n"
			}
		}
		return "error: " + err.Error() + "\n"
	}
	var rows [][]string
	for _, line := range result.Lines {
		rows = append(rows, []string{cell(time.Unix(0, line.Time)) + " " + cell(line.Body)})
	}
	for _, column := range result.Columns {
		if rows == nil {
			rows = make([][]string, 1+len(column.Values))
		}
		rows[0] = append(rows[0], column.Name)
		for i, value := range column.Values {
			rows[i+1] = append(rows[i+1], cell(value))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(strings.Join(row, " | ") + "\n")
	}
	return out.String()
}

func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case time.Time:
		return v.UTC().Format(time.TimeOnly)
	case float64:
		return strconv.FormatFloat(v, 'g', 10, 64)
	case string:
		quoted := strconv.Quote(v)
		return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	return fmt.Sprint(value)
}
