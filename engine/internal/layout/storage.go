package layout

import (
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// Storage tells a SQL engine where a native group holds an attribute: the types
// that have an AttributeColumn, and the JSON column that may hold it, or "".
func Storage(g lake.Group, field record.Field) (typed []vec.Type, rest string) {
	own, ok := g.(*group)
	if !ok {
		return nil, ""
	}
	for _, c := range own.promoted[field] {
		typed = append(typed, c.kind)
	}
	if len(typed) == 0 && own.mayHoldInRest(field) {
		rest = restColumn(field.Kind)
	}
	return typed, rest
}
