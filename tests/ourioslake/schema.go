package ourioslake

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
)

// Row is a row of a data file.
type Row struct {
	Time, Observed          time.Time // zero when unknown
	Service                 string
	Severity                int32
	SeverityText, EventName string
	TraceID                 string // in hex
	Attributes              []Attribute
	DroppedAttributes       uint32
	ScopeVersion            string
	ScopeAttributes         []Attribute

	TemplateID uint64
	Version    uint32
	BodyKind   int32
	Body       *string
	Params     []Param
	Separators []string
	Lossy      bool
}

// Attribute has a string, int64 or float64 value, or a json.RawMessage that is an AnyValue.
type Attribute struct {
	Key   string
	Value any
}

// Param is a parameter with its type tag.
type Param struct {
	Type  int32
	Value string
}

// The kinds of Event.
const (
	Widened = iota
	TypeExpanded
	WideningRejected
	Compaction
	AliasAsserted
	AliasRetracted
	Created
)

// Event is a row of an audit file.
type Event struct {
	Time                     time.Time
	Kind                     int32
	TemplateID               uint64
	OldVersion, NewVersion   uint32
	OldTemplate, NewTemplate string
	Positions                []int32
	Sample                   string
	Inputs                   []string
	Output                   string
	Representative           uint64
	Members                  []uint64
}

func (r *Row) effectiveTime() time.Time { return cmp.Or(r.Time, r.Observed, time.Unix(0, 0)) }

func attributeJSON(attributes ...Attribute) parquet.Value {
	out := []byte{'['}
	for i, a := range attributes {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, `{"key":`...), quote(a.Key)...), `,"value":`...)
		switch v := a.Value.(type) {
		case string:
			out = append(append(append(out, `{"stringValue":`...), quote(v)...), '}')
		case int64:
			out = fmt.Appendf(out, `{"intValue":"%d"}`, v)
		case float64:
			out = append(strconv.AppendFloat(append(out, `{"doubleValue":`...), v, 'g', -1, 64), '}')
		case json.RawMessage:
			out = append(out, v...)
		}
		out = append(out, '}')
	}
	return parquet.ByteArrayValue(append(out, ']'))
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return quoted
}

func promote(r *Row, key, class string) parquet.Value {
	i := slices.IndexFunc(r.Attributes, func(a Attribute) bool { return a.Key == key })
	if i < 0 {
		return parquet.Value{}
	}
	switch v := r.Attributes[i].Value.(type) {
	case string:
		if class == "string" {
			return text(v)
		}
	case int64:
		return map[string]parquet.Value{"i64": parquet.Int64Value(v), "f64": parquet.DoubleValue(float64(v))}[class]
	case float64:
		if class == "f64" {
			return parquet.DoubleValue(v)
		}
	}
	return parquet.Value{}
}

func text(s string) parquet.Value { return parquet.ByteArrayValue([]byte(s)) }

func unlessZero[T comparable](value T, convert func(T) parquet.Value) parquet.Value {
	if value == *new(T) {
		return parquet.Value{}
	}
	return convert(value)
}

func nanos(t time.Time) parquet.Value { return parquet.Int64Value(t.UnixNano()) }
func u32(n uint32) parquet.Value      { return parquet.Int32Value(int32(n)) }
func u64(n uint64) parquet.Value      { return parquet.Int64Value(int64(n)) }

func id(digits string) parquet.Value {
	bytes, _ := hex.DecodeString(digits) // the writer refuses a wrong length
	return parquet.FixedLenByteArrayValue(bytes)
}

func dictionary(node parquet.Node) parquet.Node { return parquet.Encoded(node, &parquet.RLEDictionary) }

func required[T any](name string, node parquet.Node, get func(*T) parquet.Value) column[T] {
	return column[T]{name: name, node: node, add: func(row parquet.Row, leaf int, item *T) parquet.Row {
		return append(row, get(item).Level(0, 0, leaf))
	}}
}

