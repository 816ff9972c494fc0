package acceptance

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/oracle"
)

func fleetLake(t *testing.T, d dice) *lake {
	l := newLake(t)
	l.RowGroupRows = 500
	records := make([]oracle.Record, 2000)
	for i := range records {
		records[i] = d.fleetRecord(i)
	}
	l.add(records...)
	return l
}

// countsBy is the oracle's count of the records that pass, by service.
func countsBy(t *testing.T, condition oracle.Expr, records []oracle.Record) map[any]any {
	rows, err := oracle.Select(condition).Aggregate(counted, oracle.Service.As("s")).Run(records)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[any]any{}
	for _, row := range rows {
		counts[row[0]] = row[1]
	}
	return counts
}

// expectLast compares the last of some columns, by the others.
func (l *lake) expectLast(request engine.Request, want map[string]string, columns ...string) {
	l.t.Helper()
	for _, request.NoPrune = range []bool{true, false} {
		got := map[string]string{}
		for _, row := range rowsOf(l.run(request), columns) {
			got[fmt.Sprint(row[:len(row)-1])] = fmt.Sprint(row[len(row)-1])
		}
		if len(want) == 0 || !maps.Equal(got, want) {
			l.t.Errorf("%s, pruning off: %v\ngot  %v\nwant %v", request.Expr, request.NoPrune, got, want)
		}
	}
}

func TestOverCountsTheWindowThatEndsWithEachBucket(t *testing.T) {
	eachSeed(t, func(t *testing.T, d dice) {
		l, errors := fleetLake(t, d), oracle.Severity(">=", "error")
		for range 5 {
			width := pick(d, 5*time.Second, time.Minute, 5*time.Minute)
			window := time.Duration(1+d.IntN(6)) * width
			from := start.Add(time.Duration(d.IntN(4)) * 5 * time.Minute)
			to, want := from.Add(10*time.Minute), map[string]string{}
			for at := from; at.Before(to); at = at.Add(width) {
				for service, count := range countsBy(t, errors, between(l.records, at.Add(width-window), at.Add(width))) {
					want[fmt.Sprint([]any{service, at.UTC()})] = fmt.Sprint(count)
				}
			}
			expr := fmt.Sprintf("severity >= error | count by service, bucket(%.0fs) over %.0fs", width.Seconds(), window.Seconds())
			l.expectLast(engine.Request{Expr: expr, From: from, To: to}, want, "service", "bucket", "count")
		}
	})
}

func TestJoinSetsTheOtherCountBesideEachGroup(t *testing.T) {
	eachSeed(t, func(t *testing.T, d dice) {
		l := fleetLake(t, d)
		for _, needle := range []string{"HTTP/1.1", "took=1", "1", "no such text"} {
			from := start.Add(time.Duration(d.IntN(1000)) * time.Second)
			to, want := from.Add(5*time.Minute), map[string]string{}
			records := between(l.records, from, to)
			others := countsBy(t, oracle.Contains(oracle.Body, needle), records)
			for service, count := range countsBy(t, oracle.Lit(true), records) {
				want[fmt.Sprint([]any{service, count})] = fmt.Sprint(others[service])
			}
			expr := fmt.Sprintf("| count by service | join (contains(body, %q) | count as others by service)", needle)
			l.expectLast(engine.Request{Expr: expr, From: from, To: to}, want, "service", "count", "others")
		}
	})
}
