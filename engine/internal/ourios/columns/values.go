package columns

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// values is a dictionary, or the values of a page that has none.
type values struct {
	count   int
	shared  bool    // a dictionary
	numbers []int64 // floats as the bits of a float64
	spans   []vec.Span
	data    []byte
}

func (c *Cursor) decodeValues(how format.Encoding, data []byte, count int) (v *values, err error) {
	if count < 0 {
		return nil, corrupt("a page holds %d values", count)
	}
	v = &values{count: count}
	if how != format.Plain && count > 0 {
		if data, err = c.toPlain(parquet.LookupEncoding(how), data, count); err != nil {
			return nil, err
		}
	}
	data = data[:len(data):len(data)] // so that reading past the end panics, and is contained
	if kind := c.chunk.kind; kind == format.ByteArray || kind == format.FixedLenByteArray {
		if v.spans, err = vec.Alloc[vec.Span](c.arena, count); err != nil {
			return nil, err
		}
		v.data = data
		return v, c.chunk.findSpans(v.spans, data)
	}
	if v.numbers, err = vec.Alloc[int64](c.arena, count); err != nil {
		return nil, err
	}
	return v, c.chunk.readNumbers(v.numbers, data)
}

func (l *leaf) findSpans(spans []vec.Span, data []byte) error {
	end := 0
	for i := range spans {
		start, size := end, l.width
		if l.kind == format.ByteArray {
			start, size = end+4, int(binary.LittleEndian.Uint32(data[end:]))
		}
		if end = start + size; size < 0 || end > len(data) {
			return corrupt("a value does not fit its page")
		}
		spans[i] = vec.Span{Start: uint32(start), End: uint32(end)}
	}
	return nil
}

func (l *leaf) readNumbers(numbers []int64, data []byte) error {
	switch l.kind {
	case format.Boolean:
		for i := range numbers {
			numbers[i] = int64(data[i/8] >> (i % 8) & 1)
		}
	case format.Int32:
		for i := range numbers {
			numbers[i] = int64(binary.LittleEndian.Uint32(data[4*i:]))
		}
	case format.Float:
		for i := range numbers {
			wide := float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
			numbers[i] = int64(math.Float64bits(wide))
		}
	case format.Int64, format.Double:
		for i := range numbers {
			numbers[i] = int64(binary.LittleEndian.Uint64(data[8*i:]))
		}
	default:
		return corrupt("cannot read values of type %s", l.kind)
	}
	return nil
}

// toPlain serves encodings that Ourios does not write, but a tool that rewrote its files may.
func (c *Cursor) toPlain(from encoding.Encoding, data []byte, count int) (plain []byte, err error) {
	if err := c.checkCount(from.Encoding(), data, count); err != nil {
		return nil, err
	}
	// The library allocates, so take as much from the budget first.
	size := 2*from.EstimateDecodeByteArraySize(data) + 2*count*max(8, c.chunk.width)
	if err := c.reader.budget.Reserve(int64(size)); err != nil {
		return nil, err
	}
	defer c.reader.budget.Release(int64(size))
	kind := parquet.FixedLenByteArrayType(c.chunk.width)
	if c.chunk.kind != format.FixedLenByteArray {
		kind = map[format.Type]parquet.Type{
			format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type,
			format.Float: parquet.FloatType, format.Double: parquet.DoubleType, format.ByteArray: parquet.ByteArrayType,
		}[c.chunk.kind]
	}
	decoded, err := kind.Decode(kind.NewValues(nil, nil), data, from)
	if err == nil {
		plain, err = kind.Encode(nil, decoded, &parquet.Plain)
	}
	if err != nil {
		return nil, corrupt("values: %v", err)
	}
	kept, err := vec.Alloc[byte](c.arena, len(plain))
	copy(kept, plain)
	return kept, err
}

// Distinct numbers the cells of one column of bytes, so that work on a value
// is done once. Equal cells get one number if they share a dictionary, and
// mostly if they share a page. The zero value is ready for use.
type Distinct struct {
	count int32
	null  int32   // like the entries of coded, one more than the number
	coded []int32 // by dictionary code
	page  *values
	plain map[string]int32 // borrows its keys from page
}

// Number counts from 0, and reports whether the number is a new one.
func (d *Distinct) Number(cell Cell) (number int32, fresh bool) {
	known := &d.null
	switch {
	case cell.values == nil:
	case cell.values.shared:
		if d.coded == nil {
			d.coded = make([]int32, cell.values.count)
		}
		known = &d.coded[cell.at]
	default:
		return d.numberPlain(cell)
	}
	if fresh = *known == 0; fresh {
		d.count++
		*known = d.count
	}
	return *known - 1, fresh
}

func (d *Distinct) numberPlain(cell Cell) (number int32, fresh bool) {
	const maxRemembered = 2048
	if d.plain == nil {
		d.plain = map[string]int32{}
	}
	if d.page != cell.values {
		d.page = cell.values
		clear(d.plain)
	}
	value := vec.View(cell.Bytes())
	if number, ok := d.plain[value]; ok {
		return number, false
	}
	if len(d.plain) < maxRemembered {
		d.plain[value] = d.count
	}
	d.count++
	return d.count - 1, true
}
