package ourios

import (
	"bytes"
	"context"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
)

// A remote file is fetched and cached in blocks, many to a request.
const (
	blockSize = 64 << 10
	readAhead = 4 << 20
)

// source reads one file for one query, and meters what it fetches.
type source struct {
	ctx    context.Context
	file   *file
	meter  *lake.Meter
	opened bucket.Reader // nil until the first fetch
}

func (s *source) Read(dst []byte, offset, until int64) error {
	end := offset + int64(len(dst))
	if offset < 0 || end > s.file.object.Size {
		return corrupt("bytes %d to %d are outside the file", offset, end)
	}
	if !s.file.catalog.bucket.Remote() {
		return s.fetch(dst, offset)
	}
	for len(dst) > 0 {
		block := offset / blockSize
		data, ok := s.cached(block)
		if !ok {
			var err error
			if data, err = s.fetchBlocks(block, min(max(end, until), offset+readAhead)); err != nil {
				return err
			}
		}
		n := copy(dst, data[offset%blockSize:])
		dst, offset = dst[n:], offset+int64(n)
	}
	return s.ctx.Err()
}

func (s *source) cached(block int64) ([]byte, bool) {
	return cache.Get[[]byte](s.file.catalog.cache, s.file.key("block", block))
}

// fetchBlocks reads from a block up to until, or to the next block in the cache.
func (s *source) fetchBlocks(first, until int64) ([]byte, error) {
	end := first + 1
	for ; end*blockSize < until; end++ {
		if _, ok := s.cached(end); ok {
			break
		}
	}
	data := make([]byte, min(end*blockSize, s.file.object.Size)-first*blockSize)
	if err := s.fetch(data, first*blockSize); err != nil {
		return nil, err
	}
	for start := 0; start < len(data); start += blockSize {
		block := bytes.Clone(data[start:min(start+blockSize, len(data))])
		cache.Put(s.file.catalog.cache, s.file.key("block", first+int64(start/blockSize)), block, int64(len(block)))
	}
	return data, nil
}

func (s *source) fetch(dst []byte, offset int64) error {
	if s.opened == nil {
		opened, err := s.file.catalog.bucket.Open(s.file.object.Key)
		if err != nil {
			return err
		}
		s.opened = opened
	}
	s.meter.Bytes.Add(int64(len(dst)))
	return s.opened.ReadAt(s.ctx, dst, offset)
}

func (s *source) close() {
	if s.opened != nil {
		_ = s.opened.Close() // nothing was written
		s.opened = nil
	}
}

// inMemory is a file that was read whole.
type inMemory []byte

func (m inMemory) Read(dst []byte, offset, _ int64) error {
	if offset < 0 || offset+int64(len(dst)) > int64(len(m)) {
		return corrupt("%d bytes at %d are outside the file", len(dst), offset)
	}
	copy(dst, m[offset:])
	return nil
}
