package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
	"github.com/winnow-logs/winnow/tests/host"
)

// blocks returns the fenced blocks of one language on a page.
func blocks(t *testing.T, page, language string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(host.Root(), "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r", ""), -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return found
}

func load(t *testing.T, lake ingest.Lake, format, lines string) {
	t.Helper()
	if _, err := ingest.Files(t.Context(), lake, []string{"-"}, ingest.FileOptions{Format: format, Stdin: strings.NewReader(lines)}); err != nil {
		t.Fatal(err)
	}
}

func TestLanguageExamples(t *testing.T) {
	lake := ingest.Lake{URL: t.TempDir()}
	load(t, lake, "json", blocks(t, "language.md", "json")[0])
	e, err := engine.Open(t.Context(), engine.Options{Lake: lake.URL})
	if err != nil {
		t.Fatal(err)
	}
	queries, answers := blocks(t, "language.md", "winnow"), blocks(t, "language.md", "text")
	if len(queries) != len(answers) {
		t.Fatalf("%d queries have %d answers", len(queries), len(answers))
	}
	for i, query := range queries {
		for _, noPrune := range []bool{false, true} {
			result, err := e.Query(t.Context(), engine.Request{
				Expr: query, NoPrune: noPrune, Now: time.Date(2026, 1, 2, 10, 10, 0, 0, time.UTC),
				Params: map[string]any{"services": []any{"api", "web"}, "level": "warn", "min": "500"},
			})
			if got := show(result, err); got != answers[i] {
				t.Errorf("%sgave\n%swant\n%s", query, got, answers[i])
			}
		}
	}
}

// show leaves out the fix that follows an error's cause.
func show(result *engine.Result, err error) string {
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), ";")
		return "error: " + cause + "\n"
	}
	defer result.Close()
	var rows [][]string
	for _, line := range result.Lines {
		rows = append(rows, []string{line.Body})
	}
	for _, column := range result.Columns {
		if rows == nil {
			rows = make([][]string, 1+len(column.Values))
		}
		rows[0] = append(rows[0], column.Name)
		for i, value := range column.Values {
			if at, ok := value.(time.Time); ok {
				value = at.Format(time.RFC3339)
			} else if value == nil {
				value = "null"
			}
			rows[i+1] = append(rows[i+1], fmt.Sprint(value))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(strings.Join(row, " | ") + "\n")
	}
	return out.String()
}
