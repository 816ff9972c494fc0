package templates

import "math"

// ByteSet is a set of bytes in which all bytes from 0x7f up count as one.
type ByteSet [2]uint64

// Add puts c in the set.
func (s *ByteSet) Add(c byte) {
	c = min(c, 0x7f)
	s[c>>6] |= 1 << (c & 63)
}

// AddAll puts each byte of text in the set.
func (s *ByteSet) AddAll(text string) {
	var seen [256]bool
	for i := range len(text) {
		seen[text[i]] = true
	}
	for c, occurs := range seen {
		if occurs {
			s.Add(byte(c))
		}
	}
}

// Has reports whether c may be in the set.
func (s ByteSet) Has(c byte) bool {
	c = min(c, 0x7f)
	return s[c>>6]&(1<<(c&63)) != 0
}

// Values bounds what a slot holds in some set of rows.
type Values struct {
	Bytes          ByteSet
	MinLen, MaxLen int32
}

// Union bounds the rows of both.
func (v Values) Union(other Values) Values {
	return Values{
		Bytes:  ByteSet{v.Bytes[0] | other.Bytes[0], v.Bytes[1] | other.Bytes[1]},
		MinLen: min(v.MinLen, other.MinLen), MaxLen: max(v.MaxLen, other.MaxLen),
	}
}

// AnyValue is what is known of a slot that has no summary.
var AnyValue = Values{Bytes: ByteSet{math.MaxUint64, math.MaxUint64}, MaxLen: math.MaxInt32}
