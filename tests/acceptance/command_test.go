package acceptance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/host"
)

// winnow runs the command and writes its output to out.
func winnow(t testing.TB, out io.Writer, arguments ...string) {
	t.Helper()
	executable, err := host.BuildCLI()
	if err != nil {
		t.Fatal(err)
	}
	var complaint bytes.Buffer
	command := exec.CommandContext(t.Context(), executable, arguments...)
	command.Stdout, command.Stderr = out, &complaint
	if err := command.Run(); err != nil {
		t.Fatalf("winnow %q: %v\n%s", arguments, err, &complaint)
	}
}

// mining says how many of a lake's lines have a template, and how many templates those are.
func mining(t testing.TB, lake string) (lines, templates int) {
	t.Helper()
	var out bytes.Buffer
	winnow(t, &out, "query", "--lake", lake, "--output", "json", "template_id != 0 | count as lines, count_distinct(template_id) as templates")
	var answer struct {
		Rows []struct{ Lines, Templates int }
	}
	if err := json.Unmarshal(out.Bytes(), &answer); err != nil || len(answer.Rows) != 1 {
		t.Fatalf("%s: %v", &out, err)
	}
	return answer.Rows[0].Lines, answer.Rows[0].Templates
}

func TestLoghubReadsBackByteForByte(t *testing.T) {
	t.Parallel()
	var allMined, allTemplates int
	for path, lines := range loghub(t) {
		lake := t.TempDir()
		winnow(t, io.Discard, "ingest", "--lake", lake, path)
		var out strings.Builder
		winnow(t, &out, "query", "--lake", lake, "--output", "raw", "")
		// Lines come back in the order of their own times, which is not always the file's.
		got := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		slices.Sort(got)
		expect(t, path, got, slices.Sorted(slices.Values(lines))...)

		mined, templates := mining(t, lake)
		if mined*100 < len(lines)*95 {
			t.Errorf("%s: only %d of %d lines have a template", path, mined, len(lines))
		}
		allMined, allTemplates = allMined+mined, allTemplates+templates
	}
	t.Logf("%d lines in %d templates", allMined, allTemplates)
	if allMined < 10*allTemplates {
		t.Error("want ten or more lines to a template")
	}
}

var junk = map[string]func(dice) string{
	"random words": dice.words,
	"unique JSON": func(d dice) string {
		// The digit keeps a key from spelling a field's name, such as msg, which would become the body.
		return fmt.Sprintf(`{"%s1":%d,"%s2":%q}`, d.word(), d.Int32(), d.text(letters, 9), d.word())
	},
}

// A digest is the same for the same lines in any order.
type digest struct{ lines, sum uint64 }

var digestSeed = maphash.MakeSeed()

func (d *digest) add(line string) { d.lines, d.sum = d.lines+1, d.sum+maphash.String(digestSeed, line) }

// junkReadsBack ingests junk, reads it back page by page, and returns how many templates it made.
func junkReadsBack(t testing.TB, next func(dice) string, lines int, flags ...string) int {
	t.Helper()
	in, err := os.Create(filepath.Join(t.TempDir(), "junk.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	var written, read digest
	d, buffered := newDice(5), bufio.NewWriter(in)
	for range lines {
		line := next(d)
		written.add(line)
		fmt.Fprintln(buffered, line)
	}
	if err := buffered.Flush(); err != nil {
		t.Fatal(err)
	}
	l := newLake(t)
	winnow(t, io.Discard, slices.Concat([]string{"ingest", "--lake", l.URL}, flags, []string{in.Name()})...)
	for page := (engine.Request{MaxLines: lines / 30, BodiesOnly: true}); ; {
		result := l.run(page)
		for _, line := range result.Lines {
			read.add(line.Body)
			page.After = line.ID
		}
		if !result.Cut {
			break
		}
	}
	if read != written {
		t.Errorf("wrote %+v, read %+v", written, read)
	}
	_, templates := mining(t, l.URL)
	if templates > 3000 {
		t.Errorf("%d lines made %d templates", lines, templates)
	}
	return templates
}

func TestJunkReadsBack(t *testing.T) {
	t.Parallel()
	junkReadsBack(t, junk["random words"], 20_000)
	junkReadsBack(t, junk["unique JSON"], 20_000)
	junkReadsBack(t, junk["unique JSON"], 20_000, "--format", "text")
}

func BenchmarkTenMillionJunkLinesReadBack(b *testing.B) {
	for name, next := range junk {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(junkReadsBack(b, next, 10_000_000)), "templates")
			}
		})
	}
}
