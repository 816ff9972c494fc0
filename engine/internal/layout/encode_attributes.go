package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/winnow-logs/winnow/engine/internal/pq"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

const (
	// A key gets columns when it is among a group's commonest, and not too rare.
	maxPromotedKeys = 48
	rarestPromoted  = 1024 // one row in this many
	maxListedKeys   = 256
)

// restKeys lists the keys that a group holds only in its JSON columns.
type restKeys struct {
	fields  []record.Field
	partial bool // there are more
}

type attributeKey struct {
	field    record.Field
	rows     int
	lastRow  int // so that the first of two equal keys wins
	promoted bool
	typed    [vec.String + 1]*dictionary
}

// keyTable finds a key by its place in the previous row before it tries the map.
type keyTable struct {
	kind    record.FieldKind
	byName  map[string]*attributeKey
	all     []*attributeKey
	byPlace []*attributeKey
}

func (t *keyTable) find(place int, name string) *attributeKey {
	if place == len(t.byPlace) {
		t.byPlace = append(t.byPlace, nil)
	} else if key := t.byPlace[place]; key.field.Key == name {
		return key
	}
	key := t.byName[name]
	if key == nil {
		key = &attributeKey{field: record.Field{Kind: t.kind, Key: strings.Clone(name)}, lastRow: -1}
		t.byName[name] = key
		t.all = append(t.all, key)
	}
	t.byPlace[place] = key
	return key
}

func (e *groupEncoder) addAttributes(kind record.FieldKind, attributesOf func(*Row) []record.Attribute) {
	keys := keyTable{kind: kind, byName: map[string]*attributeKey{}}
	for i := range e.arrived {
		for place, attribute := range attributesOf(&e.arrived[i]) {
			keys.find(place, attribute.Key).rows++
		}
	}
	e.promote(keys.all)

	var rest *dictionary
	var object []byte
	for i, stored := range e.places {
		object = object[:0]
		for place, attribute := range attributesOf(&e.arrived[i]) {
			key, value := keys.find(place, attribute.Key), attribute.Value
			if key.lastRow == i || value.Type == vec.Null {
				continue
			}
			key.lastRow = i
			if !key.promoted {
				object = appendMember(object, attribute)
				e.addExact(key.field, value)
				continue
			}
			if key.typed[value.Type] == nil {
				key.typed[value.Type] = newDictionary(attributeColumn(key.field, value.Type), e.rows)
			}
			d := key.typed[value.Type]
			d.codes[stored] = d.code(value)
		}
		if len(object) > 0 {
			if rest == nil {
				rest = newDictionary(fixed(restColumn(kind), pq.Strings), e.rows)
			}
			rest.codes[stored] = rest.code(vec.StringValue(string(object)))
		}
	}

	for _, key := range keys.all {
		key.mergeNumbers()
		for _, d := range key.typed {
			if d == nil {
				continue
			}
			e.addDictionary(d, d.cutPages(e.runs, e.pageBytes))
			for _, entry := range d.entries {
				e.addExact(key.field, entry)
			}
		}
	}
	if rest != nil {
		e.addDictionary(rest, rest.cutPages(e.runs, e.pageBytes))
	}
}

// mergeNumbers moves a key's integers in with its floats when both can be told
// apart again, as with JSON's 12 and 12.5, so that a query decodes one column.
func (k *attributeKey) mergeNumbers() {
	ints, floats := k.typed[vec.Int], k.typed[vec.Float]
	if ints == nil || floats == nil ||
		slices.ContainsFunc(floats.entries, func(v vec.Value) bool { return asStored(v.Float()) != v }) ||
		slices.ContainsFunc(ints.entries, func(v vec.Value) bool { return asStored(v.Float()) != v }) {
		return
	}
	for row, code := range ints.codes {
		if code != nullCode {
			floats.codes[row] = int32(len(floats.entries)) + code
		}
	}
	for _, entry := range ints.entries {
		floats.entries = append(floats.entries, vec.FloatValue(entry.Float()))
	}
	floats.holdsInts, k.typed[vec.Int] = true, nil
}

// asStored reads an entry of a float column that holds integers too.
func asStored(f float64) vec.Value {
	if n := int64(f); math.Abs(f) < 1<<53 && float64(n) == f {
		return vec.IntValue(n)
	}
	return vec.FloatValue(f)
}

func (e *groupEncoder) promote(keys []*attributeKey) {
	slices.SortFunc(keys, func(a, b *attributeKey) int {
		return cmp.Or(cmp.Compare(b.rows, a.rows), cmp.Compare(a.field.Key, b.field.Key))
	})
	for rank, key := range keys {
		switch {
		case rank < maxPromotedKeys && key.rows*rarestPromoted >= e.rows:
			key.promoted = true
		case len(e.rest.fields) < maxListedKeys:
			e.rest.fields = append(e.rest.fields, key.field)
		default:
			e.rest.partial = true
		}
	}
}

func (e *groupEncoder) addExact(field record.Field, value vec.Value) {
	if value.Type == vec.String {
		e.values.Add(exactHash(field, value.Text()))
	}
}
