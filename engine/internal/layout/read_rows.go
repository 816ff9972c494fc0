package layout

import (
	"context"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// gathered is a dictionary column cut down to the selected rows.
type gathered struct {
	codes   []int32 // into values, by place in the selection
	values  []vec.Value
	restore func(*lake.Row, *record.Origin, vec.Value)
}

// rowAssembler puts whole records together from gathered columns.
type rowAssembler struct {
	own, shared []gathered // shared columns make up the Origin
	origin      *record.Origin
	attributes  []record.Attribute
}

func (r *reader) Rows(rows vec.Selection, bodiesOnly bool, visit func(*lake.Row) error) error {
	rows = rows.Rows(r.extent.Rows)
	times, err := r.Column(record.Field{Kind: record.FieldTime}, rows)
	if err != nil {
		return err
	}
	sequences, err := r.Column(record.Field{Kind: record.FieldSequence}, rows)
	if err != nil {
		return err
	}
	account := r.budget.Account()
	defer account.Close()
	var assembler rowAssembler
	observed := new(vec.Vector)
	if !bodiesOnly {
		if observed, err = r.observedColumn(rows); err != nil {
			return err
		}
		if err := r.gatherAll(&assembler, rows, account); err != nil {
			return err
		}
	}

	var row lake.Row
	var failure error
	place := 0
	for number, own := range r.summary.Split(rows) {
		run := &r.summary.Runs[number]
		shape := &r.summary.Shapes[run.Shape]
		emit := func(at uint16, body []byte) {
			if failure != nil {
				return
			}
			row = lake.Row{Key: shape.Key, Sequence: sequences.Ints[at], Record: record.Record{
				Time: times.Ints[at], ObservedTime: observed.Value(int(at)).Int(), Body: string(body), BodyKind: shape.Kind,
				Service: r.summary.Services[run.Service], Severity: uint8(run.Severity),
			}}
			assembler.complete(&row, place)
			place++
			failure = visit(&row)
		}
		if shape.Kind == record.AbsentBody {
			for _, at := range own {
				emit(at, nil)
			}
		} else if err := r.EachBody(own, emit); err != nil {
			return err
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}

func (r *reader) gatherAll(a *rowAssembler, rows vec.Selection, account *vec.Account) error {
	scratch := vec.NewArena(r.budget)
	defer scratch.Close()
	var failure error
	gather := func(into *[]gathered, chunks []*chunk, restore func(*lake.Row, *record.Origin, vec.Value)) {
		if failure != nil || !slices.ContainsFunc(chunks, func(c *chunk) bool { return c != nil && c.mayHoldAny(rows) }) {
			return
		}
		scratch.Reset()
		column := gathered{restore: restore}
		failure = r.gather(&column, chunks, rows, scratch, account)
		*into = append(*into, column)
	}
	for i := range details {
		d := &details[i]
		if chunks := []*chunk{r.named[d.Name]}; d.set != nil {
			gather(&a.own, chunks, func(row *lake.Row, _ *record.Origin, v vec.Value) { d.set(&row.Record, v) })
		} else {
			gather(&a.shared, chunks, func(_ *lake.Row, origin *record.Origin, v vec.Value) { d.setOrigin(origin, v.Text()) })
		}
	}
	for _, field := range r.keys {
		if field.Kind == record.FieldAttribute {
			gather(&a.own, r.promoted[field], func(_ *lake.Row, _ *record.Origin, v vec.Value) {
				a.attributes = append(a.attributes, record.Attribute{Key: field.Key, Value: v})
			})
		} else {
			gather(&a.shared, r.promoted[field], func(_ *lake.Row, origin *record.Origin, v vec.Value) {
				origin.Resource = append(origin.Resource, record.Attribute{Key: field.Key, Value: v})
			})
		}
	}
	gather(&a.own, []*chunk{r.named[ColumnAttributes]}, func(_ *lake.Row, _ *record.Origin, v vec.Value) {
		a.attributes = appendMembers(a.attributes, v.Text())
	})
	gather(&a.shared, []*chunk{r.named[ColumnResourceAttributes]}, func(_ *lake.Row, origin *record.Origin, v vec.Value) {
		origin.Resource = appendMembers(origin.Resource, v.Text())
	})
	return failure
}

func (c *chunk) mayHoldAny(rows vec.Selection) bool {
	return slices.ContainsFunc(c.pages, func(p page) bool {
		return p.present > 0 && rows.Before(int(p.start)) < rows.Before(int(p.end))
	})
}

// gather decodes only the entries that the rows use, as a column of ids has one for every row of the group.
func (r *reader) gather(column *gathered, chunks []*chunk, rows vec.Selection, scratch *vec.Arena, account *vec.Account) error {
	d, err := r.newCodes(scratch, chunks)
	if err != nil {
		return err
	}
	if err := r.loadCodes(d, rows); err != nil {
		return err
	}
	if column.codes, err = vec.Alloc[int32](r.arena, len(rows)); err != nil {
		return err
	}
	renumbered, err := vec.Alloc[int32](scratch, int(d.null)+1)
	if err != nil {
		return err
	}
	vec.Fill(renumbered, nullCode)
	used := int32(0)
	for place, row := range rows {
		code := d.vector.Codes[row]
		if renumbered[code] == nullCode {
			renumbered[code] = used
			used++
		}
		column.codes[place] = renumbered[code]
	}
	if err := account.Reserve(int64(used) * int64(unsafe.Sizeof(vec.Value{}))); err != nil {
		return err
	}
	column.values = make([]vec.Value, used)
	isUsed := func(code int32) bool { return renumbered[code] != nullCode }
	for _, p := range d.parts {
		err := r.eachEntry(p, isUsed, func(code int32, value vec.Value) error {
			if value.Type == vec.String {
				if err := account.Reserve(int64(len(value.Text()))); err != nil {
					return err
				}
				value = vec.StringValue(strings.Clone(value.Text()))
			}
			column.values[renumbered[code]] = value
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *rowAssembler) complete(row *lake.Row, place int) {
	restore := func(columns []gathered) {
		for _, column := range columns {
			if value := column.values[column.codes[place]]; value.Type != vec.Null {
				column.restore(row, a.origin, value)
			}
		}
	}
	a.attributes = a.attributes[:0]
	restore(a.own)
	if len(a.attributes) > 0 {
		row.Attributes = slices.Clone(a.attributes)
	}
	if slices.ContainsFunc(a.shared, func(c gathered) bool { return place == 0 || c.codes[place] != c.codes[place-1] }) {
		a.origin = new(record.Origin)
		restore(a.shared)
	}
	row.Origin = a.origin
}

// ReadGroup returns a native group's rows whole, as EncodeGroup takes them,
// having read and checked its filters too.
func ReadGroup(ctx context.Context, stored lake.Group) ([]Row, error) {
	g := stored.(*group) // only native files are rewritten
	budget := vec.NewBudget(math.MaxInt64)
	workspace := &lake.Workspace{Meter: new(lake.Meter), Budget: budget, Arena: vec.NewArena(budget)}
	defer workspace.Arena.Close()
	r := g.open(ctx, workspace)
	defer r.Close()
	count, _ := r.Load(0)
	rows := make([]Row, 0, count)
	err := r.Rows(nil, false, func(row *lake.Row) error {
		rows = append(rows, Row{Record: row.Record, Sequence: row.Sequence})
		read := &rows[len(rows)-1]
		if row.Key.ID == 0 {
			return nil
		}
		read.Template = g.summary.Shapes[g.summary.RunAt(len(rows)-1).Shape].Template
		read.Values = make([]string, len(read.Template.Slots))
		at := 0
		for position := range read.Values {
			at += len(read.Template.Constants[position])
			size := len(r.texts[position+1].value(uint16(len(rows) - 1)))
			read.Values[position], at = read.Body[at:at+size], at+size
		}
		return nil
	})
	for _, filter := range []blob{g.words, g.exact} {
		if err == nil {
			_, err = g.readFilter(&r.in, filter, filter.span)
		}
	}
	return rows, err
}
