package native

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/templates"
)

// state is a tenant as of one commit. It is immutable, and the zero state comes before the first commit.
type state struct {
	number    uint64
	id        string
	files     []file // sorted by key, and so by day
	retired   []retiredFile
	fence     int64
	writer    string
	sequence  int64
	templates *templates.Set
	positions map[string]string
	aliases   [][]uint64
}

func (s *state) find(key string) (int, bool) {
	return slices.BinarySearchFunc(s.files, key, func(f file, key string) int { return strings.Compare(f.Key, key) })
}

func (s *state) has(key string) bool {
	_, found := s.find(key)
	return found
}

// with returns the state after commits, which must follow on from it. A checkpoint follows on from its own start.
func (s *state) with(where folders, commits ...*commit) (*state, error) {
	next := *s
	next.files, next.retired = slices.Clone(s.files), slices.Clone(s.retired)
	if slices.ContainsFunc(commits, func(c *commit) bool { return len(c.Positions) > 0 }) {
		next.positions = make(map[string]string, len(s.positions))
		maps.Copy(next.positions, s.positions)
	}
	var added []*templates.Template
	for _, c := range commits {
		if err := next.apply(where, c); err != nil {
			return nil, fmt.Errorf("commit %d: %w", c.Number, err)
		}
		for _, stored := range c.Templates {
			t, err := stored.load()
			if err != nil {
				return nil, fmt.Errorf("commit %d: %w", c.Number, err)
			}
			added = append(added, t)
		}
	}
	if len(added) > 0 {
		next.templates = s.templates.With(added...)
		if len(next.templates.All()) != len(s.templates.All())+len(added) {
			return nil, fmt.Errorf("a template is defined twice by commit %d: %w", next.number, lake.ErrCorrupt)
		}
	}
	return &next, nil
}

// apply changes a state that is not yet shared, but for its templates.
func (s *state) apply(where folders, c *commit) error {
	if c.Tenant != where.tenant { // as when a file system ignores case
		return fmt.Errorf("it belongs to tenant %q, not %q: %w", c.Tenant, where.tenant, lake.ErrUnknownTenant)
	}
	if c.Number != s.number+1 || c.Parent != s.id || c.ID == "" {
		return fmt.Errorf("it does not follow on from commit %d: %w", s.number, lake.ErrCorrupt)
	}
	s.number, s.id = c.Number, c.ID
	s.fence, s.sequence = max(s.fence, c.Fence), max(s.sequence, c.Sequence)
	if c.Writer != "" {
		s.writer = c.Writer
	}
	if c.Aliases != nil {
		s.aliases = *c.Aliases
	}
	for _, p := range c.Positions {
		if len(p.Value) == 0 {
			delete(s.positions, string(p.Name))
		} else {
			s.positions[string(p.Name)] = string(p.Value)
		}
	}
	return s.applyFiles(where, c)
}

func (s *state) applyFiles(where folders, c *commit) error {
	for _, f := range c.Add {
		at, found := s.find(f.Key)
		if found || !where.owns(f.Key) || f.Size <= 0 || f.MinTime > f.MaxTime {
			return fmt.Errorf("it cannot add %q: %w", f.Key, lake.ErrCorrupt)
		}
		s.files = slices.Insert(s.files, at, f)
	}
	leaving := make(map[string]bool, len(c.Retire))
	for _, r := range c.Retire {
		if !where.owns(r.Key) {
			return fmt.Errorf("it cannot retire %q: %w", r.Key, lake.ErrCorrupt)
		}
		leaving[r.Key] = true
	}
	if len(leaving) > 0 {
		s.files = slices.DeleteFunc(s.files, func(f file) bool { return leaving[f.Key] })
		s.retired = append(s.retired, c.Retire...)
	}
	deleted := make(map[string]bool, len(c.Deleted))
	for _, key := range c.Deleted {
		deleted[key] = true
	}
	s.retired = slices.DeleteFunc(s.retired, func(r retiredFile) bool { return deleted[r.Key] })
	return nil
}

func (s *state) checkpoint(tenant string) *commit {
	return &commit{
		Number: s.number, ID: s.id, Tenant: tenant,
		Add: s.files, Retire: s.retired, Fence: s.fence,
		Writer: s.writer, Sequence: s.sequence,
		Templates: storeTemplates(s.templates.All()), Positions: storePositions(s.positions), Aliases: &s.aliases,
	}
}

// start is the empty state to which a checkpoint applies.
func (c *commit) start() *state { return &state{number: c.Number - 1} }

func storePositions(positions map[string]string) (stored []position) {
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		stored = append(stored, position{[]byte(name), []byte(positions[name])})
	}
	return stored
}
