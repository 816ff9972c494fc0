package native

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/layout"
	"github.com/winnow-logs/winnow/templates"
)

// errOvertaken says that someone else dealt with the same files first.
var errOvertaken = errors.New("the files were replaced meanwhile")

// merge rewrites files of one day in order of time, and commits the exchange.
func (s *Store) merge(ctx context.Context, inputs []file, set *templates.Set) ([]file, error) {
	m := merger{packer: newPacker(s)}
	err := m.run(ctx, inputs, set)
	if err == nil {
		err = s.replace(ctx, inputs, m.uploaded)
	}
	if err != nil {
		s.abandon(ctx, m.uploaded, err)
		return nil, err
	}
	return m.uploaded, nil
}

// replace commits added files in the place of old ones, unless one of those is gone.
func (s *Store) replace(ctx context.Context, old, added []file) error {
	_, err := s.change(ctx, func(present *state) (*commit, error) {
		c := &commit{Add: added}
		for _, f := range old {
			if !present.has(f.Key) {
				return nil, errOvertaken
			}
			c.Retire = append(c.Retire, retiredFile{f.Key, s.options.Now().UnixNano()})
		}
		return c, nil
	})
	return err
}

// merger reads groups in order of their earliest time, and writes a group as
// soon as no unread row can belong in it. Where so many groups overlap that it
// would hold more than two groups' worth, it writes early: then groups overlap
// still, which costs a query time and changes no answer.
type merger struct {
	*packer
	rows   []layout.Row
	weight int64
}

type mergeInput struct {
	lake.Group
	file file
}

func (m *merger) run(ctx context.Context, files []file, set *templates.Set) error {
	inputs, err := m.open(ctx, files, set)
	if err != nil {
		return err
	}
	for i, input := range inputs {
		rows, err := layout.ReadGroup(ctx, input.Group)
		if err != nil {
			return blame(ctx, input.file, err)
		}
		m.rows, m.weight = append(m.rows, rows...), m.weight+weighRows(rows)
		unread := int64(math.MaxInt64)
		if i+1 < len(inputs) {
			unread = inputs[i+1].Extent().MinTime
		}
		if err := m.write(ctx, unread, i+1 == len(inputs)); err != nil {
			return err
		}
	}
	return m.flush(ctx)
}

func (m *merger) open(ctx context.Context, files []file, set *templates.Set) ([]mergeInput, error) {
	c := cache.New(fetchCacheBytes)
	groups := make([][]lake.Group, len(files))
	err := inParallel(len(files), func(i int) (err error) {
		groups[i], err = m.store.fetchGroups(ctx, files[i], set, c)
		return err
	})
	var inputs []mergeInput
	for i, f := range files {
		for _, g := range groups[i] {
			inputs = append(inputs, mergeInput{g, f})
		}
	}
	slices.SortStableFunc(inputs, func(a, b mergeInput) int { return cmp.Compare(a.Extent().MinTime, b.Extent().MinTime) })
	return inputs, err
}

// write encodes the groups that are ready, given the earliest time not yet read.
func (m *merger) write(ctx context.Context, unread int64, last bool) error {
	o := m.store.options
	held := func() float64 { return o.fill(file{Rows: int64(len(m.rows)), Weight: m.weight}) }
	if !last && (held() < 1 || held() < 2 && !m.ready(unread)) {
		return nil
	}
	slices.SortFunc(m.rows, byTime)
	for len(m.rows) > 0 && (last || held() >= 2 || held() >= 1 && m.ready(unread)) {
		n := o.firstGroup(m.rows)
		g, err := encodeGroup(m.rows[:n], o)
		if err == nil {
			err = m.add(ctx, g)
		}
		if err != nil {
			return err
		}
		m.rows = slices.Delete(m.rows, 0, n)
		m.weight = weighRows(m.rows)
	}
	return nil
}

// ready reports whether a whole group's worth of rows is no later than a time.
func (m *merger) ready(time int64) bool {
	var early file
	var scale scale
	for i := range m.rows {
		if r := &m.rows[i].Record; r.Time <= time {
			early.Rows, early.Weight = early.Rows+1, early.Weight+scale.weigh(r)
		}
	}
	return m.store.options.fill(early) >= 1
}

// firstGroup counts the leading rows that fit in a group.
func (o Options) firstGroup(rows []layout.Row) int {
	var weight int64
	var scale scale
	for i := range rows {
		if weight += scale.weigh(&rows[i].Record); i == o.GroupRows || i > 0 && weight > groupWeight {
			return i
		}
	}
	return len(rows)
}
