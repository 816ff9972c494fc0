package native

import (
	"context"
	"errors"
	"path"

	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/layout"
)

// VerifyReport says what Verify read and what it found.
type VerifyReport struct {
	Commit      uint64
	Files       int // sound files of log rows
	Rows, Bytes int64
	Templates   int
	// Problems holds an error for each file that is missing or damaged.
	Problems []error
	// Unlisted names files that no commit does: not yet committed, orphaned, or not Winnow's. They harm no query.
	Unlisted []string
}

// Verify reads every file of the tenant whole, and decodes every row. An error says that it could not finish.
func (s *Store) Verify(ctx context.Context) (VerifyReport, error) {
	objects, err := s.listFiles(ctx)
	if err != nil {
		return VerifyReport{}, err
	}
	checked := map[string]error{}
	for {
		present, err := s.present(ctx)
		if err != nil {
			return VerifyReport{}, err
		}
		// A file may be found missing because it was just compacted, so a problem counts only if it outlasts a refresh.
		settled := true
		for _, f := range present.files {
			if _, done := checked[f.Key]; !done {
				err := s.verifyFile(ctx, f, present)
				if _, isProblem := errors.AsType[fileError](err); err != nil && !isProblem {
					return VerifyReport{}, err
				}
				checked[f.Key], settled = err, settled && err == nil
			}
		}
		if settled {
			return verifyReport(present, checked, present.unlisted(objects)), nil
		}
	}
}

func verifyReport(s *state, checked map[string]error, unlisted []string) VerifyReport {
	report := VerifyReport{Commit: s.number, Templates: len(s.templates.All()), Unlisted: unlisted}
	for _, f := range s.files {
		if err := checked[f.Key]; err != nil {
			report.Problems = append(report.Problems, err)
		} else if f.holdsLogs() {
			report.Files, report.Rows, report.Bytes = report.Files+1, report.Rows+f.Rows, report.Bytes+f.Size
		}
	}
	return report
}

func (s *Store) verifyFile(ctx context.Context, f file, present *state) error {
	if !f.holdsLogs() {
		_, err := s.fetch(ctx, f)
		return err
	}
	if day := dayOf(f.MinTime); day != dayOf(f.MaxTime) || path.Dir(f.Key) != s.day(day) {
		return s.damaged(f, "its times do not fit its folder")
	}
	groups, err := s.fetchGroups(ctx, f, present.templates, cache.New(fetchCacheBytes))
	if err != nil {
		return err
	}
	for n, g := range groups {
		rows, err := layout.ReadGroup(ctx, g)
		if err != nil {
			return blame(ctx, f, err)
		}
		extent := g.Extent()
		if len(rows) != extent.Rows || extent.MinTime < f.MinTime || extent.MaxTime > f.MaxTime {
			return s.damaged(f, "row group %d is not as the catalog describes it", n)
		}
		for i := range rows {
			row := &rows[i]
			if row.Time < extent.MinTime || row.Time > extent.MaxTime || row.Sequence > present.sequence {
				return s.damaged(f, "row group %d: the time or sequence of row %d is out of bounds", n, i)
			}
		}
	}
	return nil
}
