package templates

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Verdict says whether the lines of a template hold some text.
type Verdict uint8

// Never and Always are proofs. Maybe means that each line has to be tested.
const (
	Never Verdict = iota
	Maybe
	Always
)

// Finding is what Needle.Search learns of a template.
type Finding struct {
	Verdict Verdict
	// Inside is not 0 when every match lies within one slot's value. It has a
	// bit for each position whose slot could hold one.
	Inside uint64
	// Unsure says that case folding beyond ASCII kept the search from proving anything.
	Unsure bool
}

// Needle is literal text to look for in all the lines that a template can render.
//
// The search is Shift-And: bit i of a state says that the needle's first i+1
// bytes may end at this point. A constant moves the state byte by byte; a slot
// moves it by any of the bytes that its values hold, as many times as they are long.
type Needle struct {
	masks          [256]uint64 // where in the needle each byte stands
	distinct       []byte
	text           string // as far as it is searched for
	last           uint64
	length         int
	atStart, atEnd bool
	cut            bool // only the first 64 bytes are searched for, so nothing is Always
	whole          bool // the needle is the entire line
	foldsOddly     bool // K and S also fold to letters outside ASCII
	opaque         bool
}

// NewNeedle prepares a search, in any case if fold, anchored to the line's ends as asked.
func NewNeedle(text string, fold, atStart, atEnd bool) *Needle {
	n := &Needle{length: len(text), atStart: atStart, atEnd: atEnd, whole: atStart && atEnd}
	if fold {
		n.opaque, n.foldsOddly = !isASCII(text), strings.ContainsAny(text, "kKsS")
	}
	if len(text) > 64 {
		text, n.cut, n.atEnd = text[:64], true, false
	}
	n.text = text
	for i := range len(text) {
		n.last = 1 << i
		n.allow(text[i])
		if letter := text[i] | 0x20; fold && letter >= 'a' && letter <= 'z' {
			n.allow(text[i] ^ 0x20)
		}
	}
	return n
}

func (n *Needle) allow(c byte) {
	if n.masks[c] == 0 {
		n.distinct = append(n.distinct, c)
	}
	n.masks[c] |= n.last
}

func isASCII(text string) bool {
	return strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) < 0
}

// search is the state of one pass along a template.
type search struct {
	*Needle
	state    uint64 // matches under way at the end of the last piece
	atOrigin bool   // all that came before may be empty
	crossing bool   // a match may touch two pieces
	Finding
}

// Search looks in the lines made of constants and, between them, values within those bounds.
func (n *Needle) Search(constants []string, slots []Values) Finding {
	if n.opaque {
		return Finding{Verdict: Maybe, Unsure: true}
	}
	s := search{Needle: n, atOrigin: true}
	shortest, longest := 0, 0
	for i, constant := range constants {
		if s.passConstant(constant, i == 0, i == len(slots)) {
			return Finding{Verdict: Always}
		}
		if n.atStart && !n.foldsOddly && n.length > 0 && s.state == 0 && !s.atOrigin && !s.crossing {
			return Finding{Verdict: Never}
		}
		shortest, longest = shortest+len(constant), longest+len(constant)
		if i < len(slots) {
			s.passSlot(slots[i], i)
			shortest, longest = shortest+int(slots[i].MinLen), longest+int(slots[i].MaxLen)
		}
	}
	switch {
	case n.foldsOddly && beyondASCII(constants, slots):
		return Finding{Verdict: Maybe, Unsure: true}
	case longest < n.length || n.whole && shortest > n.length:
		return Finding{Verdict: Never}
	case n.length == 0 && !n.whole:
		return Finding{Verdict: Always}
	case n.length == 0, n.atEnd && s.state&n.last != 0, s.crossing:
		return Finding{Verdict: Maybe}
	case s.Inside != 0:
		return Finding{Verdict: Maybe, Inside: s.Inside}
	default:
		return Finding{Verdict: Never}
	}
}

func beyondASCII(constants []string, slots []Values) bool {
	for i, constant := range constants {
		if !isASCII(constant) || i < len(slots) && slots[i].Bytes.Has(utf8.RuneSelf) {
			return true
		}
	}
	return false
}

// starts returns 1 if a match may start at the beginning of the next piece, and 1 if further on.
func (s *search) starts() (first, later uint64) {
	switch {
	case !s.atStart:
		return 1, 1
	case s.atOrigin:
		return 1, 0
	default:
		return 0, 0
	}
}

// passConstant reports whether the constant alone proves a match.
func (s *search) passConstant(constant string, isFirst, isLast bool) bool {
	if constant == "" {
		return false
	}
	start, later := s.starts()
	var own, ownSeen, carriedSeen uint64
	carried := s.state
	for i := 0; i < len(constant) && (own|carried|start) != 0; i++ {
		mask := s.masks[constant[i]]
		// Most bytes start no match, and passing them carries no state from one to the next.
		for own|carried == 0 && mask&1 == 0 && i+1 < len(constant) && later != 0 {
			i++
			mask = s.masks[constant[i]]
		}
		own, carried, start = (own<<1|start)&mask, carried<<1&mask, later
		ownSeen, carriedSeen = ownSeen|own, carriedSeen|carried
	}
	s.state, s.atOrigin = own|carried, false
	sure := !s.cut && (isFirst || !s.atStart)
	if s.atEnd {
		return sure && isLast && own&s.last != 0
	}
	s.crossing = s.crossing || (ownSeen|carriedSeen)&s.last != 0
	return sure && ownSeen&s.last != 0
}

func (s *search) passSlot(values Values, position int) {
	start, later := s.starts()
	if s.state|start == 0 {
		return
	}
	var mask uint64
	for _, c := range s.distinct {
		if values.Bytes.Has(c) {
			mask |= s.masks[c]
		}
	}
	var own, ownSeen, carriedSeen uint64
	carried, follows := s.state, ^uint64(0) // a value's first byte can follow anything
	if values.MinLen > 0 {
		s.state, s.atOrigin = 0, false
	}
	for length := int32(1); length <= values.MaxLen; length++ {
		nextOwn, nextCarried := (own<<1&follows|start)&mask, carried<<1&follows&mask
		if length == 1 {
			follows = s.mayFollow(values.Pairs, mask)
		}
		settled := nextOwn == own && nextCarried == 0 && carried == 0
		own, carried, start = nextOwn, nextCarried, later
		ownSeen, carriedSeen = ownSeen|own, carriedSeen|carried
		if settled || length >= values.MinLen {
			s.state |= own | carried
		}
		if settled {
			break
		}
	}
	switch {
	case s.atEnd:
	case carriedSeen&s.last != 0, ownSeen&s.last != 0 && (s.cut || s.atStart || position >= MaxSlots):
		s.crossing = true
	case ownSeen&s.last != 0:
		s.Inside |= 1 << position
	}
}

// mayFollow says which of the needle's bytes in mask can come right after the one before, within a value.
func (n *Needle) mayFollow(pairs *LetterPairs, mask uint64) uint64 {
	for both := mask & (mask << 1); both != 0 && pairs != nil; both &= both - 1 {
		i := bits.TrailingZeros64(both)
		first, isFirst := letterNumber(n.text[i-1])
		second, isSecond := letterNumber(n.text[i])
		if isFirst && isSecond && pairs[first]&(1<<second) == 0 {
			mask &^= 1 << i
		}
	}
	return mask
}
