package ourioslake

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"
)

// The limits and type tags of Ourios's miner.
const (
	maxTokens, maxParam, maxSample, maxTemplates = 512, 256, 256, 20_000
	similarEnough                                = 0.7

	typeIP, typeUUID, typeNumber, typeString, typeOverflow = 0, 1, 2, 6, 7
)

// miner is a small Drain with whole-token slots. It stores rows by Ourios's
// rules, but does not choose the very same templates.
type miner struct {
	leaves map[leaf][]*template
	lastID uint64
	events []Event
}

type leaf struct {
	severity int32
	tokens   int
	first    string
}

type template struct {
	id      uint64
	version uint32
	tokens  []string // empty for a slot
}

func (t *template) String() string {
	shown := slices.Clone(t.tokens)
	for i, token := range shown {
		if token == "" {
			shown[i] = "<*>"
		}
	}
	return strings.Join(shown, " ")
}

// TakeEvents returns the events that mining has caused since the last call.
func (l *Lake) TakeEvents() (events []Event) {
	events, l.events = l.events, nil
	return events
}

// Mine returns row with line as its body.
func (l *Lake) Mine(row Row, line string) Row {
	tokens, separators := tokenize(line)
	masked := slices.Clone(tokens)
	for i, token := range tokens {
		if typeOf(token) != typeString {
			masked[i] = ""
		}
	}
	var t *template
	if len(tokens) > 0 && len(tokens) <= maxTokens && !strings.Contains(line, "\x00") {
		t = l.match(row.Severity, masked, line)
	}
	if t == nil {
		row.Body, row.Lossy = &line, true
		return row
	}
	row.TemplateID, row.Version, row.Separators = t.id, t.version, separators
	for i, token := range tokens {
		switch {
		case t.tokens[i] != "":
		case len(token) > maxParam:
			row.Body = &line
			row.Params = append(row.Params, Param{typeOverflow, fmt.Sprintf("OVERFLOW(length=%d,sha256=%016x)", len(token), 0)})
		default:
			row.Params = append(row.Params, Param{typeOf(token), token})
		}
	}
	return row
}

func tokenize(line string) (tokens, separators []string) {
	tokens = strings.Fields(line)
	separators = make([]string, 0, len(tokens)+1)
	for _, token := range tokens {
		rest := strings.TrimLeftFunc(line, unicode.IsSpace)
		separators = append(separators, line[:len(line)-len(rest)])
		line = rest[len(token):]
	}
	return tokens, append(separators, line)
}

func typeOf(token string) int32 {
	const uuidLength = 36
	notDigit := func(r rune) bool { return r < '0' || r > '9' }
	if digits := strings.TrimPrefix(token, "-"); digits != "" && !strings.ContainsFunc(digits, notDigit) {
		return typeNumber
	}
	if len(token) == uuidLength && uuid.Validate(token) == nil {
		return typeUUID
	}
	if !notDigit(rune(token[0])) {
		if address, err := netip.ParseAddr(token); err == nil && address.Is4() {
			return typeIP
		}
	}
	return typeString
}

func (l *Lake) match(severity int32, masked []string, line string) *template {
	key := leaf{severity, len(masked), masked[0]}
	if strings.ContainsAny(key.first, "0123456789") {
		key.first = ""
	}
	var best *template
	var differing []int32
	if i := slices.IndexFunc(l.leaves[key], func(t *template) bool { return t.fits(masked) }); i >= 0 {
		return l.leaves[key][i]
	}
	for _, t := range l.leaves[key] {
		if positions := t.differences(masked); best == nil || len(positions) < len(differing) {
			best, differing = t, positions
		}
	}
	event := Event{Time: l.tick(), Sample: strings.ToValidUTF8(line[:min(len(line), maxSample)], "")}
	// One differing token always widens, or short lines with an id would each make a template.
	switch {
	case best != nil && len(masked) > 1 && (len(differing) == 1 || 1-float64(len(differing))/float64(len(masked)) >= similarEnough):
		event.Kind, event.Positions, event.OldVersion, event.OldTemplate = Widened, differing, best.version, best.String()
		for _, i := range differing {
			best.tokens[i] = ""
		}
		best.version++
	case l.lastID == maxTemplates:
		return nil
	default:
		if l.leaves == nil {
			l.leaves = map[leaf][]*template{}
		}
		l.lastID++
		event.Kind, best = Created, &template{id: l.lastID, version: 1, tokens: masked}
		l.leaves[key] = append(l.leaves[key], best)
	}
	event.TemplateID, event.NewVersion, event.NewTemplate = best.id, best.version, best.String()
	l.events = append(l.events, event)
	return best
}

func (t *template) fits(masked []string) bool {
	return slices.EqualFunc(t.tokens, masked, func(own, token string) bool { return own == "" || own == token })
}

func (t *template) differences(masked []string) (positions []int32) {
	for i, token := range t.tokens {
		if token != "" && token != masked[i] {
			positions = append(positions, int32(i))
		}
	}
	return positions
}
