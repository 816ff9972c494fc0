package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/dsl"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// Query runs one query. A mistake in it is a *QueryError.
func (e *Engine) Query(ctx context.Context, request Request) (*Result, error) {
	started := time.Now()
	query, cached, err := parse(request.Expr, !request.NoPlanCache)
	if err != nil {
		return nil, err
	}
	env := plan.Env{
		Params: request.Params, Interval: int64(request.Interval), Oldest: request.Oldest,
		From: nanos(request.From, math.MinInt64), To: nanos(request.To, math.MaxInt64), Now: nanos(request.Now, started.UnixNano()),
	}
	bound, err := bind(query, env, request)
	if err != nil {
		return nil, err
	}
	binding := time.Since(started)

	granted, err := processMemory.acquire(ctx, cmp.Or(max(request.Memory, 0), defaultQueryMemory), request.Alert)
	if err != nil {
		return nil, err
	}
	budget, meter := vec.NewBudget(granted), new(lake.Meter)
	account := budget.Account()
	release := sync.OnceFunc(func() {
		account.Close()
		processMemory.release(granted)
	})
	var result *Result
	defer func() {
		if result == nil {
			release()
		}
	}()

	result, err = answer(ctx, setting{
		Engine: e, request: request, query: query, env: env, plan: bound,
		budget: budget, account: account, meter: meter, workers: e.workers(granted),
	})
	if err != nil {
		return nil, err
	}
	result.release, result.account = release, account
	result.Stats.PlanCached, result.Stats.BytesRead = cached, meter.Bytes.Load()
	result.Stats.PeakMemoryBytes = account.Peak()
	result.Stats.PlanMS += milliseconds(binding)
	result.Stats.ElapsedMS = milliseconds(time.Since(started))
	return result, nil
}

// answer makes attempts until one gives the answer or fails for good.
func answer(ctx context.Context, s setting) (*Result, error) {
	const mostSnapshots = 5
	for snapshots := 1; ; s.account.Close() {
		result, err := (&run{setting: s}).answer(ctx)
		switch {
		case errors.Is(err, bucket.ErrNotFound) && snapshots < mostSnapshots:
			snapshots++ // compaction deleted a file, and a new snapshot has its rows elsewhere
		case errors.Is(err, vec.ErrBudget) && s.workers > 1:
			s.workers = 1 // whether a query fits must not depend on the number of cores
		default:
			return result, err
		}
	}
}

// workers says how many groups to scan at once. Each wants a few megabytes of scratch, and on S3 mostly waits.
func (e *Engine) workers(budget int64) int {
	const memoryPerWorker, remoteWorkers = 16 << 20, 12
	workers := runtime.GOMAXPROCS(0)
	if e.bucket.Remote() {
		workers = max(workers, remoteWorkers)
	}
	return max(1, min(workers, int(budget/memoryPerWorker)))
}

// bind makes the plan, with the request's cursor and cut pushed into it.
func bind(query *dsl.Query, env plan.Env, request Request) (*plan.Plan, error) {
	p, err := plan.Bind(query, env)
	if err != nil {
		return nil, err
	}
	rows, isRows := p.Head.(*plan.Rows)
	if !isRows {
		return p, nil
	}
	if request.After != "" {
		if err := startAfter(p, rows.Oldest, request.After); err != nil {
			return nil, err
		}
	}
	if request.MaxLines > 0 && request.MaxLines < math.MaxInt32 {
		needed := request.MaxLines + 1 // one more shows whether any were left out
		for _, stage := range p.Stages {
			switch stage := stage.(type) {
			case *plan.Project:
			case *plan.Slice:
				needed += min(stage.Offset, math.MaxInt/4/len(p.Stages))
			default:
				return p, nil
			}
		}
		if rows.Limit == plan.NoLimit || needed < rows.Limit {
			rows.Limit = needed
		}
	}
	return p, nil
}

// nanos clamps a time to what Unix nanoseconds can hold.
func nanos(t time.Time, whenZero int64) int64 {
	switch {
	case t.IsZero():
		return whenZero
	case t.Before(time.Unix(0, math.MinInt64)):
		return math.MinInt64
	case t.After(time.Unix(0, math.MaxInt64)):
		return math.MaxInt64
	default:
		return t.UnixNano()
	}
}

// edge is the zero time for the open side of a range.
func edge(nanos int64) time.Time {
	if nanos == math.MinInt64 || nanos == math.MaxInt64 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func errIncomplete(notice Notice) error {
	return fmt.Errorf("an alert needs a complete answer: %s", notice.Text)
}
