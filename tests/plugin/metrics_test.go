package plugin_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/tests/host"
)

func (l *lake) alert(expr string) (data.Frames, error) {
	l.t.Helper()
	frames, err := l.Alert(l.t.Context(), noon, one, object{"expr": expr, "intervalMs": 1000, "maxDataPoints": 43200})
	if err == nil {
		checkDataplane(l.t, frames)
	}
	return frames, err
}

func TestEmptyBuckets(t *testing.T) {
	l := newLake(t, line(noon, "a", "ms", 10), line(noon, "b", "ms", 20), line(noon.Add(30*time.Minute), "c", "ms", 5))
	for expr, want := range map[string]map[string][]any{
		`| count by bucket(15m)`:                   {"": {2.0, 0.0, 1.0, 0.0}},
		`| avg(attr.ms) by service, bucket(15m)`:   {"service=api": {15.0, nil, 5.0, nil}},
		`| count by bucket(15m) | sort count`:      {"": {2.0, 0.0, 1.0, 0.0}},
		`| count by bucket(15m) | where count > 1`: {"": {2.0, nil, nil, nil}},
		`"z" | count by bucket(15m)`:               {"": {0.0, 0.0, 0.0, 0.0}},
		`"z" | count by service, bucket(15m)`:      {},
		`"z" | avg(attr.ms) by bucket(15m)`:        {},
	} {
		frames := l.frames(object{"expr": expr})
		equal(t, expr, frames[0].Meta.Type, data.FrameTypeTimeSeriesMulti)
		equal(t, expr, series(frames), want)
	}
}

func TestAVastGridIsLeftUnfilledAndSaysSo(t *testing.T) {
	l := newLake(t, line(noon, "a"), line(noon, "b", "service", "web"))
	frames := l.frames(object{"expr": `| count by service, bucket(5ms)`})
	equal(t, "series", series(frames), map[string][]any{"service=api": {1.0}, "service=web": {1.0}})
	equal(t, "notice", strings.Contains(noticesOf(frames[0]), "Empty buckets are left out"), true)
}

func TestSeriesAreNamedByTheirLabels(t *testing.T) {
	l := newLake(t, line(noon, "a", "zone", "eu", "ms", 1), line(noon, "b", "zone", ""), line(noon, "c"))
	names := func(model object) (names []string) {
		for _, frame := range l.frames(model) {
			names = append(names, frame.Fields[0].Config.DisplayNameFromDS)
		}
		slices.Sort(names)
		return names
	}
	equal(t, "by labels", names(object{"expr": `| count by attr.zone`}), []string{`""`, "(no attr.zone)", "eu"})
	equal(t, "several measures", names(object{"expr": `| count, sum(attr.ms) by service`}), []string{"count, api", "sum, api"})
	equal(t, "a legend", names(object{"expr": `| count by service`, "legendFormat": "{{ service }} {{measure}}"}), []string{"api count"})
}

func TestTables(t *testing.T) {
	l := newLake(t, line(noon, "a", "v", 1, "w", 1), line(noon, "b", "v", 2.5, "w", "x", "service", "web"))
	frame := l.frames(object{"expr": `| project attr.v as v, attr.w as w, ts`})[0]
	equal(t, "numbers", host.Values[float64](frame, "v"), []float64{2.5, 1})
	equal(t, "mixed", host.Values[string](frame, "w"), []string{"x", "1"})

	frame = l.frames(object{"expr": `| count by service`, "format": "table"})[0]
	equal(t, "on request", host.Values[int64](frame, "count"), []int64{1, 1})
	frame = l.frames(object{"expr": `| count by service | project count`})[0]
	equal(t, "rows that labels do not tell apart", host.Values[int64](frame, "count"), []int64{1, 1})
	equal(t, "patterns", l.frames(object{"expr": `| patterns`})[0].Meta.Type, data.FrameTypeTable)
}

func TestNoMatchesNoSourceAndNoStoreDiffer(t *testing.T) {
	l := newLake(t, line(noon, "all is well"))
	equal(t, "no matches", series(must(l.alert(`service == "api" and severity >= error | count`))), map[string][]any{"": {0.0}})
	equal(t, "no source", len(must(l.alert(`service == "apii" | count by service`))[0].Fields), 0)

	equal(t, "remove the lake", os.RemoveAll(l.dir), nil)
	_, err := l.alert(`| count`)
	mentions(t, err, l.dir)
}

func TestAnAlertGetsOneNumberPerLabelSet(t *testing.T) {
	l := newLake(t, repeat(32, func(i int) object {
		return line(noon, fmt.Sprint("payment failed ", i), "level", "error", "ms", 2, "region", map[bool]string{true: "eu", false: "us"}[i < 30])
	})...)
	frames := must(l.alert(`severity >= error | count by attr.region`))
	equal(t, "type", frames[0].Meta.Type, data.FrameTypeNumericMulti)
	equal(t, "instances", series(frames), map[string][]any{"attr.region=eu": {30.0}, "attr.region=us": {2.0}})
	equal(t, "several measures", series(must(l.alert(`| count, sum(attr.ms)`))), map[string][]any{"measure=count": {32.0}, "measure=sum": {64.0}})

	for _, expr := range []string{`severity >= error`, `| project body`, `| count by attr.region | project count`} {
		_, err := l.alert(expr)
		mentions(t, err, "| count")
	}
}

func TestLagMovesTheRangeBack(t *testing.T) {
	l := newLake(t, line(noon.Add(-10*time.Second), "early"), line(one.Add(-10*time.Second), "late"), line(one.Add(-5*time.Second), "later"))
	equal(t, "without", series(l.frames(object{"expr": "| count"}))[""], []any{2.0})
	equal(t, "with", series(l.frames(object{"expr": "| count", "lag": "30s"}))[""], []any{1.0})
}

func TestTopOverTimeGivesExactlyTheLargestSeries(t *testing.T) {
	l := newLake(t, repeat(2140, func(i int) object {
		path := fmt.Sprint("/item/", i)
		if i >= 2000 {
			path = map[bool]string{true: "/pay", false: "/cart"}[i < 2090]
		}
		return line(noon.Add(time.Duration(i%2)*30*time.Minute), "served", "path", path)
	})...)
	got := series(l.frames(object{"expr": `| count by attr.path, bucket(30m) | top 2`}))
	equal(t, "series", got, map[string][]any{"attr.path=/pay": {45.0, 45.0}, "attr.path=/cart": {25.0, 25.0}})

	_, err := l.with(object{"queryMemoryMiB": 8}).Query(t.Context(), noon, one, object{"expr": `| count by attr.path, bucket(30m)`})
	mentions(t, err, "memory budget")
}
