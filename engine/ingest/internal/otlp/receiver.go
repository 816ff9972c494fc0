package otlp

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"golang.org/x/sync/semaphore"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/winnow-logs/winnow/engine/internal/record"
)

const (
	// MaxRecords is the most log records in one request.
	MaxRecords = 200_000
	// ReadTimeout is how long a sender has to deliver a request.
	ReadTimeout = 30 * time.Second

	maxRequestsAtOnce = 32
	longestQueueing   = 2 * time.Second
	retryAfter        = time.Second
)

// Sink stores an entry for a tenant durably; records are what entry.Records would
// return. Its error goes to the sender: as it is if it is a gRPC status, and
// otherwise as one that asks to try again.
type Sink func(ctx context.Context, tenant string, entry Entry, records []record.Record) error

// Outcome is what became of a request.
type Outcome struct {
	Transport, Tenant string
	Accepted          int
	Rejected          Rejected
	Status            *status.Status // nil when it succeeded
}

// Receiver serves OTLP's logs service, over HTTP as a handler and over gRPC through NewGRPCServer.
type Receiver struct {
	access   Access
	maxBytes int
	sink     Sink
	observe  func(Outcome)

	requests *semaphore.Weighted
	decoding *semaphore.Weighted // bytes, as a request grows several times over when decoded
}

// NewReceiver takes requests of up to maxBytes after decompression, and tells observe about each.
func NewReceiver(access Access, maxBytes int, sink Sink, observe func(Outcome)) *Receiver {
	return &Receiver{
		access: access, maxBytes: maxBytes, sink: sink, observe: observe,
		requests: semaphore.NewWeighted(maxRequestsAtOnce), decoding: semaphore.NewWeighted(2 * int64(maxBytes)),
	}
}

// request is an export on either transport. Its body is read only once it has been let in.
type request struct {
	transport string
	header    func(name string) []string
	isJSON    bool
	read      func() ([]byte, error)
}

func (r *Receiver) export(ctx context.Context, q request) Outcome {
	outcome := Outcome{Transport: q.transport}
	if err := r.receive(ctx, q, &outcome); err != nil {
		outcome = Outcome{Transport: q.transport, Tenant: outcome.Tenant, Status: statusOf(err)}
	}
	r.observe(outcome)
	return outcome
}

// response answers a request that succeeded. A full success must leave partial_success unset, which pdata cannot.
func (o Outcome) response(isJSON bool) ([]byte, error) {
	response := plogotlp.NewExportResponse()
	response.PartialSuccess().SetRejectedLogRecords(int64(o.Rejected.Count))
	response.PartialSuccess().SetErrorMessage(o.Rejected.Reason)
	switch partial := o.Rejected.Count > 0; {
	case partial && isJSON:
		return response.MarshalJSON()
	case partial:
		return response.MarshalProto()
	case isJSON:
		return []byte("{}"), nil
	default:
		return []byte{}, nil
	}
}

func (r *Receiver) receive(ctx context.Context, q request, outcome *Outcome) (err error) {
	if outcome.Tenant, err = r.access.tenant(q.header); err != nil {
		return err
	}
	queueing, cancel := context.WithTimeout(ctx, longestQueueing)
	defer cancel()
	if r.requests.Acquire(queueing, 1) != nil {
		return errors.New("too many requests are under way")
	}
	defer r.requests.Release(1)
	body, err := q.read()
	if err != nil {
		return err
	}
	if err := r.decoding.Acquire(ctx, int64(len(body))); err != nil {
		return err
	}
	defer r.decoding.Release(int64(len(body)))
	entry, records, err := check(body, q.isJSON, outcome)
	if err != nil || len(records) == 0 {
		return err
	}
	return r.sink(ctx, outcome.Tenant, entry, records)
}

// check makes a request into an entry and its records, which it counts.
func check(body []byte, isJSON bool, outcome *Outcome) (entry Entry, records []record.Record, err error) {
	logs, err := unmarshal(body, isJSON)
	if err != nil {
		return nil, nil, status.Errorf(codes.InvalidArgument, "not an OTLP logs request: %.200q", err.Error())
	}
	if count := logs.LogRecordCount(); count > MaxRecords {
		return nil, nil, status.Errorf(codes.ResourceExhausted, "the request has %s records and the limit is %s; send smaller batches",
			humanize.Comma(int64(count)), humanize.Comma(MaxRecords))
	}
	if isJSON {
		if body, err = plogotlp.NewExportRequestFromLogs(logs).MarshalProto(); err != nil {
			return nil, nil, err
		}
		// Protobuf allows less nesting than JSON, and an entry must be readable.
		if logs, err = unmarshal(body, false); err != nil {
			return nil, nil, status.Error(codes.InvalidArgument, errTooDeep.Error())
		}
	}
	now := time.Now().UnixNano()
	records, outcome.Rejected = Records(logs, now)
	outcome.Accepted = len(records)
	entry = binary.LittleEndian.AppendUint64(make([]byte, 0, 8+len(body)), uint64(now))
	return append(entry, body...), records, nil
}

func unmarshal(body []byte, isJSON bool) (plog.Logs, error) {
	q := plogotlp.NewExportRequest()
	if !isJSON {
		return q.Logs(), q.UnmarshalProto(body)
	}
	// pdata reads only the first JSON value, and to any depth.
	if !json.Valid(body) {
		return q.Logs(), json.Unmarshal(body, new(struct{}))
	}
	return q.Logs(), q.UnmarshalJSON(body)
}

func (r *Receiver) tooLarge() error {
	return status.Errorf(codes.ResourceExhausted, "the request is over %s after decompression; send smaller batches or raise --max-request",
		humanize.IBytes(uint64(r.maxBytes)))
}

func statusOf(err error) *status.Status {
	if s, ok := status.FromError(err); ok {
		return s
	}
	s := status.New(codes.Unavailable, err.Error())
	if detailed, err := s.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)}); err == nil {
		return detailed
	}
	return s
}

// Entry is a request as it is stored: the time of receipt, in eight little-endian
// bytes of Unix nanoseconds, and then an ExportLogsServiceRequest in protobuf.
type Entry []byte

// Records returns the records that were accepted. They do not share the entry's memory.
func (e Entry) Records() ([]record.Record, error) {
	if len(e) < 8 {
		return nil, fmt.Errorf("an entry of %d bytes is too short", len(e))
	}
	logs, err := unmarshal(e[8:], false)
	if err != nil {
		return nil, err
	}
	records, _ := Records(logs, int64(binary.LittleEndian.Uint64(e))) // the sender was told of the rest
	return records, nil
}

// EmptyEntry has no records.
func EmptyEntry() Entry { return make(Entry, 8) }