// optional is NULL throughout when get is nil.
func optional[T any](name string, node parquet.Node, get func(*T) parquet.Value) column[T] {
	return column[T]{name: name, node: parquet.Optional(node), add: func(row parquet.Row, leaf int, item *T) parquet.Row {
		if get != nil {
			if value := get(item); !value.IsNull() {
				return append(row, value.Level(0, 1, leaf))
			}
		}
		return append(row, parquet.Value{}.Level(0, 0, leaf))
	}}
}

func withBloom[T any](c column[T]) column[T] {
	c.bloom = true
	return c
}

func listOf(element string, node parquet.Node) parquet.Node {
	if element == "" {
		return parquet.List(node)
	}
	return parquet.Group{"list": parquet.Repeated(parquet.Group{element: node})}
}

// addList writes elements at one definition level, and an empty list at another.
func addList[E any](row parquet.Row, leaf, empty, present int, elements []E, convert func(E) parquet.Value) parquet.Row {
	if len(elements) == 0 {
		return append(row, parquet.Value{}.Level(0, empty, leaf))
	}
	for i, element := range elements {
		row = append(row, convert(element).Level(min(i, 1), present, leaf))
	}
	return row
}

func (l *Lake) dataColumns(layout Layout) []column[Row] {
	type value = parquet.Value
	plain := func(node parquet.Node) parquet.Node {
		switch kind := node.Type().Kind(); {
		case layout.Delta && kind == parquet.Int64:
			return parquet.Encoded(node, &parquet.DeltaBinaryPacked)
		case layout.Delta && (kind == parquet.ByteArray || kind == parquet.FixedLenByteArray):
			return parquet.Encoded(node, &parquet.DeltaByteArray)
		default:
			return parquet.Encoded(node, &parquet.Plain)
		}
	}
	str, bin, timestamp := dictionary(parquet.String()), parquet.Leaf(parquet.ByteArrayType), plain(parquet.Timestamp(parquet.Nanosecond))
	small, count := dictionary(parquet.Uint(8)), dictionary(parquet.Uint(32))
	zero, tenant, resources := func(*Row) value { return u32(0) }, text(l.Tenant), map[string]value{"": attributeJSON()}
	params := parquet.Group{"type_tag": plain(parquet.Int(32)), "value": parquet.Optional(plain(bin))}
	columns := []column[Row]{
		required("tenant_id", str, func(*Row) value { return tenant }),
		withBloom(required("template_id", dictionary(parquet.Uint(64)), func(r *Row) value { return u64(r.TemplateID) })),
		required("template_version", count, func(r *Row) value { return u32(r.Version) }),
		required("time_unix_nano", timestamp, func(r *Row) value { return nanos(cmp.Or(r.Time, time.Unix(0, 0))) }),
		optional("observed_time_unix_nano", timestamp, func(r *Row) value { return unlessZero(r.Observed, nanos) }),
		optional("effective_time_unix_nano", timestamp, func(r *Row) value { return nanos(r.effectiveTime()) }),
		required("severity_number", small, func(r *Row) value { return parquet.Int32Value(r.Severity) }),
		optional("severity_text", str, func(r *Row) value { return unlessZero(r.SeverityText, text) }),
		required("attributes", plain(parquet.String()), func(r *Row) value { return attributeJSON(r.Attributes...) }),
		required("dropped_attributes_count", count, func(r *Row) value { return u32(r.DroppedAttributes) }),
		required("resource_attributes", str, func(r *Row) value {
			if _, ok := resources[r.Service]; !ok {
				resources[r.Service] = attributeJSON(Attribute{"service.name", r.Service})
			}
			return resources[r.Service]
		}),
		withBloom(optional("trace_id", plain(parquet.Leaf(parquet.FixedLenByteArrayType(16))), func(r *Row) value { return unlessZero(r.TraceID, id) })),
		optional[Row]("span_id", plain(parquet.Leaf(parquet.FixedLenByteArrayType(8))), nil),
		required("flags", count, zero),
		optional("event_name", str, func(r *Row) value { return unlessZero(r.EventName, text) }),
		optional("scope_version", str, func(r *Row) value { return unlessZero(r.ScopeVersion, text) }),
		optional("scope_attributes", str, func(r *Row) value {
			return unlessZero(len(r.ScopeAttributes), func(int) value { return attributeJSON(r.ScopeAttributes...) })
		}),
		required("body_kind", small, func(r *Row) value { return parquet.Int32Value(r.BodyKind) }),
		optional("body", plain(bin), func(r *Row) value { return unlessZero(r.Body, func(s *string) value { return text(*s) }) }),
		{name: "params", node: listOf(layout.ListElement, params), add: func(row parquet.Row, leaf int, r *Row) parquet.Row {
			row = addList(row, leaf, 0, 1, r.Params, func(p Param) value { return parquet.Int32Value(p.Type) })
			return addList(row, leaf+1, 0, 2, r.Params, func(p Param) value { return text(p.Value) })
		}},
		{name: "separators", node: listOf(layout.ListElement, dictionary(bin)), add: func(row parquet.Row, leaf int, r *Row) parquet.Row {
			return addList(row, leaf, 0, 1, r.Separators, text)
		}},
		required("confidence", parquet.Leaf(parquet.FloatType), func(r *Row) value { return parquet.FloatValue(float32(min(r.TemplateID, 1))) }),
		required("lossy_flag", parquet.Leaf(parquet.BooleanType), func(r *Row) value { return parquet.BooleanValue(r.Lossy) }),
		withBloom(optional("resource.service.name", str, func(r *Row) value { return unlessZero(r.Service, text) })),
	}
	for _, name := range []string{"scope_name", "resource_schema_url", "scope_schema_url"} {
		columns = append(columns, optional[Row](name, str, nil))
	}
	for key, class := range layout.Promoted {
		node := map[string]parquet.Node{"string": parquet.String(), "i64": parquet.Int(64), "f64": parquet.Leaf(parquet.DoubleType)}[class]
		c := optional("attr."+key, dictionary(node), func(r *Row) value { return promote(r, key, class) })
		c.bloom = class != "f64"
		columns = append(columns, c)
	}
	return columns
}

