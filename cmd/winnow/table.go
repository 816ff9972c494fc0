package main

import (
	"bufio"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/winnow-logs/winnow/engine"
)

// widestColumn keeps one long cell from padding every row. The cell itself is never cut.
const widestColumn = 100

// width counts a terminal's columns.
func width(text string) int { return runewidth.StringWidth(text) }

// writeTable aligns columns for a person. It goes through the rows twice rather than hold their text.
func writeTable(out *bufio.Writer, result *engine.Result) error {
	var widths []int
	for cells := range tableRows(result) {
		if widths == nil {
			widths = make([]int, len(cells))
		}
		for i, cell := range cells[:len(cells)-1] {
			widths[i] = max(widths[i], min(width(cell), widestColumn))
		}
	}
	for cells := range tableRows(result) {
		last := len(cells) - 1
		for i, cell := range cells[:last] {
			out.WriteString(runewidth.FillRight(cell, widths[i]) + "  ")
		}
		out.WriteString(cells[last] + "\n")
	}
	return nil
}

// tableRows yields the heading, then each row.
func tableRows(result *engine.Result) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if result.Columns != nil {
			yield(mapped(columnNames(result), printable))
			rows(result)(func(values []any) bool { return yield(mapped(values, tableCell)) })
			return
		}
		yield([]string{"ts", "severity", "service", "body"})
		for _, line := range result.Lines {
			if !yield([]string{tableCell(time.Unix(0, line.Time)), line.Severity, printable(line.Service), printable(line.Body)}) {
				return
			}
		}
	}
}

func tableCell(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case time.Time:
		return value.UTC().Format("2006-01-02T15:04:05.000Z")
	case float64:
		if math.Abs(value) < 1 {
			return strconv.FormatFloat(value, 'g', 4, 64)
		}
		return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 3, 64), "0"), ".")
	}
	return printable(cellText(value))
}
