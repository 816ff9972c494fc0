package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/winnow-logs/winnow/engine"
)

// writers holds a function per --output. They leave write errors to the buffer, which keeps the first.
var writers = map[string]func(*bufio.Writer, *engine.Result) error{
	"table": writeTable,
	"raw":   writeRaw,
	"json":  writeJSON,
	"csv":   writeCSV,
}

// nanosecondLayout is RFC 3339 at a fixed width, so that times sort as text.
const nanosecondLayout = "2006-01-02T15:04:05.000000000Z"

var lineColumns = []string{"id", "ts", "body", "severity", "service", "template_id", "labels"}

func rowCount(result *engine.Result) int {
	if len(result.Columns) == 0 {
		return len(result.Lines)
	}
	return len(result.Columns[0].Values)
}

func columnNames(result *engine.Result) []string {
	if result.Columns == nil {
		return lineColumns
	}
	names := make([]string, len(result.Columns))
	for i, column := range result.Columns {
		names[i] = column.Name
	}
	return names
}

// rows yields each row's values under columnNames, in a slice that it reuses.
func rows(result *engine.Result) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		var values []any
		for row := range rowCount(result) {
			values = values[:0]
			for _, column := range result.Columns {
				values = append(values, column.Values[row])
			}
			if result.Columns == nil {
				values = appendLine(values, result.Lines[row])
			}
			if !yield(values) {
				return
			}
		}
	}
}

func appendLine(values []any, line engine.Line) []any {
	var body any
	if !line.NoBody {
		body = line.Body
	}
	labels := make(map[string]string, len(line.Labels))
	for _, label := range line.Labels {
		labels[label.Name] = label.Value
	}
	return append(values, line.ID, time.Unix(0, line.Time).UTC().Format(nanosecondLayout), body, line.Severity, line.Service, line.TemplateID, labels)
}

// cellText spells a value; NULL is empty.
func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case map[string]string:
		return string(jsonText(value))
	}
	return fmt.Sprint(value)
}

func jsonText(value any) []byte {
	switch v := value.(type) {
	case time.Time:
		value = cellText(v)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			value = cellText(v) // JSON has no such numbers
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // every value of a result can be encoded
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// writeRaw gives exact bytes: each body, or a table's cells between tabs.
func writeRaw(out *bufio.Writer, result *engine.Result) error {
	if result.Columns == nil {
		for _, line := range result.Lines {
			out.WriteString(line.Body)
			out.WriteByte('\n')
		}
		return nil
	}
	for values := range rows(result) {
		fmt.Fprintln(out, strings.Join(mapped(values, cellText), "\t"))
	}
	return nil
}

func writeJSON(out *bufio.Writer, result *engine.Result) error {
	keys := mapped(columnNames(result), func(name string) []byte { return jsonText(name) })
	out.WriteString(`{"rows":[`)
	separator := "\n"
	for values := range rows(result) {
		out.WriteString(separator + "{")
		for i, value := range values {
			if i > 0 {
				out.WriteByte(',')
			}
			fmt.Fprintf(out, "%s:%s", keys[i], jsonText(value))
		}
		out.WriteByte('}')
		separator = ",\n"
	}
	notices := mapped(result.Notices, func(notice engine.Notice) string { return notice.Text })
	fmt.Fprintf(out, "\n],\n\"stats\":%s,\n\"notices\":%s}\n", jsonText(result.Stats), jsonText(notices))
	return nil
}

func writeCSV(out *bufio.Writer, result *engine.Result) error {
	records := csv.NewWriter(out)
	if err := records.Write(mapped(columnNames(result), func(name string) string { return csvCell(name) })); err != nil {
		return err
	}
	for values := range rows(result) {
		if err := records.Write(mapped(values, csvCell)); err != nil {
			return err
		}
	}
	records.Flush()
	return records.Error()
}

// csvCell puts an apostrophe before text that a spreadsheet would run as a formula.
func csvCell(value any) string {
	text := cellText(value)
	if _, isText := value.(string); !isText || text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
