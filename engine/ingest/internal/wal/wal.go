// Package wal is a write-ahead log: entries that are on disk when Append
// returns, and stay there until their reader says that it no longer needs them.
//
//	log, err := wal.Open(dir, report)
//	err = log.Release(stored)               // first: the position stored under log.ID()
//	err = log.Append(entry)                 // from any goroutine
//	next, err := log.Replay(stored, use)    // from one goroutine
//	... store next atomically with what use did ...
//	err = log.Release(next)
//
// A reader that works so takes each appended entry exactly once, whenever the
// process or the machine stops. An entry whose Append failed or never returned
// is there whole or not at all. Only one Log can have a directory open.
//
// The directory holds a lock, the log's id, and segments named by their number.
// A segment is only ever written by the Log that made it.
//
//	0000000000000007.wal
//	+------------+-------------+-------+-------+-----
//	| "WINNOWAL" | version (4) | frame | frame | ...
//	+------------+-------------+-------+-------+-----
//
//	frame
//	+------------+---------------+----------------+----------------+
//	| length (4) | entry CRC (4) | header CRC (4) | entry (length) |
//	+------------+---------------+----------------+----------------+
//
// Numbers are little-endian and checksums are CRC-32C. The header CRC covers the
// eight bytes before it and then the frame's offset in its segment, as eight
// bytes. That tells a frame cut short by a crash from a damaged length, and lets
// a reader find the first sound frame after damage.
package wal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
)

const segmentBytes = 16 << 20

var errClosed = errors.New("the write-ahead log is closed")

type segment struct {
	number uint64
	size   int64 // as far as it may be read
}

// Log is an open write-ahead log.
type Log struct {
	dir, id string
	lock    *flock.Flock
	report  func(Damage)
	disk    disk

	// turn is held by whoever writes, and guards what follows.
	turn   chan struct{}
	active file // the last segment, or nil
	last   uint64
	closed bool

	mu       sync.Mutex
	segments []segment
	waiting  *group
}

// group is the entries that share one write to disk.
type group struct {
	entries [][]byte
	done    chan struct{}
	err     error
}

// Open opens the log in a directory, which it makes if need be. Replay tells report of any damage.
func Open(dir string, report func(Damage)) (*Log, error) {
	return open(dir, report, realDisk{})
}

func open(dir string, report func(Damage), d disk) (*Log, error) {
	if err := makeDir(d, dir); err != nil {
		return nil, err
	}
	l := &Log{dir: dir, report: report, disk: d, lock: flock.New(filepath.Join(dir, "lock")), turn: make(chan struct{}, 1)}
	if locked, err := l.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("the write-ahead log %s is in use by another process", dir)
	}
	var err error
	if l.segments, err = listSegments(dir); err == nil {
		err = l.loadID()
	}
	if err != nil {
		return nil, errors.Join(err, l.lock.Close())
	}
	if len(l.segments) > 0 {
		l.last = l.segments[len(l.segments)-1].number
	}
	return l, nil
}

func (l *Log) loadID() error {
	path := filepath.Join(l.dir, "id")
	id, err := os.ReadFile(path)
	if l.id = string(id); l.id != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(l.segments) > 0 {
		return fmt.Errorf("%s is missing, so what was already stored is unknown; write any new word to it to replay all entries", path)
	}
	l.id = rand.Text()
	return writeFile(l.disk, path, []byte(l.id))
}

// ID differs between logs, even those made one after another in one directory.
func (l *Log) ID() string { return l.id }

// Append returns once the entry is on disk. Concurrent calls share one fsync.
func (l *Log) Append(entry []byte) error {
	l.mu.Lock()
	if l.waiting == nil {
		l.waiting = &group{done: make(chan struct{})}
	}
	g := l.waiting
	g.entries = append(g.entries, entry)
	leads := len(g.entries) == 1
	l.mu.Unlock()

	if leads {
		l.turn <- struct{}{}
		l.mu.Lock()
		l.waiting = nil
		l.mu.Unlock()
		g.err = l.write(g.entries)
		close(g.done)
		<-l.turn
	}
	<-g.done
	return g.err
}

func (l *Log) write(entries [][]byte) error {
	if l.closed {
		return errClosed
	}
	if l.active == nil {
		if err := l.startSegment(); err != nil {
			return err
		}
	}
	segments := l.snapshot()
	start := segments[len(segments)-1].size
	end, err := writeFrames(l.active, start, entries)
	if err == nil {
		err = l.active.Sync()
	}
	if err != nil {
		// Senders will try these entries again. A file whose fsync has failed is not trusted with more.
		return errors.Join(err, l.active.Truncate(start), l.active.Sync(), l.seal())
	}
	l.mu.Lock()
	l.segments[len(l.segments)-1].size = end
	l.mu.Unlock()
	if end >= segmentBytes {
		_ = l.seal() // all of it is synced
	}
	return nil
}

func (l *Log) startSegment() error {
	l.last++
	f, err := l.disk.create(l.path(l.last))
	if err != nil {
		return err
	}
	if err := l.disk.syncDir(l.dir); err != nil {
		return errors.Join(err, f.Close(), l.disk.remove(l.path(l.last)))
	}
	l.active = f
	l.mu.Lock()
	defer l.mu.Unlock()
	l.segments = append(l.segments, segment{number: l.last})
	return nil
}

func (l *Log) seal() error {
	f := l.active
	if l.active = nil; f == nil {
		return nil
	}
	return f.Close()
}

func (l *Log) snapshot() []segment {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.segments)
}

// BytesAfter measures what the log holds after a position.
func (l *Log) BytesAfter(p Position) (bytes int64) {
	for _, s := range l.snapshot() {
		bytes += s.size - p.within(s)
	}
	return bytes
}

// Release deletes the segments that lie wholly before a position, and makes
// sure that new entries come after it.
func (l *Log) Release(p Position) error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.last = max(l.last, p.segment)
	for _, s := range l.snapshot() {
		if s.number > p.segment || p.within(s) < s.size {
			break
		}
		if s.number == l.last {
			_ = l.seal() // it is about to go
		}
		if err := l.disk.remove(l.path(s.number)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		l.mu.Lock()
		l.segments = l.segments[1:]
		l.mu.Unlock()
	}
	return nil
}

// Close waits for the write in progress and frees the directory. It can be called again.
func (l *Log) Close() error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.closed = true
	return errors.Join(l.seal(), l.lock.Close())
}
