package decode

import (
	"cmp"
	"strings"

	"github.com/winnow-logs/winnow/engine/ingest/internal/stamp"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// fieldKind is how a value was written.
type fieldKind uint8

const (
	stringField   fieldKind = iota
	bareField               // unquoted text, which may spell a number or a boolean
	literalField            // a JSON number, true or false
	compoundField           // a JSON array or object, compacted
	nullField
)

// field is a key and its value, as JSON, logfmt or a regular expression gave them.
type field struct {
	key, text string
	kind      fieldKind
	role      role
	rank      uint8
}

// lift moves d.fields into r and returns the roles they filled. Of the fields
// with one role the best takes it, unless it is known already. The others, and
// one whose value does not suit its role, become attributes.
func (d *Decoder) lift(r *record.Record, known roleSet) roleSet {
	var best [roleCount]*field
	for i := range d.fields {
		f := &d.fields[i]
		n := d.names.lookup(f.key)
		f.key, f.role, f.rank = n.key, n.role, n.rank
		if f.role == messageRole && f.kind > bareField {
			f.rank = structuredRank(f)
		}
		if rival := best[f.role]; rival == nil || f.rank < rival.rank {
			best[f.role] = f
		}
	}
	var found roleSet
	for ro := timeRole; ro < roleCount; ro++ {
		for f := best[ro]; f != nil && !known.has(ro); f = d.bestOf(ro) {
			if d.fill(r, f) {
				found.add(ro)
				f.kind = nullField
				break
			}
			f.role = attributeRole
		}
	}
	d.liftAttributes(r)
	return found
}

// The message keys up to this rank may hold a structured body. An object named log or event is no message.
const lastStructuredRank = 2

// structuredRank puts a message that is not a string after all that are.
func structuredRank(f *field) uint8 {
	if f.rank > lastStructuredRank {
		f.role = attributeRole
	}
	return f.rank + 100
}

func (d *Decoder) bestOf(r role) (best *field) {
	for i := range d.fields {
		if f := &d.fields[i]; f.role == r && (best == nil || f.rank < best.rank) {
			best = f
		}
	}
	return best
}

// fill gives r the value of f in its role, if the value suits it.
func (d *Decoder) fill(r *record.Record, f *field) bool {
	if f.role == messageRole {
		r.Body, r.BodyKind = f.text, record.StringBody
		if f.kind == nullField {
			r.BodyKind = record.AbsentBody
		} else if f.kind > bareField {
			r.BodyKind = record.StructuredBody
		}
		return true
	}
	if f.kind >= compoundField || f.text == "" {
		return false
	}
	switch f.role {
	case timeRole:
		return d.fillTime(r, f)
	case levelRole:
		return fillLevel(r, f)
	case severityRole:
		return fillSeverity(r, f)
	case serviceRole:
		r.Service = cmp.Or(strings.TrimSpace(f.text), r.Service)
		return true
	case traceRole:
		return fillID(&r.TraceID, f.text, 32)
	default:
		return fillID(&r.SpanID, f.text, 16)
	}
}

func (d *Decoder) fillTime(r *record.Record, f *field) bool {
	text := strings.TrimSpace(f.text)
	at := d.times.Parse(text)
	if at.Status == stamp.Missing {
		// Some programs write the day and the time of day apart.
		for _, day := range d.fields {
			if strings.EqualFold(day.key, "date") && day.key != f.key {
				joined := day.text + " " + text
				if at = d.times.Parse(joined); at.Status != stamp.Missing {
					return d.takeTime(r, at, joined)
				}
			}
		}
		d.note(&d.tally.UnreadTime, text)
	}
	return d.takeTime(r, at, text)
}

// fillID takes hex of the right length. All zeros is OpenTelemetry's "no id".
func fillID(id *string, text string, digits int) bool {
	if len(text) != digits {
		return false
	}
	var seen byte
	for i := range len(text) {
		seen |= hexClass[text[i]]
	}
	if seen&notHex != 0 || seen == 0 {
		return false
	}
	if *id = text; seen&upperHex != 0 {
		*id = strings.ToLower(text)
	}
	return true
}

const (
	nonZeroHex = 1 << iota
	upperHex
	notHex
)

// hexClass is a table because branches on random digits are mispredicted.
var hexClass = func() (class [256]byte) {
	for b := range class {
		switch {
		case b == '0':
		case b >= '1' && b <= '9', b >= 'a' && b <= 'f':
			class[b] = nonZeroHex
		case b >= 'A' && b <= 'F':
			class[b] = upperHex
		default:
			class[b] = notHex
		}
	}
	return class
}()

// liftAttributes adds the fields that took no role to r's attributes.
func (d *Decoder) liftAttributes(r *record.Record) {
	for i := range d.fields {
		// An object was kept whole in case it became the body.
		if f := &d.fields[i]; f.kind == compoundField && f.role == messageRole && len(f.text) > len("{}") && f.text[0] == '{' {
			f.kind = nullField
			d.readMembers(f.key+".", f.text)
		}
	}
	const slabSize = 1024
	if need := len(r.Attributes) + len(d.fields); need > len(d.slab) {
		d.slab = make([]record.Attribute, max(need, slabSize))
	}
	n := copy(d.slab, r.Attributes)
	for i := range d.fields {
		if f := &d.fields[i]; f.kind != nullField {
			d.slab[n].Key, d.slab[n].Value = f.key, f.value()
			n++
		}
	}
	if n > 0 {
		r.Attributes, d.slab = d.slab[:n:n], d.slab[n:]
	}
}

// value types a field without losing anything: 007, 1.10 and an integer too long for 64 bits stay text.
func (f *field) value() vec.Value {
	text := vec.StringValue(f.text)
	if f.kind == stringField || f.kind == compoundField {
		return text
	}
	if f.text == "true" || f.text == "false" {
		return vec.BoolValue(f.text == "true")
	}
	number := vec.ParseNumber(f.text)
	var spelling [32]byte
	switch {
	case number.Type == vec.Null, number.Type == vec.Float && !strings.ContainsAny(f.text, ".eE"):
		return text
	case f.kind == bareField && string(number.AppendText(spelling[:0])) != f.text:
		return text
	default:
		return number
	}
}
