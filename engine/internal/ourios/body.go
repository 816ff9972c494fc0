package ourios

import (
	"cmp"

	"github.com/winnow-logs/winnow/engine/internal/ourios/columns"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
	"github.com/winnow-logs/winnow/templates"
)

// In this file, rows count from the start of the batch.

func (r *reader) list(loaded **columns.Lists, column string, row, want int) (columns.List, error) {
	if want == 0 {
		return "", nil
	}
	if *loaded == nil {
		*loaded = r.columns.Cursor(column).ReadLists(r.held, r.start, r.count)
	}
	list, count := (*loaded).Row(row)
	if count != want {
		return "", corrupt("column %s has changed since it was first read", column)
	}
	return list, nil
}

func (r *reader) paramsOf(f *form, row int) (columns.List, error) {
	return r.list(&r.params, columnParams, row, f.params)
}

func (r *reader) separatorsOf(f *form, row int) (columns.List, error) {
	if f.spacing != "" {
		return f.spacing, nil
	}
	return r.list(&r.separators, columnSeparators, row, f.separators)
}

// appendBody appends nothing for an absent body.
func (r *reader) appendBody(dst []byte, row int) ([]byte, error) {
	number := r.bound.formOf[r.start+row]
	f, recipe := &r.bound.forms[number], &r.bound.recipes[number]
	switch {
	case recipe.err != nil || f.storage == absent:
		return dst, recipe.err
	case f.storage == kept:
		stored := r.columns.Cursor(columnBody).At(r.start + row).Bytes()
		if f.kind == record.StructuredBody {
			return appendStructured(dst, vec.View(stored))
		}
		return append(dst, stored...), nil
	}
	params, err := r.paramsOf(f, row)
	if err != nil {
		return dst, err
	}
	separators, err := r.separatorsOf(f, row)
	if err != nil {
		return dst, err
	}
	return recipe.render(dst, params, separators), nil
}

func (r *reader) EachBody(rows vec.Selection, visit func(row uint16, body []byte)) (err error) {
	if err := r.bind(); err != nil {
		return err
	}
	for _, row := range rows {
		if r.bound.forms[r.bound.formOf[r.start+int(row)]].storage == absent {
			continue
		}
		if r.line, err = r.appendBody(r.line[:0], int(row)); err != nil {
			break
		}
		visit(row, r.line)
	}
	return r.failure(err)
}

func (r *reader) EachValue(position int, rows vec.Selection, visit func(row uint16, value []byte)) (err error) {
	if err := r.bind(); err != nil {
		return err
	}
	for _, row := range rows {
		number := r.bound.formOf[r.start+int(row)]
		f, recipe := &r.bound.forms[number], &r.bound.recipes[number]
		var list columns.List
		if recipe.Slots[position] == templates.Spacing {
			list, err = r.separatorsOf(f, int(row))
		} else {
			list, err = r.paramsOf(f, int(row))
		}
		if err != nil {
			break
		}
		var value string
		for range recipe.places[position] + 1 {
			value, list = list.Cut()
		}
		r.line = append(r.line[:0], value...)
		visit(row, r.line)
	}
	return r.failure(err)
}

func (r *reader) Slot(position int, rows vec.Selection) (*vec.Vector, error) {
	return r.collect(rows, func(rows vec.Selection, visit func(uint16, []byte)) error {
		return r.EachValue(position, rows, visit)
	})
}

// collect makes a flat vector of what each visits.
func (r *reader) collect(rows vec.Selection, each func(vec.Selection, func(uint16, []byte)) error) (*vec.Vector, error) {
	builder, err := vec.NewBuilder(r.arena, vec.String, r.count)
	if err != nil {
		return nil, err
	}
	const sample = 512
	v, visited := builder.Vector(), 0
	rows = rows.Rows(r.count)
	failure := each(rows, func(row uint16, text []byte) {
		// Doubling all the way would cost twice the result, so leap to half its likely size.
		if visited++; visited == sample && err == nil {
			v.Data, err = vec.Grow(r.arena, v.Data, len(v.Data)/2*(len(rows)/sample-1))
		}
		if err == nil {
			err = builder.Set(int(row), vec.StringValue(vec.View(text)))
		}
	})
	return v, cmp.Or(failure, err)
}
