package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
)

var start = time.Date(2026, 3, 10, 23, 58, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write ingests bodies a second apart, the first at that many seconds after start.
// Each has the attribute key, whose value is its second modulo 7.
func write(t testing.TB, l ingest.Lake, first int, key string, bodies []string) {
	t.Helper()
	var input strings.Builder
	for i, body := range bodies {
		at := start.Add(time.Duration(first+i) * time.Second)
		fmt.Fprintf(&input, `{"ts":%q,"service":"api","body":%q,%q:%d}`+"\n", at.Format(time.RFC3339), body, key, (first+i)%7)
	}
	_, err := ingest.Files(t.Context(), l, []string{"-"}, ingest.FileOptions{Stdin: strings.NewReader(input.String())})
	must(t, err)
}

func numbered(format string, first, end int) (bodies []string) {
	for n := first; n < end; n++ {
		bodies = append(bodies, fmt.Sprintf(format, n))
	}
	return bodies
}

func open(t testing.TB, l ingest.Lake) *engine.Engine {
	t.Helper()
	e, err := engine.Open(t.Context(), engine.Options{Lake: l.URL, Tenant: l.Tenant, S3: l.S3, ResultCache: true})
	must(t, err)
	return e
}

func query(ctx context.Context, e *engine.Engine, request engine.Request) (*engine.Result, error) {
	request.Oldest = true
	result, err := e.Query(ctx, request)
	if err == nil {
		result.Close()
	}
	return result, err
}

func bodiesOf(result *engine.Result) (bodies []string) {
	for _, line := range result.Lines {
		bodies = append(bodies, line.Body)
	}
	return bodies
}

// rowsOf spells all that a result says, a row to a string.
func rowsOf(result *engine.Result) []string {
	rows := []string{}
	for _, line := range result.Lines {
		labels := make([]string, len(line.Labels))
		for i, label := range line.Labels {
			labels[i] = fmt.Sprintf("%s=%+q", label.Name, label.Value)
		}
		slices.Sort(labels)
		rows = append(rows, fmt.Sprintf("%s %d %s %+q %s", line.ID, line.Time, line.Severity, line.Body, strings.Join(labels, " ")))
	}
	for i := 0; len(result.Columns) > 0 && i < len(result.Columns[0].Values); i++ {
		var cells []string
		for _, column := range result.Columns {
			cells = append(cells, fmt.Sprintf("%s=%v", column.Name, column.Values[i]))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

func expectBodies(t testing.TB, e *engine.Engine, expr string, want []string) {
	t.Helper()
	result, err := query(t.Context(), e, engine.Request{Expr: expr})
	if err != nil {
		t.Errorf("%s: %v", expr, err)
	} else if got := bodiesOf(result); !slices.Equal(got, want) {
		t.Errorf("%s: got %d lines %.200q, want %d lines %.200q", expr, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}
