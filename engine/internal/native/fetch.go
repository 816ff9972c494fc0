package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/layout"
	"github.com/winnow-logs/winnow/templates"
)

// fetchCacheBytes holds the footers and summaries of the files being read whole.
const fetchCacheBytes = 16 << 20

// fileError is a failure that lies with one file, and would recur.
type fileError struct {
	error
	key string
}

func (e fileError) Unwrap() error { return e.error }

// fetch reads a whole file and proves it to be the one that was committed.
func (j journal) fetch(ctx context.Context, f file) ([]byte, error) {
	data, err := j.bucket.Get(ctx, f.Key)
	switch {
	case errors.Is(err, bucket.ErrNotFound):
		return nil, fileError{err, f.Key}
	case err != nil:
		return nil, err
	case int64(len(data)) != f.Size:
		return nil, j.damaged(f, "it has %d bytes, not %d", len(data), f.Size)
	case crc32.Checksum(data, castagnoli) != f.CRC:
		return nil, j.damaged(f, "its checksum is wrong")
	}
	return data, nil
}

func (j journal) damaged(f file, format string, args ...any) error {
	return fileError{fmt.Errorf("read %s/%s: %s: %w", j.bucket.URL(), f.Key, fmt.Sprintf(format, args...), lake.ErrCorrupt), f.Key}
}

// fetchGroups returns a file's groups, which are then read from memory.
func (j journal) fetchGroups(ctx context.Context, f file, set *templates.Set, c *cache.Cache) ([]lake.Group, error) {
	data, err := j.fetch(ctx, f)
	if err != nil {
		return nil, err
	}
	groups, err := layout.NewFile(fetched{j.bucket, data}, c, j.tenant, f.info(), set).Groups(ctx, new(lake.Meter))
	if err != nil {
		return nil, blame(ctx, f, err)
	}
	var rows int64
	for _, g := range groups {
		rows += int64(g.Extent().Rows)
	}
	if rows != f.Rows {
		return nil, j.damaged(f, "it has %d rows, not %d", rows, f.Rows)
	}
	return groups, nil
}

// blame marks a failure to decode a fetched file.
func blame(ctx context.Context, f file, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return fileError{err, f.Key}
}

// fetched is a bucket whose ranged reads all go to one file in memory.
type fetched struct {
	bucket.Bucket
	data []byte
}

func (f fetched) Remote() bool                       { return false }
func (f fetched) Open(string) (bucket.Reader, error) { return f, nil }
func (f fetched) Close() error                       { return nil }

func (f fetched) ReadAt(_ context.Context, dst []byte, offset int64) error {
	if len(dst) == 0 {
		return nil
	}
	_, err := bytes.NewReader(f.data).ReadAt(dst, offset)
	return err
}
