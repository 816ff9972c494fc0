package source

import (
	"errors"
	"io"

	"github.com/zeebo/xxh3"
)

// Mark identifies the part of a text that was read by its content, so that it
// is known again after the file is renamed or compressed. Lakes store it as JSON.
type Mark struct {
	Size     int64  `json:"size"`
	Hash     uint64 `json:"hash,string"` // XXH3 of those bytes
	Head     uint64 `json:"head,string"` // of the first KiB of them, to rule out most files unread
	TailSize int    `json:"tail_size,omitempty"`
	TailHash uint64 `json:"tail_hash,string,omitempty"` // of a last line that was stored without an end
}

// Mark describes what was consumed.
func (t *Text) Mark() Mark {
	mark := Mark{Size: t.offset, Hash: t.hash.Sum64(), Head: xxh3.Hash(t.head), TailSize: t.stored}
	if t.stored > 0 {
		mark.TailHash = xxh3.Hash(t.pending.Bytes()[:t.stored])
	}
	return mark
}

// Empty reports whether nothing was read.
func (m Mark) Empty() bool { return m.Size == 0 && m.TailSize == 0 }

// Peek returns the pending text, after reading until there are n bytes of it or no more.
func (t *Text) Peek(n int) ([]byte, error) {
	for t.pending.Len() < n {
		if err := t.Fill(); errors.Is(err, io.EOF) {
			break
		} else if err != nil && t.pending.Len() < n {
			return nil, err
		}
	}
	return t.pending.Bytes(), nil
}

// SkipTo consumes the text up to mark, and reports whether it is the text that the mark describes.
func (t *Text) SkipTo(mark Mark) (bool, error) {
	t.stored = 0
	for t.offset < mark.Size {
		text, err := t.Peek(1)
		if len(text) == 0 {
			return false, err
		}
		t.advance(int(min(int64(len(text)), mark.Size-t.offset)))
	}
	tail, err := t.Peek(mark.TailSize)
	if err != nil || len(tail) < mark.TailSize {
		return false, err
	}
	t.stored = mark.TailSize
	return t.Mark() == mark, nil
}
