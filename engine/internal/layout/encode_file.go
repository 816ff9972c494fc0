package layout

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/format"

	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/templates"
)

// EncodeFile joins groups into one Parquet file. After the row groups come each
// group's word filter, each group's filter of whole values, and the index.
func EncodeFile(groups []*EncodedGroup) ([]byte, error) {
	columns, size := columnsOf(groups)
	schema := make([]pq.Column, len(columns))
	for i, c := range columns {
		schema[i] = c.Column
	}
	file := pq.NewWriter(schema, size+size/16)

	offsets := make([][]int64, len(groups))
	for i, g := range groups {
		chunks := make([]*pq.Chunk, len(columns))
		for n, c := range columns {
			if own := g.chunk(c.Name); own != nil {
				chunks[n] = own.Chunk
			} else {
				chunks[n] = pq.Blank(c.Column, g.rows)
			}
		}
		var err error
		if offsets[i], err = file.AddGroup(g.rows, chunks); err != nil {
			return nil, err
		}
	}
	words, exact := make([]blob, len(groups)), make([]blob, len(groups))
	for i, g := range groups {
		words[i] = addBlob(file, g.words)
	}
	for i, g := range groups {
		exact[i] = addBlob(file, g.exact)
	}

	var index indexWriter
	index.columns(columns)
	shapes := index.shapes(groups)
	index.uint(len(groups))
	for i, g := range groups {
		index.runs(g, shapes)
		index.chunks(g, columns, offsets[i])
		index.rest(g.rest)
		index.blob(words[i])
		index.blob(exact[i])
	}
	compressed := pq.Compress(index.data)
	return file.Finish([]format.KeyValue{
		{Key: formatKey, Value: strconv.Itoa(FormatVersion)},
		{Key: indexKey, Value: fmt.Sprintf("%d %d %d", file.AddBlob(compressed), len(compressed), len(index.data))},
	})
}

func addBlob(file *pq.Writer, data []byte) blob {
	return blob{span{file.AddBlob(data), int64(len(data))}, crc32.ChecksumIEEE(data)}
}

func (g *EncodedGroup) chunk(name string) *encodedChunk {
	for i := range g.chunks {
		if g.chunks[i].column.Name == name {
			return &g.chunks[i]
		}
	}
	return nil
}

// columnsOf keeps columns that are read together side by side: times, then text, then dictionaries.
func columnsOf(groups []*EncodedGroup) (columns []column, size int) {
	seen := map[string]bool{}
	for _, g := range groups {
		size += g.Size()
		for _, chunk := range g.chunks {
			if !seen[chunk.column.Name] {
				seen[chunk.column.Name] = true
				columns = append(columns, chunk.column)
			}
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(familyOf(a.Type), familyOf(b.Type)) })
	return columns, size
}

const families = 3

func familyOf(t pq.Type) int { return int(min(t, pq.Int32s)) }

func (w *indexWriter) columns(columns []column) {
	w.uint(len(columns))
	for _, c := range columns {
		w.text(c.Name)
		w.uint(int(c.Type))
		w.uint(slices.Index(storedKinds, c.kind))
		w.field(c.field)
	}
}

func (w *indexWriter) field(field record.Field) {
	w.flag(field.Kind == record.FieldResource)
	w.text(field.Key)
}

// shapes records what each slot holds in the whole file, and returns each shape's number.
func (w *indexWriter) shapes(groups []*EncodedGroup) map[shapeKey]int {
	slots := map[shapeKey][]templates.Values{}
	for _, g := range groups {
		for key, own := range g.slots {
			if _, seen := slots[key]; !seen {
				slots[key] = slices.Clone(own)
			}
			for i := range own {
				slots[key][i] = slots[key][i].Union(own[i])
			}
		}
	}
	numbers := map[shapeKey]int{}
	w.uint(len(slots))
	for number, key := range slices.SortedFunc(maps.Keys(slots), shapeKey.compare) {
		numbers[key] = number
		w.bits(key.ID)
		w.uint(int(key.Version))
		w.uint(int(key.kind))
		w.uint(len(slots[key]))
		for _, values := range slots[key] {
			w.bits(values.Bytes[0])
			w.bits(values.Bytes[1])
			w.uint(int(values.MinLen))
			w.uint(int(values.MaxLen))
			w.flag(values.Pairs != templates.NoPairs)
			if values.Pairs != templates.NoPairs {
				for _, followers := range values.Pairs {
					w.bits(uint64(followers))
				}
			}
		}
	}
	return numbers
}

func (w *indexWriter) runs(g *EncodedGroup, shapes map[shapeKey]int) {
	minTime, maxTime := g.runs[0].minTime, g.runs[0].maxTime
	for _, r := range g.runs {
		minTime, maxTime = min(minTime, r.minTime), max(maxTime, r.maxTime)
	}
	w.bits(uint64(minTime))
	w.bits(uint64(maxTime))
	w.uint(len(g.runs))
	for i, r := range g.runs {
		newService := i == 0 || r.service != g.runs[i-1].service
		w.flag(newService)
		if newService {
			w.text(r.service)
		}
		w.uint(shapes[r.shape])
		w.uint(int(r.severity))
	}
	for _, r := range g.runs {
		w.uint(r.end - r.start)
		w.bits(uint64(r.minTime - minTime))
		w.bits(uint64(r.maxTime - r.minTime))
	}
}

func (w *indexWriter) chunks(g *EncodedGroup, columns []column, offsets []int64) {
	w.uint(len(g.chunks))
	for number, c := range columns {
		chunk := g.chunk(c.Name)
		if chunk == nil {
			continue
		}
		w.uint(number)
		w.bits(uint64(offsets[number]))
		w.float(chunk.min)
		w.float(chunk.max)
		w.flag(chunk.holdsInts)
		w.uint(len(chunk.Pages))
		for _, page := range chunk.Pages {
			for _, n := range [...]int{page.Rows, page.Present, page.Header, page.Size, page.RawSize} {
				w.uint(n)
			}
		}
	}
}

func (w *indexWriter) rest(keys restKeys) {
	w.flag(keys.partial)
	w.uint(len(keys.fields))
	for _, field := range keys.fields {
		w.field(field)
	}
}

func (w *indexWriter) blob(b blob) {
	w.bits(uint64(b.offset))
	w.bits(uint64(b.size))
	w.bits(uint64(b.checksum))
}
