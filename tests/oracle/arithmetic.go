package oracle

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

// Arithmetic is a + b, or one of - * / %.
func Arithmetic(a Expr, operator string, b Expr) Expr {
	t := common(a, b, Lit(0))
	if operator == "/" || a.Type == Float || b.Type == Float {
		t = Float
	}
	format := "(%s " + strings.ReplaceAll(operator, "%", "%%") + " %s)"
	return apply(t, format, []Expr{a, b}, func(v []any) (any, error) {
		x, y := asNumber(v[0]), asNumber(v[1])
		if x == nil || y == nil {
			return nil, nil
		}
		return calculate(x, operator, y)
	})
}

func calculate(x any, operator string, y any) (any, error) {
	if (operator == "/" || operator == "%") && toFloat(y) == 0 {
		return nil, fmt.Errorf("%w: division by zero", ErrRow)
	}
	m, wholeX := x.(int64)
	n, wholeY := y.(int64)
	if wholeX && wholeY && operator != "/" {
		operations := map[string]func(z, x, y *big.Int) *big.Int{
			"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "%": (*big.Int).Rem,
		}
		if z := operations[operator](new(big.Int), big.NewInt(m), big.NewInt(n)); z.IsInt64() {
			return z.Int64(), nil
		}
		return nil, fmt.Errorf("%w: overflow", ErrRow)
	}
	f, g := toFloat(x), toFloat(y)
	z := map[string]float64{"+": f + g, "-": f - g, "*": f * g, "/": f / g, "%": math.Mod(f, g)}[operator]
	if math.IsInf(z, 0) {
		return nil, fmt.Errorf("%w: overflow", ErrRow)
	}
	return z, nil
}

var typeNames = map[Type]string{Int: "int", Float: "float", Text: "string", Bool: "bool"}

// Cast is cast(e as t), for Int, Float, Text and Bool.
func Cast(e Expr, t Type) Expr {
	return apply(t, "cast(%s as "+typeNames[t]+")", []Expr{e}, func(v []any) (any, error) {
		cast := convert(v[0], t)
		if cast == nil && v[0] != nil {
			return nil, fmt.Errorf("%w: cannot cast %v", ErrRow, v[0])
		}
		return cast, nil
	})
}

// TryCast is Cast with NULL for a failure.
func TryCast(e Expr, t Type) Expr {
	return apply(t, "try_cast(%s as "+typeNames[t]+")", []Expr{e}, func(v []any) (any, error) {
		return convert(v[0], t), nil
	})
}

func convert(value any, t Type) any {
	if t == Text {
		return asText(value)
	}
	if text, ok := value.(string); ok && t == Bool {
		if word := strings.ToLower(text); word == "true" || word == "false" {
			return word == "true"
		}
	}
	if truth, ok := value.(bool); ok {
		value = map[bool]int64{false: 0, true: 1}[truth]
	}
	switch number := asNumber(value); {
	case number == nil:
		return nil
	case t == Bool:
		return toFloat(number) != 0
	case t == Float:
		return toFloat(number)
	default:
		if whole, _ := exact(number).Int(nil); whole.IsInt64() {
			return whole.Int64()
		}
		return nil
	}
}
