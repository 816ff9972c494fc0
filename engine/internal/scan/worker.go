package scan

import (
	"context"

	"github.com/winnow-logs/winnow/engine/internal/eval"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/text"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

var (
	timeField     = record.Field{Kind: record.FieldTime}
	sequenceField = record.Field{Kind: record.FieldSequence}
)

// worker is one goroutine's state. It is the eval.Source of the batch that it has loaded.
type worker struct {
	*Scan
	ctx         context.Context // a worker lives no longer than the call that made it
	Arena       *vec.Arena      // reset for each piece of a batch
	readerArena *vec.Arena
	evaluator   *eval.Evaluator
	noticed     bool // the reader has raised a notice in this group

	place     int // of the group in Scan.groups
	group     lake.Group
	summary   *lake.Summary
	alive     []int32 // runs
	undecided []*condition
	residual  []*plan.Expr
	routes    map[routeKey]*text.Route

	reader      lake.Reader
	batch       eval.Batch
	firstHandle int64
	whole       wholeBatch
}

func (s *Scan) newWorker(ctx context.Context) *worker {
	arena := vec.NewArena(s.Budget)
	return &worker{Scan: s, ctx: ctx, Arena: arena, readerArena: vec.NewArena(s.Budget), evaluator: eval.New(arena)}
}

func (w *worker) close() {
	w.Arena.Close()
	w.readerArena.Close()
}

// sink takes the rows that pass. Each worker has its own.
type sink interface {
	// scanGroup is called for each group that pruning leaves. It usually calls w.eachBatch.
	scanGroup(w *worker, window window) error
}

// run scans groups in the order given, narrowing each to what limit returns by then.
func (s *Scan) run(ctx context.Context, order []int, limit func() window, newSink func() sink) error {
	if s.skipped {
		return nil
	}
	return inParallel(ctx, s.Workers, len(order), func(ctx context.Context, next func() (int, bool)) error {
		w, out := s.newWorker(ctx), newSink()
		defer w.close()
		for i, more := next(); more; i, more = next() {
			if err := w.within(order[i], func() error { return w.visit(limit(), out) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// runAll scans every group over the plan's whole range.
func (s *Scan) runAll(ctx context.Context, newSink func() sink) error {
	return s.run(ctx, s.inStoredOrder(), s.planWindow, newSink)
}

func (s *Scan) planWindow() window { return window{s.plan.From, s.plan.To} }

func (s *Scan) inStoredOrder() []int {
	order := make([]int, len(s.groups))
	for i := range order {
		order[i] = i
	}
	return order
}

// within does some work on one group, and closes its reader afterwards.
func (w *worker) within(place int, work func() error) error {
	w.place, w.group, w.summary, w.noticed = place, w.groups[place].Group, nil, false
	defer func() {
		if w.reader != nil {
			w.reader.Close()
			w.reader = nil
		}
		w.Arena.Reset()
	}()
	return guard(w.snapshot.Files[w.groups[place].file], work)
}

func (w *worker) visit(window window, out sink) (err error) {
	ref := &w.groups[w.place]
	var cause Cause
	switch first, last := ref.extent.MinTime, ref.extent.MaxTime; {
	case ref.extent.Rows == 0 || !w.NoPrune && !w.planWindow().overlaps(first, last):
		cause = ByTime
	case ref.unwanted || !w.NoPrune && !window.overlaps(first, last):
		cause = ByEarlyStop
	default:
		if w.summary, err = w.group.Summary(w.ctx, w.Meter); err != nil {
			return err
		}
		if cause, err = w.prune(window); err != nil {
			return err
		}
	}
	if cause != notPruned {
		w.pruned[cause].Add(1)
		return nil
	}
	w.scanned.Add(1)
	w.fileScanned[ref.file].Store(true)
	return out.scanGroup(w, window)
}

func (w *worker) load(batch int) (err error) {
	if w.reader == nil {
		notify := func(notice lake.Notice) {
			w.noticed = true
			w.Notify(notice)
		}
		reader, err := w.group.Open(w.ctx, &lake.Workspace{Meter: w.Meter, Budget: w.Budget, Arena: w.readerArena, Notify: notify})
		if err != nil {
			return err
		}
		w.reader = reader
	}
	w.Arena.Reset()
	w.readerArena.Reset()
	w.batch = eval.Batch{Source: w}
	w.firstHandle = int64(w.place)<<handleShift + int64(batch)*vec.MaxRows
	w.batch.Len, err = w.reader.Load(batch)
	return err
}

// eachBatch calls take whenever w.batch has rows that pass, and returns how many did.
func (w *worker) eachBatch(window window, take func() error) (matched int64, err error) {
	for batch := 0; batch*vec.MaxRows < w.groups[w.place].extent.Rows; batch++ {
		if err := w.ctx.Err(); err != nil {
			return 0, err
		}
		if err := w.load(batch); err != nil {
			return 0, err
		}
		if err := w.selectRows(window); err != nil {
			return 0, err
		}
		err := w.inPieces(w.copiesText, func() error {
			if err := w.evaluator.Filter(w.residual, &w.batch); err != nil || len(w.selected()) == 0 {
				return err
			}
			matched += int64(len(w.selected()))
			return take()
		})
		if err != nil {
			return 0, err
		}
	}
	w.rowsMatched.Add(matched)
	return matched, nil
}

func (w *worker) selected() vec.Selection { return w.batch.Sel.Rows(w.batch.Len) }

// selectRows starts the batch's selection from the runs that are alive, within the window.
func (w *worker) selectRows(window window) error {
	extent := w.groups[w.place].extent
	covered := !w.NoPrune && window.covers(extent.MinTime, extent.MaxTime)
	if w.summary.Sorted && len(w.alive) < len(w.summary.Runs) {
		count := 0
		for _, number := range w.alive {
			count += int(w.summary.Runs[number].End - w.summary.Runs[number].Start)
		}
		rows, err := vec.Alloc[uint16](w.Arena, count)
		if err != nil {
			return err
		}
		w.batch.Sel = rows[:0]
		for _, number := range w.alive {
			run := &w.summary.Runs[number]
			w.batch.Sel = append(w.batch.Sel, vec.Range(int(run.Start), int(run.End))...)
		}
	}
	rows := w.selected()
	w.rowsExamined.Add(int64(len(rows)))
	if covered {
		return nil
	}
	times, err := w.integers(timeField, rows)
	if err != nil {
		return err
	}
	inside, err := vec.Alloc[uint16](w.Arena, len(rows))
	if err != nil {
		return err
	}
	w.batch.Sel = inside[:0]
	for _, row := range rows {
		if window.covers(times[row], times[row]) {
			w.batch.Sel = append(w.batch.Sel, row)
		}
	}
	return nil
}

// integers returns a column that is never NULL, as a slice indexed by row.
func (w *worker) integers(field record.Field, rows vec.Selection) ([]int64, error) {
	column, err := w.stored(field, rows)
	if err != nil {
		return nil, err
	}
	if column.Dict == nil && !column.Constant {
		return column.Ints, nil
	}
	flat, err := vec.Alloc[int64](w.Arena, w.batch.Len)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		flat[row] = column.Value(int(row)).Int()
	}
	return flat, nil
}
