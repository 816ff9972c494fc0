package ourios

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/ourioslake"
)

func TestOldSchema(t *testing.T) {
	f := newFixture(t)
	rows := f.mine("job 1 done", "job 2 done")
	rows[1].Time, rows[1].Observed = time.Time{}, rows[1].Time
	f.write(ourioslake.Layout{Without: []string{
		"effective_time_unix_nano", "event_name", "scope_attributes", "scope_schema_url", "resource_schema_url", "resource.service.name", "trace_id",
	}}, rows...)
	lake := f.open()
	lines := lake.expect(`service == "api" and event_name is null and trace_id is null`, "job 1 done", "job 2 done").Lines
	if got, want := lines[1].Time, rows[1].Observed.UnixNano(); got != want {
		t.Errorf("the row without an event time is at %d, want %d", got, want)
	}
	lake.expect(`trace_id == "0123456789abcdef0123456789abcdef"`)

	f.write(ourioslake.Layout{Without: []string{"params"}}, rows...)
	lake.refuses("true", "params", "missing")
}

func TestScopeAndDroppedCountCanBeQueried(t *testing.T) {
	f := newFixture(t)
	rows := f.mine("job 1 done", "job 2 done")
	rows[0].ScopeVersion, rows[0].DroppedAttributes = "2.4", 3
	rows[0].ScopeAttributes = []ourioslake.Attribute{{Key: "tier", Value: int64(7)}}
	f.write(ourioslake.Layout{}, rows...)
	lake := f.open()
	lake.expect(`scope_version == "2.4" and scope.tier > 6 and dropped_attributes_count == 3`, "job 1 done")
	lake.expect(`scope_version is null and scope["tier"] is null and dropped_attributes_count == 0`, "job 2 done")
	lake.expect(`scope_schema_url is not null or resource_schema_url is not null or scope.other is not null`)
}

// Each query is asked twice, as the first may teach the reader to trust a column.
func TestPromotionNeverChangesAnAnswer(t *testing.T) {
	for name, promoted := range map[string]map[string]string{
		"none": nil, "string": {"v": "string"}, "i64": {"v": "i64"}, "f64": {"v": "f64"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			file := func(values ...any) {
				rows := f.mine(slices.Repeat([]string{"tick"}, len(values))...)
				for i, value := range values {
					if value != nil {
						rows[i].Attributes = []ourioslake.Attribute{{Key: "v", Value: value}, {Key: "v", Value: "second"}}
					}
				}
				f.write(ourioslake.Layout{Promoted: promoted}, rows...)
			}
			file(int64(200), int64(404))
			file(int64(200), "500", nil)
			file("low", "high")
			file("low", int64(500))
			file(1.5, nil)
			file(2.5, json.RawMessage(`{"doubleValue":"NaN"}`), int64(1<<53+1))
			file(json.RawMessage(`{"kvlistValue":{"values":[{"key":"v","value":{"stringValue":"<a>\n"}},{"key":"none"}]}}`), json.RawMessage(`{}`))
			lake := f.open()
			for range 2 {
				lake.expect("attr.v >= 404 | project attr.v", "404", "500", "500", "9007199254740993")
				lake.expect(`attr.v == "500" | count`, "2")
				lake.expect(`attr.v == "high" | count`, "1")
				lake.expect(`attr.v == "NaN" | count`, "1")
				lake.expect(`attr.v == "second" | count`, "1")
				lake.expect("attr.v < 2 | project attr.v", "1.5")
				lake.expect("attr.v is null | count", "2")
				lake.expect(`starts_with(attr.v, "{") | project attr.v`, `{"v":"<a>\n","none":null}`)
			}
		})
	}
}

func TestStatisticsAndBloomsPrune(t *testing.T) {
	f := newFixture(t)
	const files, perFile = 4, 50
	trace := func(n int) string { return fmt.Sprintf("%032x", n%perFile*files+n/perFile) } // the files' ranges overlap
	for file := range files {
		rows := f.mine(slices.Repeat([]string{"tick"}, perFile)...)
		for i := range rows {
			rows[i].TraceID, rows[i].Service = trace(file*perFile+i), fmt.Sprint("checkout-service-region-", file)
			rows[i].Attributes = []ourioslake.Attribute{{Key: "status", Value: int64(100 * file)}, {Key: "host", Value: fmt.Sprint(i%2, file)}}
		}
		f.write(ourioslake.Layout{Promoted: map[string]string{"status": "i64", "host": "string"}}, rows...)
	}
	lake := f.open()
	for n := range files * perFile {
		lake.expect(fmt.Sprintf("trace_id == %q | count", trace(n)), "1")
	}
	for expr, want := range map[string]string{
		fmt.Sprintf("trace_id == %q", trace(75)): "1", "attr.status > 250": "50", `attr.host == "1 0"`: "25", `service == "checkout-service-region-2"`: "50",
	} {
		if stats := lake.expect(expr+" | count", want).Stats; stats.RowGroupsScanned != 1 {
			t.Errorf("%s scanned %d row groups, want 1", expr, stats.RowGroupsScanned)
		}
	}
}

