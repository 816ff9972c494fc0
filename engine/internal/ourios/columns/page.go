package columns

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// page is a decoded data page.
type page struct {
	first, end  int
	values      *values
	index       []int32 // each slot's place in values, or -1; nil when slot i is value i
	repetitions []byte
	definitions []byte
}

func (p *page) cell(slot int) Cell {
	if p.index == nil {
		return Cell{p.values, int32(slot)}
	}
	if at := p.index[slot]; at >= 0 {
		return Cell{p.values, at}
	}
	return Cell{}
}

// slack is room past the end of a buffer, which decoders use for speed.
const slack = 64

func (c *Cursor) decodeDictionary(at *place) (*values, error) {
	data, err := c.payload(at, 0, true)
	if err != nil {
		return nil, err
	}
	dictionary, err := c.decodeValues(format.Plain, data, int(at.header.DictionaryPageHeader.V.NumValues))
	if err == nil {
		dictionary.shared = true
	}
	return dictionary, err
}

func (c *Cursor) decodePage(at *place) (page, error) {
	p, slots := page{first: at.first, end: at.end}, at.end-at.first
	parts, err := c.split(at)
	if err != nil {
		return p, err
	}
	if p.repetitions, err = c.decodeLevels(parts.repetitions, c.chunk.depth, slots); err != nil {
		return p, err
	}
	if p.definitions, err = c.decodeLevels(parts.definitions, c.chunk.valueLevel, slots); err != nil {
		return p, err
	}
	present := slots
	for _, level := range p.definitions {
		if level != c.chunk.valueLevel {
			present--
		}
	}
	var codes []int32
	if parts.encoding == format.RLEDictionary || parts.encoding == format.PlainDictionary { //nolint:staticcheck // old writers use it
		p.values = c.dictionary
		codes, err = c.decodeCodes(parts.values, present)
	} else {
		p.values, err = c.decodeValues(parts.encoding, parts.values, present)
	}
	if p.index = codes; err != nil || present == slots {
		return p, err
	}
	p.index, err = vec.Alloc[int32](c.arena, slots)
	next := int32(0)
	for slot := range p.index {
		switch {
		case p.definitions[slot] != c.chunk.valueLevel:
			p.index[slot] = -1
			continue
		case codes != nil:
			p.index[slot] = codes[next]
		default:
			p.index[slot] = next
		}
		next++
	}
	return p, err
}

// parts is a data page, decompressed but still encoded.
type parts struct {
	repetitions, definitions, values []byte
	encoding                         format.Encoding
}

func (c *Cursor) split(at *place) (parts, error) {
	if at.header.Type == format.DataPageV2 {
		header := &at.header.DataPageHeaderV2.V
		middle := int(header.RepetitionLevelsByteLength)
		end := middle + int(header.DefinitionLevelsByteLength)
		data, err := c.payload(at, end, header.IsCompressed.V || !header.IsCompressed.Valid)
		if err != nil {
			return parts{}, err
		}
		return parts{data[:middle], data[middle:end], data[end:], header.Encoding}, nil
	}
	data, err := c.payload(at, 0, true)
	if err != nil {
		return parts{}, err
	}
	cutLevels := func(maxLevel byte) (levels []byte) {
		if maxLevel > 0 {
			end := 4 + int(binary.LittleEndian.Uint32(data))
			levels, data = data[4:end], data[end:]
		}
		return levels
	}
	repetitions := cutLevels(c.chunk.depth)
	definitions := cutLevels(c.chunk.valueLevel)
	return parts{repetitions, definitions, data, at.header.DataPageHeader.V.Encoding}, nil
}

// payload reads a page and decompresses all but its first raw bytes.
func (c *Cursor) payload(at *place, raw int, compressed bool) ([]byte, error) {
	size, storedSize := int(at.header.UncompressedPageSize), int(at.header.CompressedPageSize)
	stored, err := vec.Alloc[byte](c.arena, storedSize)
	if err != nil {
		return nil, err
	}
	if err := c.reader.source.Read(stored, at.offset, c.chunk.end); err != nil {
		return nil, err
	}
	if at.header.CRC != 0 && uint32(at.header.CRC) != crc32.ChecksumIEEE(stored) {
		return nil, corrupt("a page fails its checksum")
	}
	if !compressed || c.chunk.codec == format.Uncompressed || raw == storedSize {
		return stored, nil
	}
	data, err := vec.Alloc[byte](c.arena, size+slack)
	if err != nil {
		return nil, err
	}
	data = data[:copy(data, stored[:raw])]
	rest, err := decompress(c.chunk.codec, data[raw:], stored[raw:])
	if err != nil {
		return nil, corrupt("decompress a page: %v", err)
	}
	if raw+len(rest) != size {
		return nil, corrupt("a page holds %d bytes, not %d", raw+len(rest), size)
	}
	return append(data, rest...), nil
}

func (c *Cursor) decodeLevels(data []byte, maxLevel byte, count int) ([]byte, error) {
	if maxLevel == 0 {
		return nil, nil
	}
	width := bits.Len8(maxLevel)
	levels, err := allocRuns[byte](c.arena, data, width, count)
	if err != nil {
		return nil, err
	}
	if levels, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(levels, data); err != nil {
		return nil, corrupt("levels: %v", err)
	}
	return levels[:count], nil
}

func (c *Cursor) decodeCodes(data []byte, count int) ([]int32, error) {
	if count == 0 {
		return nil, nil
	}
	if c.dictionary == nil || len(data) == 0 {
		return nil, corrupt("a page needs a dictionary that is missing")
	}
	codes, err := allocRuns[int32](c.arena, data[1:], int(data[0]), count)
	if err != nil {
		return nil, err
	}
	if codes, err = parquet.RLEDictionary.DecodeInt32(codes, data); err != nil {
		return nil, corrupt("dictionary codes: %v", err)
	}
	for _, code := range codes[:count] {
		if uint32(code) >= uint32(c.dictionary.count) {
			return nil, corrupt("code %d is not in the dictionary", code)
		}
	}
	return codes[:count], nil
}

// allocRuns makes room for all that run-length encoded data expands to, which
// must be at least count values.
func allocRuns[T byte | int32](arena *vec.Arena, data []byte, width, count int) ([]T, error) {
	total := 0
	for len(data) > 0 {
		header, size := binary.Uvarint(data)
		length, bytes := int(header>>1), (width+7)/8
		if header&1 != 0 {
			length, bytes = 8*length, length*width
		}
		if size <= 0 || header>>32 != 0 || size+bytes > len(data) {
			return nil, corrupt("a run does not fit its page")
		}
		total += length
		data = data[size+bytes:]
	}
	if total < count {
		return nil, corrupt("a page holds %d of %d values", total, count)
	}
	return vec.Alloc[T](arena, total+slack)
}
