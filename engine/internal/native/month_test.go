package native

import (
	"flag"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine/internal/record"
)

var flushFor = flag.Duration("flush-for", 50*time.Minute, "simulated time of TestSteadyFlushesStayBounded")

const flushEvery = 5 * time.Second

// The month is simulated on the descriptions of files alone; the next test ties that to real ones.
func TestAMonthOfFlushesKeepsFewFiles(t *testing.T) {
	const days, flushesADay = 30, int(24 * time.Hour / flushEvery)
	o := Options{GroupRows: 65536}
	for _, rowsEach := range []int64{1, 50, 5000} {
		var files, mostOpen int
		var rewritten int64
		for range days {
			var open []file
			settle := func(how eagerness) {
				for inputs := o.nextMerge(open, how); len(inputs) > 0; inputs = o.nextMerge(open, how) {
					merged := file{MinTime: inputs[0].MinTime}
					for _, f := range inputs {
						merged.Rows += f.Rows
					}
					rewritten += merged.Rows
					if open = slices.DeleteFunc(open, func(f file) bool { return slices.Contains(inputs, f) }); o.full(merged) {
						files++
					} else {
						open = append(open, merged)
					}
				}
			}
			for flush := range flushesADay {
				if open = append(open, file{Rows: rowsEach, MinTime: int64(flush)}); flush%12 == 0 { // once a minute
					mostOpen = max(mostOpen, len(open))
					settle(byTier)
				}
			}
			settle(settling)
			files += len(open)
		}
		rows := rowsEach * days * int64(flushesADay)
		amplification := float64(rewritten) / float64(rows)
		t.Logf("%d rows a flush: %d files, at most %d small ones in a day, each row rewritten %.1f times", rowsEach, files, mostOpen, amplification)
		if limit := 3*days + int(rows)/(fullGroups*o.GroupRows); files > limit || mostOpen > 7*fanIn || amplification > 6 {
			t.Errorf("%d rows a flush: over the bounds, which allow %d files", rowsEach, limit)
		}
	}
}

func TestSteadyFlushesStayBounded(t *testing.T) {
	b, c := newMemory(), &clock{noon.Add(11*time.Hour + 40*time.Minute)}
	w := newWriter(t, b, c.options())
	var all []record.Record
	var mostObjects, mostEntries int
	for flush := range int(*flushFor / flushEvery) {
		c.now = c.now.Add(flushEvery)
		all = append(all, record.Record{Time: c.now.UnixNano(), Body: fmt.Sprint("heartbeat ", flush)})
		must(t, write(t.Context(), w, all[flush:], map[string]string{"log": fmt.Sprint(flush)}))
		if flush%2 == 0 {
			compact(t, w.Store, CompactOptions{})
		}
		if flush%7 == 0 {
			mostObjects, mostEntries = max(mostObjects, len(b.data)), max(mostEntries, len(b.keys("catalog/")))
		}
	}
	var calls atomic.Int64
	s, err := snapshot(t.Context(), catalogOf(b.with(func(_, _ string, call func() error) error {
		calls.Add(1)
		return call()
	})))
	must(t, err)
	t.Logf("%d live files, at most %d objects and %d in the catalog, %d calls to open", len(s.Files), mostObjects, mostEntries, calls.Load())
	live, inGrace := 7*fanIn+3*int(*flushFor/(24*time.Hour)), 2*int(DefaultGrace/flushEvery)
	if len(s.Files) > live || mostEntries > 2*checkpointEvery+2 || mostObjects > live+inGrace+mostEntries || calls.Load() > checkpointEvery+1 {
		t.Error("over the bounds")
	}
	expectRows(t, catalogOf(b), all)
}
