package decode

import (
	"regexp"
	"strings"

	"github.com/winnow-logs/winnow/engine/ingest/internal/stamp"
)

// entry is the text of one record.
type entry struct {
	text       string
	more       []string // what later lines add, until framing ends
	envelope   *envelope
	start, end int // the bytes of input that it spans
	line       int // its first line, from 0 at the start of the input
}

// frame cuts text into entries, and returns those that are complete with the bytes they take.
func (d *Decoder) frame(format Format, text string, flush bool) ([]entry, int) {
	d.entries = d.entries[:0]
	var open int // where the first entry starts that later text may add to
	switch {
	case format == Docker || format == CRI:
		open = d.frameContained(format, text)
	case (format == JSON || format == OTLP) && d.survey.spansLines:
		open = d.frameDocuments(text, flush)
	default:
		open = d.frameLines(format, text)
	}
	if d.options.Multiline {
		open = min(open, d.joinContinuations(format, len(text)))
	}
	if flush {
		open = len(text)
	}
	// The streams of a container interleave, so an entry may reach past the start of a later one.
	complete := len(d.entries)
	for i := complete - 1; i >= 0; i-- {
		if e := &d.entries[i]; e.end > open {
			complete, open = i, min(open, e.start)
		} else {
			e.join()
		}
	}
	return d.entries[:complete], open
}

func (e *entry) join() {
	if e.more != nil {
		e.text, e.more = e.text+strings.Join(e.more, ""), nil
	}
}

func trimLineEnd(line string) string {
	if line, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

func isBlank(line string) bool { return line == "" || line[0] <= ' ' && strings.TrimSpace(line) == "" }

func (d *Decoder) frameLines(format Format, text string) int {
	start, number := 0, 0
	for whole := range strings.Lines(text) {
		if line := trimLineEnd(whole); format == Text || !isBlank(line) {
			d.entries = append(d.entries, entry{text: line, start: start, end: start + len(whole), line: number})
		}
		start += len(whole)
		number++
	}
	return len(text)
}

// frameContained unwraps a container's lines, and joins those that the runtime split.
func (d *Decoder) frameContained(format Format, text string) int {
	open := d.frameLines(format, text)
	unfinished := map[string]int{} // by stream
	joined := d.entries[:0]
	for _, e := range d.entries {
		if e.text, e.envelope = d.unwrap(format, e.text); e.envelope == nil {
			joined = append(joined, e)
			continue
		}
		i, continues := unfinished[e.envelope.stream]
		if continues {
			joined[i].more, joined[i].end = append(joined[i].more, e.text), e.end
		} else {
			i, joined = len(joined), append(joined, e)
		}
		if e.envelope.partial {
			unfinished[e.envelope.stream] = i
		} else {
			joined[i].join()
			delete(unfinished, e.envelope.stream)
		}
	}
	d.entries = joined
	for _, i := range unfinished {
		open = min(open, joined[i].start)
	}
	return open
}

// joinContinuations adds each line of a stack trace to the entry before it. It
// returns the start of the last entry, which the next line may still continue.
func (d *Decoder) joinContinuations(format Format, end int) int {
	joined := d.entries[:0]
	for _, e := range d.entries {
		if len(joined) == 0 || !d.continues(format, &joined[len(joined)-1], &e) {
			joined = append(joined, e)
			continue
		}
		last := &joined[len(joined)-1]
		last.more, last.end = append(append(last.more, "\n", e.text), e.more...), max(last.end, e.end)
	}
	if d.entries = joined; len(joined) == 0 {
		return end
	}
	return joined[len(joined)-1].start
}

// traceLine matches the lines of Java, Python, .NET, Node and Go stack traces.
var traceLine = regexp.MustCompile(`^(\s|$|Caused by: |Traceback \(|During handling of |The above exception |goroutine \d+ \[|created by |` +
	`[\w.$]+(Exception|Error|Throwable)(:|$)|[\w./*()\[\]-]+\.\w+\(.*\)$)`)

func (d *Decoder) continues(format Format, previous, e *entry) bool {
	switch {
	case (previous.envelope == nil) != (e.envelope == nil), e.envelope != nil && e.envelope.stream != previous.envelope.stream:
		return false
	case d.isRecord(format, previous), d.isRecord(format, e):
		return false
	case d.options.EntryStart != nil:
		return !d.options.EntryStart.MatchString(e.text)
	case startsWithAny(e.text, " \t"):
		return true
	}
	ahead := d.times
	if ahead.Find(stamp.PlainSpaces(e.text)).Status != stamp.Missing {
		return false
	}
	return ahead.Find(stamp.PlainSpaces(previous.text)).Status != stamp.Missing || traceLine.MatchString(e.text)
}

// isRecord reports whether an entry is structured, and so complete in itself.
func (d *Decoder) isRecord(format Format, e *entry) bool {
	d.fields = d.fields[:0]
	if format == Logfmt {
		return d.readLogfmt(e.text)
	}
	return format != Text && strings.HasPrefix(e.text, "{") && d.readJSON(e.text)
}
