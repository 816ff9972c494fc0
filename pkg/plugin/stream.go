package plugin

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/engine"
)

const tailPollPeriod = time.Second

// SubscribeStream accepts a live tail whose query is sound.
func (d *datasource) SubscribeStream(_ context.Context, request *backend.SubscribeStreamRequest) (*backend.SubscribeStreamResponse, error) {
	if !strings.HasPrefix(request.Path, "tail/") {
		return &backend.SubscribeStreamResponse{Status: backend.SubscribeStreamStatusNotFound}, nil
	}
	if _, err := d.newTail(request.Data, nil); err != nil {
		return nil, backend.DownstreamError(errors.New(d.secrets.message(err)))
	}
	return &backend.SubscribeStreamResponse{Status: backend.SubscribeStreamStatusOK}, nil
}

// PublishStream refuses: the plugin only reads.
func (d *datasource) PublishStream(context.Context, *backend.PublishStreamRequest) (*backend.PublishStreamResponse, error) {
	return &backend.PublishStreamResponse{Status: backend.PublishStreamStatusPermissionDenied}, nil
}

// RunStream tails until the last subscriber leaves. It reports a failed poll in
// a frame and carries on, because a restarted tail would forget what it had sent.
func (d *datasource) RunStream(ctx context.Context, request *backend.RunStreamRequest, sender *backend.StreamSender) error {
	send := func(frame *data.Frame) error { return sender.SendFrame(frame, data.IncludeAll) }
	t, err := d.newTail(request.Data, send)
	if err != nil {
		return send(d.failureFrame(err))
	}
	ticker := time.NewTicker(tailPollPeriod)
	defer ticker.Stop()
	failing := false
	for {
		err := t.poll(ctx, time.Now())
		if err != nil && !failing && ctx.Err() == nil {
			if err := send(d.failureFrame(err)); err != nil {
				return err
			}
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func (d *datasource) newTail(encoded []byte, send func(*data.Frame) error) (*tail, error) {
	m, err := parseModel(encoded)
	if err != nil {
		return nil, err
	}
	m.Derive, m.Stages = deriveSample, ""
	text, err := m.text()
	if err != nil {
		return nil, err
	}
	if _, err := engine.Check(text, m.Params); err != nil {
		return nil, m.locateOr(err)
	}
	return &tail{
		source:   d,
		request:  engine.Request{Expr: text, Params: m.Params, Oldest: true},
		backlog:  cmp.Or(int(m.MaxLines), d.settings.maxLines),
		capacity: tailCapacity,
		send:     send,
		slices:   map[int64]*slice{},
	}, nil
}

func (d *datasource) failureFrame(err error) *data.Frame {
	return d.noticeFrame(data.NoticeSeverityError, d.secrets.message(err))
}

// noticeFrame has no lines, and the same fields as every other frame of the stream.
func (d *datasource) noticeFrame(severity data.NoticeSeverity, text string) *data.Frame {
	frame, _ := linesFrame(nil, d.settings.links, func(int64) error { return nil }) // only reserving can fail
	frame.AppendNotices(data.Notice{Severity: severity, Text: text})
	return frame
}