func TestPhysicalLayouts(t *testing.T) {
	tinyPages := parquet.PageBufferSize(200)
	for name, layout := range map[string]ourioslake.Layout{
		"tiny pages":          {Options: []parquet.WriterOption{tinyPages}},
		"version 2 pages":     {Options: []parquet.WriterOption{tinyPages, parquet.DataPageVersion(2)}},
		"small row groups":    {Options: []parquet.WriterOption{parquet.MaxRowsPerRowGroup(333)}},
		"dictionary fallback": {Options: []parquet.WriterOption{tinyPages, parquet.DictionaryMaxBytes(256)}},
		"snappy":              {Options: []parquet.WriterOption{parquet.Compression(&parquet.Snappy)}},
		"uncompressed":        {Options: []parquet.WriterOption{parquet.Compression(&parquet.Uncompressed)}},
		"lists of item":       {ListElement: "item"},
		"delta encodings":     {Delta: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var lines, events []string
			for n := range 1000 {
				lines = append(lines, []string{"heartbeat", fmt.Sprintf("job  %d done", n), "", "sizes" + strings.Repeat(" 12", 100)}[n%4])
			}
			rows := f.mine(lines...)
			for n := range rows {
				if events = append(events, "<nil>"); n%3 != 0 {
					rows[n].EventName, rows[n].TraceID = fmt.Sprint("event-", n), fmt.Sprintf("%032x", n)
					events[n] = rows[n].EventName
				}
			}
			f.write(layout, rows...)
			lake := f.open()
			lake.expect("true", lines...)
			lake.expect("| project event_name", events...)
			lake.expect(`event_name == "event-997"`, "job  997 done")
			lake.expect(fmt.Sprintf(`trace_id == "%032x"`, 1), "job  1 done")
			lake.expect(`"b  501 d"`, "job  501 done")
		})
	}
}

func TestRowGroupOfSeveralBatches(t *testing.T) {
	t.Parallel()
	const count = 140_000
	f := newFixture(t)
	rows := make([]ourioslake.Row, count)
	for n := range rows {
		rows[n] = f.mine(fmt.Sprintf("job %d done", n))[0]
	}
	rows[count-2].Attributes = []ourioslake.Attribute{{Key: "v", Value: int64(42)}}
	f.write(ourioslake.Layout{Promoted: map[string]string{"v": "i64"}}, rows...)
	lake := f.open()
	for _, n := range []int{0, 65_535, 65_536, count - 1} {
		lake.expect(fmt.Sprintf(`" %d "`, n), fmt.Sprintf("job %d done", n))
	}
	for range 2 {
		lake.expect("attr.v == 42", fmt.Sprintf("job %d done", count-2))
	}
	if _, err := lake.try(engine.Request{Expr: `"job 1" | count`, Memory: 256 << 10}); err == nil || !strings.Contains(err.Error(), "memory budget") {
		t.Errorf("under a tiny budget: %v", err)
	}
}

// The pages here have checksums, so damage to them must be noticed. Damage to
// names in a footer can only be relied on not to crash.
func TestDamagedFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	lines := []string{"job 1 done", "", "job  2 done"}
	path := f.ingest(lines...)
	sound := must(os.ReadFile(path))(t)
	failures := 0
	for at := 0; at < len(sound); at += 7 {
		damaged := slices.Clone(sound)
		damaged[at] ^= 1 << (at % 8)
		succeed(t, os.WriteFile(path, damaged, 0o644))
		succeed(t, os.Chtimes(path, noon, noon.Add(time.Duration(at)*time.Second)))
		result, err := f.open().try(engine.Request{Oldest: true})
		if err != nil {
			if failures++; !strings.Contains(err.Error(), filepath.Base(path)) && !errors.Is(err, engine.ErrBudget) {
				t.Errorf("byte %d: the error does not name the file: %v", at, err)
			}
		} else if !slices.Equal(rows(result), lines) {
			t.Errorf("byte %d: got %q", at, rows(result))
		}
	}
	if failures < 50 {
		t.Errorf("only %d kinds of damage were noticed", failures)
	}
	for _, size := range []int{0, 11, len(sound) - 1} {
		succeed(t, os.WriteFile(path, sound[:size], 0o644))
		f.open().refuses("| count", filepath.Base(path), "corrupt")
	}
}
