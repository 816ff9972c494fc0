package logql_test

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	pluginhost "github.com/winnow-logs/winnow/tests/host"
)

var (
	fleetCorpus = flag.String("corpus", "", "the fleet corpus's folder, for its queries.json")
	fleetLake   = flag.String("lake", "", "a lake of that corpus")
)

// fleetQueries says the fleet benchmark's queries in LogQL. TEXT is the first string of the original, and KEY its first attribute.
// A query with a step is a range query. The original latency_by_service has two measures, which LogQL cannot say in one.
var fleetQueries = map[string]struct {
	expr       string
	step, last time.Duration
}{
	"request_id":    {expr: `{} |= TEXT`},
	"client_ip":     {expr: `{} |= TEXT`},
	"order_id":      {expr: `{} |= TEXT`},
	"id_prefix":     {expr: `{} |= TEXT`},
	"rare_word":     {expr: `{} |= TEXT`},
	"absent_phrase": {expr: `{} |= TEXT`},
	"trace":         {expr: `{trace_id=TEXT}`},
	"user":          {expr: `{user_id=TEXT}`},
	"rare_field":    {expr: `{KEY=TEXT}`},

	"count_phrase":    {expr: `sum(count_over_time({} |= TEXT [1d]))`},
	"count_exception": {expr: `sum(count_over_time({} |= TEXT [1d]))`},
	"count_any_case":  {expr: `sum(count_over_time({} |~ "(?i)timeout" [1d]))`},
	"count_regex":     {expr: "sum(count_over_time({} |~ `\"(POST|PUT) /api/v1/[a-z]+[^\"]*\" 5[0-9][0-9] ` [1d]))"},
	"count_free_text": {expr: `sum(count_over_time({service="support-chat"} |= "please" |= "again" [1d]))`},

	"newest":           {expr: `{}`},
	"one_pod":          {expr: `{k8s_pod=TEXT}`},
	"namespace_errors": {expr: `{k8s_namespace=TEXT, level=~"error|fatal"}`},
	"exclude_noise":    {expr: "{service=\"ingress\"} != `\" 200 `"},
	"last_hour_search": {expr: `{} |~ "(?i)timeout"`, last: time.Hour},

	"volume":              {expr: `sum by (detected_level) (count_over_time({} [5m]))`, step: 5 * time.Minute},
	"errors_by_namespace": {expr: `sum by (k8s_namespace) (count_over_time({level=~"error|fatal"} [1h]))`, step: time.Hour},
	"noisiest_pods":       {expr: `topk(10, sum by (k8s_pod) (count_over_time({} [1d])))`},
	"parsed_status":       {expr: "sum by (code) (count_over_time({service=\"ingress\"} | pattern `<_>\" <code> <_>` [1d]))"},
	"top_clients":         {expr: `topk(10, sum by (ip) (count_over_time({service="ingress"} | pattern "<ip> <_>" [1d])))`},
	"json_in_text":        {expr: `sum by (currency) (count_over_time({service="audit"} | json | amount > 500 | __error__="" [1d]))`},
}

var firstText, firstKey = regexp.MustCompile(`"[^"]*"`), regexp.MustCompile(`attr\.[\w.]+`)

// total is how many lines an answer has, or has counted.
func total(frames data.Frames) (lines float64) {
	for _, frame := range frames {
		if frame.Meta.Type == data.FrameTypeLogLines {
			lines += float64(frame.Rows())
		}
		for _, field := range frame.Fields {
			for i := 0; i < field.Len() && field.Type().Numeric(); i++ {
				if n := must(field.FloatAt(i)); !math.IsNaN(n) {
					lines += n
				}
			}
		}
	}
	return lines
}

// BenchmarkFleet runs each query in the two languages by turns, through the plugin as the fleet's benchmark does, and reports their median times.
func BenchmarkFleet(b *testing.B) {
	if *fleetLake == "" {
		b.Skip("give -corpus and -lake")
	}
	var fleet struct {
		From, To time.Time
		Queries  []struct{ Name, DSL string }
	}
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(*fleetCorpus, "queries.json"))), &fleet))
	plugin := must(pluginhost.Start(pluginhost.Options{AllowedPaths: []string{*fleetLake}}))
	defer plugin.Close()
	source := plugin.Datasource(pluginhost.JSON{"lake": *fleetLake, "resultCache": false}, nil)
	for _, original := range fleet.Queries {
		said, ok := fleetQueries[original.Name]
		if !ok {
			continue
		}
		key := strings.ReplaceAll(strings.TrimPrefix(firstKey.FindString(original.DSL), "attr."), ".", "_")
		expr := strings.NewReplacer("TEXT", firstText.FindString(original.DSL), "KEY", key).Replace(said.expr)
		queries, from := [2]pluginhost.JSON{{"expr": original.DSL}, {"expr": expr, "queryType": "instant"}}, [2]time.Time{fleet.From, fleet.From.Add(said.step)}
		if said.step > 0 {
			queries[1]["queryType"], queries[1]["step"] = "range", said.step.String()
		} else if said.last > 0 {
			from[1] = fleet.To.Add(-said.last)
		}
		b.Run(original.Name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				var totals [2]float64
				for i, query := range queries {
					started := time.Now()
					frames := must(source.Query(b.Context(), from[i], fleet.To, query))
					times[i] = append(times[i], time.Since(started))
					totals[i] = total(frames)
				}
				if totals[0] != totals[1] {
					b.Fatalf("%s gives %v, and LogQL %v", original.DSL, totals[0], totals[1])
				}
			}
			median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() * 1e3 }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), "own-ms")
			b.ReportMetric(median(1), "logql-ms")
			b.ReportMetric(median(1)/median(0), "ratio")
		})
	}
}
