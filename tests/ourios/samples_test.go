package ourios

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/s3"
	"github.com/winnow-logs/winnow/tests/shared"
)

// sample is one tenant of a lake that a real server wrote.
type sample struct {
	tenant
	dir, name string
	sent      []sent // by time, then arrival
	stride    int    // on S3, where queries are slower, long loops take every nth case
}

// onDiskAndS3 runs a test on each tenant of the lakes, as they are and copied to S3.
func onDiskAndS3(t *testing.T, lakes []string, test func(*testing.T, sample)) {
	for _, lake := range lakes {
		dir := shared.Dir(t, "ourios", lake)
		server := s3.Start(t)
		server.CopyDir(filepath.Join(dir, "lake"), "lake")
		for _, file := range must(os.ReadDir(filepath.Join(dir, "sent")))(t) {
			s := sample{dir: dir, sent: readSent(t, filepath.Join(dir, "sent", file.Name()))}
			s.name = must(url.PathUnescape(strings.TrimSuffix(file.Name(), ".jsonl")))(t)
			slices.SortStableFunc(s.sent, func(a, b sent) int { return cmp.Compare(a.time, b.time) })
			t.Run(lake+"/"+s.name+"/disk", func(t *testing.T) {
				s.tenant, s.stride = open(t, engine.Options{Lake: filepath.Join(dir, "lake"), Tenant: s.name}), 1
				test(t, s)
			})
			t.Run(lake+"/"+s.name+"/s3", func(t *testing.T) {
				s.tenant = open(t, engine.Options{Lake: server.URL("lake"), Tenant: s.name, S3: server.Options()})
				if len(s.sent) > 1000 && os.Getenv("WINNOW_TEST_THOROUGH") == "" {
					s.stride = 20
				}
				test(t, s)
			})
		}
	}
}

var soundLakes = []string{"loghub", "edge-cases", "compacted"}

func TestEverythingReadsBackAsSent(t *testing.T) {
	onDiskAndS3(t, soundLakes, func(t *testing.T, s sample) {
		result := s.ask(engine.Request{Oldest: true})
		if len(result.Lines) != len(s.sent) {
			t.Fatalf("%d lines, want %d", len(result.Lines), len(s.sent))
		}
		ids := map[string]bool{}
		for i, got := range result.Lines {
			labels, want := map[string]string{}, s.sent[i]
			for _, label := range got.Labels {
				labels[label.Name] = label.Value
			}
			delete(labels, "template_id")
			if got.Time != want.time || got.Body != want.body || got.NoBody != want.noBody || got.Severity != want.severity ||
				got.Service != want.labels["service"] || !maps.Equal(labels, want.labels) {
				t.Fatalf("line %d:\n got %+v\nwant %+v", i, got, want)
			}
			ids[got.ID] = true
		}
		if len(ids) != len(s.sent) {
			t.Errorf("%d ids for %d lines", len(ids), len(s.sent))
		}
		if newest := s.sent[len(s.sent)-1].time; result.Newest.UnixNano() != newest {
			t.Errorf("the newest row is at %d, want %d", result.Newest.UnixNano(), newest)
		}
		if wantNotice := filepath.Base(s.dir) == "compacted"; (len(result.Notices) > 0) != wantNotice {
			t.Errorf("notices: %v", result.Notices)
		}
	})
}

// Filters and groups read columns, which is other code than that which reads whole lines.
func TestEveryFieldGroupsAsSent(t *testing.T) {
	onDiskAndS3(t, soundLakes, func(t *testing.T, s sample) {
		fields := map[string]bool{}
		for _, record := range s.sent {
			for name := range record.labels {
				fields[name] = name != "observed_ts"
			}
		}
		for field, isText := range fields {
			if !isText {
				continue
			}
			want, got := map[any]int64{}, map[any]int64{}
			for _, record := range s.sent {
				if value, ok := record.labels[field]; ok {
					want[value]++
				} else {
					want[nil]++
				}
			}
			table := s.ask(engine.Request{Expr: "| count by cast(" + field + " as string) as value | sort value"}).Columns
			for i, value := range table[0].Values {
				got[value] = table[1].Values[i].(int64)
			}
			if !maps.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", field, got, want)
			}
		}
	})
}

