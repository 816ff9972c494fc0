package native

import (
	"cmp"
	"context"
	"slices"

	"github.com/winnow-logs/winnow/engine/internal/layout"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/templates/miner"
)

const (
	batchRows   = 16384
	batchWeight = 16 << 20
	// encodingWeight lets two usual groups be encoded at once, but only one of the heaviest.
	encodingWeight = groupWeight * 7 / 4
	encoders       = 2
)

// pipeline turns batches of records into uploaded files. It mines on the
// calling goroutine, while earlier groups are encoded on others.
type pipeline struct {
	*packer
	miner     *miner.Miner
	sequencer layout.Sequencer
	counts    Counts

	lines []string
	times []int64
	mined []miner.Line

	rows     []layout.Row // of the next group, whatever their days
	weight   int64
	scale    scale
	encoding []*encoding // oldest first
}

type encoding struct {
	done   chan struct{}
	rows   []layout.Row
	weight int64
	groups []group
	err    error
}

func (p *pipeline) add(ctx context.Context, batch []record.Record) error {
	mined := p.mine(batch)
	defer clear(mined)
	for i := range batch {
		row := layout.Row{Record: batch[i], Sequence: p.sequencer.Next(batch[i].Time)}
		if row.BodyKind == record.StringBody {
			row.Template, row.Values = mined[0].Template, mined[0].Values
			mined = mined[1:]
		}
		if row.Template != nil {
			p.counts.Templated++
		} else {
			p.counts.Kept++
		}
		weight := p.scale.weigh(&row.Record)
		if len(p.rows) == p.store.options.GroupRows || p.weight+weight > groupWeight {
			if err := p.cut(ctx); err != nil {
				return err
			}
		}
		if len(p.rows) == cap(p.rows) {
			// Left to append, a group's rows would be copied five times over.
			p.rows = slices.Grow(p.rows, min(max(len(batch)-i, 3*len(p.rows)), p.store.options.GroupRows-len(p.rows)))
		}
		p.rows, p.weight = append(p.rows, row), p.weight+weight
	}
	return nil
}

// mine returns a line for each string body.
func (p *pipeline) mine(batch []record.Record) []miner.Line {
	p.lines, p.times = p.lines[:0], p.times[:0]
	for i := range batch {
		if r := &batch[i]; r.BodyKind == record.StringBody {
			p.lines, p.times = append(p.lines, r.Body), append(p.times, r.Time)
		}
	}
	p.mined = slices.Grow(p.mined[:0], len(p.lines))[:len(p.lines)]
	p.miner.Mine(p.lines, p.times, p.mined)
	clear(p.lines)
	return p.mined
}

// cut starts to encode the gathered rows, once there is room.
func (p *pipeline) cut(ctx context.Context) error {
	if len(p.rows) == 0 {
		return nil
	}
	e := &encoding{done: make(chan struct{}), rows: p.rows, weight: p.weight}
	p.rows, p.weight, p.scale = nil, 0, scale{}
	for len(p.encoding) == encoders || len(p.encoding) > 0 && (p.encoding[0].isDone() || p.encoding[0].weight+e.weight > encodingWeight) {
		p.rows = p.encoding[0].rows[:0]
		if err := p.collect(ctx); err != nil {
			return err
		}
	}
	p.encoding = append(p.encoding, e)
	go e.run(p.store.options)
	return nil
}

func (e *encoding) isDone() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// run makes a group for each day among the rows.
func (e *encoding) run(o Options) {
	defer close(e.done)
	defer clear(e.rows)
	day := dayOf(e.rows[0].Time)
	if slices.ContainsFunc(e.rows, func(r layout.Row) bool { return dayOf(r.Time) != day }) {
		slices.SortFunc(e.rows, byTime)
	}
	for rows := e.rows; len(rows) > 0 && e.err == nil; {
		n := 1
		for n < len(rows) && dayOf(rows[n].Time) == dayOf(rows[0].Time) {
			n++
		}
		var g group
		g, e.err = encodeGroup(rows[:n], o)
		e.groups, rows = append(e.groups, g), rows[n:]
	}
}

func byTime(a, b layout.Row) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Sequence, b.Sequence))
}

// collect waits for the oldest encoding and packs its groups.
func (p *pipeline) collect(ctx context.Context) error {
	e := p.encoding[0]
	p.encoding = slices.Delete(p.encoding, 0, 1)
	<-e.done
	for _, g := range e.groups {
		if e.err == nil {
			e.err = p.packer.add(ctx, g)
		}
	}
	return e.err
}

// drain uploads every row that was added.
func (p *pipeline) drain(ctx context.Context) error {
	err := p.cut(ctx)
	for err == nil && len(p.encoding) > 0 {
		err = p.collect(ctx)
	}
	if err != nil {
		return err
	}
	p.rows = nil // an idle tenant should hold no buffer
	return p.flush(ctx)
}
