package miner

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// hole stands for a slot in masked text. No constant holds it, because an atom
// with a control byte is always a variable.
const hole = "\x00"

// kind says what a piece of a line is. The order is that of growing reluctance to become a slot.
type kind uint8

const (
	space    kind = iota
	mark          // one byte of punctuation
	variable      // a number, id, address, time or path: a slot from the start
	label         // ssh2, eth0, the KB of 4 KB: a constant until it is seen to vary
	name          // a word that looks like data
	keyword       // a word that looks like part of the message
	state         // a word such as paused or starting, which may fill a slot but never makes one
	verdict       // a word that tells messages apart: failed, true, the key of key=value
)

// What a byte can be. An atom is a run of bytes up to a blank or a stop.
const (
	isLetter = 1 << iota
	isDigit
	isSlash
	isControl
	isWide
	isDot
	isStop
	isBlank
	notHex
)

var classes = func() (table [256]uint16) {
	for i := range table {
		switch c := byte(i); {
		case c >= utf8.RuneSelf:
			table[c] = isWide | notHex
		case unicode.IsSpace(rune(c)):
			table[c] = isBlank
		case c < ' ' || c == 0x7f:
			table[c] = isControl | notHex
		case '0' <= c && c <= '9':
			table[c] = isDigit
		case 'a' <= c|0x20 && c|0x20 <= 'f':
			table[c] = isLetter
		case unicode.IsLetter(rune(c)):
			table[c] = isLetter | notHex
		case c == '/' || c == '\\':
			table[c] = isSlash | notHex
		case c == '.':
			table[c] = isDot
		case strings.IndexByte("=:,;()[]{}<>\"'`|!", c) >= 0:
			table[c] = isStop
		case c != '-':
			table[c] = notHex
		}
	}
	return table
}()

// nextPiece returns the end and kind of the piece that starts at line[start].
// It calls every word a name; classify looks closer, off the hot path.
func nextPiece(line string, start int) (int, kind) {
	switch class := classes[line[start]]; {
	case class&isBlank != 0:
		return start + 1, space
	case class&isStop != 0:
		return start + 1, mark
	}
	end, seen := start, uint16(0)
	for end < len(line) {
		class := classes[line[end]]
		if class&(isBlank|isStop|isDot|isWide) == 0 {
			seen |= class
			end++
			continue
		}
		if class&isBlank != 0 {
			break
		}
		width := 1
		if class&isWide != 0 {
			var r rune
			r, width = utf8.DecodeRuneInString(line[end:])
			switch {
			case unicode.IsSpace(r) && end == start:
				return start + width, space
			case unicode.IsSpace(r):
				return end, atomKind(line, start, end, seen)
			case width == 1:
				class |= isControl
			}
		} else if !joins(line, start, end, seen) {
			break
		}
		seen |= class
		end += width
	}
	if end == start {
		return start + 1, mark
	}
	return end, atomKind(line, start, end, seen)
}

// joins reports whether the dot or stop at line[at] lies inside the atom that began at start.
func joins(line string, start, at int, seen uint16) bool {
	if at+1 == len(line) {
		return false
	}
	after := classes[line[at+1]]
	if after&(isBlank|isStop|isDot) != 0 {
		return line[at] == ':' && line[at+1] == ':' && seen&(isDigit|notHex) == isDigit // fe80::1
	}
	switch line[at] {
	case '.':
		return at > start || after&isSlash != 0
	case ':': // URLs, drive letters, clock times, MAC and IPv6 addresses
		if after&isSlash != 0 {
			return at == start+1 || strings.HasPrefix(line[at:], "://")
		}
		if seen&isSlash != 0 && strings.Contains(line[start:at], "://") {
			return true
		}
		if after&notHex != 0 || seen&isDot != 0 {
			return false
		}
		return classes[line[start]]&isDigit != 0 && after&isDigit != 0 ||
			seen&notHex == 0 && (seen&(isDigit|isStop) != 0 || at == start+2)
	case ',': // the milliseconds of 18:04:19,753
		return at-start >= len("8:04:19") && line[at-3] == ':' && line[at-6] == ':' && after&isDigit != 0
	case '=':
		return seen&isSlash != 0 && strings.Contains(line[start:at], "?")
	case '\'':
		return seen&^notHex == isLetter && after&isLetter != 0
	}
	return false
}

func atomKind(line string, start, end int, seen uint16) kind {
	atom := line[start:end]
	switch {
	case seen&isControl != 0, seen&isSlash != 0 && isPath(atom):
		return variable
	case seen&isDigit != 0:
		if seen&notHex == 0 || classes[atom[0]]&(isLetter|isWide) == 0 {
			return variable
		}
		return numberedKind(atom)
	case seen&(isLetter|isWide) == 0:
		return mark
	case seen == isLetter && len(atom) >= 8, len(atom) == 3 && atom[0] <= 'Z' && isCalendarName(atom):
		return variable
	case len(atom) <= 3 && start >= 2 && line[start-1] == ' ' && endsNumber(line[start-2]) && isUnit(atom):
		return label
	}
	return name
}

func endsNumber(c byte) bool { return classes[c]&isDigit != 0 || c == hole[0] }

func isPath(atom string) bool {
	if len(atom) > 1 && (classes[atom[0]]&(isSlash|isDot) != 0 || atom[0] == '~') {
		return true
	}
	return strings.Count(atom, "/")+strings.Count(atom, `\`) >= 2
}

// numberedKind judges an atom that starts with a letter and holds a digit.
func numberedKind(atom string) kind {
	digits := 0
	for i := 1; i < len(atom); i++ {
		if classes[atom[i]]&isDigit == 0 {
			continue
		}
		if digits++; digits > 2 || digits == 1 && strings.IndexByte("_-.#@", atom[i-1]) >= 0 {
			return variable
		}
	}
	if len(atom) > 7 && classes[atom[len(atom)-1]]&isLetter != 0 && !strings.ContainsAny(atom, ".-") {
		return name // an identifier such as ipv6Enabled
	}
	return label
}

// appendSkeleton appends line with a hole for each variable and label. Lines
// with one skeleton belong to one template.
func appendSkeleton(skeleton []byte, line string) []byte {
	copied := 0
	for at := 0; at < len(line); {
		if classes[line[at]]&(isBlank|isStop) != 0 {
			at++
			continue
		}
		end, k := nextPiece(line, at)
		if k == variable || k == label {
			skeleton = append(append(skeleton, line[copied:at]...), hole...)
			copied = end
		}
		at = end
	}
	return append(skeleton, line[copied:]...)
}

// mask returns a variable with a hole for what varies: blk_ and ms stay outside it.
func mask(atom string) string {
	first := strings.IndexAny(atom, "0123456789")
	if first < 0 {
		return hole
	}
	if unit := strings.TrimLeft(atom, "+-.0123456789"); isUnit(unit) && len(unit) < len(atom) {
		return hole + unit
	}
	head, rest := atom[:first], atom[first:]
	if (head == "/" || head == "#" || head == "$") && strings.Trim(rest, ".0123456789") == "" {
		return head + hole
	}
	stem := strings.TrimRight(head[:strings.LastIndexAny(head, "_-.#@")+1], "_-.#@")
	var seen uint16
	for i := range len(stem) {
		seen |= classes[stem[i]]
	}
	if len(stem) < 2 || seen != isLetter|notHex || strings.Contains(rest, ".") {
		return hole
	}
	return atom[:len(stem)+1] + hole
}
