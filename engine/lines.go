package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/scan"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// presentLines renders the rows that survived every stage, and no others.
func (r *run) presentLines(ctx context.Context, s *scan.Scan, handles []vec.Value) error {
	const idSize = 32
	if err := r.account.Reserve((int64(unsafe.Sizeof(Line{})) + idSize) * int64(len(handles))); err != nil {
		return err
	}
	lines := make([]Line, len(handles))
	r.result.Lines = lines
	var mu sync.Mutex
	return s.ReadRows(ctx, handles, r.request.BodiesOnly, func() func(int, *lake.Row) error {
		var labels labeller
		return func(place int, row *lake.Row) error {
			line := &lines[place]
			*line = Line{
				ID: lineID(row.Time, row.Sequence), Time: row.Time, Body: row.Body, NoBody: row.BodyKind == record.AbsentBody,
				Severity: record.SeverityName(int64(row.Severity)), Service: row.Service, TemplateID: row.Key.ID,
			}
			size := 0
			if !r.request.BodiesOnly {
				line.Labels, size = labels.of(row)
			}
			mu.Lock()
			defer mu.Unlock()
			return r.account.Reserve(int64(size + len(row.Body)))
		}
	})
}

func lineID(time, sequence int64) string {
	id := strconv.AppendInt(make([]byte, 0, 48), time, 10)
	return string(strconv.AppendInt(append(id, '_'), sequence, 10))
}

// startAfter narrows a plan to the rows that follow a line in time order.
func startAfter(p *plan.Plan, oldest bool, id string) error {
	first, second, _ := strings.Cut(id, "_")
	time, badTime := strconv.ParseInt(first, 10, 64)
	sequence, badSequence := strconv.ParseInt(second, 10, 64)
	if badTime != nil || badSequence != nil || time == math.MaxInt64 {
		return &QueryError{Line: 1, Column: 1, EndLine: 1, EndColumn: 1, Message: fmt.Sprintf("%q is not the id of a line", id)}
	}
	follows := plan.OpLess
	if oldest {
		follows, p.From = plan.OpGreater, max(p.From, time)
	} else {
		p.To = min(p.To, time+1)
	}
	beyond := func(kind record.FieldKind, value vec.Value) *plan.Expr {
		return &plan.Expr{Op: follows, Type: vec.Bool, Args: []*plan.Expr{
			{Op: plan.OpField, Type: value.Type, Field: record.Field{Kind: kind}},
			{Op: plan.OpConstant, Type: value.Type, Value: value},
		}}
	}
	p.Filter = append(slices.Clip(p.Filter), &plan.Expr{Op: plan.OpOr, Type: vec.Bool, Args: []*plan.Expr{
		beyond(record.FieldTime, vec.TimeValue(time)), beyond(record.FieldSequence, vec.IntValue(sequence)),
	}})
	return nil
}
