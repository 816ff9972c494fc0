package layout

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/templates"
)

var errIndex = errors.New("its index does not hold together")

// span is a range of a file's bytes.
type span struct{ offset, size int64 }

func (s span) end() int64 { return s.offset + s.size }

func (s span) join(other span) span {
	if s.size == 0 {
		return other
	}
	offset := min(s.offset, other.offset)
	return span{offset, max(s.end(), other.end()) - offset}
}

type blob struct {
	span
	checksum uint32
}

// page is where one page's compressed body lies, and which rows it holds.
type page struct {
	span
	start, end       int32
	present, rawSize int32
}

// chunk is one column of one group.
type chunk struct {
	*column
	dictionary page // its end is the number of entries
	pages      []page
	min, max   float64
	holdsInts  bool // its whole floats were integers
}

// parseIndex reads what EncodeFile wrote, in the same order.
func parseIndex(data []byte, source *source, set *templates.Set) ([]lake.Group, error) {
	r := &indexReader{data: data}
	columns := make([]column, r.count())
	for i := range columns {
		columns[i].Column = pq.Column{Name: r.text(), Type: pq.Type(r.below(int(pq.Bytes16) + 1))}
		columns[i].kind = storedKinds[r.below(len(storedKinds))]
		columns[i].field = r.field()
	}
	shapes, err := r.shapes(set)
	if err != nil {
		return nil, err
	}
	groups := make([]lake.Group, r.count())
	filters := new(filterSpans)
	for i := range groups {
		g := &group{source: source, number: i, summary: lake.Summary{Shapes: shapes, Sorted: true}, filters: filters}
		r.runs(g)
		r.chunks(g, columns)
		g.rest.partial = r.flag()
		for range r.count() {
			g.rest.fields = append(g.rest.fields, r.field())
		}
		g.words, g.exact = r.blob(), r.blob()
		filters.words, filters.exact = filters.words.join(g.words.span), filters.exact.join(g.exact.span)
		if r.broken {
			break
		}
		groups[i] = g
	}
	if r.broken || len(r.data) > 0 {
		return nil, errIndex
	}
	return groups, nil
}

func (r *indexReader) field() record.Field {
	if r.flag() {
		return record.Field{Kind: record.FieldResource, Key: r.text()}
	}
	return record.Field{Kind: record.FieldAttribute, Key: r.text()}
}

func (r *indexReader) blob() blob {
	return blob{span{int64(r.bits()), int64(r.uint())}, uint32(r.bits())}
}

func (r *indexReader) shapes(set *templates.Set) ([]lake.Shape, error) {
	shapes := make([]lake.Shape, r.count())
	for i := range shapes {
		s := &shapes[i]
		s.Key = templates.Key{ID: r.bits(), Version: uint32(r.bits())}
		s.Kind = record.BodyKind(r.below(int(record.AbsentBody) + 1))
		s.Slots = make([]templates.Values, r.count())
		for n := range s.Slots {
			s.Slots[n] = r.values()
		}
		slots := 1
		if s.Key.ID != 0 {
			if s.Template = set.Find(s.Key); s.Template == nil {
				return nil, fmt.Errorf("template %d v%d not found", s.Key.ID, s.Key.Version)
			}
			slots = len(s.Template.Slots)
		}
		if len(s.Slots) != slots {
			return nil, fmt.Errorf("template %d v%d has %d slots, but its rows have %d", s.Key.ID, s.Key.Version, slots, len(s.Slots))
		}
	}
	return shapes, nil
}

func (r *indexReader) values() templates.Values {
	v := templates.Values{Bytes: templates.ByteSet{r.bits(), r.bits()}, MinLen: int32(r.uint()), MaxLen: int32(r.uint()), Pairs: templates.NoPairs}
	if r.flag() {
		v.Pairs = new(templates.LetterPairs)
		for i := range v.Pairs {
			v.Pairs[i] = uint32(r.bits())
		}
	}
	return v
}

func (r *indexReader) runs(g *group) {
	g.extent.MinTime, g.extent.MaxTime = int64(r.bits()), int64(r.bits())
	s := &g.summary
	s.Runs, g.held = make([]lake.Run, r.count()), make([]uint64, len(s.Shapes)/64+1)
	for i := range s.Runs {
		if r.flag() || i == 0 {
			s.Services = append(s.Services, r.text())
		}
		s.Runs[i] = lake.Run{Service: int32(len(s.Services) - 1), Shape: int32(r.below(len(s.Shapes))), Severity: int32(r.below(256))}
		g.held[s.Runs[i].Shape/64] |= 1 << (s.Runs[i].Shape % 64)
	}
	for i := range s.Runs {
		run := &s.Runs[i]
		run.Start = int32(g.extent.Rows)
		g.extent.Rows += r.below(MaxGroupRows - g.extent.Rows + 1)
		run.End = int32(g.extent.Rows)
		run.MinTime = g.extent.MinTime + int64(r.bits())
		run.MaxTime = run.MinTime + int64(r.bits())
	}
}

func (r *indexReader) chunks(g *group, columns []column) {
	g.named, g.promoted = map[string]*chunk{}, map[record.Field][]*chunk{}
	for range r.count() {
		number := r.below(len(columns))
		if r.broken {
			return
		}
		c := &chunk{column: &columns[number]}
		whole := span{offset: int64(r.bits())}
		c.min, c.max, c.holdsInts = r.float(), r.float(), r.flag()
		c.pages = make([]page, 0, r.count())
		row := int32(0)
		for i := range cap(c.pages) {
			rows, present, header, size, rawSize := r.below(MaxGroupRows+1), r.uint(), r.uint(), r.uint(), r.uint()
			p := page{span{whole.end() + int64(header), int64(size)}, row, row + int32(rows), int32(present), int32(rawSize)}
			whole.size += int64(header + size)
			if i == 0 && c.Type.HasDictionary() {
				c.dictionary = p
			} else {
				c.pages, row = append(c.pages, p), p.end
			}
		}
		r.broken = r.broken || int(row) != g.extent.Rows
		g.families[familyOf(c.Type)] = g.families[familyOf(c.Type)].join(whole)
		g.file(c)
	}
}

// file puts a chunk where readers look for it.
func (g *group) file(c *chunk) {
	if position, found := strings.CutPrefix(c.Name, "param_"); found {
		if n, err := strconv.Atoi(position); err == nil && n >= 0 && n < templates.MaxSlots {
			for len(g.params) <= n {
				g.params = append(g.params, nil)
			}
			g.params[n] = c
		}
		return
	}
	if c.kind == storedKinds[0] {
		g.named[c.Name] = c
		return
	}
	if g.promoted[c.field] == nil {
		g.keys = append(g.keys, c.field)
	}
	g.promoted[c.field] = append(g.promoted[c.field], c)
}
