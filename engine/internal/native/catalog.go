package native

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/layout"
)

type catalog struct {
	journal
	invalid error // the tenant's name
	cache   *cache.Cache
	latest  atomic.Pointer[view]
	loading turn // so that queries which all see one change read it once
}

// view is a state made ready for queries.
type view struct {
	*state
	whole lake.Snapshot
}

// NewCatalog returns a tenant's catalog. It reads nothing until the first Snapshot.
func NewCatalog(b bucket.Bucket, tenant string, c *cache.Cache) lake.Catalog {
	j, err := openJournal(b, tenant)
	return &catalog{journal: j, invalid: err, cache: c, loading: newTurn()}
}

func (c *catalog) Snapshot(ctx context.Context, from, to int64, meter *lake.Meter) (*lake.Snapshot, error) {
	if c.invalid != nil {
		return nil, c.invalid
	}
	v, err := c.present(ctx, meter)
	if err != nil {
		return nil, err
	}
	snapshot := v.whole
	if from > snapshot.Oldest || to <= snapshot.Newest {
		snapshot.Files = nil
		for _, f := range v.whole.Files {
			if info := f.Info(); info.MaxTime >= from && info.MinTime < to {
				snapshot.Files = append(snapshot.Files, f)
			}
		}
	}
	// The scanner may sort or append without touching what other queries share.
	snapshot.Files = slices.Clone(snapshot.Files)
	return &snapshot, nil
}

func (c *catalog) present(ctx context.Context, meter *lake.Meter) (*view, error) {
	seen := c.latest.Load()
	var newer listing
	var current bool
	var err error
	if seen != nil {
		if newer, current, err = c.probe(ctx, seen.state, meter); current || err != nil {
			return seen, err
		}
	}
	if err := c.loading.take(ctx); err != nil {
		return nil, err
	}
	defer c.loading.give()
	// What another query loaded meanwhile may be older than this query.
	if latest := c.latest.Load(); latest != seen {
		seen = latest
		if newer, current, err = c.probe(ctx, seen.state, meter); current || err != nil {
			return seen, err
		}
	}
	if seen == nil {
		seen = &view{state: new(state)}
	}
	s, err := c.advance(ctx, seen.state, newer, meter)
	if err != nil {
		return nil, err
	}
	if s.id != seen.id {
		seen = c.newView(s, seen)
		c.latest.Store(seen)
	}
	return seen, nil
}

func (c *catalog) newView(s *state, previous *view) *view {
	// A File holds its template set, so keeping old Files would keep every old set.
	reusable := map[string]lake.File{}
	if previous.templates == s.templates {
		for _, f := range previous.whole.Files {
			reusable[f.Info().Key] = f
		}
	}
	whole := lake.Snapshot{Templates: s.templates, Aliases: map[uint64][]uint64{}}
	for _, f := range s.files {
		if !f.holdsLogs() {
			whole.TemplateFiles = append(whole.TemplateFiles, f.info())
			continue
		}
		if len(whole.Files) == 0 {
			whole.Oldest, whole.Newest = f.MinTime, f.MaxTime
		}
		whole.Oldest, whole.Newest = min(whole.Oldest, f.MinTime), max(whole.Newest, f.MaxTime)
		opened := reusable[f.Key]
		if opened == nil {
			opened = layout.NewFile(c.bucket, c.cache, c.tenant, f.info(), s.templates)
		}
		whole.Files = append(whole.Files, opened)
	}
	for _, class := range s.aliases {
		for _, id := range class {
			whole.Aliases[id] = class
		}
	}
	return &view{s, whole}
}

// turn is a lock that a cancelled caller stops waiting for.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) give() { <-t }
