package plugin_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/tests/host"
)

// tail returns a function that waits for the stream's next frame.
func (l *lake) tail(model object) func() *data.Frame {
	ctx, stop := context.WithTimeout(l.t.Context(), time.Minute)
	l.t.Cleanup(stop)
	frames := make(chan *data.Frame, 100)
	var failure error
	go func() {
		defer close(frames)
		failure = l.Stream(ctx, "tail/key", model, func(packet []byte) error {
			frame := &data.Frame{}
			err := json.Unmarshal(packet, frame)
			frames <- frame
			return err
		})
	}()
	return func() *data.Frame {
		l.t.Helper()
		frame, open := <-frames
		if !open {
			l.t.Fatalf("the tail ended: %v", failure)
		}
		return frame
	}
}

func TestTailSendsLateRowsOnceAndOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	now := time.Now()
	late := now.Add(-5 * time.Minute)
	l := newLake(t, line(late, "old"), line(now, "recent"), line(now, "recent, elsewhere", "service", "db"))
	next := l.tail(object{"expr": `service in ($services) | limit 1`, "params": object{"services": []string{"api", "web,eu"}}})
	equal(t, "at the start", host.Values[string](next(), "body"), []string{"recent"})

	l.add("default", line(late, "flushed late", "service", "web,eu"), line(now.Add(-time.Hour), "before the window"))
	equal(t, "a late row", host.Values[string](next(), "body"), []string{"flushed late"})

	equal(t, "hide the lake", os.Rename(l.dir, l.dir+".away"), nil)
	equal(t, "an outage", next().Meta.Notices[0].Severity, data.NoticeSeverityError)
	equal(t, "restore the lake", os.Rename(l.dir+".away", l.dir), nil)

	l.add("default", line(now, "recent"), line(now, "tied"))
	equal(t, "afterwards", host.Values[string](next(), "body"), []string{"recent", "tied"})
}

func TestTailRefusesABadQueryOrPath(t *testing.T) {
	l := newLake(t)
	mentions(t, l.Stream(t.Context(), "tail/key", object{"expr": `servise == "api"`}, nil), "1:1:")
	mentions(t, l.Stream(t.Context(), "other", object{}, nil), "NOT_FOUND")
}
