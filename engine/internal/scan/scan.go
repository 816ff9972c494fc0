// Package scan finds the rows of a snapshot that pass a plan's filter. It prunes
// row groups and runs, decodes only the columns that are asked for, and scans
// groups in parallel.
package scan

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// Options is what a scan borrows from its query.
type Options struct {
	Budget  *vec.Budget
	Meter   *lake.Meter
	Notify  func(lake.Notice) // safe for concurrent use
	Workers int
	NoPrune bool
	// Results keeps each whole group's aggregates under ResultScope. It may be nil.
	Results     *cache.Cache
	ResultScope string
	Remote      Remote // may be nil
}

// Scan is one pass over a snapshot. Call one of Rows, Aggregate and Tally,
// then fetch the rows it named.
type Scan struct {
	Options
	snapshot   *lake.Snapshot
	plan       *plan.Plan
	conditions []*condition // cheapest first
	groups     []groupRef
	copiesText bool // some expression needs bodies or parameters as a column
	skipped    bool

	mu        sync.Mutex
	bodyTests []*bodyTest
	byExpr    map[*plan.Expr]*bodyTest

	pruned                    [notPruned]atomic.Int64
	scanned, cached           atomic.Int64
	rowsExamined, rowsMatched atomic.Int64
	fileScanned               []atomic.Bool
	skippedUnspecified        atomic.Bool
	remoteTemplates           int64
}

type groupRef struct {
	lake.Group
	extent       lake.Extent
	file, number int  // in the snapshot, and in the file
	unwanted     bool // a Remote found that it holds none of the rows to fetch
}

// A handle names a row within a Scan: its group's place in groups, then its row.
const handleShift = 32

// window is a half-open range of time.
type window struct{ from, to int64 }

func (w window) overlaps(first, last int64) bool {
	return last >= w.from && first < w.to && w.from < w.to
}
func (w window) covers(first, last int64) bool { return first >= w.from && last < w.to }

// New reads the footers of the files that overlap the plan's range.
func New(ctx context.Context, snapshot *lake.Snapshot, p *plan.Plan, options Options) (*Scan, error) {
	s := &Scan{
		Options: options, snapshot: snapshot, plan: p,
		byExpr: map[*plan.Expr]*bodyTest{}, fileScanned: make([]atomic.Bool, len(snapshot.Files)),
	}
	s.copiesText = slices.ContainsFunc(p.ScanExprs(), copiesText)
	for _, expr := range p.Filter {
		s.conditions = append(s.conditions, s.newCondition(expr))
	}
	cost := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(s.conditions, func(a, b *condition) int { return cost[a.readsText()] - cost[b.readsText()] })

	byFile := make([][]lake.Group, len(snapshot.Files))
	err := inParallel(ctx, s.Workers, len(byFile), func(ctx context.Context, next func() (int, bool)) error {
		for i, more := next(); more; i, more = next() {
			err := guard(snapshot.Files[i], func() (err error) {
				byFile[i], err = snapshot.Files[i].Groups(ctx, s.Meter)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	for file, groups := range byFile {
		for number, group := range groups {
			s.groups = append(s.groups, groupRef{Group: group, extent: group.Extent(), file: file, number: number})
		}
	}
	return s, err
}

// Skip makes the scan find no rows and read no group, for a query that keeps none.
func (s *Scan) Skip() {
	s.skipped = true
	s.pruned[ByEarlyStop].Store(int64(len(s.groups)))
}

func (s *Scan) bodyTest(expr *plan.Expr) *bodyTest {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byExpr[expr] == nil {
		s.byExpr[expr] = newBodyTest(expr)
		s.bodyTests = append(s.bodyTests, s.byExpr[expr])
	}
	return s.byExpr[expr]
}

// inParallel shares out the numbers below count, in order. It stops at the first error.
func inParallel(ctx context.Context, workers, count int, work func(ctx context.Context, next func() (int, bool)) error) error {
	var taken atomic.Int64
	group, shared := errgroup.WithContext(ctx)
	next := func() (int, bool) {
		i := int(taken.Add(1)) - 1
		return i, i < count && shared.Err() == nil
	}
	for range min(workers, count) {
		group.Go(func() error { return work(shared, next) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// guard makes a damaged file that trips up a decoder cost one query, not the process.
func guard(file lake.File, read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("read %s: %v: %w", file.Info().Key, cause, lake.ErrCorrupt)
		}
	}()
	return read()
}
