package decode

import (
	"regexp"
	"slices"
	"strings"
)

// surveyLines is how much of a file decides its format and its order of day and month.
const surveyLines = 1000

// survey is what the first lines of a file look like.
type survey struct {
	next       int64 // the first line not yet seen
	lines      int   // those that voted
	votes      map[Format]int
	first      Format // of the first line
	spansLines bool   // JSON objects are indented, or stand in an array
}

var (
	documentStart = regexp.MustCompile(`^\s*(\[\s*\{\s*"|\{[ \t]*\r?\n\s*"[^"\n]*"\s*:)`)
	otlpStart     = regexp.MustCompile(`^[\s\[]*\{\s*"resource(Logs|_logs)"\s*:`)
)

// Survey looks at text, which starts after so many lines of the file, without decoding it.
func (d *Decoder) Survey(text string, line int64) {
	s := &d.survey
	if s.next >= surveyLines {
		return
	}
	if s.lines == 0 && documentStart.MatchString(text) {
		s.spansLines, s.first = true, JSON
		if otlpStart.MatchString(text) {
			s.first = OTLP
		}
	}
	for whole := range strings.Lines(text) {
		if line++; line <= s.next {
			continue
		}
		if s.next = line; !isBlank(whole) {
			d.vote(trimLineEnd(whole))
		}
		if s.next >= surveyLines {
			return
		}
	}
}

func (d *Decoder) vote(line string) {
	s := &d.survey
	format := d.formatOf(line)
	if s.votes == nil {
		s.votes = map[Format]int{}
	}
	if s.first == "" {
		s.first = format
	}
	s.lines++
	s.votes[format]++
	if format == Text {
		d.times.Learn(line)
		return
	}
	for _, f := range d.fields {
		if d.names.lookup(f.key).role == timeRole {
			d.times.Learn(f.text)
		}
	}
}

// formatOf is the format that one line is in. It leaves the line's fields in d.fields.
func (d *Decoder) formatOf(line string) Format {
	d.fields = d.fields[:0]
	if _, e := unwrapCRI(line); e != nil {
		return CRI
	}
	if otlpStart.MatchString(line) {
		return OTLP
	}
	if _, e := d.unwrapDocker(line); e != nil {
		return Docker
	}
	if d.fields = d.fields[:0]; d.readJSON(line) {
		return JSON
	}
	// Pairs alone are common in plain text. Logfmt also names a time, a level or a message.
	hasRole := func(f field) bool {
		r := d.names.lookup(f.key).role
		return r == timeRole || r == levelRole || r == messageRole
	}
	if d.fields = d.fields[:0]; d.readLogfmt(line) && len(d.fields) > 1 && slices.ContainsFunc(d.fields, hasRole) {
		return Logfmt
	}
	return Text
}

// Format is the format that was asked for, or else the one that half of the
// first lines are in. If the file begins in it a tenth is enough, so that a
// long stack trace does not outvote the records around it.
func (d *Decoder) Format() Format {
	s := &d.survey
	if d.options.Format != Auto {
		return d.options.Format
	}
	if s.spansLines {
		return s.first
	}
	best := JSON
	for _, format := range []Format{Logfmt, Docker, CRI, OTLP} {
		if s.votes[format] > s.votes[best] {
			best = format
		}
	}
	if votes := s.votes[best]; votes > 0 && (2*votes >= s.lines || best == s.first && 10*votes >= s.lines) {
		return best
	}
	return Text
}
