package layout

import (
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

func (r *reader) detailColumn(field record.Field, name string, rows vec.Selection) (*vec.Vector, error) {
	var absent vec.Value
	if zeroWhenNull(field) {
		absent = vec.IntValue(0)
	}
	c := r.named[name]
	if c == nil {
		return vec.Repeat(r.arena, absent, r.extent.Rows)
	}
	var convert func(vec.Value) vec.Value
	if field.Kind == record.FieldScopeAttribute {
		convert = memberNamed(field.Key)
	}
	return r.dictionaryColumn(field, []*chunk{c}, field.Type(), absent, convert, rows)
}

func (r *reader) attributeColumn(field record.Field, rows vec.Selection) (*vec.Vector, error) {
	switch chunks := r.promoted[field]; {
	case len(chunks) == 1 && !chunks[0].holdsInts:
		return r.dictionaryColumn(field, chunks, chunks[0].kind, vec.Value{}, nil, rows)
	case len(chunks) > 0:
		return r.dictionaryColumn(field, chunks, vec.Dynamic, vec.Value{}, nil, rows)
	case !r.mayHoldInRest(field):
		return &vec.Vector{Len: r.extent.Rows}, nil
	}
	return r.dictionaryColumn(field, []*chunk{r.named[restColumn(field.Kind)]}, vec.Dynamic, vec.Value{}, memberNamed(field.Key), rows)
}

func memberNamed(key string) func(object vec.Value) vec.Value {
	return func(object vec.Value) (found vec.Value) {
		eachMember(object.Text(), func(attribute record.Attribute) bool {
			if attribute.Key == key {
				found = attribute.Value
			}
			return attribute.Key != key
		})
		return found
	}
}

// dictionaryColumn joins chunks, of which each row uses at most one, into one vector.
func (r *reader) dictionaryColumn(
	field record.Field, chunks []*chunk, kind vec.Type, absent vec.Value, convert func(vec.Value) vec.Value, rows vec.Selection,
) (*vec.Vector, error) {
	d := r.columns[field]
	if d == nil {
		var err error
		if d, err = r.openDictionary(r.arena, chunks, kind, absent, convert); err != nil {
			return nil, err
		}
		r.columns[field] = d
	}
	return d.vector, r.loadCodes(d, rows)
}

// openDictionary reads the entries of each chunk in turn, and ends them with absent.
func (r *reader) openDictionary(
	arena *vec.Arena, chunks []*chunk, kind vec.Type, absent vec.Value, convert func(vec.Value) vec.Value,
) (*decoded, error) {
	d, entries := new(decoded), int32(0)
	for _, c := range chunks {
		d.parts = append(d.parts, part{c, entries, make([]bool, len(c.pages))})
		entries += c.dictionary.end
	}
	dictionary, err := vec.NewBuilder(arena, kind, int(entries)+1)
	if err != nil {
		return nil, err
	}
	for _, p := range d.parts {
		if err := r.readEntries(p, dictionary, convert); err != nil {
			return nil, err
		}
	}
	if err := dictionary.Set(int(entries), absent); err != nil {
		return nil, err
	}
	codes, err := vec.Alloc[int32](arena, r.extent.Rows)
	d.vector = &vec.Vector{Type: kind, Len: r.extent.Rows, Dict: dictionary.Vector(), Codes: codes}
	return d, err
}

func (r *reader) readEntries(p part, dictionary *vec.Builder, convert func(vec.Value) vec.Value) error {
	defer r.scratch.ResetTo(r.scratch.Mark())
	frame, err := r.fetch(p.chunk, p.dictionary.span)
	if err != nil {
		return err
	}
	plain, err := r.decompress(r.scratch, p.chunk, p.dictionary, frame)
	if err != nil {
		return err
	}
	if p.Type == pq.Strings && convert == nil {
		if err := dictionary.Reserve(len(plain)); err != nil {
			return err
		}
	}
	var entry, digits []byte
	for i := range p.dictionary.end {
		var value vec.Value
		switch entry, plain = pq.NextPlain(p.Type, plain); p.Type {
		case pq.Int32s: // only bools: the other INT32 columns are served from the runs
			value = vec.BoolValue(entry[0] != 0)
		case pq.Int64s:
			value = vec.IntValue(int64(binary.LittleEndian.Uint64(entry)))
		case pq.Doubles:
			value = vec.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(entry)))
			if p.holdsInts {
				value = asStored(value.Float())
			}
		case pq.Strings:
			value = vec.StringValue(vec.View(entry))
		default:
			digits = hex.AppendEncode(digits[:0], entry)
			value = vec.StringValue(vec.View(digits))
		}
		if convert != nil {
			value = convert(value)
		}
		if err := dictionary.Set(int(p.firstCode+i), value); err != nil {
			return err
		}
	}
	return nil
}

// loadCodes makes the vector's codes good for the selected rows.
func (r *reader) loadCodes(d *decoded, rows vec.Selection) error {
	first, null := d.parts[0], int32(d.vector.Dict.Len-1)
	var fresh []page
	err := r.eachPage(first.chunk, first.loaded, rows, func(number int, frame []byte) error {
		p := first.pages[number]
		fresh = append(fresh, p)
		return r.decodeCodes(first.chunk, p, frame, d.vector.Codes[p.start:p.end], null)
	})
	// The other chunks' pages end at other rows. Those that overlap a fresh page fill in its gaps.
	for _, other := range d.parts[1:] {
		for stretch := fresh; len(stretch) > 0 && err == nil; {
			count := 1
			for count < len(stretch) && stretch[count].start == stretch[count-1].end {
				count++
			}
			err = r.overlayCodes(other, d.vector.Codes, stretch[0].start, stretch[count-1].end)
			stretch = stretch[count:]
		}
	}
	return err
}

func (r *reader) overlayCodes(other part, codes []int32, start, end int32) error {
	clear(other.loaded)
	return r.eachPage(other.chunk, other.loaded, vec.Range(int(start), int(end)), func(number int, frame []byte) error {
		if frame == nil {
			return nil
		}
		defer r.scratch.ResetTo(r.scratch.Mark())
		p := other.pages[number]
		own, err := vec.Alloc[int32](r.scratch, int(p.end-p.start))
		if err != nil {
			return err
		}
		if err := r.decodeCodes(other.chunk, p, frame, own, nullCode); err != nil {
			return err
		}
		for row := max(start, p.start); row < min(end, p.end); row++ {
			if code := own[row-p.start]; code != nullCode {
				codes[row] = other.firstCode + code
			}
		}
		return nil
	})
}

func (r *reader) decodeCodes(c *chunk, p page, frame []byte, codes []int32, null int32) error {
	if frame == nil {
		vec.Fill(codes, null)
		return nil
	}
	defer r.scratch.ResetTo(r.scratch.Mark())
	raw, err := r.decompress(r.scratch, c, p, frame)
	if err != nil {
		return err
	}
	levels, err := vec.Alloc[uint8](r.scratch, len(codes))
	if err != nil {
		return err
	}
	return r.damaged(c, pq.DecodeCodes(codes, levels, raw, int(p.present), null))
}
