package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow-logs/winnow/engine/internal/dsl"
)

// Filter is a condition given as data, such as one made by a click on a label.
type Filter struct {
	Key string `json:"key"` // a Label's name, or another field
	// Operator is =, <, <=, >, >=, =~, contains or =| (one of Values). The
	// opposites !=, !~, !contains and !=| keep rows that lack the field.
	Operator string   `json:"operator"`
	Value    string   `json:"value"`
	Values   []string `json:"values"`
}

// Narrow adds filters to a query's condition. No key or value can change the query's structure.
func Narrow(expr string, filters []Filter) (string, error) {
	if len(filters) == 0 {
		return expr, nil
	}
	query, err := dsl.Parse(expr)
	if err != nil || query.Drift != nil { // drift lists templates, which have no labels to filter
		return expr, err
	}
	var parts []string
	for _, term := range conjuncts(query.Filter) {
		parts = append(parts, dsl.Format(term))
	}
	for _, filter := range filters {
		condition, err := filter.condition()
		if err != nil {
			return "", fmt.Errorf("the filter on %s: %w", dsl.Excerpt(filter.Key), err)
		}
		parts = append(parts, condition)
	}
	return strings.TrimSpace(strings.Join(parts, " and ") + " " + (&dsl.Query{Stages: query.Stages}).String()), nil
}

// Selection returns the query for the log lines that a query draws on: without
// its order, limit, aggregation or projection, and what follows those last two.
func Selection(expr string) (string, error) {
	query, err := dsl.Parse(expr)
	if err != nil {
		return "", err
	}
	selection, onLines := dsl.Query{Filter: query.Filter}, query.Drift == nil
	for _, stage := range query.Stages {
		onLines = onLines && !makesTable(stage)
		_, isRange := stage.(*dsl.Range)
		if _, isWhere := stage.(*dsl.Where); isRange || isWhere && onLines {
			selection.Stages = append(selection.Stages, stage)
		}
	}
	return selection.String(), nil
}

// YieldsLines reports whether a query parses and gives log lines, not a table.
func YieldsLines(expr string) bool {
	query, err := dsl.Parse(expr)
	return err == nil && query.Drift == nil && !slices.ContainsFunc(query.Stages, makesTable)
}

func makesTable(stage dsl.Stage) bool {
	switch stage.(type) {
	case *dsl.Aggregate, *dsl.Project, *dsl.Patterns, *dsl.Changes:
		return true
	}
	return false
}

// Quote spells any bytes as a string in a query.
func Quote(text string) string { return dsl.Quote(text) }

// Spell turns a Label's name, or a field as a query spells it, into query text that names only that field.
func Spell(name string) (string, error) {
	if owner, key, dotted := strings.Cut(name, "."); dotted && slices.Contains(dsl.Owners, dsl.Owner(owner)) {
		return dsl.Format(&dsl.Attribute{Owner: dsl.Owner(owner), Key: key}), nil
	}
	if name == "level" { // Grafana's word
		return "severity", nil
	}
	if field := loneExpr(name); isField(field) {
		return dsl.Format(field), nil
	}
	return "", fmt.Errorf("%s is not a field; an attribute is written attr.KEY", dsl.Quote(dsl.Excerpt(name)))
}

// loneExpr parses text that is one expression and no more, or returns nil.
func loneExpr(text string) dsl.Expr {
	query, err := dsl.Parse(text)
	if err != nil || len(query.Stages) > 0 {
		return nil
	}
	return query.Filter
}

func (f Filter) condition() (string, error) {
	field, err := Spell(f.Key)
	if err != nil {
		return "", err
	}
	switch f.Operator {
	case "=~", "!~":
		return keepingNulls(f.Operator == "!~", asText(field)+" =~ "+Quote(f.Value)), nil
	case "contains", "!contains":
		return keepingNulls(f.Operator == "!contains", "contains("+asText(field)+", "+Quote(f.Value)+")"), nil
	case "<", "<=", ">", ">=":
		value, err := constantFor(field, f.Value, true)
		return field + " " + f.Operator + " " + value, err
	case "=", "==", "!=":
		return membership(field, f.Operator == "!=", []string{f.Value})
	case "=|", "!=|":
		if f.Values == nil {
			f.Values = []string{f.Value}
		}
		return membership(field, f.Operator == "!=|", f.Values)
	}
	return "", fmt.Errorf("unknown operator %s", dsl.Quote(dsl.Excerpt(f.Operator)))
}

// keepingNulls is the test, or else its exact complement, which "not" alone is not.
func keepingNulls(negate bool, test string) string {
	return negated(negate, test, "not coalesce("+test+", false)")
}

func membership(field string, negate bool, values []string) (string, error) {
	constants := make([]string, len(values))
	for i, value := range values {
		var err error
		if constants[i], err = constantFor(field, value, false); err != nil {
			return "", err
		}
	}
	switch {
	case len(constants) == 0:
		return negated(negate, "false", "true"), nil
	case len(constants) > 1:
		return keepingNulls(negate, field+" in ("+strings.Join(constants, ", ")+")"), nil
	case field == "severity" || field == "template_id": // never NULL
		return field + negated(negate, " == ", " != ") + constants[0], nil
	}
	return field + negated(negate, " == ", " is distinct from ") + constants[0], nil
}

// typedFields are those that hold no text.
var typedFields = []string{
	"severity", "template_id", "template_version", "flags", "dropped_attributes_count", "confidence", "lossy", "ts", "observed_ts",
}

func asText(field string) string {
	if slices.Contains(typedFields, field) {
		return "cast(" + field + " as string)"
	}
	return field
}

// constantFor spells a value as text, unless the field's type or an ordering of numbers needs otherwise.
func constantFor(field, value string, ordered bool) (string, error) {
	literal, isLiteral := loneExpr(value).(*dsl.Literal)
	typed := slices.Contains(typedFields, field)
	switch {
	case isLiteral && (typed || ordered && (literal.Kind == dsl.Int || literal.Kind == dsl.Float)):
		return literal.Text, nil
	case !typed || field == "severity":
		return Quote(value), nil
	}
	return "", errors.New(dsl.Quote(dsl.Excerpt(value)) + " is not a value of that field")
}
