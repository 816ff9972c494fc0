package oracle

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

func onText(t Type, format string, operands []Expr, f func(texts ...string) any) Expr {
	return apply(t, format, operands, func(values []any) (any, error) {
		texts := make([]string, len(values))
		for i, value := range values {
			if value == nil {
				return nil, nil
			}
			texts[i] = asText(value).(string)
		}
		return f(texts...), nil
	})
}

func test(name string, e Expr, needle string, f func(text, needle string) bool) Expr {
	return onText(Bool, name+"(%s, %s)", []Expr{e, Lit(needle)}, func(s ...string) any { return f(s[0], s[1]) })
}

// Contains is contains(e, needle).
func Contains(e Expr, needle string) Expr { return test("contains", e, needle, strings.Contains) }

// StartsWith is starts_with(e, prefix).
func StartsWith(e Expr, prefix string) Expr { return test("starts_with", e, prefix, strings.HasPrefix) }

// EndsWith is ends_with(e, suffix).
func EndsWith(e Expr, suffix string) Expr { return test("ends_with", e, suffix, strings.HasSuffix) }

// IContains is icontains(e, needle), for a needle that is valid UTF-8.
func IContains(e Expr, needle string) Expr {
	return test("icontains", e, needle, func(text, needle string) bool {
		return strings.Contains(fold(text), fold(needle))
	})
}

// fold puts for each rune the least that differs from it only in case. Invalid bytes stay as they are.
func fold(text string) string {
	var folded []byte
	for at, r := range text {
		if _, size := utf8.DecodeRuneInString(text[at:]); r == utf8.RuneError && size == 1 {
			folded = append(folded, text[at])
			continue
		}
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		folded = utf8.AppendRune(folded, least)
	}
	return string(folded)
}

// Matches is e =~ regex.
func Matches(e Expr, regex string) Expr {
	compiled := regexp.MustCompile(regex)
	return onText(Bool, "(%s =~ %s)", []Expr{e, Lit(regex)}, func(s ...string) any { return compiled.MatchString(s[0]) })
}

// Lower is lower(e).
func Lower(e Expr) Expr {
	return onText(Text, "lower(%s)", []Expr{e}, func(s ...string) any { return strings.ToLower(s[0]) })
}

// Upper is upper(e).
func Upper(e Expr) Expr {
	return onText(Text, "upper(%s)", []Expr{e}, func(s ...string) any { return strings.ToUpper(s[0]) })
}

// Length is length(e), in characters.
func Length(e Expr) Expr {
	return onText(Int, "length(%s)", []Expr{e}, func(s ...string) any { return int64(len([]rune(s[0]))) })
}

// LeadingNumber is number(e).
func LeadingNumber(e Expr) Expr {
	return onText(Number, "number(%s)", []Expr{e}, func(s ...string) any {
		if found := leadingNumber.FindStringSubmatch(s[0]); found != nil {
			return asNumber(found[1])
		}
		return nil
	})
}

// Pattern holds the parts of a pattern: text, a capture's name, text and so on, ending in text.
type Pattern []string

// Match is pattern("...").
func (p Pattern) Match() Expr {
	var text string
	for i, part := range p {
		if i%2 == 0 {
			text += strings.ReplaceAll(part, "<", "<<")
		} else {
			text += "<" + part + ">"
		}
	}
	return field(Bool, "pattern("+quote(text)+")", func(r row) any { return p.cut(r.Body) != nil })
}

// Capture is the field that the pattern makes of a name.
func (p Pattern) Capture(name string) Expr {
	return field(Loose, name, func(r row) any { return p.cut(r.Body)[name] })
}

// cut tries each capture at each length, shortest first. It returns nil if line does not match.
func (p Pattern) cut(line string) map[string]any {
	rest, ok := strings.CutPrefix(line, p[0])
	switch {
	case !ok || len(p) == 1 && rest != "":
		return nil
	case len(p) == 1:
		return map[string]any{}
	}
	for length := range len(rest) + 1 {
		if captures := p[2:].cut(rest[length:]); captures != nil {
			captures[p[1]] = rest[:length]
			return captures
		}
	}
	return nil
}
