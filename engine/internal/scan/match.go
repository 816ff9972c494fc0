package scan

import (
	"slices"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// TestBody implements eval.Source. Only rows whose shape leaves the answer open are read.
func (w *worker) TestBody(expr *plan.Expr, rows vec.Selection) (*vec.Vector, error) {
	t := w.bodyTest(expr)
	truths, analysis, err := w.shapeTruths(t, !w.NoPrune)
	if err != nil {
		return nil, err
	}
	out := &vec.Vector{Type: vec.Bool, Len: w.batch.Len}
	if out.Bools, err = vec.Alloc[bool](w.Arena, out.Len); err != nil {
		return nil, err
	}
	clear(out.Bools)
	if slices.Contains(truths, canBeNull) {
		if out.Nulls, err = vec.Alloc[bool](w.Arena, out.Len); err != nil {
			return nil, err
		}
		clear(out.Nulls)
	}
	truthOf := func(shape int32) truth {
		if w.NoPrune && truths[shape] != canBeNull {
			return trueOrFalse
		}
		return truths[shape]
	}
	test := func(row uint16, text []byte) {
		out.Bools[row] = out.Bools[row] || expr.Test.Match(vec.View(text))
	}
	if !w.summary.Sorted {
		return out, w.testScattered(out, rows.Rows(out.Len), truthOf, test)
	}
	for number, own := range w.summary.Split(rows) {
		run := &w.summary.Runs[number]
		shape := &w.summary.Shapes[run.Shape]
		switch inside := analysis.facts[run.Shape].inside; {
		case truthOf(run.Shape) == canBeTrue:
			vec.Fill(out.Bools[run.Start:run.End], true)
		case truthOf(run.Shape) == canBeNull:
			vec.Fill(out.Nulls[run.Start:run.End], true)
		case truthOf(run.Shape) == canBeFalse:
		case w.NoPrune || shape.Template == nil:
			err = w.eachText(wholeBody, own, test)
		case inside == 0:
			if route := w.route(t, shape, len(own)); route != nil {
				err = w.follow(route, own, out.Bools)
			} else {
				err = w.eachText(wholeBody, own, test)
			}
		default:
			// The test is a literal without anchors, so what fails on many values together fails on each.
			for position := range eachBit(inside) {
				if err == nil {
					err = w.reader.EachValue(position, own, expr.Test.Match, test)
				}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (w *worker) testScattered(out *vec.Vector, rows vec.Selection, truthOf func(int32) truth, test func(uint16, []byte)) error {
	shapes, err := w.shapes(rows)
	if err != nil {
		return err
	}
	open, err := vec.Alloc[uint16](w.Arena, len(rows))
	if err != nil {
		return err
	}
	open = open[:0]
	for _, row := range rows {
		switch truthOf(shapes[row]) {
		case canBeTrue:
			out.Bools[row] = true
		case canBeNull:
			out.Nulls[row] = true
		case trueOrFalse:
			open = append(open, row)
		}
	}
	return w.eachText(wholeBody, open, test)
}

// shapeTruths gives a body test's outcomes on each shape of the group.
func (w *worker) shapeTruths(t *bodyTest, useFilters bool) ([]truth, *analysis, error) {
	a := t.analyse(w.summary.Shapes)
	if !useFilters {
		return a.truths, a, nil
	}
	indexed, isIndexed := w.group.(lake.Indexed)
	var refutable uint64
	kept := false
	for _, shape := range a.candidates {
		if a.truths[shape] == trueOrFalse && (!isIndexed || indexed.Holds(shape)) {
			refutable |= a.facts[shape].refutable
			kept = kept || a.shapes[shape].Template == nil
		}
	}
	var found evidence
	if kept && t.equals != nil {
		may, err := w.group.MayEqual(w.ctx, w.Meter, t.expr.Args[0].Field, *t.equals)
		if err != nil {
			return nil, nil, err
		}
		found.noKeptBody = !may
	}
	if worded, ok := w.group.(lake.Worded); ok && refutable != 0 {
		words, err := worded.Words(w.ctx, w.Meter)
		if err != nil {
			return nil, nil, err
		}
		for p := range eachBit(refutable) {
			if !t.probes[p].MayBeIn(words) {
				found.missing |= 1 << p
			}
		}
	}
	return t.refine(a, found), a, nil
}
