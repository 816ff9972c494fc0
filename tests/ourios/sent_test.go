package ourios

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// sent is a record as the server received it, and so as a query should show it.
type sent struct {
	time               int64
	body               string
	structured, noBody bool
	severity           string
	labels             map[string]string
}

func readSent(t *testing.T, path string) (records []sent) {
	t.Helper()
	for request := range bytes.Lines(must(os.ReadFile(path))(t)) {
		logs := must(new(plog.JSONUnmarshaler).UnmarshalLogs(request))(t)
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, r := range scope.LogRecords().All() {
					records = append(records, describe(resource.Resource(), scope.Scope(), r))
				}
			}
		}
	}
	return records
}

func describe(resource pcommon.Resource, scope pcommon.InstrumentationScope, r plog.LogRecord) sent {
	s := sent{time: int64(r.Timestamp()), severity: "unknown", labels: map[string]string{}}
	for name, value := range map[string]string{
		"scope": scope.Name(), "severity_text": r.SeverityText(), "event_name": r.EventName(),
		"trace_id": r.TraceID().String(), "span_id": r.SpanID().String(),
	} {
		if value != "" {
			s.labels[name] = value
		}
	}
	if observed := r.ObservedTimestamp(); observed != 0 {
		s.labels["observed_ts"] = observed.AsTime().Format(time.RFC3339Nano)
		if s.time == 0 {
			s.time = int64(observed)
		}
	}
	if r.SeverityNumber() != 0 {
		s.severity = strings.ToLower(strings.TrimRight(r.SeverityNumber().String(), "234"))
	}
	for key, value := range r.Attributes().All() {
		s.labels["attr."+key] = value.AsString()
	}
	for key, value := range resource.Attributes().All() {
		s.labels[strings.Replace("resource."+key, "resource.service.name", "service", 1)] = value.AsString()
	}
	switch r.Body().Type() {
	case pcommon.ValueTypeEmpty:
		s.noBody = true
	case pcommon.ValueTypeStr:
		s.body = r.Body().Str()
	default:
		s.body, s.structured = plainJSON(r.Body()), true
	}
	return s
}

// plainJSON keeps a map's order, which encoding/json would not.
func plainJSON(value pcommon.Value) string {
	if value.Type() != pcommon.ValueTypeMap {
		text, _ := json.Marshal(value.AsRaw())
		return string(text)
	}
	var members []string
	for key, member := range value.Map().All() {
		members = append(members, fmt.Sprintf("%q:%s", key, plainJSON(member)))
	}
	return "{" + strings.Join(members, ",") + "}"
}
