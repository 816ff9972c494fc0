// Package stamp reads timestamps as logs spell them. A date that could mean two
// different days is reported as ambiguous, never guessed.
package stamp

import (
	"math"
	"strings"
	"time"
)

// Status says what became of a search for a time.
type Status uint8

// The outcomes of Parse and Find.
const (
	Missing Status = iota
	Found
	AmbiguousDate // as in 01/02/2024
	AmbiguousZone // as in CST
	OutOfRange    // beyond int64 nanoseconds: before 1678 or after 2261
)

// Match is a time and where it stands in the text.
type Match struct {
	Nanos      int64 // Unix nanoseconds, when Found
	Start, End int
	Status     Status
}

// Parser reads the times of one file, in order. It remembers what earlier lines
// settled; a copy of it can look ahead without disturbing that.
type Parser struct {
	Layout Layout         // empty for the usual spellings
	Zone   *time.Location // of times that name none; nil is UTC
	Year   int            // of the first date that has none; 0 is the latest not after Now
	Now    time.Time

	order     dateOrder
	lastMonth int
	newYears  int  // how often dates without a year have gone from December to January
	leading   bool // some line began with its time
}

// A line's own time stands near its start. A later one is part of the message.
const (
	searchBytes = 256
	searchWords = 6
)

// Parse reads text that is a time and nothing else, such as a field's value.
func (p *Parser) Parse(text string) Match {
	if p.Layout == "" && len(text) >= len("2006-01-02T15:04:05Z") && text[10] == 'T' && text[len(text)-1] == 'Z' {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return matchOf(t, 0, len(text))
		}
	}
	text = strings.TrimSpace(PlainSpaces(text))
	c := cursor{text: text}
	if p.Layout != "" {
		if c.layout(string(p.Layout)) && c.done() {
			return p.resolve(&c, 0)
		}
		return Match{}
	}
	if c.usual(true) && c.done() {
		return p.resolve(&c, 0)
	}
	if c = (cursor{text: text}); c.epoch() && c.done() {
		return p.resolve(&c, 0)
	}
	return Match{}
}

// PlainSpaces prepares for Find text that was copied from a web page, with no-break spaces.
func PlainSpaces(text string) string { return strings.ReplaceAll(text, "\u00a0", " ") }

// Find reads the time at which a line of text was written.
func (p *Parser) Find(line string) Match {
	words := 0
	for i := 0; i < min(len(line), searchBytes) && (words < searchWords || p.Layout != ""); i++ {
		if i > 0 && isSpace(line[i]) && !isSpace(line[i-1]) {
			words++
		}
		if !p.mayStart(line, i) {
			continue
		}
		if c, ok := p.readAt(line, i, words == 0); ok {
			if m := p.resolve(&c, i); m.Status != Missing {
				p.leading = p.leading || words == 0
				return m
			}
		}
	}
	return Match{}
}

func (p *Parser) mayStart(line string, i int) bool {
	switch {
	case i == 0:
		return true
	case p.Layout != "":
		return !isDigit(line[i-1]) && !isLetter(line[i-1])
	case line[i-1] == ' ':
		// Where lines begin with their time, one that follows a word is prose: "valid until 2030-…".
		return !p.leading || i < 2 || line[i-2] < 'a' || line[i-2] > 'z'
	case line[i-1] == 'm':
		return i >= 4 && strings.Contains(line[max(0, i-12):i], "\x1b[") // the end of a colour
	default:
		return !isDigit(line[i-1]) && !isLetter(line[i-1]) && strings.IndexByte("\t[(<>\"'=|,;", line[i-1]) >= 0
	}
}

func (p *Parser) readAt(line string, i int, firstWord bool) (cursor, bool) {
	c := cursor{text: line, at: i}
	if p.Layout != "" {
		return c, c.layout(string(p.Layout)) && !isDigit(c.peek())
	}
	if c.usual(false) {
		return c, true
	}
	c = cursor{text: line, at: i}
	return c, firstWord && i <= 1 && c.recentEpoch()
}

// Learn takes from text that lies ahead whether days or months come first.
func (p *Parser) Learn(text string) {
	ahead := *p
	ahead.Find(PlainSpaces(text))
	p.order = ahead.order
}

// Continue carries on after a line of that time, read earlier.
func (p *Parser) Continue(nanos int64) {
	t := time.Unix(0, nanos).In(p.zone())
	if p.Year != 0 && t.Year() >= p.Year {
		p.newYears, p.lastMonth = t.Year()-p.Year, int(t.Month())
	}
}

func (p *Parser) zone() *time.Location {
	if p.Zone == nil {
		return time.UTC
	}
	return p.Zone
}

// resolve turns what a cursor read into an instant.
func (p *Parser) resolve(c *cursor, start int) Match {
	unread := func(status Status) Match { return Match{Start: start, End: c.at, Status: status} }
	switch {
	case c.isEpoch:
		return matchOf(time.Unix(c.seconds, int64(c.nanos)), start, c.at)
	case c.shortDate, c.eitherOrder && !p.order.settle(c):
		return unread(AmbiguousDate)
	case c.vagueZone && p.Zone == nil:
		return unread(AmbiguousZone)
	}
	year := c.year
	if !c.hasYear {
		year = p.yearOf(c)
	}
	if !c.existsIn(year) {
		return Match{}
	}
	return matchOf(c.instant(year, p.zone()), start, c.at)
}

func (p *Parser) yearOf(c *cursor) int {
	if p.Year == 0 {
		// A clock in another zone runs up to 14 hours ahead of UTC.
		latest := p.Now.Add(14 * time.Hour)
		year := latest.Year() + 1
		for year > latest.Year()-8 && (!c.existsIn(year) || c.instant(year, p.zone()).After(latest)) {
			year--
		}
		return year
	}
	const turn = 9 // months: a longer step is a short one across New Year
	switch {
	case p.lastMonth-c.month >= turn:
		p.newYears++
	case c.month-p.lastMonth >= turn && p.newYears > 0:
		p.newYears--
	}
	p.lastMonth = c.month
	return p.Year + p.newYears
}

func matchOf(t time.Time, start, end int) Match {
	const limit = math.MaxInt64 / int64(time.Second)
	if seconds := t.Unix(); seconds >= limit || seconds <= -limit {
		return Match{Start: start, End: end, Status: OutOfRange}
	}
	return Match{Nanos: t.UnixNano(), Start: start, End: end, Status: Found}
}

// dateOrder is what a file's dates have shown: 13/02 puts the day first, 02/13 the month.
type dateOrder struct{ dayFirst, monthFirst bool }

// settle puts a date that was read month first in order, if there is only one way to.
func (o *dateOrder) settle(c *cursor) bool {
	switch {
	case c.month > 12:
		o.dayFirst = true
	case c.day > 12:
		o.monthFirst = true
		return true
	case o.dayFirst == o.monthFirst:
		return c.day == c.month
	case o.monthFirst:
		return true
	}
	c.day, c.month = c.month, c.day
	return true
}
