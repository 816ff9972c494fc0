package columns

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
)

var unzstd = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

// decompress never takes more memory than the capacity of room, whatever the
// data claims. parquet-go's codecs grow without limit on a damaged page.
func decompress(codec format.CompressionCodec, room, data []byte) ([]byte, error) {
	switch codec {
	case format.Zstd:
		decoder, err := unzstd()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(data, room[:0])
	case format.Snappy:
		if size, err := snappy.DecodedLen(data); err != nil || size > cap(room) {
			return nil, snappy.ErrCorrupt
		}
		return snappy.Decode(room[:cap(room)], data)
	default:
		return nil, fmt.Errorf("its codec is %v, and only ZSTD, which Ourios writes, and SNAPPY are read", codec)
	}
}
