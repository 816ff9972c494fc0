package scan

import (
	"slices"
	"sort"

	"github.com/winnow-logs/winnow/engine/internal/eval"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// stretches counts rows without visiting each. A stretch is the selected rows of
// one run in one bucket of time. They all fall in one group, so the first stands for the rest.
type stretches struct {
	width int64 // of the buckets; 0 if there are none
}

var sameThroughoutRun = []record.FieldKind{
	record.FieldService, record.FieldSeverity, record.FieldBodyKind,
	record.FieldTemplateID, record.FieldTemplateVersion, record.FieldTemplate,
}

// stretchesOf returns nil unless head only counts, by terms that cannot vary within a stretch.
func stretchesOf(head *plan.Aggregate) *stretches {
	if len(head.Groups) == 0 || slices.ContainsFunc(head.Measures, func(m plan.Measure) bool { return m.Arg != nil }) {
		return nil
	}
	s := new(stretches)
	for _, term := range head.Groups {
		if s.width == 0 && term.Op == plan.OpBucket && term.Args[0].Op == plan.OpField && term.Args[0].Field == timeField {
			s.width = term.Value.Int()
			continue
		}
		for _, field := range fieldsOf(nil, term) {
			if !slices.Contains(sameThroughoutRun, field.Kind) {
				return nil
			}
		}
	}
	return s
}

// bucketsIn says about how many buckets the group's time spans, and 1 only if it lies in one.
func (s *stretches) bucketsIn(w *worker) uint64 {
	if s.width == 0 {
		return 1
	}
	extent := w.groups[w.place].extent
	start, _ := eval.BucketStart(extent.MinTime, s.width)
	if start > extent.MinTime || extent.MaxTime-start < 0 {
		return vec.MaxRows
	}
	return uint64((extent.MaxTime-start)/s.width) + 1
}

// suit reports whether the batch's stretches are sorted, and long enough to save work.
func (s *stretches) suit(w *worker) bool {
	const shortest = 4
	return s != nil && w.summary.Sorted && !w.NoPrune && s.bucketsIn(w) <= uint64(max(1, len(w.selected())/len(w.alive)/shortest))
}

// addTo counts the worker's selected rows.
func (s *stretches) addTo(total *eval.Aggregator, w *worker) (err error) {
	rows := w.selected()
	firsts := eval.Batch{Len: w.batch.Len, Source: oneMoment{w}}
	var times []int64
	if s.bucketsIn(w) > 1 {
		firsts.Source = w
		if times, err = w.integers(timeField, rows); err != nil {
			return err
		}
	}
	most := len(w.alive) * int(s.bucketsIn(w))
	if firsts.Sel, err = vec.Alloc[uint16](w.Arena, most); err != nil {
		return err
	}
	lengths, err := vec.Alloc[int32](w.Arena, most)
	if err != nil {
		return err
	}
	firsts.Sel, lengths = firsts.Sel[:0], lengths[:0]
	for _, own := range w.summary.Split(rows) {
		for len(own) > 0 {
			length := len(own)
			if times != nil {
				start, _ := eval.BucketStart(times[own[0]], s.width)
				length = sort.Search(length, func(i int) bool { return times[own[i]]-start >= s.width })
			}
			firsts.Sel, lengths, own = append(firsts.Sel, own[0]), append(lengths, int32(length)), own[length:]
		}
	}
	return total.AddRepeated(w.evaluator, &firsts, lengths)
}

// oneMoment gives every row the group's first time, which spares a group within one bucket the reading of its times.
type oneMoment struct{ *worker }

func (m oneMoment) Column(field record.Field, rows vec.Selection) (*vec.Vector, error) {
	if field == timeField {
		return vec.Repeat(m.Arena, vec.TimeValue(m.groups[m.place].extent.MinTime), m.batch.Len)
	}
	return m.worker.Column(field, rows)
}
