package plugin_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/tests/host"
)

func TestALineCarriesItsFields(t *testing.T) {
	const trace = "0af7651916cd43dd8448eb211c80319c"
	at := noon.Add(123456789)
	l := newLake(t, line(at, "disk sda is full", "level", "warn", "trace_id", trace, "path", `C:\é "x"`, "status", 507))
	frame := l.frames(object{"expr": `"disk"`})[0]

	equal(t, "time", host.Values[time.Time](frame, "timestamp")[0].UTC(), at)
	equal(t, "severity", host.Values[string](frame, "severity"), []string{"warning"})
	var labels map[string]string
	equal(t, "labels", json.Unmarshal(host.Values[json.RawMessage](frame, "labels")[0], &labels), nil)
	for name, want := range map[string]string{"service": "api", "trace_id": trace, "attr.path": `C:\é "x"`, "attr.status": "507"} {
		equal(t, name, labels[name], want)
	}
	custom := must(host.CustomOf(frame))
	equal(t, "search words", custom.SearchWords, []string{"disk"})
	equal(t, "newest", custom.Newest, at)
	equal(t, "has an explanation", len(custom.Explain) > 0, true)
	equal(t, "an empty answer", l.bodies(object{"expr": `"never written"`}), []string{})
}

func TestPagingLosesNoRowInATie(t *testing.T) {
	// Half share a timestamp, and the rest only its millisecond.
	l := newLake(t, repeat(250, func(i int) object {
		return line(noon.Add(time.Minute+time.Duration(max(i-125, 0))), fmt.Sprintf("%s %d", []string{"job done", "retrying the upload"}[i%2], i))
	})...)
	for _, direction := range []string{"backward", "forward"} {
		model := object{"maxLines": 100, "direction": direction}
		var numbers, want []string
		for page := range 3 {
			// Grafana moves the range's end to the last row's millisecond.
			frame := must(l.Query(t.Context(), noon, noon.Add(time.Minute), model))[0]
			for _, body := range host.Values[string](frame, "body") {
				numbers, want = append(numbers, body[strings.LastIndex(body, " ")+1:]), append(want, fmt.Sprint(len(want)))
			}
			model["after"] = must(host.CustomOf(frame)).Next
			equal(t, "there is a next page", model["after"] != "", page < 2)
			equal(t, "a notice names the tie", strings.Contains(noticesOf(frame), "millisecond"), page < 2)
		}
		if direction == "backward" {
			slices.Reverse(numbers)
		}
		equal(t, "lines", len(numbers), 250)
		equal(t, direction, numbers, want)
	}
}

func TestContextIsExactOnTiesAndAfterCompaction(t *testing.T) {
	l := newLake(t)
	for _, body := range []string{"a opened the file", "b", "c opened the file", "d is 4", "e"} {
		l.add("default", line(noon, body))
	}
	id := host.Values[string](l.frames(object{"expr": `"c opened"`})[0], "id")[0]
	check := func() {
		equal(t, "before", l.bodies(object{"after": id}), []string{"b", "a opened the file"})
		equal(t, "after", l.bodies(object{"after": id, "direction": "forward"}), []string{"d is 4", "e"})
	}
	check()
	winnow(t, nil, "compact", "--lake", l.dir)
	equal(t, "files after compaction", must(host.CustomOf(l.frames(object{})[0])).Stats.FilesTotal, 1)
	check()
}

func TestVolumeCountsEveryRowInTheRange(t *testing.T) {
	l := newLake(t, repeat(6000, func(i int) object {
		return line(noon.Add(time.Duration(i)*600*time.Millisecond), fmt.Sprint("request ", i), "level", []string{"info", "error"}[i%2])
	})...)
	got := series(l.frames(object{"expr": `"request" | limit 100 # newest`, "maxLines": 100, "derive": "volume", "intervalMs": 60_000}))
	fifties := slices.Repeat([]any{50.0}, 60)
	equal(t, "volume", got, map[string][]any{"level=info": fifties, "level=error": fifties})

	sample := l.bodies(object{"expr": `severity == error | count by service | where count > 1`, "derive": "sample", "maxLines": 2})
	equal(t, "sample", sample, []string{"request 5999", "request 5997"})
}

