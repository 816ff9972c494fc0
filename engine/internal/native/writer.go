package native

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/layout"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/templates/miner"
)

var errClosed = errors.New("the writer is closed")

// Counts says how rows were stored.
type Counts struct {
	Templated int64
	Kept      int64 // with their whole body, or with none
}

// Writer adds rows to one tenant. Its Store's methods, such as Compact, may be
// called from any goroutine, and its own from one at a time.
//
// Once Append or Commit has failed, for whatever reason, both keep failing.
// Close the writer, open a new one, and replay the input from its Positions.
// They tell even after an ErrOutcomeUnknown whether the commit was stored; if
// it is stored later still, the new writer's first commit is an ErrConflict.
type Writer struct {
	*Store
	committed *state // as of this writer's last commit, or its opening
	counts    Counts
	pending   int
	failure   error

	batch  []record.Record
	spare  []record.Record // the batch that the background is at, or is done with
	weight int64
	scale  scale

	pipeline   *pipeline // the background's, while that runs
	background errgroup.Group
	lifetime   context.Context // the background outlives the call that starts it
	cancel     context.CancelFunc
}

// OpenWriter opens a tenant for writing, and creates it and the lake if they are new.
func OpenWriter(ctx context.Context, b bucket.Bucket, tenant string, o Options) (*Writer, error) {
	store, err := newStore(b, tenant, o)
	if err != nil {
		return nil, err
	}
	if err := prepareLake(ctx, b); err != nil {
		return nil, err
	}
	s, err := store.load(ctx, nil)
	if errors.Is(err, errNoCommits) {
		// An empty first commit precedes any file, so files without commits are known to be damage.
		if s, err = store.publish(ctx, new(state), &commit{Writer: rand.Text()}); errors.Is(err, bucket.ErrExists) {
			s, err = store.load(ctx, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	store.state.Store(s)
	w := &Writer{Store: store, committed: s, pipeline: &pipeline{
		packer:    newPacker(store),
		miner:     miner.New(s.templates.All()),
		sequencer: layout.Sequencer{Current: s.sequence + 1},
	}}
	w.lifetime, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return w, nil
}

// Positions returns a copy of the ingest positions as of the last commit.
func (w *Writer) Positions() map[string]string {
	positions := map[string]string{}
	maps.Copy(positions, w.committed.positions)
	return positions
}

// Pending counts the records appended since the last commit.
func (w *Writer) Pending() int { return w.pending }

// Counts covers the rows that this writer has committed.
func (w *Writer) Counts() Counts { return w.counts }

// Append adds records, which stay invisible until Commit. It keeps what they
// point to, but not the slice. It waits while earlier records fill its memory,
// and may report a failure that befell those.
func (w *Writer) Append(ctx context.Context, records []record.Record) error {
	return w.guard(ctx, func() error {
		for i := range records {
			w.batch = append(w.batch, records[i])
			w.weight += w.scale.weigh(&records[i])
			w.pending++
			if len(w.batch) == batchRows || w.weight >= batchWeight {
				if err := w.dispatch(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// guard runs a step unless the writer has failed, and stops the background if ctx ends meanwhile.
func (w *Writer) guard(ctx context.Context, step func() error) error {
	if w.failure == nil {
		w.failure = ctx.Err()
	}
	if w.failure == nil {
		stop := context.AfterFunc(ctx, w.cancel)
		w.failure = step()
		stop()
	}
	return w.failure
}

// dispatch hands the batch to the background, once that has finished the one before.
func (w *Writer) dispatch() error {
	if err := w.background.Wait(); err != nil {
		return err
	}
	batch := w.batch
	w.batch, w.spare, w.weight, w.scale = w.spare[:0], batch, 0, scale{}
	w.background.Go(func() error {
		defer clear(batch)
		return w.pipeline.add(w.lifetime, batch)
	})
	return nil
}

// Commit makes all that was appended visible at once, together with these
// positions. Others keep their values, and an empty value deletes one.
func (w *Writer) Commit(ctx context.Context, positions map[string]string) error {
	return w.guard(ctx, func() error {
		changed := maps.Clone(positions)
		maps.DeleteFunc(changed, func(name, value string) bool { return w.committed.positions[name] == value })
		if w.pending == 0 && len(changed) == 0 {
			return nil
		}
		c, err := w.prepare(ctx)
		if err != nil {
			return err
		}
		c.Positions = storePositions(changed)
		next, err := w.change(ctx, func(present *state) (*commit, error) {
			// Template ids, sequences and positions all build on what this writer last saw.
			if present.writer != w.committed.writer {
				return nil, fmt.Errorf("lake %s, tenant %q: %w", w.bucket.URL(), w.tenant, ErrConflict)
			}
			return c, nil
		})
		if err != nil {
			return err
		}
		w.committed, w.counts, w.pending, w.pipeline.uploaded = next, w.pipeline.counts, 0, nil
		return nil
	})
}

// prepare uploads all that is pending and describes it.
func (w *Writer) prepare(ctx context.Context) (*commit, error) {
	p := w.pipeline
	if err := w.dispatch(); err != nil {
		return nil, err
	}
	if err := w.background.Wait(); err != nil {
		return nil, err
	}
	w.batch, w.spare = nil, nil
	if err := p.drain(ctx); err != nil {
		return nil, err
	}
	mined := p.miner.TakeNew()
	if len(mined) > 0 {
		f, err := w.uploadTemplates(ctx, mined)
		if err != nil {
			return nil, err
		}
		p.uploaded = append(p.uploaded, f)
	}
	return &commit{Add: p.uploaded, Writer: rand.Text(), Sequence: p.sequencer.Current, Templates: storeTemplates(mined)}, nil
}

// Close drops what was not committed. It can be called again.
func (w *Writer) Close() {
	if w.pipeline == nil {
		return
	}
	w.cancel()
	_ = w.background.Wait() // its rows are being dropped
	w.abandon(w.lifetime, w.pipeline.uploaded, w.failure)
	w.pipeline, w.batch, w.spare, w.failure = nil, nil, nil, errClosed
}
