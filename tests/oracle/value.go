package oracle

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A value is nil for NULL, or a bool, int64, float64, string or time.Time.

// Type is what is known of an expression's values before any row is seen.
type Type int

// The types.
const (
	Null Type = iota
	Bool
	Int
	Float
	Number // Int or Float, row by row
	Text
	Time
	Loose // an attribute or capture, which takes the type that its use asks for
)

func (t Type) numeric() bool { return t == Int || t == Float || t == Number }

const decimal = `[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`

var (
	wholeNumber   = regexp.MustCompile(`^` + decimal + `$`)
	leadingNumber = regexp.MustCompile(`^ *(` + decimal + `)`)
)

// asNumber returns the number that value is or spells, or NULL.
func asNumber(value any) any {
	switch v := value.(type) {
	case int64, float64:
		return v
	case string:
		if !wholeNumber.MatchString(v) {
			return nil
		}
		if n, err := strconv.ParseInt(v, 10, 64); err == nil {
			return n
		}
		if f, err := strconv.ParseFloat(v, 64); err == nil {
			return f
		}
	}
	return nil
}

func asText(value any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case float64:
		if size := math.Abs(v); size == 0 || size >= 1e-6 && size < 1e21 {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return fmt.Sprint(value)
}

func toFloat(number any) float64 {
	if n, ok := number.(int64); ok {
		return float64(n)
	}
	return number.(float64)
}

func exact(number any) *big.Float {
	if n, ok := number.(int64); ok {
		return new(big.Float).SetInt64(n)
	}
	return big.NewFloat(number.(float64))
}

// as gives a value the type that its place asks for.
func as(t Type, value any) any {
	switch {
	case value == nil:
		return nil
	case t == Text:
		return asText(value)
	case t.numeric():
		return asNumber(value)
	}
	return value
}

// common is the type in which values of these types meet.
func common(operands ...Expr) Type {
	met := Null
	for _, e := range operands {
		switch t := e.Type; {
		case t == Null || t == met:
		case met == Null:
			met = t
		case met.numeric() || t.numeric():
			met = Number
		case met == Loose:
			met = t
		}
	}
	return met
}

// order compares two values that are not NULL and are both numbers or of one type.
func order(a, b any) int {
	switch x := a.(type) {
	case string:
		return strings.Compare(x, b.(string))
	case time.Time:
		return x.Compare(b.(time.Time))
	case bool:
		return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
	return exact(a).Cmp(exact(b))
}

// spell writes a value as a literal.
func spell(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return quote(v)
	case float64:
		if text := asText(v).(string); !strings.ContainsAny(text, ".e") {
			return text + ".0"
		}
	}
	return asText(value).(string)
}

func quote(text string) string {
	var quoted strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if size == 1 && (r < ' ' || r > '~' || strings.ContainsRune(`"\$`, r)) {
			fmt.Fprintf(&quoted, `\x%02x`, text[0])
		} else {
			quoted.WriteString(text[:size])
		}
		text = text[size:]
	}
	return `"` + quoted.String() + `"`
}
