package native

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"sync/atomic"
	"time"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/layout"
)

// checkpointEvery bounds the commits that opening a tenant reads.
const checkpointEvery = 32

var (
	// ErrConflict says that another writer added rows to the tenant, and nothing of this commit was stored.
	ErrConflict = errors.New("another writer has added to the tenant, which takes one at a time")
	// ErrOutcomeUnknown says that a commit may or may not have been stored, whole.
	ErrOutcomeUnknown = errors.New("the commit may or may not have been stored")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Options tunes how files are written. The zero value gives the defaults.
type Options struct {
	GroupRows int // the most rows in a row group, up to layout.MaxGroupRows
	PageBytes int
	Now       func() time.Time
}

// Store changes a tenant in the ways that add no rows. It is safe for
// concurrent use, and beside other Stores and a Writer in any process. A failed
// call changes nothing that queries see, or else all it meant to; call it again.
type Store struct {
	journal
	options    Options
	state      atomic.Pointer[state]
	committing turn
	compacting turn
	lastSweep  time.Time // guarded by compacting
}

// OpenStore opens a tenant that exists.
func OpenStore(ctx context.Context, b bucket.Bucket, tenant string, o Options) (*Store, error) {
	s, err := newStore(b, tenant, o)
	if err != nil {
		return nil, err
	}
	if err := Require(ctx, b); err != nil {
		return nil, err
	}
	loaded, err := s.load(ctx, nil)
	if err != nil {
		return nil, err
	}
	s.state.Store(loaded)
	return s, nil
}

// Require fails, saying why, unless a lake is native.
func Require(ctx context.Context, b bucket.Bucket) error {
	if isNative, err := Detect(ctx, b); isNative || err != nil {
		return err
	}
	return cmp.Or(refuseOurios(ctx, b), fmt.Errorf("%s is not a Winnow lake: it has no %s", b.URL(), markerKey))
}

func newStore(b bucket.Bucket, tenant string, o Options) (*Store, error) {
	if o.GroupRows < 0 || o.GroupRows > layout.MaxGroupRows {
		return nil, fmt.Errorf("a row group holds 1 to %d rows, not %d", layout.MaxGroupRows, o.GroupRows)
	}
	if o.PageBytes < 0 {
		return nil, fmt.Errorf("a page cannot hold %d bytes", o.PageBytes)
	}
	o.GroupRows = cmp.Or(o.GroupRows, layout.MaxGroupRows)
	if o.Now == nil {
		o.Now = time.Now
	}
	j, err := openJournal(b, tenant)
	return &Store{journal: j, options: o, committing: newTurn(), compacting: newTurn()}, err
}

// present returns the tenant's state as it is now.
func (s *Store) present(ctx context.Context) (*state, error) {
	return s.change(ctx, func(*state) (*commit, error) { return nil, nil })
}

// change commits what propose makes of the present state, if anything. It asks
// again whenever someone else takes the number first.
func (s *Store) change(ctx context.Context, propose func(*state) (*commit, error)) (*state, error) {
	if err := s.committing.take(ctx); err != nil {
		return nil, err
	}
	defer s.committing.give()
	var taken *state
	for {
		present, err := s.refresh(ctx, s.state.Load())
		if err != nil {
			return nil, err
		}
		if present == taken {
			return nil, fmt.Errorf("%s/%s exists, but the store does not list it", s.bucket.URL(), s.key(present.number+1, commitSuffix))
		}
		s.state.Store(present)
		c, err := propose(present)
		if c == nil || err != nil {
			return present, err
		}
		if next, err := s.publish(ctx, present, c); !errors.Is(err, bucket.ErrExists) {
			return next, err
		}
		taken = present
	}
}

// publish makes c the commit after parent, or fails with bucket.ErrExists.
func (s *Store) publish(ctx context.Context, parent *state, c *commit) (*state, error) {
	c.Number, c.Parent, c.ID, c.Tenant = parent.number+1, parent.id, rand.Text(), s.tenant
	for _, f := range c.Add {
		if stamp, _ := stampOf(f.Key); stamp < parent.fence {
			return nil, fmt.Errorf("%s waited so long for its commit that it may have been collected as an orphan", f.Key)
		}
	}
	next, err := s.apply(parent, c)
	if err != nil {
		return nil, err
	}
	data, err := c.encode()
	if err != nil {
		return nil, err
	}
	err = s.bucket.Create(ctx, s.key(c.Number, commitSuffix), data)
	if errors.Is(err, bucket.ErrExists) { // perhaps by this very request, sent twice on its way
		var ours bool
		if ours, err = s.holds(ctx, c.Number, c.ID, nil); err == nil && !ours {
			return nil, bucket.ErrExists
		}
	}
	if err == nil {
		err = s.confirm(ctx, c)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	s.state.Store(next)
	if next.number%checkpointEvery == 0 {
		_ = s.trim(ctx, next) // the commit stands; Compact tries again, and reports a failure
	}
	return next, nil
}

// confirm proves that a commit just created is no stray: it is the head, or the next one names it.
func (s *Store) confirm(ctx context.Context, c *commit) error {
	newer, err := s.list(ctx, c.Number)
	if err != nil || newer.head() == 0 {
		return err
	}
	if len(newer.commits) > 0 && newer.commits[0] == c.Number+1 {
		if child, err := s.read(ctx, c.Number+1, commitSuffix, nil); err != nil || child.Parent == c.ID {
			return err
		}
	}
	return fmt.Errorf("this writer stalled at commit %d while others went on to %d", c.Number, newer.head())
}

// trim writes a checkpoint if one is due, and deletes all that precedes the
// one before the newest. What lies between the two serves readers that are under way.
func (s *Store) trim(ctx context.Context, present *state) error {
	l, err := s.list(ctx, 0)
	if err != nil {
		return err
	}
	if highest(l.checkpoints) < present.number-present.number%checkpointEvery {
		data, err := present.checkpoint(s.tenant).encode()
		if err == nil {
			err = s.bucket.Create(ctx, s.key(present.number, checkpointSuffix), data)
		}
		if err != nil && !errors.Is(err, bucket.ErrExists) {
			return err
		}
		l.checkpoints = append(l.checkpoints, present.number)
	}
	if len(l.checkpoints) < 2 {
		return nil
	}
	oldestKept := l.checkpoints[len(l.checkpoints)-2]
	var keys []string
	for suffix, numbers := range map[string][]uint64{commitSuffix: l.commits, checkpointSuffix: l.checkpoints} {
		for _, number := range numbers {
			if number < oldestKept {
				keys = append(keys, s.key(number, suffix))
			}
		}
	}
	return s.delete(ctx, keys)
}

func (s *Store) delete(ctx context.Context, keys []string) error {
	return inParallel(len(keys), func(i int) error { return s.bucket.Delete(ctx, keys[i]) })
}

// upload stores a file that no commit names yet, and completes its description.
func (s *Store) upload(ctx context.Context, folder string, data []byte, f file) (file, error) {
	f.Key = newKey(folder, max(s.options.Now().Unix(), s.state.Load().fence))
	f.Size, f.CRC = int64(len(data)), crc32.Checksum(data, castagnoli)
	return f, s.bucket.Create(ctx, f.Key, data)
}

// abandon deletes uploads after a failure, unless a commit may name them. What it leaves is collected as orphans.
func (s *Store) abandon(ctx context.Context, uploads []file, failure error) {
	if errors.Is(failure, ErrOutcomeUnknown) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = s.delete(ctx, keysOf(uploads))
}

func keysOf(files []file) (keys []string) {
	for _, f := range files {
		keys = append(keys, f.Key)
	}
	return keys
}
