package engine

import (
	"context"
	"fmt"

	"github.com/winnow-logs/winnow/engine/internal/insight"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/scan"
)

// report turns what the scans did into stats, an explanation and notices.
func (r *run) report() {
	stats := &r.result.Stats
	for i, s := range r.scans {
		done := s.Report()
		stats.PlanMS += milliseconds(done.Compiling)
		stats.FilesTotal += done.Files
		stats.FilesPruned += done.FilesPruned
		stats.RowGroupsTotal += done.Groups
		stats.RowGroupsScanned += done.Scanned
		stats.RowGroupsCached += done.Cached
		stats.PrunedBy.Time += done.Pruned[scan.ByTime]
		stats.PrunedBy.Templates += done.Pruned[scan.ByTemplates]
		stats.PrunedBy.Filters += done.Pruned[scan.ByFilters]
		stats.PrunedBy.EarlyStop += done.Pruned[scan.ByEarlyStop]
		stats.RowsExamined += done.RowsExamined
		stats.RowsMatched += done.RowsMatched
		stats.TemplatesMatched = max(stats.TemplatesMatched, done.Templates)
		if i == 0 {
			r.result.Explain = append(r.result.Explain, done.Arms...)
		}
		if done.SkippedUnspecified {
			r.notify(lake.Notice{Text: "the severity floor leaves out rows whose severity is unspecified; add `or severity == 0` to see them"})
		}
	}
	by := stats.PrunedBy
	stats.RowGroupsPruned = by.Time + by.Templates + by.Filters + by.EarlyStop
	r.result.Explain = append(r.result.Explain,
		fmt.Sprintf("files: %d in range, %d pruned", stats.FilesTotal, stats.FilesPruned),
		fmt.Sprintf("row groups: %d scanned of %d; pruned by time %d, by templates %d, by filters %d, by early stop %d",
			stats.RowGroupsScanned, stats.RowGroupsTotal, by.Time, by.Templates, by.Filters, by.EarlyStop),
		fmt.Sprintf("rows: %d examined, %d matched", stats.RowsExamined, stats.RowsMatched))
}

// checkPinnedTemplates warns when a query names a template that can no longer tell the whole story.
func (r *run) checkPinnedTemplates(ctx context.Context) error {
	if len(r.plan.TemplateIDs) == 0 {
		return nil
	}
	tally := func(p *plan.Plan) (map[scan.Pattern]*scan.Tally, error) {
		snapshot, _, err := r.snapshot(ctx, p.From, p.To, r.meter)
		if err != nil {
			return nil, err
		}
		options := r.scanOptions()
		options.Notify = func(lake.Notice) {} // about rows outside the answer
		s, err := scan.New(ctx, snapshot, p, options)
		if err != nil {
			return nil, err
		}
		return s.Tally(ctx)
	}
	warnings, err := insight.CheckPinned(r.plan, r.pinned, tally)
	for _, text := range warnings {
		r.notify(lake.Notice{Text: text})
	}
	return err
}
