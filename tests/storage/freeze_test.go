package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
)

// sentLine is what the generator knows of a record, to check the answers that it freezes.
type sentLine struct {
	second int
	body   string
}

func has(part string) func(string) bool {
	return func(body string) bool { return strings.Contains(body, part) }
}
func is(line string) func(string) bool { return func(body string) bool { return body == line } }

// Between them these queries read every column, filter and summary.
var frozenQueries = []struct {
	query   string
	matches func(body string) bool // nil for a table
}{
	{"", has("")},
	{`body == "user 1003 logged in from 10.0.0.3"`, is("user 1003 logged in from 10.0.0.3")},
	{`body == "not UTF-8: \xff\x00 <*>"`, is("not UTF-8: \xff\x00 <*>")},
	{`body == "never written"`, is("never written")},
	{`"00000031-a1b2c3"`, has("00000031-a1b2c3")},
	{`icontains(body, "SIGNED")`, has("signed")},
	{`body =~ "took 1[0-9]ms"`, has("took 1")},
	{`pattern("user <id> <_>") and id == 1008`, has("user 1008 ")},
	{`resolves_to(1)`, has("user ")},
	{`trace_id == "0000000000000000000000000000012d"`, has("order 301 ")},
	{`attr.status == 500 | count by service, severity`, nil},
	{`| count, sum(attr.status), max(attr.ratio) by resource.host, scope`, nil},
	{`| count by template_id, template_version, template`, nil},
	{`| count by bucket(1m)`, nil},
}

func freeze(t *testing.T) {
	dir := t.TempDir()
	l := ingest.Lake{URL: filepath.Join(dir, "lake"), Tenant: format1Tenant, RowGroupRows: 16, PageBytes: 128}
	wal := filepath.Join(dir, "wal")
	stored := freezeFiles(t, l)
	stored = append(stored, serveOTLP(t, l, wal, 300, func() {})...)
	must(t, os.RemoveAll(format1Dir))
	replayed := append(slices.Clone(stored), serveOTLP(t, l, wal, 310, func() {
		must(t, os.CopyFS(format1Dir, os.DirFS(dir))) // as a crash would leave them
	})...)

	queries := make([]frozenQuery, len(frozenQueries))
	l, wal = thaw(t)
	for i, q := range frozenQueries {
		queries[i] = frozenQuery{Query: q.query, Stored: checkedAnswer(t, l, q.query, q.matches, stored)}
	}
	replay(t, l, wal)
	for i, q := range frozenQueries {
		queries[i].Replayed = checkedAnswer(t, l, q.query, q.matches, replayed)
	}
	var answers strings.Builder
	encoder := json.NewEncoder(&answers)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	must(t, encoder.Encode(queries))
	must(t, os.WriteFile(filepath.Join(format1Dir, "answers.json"), []byte(answers.String()), 0o644))
	must(t, os.WriteFile(filepath.Join(format1Dir, ".gitattributes"), []byte("* -text\n"), 0o644))
}

func checkedAnswer(t *testing.T, l ingest.Lake, expr string, matches func(string) bool, sent []sentLine) []string {
	result, err := query(t.Context(), open(t, l), engine.Request{Expr: expr})
	must(t, err)
	if matches != nil {
		var want []string
		for _, line := range slices.SortedStableFunc(slices.Values(sent), func(a, b sentLine) int { return a.second - b.second }) {
			if matches(line.body) {
				want = append(want, line.body)
			}
		}
		if got := bodiesOf(result); !slices.Equal(got, want) {
			t.Fatalf("%s:\ngot  %q\nwant %q", expr, got, want)
		}
	}
	return rowsOf(result)
}

// freezeFiles leaves a checkpoint and later commits, an alias, retired files, and rows on two days.
func freezeFiles(t *testing.T, l ingest.Lake) (sent []sentLine) {
	add := func(first int, bodies ...string) {
		write(t, l, first, "shard", bodies)
		for i, body := range bodies {
			sent = append(sent, sentLine{first + i, body})
		}
	}
	var logins, jobs []string
	for n := range 12 {
		logins = append(logins, fmt.Sprintf("user %d logged in from 10.0.0.%d", 1000+n, n))
		jobs = append(jobs, fmt.Sprintf("job %08d-a1b2c3 took %dms%s(café)", 25+n, 10+3*n, strings.Repeat(" ", 1+n%2)))
	}
	add(0, logins...)
	add(20, numbered("user %d signed on", 2000, 2004)...)
	add(114, jobs...)
	add(0, "at the same second as another", "   ")
	text := start.Add(40*time.Second).Format(time.RFC3339) + " WARN a plain line\nnot UTF-8: \xff\x00 <*>\n"
	_, err := ingest.Files(t.Context(), l, []string{"-"}, ingest.FileOptions{Stdin: strings.NewReader(text)})
	must(t, err)
	for line := range strings.Lines(text) {
		sent = append(sent, sentLine{40, strings.TrimSuffix(line, "\n")})
	}
	for range 14 { // enough commits for a checkpoint
		_, err := ingest.Alias(t.Context(), l, ingest.AliasChange{Untie: []uint64{2}, Tie: []uint64{1, 2}})
		must(t, err)
	}
	_, err = ingest.Compact(t.Context(), l, ingest.CompactOptions{})
	must(t, err)
	return sent
}

// serveOTLP sends records of every kind to a server that commits only as it starts and stops.
func serveOTLP(t *testing.T, l ingest.Lake, wal string, first int, whileUncommitted func()) (sent []sentLine) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := make(chan error, 1)
	go func() {
		stopped <- ingest.Serve(ctx, l, ingest.ServeOptions{
			HTTP: listener, WAL: wal, Flush: time.Hour, CompactEvery: -1, Log: slog.New(slog.DiscardHandler),
		})
	}()
	time.Sleep(2 * time.Second) // for the first commit to be over; checkedAnswer notices if it was not
	for i := range 6 {
		second := first + i
		line := sentLine{second, fmt.Sprintf("order %d was paid", second)}
		body := fmt.Sprintf(`{"stringValue":%q}`, line.body)
		switch i {
		case 4:
			body, line.body = `{"kvlistValue":{"values":[{"key":"n","value":{"intValue":"7"}}]}}`, `{"n":7}`
		case 5:
			body, line.body = `{}`, ""
		}
		at := start.Add(time.Duration(second) * time.Second).UnixNano()
		request := fmt.Sprintf(otlpRequest, i%2, at+123, at+456, 9+4*(i%3), body, second, second, 200+300*(i%2), i)
		response, err := http.Post("http://"+listener.Addr().String()+"/v1/logs", "application/json", strings.NewReader(request))
		must(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Fatal(response.Status)
		}
		sent = append(sent, line)
	}
	whileUncommitted()
	stop()
	must(t, <-stopped)
	return sent
}

const otlpRequest = `{"resourceLogs":[{
	"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}},{"key":"host","value":{"stringValue":"h%d"}}]},
	"scopeLogs":[{"scope":{"name":"billing","version":"1.2"},"logRecords":[{
		"timeUnixNano":"%d","observedTimeUnixNano":"%d","severityNumber":%d,"severityText":"Level","body":%s,
		"traceId":"%032x","spanId":"%016x","flags":1,"eventName":"payment",
		"attributes":[
			{"key":"status","value":{"intValue":"%d"}},{"key":"ratio","value":{"doubleValue":%d.5}},
			{"key":"Paid In Full","value":{"boolValue":true}},
			{"key":"items","value":{"arrayValue":{"values":[{"stringValue":"a"},{"intValue":"2"}]}}}]}]}]}]}`
