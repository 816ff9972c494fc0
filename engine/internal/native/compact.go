package native

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

const (
	// DefaultGrace outlasts nearly every query. One that it does not starts again.
	DefaultGrace = 10 * time.Minute
	// quietAfter is how long a day goes without a new file before its tiers are merged.
	quietAfter       = time.Hour
	maxTemplateFiles = 16
)

// CompactOptions says what Compact does besides merging. The zero value suits a call every few seconds.
type CompactOptions struct {
	// Retention drops each file whose newest row is older than this. 0 keeps everything.
	Retention time.Duration
	// Grace is how long a replaced file stays for queries under way: DefaultGrace when 0, no time when negative.
	Grace time.Duration
	// Thorough merges all of a day's small files, however much is rewritten for however little.
	Thorough bool
}

// CompactReport says what Compact did, even when it also failed.
type CompactReport struct {
	FilesMerged, FilesWritten int
	RowsRewritten             int64
	FilesExpired              int
	RowsExpired               int64
	FilesDeleted              int // replaced, expired or orphaned, and past their grace
	Orphans                   int // among those
	FilesWaiting              int // for their grace to end
}

// Compact drops expired files, merges small ones, and deletes what no query can
// need. Rows keep their time and sequence. It does nothing but list the catalog
// when nothing is due. A damaged file is left out and reported, and the rest goes on.
func (s *Store) Compact(ctx context.Context, o CompactOptions) (CompactReport, error) {
	if o.Retention < 0 {
		return CompactReport{}, errors.New("the retention must not be negative")
	}
	if err := s.compacting.take(ctx); err != nil {
		return CompactReport{}, err
	}
	defer s.compacting.give()
	if _, err := s.present(ctx); err != nil {
		return CompactReport{}, err
	}
	c := &compaction{Store: s, CompactOptions: o}
	// Deleting goes on after a failure, which may have been a full disk.
	var failures []error
	for _, step := range []func(context.Context) error{c.expire, c.mergeLogs, c.mergeTemplates, c.sweep, c.deleteRetired, c.trimCatalog} {
		if err := step(ctx); ctx.Err() != nil {
			return c.report, ctx.Err()
		} else if !errors.Is(err, errOvertaken) {
			failures = append(failures, err)
		}
	}
	return c.report, errors.Join(append(failures, c.damage...)...)
}

// compaction is one call of Compact.
type compaction struct {
	*Store
	CompactOptions
	report CompactReport
	damage []error
}

func (c *compaction) expire(ctx context.Context) error {
	if c.Retention == 0 {
		return nil
	}
	oldest := c.options.Now().Add(-c.Retention)
	var expired []file
	var rows int64
	for _, f := range c.state.Load().files {
		if f.holdsLogs() && time.Unix(0, f.MaxTime).Before(oldest) {
			expired, rows = append(expired, f), rows+f.Rows
		}
	}
	if len(expired) == 0 {
		return nil
	}
	if err := c.replace(ctx, expired, nil); err != nil {
		return err
	}
	c.report.FilesExpired, c.report.RowsExpired = len(expired), rows
	return nil
}

// mergeLogs leaves files that arrive meanwhile to the next call, so that it ends however fast they come.
func (c *compaction) mergeLogs(ctx context.Context) error {
	start := c.state.Load()
	days := map[int64][]file{}
	for _, f := range start.files {
		if f.holdsLogs() {
			days[dayOf(f.MinTime)] = append(days[dayOf(f.MinTime)], f)
		}
	}
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(days))) {
		if err := c.mergeDay(ctx, days[day], start); err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return nil
}

func (c *compaction) mergeDay(ctx context.Context, files []file, start *state) error {
	how := byTier
	if newest, _ := stampOf(files[len(files)-1].Key); c.Thorough {
		how = thorough
	} else if c.options.Now().Sub(time.Unix(newest, 0)) >= quietAfter {
		how = settling
	}
	for {
		inputs := c.options.nextMerge(files, how)
		if len(inputs) == 0 {
			return nil
		}
		outputs, err := c.merge(ctx, inputs, start.templates)
		if bad, ok := errors.AsType[fileError](err); ok {
			if present, err := c.present(ctx); err != nil {
				return err
			} else if !present.has(bad.key) {
				return errOvertaken
			}
			c.damage = append(c.damage, err)
			files = slices.DeleteFunc(files, func(f file) bool { return f.Key == bad.key })
			continue
		} else if err != nil {
			return err
		}
		c.report.FilesMerged += len(inputs)
		c.report.FilesWritten += len(outputs)
		for _, f := range outputs {
			c.report.RowsRewritten += f.Rows
		}
		files = slices.DeleteFunc(files, func(f file) bool { return slices.Contains(inputs, f) })
		if len(inputs) > 1 { // one file is rewritten once, whatever comes of it
			files = append(files, outputs...)
		}
	}
}

func (c *compaction) mergeTemplates(ctx context.Context) error {
	present := c.state.Load()
	old := slices.DeleteFunc(slices.Clone(present.files), file.holdsLogs)
	if len(old) < 2 || len(old) < maxTemplateFiles && !c.Thorough {
		return nil
	}
	f, err := c.uploadTemplates(ctx, present.templates.All())
	if err != nil {
		return err
	}
	if err := c.replace(ctx, old, []file{f}); err != nil {
		c.abandon(ctx, []file{f}, err)
		return err
	}
	c.report.FilesMerged += len(old)
	c.report.FilesWritten++
	return nil
}
