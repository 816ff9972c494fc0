package layout

import (
	"context"
	"fmt"
	"slices"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// reader decodes a group's pages when a selected row first needs them.
type reader struct {
	*group
	in      input
	arena   *vec.Arena // what it lends lasts for the batch
	scratch *vec.Arena // for the length of a call
	budget  *vec.Budget
	columns map[record.Field]*decoded
	texts   []*textChunk // kept bodies, then each position
}

// decoded is a column whose vector fills in, page by page.
type decoded struct {
	vector *vec.Vector
	parts  []part
	null   int32 // the code of a row without a value
}

type part struct {
	*chunk
	firstCode int32
	loaded    []bool
}

func (g *group) Open(ctx context.Context, workspace *lake.Workspace) (lake.Reader, error) {
	return g.open(ctx, workspace), nil
}

func (g *group) open(ctx context.Context, workspace *lake.Workspace) *reader {
	return &reader{
		group: g, in: g.source.input(ctx, workspace.Meter),
		arena: workspace.Arena, scratch: vec.NewArena(workspace.Budget), budget: workspace.Budget,
	}
}

func (r *reader) Load(int) (int, error) {
	r.columns, r.texts = map[record.Field]*decoded{}, make([]*textChunk, 1+len(r.params))
	return r.extent.Rows, nil
}

func (r *reader) Close() {
	r.in.close()
	r.scratch.Close()
}

func (r *reader) Shapes(rows vec.Selection) ([]int32, error) {
	return r.runCodes(rows, func(run *lake.Run) int32 { return run.Shape })
}

func (r *reader) Column(field record.Field, rows vec.Selection) (*vec.Vector, error) {
	rows = rows.Rows(r.extent.Rows)
	switch field.Kind {
	case record.FieldTime:
		return r.deltaColumn(field, ColumnTime, rows)
	case record.FieldSequence:
		return r.deltaColumn(field, ColumnSequence, rows)
	case record.FieldObservedTime:
		return r.observedColumn(rows)
	case record.FieldAttribute, record.FieldResource:
		return r.attributeColumn(field, rows)
	}
	if name, found := detailColumn(field.Kind); found {
		return r.detailColumn(field, name, rows)
	}
	return r.runColumn(field, rows)
}

// eachPage calls visit with the bytes of every page that holds a selected row
// and is not yet loaded; they are nil for a page without values. Neighbouring
// pages are read together.
func (r *reader) eachPage(c *chunk, loaded []bool, rows vec.Selection, visit func(number int, frame []byte) error) error {
	defer r.scratch.ResetTo(r.scratch.Mark())
	var wanted []int
	for number := 0; number < len(c.pages) && len(rows) > 0; number++ {
		if int32(rows[0]) >= c.pages[number].end {
			continue
		}
		if !loaded[number] {
			wanted = append(wanted, number)
		}
		rows = rows[rows.Before(int(c.pages[number].end)):]
	}
	const largestRead = 128 << 10
	for len(wanted) > 0 {
		count, whole := 1, c.pages[wanted[0]].span
		for count < len(wanted) && wanted[count] == wanted[0]+count && whole.size < largestRead {
			whole = whole.join(c.pages[wanted[count]].span)
			count++
		}
		mark := r.scratch.Mark()
		var data []byte
		for _, number := range wanted[:count] {
			var frame []byte
			var err error
			if p := c.pages[number]; p.present > 0 {
				if data == nil {
					if data, err = r.fetch(c, whole); err != nil {
						return err
					}
				}
				frame = data[p.offset-whole.offset:][:p.size]
			}
			if err := visit(number, frame); err != nil {
				return err
			}
			loaded[number] = true
		}
		r.scratch.ResetTo(mark)
		wanted = wanted[count:]
	}
	return nil
}

func (r *reader) fetch(c *chunk, s span) ([]byte, error) {
	if err := r.in.check(s); err != nil {
		return nil, err
	}
	if r.in.bucket.Remote() {
		return r.in.getWithin(s, r.families[familyOf(c.Type)])
	}
	data, err := vec.Alloc[byte](r.scratch, int(s.size))
	if err != nil {
		return nil, err
	}
	return data, r.in.fill(data, s.offset)
}

func (r *reader) decompress(arena *vec.Arena, c *chunk, p page, frame []byte) ([]byte, error) {
	raw, err := vec.Alloc[byte](arena, int(p.rawSize)+pq.Slack)
	if err != nil {
		return nil, err
	}
	raw = raw[:p.rawSize]
	return raw, r.damaged(c, pq.Decompress(raw, frame))
}

func (r *reader) damaged(c *chunk, cause error) error {
	if cause == nil {
		return nil
	}
	return r.source.corrupt(fmt.Errorf("row group %d: column %s: %w", r.number, c.Name, cause))
}

func (r *reader) deltaColumn(field record.Field, name string, rows vec.Selection) (*vec.Vector, error) {
	c := r.named[name]
	if c == nil {
		return nil, r.source.corrupt(fmt.Errorf("row group %d has no column %s", r.number, name))
	}
	d := r.columns[field]
	if d == nil {
		values, err := vec.Alloc[int64](r.arena, r.extent.Rows)
		if err != nil {
			return nil, err
		}
		d = &decoded{vector: &vec.Vector{Type: field.Type(), Len: len(values), Ints: values}, parts: []part{{chunk: c, loaded: make([]bool, len(c.pages))}}}
		r.columns[field] = d
	}
	return d.vector, r.eachPage(c, d.parts[0].loaded, rows, func(number int, frame []byte) error {
		p := c.pages[number]
		values := d.vector.Ints[p.start:p.end]
		if frame == nil {
			clear(values)
			return nil
		}
		defer r.scratch.ResetTo(r.scratch.Mark())
		raw, err := r.decompress(r.scratch, c, p, frame)
		if err != nil {
			return err
		}
		return r.damaged(c, pq.DecodeDeltas(values, raw))
	})
}

func (r *reader) observedColumn(rows vec.Selection) (*vec.Vector, error) {
	if r.named[ColumnObservedTime] == nil {
		return &vec.Vector{Len: r.extent.Rows}, nil
	}
	stored, err := r.deltaColumn(record.Field{Kind: record.FieldObservedTime}, ColumnObservedTime, rows)
	if err != nil {
		return nil, err
	}
	observed := *stored
	if observed.Nulls, err = vec.Alloc[bool](r.arena, r.extent.Rows); err != nil {
		return nil, err
	}
	for _, row := range rows {
		observed.Nulls[row] = observed.Ints[row] == 0
	}
	return &observed, nil
}

// runCodes gives each selected row a number that depends only on its run.
func (r *reader) runCodes(rows vec.Selection, codeOf func(*lake.Run) int32) ([]int32, error) {
	codes, err := vec.Alloc[int32](r.arena, r.extent.Rows)
	if err != nil {
		return nil, err
	}
	for number, own := range r.summary.Split(rows) {
		vec.Fill(codes[own[0]:int(own[len(own)-1])+1], codeOf(&r.summary.Runs[number]))
	}
	return codes, nil
}

// runColumn serves a field that is the same throughout a run, without reading anything.
func (r *reader) runColumn(field record.Field, rows vec.Selection) (*vec.Vector, error) {
	var entries []vec.Value
	byValue := map[vec.Value]int32{}
	var last int32
	codes, err := r.runCodes(rows, func(run *lake.Run) int32 {
		value, _ := r.summary.Value(run, field.Kind)
		if len(entries) > 0 && entries[last] == value {
			return last
		}
		var seen bool
		if last, seen = byValue[value]; !seen {
			last = int32(len(entries))
			byValue[value], entries = last, append(entries, value)
		}
		return last
	})
	if err != nil {
		return nil, err
	}
	dictionary, err := vec.Flat(r.arena, field.Type(), len(entries), slices.All(entries))
	if err != nil {
		return nil, err
	}
	return &vec.Vector{Type: field.Type(), Len: len(codes), Dict: dictionary, Codes: codes}, nil
}
