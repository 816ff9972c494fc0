package scan

import (
	"slices"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// Cause is why a row group was not read.
type Cause int

// The causes of pruning.
const (
	ByTime Cause = iota
	ByTemplates
	ByFilters
	ByEarlyStop
	notPruned
)

// prune leaves in w.alive the runs that may hold a match, and in w.residual the
// conditions that their rows have yet to pass. It skips only what provably
// neither matches nor fails the query. Summaries go first, and filters, which
// may have to be read, only if something is left.
func (w *worker) prune(window window) (Cause, error) {
	if cause, err := w.pruneWhole(); cause != notPruned || err != nil {
		return cause, err
	}
	runs := w.summary.Runs
	w.alive, w.residual = w.alive[:0], w.residual[:0]
	for i := range runs {
		if !w.summary.Sorted || w.NoPrune || window.overlaps(runs[i].MinTime, runs[i].MaxTime) {
			w.alive = append(w.alive, int32(i))
		}
	}
	if len(w.alive) == 0 {
		return ByTime, nil
	}
	if err := w.noteSeverityFloor(); err != nil {
		return 0, err
	}
	if w.NoPrune {
		w.residual = append(w.residual, w.plan.Filter...)
		return notPruned, nil
	}
	w.undecided = w.undecided[:0]
	for _, c := range w.conditions {
		decided, err := w.narrow(c, false)
		if err != nil || len(w.alive) == 0 {
			return c.cause(), err
		}
		if !decided {
			w.undecided = append(w.undecided, c)
		}
	}
	for _, c := range w.undecided {
		decided, err := w.narrow(c, true)
		if err != nil || len(w.alive) == 0 {
			return ByFilters, err
		}
		if !decided {
			w.residual = append(w.residual, c.expr)
		}
	}
	if !w.summary.Sorted && len(w.alive) < len(runs) {
		// The rows of the runs that were ruled out lie among the others.
		w.residual = w.residual[:0]
		for _, c := range w.conditions {
			w.residual = append(w.residual, c.expr)
		}
	}
	return notPruned, nil
}

// pruneWhole tries each simple condition on the group as a whole, which rules
// most groups out of a search without a look at their runs.
func (w *worker) pruneWhole() (Cause, error) {
	if w.NoPrune {
		return notPruned, nil
	}
	for _, c := range w.conditions {
		if c.body == nil {
			if bounded, err := w.boundedTruth(c.expr, true); err != nil || !bounded.worthReading() {
				return ByFilters, err
			}
			continue
		}
		indexed, ok := w.group.(lake.Indexed)
		if !ok {
			continue
		}
		if !slices.ContainsFunc(c.body.analyse(w.summary.Shapes).candidates, indexed.Holds) {
			return ByTemplates, nil
		}
		truths, a, err := w.shapeTruths(c.body, true)
		if err != nil || !slices.ContainsFunc(a.candidates, func(shape int32) bool { return truths[shape].worthReading() && indexed.Holds(shape) }) {
			return ByFilters, err
		}
	}
	return notPruned, nil
}

// narrow drops the runs that cannot pass c, and reports whether all rows of the others do.
func (w *worker) narrow(c *condition, useFilters bool) (decided bool, err error) {
	defer w.Arena.ResetTo(w.Arena.Mark())
	truths, err := w.truths(c, useFilters)
	if err != nil {
		return false, err
	}
	kept, seen := 0, canBeTrue
	for i, t := range truths {
		if t.worthReading() {
			w.alive[kept] = w.alive[i]
			kept++
			seen |= t
		}
	}
	w.alive = w.alive[:kept]
	return seen == canBeTrue, nil
}

// truths gives c's possible outcomes on each run in w.alive.
func (w *worker) truths(c *condition, useFilters bool) ([]truth, error) {
	if len(c.args) == 0 {
		truths, err := vec.Alloc[truth](w.Arena, len(w.alive))
		if err != nil {
			return nil, err
		}
		return truths, w.leafTruths(truths, c, useFilters)
	}
	truths, err := w.truths(c.args[0], useFilters)
	if err != nil {
		return nil, err
	}
	if c.expr.Op == plan.OpNot {
		for i, t := range truths {
			truths[i] = t.not()
		}
	}
	mark := w.Arena.Mark()
	for _, arg := range c.args[1:] {
		others, err := w.truths(arg, useFilters)
		if err != nil {
			return nil, err
		}
		for i, other := range others {
			if c.expr.Op == plan.OpAnd {
				truths[i] = truths[i].and(other)
			} else {
				truths[i] = truths[i].or(other)
			}
		}
		w.Arena.ResetTo(mark)
	}
	return truths, nil
}

func (w *worker) leafTruths(truths []truth, c *condition, useFilters bool) error {
	if c.body != nil {
		byShape, _, err := w.shapeTruths(c.body, useFilters)
		if err != nil {
			return err
		}
		for i, run := range w.alive {
			truths[i] = byShape[w.summary.Runs[run].Shape]
		}
		return nil
	}
	if done, err := w.evaluateOnRuns(truths, c); done || err != nil {
		return err
	}
	bounded, err := w.boundedTruth(c.expr, useFilters)
	vec.Fill(truths, bounded)
	if err != nil {
		return err
	}
	return w.judgeBlankRuns(truths, c)
}

// noteSeverityFloor records whether a floor passes over rows without a severity
// that the other conditions might have let through.
func (w *worker) noteSeverityFloor() error {
	if !w.plan.SeverityFloor || w.skippedUnspecified.Load() {
		return nil
	}
	all := w.alive
	defer func() { w.alive = all }()
	w.alive = nil
	for _, run := range all {
		severity := w.summary.Runs[run].Severity
		if severity == 0 || severity == lake.Unknown && w.group.Bounds(record.Field{Kind: record.FieldSeverity}).Min == 0 {
			w.alive = append(w.alive, run)
		}
	}
	for _, c := range w.conditions {
		if len(w.alive) > 0 && !c.reads(record.FieldSeverity) {
			if _, err := w.narrow(c, false); err != nil {
				return err
			}
		}
	}
	if len(w.alive) > 0 {
		w.skippedUnspecified.Store(true)
	}
	return nil
}
