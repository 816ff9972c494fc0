package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/winnow-logs/winnow/engine/internal/dsl"
	"github.com/winnow-logs/winnow/engine/internal/eval"
	"github.com/winnow-logs/winnow/engine/internal/insight"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/scan"
	"github.com/winnow-logs/winnow/engine/internal/trino"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// setting is what every attempt at a query starts from.
type setting struct {
	*Engine
	request Request
	query   *dsl.Query
	env     plan.Env
	plan    *plan.Plan
	budget  *vec.Budget
	account *vec.Account // the result's memory
	meter   *lake.Meter
	workers int
}

// run is one attempt at a query, on one snapshot.
type run struct {
	setting

	pinned *lake.Snapshot
	kind   string
	scans  []*scan.Scan  // those that the stats cover
	remote *trino.Remote // nil for the embedded engine

	mu     sync.Mutex // guards result.Notices
	result Result
}

func (r *run) answer(ctx context.Context) (*Result, error) {
	started := time.Now()
	if err := r.pin(ctx); err != nil {
		return nil, err
	}
	s, err := r.scan(ctx, r.plan)
	if err != nil {
		return nil, err
	}
	r.result.Stats.Engine, r.result.Stats.PlanMS = "embedded", milliseconds(time.Since(started))

	table, err := r.head(ctx, s)
	if err != nil {
		return nil, err
	}
	if table, err = eval.Run(ctx, r.plan.Stages, table, r.budget, r.account); err != nil {
		return nil, err
	}
	if rows := r.cut(table.Rows); r.plan.Output != nil {
		err = r.presentTable(table, rows)
	} else {
		err = r.presentLines(ctx, s, table.Columns[0][:rows])
	}
	if err != nil {
		return nil, err
	}
	return r.finish(ctx)
}

// pin takes the snapshot that the whole attempt reads.
func (r *run) pin(ctx context.Context) (err error) {
	from := r.plan.From
	if changes, ok := r.plan.Head.(*plan.Changes); ok {
		from = insight.Earlier(r.plan, changes).From
	}
	if r.pinned, r.kind, err = r.snapshot(ctx, from, r.plan.To, r.meter); err != nil {
		return err
	}
	if r.plan.UsesAliases {
		r.env.Aliases = r.pinned.Aliases
		if r.plan, err = bind(r.query, r.env, r.request); err != nil {
			return err
		}
	}
	for _, text := range r.plan.Notices {
		r.notify(lake.Notice{Text: text})
	}
	for _, notice := range r.pinned.Notices {
		r.notify(notice)
	}
	return r.useTrino()
}

func (r *run) notify(notice lake.Notice) {
	const mostNotices = 20
	r.mu.Lock()
	defer r.mu.Unlock()
	notices := r.result.Notices
	if !slices.Contains(notices, Notice(notice)) && (len(notices) < mostNotices || notice.Incomplete && len(notices) < 2*mostNotices) {
		r.result.Notices = append(r.result.Notices, Notice(notice))
	}
}

func (r *run) scanOptions() scan.Options {
	options := scan.Options{Budget: r.budget, Meter: r.meter, Notify: r.notify, NoPrune: r.request.NoPrune, Workers: r.workers}
	if r.options.ResultCache {
		options.Results, options.ResultScope = resultCache, r.bucket.CacheKey()+"\x00"+r.options.Tenant
	}
	return options
}

func (r *run) scan(ctx context.Context, p *plan.Plan) (*scan.Scan, error) {
	options := r.scanOptions()
	if r.remote != nil {
		options.Remote = r.remote
	}
	s, err := scan.New(ctx, r.pinned.Within(p.From, p.To), p, options)
	r.scans = append(r.scans, s)
	return s, err
}

// head returns the table that the stages start from.
func (r *run) head(ctx context.Context, s *scan.Scan) (*eval.Table, error) {
	if keepsNothing(r.plan.Stages) {
		s.Skip()
	}
	switch head := r.plan.Head.(type) {
	case *plan.Rows:
		return s.Rows(ctx, head, r.account)
	case *plan.Aggregate:
		return s.Aggregate(ctx, head, r.account)
	case *plan.Patterns:
		return insight.Patterns(ctx, s, r.pinned.Templates, r.account)
	case *plan.Changes:
		before, err := r.scan(ctx, insight.Earlier(r.plan, head))
		if err != nil {
			return nil, err
		}
		if r.plan.From-head.Offset < r.pinned.Oldest {
			r.notify(lake.Notice{Text: "the earlier range starts before the tenant's oldest row, so some templates may only seem new"})
		}
		return insight.Changes(ctx, s, before, r.pinned.Templates, r.account)
	case *plan.Drift:
		s.Skip()
		return insight.Drift(r.pinned.Templates, r.plan.From, r.plan.To, r.account)
	default:
		return nil, fmt.Errorf("no way to run %T", head)
	}
}

func keepsNothing(stages []plan.Stage) bool {
	return slices.ContainsFunc(stages, func(stage plan.Stage) bool {
		slice, ok := stage.(*plan.Slice)
		return ok && slice.Limit == 0
	})
}

// cut returns how many rows to present. Aggregates are never cut.
func (r *run) cut(rows int) int {
	_, isRows := r.plan.Head.(*plan.Rows)
	aggregated := slices.ContainsFunc(r.plan.Stages, func(stage plan.Stage) bool {
		_, ok := stage.(*plan.Aggregate)
		return ok
	})
	if r.result.Cut = isRows && !aggregated && r.request.MaxLines > 0 && rows > r.request.MaxLines; r.result.Cut {
		return r.request.MaxLines
	}
	return rows
}

func (r *run) finish(ctx context.Context) (*Result, error) {
	result := &r.result
	result.From, result.To, result.SearchWords = edge(r.plan.From), edge(r.plan.To), r.plan.SearchWords
	result.Newest = newestOf(r.pinned)
	r.report()
	r.reportTrino()
	if err := r.checkPinnedTemplates(ctx); err != nil {
		return nil, err
	}
	for _, notice := range result.Notices {
		if notice.Incomplete && r.request.Alert {
			return nil, errIncomplete(notice)
		}
	}
	return result, nil
}

func newestOf(snapshot *lake.Snapshot) time.Time {
	if snapshot.Oldest == 0 && snapshot.Newest == 0 {
		return time.Time{}
	}
	return time.Unix(0, snapshot.Newest).UTC()
}
