// Package ourioslake writes lakes shaped like those of Ourios, for tests and
// benchmarks. It shares no code with the reader.
//
//	lake := ourioslake.New(dir, "acme")
//	row := lake.Mine(ourioslake.Row{Time: at, Service: "api"}, "user 42 logged in")
//	name, err := lake.WriteData(ourioslake.Layout{}, row)
//	_, err = lake.WriteAudit(lake.TakeEvents()...)
package ourioslake

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
)

// Lake writes one tenant, as one Ourios process would.
type Lake struct {
	Dir, Tenant string    // the tenant's name must need no escaping
	Clock       time.Time // moves on a millisecond for each event and file
	miner
}

// New starts a process that has no templates, and so numbers them from 1.
func New(dir, tenant string) *Lake {
	return &Lake{Dir: dir, Tenant: tenant, Clock: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)}
}

func (l *Lake) tick() time.Time {
	l.Clock = l.Clock.Add(time.Millisecond)
	return l.Clock
}

// Layout says how a data file departs from what Ourios's ingester writes.
type Layout struct {
	Name        string            // a version 7 UUID from the clock when empty
	Sorted      bool              // declares sorting columns, as compaction does
	Promoted    map[string]string // attribute key to "string", "i64" or "f64"
	Without     []string          // columns that an older schema lacks
	ListElement string            // "element" when empty
	Delta       bool              // delta encodings in place of plain
	Options     []parquet.WriterOption
}

// HourDir is the folder for rows of that time.
func (l *Lake) HourDir(at time.Time) string {
	return filepath.Join(l.Dir, "data", "tenant_id="+l.Tenant, at.UTC().Format("year=2006/month=01/day=02/hour=15"))
}

func (l *Lake) newName() string {
	millis := l.tick().UnixMilli()
	return fmt.Sprintf("%08x-%04x-7000-8000-000000000000.parquet", millis>>16, millis&0xffff)
}

// WriteData writes rows of one hour and returns the file's path.
func (l *Lake) WriteData(layout Layout, rows ...Row) (string, error) {
	if layout.Name == "" {
		layout.Name = l.newName()
	}
	columns := slices.DeleteFunc(l.dataColumns(layout), func(c column[Row]) bool { return slices.Contains(layout.Without, c.name) })
	var blooms []parquet.BloomFilterColumn
	for _, c := range columns {
		if c.bloom {
			blooms = append(blooms, parquet.SplitBlockFilter(10, c.name))
		}
	}
	options := []parquet.WriterOption{parquet.BloomFilters(blooms...)}
	if layout.Sorted {
		options = append(options, parquet.SortingWriterConfig(parquet.SortingColumns(parquet.Ascending("time_unix_nano"))))
	}
	path := filepath.Join(l.HourDir(rows[0].effectiveTime()), layout.Name)
	return path, write(path, columns, rows, append(options, layout.Options...))
}

// WriteAudit writes events, giving the clock's time to those without one, and returns the file's path.
func (l *Lake) WriteAudit(events ...Event) (string, error) {
	for i := range events {
		if events[i].Time.IsZero() {
			events[i].Time = l.tick()
		}
	}
	path := filepath.Join(l.Dir, "audit", "tenant_id="+l.Tenant, l.Clock.Format("year=2006/month=01/day=02"), l.newName())
	return path, write(path, l.auditColumns(), events, nil)
}

// WriteManifest lists data files, which are of one hour.
func WriteManifest(generation int, paths ...string) error {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	data, err := json.Marshal(map[string]any{"generation": generation, "files": names})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(filepath.Dir(paths[0]), "manifest.json"), data, 0o644)
}

// column is a top-level column. Its function adds an item's values to a row.
type column[T any] struct {
	name  string
	node  parquet.Node
	bloom bool
	add   func(row parquet.Row, leaf int, item *T) parquet.Row
}

func write[T any](path string, columns []column[T], items []T, options []parquet.WriterOption) (err error) {
	group, byName := parquet.Group{}, map[string]column[T]{}
	for _, c := range columns {
		group[c.name], byName[c.name] = c.node, c
	}
	schema := parquet.NewSchema("arrow_schema", group)
	columns = nil // now in the schema's order
	var leaves []int
	for leaf, path := range schema.Columns() {
		if len(columns) == 0 || columns[len(columns)-1].name != path[0] {
			columns, leaves = append(columns, byName[path[0]]), append(leaves, leaf)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	writer := parquet.NewWriter(buffer, append([]parquet.WriterOption{
		schema, parquet.Compression(&parquet.Zstd), parquet.DataPageVersion(1),
		parquet.PageBufferSize(1 << 20), parquet.MaxRowsPerRowGroup(1 << 20),
	}, options...)...)
	defer func() { err = errors.Join(err, writer.Close(), buffer.Flush(), file.Close()) }()
	const rowsAtOnce = 64
	rows := make([]parquet.Row, rowsAtOnce)
	for batch := range slices.Chunk(items, rowsAtOnce) {
		for i := range batch {
			rows[i] = rows[i][:0]
			for n, c := range columns {
				rows[i] = c.add(rows[i], leaves[n], &batch[i])
			}
		}
		if _, err := writer.WriteRows(rows[:len(batch)]); err != nil {
			return err
		}
	}
	return nil
}
