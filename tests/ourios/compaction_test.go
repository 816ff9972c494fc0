package ourios

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/ourioslake"
	"github.com/winnow-logs/winnow/tests/s3"
)

var (
	plain  = ourioslake.Layout{}
	merged = ourioslake.Layout{Sorted: true}
)

// An hour is read at every step of a compaction, any of which may be the last before a crash.
func TestEveryStepOfCompaction(t *testing.T) {
	f := newFixture(t)
	first, second := f.mine("job 1 done"), f.mine("job 2 done")
	a, b := f.write(plain, first...), f.write(plain, second...)
	want := []string{"job 1 done", "job 2 done"}
	warm := f.open()
	check := func(step string) {
		t.Log(step)
		warm.expect("true", want...)
		f.open().expect("true", want...)
	}
	check("before")
	succeed(t, ourioslake.WriteManifest(1, a, b))
	check("the inputs are listed")
	f.ingest("job 3 done")
	want = append(want, "job 3 done")
	check("a file is flushed meanwhile")
	output := f.write(merged, slices.Concat(first, second)...)
	check("the merge is written")
	succeed(t, ourioslake.WriteManifest(2, output))
	check("the merge is listed")
	succeed(t, os.Remove(a))
	check("one input is deleted")
	f.audit(ourioslake.Event{Kind: ourioslake.Compaction, Inputs: []string{filepath.Base(a), filepath.Base(b)}, Output: filepath.Base(output)})
	f.ingest("job 4 done")
	want = append(want, "job 4 done")
	check("the event is logged, and another file comes late")
	warm.expectNotice(warm.expect("| count", "4"), "2 files", false)
}

func TestFileThatMayBeLateOrLeftOver(t *testing.T) {
	f := newFixture(t)
	rows := f.mine("job 1 done", "job 2 done")
	doubtful := f.write(plain, rows...)
	succeed(t, ourioslake.WriteManifest(2, f.write(merged, rows[0])))
	lake := f.open()
	lake.expectNotice(lake.expect("true", "job 1 done"), filepath.Base(doubtful), true)
}

func TestBadManifests(t *testing.T) {
	for manifest, cause := range map[string]string{
		`{"generation":2,"files":["gone.parquet"]}`:           "gone.parquet",
		`{"generation":2,"files":["../hour=11/a.parquet"]}`:   "bare",
		`{"generation":2,"files":["a.parquet", "a.parquet"]}`: "repeated",
		`{"generation":2}`:               "no list",
		`{"generation":2,"files":["0123`: "corrupt",
	} {
		f := newFixture(t)
		f.ingest("job 1 done")
		succeed(t, os.WriteFile(filepath.Join(f.HourDir(noon), "manifest.json"), []byte(manifest), 0o644))
		f.open().refuses("true", "manifest.json", cause)
	}
}

func TestFileVanishesDuringAQuery(t *testing.T) {
	f := newFixture(t)
	f.ingest("job 0 done") // the hours at the two ends are opened before the scan begins
	f.next = noon.Add(time.Hour)
	first, second := f.mine("job 1 done"), f.mine("job 2 done")
	inputs := []string{f.write(plain, first...), f.write(plain, second...)}
	f.next = noon.Add(2 * time.Hour)
	f.ingest("job 3 done")
	server := s3.Start(t)
	server.CopyDir(f.Dir, "lake")

	output := f.write(merged, slices.Concat(first, second)...)
	succeed(t, ourioslake.WriteManifest(2, output))
	key := func(path string) string { return "lake" + filepath.ToSlash(strings.TrimPrefix(path, f.Dir)) }
	uploads := map[string][]byte{}
	for _, path := range []string{output, filepath.Join(filepath.Dir(output), "manifest.json")} {
		uploads[key(path)] = must(os.ReadFile(path))(t)
	}
	var compaction sync.Once
	server.SetFaults(func(request *http.Request) s3.Fault {
		if strings.HasSuffix(request.URL.Path, filepath.Base(inputs[1])) {
			compaction.Do(func() {
				for key, data := range uploads {
					server.Put(key, data)
				}
				server.Remove(key(inputs[0]))
				server.Remove(key(inputs[1]))
			})
		}
		return s3.NoFault
	})
	lake := open(t, engine.Options{Lake: server.URL("lake"), Tenant: f.Tenant, S3: server.Options()})
	result := lake.expect("true", "job 0 done", "job 1 done", "job 2 done", "job 3 done")
	if result.Stats.FilesTotal != 3 {
		t.Errorf("the answer came from %d files, not the 3 left by compaction", result.Stats.FilesTotal)
	}
}

