package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/engine"
)

const (
	sliceWidth   = 2 * time.Second
	tailBacklog  = time.Minute // how far back the first lines go
	tailLead     = time.Minute // how far a sender's clock may run ahead before its rows wait
	tailPage     = 5000
	tailCapacity = 250_000 // row ids remembered
)

// tail sends each matching row once, however late within the window it reaches
// the lake. Rows do not arrive in time order, so a cursor would lose some.
// Instead each poll counts the rows in every slice of the window, which is
// cheap, and reads again only the slices whose count has changed.
type tail struct {
	source   *datasource
	request  engine.Request
	backlog  int // lines to send at the start
	capacity int
	send     func(*data.Frame) error

	started    bool
	horizon    time.Time        // older rows are no longer followed; the start of a slice
	slices     map[int64]*slice // by start, in Unix nanoseconds
	remembered int
	narrowed   bool // the user has been told that the window shrank
}

type slice struct {
	count int64 // when it was last read
	seen  map[string]struct{}
}

type sliceCount struct {
	start time.Time
	rows  int64
}

func (t *tail) poll(ctx context.Context, now time.Time) error {
	windowStart := now.Add(-t.source.settings.tailWindow).Truncate(sliceWidth)
	if t.horizon.IsZero() {
		t.horizon = windowStart
	}
	counts, err := t.count(ctx, now)
	if err != nil {
		return err
	}
	if !t.started {
		return t.start(ctx, counts, now)
	}
	for len(counts) > 0 {
		changed := slices.IndexFunc(counts, t.unchanged)
		if changed < 0 {
			changed = len(counts)
		}
		if err := t.read(ctx, counts[:changed], now, true); err != nil {
			return err
		}
		counts = counts[min(changed+1, len(counts)):]
	}
	// Only a poll that succeeded moves the window on, so an outage loses nothing.
	t.forgetBefore(windowStart)
	return nil
}

func (t *tail) unchanged(c sliceCount) bool {
	known := t.slices[c.start.UnixNano()]
	return known != nil && known.count == c.rows
}

// count lists the slices that hold rows, oldest first.
func (t *tail) count(ctx context.Context, now time.Time) ([]sliceCount, error) {
	request := t.request
	request.Expr += fmt.Sprintf(" | count by bucket(%s)", sliceWidth)
	request.From, request.To = t.horizon, now.Add(tailLead).Truncate(sliceWidth)
	result, err := t.source.run(ctx, request)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	counts := make([]sliceCount, len(result.Columns[0].Values))
	for row := range counts {
		counts[row] = sliceCount{result.Columns[0].Values[row].(time.Time), result.Columns[1].Values[row].(int64)}
	}
	return counts, nil
}

// start notes the rows that are already there, and sends the newest of them.
func (t *tail) start(ctx context.Context, counts []sliceCount, now time.Time) error {
	first, rows := len(counts), int64(0)
	for first > 0 && rows+counts[first-1].rows <= int64(t.capacity) {
		first--
		rows += counts[first].rows
	}
	if first > 0 {
		if err := t.narrow(counts[first-1].start.Add(sliceWidth), now); err != nil {
			return err
		}
	}
	// The backlog is read last, so a row that arrives meanwhile is in it rather than taken for an old one.
	if err := t.read(ctx, counts[first:], now, false); err != nil {
		return err
	}
	request := t.request
	request.Oldest, request.MaxLines = false, t.backlog
	request.From, request.To = now.Add(-tailBacklog), now.Add(tailLead)
	result, err := t.source.run(ctx, request)
	if err != nil {
		return err
	}
	defer result.Close()
	slices.Reverse(result.Lines)
	t.remember(result.Lines)
	t.started = true
	return t.sendLines(result.Lines, request, result)
}

// read goes through neighbouring slices a page at a time.
func (t *tail) read(ctx context.Context, counts []sliceCount, now time.Time, send bool) error {
	if len(counts) == 0 {
		return nil
	}
	request := t.request
	request.From, request.To = counts[0].start, counts[len(counts)-1].start.Add(sliceWidth)
	request.MaxLines, request.BodiesOnly = tailPage, !send
	for more := true; more; {
		result, err := t.source.run(ctx, request)
		if err != nil {
			return err
		}
		if fresh := t.remember(result.Lines); send && len(fresh) > 0 {
			err = t.sendLines(fresh, request, result)
		}
		result.Close()
		if err != nil || len(result.Lines) == 0 {
			return err
		}
		last := result.Lines[len(result.Lines)-1]
		more, request.After = result.Cut, last.ID
		if err := t.shed(time.Unix(0, last.Time).Truncate(sliceWidth), now); err != nil {
			return err
		}
	}
	for _, c := range counts {
		if known := t.slices[c.start.UnixNano()]; known != nil {
			known.count = c.rows
		}
	}
	return nil
}

// remember notes lines, and returns those that it had not seen.
func (t *tail) remember(lines []engine.Line) []engine.Line {
	var fresh []engine.Line
	for _, line := range lines {
		start := bucketStart(line.Time, int64(sliceWidth))
		if t.slices[start] == nil {
			t.slices[start] = &slice{seen: map[string]struct{}{}}
		}
		if _, seen := t.slices[start].seen[line.ID]; !seen {
			t.slices[start].seen[strings.Clone(line.ID)] = struct{}{}
			fresh = append(fresh, line)
		}
	}
	t.remembered += len(fresh)
	return fresh
}

func (t *tail) sendLines(lines []engine.Line, request engine.Request, result *engine.Result) error {
	frame, err := linesFrame(lines, t.source.settings.links, result.Reserve)
	if err != nil {
		return err
	}
	frame.Meta.Stats = queryStats(result.Stats)
	frame.Meta.Custom = custom{Stats: result.Stats, Newest: result.Newest.UTC(), SearchWords: result.SearchWords}
	frame.Meta.Notices = frameNotices(result.Notices)
	frame.Meta.ExecutedQueryString = request.Expr
	return t.send(frame)
}

// shed gives up the oldest slices, of those before done, while too many ids are remembered.
func (t *tail) shed(done, now time.Time) error {
	for _, start := range slices.Sorted(maps.Keys(t.slices)) {
		if t.remembered <= t.capacity || start >= done.UnixNano() {
			break
		}
		if err := t.narrow(time.Unix(0, start).Add(sliceWidth), now); err != nil {
			return err
		}
	}
	return nil
}

func (t *tail) narrow(horizon, now time.Time) error {
	t.forgetBefore(horizon)
	if t.narrowed {
		return nil
	}
	t.narrowed = true
	return t.send(t.source.noticeFrame(data.NoticeSeverityWarning, fmt.Sprintf(
		"So many rows match that the tail follows only the newest %d, now those of the last %s. A row that arrives later than that is missed; add a filter.",
		t.capacity, max(now.Sub(horizon), 0).Round(time.Second))))
}

func (t *tail) forgetBefore(horizon time.Time) {
	if horizon.After(t.horizon) {
		t.horizon = horizon
	}
	for start, old := range t.slices {
		if start < t.horizon.UnixNano() {
			t.remembered -= len(old.seen)
			delete(t.slices, start)
		}
	}
}
