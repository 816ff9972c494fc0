package serve

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
)

const batchRecords = 20

// history is what was sent, and what queries have seen of it. Each batch is sent once.
type history struct {
	mu    sync.Mutex
	clock int64
	// A batch is named by the clock when it was sent. These give the clock when it was acknowledged.
	acknowledged map[int64]int64
	seen         map[int64]bool
	queries      int
}

func (h *history) tick() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clock++
	return h.clock
}

// send exports batches until one is not acknowledged.
func (h *history) send(ctx context.Context, export exporter) {
	for {
		batch, logs := h.tick(), plog.NewLogs()
		records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
		for i := range batchRecords {
			r := records.AppendEmpty()
			r.Body().SetStr(fmt.Sprintf("%s record %d of batch %d", strings.Repeat("very ", int(batch/200)), i, batch))
			r.Attributes().PutInt("batch", batch)
			r.Attributes().PutInt("i", int64(i))
		}
		if export(ctx, logs) != nil {
			return
		}
		now := h.tick()
		h.mu.Lock()
		h.acknowledged[batch] = now
		h.mu.Unlock()
		time.Sleep(2 * time.Millisecond)
	}
}

// check demands whole batches, once each; all that were seen before; and all
// that were acknowledged before the newest one seen was sent.
func (h *history) check(ctx context.Context, e *engine.Engine) error {
	result, err := e.Query(ctx, engine.Request{Expr: "| count, sum(attr.i) by cast(attr.batch as int)"})
	if err != nil {
		return err
	}
	defer result.Close()
	present, newest := map[int64]bool{}, int64(0)
	for row, key := range result.Columns[0].Values {
		batch, _ := key.(int64)
		if count, sum := result.Columns[1].Values[row], result.Columns[2].Values[row]; count != int64(batchRecords) || sum != int64(batchRecords*(batchRecords-1)/2) {
			return fmt.Errorf("batch %v has %v records, whose numbers add up to %v", key, count, sum)
		}
		present[batch], newest = true, max(newest, batch)
	}
	for batch := range h.seen {
		if !present[batch] {
			return fmt.Errorf("batch %d has vanished", batch)
		}
	}
	h.seen = present
	h.queries++
	return h.checkAcknowledged(newest)
}

func (h *history) checkAcknowledged(before int64) error {
	h.mu.Lock()
	acknowledged := maps.Clone(h.acknowledged)
	h.mu.Unlock()
	for batch, at := range acknowledged {
		if at < before && !h.seen[batch] {
			return fmt.Errorf("batch %d was acknowledged and is missing", batch)
		}
	}
	return nil
}

func TestKilledAtRandomMoments(t *testing.T) {
	kills := 100
	if testing.Short() {
		kills = 10
	}
	lake, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	// Flushes and compactions follow each other so closely that most kills land in one.
	flags := []string{"--flush", "1ms", "--compact-every", "1ms", "--grace", "2s"}
	start(t, lake, flags...).stop()
	e, err := engine.Open(t.Context(), engine.Options{Lake: lake, ResultCache: true})
	must(t, err)

	h := &history{acknowledged: map[int64]int64{}}
	var querying sync.WaitGroup
	defer querying.Wait()
	ctx, stopQueries := context.WithCancel(t.Context())
	defer stopQueries()
	querying.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if err := h.check(t.Context(), e); err != nil {
				t.Error(err)
				return
			}
		}
	})

	var log strings.Builder
	for kill := 0; kill < kills && !t.Failed(); kill++ {
		s := launch(t, lake, flags...)
		if random.IntN(8) == 0 { // while it starts or replays
			time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond))))
			s.kill()
		} else {
			h.loadAndKill(s, time.Duration(random.Int64N(int64(300*time.Millisecond))))
		}
		if log.WriteString(s.logged()); s.process.ProcessState.Exited() || strings.Contains(s.logged(), `"ERROR"`) {
			t.Fatalf("before kill %d: %v:\n%s", kill, s.process.ProcessState, s.logged())
		}
	}
	start(t, lake).stop()
	stopQueries()
	querying.Wait()
	must(t, h.check(t.Context(), e))
	must(t, h.checkAcknowledged(h.tick()))
	report, err := ingest.Verify(t.Context(), ingest.Lake{URL: lake})
	if err != nil || len(report.Problems) > 0 || report.Rows != int64(len(h.seen)*batchRecords) {
		t.Errorf("verify: %+v, %v", report, err)
	}
	replays, compactions := strings.Count(log.String(), "replaying"), strings.Count(log.String(), `"compacted"`)
	t.Logf("%d kills, %d records acknowledged, %d stored, %d replays, %d compactions, %d files left by interrupted work, %d queries",
		kills, len(h.acknowledged)*batchRecords, report.Rows, replays, compactions, len(report.Unlisted), h.queries)
	if !testing.Short() && (replays < kills/4 || compactions == 0 || len(report.Unlisted) == 0) {
		t.Error("the kills did not interrupt enough to prove anything")
	}
}

// loadAndKill sends over both transports, and kills the server some time after its first acknowledgement.
func (h *history) loadAndKill(s *server, after time.Duration) {
	s.awaitReady()
	overGRPC, connection := s.grpcExporter()
	defer connection.Close()
	ctx, cancel := context.WithCancel(s.tb.Context())
	var sending sync.WaitGroup
	for _, export := range []exporter{overGRPC, overGRPC, s.exportOverHTTP} {
		sending.Go(func() { h.send(ctx, export) })
	}
	s.until("an acknowledgement", func() bool { return s.metric(`winnow_records_accepted_total{tenant="default"}`) > 0 })
	time.Sleep(after)
	s.kill()
	cancel()
	sending.Wait()
}