func TestClickToFilterComparesTextAndKeepsAbsentValues(t *testing.T) {
	l := newLake(t, line(noon, "padded", "shop.id", "007"), line(noon, "plain", "shop.id", "7", "level", "warn"), line(noon, "absent"))
	for _, c := range []struct {
		filter object
		want   string
	}{
		{object{"key": "attr.shop.id", "operator": "=", "value": "007"}, "padded"},
		{object{"key": "attr.shop.id", "operator": "!=", "value": "007"}, "absent plain"},
		{object{"key": "attr.shop.id", "operator": "=|", "values": []string{"7", "8"}}, "plain"},
		{object{"key": "attr.shop.id", "operator": "!=|", "values": []string{"7", "8"}}, "absent padded"},
		{object{"key": "attr.shop.id", "operator": "!~", "value": "^0"}, "absent plain"},
		{object{"key": "attr.shop.id", "operator": ">", "value": "6"}, "plain padded"},
		{object{"key": "body", "operator": "!contains", "value": "pla"}, "absent padded"},
		{object{"key": "level", "operator": "=", "value": "warning"}, "plain"},
	} {
		for _, list := range []string{"filters", "adhocFilters"} {
			for _, noPrune := range []bool{false, true} {
				got := l.bodies(object{"expr": `"p" or "b"`, list: []object{c.filter}, "noPrune": noPrune})
				equal(t, fmt.Sprint(c.filter), strings.Join(got, " "), c.want)
			}
		}
	}
}

func TestEveryLabelOfALineCanBeFilteredOn(t *testing.T) {
	l := newLake(t, line(noon, "user 1 left", "a b", `"`, "ok", true, "ms", 1.5, "trace_id", strings.Repeat("ab", 16), "span_id", strings.Repeat("cd", 8)))
	var labels map[string]string
	equal(t, "labels", json.Unmarshal(host.Values[json.RawMessage](l.frames(object{})[0], "labels")[0], &labels), nil)
	for key, value := range labels {
		for operator, want := range map[string]int{"=": 1, "!=": 0} {
			equal(t, key+operator+value, len(l.bodies(object{"filters": []object{{"key": key, "operator": operator, "value": value}}})), want)
		}
	}
}

func TestAVariableIsOnlyEverAValue(t *testing.T) {
	const text = `can't open "C:\tmp" | retry`
	l := newLake(t, line(noon, "worker: "+text), line(noon, "can't open"), line(noon, "from web", "service", "web,eu"), line(noon, "from db", "service", "db"))
	for _, expr := range []string{`contains(body, $text)`, `"worker: ${text}"`} {
		equal(t, expr, l.bodies(object{"expr": expr, "params": object{"text": text}}), []string{"worker: " + text})
	}
	got := l.bodies(object{"expr": `service in ($services)`, "params": object{"services": []string{"api", "web,eu"}}})
	equal(t, "a list", got, []string{"from web", "can't open", "worker: " + text})
}

func TestOneBadByteSpoilsNothing(t *testing.T) {
	l := newLake(t)
	winnow(t, []byte("2026-01-05T12:00:01Z a\n2026-01-05T12:00:02Z b\xc0\n2026-01-05T12:00:03Z b\xc1\n"), "ingest", "--lake", l.dir, "-")

	equal(t, "lines", l.bodies(object{}), []string{"2026-01-05T12:00:03Z b\uFFFD", "2026-01-05T12:00:02Z b\uFFFD", "2026-01-05T12:00:01Z a"})
	equal(t, "stored bytes", len(l.bodies(object{"expr": `ends_with(body, "\xc0")`})), 1)
	equal(t, "groups", len(l.frames(object{"expr": `| count by extract(body, " (.*)")`})), 3)
	equal(t, "table", len(l.bodies(object{"expr": `| project body`})), 3)
	_, err := l.Query(t.Context(), noon, one, object{"expr": `cast(body as int) > 0 and ends_with(body, "\xc0")`})
	mentions(t, err, "cast")
}

func TestTraceLinksAndDerivedFields(t *testing.T) {
	trace := strings.Repeat("ab", 16)
	l := newLake(t, line(noon, "no link"), line(noon, "paid order 42", "trace_id", trace)).with(object{
		"traceDatasourceUid": "tempo",
		"derivedFields":      []object{{"name": "order", "regex": `order (\d+)`, "url": "https://shop.example/${__value.raw}"}},
	})
	frame := l.frames(object{})[0]
	equal(t, "traces", host.Values[string](frame, "trace_id"), []string{trace, ""})
	equal(t, "orders", host.Values[string](frame, "order"), []string{"42", ""})
	equal(t, "trace link", frame.Fields[5].Config.Links[0].Internal.DatasourceUID, "tempo")
	equal(t, "order link", frame.Fields[6].Config.Links[0].URL, "https://shop.example/${__value.raw}")
}