func TestRemoteReadsAreMeteredAndCached(t *testing.T) {
	f := newFixture(t)
	f.ingest("job 1 done", "job 2 done")
	server := s3.Start(t)
	size := server.CopyDir(f.Dir, "lake")
	lake := open(t, engine.Options{Lake: server.URL("lake"), Tenant: f.Tenant, S3: server.Options()})
	var spoilt sync.Once
	server.SetFaults(func(request *http.Request) (fault s3.Fault) {
		if request.Header.Get("Range") != "" {
			spoilt.Do(func() { fault = s3.CutShort })
		}
		return fault
	})
	if got := lake.expect("true", "job 1 done", "job 2 done").Stats.BytesRead; got != size {
		t.Errorf("read %d bytes of a lake of %d", got, size)
	}
	server.TakeCounts()
	must(lake.try(engine.Request{Expr: `body == "job 2 done"`}))(t)
	if requests, _ := server.TakeCounts(); requests != 3 {
		t.Errorf("a warm query made %d requests, want 3 listings", requests)
	}
}

func TestRangesAcrossPartitions(t *testing.T) {
	f := newFixture(t)
	var times []time.Time
	for _, text := range []string{"2025-11-30T23:59:59Z", "2025-12-31T23:00:00Z", "2026-01-01T00:00:00Z", "2026-01-01T01:30:00Z", "2026-01-20T08:00:00Z"} {
		f.next = must(time.Parse(time.RFC3339, text))(t)
		times = append(times, f.next)
		f.ingest("tick")
	}
	succeed(t, os.MkdirAll(f.HourDir(noon.AddDate(1, 0, 0)), 0o755))
	succeed(t, os.WriteFile(filepath.Join(f.HourDir(times[0]), "a.parquet.tmp"), nil, 0o644))
	lake := f.open()
	for i := range times {
		for j := i + 1; j < len(times); j++ {
			result := lake.ask(engine.Request{From: times[i], To: times[j]})
			if len(result.Lines) != j-i || !result.Newest.Equal(times[len(times)-1]) {
				t.Errorf("%v to %v: %d lines, and the newest at %v", times[i], times[j], len(result.Lines), result.Newest)
			}
		}
	}
	succeed(t, os.WriteFile(filepath.Join(f.HourDir(times[2]), "..", "moved.parquet"), nil, 0o644))
	lake.expectNotice(lake.expect("| count", "5"), "moved.parquet", true)
}

func TestTiesKeepFileOrderAndIDs(t *testing.T) {
	f := newFixture(t)
	write := func(name string, lines ...string) {
		rows := f.mine(lines...)
		for i := range rows {
			rows[i].Time = noon
		}
		f.write(ourioslake.Layout{Name: name + ".parquet"}, rows...)
	}
	write("01f00000-0001-7000-8000-00000000000a", "a", "b")
	write("01f00000-0001-7000-8000-00000000000b", "c") // in the same millisecond
	write("not-a-uuid", "d")
	lake := f.open()
	before := lake.expect("true", "a", "b", "c", "d").Lines
	write("01e00000-0001-7000-8000-00000000000a", "earlier")
	for i, line := range lake.expect("true", "earlier", "a", "b", "c", "d").Lines[1:] {
		if line.ID != before[i].ID {
			t.Errorf("the id of %s changed", line.Body)
		}
	}
	if got := rows(lake.ask(engine.Request{After: before[1].ID, Oldest: true})); !slices.Equal(got, []string{"c", "d"}) {
		t.Errorf("after b: %q", got)
	}
}
