// Package miner finds the templates of log lines, in the manner of Drain, with
// one configuration for every source. It does no I/O.
//
// A line is cut into atoms, and those that look like data are masked. The hash of
// what is left, the skeleton, leads straight to the template of nearly every
// line. A new skeleton is compared with clusters that have the same words in
// the same places, and either joins one, which may widen it, or founds its own.
// Versions are published only at the end of a batch.
package miner

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/winnow-logs/winnow/templates"
)

// Line is a mined line: Template renders it from Values, byte for byte.
type Line struct {
	Template *templates.Template // nil if the line's body must be kept
	Values   []string            // substrings of the line, one per slot; the caller may keep them
}

// Miner assigns lines to templates. It is not safe for concurrent use.
type Miner struct {
	bySkeleton  map[uint64]*cluster
	index       index
	active      []*cluster
	activeBytes int
	allowance   allowance
	sieve       sieve
	flooded     bool // the last batch was mostly junk
	lastID      uint64
	lastLine    uint64
	made        []*templates.Template

	skeleton []byte
	slab     []string

	// Of the batch in hand:
	owners    []*cluster // by line; nil for a line that is not mined
	fresh     []*cluster // founded in it, and not yet grouped
	sifted    []int      // lines that the sieve held back
	unsettled bool       // some line does not fit a published template
}

// New returns a miner that goes on from known, which is every stored version.
func New(known []*templates.Template) *Miner {
	m := &Miner{bySkeleton: map[uint64]*cluster{}, index: index{postings: map[uint64][]posting{}}}
	versions := (*templates.Set)(nil).With(known...).All()
	var newest []*templates.Template
	for i, t := range versions {
		if i+1 == len(versions) || versions[i+1].ID != t.ID {
			newest, m.lastID = append(newest, t), t.ID
		}
	}
	slices.SortStableFunc(newest, func(a, b *templates.Template) int { return cmp.Compare(a.Created, b.Created) })
	for _, t := range newest {
		text := masked(t, " ")
		m.lastLine++
		c := &cluster{form: formOfTemplate(t), spelt: t, published: t, lines: 1, size: len(text), lastLine: m.lastLine}
		m.bySkeleton[m.hash(text)] = c
		m.index.add(c)
		m.active, m.activeBytes = append(m.active, c), m.activeBytes+c.size
		m.retire()
	}
	return m
}

// TakeNew returns the versions made since the last call, oldest first.
func (m *Miner) TakeNew() []*templates.Template {
	made := m.made
	m.made = nil
	return made
}

// Mine sets out[i] for each lines[i]. A version is dated with the time, in
// Unix nanoseconds, of the first line that uses it. Larger batches give better
// templates and fewer versions.
func (m *Miner) Mine(lines []string, times []int64, out []Line) {
	m.owners = slices.Grow(m.owners[:0], len(lines))[:len(lines)]
	m.sifted, m.unsettled = m.sifted[:0], false
	for i, line := range lines {
		out[i] = m.take(i, line)
	}
	m.group()
	if m.flooded && !m.allowance.isFlood(min(m.lonely()*sieveSample, m.lonely()+len(m.sifted)), len(lines)) {
		m.flooded = false
		for _, i := range m.sifted {
			out[i] = m.take(i, lines[i])
		}
		m.group()
	}
	if m.unsettled {
		m.flooded = m.flooded || m.allowance.isFlood(m.lonely(), len(lines))
		m.assign(lines, times, out)
	}
	for i := range lines {
		if out[i].Template != nil {
			m.allowance.earn(1)
		}
	}
	m.retire()
}

// take counts the batch's line i into the cluster of its skeleton. Unless it
// leaves the batch unsettled, its result is final.
func (m *Miner) take(i int, line string) Line {
	m.owners[i] = nil
	if len(line) > maxLineBytes {
		return Line{}
	}
	m.lastLine++
	skeleton := m.hash(line)
	c := m.bySkeleton[skeleton]
	if c == nil && m.flooded && !m.sieve.passes(skeleton) {
		if c = m.recognise(line); c == nil {
			m.sifted = append(m.sifted, i)
			return Line{}
		}
	}
	if c == nil {
		if f := formOf(line); len(f.words) > 0 && len(f.words) <= maxWords && f.slots() <= templates.MaxSlots {
			c = &cluster{form: f, lines: 1, size: len(line), lastLine: m.lastLine}
			m.bySkeleton[skeleton], m.owners[i] = c, c
			m.fresh, m.unsettled = append(m.fresh, c), true
		}
		return Line{}
	}
	c = c.current()
	m.owners[i], c.lines, c.lastLine = c, c.lines+1, m.lastLine
	mined := m.cut(c.template(), line)
	if mined.Template == nil && c.widen(formOf(line)) {
		c.spelt = nil
	}
	if c.published == nil || mined.Template != c.published {
		m.unsettled = true
	}
	return mined
}

// recognise finds a template that a line fits as it is. In a flood, when few new
// skeletons are grouped, this keeps a known message mined whatever names its slots hold.
func (m *Miner) recognise(line string) *cluster {
	for c := range m.index.glance(line) {
		if c.published == nil {
			continue
		}
		if values, fits := c.published.AppendSplit(m.slab, line); fits && !slices.ContainsFunc(values, isVerdict) {
			return c
		}
	}
	return nil
}

func (m *Miner) hash(line string) uint64 {
	m.skeleton = appendSkeleton(m.skeleton[:0], line)
	return xxhash.Sum64(m.skeleton)
}

// lonely counts the batch's lines that are like no other.
func (m *Miner) lonely() int {
	n := 0
	for _, c := range m.owners {
		if c != nil && c.current().published == nil && c.current().lines < m.allowance.proof() {
			n++
		}
	}
	return n
}

// assign publishes what the batch has changed, and cuts the lines that this affects.
func (m *Miner) assign(lines []string, times []int64, out []Line) {
	for i, c := range m.owners {
		if c == nil {
			continue
		}
		c = c.current()
		if c.published == nil && !m.allowance.grant(c.lines, m.flooded) {
			out[i] = Line{}
			continue
		}
		if c.published == nil || c.spelt != c.published {
			m.publish(c, times[i])
		}
		if out[i].Template != c.published {
			out[i] = m.cut(c.published, lines[i])
		}
	}
}

func (m *Miner) publish(c *cluster, now int64) {
	t, old := c.form.template(), c.published
	switch {
	case old != nil && slices.Equal(t.Constants, old.Constants) && masked(t, " ") == masked(old, " "):
		c.spelt = old
		return
	case old != nil && renumber(t, old):
		t.Key = templates.Key{ID: old.ID, Version: old.Version + 1}
	default:
		m.lastID++
		t.Key = templates.Key{ID: m.lastID, Version: 1}
	}
	t.Created = now
	c.spelt, c.published = t, t
	m.made = append(m.made, t)
}

// cut splits line by t, or returns the zero Line.
func (m *Miner) cut(t *templates.Template, line string) Line {
	const slabValues = 4096
	if cap(m.slab) < len(t.Slots) {
		m.slab = make([]string, 0, slabValues)
	}
	values, ok := t.AppendSplit(m.slab, line)
	if !ok {
		return Line{}
	}
	m.slab = values[len(values):]
	return Line{Template: t, Values: slices.Clip(values)}
}
