package templates

import (
	"cmp"
	"slices"
)

// Set is an immutable collection of template versions. The nil Set is empty.
type Set struct {
	sorted []*Template
}

// With returns a set that also holds added. An added version replaces one with the same key.
func (s *Set) With(added ...*Template) *Set {
	all := slices.Concat(s.All(), added)
	slices.SortStableFunc(all, func(a, b *Template) int { return compareKey(a, b.Key) }) // quick, as most are in order
	sorted := all[:0]
	for i, t := range all {
		if i+1 == len(all) || all[i+1].Key != t.Key {
			sorted = append(sorted, t)
		}
	}
	return &Set{sorted: sorted}
}

// All lists every version, by id and then version. Callers must not change the slice.
func (s *Set) All() []*Template {
	if s == nil {
		return nil
	}
	return s.sorted
}

// Find returns the version with that key, or nil.
func (s *Set) Find(key Key) *Template {
	if i, found := slices.BinarySearchFunc(s.All(), key, compareKey); found {
		return s.sorted[i]
	}
	return nil
}

// Versions lists the versions of one template, oldest first.
func (s *Set) Versions(id uint64) []*Template {
	all := s.All()
	start, _ := slices.BinarySearchFunc(all, Key{ID: id}, compareKey)
	end := start
	for end < len(all) && all[end].ID == id {
		end++
	}
	return all[start:end:end]
}

// Compare orders keys by id, and then by version.
func (k Key) Compare(other Key) int {
	if k.ID != other.ID {
		return cmp.Compare(k.ID, other.ID)
	}
	return cmp.Compare(k.Version, other.Version)
}

func compareKey(t *Template, key Key) int { return t.Compare(key) }

// Latest lists the newest version of each template, by id.
func (s *Set) Latest() []*Template {
	var latest []*Template
	for i, t := range s.All() {
		if i == len(s.sorted)-1 || s.sorted[i+1].ID != t.ID {
			latest = append(latest, t)
		}
	}
	return latest
}
