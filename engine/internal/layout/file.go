package layout

import (
	"context"
	"fmt"
	"strconv"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/templates"
)

// source is where a file's bytes come from.
type source struct {
	bucket bucket.Bucket
	cache  *cache.Cache
	scope  string
	info   lake.FileInfo
}

type file struct {
	*source
	templates *templates.Set
}

// NewFile reads nothing yet. The set must hold every template that the file's rows use.
func NewFile(b bucket.Bucket, c *cache.Cache, tenant string, info lake.FileInfo, set *templates.Set) lake.File {
	return &file{&source{b, c, b.CacheKey() + "\x00" + tenant + "\x00layout", info}, set}
}

func (f *file) Info() lake.FileInfo { return f.info }

func (f *file) Groups(ctx context.Context, meter *lake.Meter) ([]lake.Group, error) {
	return cache.Load(ctx, f.cache, f.key(-1), func() ([]lake.Group, int64, error) {
		const inMemoryPerByte = 4
		in := f.input(ctx, meter)
		defer in.close()
		index, err := f.readIndex(&in)
		if err != nil {
			return nil, 0, err
		}
		groups, err := parseIndex(index, f.source, f.templates)
		if err != nil {
			return nil, 0, f.corrupt(err)
		}
		return groups, inMemoryPerByte * int64(len(index)), nil
	})
}

func (f *file) readIndex(in *input) ([]byte, error) {
	tail, err := in.get(span{f.info.Size - pq.TailSize, pq.TailSize})
	if err != nil {
		return nil, err
	}
	footerSize, err := pq.FooterSize(tail)
	if err != nil {
		return nil, f.corrupt(err)
	}
	footer, err := in.get(span{f.info.Size - pq.TailSize - footerSize, footerSize})
	if err != nil {
		return nil, err
	}
	metadata, err := pq.Metadata(footer)
	if err != nil {
		return nil, f.corrupt(err)
	}
	if version, _ := strconv.Atoi(metadata[formatKey]); version > FormatVersion {
		return nil, fmt.Errorf("read %s: it has format %d, and this Winnow reads up to %d; upgrade Winnow", f.info.Key, version, FormatVersion)
	}
	const largestIndex = 1 << 30
	var stored span
	var rawSize int
	if _, err := fmt.Sscan(metadata[indexKey], &stored.offset, &stored.size, &rawSize); err != nil || rawSize < 0 || rawSize > largestIndex {
		return nil, f.corrupt(fmt.Errorf("its footer has no valid %s", indexKey))
	}
	compressed, err := in.get(stored)
	if err != nil {
		return nil, err
	}
	index := make([]byte, rawSize, rawSize+pq.Slack)
	if err := pq.Decompress(index, compressed); err != nil {
		return nil, f.corrupt(fmt.Errorf("index: %w", err))
	}
	return index, nil
}

func (s *source) key(part int64) cache.Key {
	return cache.Key{Scope: s.scope, Name: s.info.Key, Part: part}
}

func (s *source) corrupt(cause error) error {
	return fmt.Errorf("read %s: %w: %w", s.info.Key, cause, lake.ErrCorrupt)
}
