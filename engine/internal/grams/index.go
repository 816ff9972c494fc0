package grams

import (
	"github.com/zeebo/xxh3"

	"github.com/winnow-logs/winnow/templates"
)

// Index collects the words of one row group.
type Index struct {
	words   Hashes // only to pass over repeats
	hashes  Hashes
	scratch []uint64
}

// AddLine indexes the words of a mined line that overlap or touch a slot. All
// its other words lie inside one of the template's constants.
func (x *Index) AddLine(line string, t *templates.Template, values []string) {
	at, done := 0, 0
	for i, value := range values {
		start := at + len(t.Constants[i])
		at = start + len(value)
		if at < done {
			continue
		}
		start = max(start, done)
		for start > done && lowered[line[start-1]] != 0 {
			start--
		}
		for done = at; done < len(line) && lowered[line[done]] != 0; {
			done++
		}
		x.AddText(line[start:done])
	}
}

// AddText indexes every word.
func (x *Index) AddText(text string) {
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		word := text[start:end]
		if len(word) >= Fragment && !x.words.Add(xxh3.HashString(word)) {
			continue
		}
		x.scratch = appendHashes(x.scratch[:0], word)
		for _, hash := range x.scratch {
			x.hashes.Add(hash)
		}
	}
}

// Filter returns the index as it is stored.
func (x *Index) Filter(bitsPerEntry int) Filter { return x.hashes.Filter(bitsPerEntry) }
