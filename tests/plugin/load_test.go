package plugin_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/tests/host"
)

var mixedQueries = []string{
	``,
	`severity >= error | limit 500`,
	`| count by severity, bucket(5m)`,
	`| count by service, attr.host, bucket(1h)`,
	`body =~ "[0-9]{3}7[0-9]" | count`,
	`| avg(length(body)) by service`,
	`| quantile(attr.duration_ms, 0.95) by attr.host`,
	`| patterns`,
	`| count_distinct(trace_id)`,
}

// loadRun is a plugin process of its own, so that its goroutines and memory are the load's.
type loadRun struct {
	plugin   *host.Plugin
	source   *host.Datasource
	from, to time.Time
}

func startLoad(t testing.TB, lake string) *loadRun {
	t.Helper()
	l := &loadRun{plugin: must(host.Start(host.Options{AllowedPaths: []string{lake}}))}
	t.Cleanup(l.plugin.Close)
	l.source = l.plugin.Datasource(object{"lake": lake, "resultCache": false}, nil)
	var span struct{ Oldest, Newest time.Time }
	if err := l.source.Call(t.Context(), "describe", nil, &span); err != nil {
		t.Fatal(err)
	}
	l.from, l.to = span.Oldest, span.Newest.Add(time.Second)
	return l
}

// run sends 50 queries at once, cancels a fifth of them, and sends an alert
// behind them. It returns how long the alert and the whole load took.
func (l *loadRun) run(t testing.TB) (alert, all time.Duration) {
	t.Helper()
	idle := must(l.plugin.Metric(t.Context(), "go_goroutines"))
	start := time.Now()
	var queries sync.WaitGroup
	for i := range 50 {
		queries.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if i%5 == 0 {
				time.AfterFunc(time.Duration(i)*time.Millisecond, cancel)
			}
			expr := mixedQueries[i%len(mixedQueries)]
			if frames, err := l.source.Query(ctx, l.from, l.to, object{"expr": expr}); ctx.Err() == nil && (err != nil || frames[0].Rows() == 0) {
				t.Errorf("%s gave no data: %v", expr, err)
			}
		})
	}
	time.Sleep(50 * time.Millisecond)
	sent := time.Now()
	if _, err := l.source.Alert(t.Context(), l.to.Add(-5*time.Minute), l.to, object{"expr": `severity >= error | count by service`}); err != nil {
		t.Errorf("the alert: %v", err)
	}
	alert = time.Since(sent)
	queries.Wait()
	all = time.Since(start)

	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		now := must(l.plugin.Metric(t.Context(), "go_goroutines"))
		if now <= idle {
			return alert, all
		}
		if time.Now().After(deadline) {
			t.Fatalf("%v goroutines remain, and there were %v before", now, idle)
		}
	}
}

func TestFiftyQueriesAtOnceLeakNothing(t *testing.T) {
	startLoad(t, demoLake(t)).run(t)
}

// BenchmarkFiftyQueriesAtOnce loads the lake that WINNOW_LAKE names, or else the demo lake.
func BenchmarkFiftyQueriesAtOnce(b *testing.B) {
	lake := os.Getenv("WINNOW_LAKE")
	if lake == "" {
		lake = demoLake(b)
	}
	l := startLoad(b, lake)
	var slowestAlert, slowestLoad time.Duration
	for b.Loop() {
		alert, all := l.run(b)
		slowestAlert, slowestLoad = max(slowestAlert, alert), max(slowestLoad, all)
	}
	b.ReportMetric(slowestAlert.Seconds()*1000, "alert-ms")
	b.ReportMetric(slowestLoad.Seconds()*1000, "all-ms")

	// Only Linux has this file.
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.plugin.PID())); err == nil {
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var peakKiB float64
		must(fmt.Sscan(rest, &peakKiB))
		b.ReportMetric(peakKiB/1024, "peak-MiB")
	}
}
