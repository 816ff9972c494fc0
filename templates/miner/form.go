package miner

import (
	"slices"
	"strings"

	"github.com/winnow-logs/winnow/templates"
)

// anyGap stands for whitespace that differs between lines.
const anyGap = "\x01"

// A piece is an atom or a mark. A variable's text holds a hole.
type piece struct {
	text string
	kind kind
}

// A word is the pieces between two gaps.
type word []piece

// A form is what a group of lines has in common. It is immutable.
type form struct {
	words []word
	gaps  []string // around the words, so one more than there are words
}

// formOf returns the form of one line. It does not point into the line.
func formOf(line string) form { return parse(strings.Clone(line), mask) }

// formOfTemplate recovers a form from a stored template.
func formOfTemplate(t *templates.Template) form {
	f := parse(masked(t, " "), func(atom string) string {
		if strings.Contains(atom, hole) {
			return atom
		}
		return mask(atom)
	})
	// The gaps that change when Spacing is spelt differently are the Spacing slots.
	for i, gap := range parse(masked(t, "\t"), mask).gaps {
		if gap != f.gaps[i] {
			f.gaps[i] = anyGap
		}
	}
	return f
}

// masked renders t with a hole in each numbered slot.
func masked(t *templates.Template, spacing string) string {
	values := make([]string, len(t.Slots))
	for i, slot := range t.Slots {
		values[i] = hole
		if slot == templates.Spacing {
			values[i] = spacing
		}
	}
	return string(t.Render(nil, values))
}

func parse(line string, maskVariable func(string) string) form {
	expected := strings.Count(line, " ") + 2
	f := form{words: make([]word, 0, expected), gaps: make([]string, 0, expected)}
	pieces := make([]piece, 0, expected)
	gapStart, inWord, opensLine := 0, 0, true
	for at := 0; at < len(line); {
		end, k := nextPiece(line, at)
		text := line[at:end]
		switch k {
		case space:
			at, inWord = end, 0
			continue
		case variable:
			text = maskVariable(text)
		case name:
			k = classify(text, byteAt(line, at-1), byteAt(line, end), opensLine)
		}
		if inWord == 0 {
			f.gaps, f.words = append(f.gaps, line[gapStart:at]), append(f.words, nil)
		}
		pieces, inWord = append(pieces, piece{text, k}), inWord+1
		f.words[len(f.words)-1] = pieces[len(pieces)-inWord:]
		at, gapStart, opensLine = end, end, opensLine && k == mark
	}
	f.gaps = append(f.gaps, line[gapStart:])
	return f
}

func byteAt(line string, i int) byte {
	if i < 0 || i >= len(line) {
		return 0
	}
	return line[i]
}

// template spells the form out. The result has no key, and numbers its slots left to right.
func (f form) template() *templates.Template {
	t := &templates.Template{}
	var constant []byte
	numbered := templates.Slot(0)
	cut := func(slot templates.Slot) {
		t.Constants, t.Slots = append(t.Constants, string(constant)), append(t.Slots, slot)
		constant = constant[:0]
	}
	for i, gap := range f.gaps {
		if gap == anyGap {
			cut(templates.Spacing)
		} else {
			constant = append(constant, gap...)
		}
		if i == len(f.words) {
			break
		}
		for _, p := range f.words[i] {
			for j, text := range strings.Split(p.text, hole) {
				if j > 0 {
					cut(numbered)
					numbered++
				}
				constant = append(constant, text...)
			}
		}
	}
	t.Constants = append(t.Constants, string(constant))
	return t
}

// slots counts the slots of the form's template.
func (f form) slots() int {
	n := 0
	for _, gap := range f.gaps {
		if gap == anyGap {
			n++
		}
	}
	for _, w := range f.words {
		for _, p := range w {
			if p.kind == variable {
				n += strings.Count(p.text, hole)
			}
		}
	}
	return n
}

// join returns the narrowest form that covers f and g, which have equally many words.
func (f form) join(g form) form {
	joined := form{words: slices.Clone(f.words), gaps: slices.Clone(f.gaps)}
	for i, gap := range g.gaps {
		if gap != f.gaps[i] {
			joined.gaps[i] = anyGap
		}
	}
	for i, other := range g.words {
		var w word
		align(f.words[i], other, func(a, b word) { w = append(w, joinPieces(a, b)) })
		joined.words[i] = w
	}
	return joined
}

func joinPieces(a, b word) piece {
	if len(a) != 1 || len(b) != 1 {
		return piece{hole, variable}
	}
	if a[0].text == b[0].text {
		return a[0]
	}
	headA, tailA, maskedA := strings.Cut(a[0].text, hole)
	headB, tailB, maskedB := strings.Cut(b[0].text, hole)
	text := hole
	if maskedA && maskedB && headA == headB {
		text = headA + text
	} else if maskedA && maskedB && tailA == tailB {
		text += tailA
	}
	return piece{text, variable}
}

// align pairs the pieces of two words, left to right. Where their punctuation
// differs, the runs between the last and the first mark they share make one pair.
func align(a, b word, pair func(a, b word)) {
	matches := func(p, q piece) bool { return p.text == q.text || p.kind != mark && q.kind != mark }
	shorter := min(len(a), len(b))
	head, tail := 0, 0
	for head < shorter && matches(a[head], b[head]) {
		head++
	}
	uneven := head < max(len(a), len(b))
	if uneven {
		for head > 0 && a[head-1].kind != mark {
			head--
		}
		for head+tail < shorter && matches(a[len(a)-1-tail], b[len(b)-1-tail]) {
			tail++
		}
		for tail > 0 && a[len(a)-tail].kind != mark {
			tail--
		}
	}
	for i := range head {
		pair(a[i:i+1], b[i:i+1])
	}
	if uneven {
		pair(a[head:len(a)-tail], b[head:len(b)-tail])
	}
	for i := tail; i > 0; i-- {
		pair(a[len(a)-i:][:1], b[len(b)-i:][:1])
	}
}
