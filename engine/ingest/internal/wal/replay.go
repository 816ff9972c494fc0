package wal

import (
	"fmt"
	"hash/crc32"
	"os"
	"slices"
)

// Position is a place between entries. The zero Position is before them all.
type Position struct {
	segment uint64
	offset  int64
}

// String is empty for the zero Position.
func (p Position) String() string {
	if p == (Position{}) {
		return ""
	}
	return fmt.Sprintf("%d:%d", p.segment, p.offset)
}

// ParsePosition undoes Position.String.
func ParsePosition(text string) (Position, error) {
	var p Position
	_, _ = fmt.Sscanf(text, "%d:%d", &p.segment, &p.offset) // the round trip is the stricter test
	if p.String() != text || p.offset < 0 || p.segment >= 1<<62 {
		return Position{}, fmt.Errorf("%q is not a position in a write-ahead log", text)
	}
	return p, nil
}

// within is how much of a segment lies before p.
func (p Position) within(s segment) int64 {
	switch {
	case s.number < p.segment:
		return s.size
	case s.number == p.segment:
		return min(p.offset, s.size)
	default:
		return 0
	}
}

// Damage is a stretch of a segment that fails its checksums. Replay saves it and goes on after it.
type Damage struct {
	SavedAs string
	Bytes   int64
}

// Replay calls use on the entries after a position, in order, until they end
// or use says stop, and returns the position after the last. The entry is valid
// only during the call. After an error the position means nothing.
func (l *Log) Replay(from Position, use func(entry []byte) (stop bool, err error)) (Position, error) {
	for _, s := range l.snapshot() {
		if s.number < from.segment || s.number == from.segment && from.offset >= s.size {
			continue
		}
		r := &reader{log: l, segment: s, offset: from.within(s)}
		stopped, err := r.replay(use)
		if from = (Position{s.number, r.offset}); stopped || err != nil {
			return from, err
		}
	}
	return from, nil
}

// reader walks one segment.
type reader struct {
	segment
	log    *Log
	file   *os.File
	offset int64
	buffer []byte
}

func (r *reader) replay(use func(entry []byte) (stop bool, err error)) (stop bool, err error) {
	if r.file, err = os.Open(r.log.path(r.number)); err != nil {
		return false, err
	}
	defer r.file.Close()
	// The segment's header was checked on opening, and damage to it harms no frame.
	r.offset = min(max(r.offset, headerBytes), r.size)
	for r.offset < r.size && !stop && err == nil {
		var entry []byte
		if entry, err = r.next(); entry != nil && err == nil {
			stop, err = use(entry)
		}
	}
	return stop, err
}

// next moves on by a frame and returns its entry, or nil if there was no sound one.
func (r *reader) next() ([]byte, error) {
	start := r.offset + headerBytes
	if start > r.size { // cut short by a crash, and so never acknowledged
		r.offset = r.size
		return nil, nil
	}
	header, err := r.read(r.offset, headerBytes)
	if err != nil {
		return nil, err
	}
	length, checksum, ok := parseHeader(header, r.offset)
	if !ok {
		return nil, r.skipDamage(1)
	}
	if start+length > r.size { // likewise
		r.offset = r.size
		return nil, nil
	}
	entry, err := r.read(start, length)
	if err != nil {
		return nil, err
	}
	if crc32.Checksum(entry, castagnoli) != checksum {
		return nil, r.skipDamage(headerBytes + length)
	}
	r.offset = start + length
	return entry, nil
}

func (r *reader) read(offset, length int64) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], int(length))[:length]
	if _, err := r.file.ReadAt(r.buffer, offset); err != nil {
		return nil, fmt.Errorf("read %s: %w", r.file.Name(), err)
	}
	return r.buffer, nil
}

// skipDamage moves to the next sound header that is at least some bytes on.
func (r *reader) skipDamage(bytes int64) error {
	rest, err := r.read(r.offset, r.size-r.offset)
	if err != nil {
		return err
	}
	for ; bytes < int64(len(rest)); bytes++ {
		if header := rest[bytes:]; len(header) >= headerBytes {
			if _, _, ok := parseHeader(header, r.offset+bytes); ok {
				break
			}
		}
	}
	damage := Damage{fmt.Sprintf("%s.%d.damaged", r.file.Name(), r.offset), bytes}
	if err := writeFile(r.log.disk, damage.SavedAs, rest[:bytes]); err != nil {
		return err
	}
	r.log.report(damage)
	r.offset += bytes
	return nil
}
