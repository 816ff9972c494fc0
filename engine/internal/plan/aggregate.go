package plan

import (
	"slices"

	"github.com/winnow-logs/winnow/engine/internal/dsl"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

var aggregateFunctions = map[string]Function{
	"count": Count, "count_distinct": CountDistinct, "sum": Sum, "avg": Avg, "min": Min, "max": Max, "quantile": Quantile, "rate": Rate,
}

func (b *binder) aggregate(stage *dsl.Aggregate) {
	b.closeWindow()
	aggregate := &Aggregate{}
	var columns []column
	var bucketWidth int64
	for _, item := range stage.Groups {
		c := b.group(item.Expr)
		if c.role == Bucket {
			if bucketWidth != 0 {
				b.fail(item, "a stage can group by only one bucket; remove one")
			}
			bucketWidth = c.nanos
		}
		aggregate.Groups, columns = append(aggregate.Groups, c.Expr), append(columns, c)
	}
	for _, item := range stage.Measures {
		call, _ := item.Expr.(*dsl.Call)
		measure, c := b.measure(call, bucketWidth)
		aggregate.Measures, columns = append(aggregate.Measures, measure), append(columns, c)
	}
	b.nameColumns(columns, slices.Concat(stage.Groups, stage.Measures))

	if b.plan.Head == nil {
		b.plan.Head = aggregate
	} else {
		aggregate.Groups = b.overTable(aggregate.Groups...)
		for i, measure := range aggregate.Measures {
			if measure.Arg != nil {
				aggregate.Measures[i].Arg = b.overTable(measure.Arg)[0]
			}
		}
		b.emit(aggregate)
	}
	b.setTable(columns)
}

func (b *binder) group(node dsl.Expr) column {
	t := b.shown(b.expr(node))
	c := column{term: t, spelling: spelling(node), role: Label, grouped: t.Type == vec.Dynamic}
	switch t.flavor {
	case bucketStart:
		c.role = Bucket
	case bound, duration:
		c.flavor = plain // a column is no constant
	default:
	}
	return c
}

func (b *binder) measure(call *dsl.Call, bucketWidth int64) (Measure, column) {
	b.checkArity(call, StageNames[slices.IndexFunc(StageNames, func(w Word) bool { return w.Name == call.Name })])
	args := b.arguments(call)
	m := Measure{Function: aggregateFunctions[call.Name]}
	c := column{spelling: spelling(call), role: Measured, combine: Sum, measured: true}
	kind := vec.Float
	switch m.Function {
	case Count, CountDistinct:
		kind, c.zero = vec.Int, true
		if len(args) > 0 {
			m.Arg = args[0].Expr
		}
		if m.Function == CountDistinct && m.Arg.Type == vec.Dynamic {
			m.Arg = b.text(args[0])
		}
	case Rate:
		m.Parameter, c.zero = b.seconds(call, bucketWidth), true
	case Sum:
		m.Arg = b.number(args[0])
		kind = m.Arg.Type
	case Avg:
		m.Arg, c.combine = b.number(args[0]), Avg
	case Quantile:
		m.Arg, m.Parameter, c.combine = b.number(args[0]), b.fraction(args[1]), Avg
	case Min, Max:
		if t := args[0]; t.Type == vec.Time || t.Type == vec.String && t.flavor != severityName {
			m.Arg, c.role = t.Expr, Detail
		} else {
			m.Arg = b.number(t)
		}
		kind, c.combine = m.Arg.Type, m.Function
	}
	if kind == vec.Null {
		kind = vec.Number
	}
	c.Expr = &Expr{Type: kind}
	return m, c
}

// seconds is what rate divides by.
func (b *binder) seconds(call *dsl.Call, bucketWidth int64) float64 {
	if bucketWidth == 0 {
		// An empty range has no rows, and so a rate of 0.
		bucketWidth = max(length(b.closedRange(call, "rate without a bucket")), 1)
	}
	return float64(bucketWidth) / 1e9
}

func (b *binder) fraction(t term) float64 {
	if b.unbound(t) {
		return 0
	}
	e := b.asNumber(t)
	if e == nil || e.Op != OpConstant || e.Value.Float() < 0 || e.Value.Float() > 1 {
		b.fail(t.node, "a quantile is a number from 0 to 1, such as 0.95 for the 95th percentile, not %s", b.describe(t))
	}
	return e.Value.Float()
}

// top ranks by the first measure.
func (b *binder) top(stage *dsl.Top) {
	b.closeWindow()
	n := b.rowCount(stage.N, "top")
	measure := slices.IndexFunc(b.scope.columns, func(c column) bool { return c.role == Measured })
	if measure < 0 {
		b.fail(stage, "top ranks groups by a number; put an aggregate first, as in | count by service | top 10, or use sort and limit for rows")
	}
	if _, overTime := b.scope.find(func(c column) bool { return c.role == Bucket }); !overTime || n == 0 {
		b.emit(&Sort{Keys: []SortKey{{Expr: b.scope.columns[measure].Expr, Descending: true}}})
		b.keep(n)
		return
	}
	top := &Top{N: n, Measure: measure, Combine: b.scope.columns[measure].combine}
	for i, c := range b.materialize() {
		if c.Role == Label {
			top.Series = append(top.Series, i)
		}
	}
	b.emit(top)
}
