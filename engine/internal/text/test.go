// Package text tests strings: literals with or without case, regular
// expressions and line patterns. It also says what a match must contain, which
// is what pruning works from.
package text

// Kind says how a Test matches.
type Kind uint8

// The kinds of test.
const (
	Equal Kind = iota
	Contains
	Prefix
	Suffix
	Regex   // RE2, unanchored
	Pattern // the whole string, with <name> captures
)

// Literal is text that a match holds.
type Literal struct {
	Text           string
	Fold           bool // in any case, by unicode.SimpleFold
	AtStart, AtEnd bool // anchored to that end of the string
}

// Requirement is a necessary condition: a Literal, or all of All, or one of
// Any. The zero Requirement requires nothing.
type Requirement struct {
	Literal  *Literal
	All, Any []Requirement
}
