package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	defaultQueryMemory   = 256 << 20
	defaultProcessMemory = 2 << 30
	longestWait          = 30 * time.Second
)

var processMemory = &memoryPool{size: defaultProcessMemory}

// SetProcessMemory limits the sum of the budgets of the queries that run at once.
// It is 2 GiB until set. No query's budget is larger.
func SetProcessMemory(bytes int64) {
	processMemory.mu.Lock()
	defer processMemory.mu.Unlock()
	processMemory.size = bytes
	processMemory.admitWaiting()
}

// memoryPool admits a query only when its whole budget is free, so a running
// query never waits for memory and queries cannot deadlock.
type memoryPool struct {
	mu          sync.Mutex
	size, taken int64
	waiting     []*ticket // alerts first, then in order of arrival
}

type ticket struct {
	bytes    int64
	alert    bool
	admitted chan struct{}
}

// acquire returns the budget that was granted. Give it back with release.
func (p *memoryPool) acquire(ctx context.Context, bytes int64, alert bool) (int64, error) {
	p.mu.Lock()
	t := &ticket{min(bytes, p.size), alert, make(chan struct{})}
	place := slices.IndexFunc(p.waiting, func(other *ticket) bool { return alert && !other.alert })
	if place < 0 {
		place = len(p.waiting)
	}
	p.waiting = slices.Insert(p.waiting, place, t)
	p.admitWaiting()
	p.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	select {
	case <-t.admitted:
		return t.bytes, nil
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if place = slices.Index(p.waiting, t); place < 0 {
		return t.bytes, nil
	}
	p.waiting = slices.Delete(p.waiting, place, place+1)
	p.admitWaiting()
	return 0, fmt.Errorf("the query waited for its turn while others held the process memory budget of %s; try again, or raise that budget: %w",
		humanize.IBytes(uint64(p.size)), ctx.Err())
}

func (p *memoryPool) release(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken -= bytes
	p.admitWaiting()
}

func (p *memoryPool) admitWaiting() {
	for len(p.waiting) > 0 {
		next, free := p.waiting[0], p.size-p.taken
		if !next.alert {
			free -= min(next.bytes, p.size/4) // held back, so that an alert need not wait
		}
		if next.bytes > free && p.taken > 0 {
			return
		}
		p.taken += next.bytes
		p.waiting = p.waiting[1:]
		close(next.admitted)
	}
}