func optionalList[E any](name string, node parquet.Node, get func(*Event) []E, convert func(E) parquet.Value) column[Event] {
	return column[Event]{name: name, node: parquet.Optional(parquet.List(node)), add: func(row parquet.Row, leaf int, e *Event) parquet.Row {
		return addList(row, leaf, 0, 2, get(e), convert)
	}}
}

func (l *Lake) auditColumns() []column[Event] {
	type value = parquet.Value
	str := dictionary(parquet.String())
	return []column[Event]{
		required("tenant_id", str, func(*Event) value { return text(l.Tenant) }),
		required("timestamp", parquet.Timestamp(parquet.Nanosecond), func(e *Event) value { return nanos(e.Time) }),
		required("event_kind", parquet.Uint(8), func(e *Event) value { return parquet.Int32Value(e.Kind) }),
		optional("template_id", parquet.Uint(64), func(e *Event) value { return unlessZero(e.TemplateID, u64) }),
		optional("old_version", parquet.Uint(32), func(e *Event) value { return unlessZero(e.OldVersion, u32) }),
		optional("new_version", parquet.Uint(32), func(e *Event) value { return unlessZero(e.NewVersion, u32) }),
		optional("old_template", str, func(e *Event) value { return unlessZero(e.OldTemplate, text) }),
		optional("new_template", str, func(e *Event) value { return unlessZero(e.NewTemplate, text) }),
		optionalList("positions_widened", parquet.Int(32), func(e *Event) []int32 { return e.Positions }, parquet.Int32Value),
		optional("triggering_line_sample", str, func(e *Event) value { return unlessZero(e.Sample, text) }),
		optionalList("compaction_input_files", str, func(e *Event) []string { return e.Inputs }, text),
		optional("compaction_output_file", str, func(e *Event) value { return unlessZero(e.Output, text) }),
		optional("alias_representative_id", parquet.Uint(64), func(e *Event) value { return unlessZero(e.Representative, u64) }),
		optionalList("alias_member_ids", parquet.Uint(64), func(e *Event) []uint64 { return e.Members }, u64),
	}
}
