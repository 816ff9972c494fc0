package layout

import (
	"fmt"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// keptBodies stands in for a slot position to name the column of kept bodies.
const keptBodies = -1

// textChunk walks a Texts column. It holds one page at a time, so rendering a
// whole group needs little memory.
type textChunk struct {
	*chunk
	start, end int32 // the rows of the page it holds
	data       []byte
	offsets    []uint32 // empty when the page has no values
}

func (t *textChunk) holds(row uint16) bool { return int32(row) >= t.start && int32(row) < t.end }

func (t *textChunk) value(row uint16) []byte { return t.values(row, row) }

// values returns those of some neighbouring rows, end to end.
func (t *textChunk) values(first, last uint16) []byte {
	if len(t.offsets) == 0 {
		return nil
	}
	return t.data[t.offsets[int32(first)-t.start]:t.offsets[int32(last)-t.start+1]]
}

func (r *reader) text(position int) (*textChunk, error) {
	if position < len(r.params) && r.texts[position+1] != nil {
		return r.texts[position+1], nil
	}
	c := r.named[ColumnBody]
	if position >= len(r.params) {
		c = nil
	} else if position != keptBodies {
		c = r.params[position]
	}
	if c == nil {
		return nil, r.source.corrupt(fmt.Errorf("row group %d has no column for slot %d", r.number, position))
	}
	r.texts[position+1] = &textChunk{chunk: c}
	return r.texts[position+1], nil
}

// turnTo loads the page that holds a row.
func (r *reader) turnTo(t *textChunk, row uint16) (err error) {
	number := 0
	for t.pages[number].end <= int32(row) {
		number++
	}
	p := t.pages[number]
	t.start, t.end, t.offsets = 0, 0, t.offsets[:0]
	if p.present > 0 {
		if t.data, err = vec.Grow(r.arena, t.data[:0], int(p.rawSize)+pq.Slack); err != nil {
			return err
		}
		if t.offsets, err = vec.Grow(r.arena, t.offsets, int(p.end-p.start)+1); err != nil {
			return err
		}
		defer r.scratch.ResetTo(r.scratch.Mark())
		frame, err := r.fetch(t.chunk, p.span)
		if err != nil {
			return err
		}
		raw := t.data[:p.rawSize]
		if err := pq.Decompress(raw, frame); err != nil {
			return r.damaged(t.chunk, err)
		}
		t.offsets = t.offsets[:p.end-p.start+1]
		if t.data, err = pq.DecodeTexts(t.offsets, raw); err != nil {
			return r.damaged(t.chunk, err)
		}
	}
	t.start, t.end = p.start, p.end
	return nil
}

func (r *reader) EachValue(position int, rows vec.Selection, screen func(string) bool, visit func(row uint16, value []byte)) error {
	t, err := r.text(position)
	if err != nil {
		return err
	}
	for len(rows) > 0 {
		if !t.holds(rows[0]) {
			if err := r.turnTo(t, rows[0]); err != nil {
				return err
			}
		}
		onPage := rows[:rows.Before(int(t.end))]
		rows = rows[len(onPage):]
		if screen != nil && !screen(vec.View(t.values(onPage[0], onPage[len(onPage)-1]))) {
			continue
		}
		for _, row := range onPage {
			visit(row, t.value(row))
		}
	}
	return nil
}

func (r *reader) EachBody(rows vec.Selection, visit func(row uint16, body []byte)) error {
	var line []byte
	for number, own := range r.summary.Split(rows) {
		var err error
		switch shape := &r.summary.Shapes[r.summary.Runs[number].Shape]; {
		case shape.Template != nil:
			line, err = r.render(shape, own, line, visit)
		case shape.Kind != record.AbsentBody:
			err = r.EachValue(keptBodies, own, nil, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) render(shape *lake.Shape, rows vec.Selection, line []byte, visit func(uint16, []byte)) (_ []byte, err error) {
	constants := shape.Template.Constants
	longest := len(constants[0])
	for position, values := range shape.Slots {
		if _, err := r.text(position); err != nil {
			return nil, err
		}
		longest += int(values.MaxLen) + len(constants[position+1])
	}
	if line, err = vec.Grow(r.arena, line[:0], longest); err != nil {
		return nil, err
	}
	line = append(line, constants[0]...)
	for _, row := range rows {
		line = line[:len(constants[0])]
		for position, t := range r.texts[1:len(constants)] {
			if !t.holds(row) {
				if err := r.turnTo(t, row); err != nil {
					return nil, err
				}
			}
			line = append(append(line, t.value(row)...), constants[position+1]...)
		}
		visit(row, line)
	}
	return line, nil
}