func TestEqualityFindsEveryLine(t *testing.T) {
	t.Parallel()
	onDiskAndS3(t, soundLakes, func(t *testing.T, s sample) {
		counts := map[string]int{}
		for _, record := range s.sent {
			if !record.structured && !record.noBody {
				counts[record.body]++
			}
		}
		for i, line := range slices.Sorted(maps.Keys(counts)) {
			if i%s.stride != 0 {
				continue
			}
			found := rows(must(s.try(engine.Request{Expr: "body == $line", Params: map[string]any{"line": line}, BodiesOnly: true}))(t))
			if !slices.Equal(found, slices.Repeat([]string{line}, counts[line])) {
				t.Fatalf("%q: found %q, want it %d times", line, found, counts[line])
			}
		}
	})
}

func TestRandomTextPredicates(t *testing.T) {
	t.Parallel()
	onDiskAndS3(t, soundLakes, func(t *testing.T, s sample) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 200 / min(s.stride, 4) {
			expr, needle, passes := randomPredicate(random, []rune(s.sent[random.IntN(len(s.sent))].body))
			negated := random.IntN(4) == 0
			if negated {
				expr = "not (" + expr + ")"
			}
			var want []string
			for _, record := range s.sent {
				if !record.noBody && passes(record.body) != negated {
					want = append(want, record.body)
				}
			}
			got := rows(s.ask(engine.Request{Expr: expr, Params: map[string]any{"needle": needle}, Oldest: true, BodiesOnly: true}))
			if !slices.Equal(got, want) {
				t.Fatalf("%s with %q: %d lines, want %d", expr, needle, len(got), len(want))
			}
		}
	})
}

func randomPredicate(random *rand.Rand, line []rune) (expr, needle string, passes func(string) bool) {
	start := random.IntN(len(line) + 1)
	end := min(len(line), start+random.IntN(25))
	if needle = string(line[start:end]); random.IntN(6) == 0 { // a near miss
		needle = strings.NewReplacer(" ", "  ", "1", "2").Replace(needle)
	}
	switch random.IntN(6) {
	case 0:
		return "starts_with(body, $needle)", string(line[:end]), func(body string) bool { return strings.HasPrefix(body, string(line[:end])) }
	case 1:
		return "ends_with(body, $needle)", string(line[start:]), func(body string) bool { return strings.HasSuffix(body, string(line[start:])) }
	case 2:
		lower := strings.ToLower(needle)
		return "icontains(body, $needle)", strings.ToUpper(needle), func(body string) bool { return strings.Contains(strings.ToLower(body), lower) }
	case 3:
		regex := strings.NewReplacer("0", `\d`, " ", `\s+`, "e", "(e|x)", "t", ".").Replace(regexp.QuoteMeta(needle))
		return "body =~ $needle", regex, regexp.MustCompile(regex).MatchString
	default:
		return "contains(body, $needle)", needle, func(body string) bool { return strings.Contains(body, needle) }
	}
}

func TestAnswers(t *testing.T) {
	onDiskAndS3(t, append(slices.Clip(soundLakes), "reused-ids"), func(t *testing.T, s sample) {
		var answers []struct {
			Tenant, Query string
			Matches       int64
		}
		succeed(t, json.Unmarshal(must(os.ReadFile(filepath.Join(s.dir, "answers.json")))(t), &answers))
		for _, answer := range answers {
			if answer.Tenant != s.name {
				continue
			}
			if filepath.Base(s.dir) == "reused-ids" && answer.Query != "true" {
				s.refuses(answer.Query+" | count", "reused", "template 1 v1")
			} else if got := s.ask(engine.Request{Expr: answer.Query + " | count"}).Columns[0].Values[0]; got != answer.Matches {
				t.Errorf("%.100s: got %v, want %d", answer.Query, got, answer.Matches)
			}
		}
	})
}
