package native

import (
	"cmp"
	"context"
	"time"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
)

const (
	// orphanAge is how long a writer may take from uploading a file to committing it.
	orphanAge  = 24 * time.Hour
	sweepEvery = time.Hour
)

// listFiles lists the tenant's folders of Parquet files.
func (j journal) listFiles(ctx context.Context) ([]bucket.Object, error) {
	logs, err := j.bucket.List(ctx, j.logs)
	if err != nil {
		return nil, err
	}
	templates, err := j.bucket.List(ctx, j.templates)
	return append(logs, templates...), err
}

// unlisted returns the keys of objects that a state knows nothing of.
func (s *state) unlisted(objects []bucket.Object) (keys []string) {
	retired := make(map[string]bool, len(s.retired))
	for _, r := range s.retired {
		retired[r.Key] = true
	}
	for _, object := range objects {
		if !s.has(object.Key) && !retired[object.Key] {
			keys = append(keys, object.Key)
		}
	}
	return keys
}

// sweep retires old files that were never committed. Its commit also raises the
// fence, so a writer that was only stalled cannot go on to commit one of them.
func (c *compaction) sweep(ctx context.Context) error {
	now := c.options.Now()
	if now.Sub(c.lastSweep).Abs() < sweepEvery && !c.Thorough {
		return nil
	}
	objects, err := c.listFiles(ctx)
	if err != nil {
		return err
	}
	var found commit
	_, err = c.change(ctx, func(present *state) (*commit, error) {
		found = commit{}
		for _, key := range present.unlisted(objects) {
			if stamp, _ := stampOf(key); c.owns(key) && stamp < now.Add(-orphanAge).Unix() {
				found.Retire, found.Fence = append(found.Retire, retiredFile{Key: key}), max(found.Fence, stamp+1)
			}
		}
		if len(found.Retire) == 0 {
			return nil, nil
		}
		return &found, nil
	})
	if err != nil {
		return err
	}
	c.report.Orphans, c.lastSweep = len(found.Retire), now
	return c.sweepTemporary(ctx, now)
}

func (c *compaction) sweepTemporary(ctx context.Context, now time.Time) error {
	if c.bucket.Remote() {
		return nil
	}
	objects, err := c.bucket.List(ctx, bucket.TempFolder)
	var stale []string
	for _, object := range objects {
		if now.Sub(object.Modified) > orphanAge {
			stale = append(stale, object.Key)
		}
	}
	return cmp.Or(err, c.delete(ctx, stale))
}

// deleteRetired deletes first and commits after, so that a crash between the two leaks nothing.
func (c *compaction) deleteRetired(ctx context.Context) error {
	before := c.options.Now().Add(-max(cmp.Or(c.Grace, DefaultGrace), 0)).UnixNano()
	retired := c.state.Load().retired
	var due []string
	for _, r := range retired {
		if r.At <= before || c.Grace < 0 {
			due = append(due, r.Key)
		}
	}
	c.report.FilesWaiting = len(retired) - len(due)
	if len(due) == 0 {
		return nil
	}
	if err := c.delete(ctx, due); err != nil {
		return err
	}
	c.report.FilesDeleted = len(due)
	_, err := c.change(ctx, func(*state) (*commit, error) { return &commit{Deleted: due}, nil })
	return err
}

// trimCatalog makes up for a trim that failed after a commit.
func (c *compaction) trimCatalog(ctx context.Context) error { return c.trim(ctx, c.state.Load()) }
