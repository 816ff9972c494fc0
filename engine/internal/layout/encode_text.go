package layout

import (
	"fmt"
	"math"

	"github.com/winnow-logs/winnow/engine/internal/grams"
	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
	"github.com/winnow-logs/winnow/templates"
)

// textColumn is the kept bodies, or the values at one slot position, in stored order.
type textColumn struct {
	data    []byte
	offsets []uint32
}

// eachText calls visit with a row's kept body, as column 0, or with its values, as columns 1 and up.
func eachText(row *Row, visit func(column int, text string)) {
	if row.Template == nil {
		visit(0, row.Body)
	}
	for position, value := range row.Values {
		visit(1+position, value)
	}
}

// addBodies stores kept bodies and each slot position as columns, and summarises and indexes them.
func (e *groupEncoder) addBodies(sorted []stamp) error {
	columns, err := e.layOutTexts()
	if err != nil {
		return err
	}
	var words grams.Index
	for i, place := range e.places {
		row := &e.arrived[i]
		eachText(row, func(column int, text string) { copy(columns[column].data[columns[column].offsets[place]:], text) })
		if row.Template != nil {
			words.AddLine(row.Body, row.Template, row.Values)
		} else {
			words.AddText(row.Body)
			e.values.Add(exactHash(record.Field{Kind: record.FieldBody}, row.Body))
		}
	}
	e.words = words.Filter(wordFilterBits)

	for _, r := range e.runs {
		slots, seen := e.slots[r.shape]
		eachText(&e.arrived[sorted[r.start].row], func(column int, _ string) {
			values := templates.Summarise(vec.View(columns[column].data), columns[column].offsets[r.start:r.end+1])
			if slot := max(0, column-1); seen {
				slots[slot] = slots[slot].Union(values)
			} else {
				slots = append(slots, values)
			}
		})
		e.slots[r.shape] = slots
	}
	e.addTexts(ColumnBody, columns[0])
	for position, c := range columns[1:] {
		e.addTexts(ParamColumn(position), c)
	}
	return nil
}

// layOutTexts gives every value its offset, and each column room for its data.
func (e *groupEncoder) layOutTexts() ([]textColumn, error) {
	var columns []textColumn
	widen := func(count int) {
		for len(columns) < count {
			columns = append(columns, textColumn{offsets: make([]uint32, e.rows+1)})
		}
	}
	widen(1)
	total := 0
	for i, place := range e.places {
		widen(1 + len(e.arrived[i].Values))
		eachText(&e.arrived[i], func(column int, text string) {
			columns[column].offsets[place+1] = uint32(len(text))
			total += len(text)
		})
	}
	if total > math.MaxInt32 {
		return nil, fmt.Errorf("a row group holds %d bytes of text, which is over 2 GiB", total)
	}
	for n := range columns {
		c := &columns[n]
		for row := range e.rows {
			c.offsets[row+1] += c.offsets[row]
		}
		c.data = make([]byte, c.offsets[e.rows])
	}
	return columns, nil
}

func (e *groupEncoder) addTexts(name string, c textColumn) {
	chunk, start := e.newChunk(fixed(name, pq.Texts)), 0
	for _, end := range cutPages(e.runs, e.pageBytes, func(row int) int { return int(c.offsets[row]) }) {
		chunk.AddTexts(c.data, c.offsets[start:end+1])
		start = end
	}
}
