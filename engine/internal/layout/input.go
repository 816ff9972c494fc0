package layout

import (
	"context"
	"fmt"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
)

// input reads ranges of one file for one query, opening it on first use.
type input struct {
	*source
	ctx    context.Context // it lives no longer than the call that made it
	meter  *lake.Meter
	reader bucket.Reader
}

func (s *source) input(ctx context.Context, meter *lake.Meter) input {
	return input{source: s, ctx: ctx, meter: meter}
}

func (in *input) check(s span) error {
	if s.offset < 0 || s.size < 0 || s.offset > in.info.Size-s.size {
		return in.corrupt(fmt.Errorf("bytes %d to %d lie outside the file", s.offset, s.end()))
	}
	return nil
}

func (in *input) fill(dst []byte, offset int64) (err error) {
	if in.reader == nil {
		if in.reader, err = in.bucket.Open(in.info.Key); err != nil {
			return err
		}
	}
	in.meter.Bytes.Add(int64(len(dst)))
	return in.reader.ReadAt(in.ctx, dst, offset)
}

func (in *input) get(s span) ([]byte, error) {
	if err := in.check(s); err != nil {
		return nil, err
	}
	data := make([]byte, s.size)
	return data, in.fill(data, s.offset)
}

// getWithin returns part of a larger range that is fetched whole and cached,
// since a remote request costs more than the bytes it carries.
func (in *input) getWithin(part, whole span) ([]byte, error) {
	data, err := cache.Load(in.ctx, in.cache, in.key(-2-whole.offset), func() ([]byte, int64, error) {
		data, err := in.get(whole)
		return data, whole.size, err
	})
	if err != nil {
		return nil, err
	}
	return data[part.offset-whole.offset:][:part.size], nil
}

func (in *input) close() {
	if in.reader != nil {
		_ = in.reader.Close() // nothing was written
		in.reader = nil
	}
}
