package ourios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/ourioslake"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tenant asks each query with pruning on and off, and demands one answer.
type tenant struct {
	t      *testing.T
	engine *engine.Engine
}

func open(t *testing.T, options engine.Options) tenant {
	t.Helper()
	return tenant{t, must(engine.Open(t.Context(), options))(t)}
}

func (n tenant) try(request engine.Request) (*engine.Result, error) {
	result, err := n.engine.Query(n.t.Context(), request)
	if err == nil {
		result.Close()
	}
	return result, err
}

func (n tenant) ask(request engine.Request) *engine.Result {
	n.t.Helper()
	result, err := n.try(request)
	if err != nil {
		n.t.Fatalf("%s %v: %v", request.Expr, request.Params, err)
	}
	request.NoPrune = true
	if unpruned := must(n.try(request))(n.t); !slices.Equal(rows(result), rows(unpruned)) {
		n.t.Fatalf("%s %v: %d rows with pruning differ from %d without", request.Expr, request.Params, len(rows(result)), len(rows(unpruned)))
	}
	return result
}

// rows gives the lines' bodies, or a table's rows with spaces between the cells.
func rows(result *engine.Result) (rows []string) {
	for _, line := range result.Lines {
		rows = append(rows, line.Body)
	}
	for n, column := range result.Columns {
		for i, value := range column.Values {
			if n == 0 {
				rows = append(rows, fmt.Sprint(value))
			} else {
				rows[i] += fmt.Sprint(" ", value)
			}
		}
	}
	return rows
}

// expect lists lines oldest first.
func (n tenant) expect(expr string, want ...string) *engine.Result {
	n.t.Helper()
	result := n.ask(engine.Request{Expr: expr, Oldest: true})
	if got := rows(result); !slices.Equal(got, want) {
		n.t.Errorf("%s:\n got %.300q\nwant %.300q", expr, got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
	return result
}

func (n tenant) refuses(expr string, causes ...string) {
	n.t.Helper()
	for _, noPrune := range []bool{false, true} {
		result, err := n.try(engine.Request{Expr: expr, NoPrune: noPrune})
		if err == nil {
			n.t.Errorf("%s: got %q, want an error", expr, rows(result))
		} else if slices.ContainsFunc(causes, func(cause string) bool { return !strings.Contains(err.Error(), cause) }) {
			n.t.Errorf("%s: %v\nwant it to name %q", expr, err, causes)
		}
	}
}

func (n tenant) expectNotice(result *engine.Result, text string, incomplete bool) {
	n.t.Helper()
	if !slices.ContainsFunc(result.Notices, func(notice engine.Notice) bool {
		return strings.Contains(notice.Text, text) && notice.Incomplete == incomplete
	}) {
		n.t.Errorf("notices %v lack %q (incomplete: %v)", result.Notices, text, incomplete)
	}
	if _, err := n.try(engine.Request{Expr: "| count", Alert: true}); (err != nil) != incomplete {
		n.t.Errorf("an alert got the error %v (incomplete: %v)", err, incomplete)
	}
}

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// fixture builds a lake, a row a millisecond from noon.
type fixture struct {
	*ourioslake.Lake
	t    *testing.T
	next time.Time
}

func newFixture(t *testing.T) *fixture {
	return &fixture{Lake: ourioslake.New(t.TempDir(), "acme"), t: t, next: noon}
}

func (f *fixture) open() tenant { return open(f.t, engine.Options{Lake: f.Dir, Tenant: f.Tenant}) }

// restart loses the process's templates.
func (f *fixture) restart() {
	clock := f.Clock
	f.Lake = ourioslake.New(f.Dir, f.Tenant)
	f.Clock = clock
}

func (f *fixture) mine(lines ...string) (rows []ourioslake.Row) {
	for _, line := range lines {
		rows = append(rows, f.Mine(ourioslake.Row{Time: f.next, Service: "api", Severity: 9}, line))
		f.next = f.next.Add(time.Millisecond)
	}
	return rows
}

func (f *fixture) audit(events ...ourioslake.Event) string {
	f.t.Helper()
	return must(f.WriteAudit(events...))(f.t)
}

// write flushes the audit events so far, and then the rows.
func (f *fixture) write(layout ourioslake.Layout, rows ...ourioslake.Row) string {
	f.t.Helper()
	if events := f.TakeEvents(); len(events) > 0 {
		f.audit(events...)
	}
	return must(f.WriteData(layout, rows...))(f.t)
}

func (f *fixture) ingest(lines ...string) string {
	f.t.Helper()
	return f.write(ourioslake.Layout{}, f.mine(lines...)...)
}
