package columns

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// checkCount refuses data that claims more values than its page, as parquet-go would make room for them all.
func (c *Cursor) checkCount(from format.Encoding, data []byte, count int) (err error) {
	switch from {
	case format.ByteStreamSplit:
	case format.RLE:
		_, err = allocRuns[byte](c.arena, data[4:], 1, count)
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, err = skipDeltas(data, count)
	case format.DeltaByteArray: // the lengths of prefixes, then of suffixes
		if data, err = skipDeltas(data, count); err == nil {
			_, err = skipDeltas(data, count)
		}
	default:
		err = corrupt("cannot read values encoded as %v", from)
	}
	return err
}

// skipDeltas returns what follows that many delta-packed integers.
func skipDeltas(data []byte, count int) ([]byte, error) {
	next := func() uint64 {
		value, size := binary.Uvarint(data)
		data = data[size:]
		return value
	}
	const largestBlock = 1 << 16
	block, miniblocks, claimed, _ := next(), next(), next(), next()
	if block > largestBlock || miniblocks == 0 || miniblocks > block || claimed != uint64(count) {
		return nil, corrupt("a page of %d values claims %d, in blocks of %d", count, claimed, block)
	}
	each := int(block / miniblocks)
	for left := count - 1; left > 0; {
		next() // the block's least delta
		size := int(miniblocks)
		for _, width := range data[:miniblocks] {
			if left > 0 {
				size, left = size+each*int(width)/8, left-each
			}
		}
		data = data[min(size, len(data)):]
	}
	return data, nil
}
