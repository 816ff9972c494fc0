package dsl

import (
	"slices"
	"strings"
)

// Binding powers, loosest first.
const (
	orPower = iota + 1
	andPower
	notPower
	comparePower
	addPower
	multiplyPower
	negatePower
)

type infix struct {
	op    Operator
	power int
}

var infixes = map[string]infix{
	"or": {Or, orPower}, "||": {Or, orPower}, "and": {And, andPower}, "&&": {And, andPower},
	"==": {Equal, comparePower}, "!=": {NotEqual, comparePower}, "<>": {NotEqual, comparePower},
	"<": {Less, comparePower}, "<=": {LessEqual, comparePower},
	">": {Greater, comparePower}, ">=": {GreaterEqual, comparePower},
	"=~": {Matches, comparePower}, "!~": {NotMatches, comparePower},
	"is": {power: comparePower}, "in": {power: comparePower}, "not": {power: comparePower},
	"+": {Plus, addPower}, "-": {Minus, addPower},
	"*": {Times, multiplyPower}, "/": {Divide, multiplyPower}, "%": {Remainder, multiplyPower},
}

var reserved = []string{"and", "or", "not", "in", "is", "case", "when", "then", "else", "by", "as", "true", "false", "null"}

func isReserved(word string) bool { return slices.Contains(reserved, strings.ToLower(word)) }

var castTypes = map[string]string{
	"int": "int", "integer": "int", "bigint": "int", "float": "float", "double": "float",
	"string": "string", "text": "string", "varchar": "string", "bool": "bool", "boolean": "bool",
}

func (p *parser) expr() Expr { return p.tighterThan(0) }

// infix describes the next token as an operator. Its power is 0 when it is none.
func (p *parser) infix() infix {
	if p.token.kind != wordToken && p.token.kind != symbolToken {
		return infix{}
	}
	return infixes[strings.ToLower(p.token.text)]
}

func (p *parser) tighterThan(power int) Expr {
	if p.nesting++; p.nesting > MaxDepth {
		p.tooDeep(p.token.Span)
	}
	left := p.prefix()
	for compared := false; p.infix().power > power; {
		operator := p.infix()
		if operator.power == comparePower && compared && !p.token.is("is") {
			p.fail(p.token.Span, "comparisons do not chain; write a < b and b < c, or add parentheses")
		}
		compared = operator.power == comparePower
		switch {
		case operator.power <= andPower:
			left = p.logical(left, operator)
		case p.accept("is"):
			left = p.is(left)
		case operator.op == "":
			left = p.in(left)
		default:
			p.next()
			left = p.binary(operator, left)
		}
	}
	p.nesting--
	return left
}

func (p *parser) tooDeep(at Span) {
	p.fail(at, "the expression is nested more than %d levels deep; remove parentheses, or use in (...) for a list", MaxDepth)
}

// node closes an expression that began at start. Some children may be nil.
func (p *parser) node(start int, children ...Expr) node {
	n := node{Span: p.since(start)}
	for _, child := range children {
		if child != nil {
			n.below = max(n.below, child.depth())
		}
	}
	if n.depth() > MaxDepth {
		p.tooDeep(n.Span)
	}
	return n
}

func (p *parser) binary(operator infix, left Expr) Expr {
	right := p.tighterThan(operator.power)
	return &Binary{p.node(left.Range().Start, left, right), operator.op, left, right}
}

func (p *parser) logical(first Expr, operator infix) Expr {
	terms := []Expr{first}
	for p.infix() == operator {
		p.next()
		terms = append(terms, p.tighterThan(operator.power))
	}
	return &Logical{p.node(first.Range().Start, terms...), operator.op, terms}
}

func (p *parser) is(left Expr) Expr {
	negated := p.accept("not")
	if p.accept("null") {
		return &IsNull{p.node(left.Range().Start, left), left, negated}
	}
	if !p.accept("distinct") {
		p.unexpected("null or distinct from after is (use == to compare)")
	}
	p.expect("from", "after is distinct")
	if negated {
		return p.binary(infix{NotDistinct, comparePower}, left)
	}
	return p.binary(infix{Distinct, comparePower}, left)
}

func (p *parser) in(left Expr) Expr {
	in := &In{Expr: left, Negated: p.accept("not")}
	p.expect("in", "after not (to exclude something, write and not)")
	if p.token.kind == paramToken {
		in.List = []Expr{p.prefix()}
	} else {
		p.expect("(", `to open the list, as in service in ("api", "web")`)
		in.List = p.arguments()
	}
	in.node = p.node(left.Range().Start, append([]Expr{left}, in.List...)...)
	return in
}

// arguments reads a list up to and including its closing parenthesis.
func (p *parser) arguments() []Expr {
	var list []Expr
	for !p.accept(")") {
		list = append(list, p.expr())
		if !p.token.is(")") && !p.accept(",") {
			p.unexpected("a comma or ) to close the list")
		}
	}
	return list
}

func (p *parser) prefix() Expr {
	t := p.token
	switch {
	case t.kind == numberToken:
		return p.number(p.next().Span, t.text)
	case t.kind == stringToken:
		return &String{node{Span: p.next().Span}, t.parts}
	case t.kind == paramToken:
		return &Param{node{Span: p.next().Span}, t.text}
	case p.accept("("):
		inner := p.expr()
		p.expect(")", "to close the parenthesis")
		return &Paren{p.node(t.Start, inner), inner}
	case p.accept("not"), p.accept("!"):
		operand := p.tighterThan(notPower)
		return &Unary{p.node(t.Start, operand), Not, operand}
	case p.accept("-"):
		return p.negative(t.Start)
	case p.accept("true"):
		return &Literal{node: node{Span: t.Span}, Kind: Bool, Text: "true", Int: 1}
	case p.accept("false"):
		return &Literal{node: node{Span: t.Span}, Kind: Bool, Text: "false"}
	case p.accept("null"):
		return &Literal{node: node{Span: t.Span}, Text: "null"}
	case p.accept("case"):
		return p.branches(t.Start)
	case t.is("*") && p.previous.End == 0:
		p.fail(t.Span, "unexpected *; to match everything, leave the query empty or write true")
	case t.kind != wordToken || isReserved(t.text):
		p.unexpected("a field, a value or a function")
	}
	return p.word(p.next())
}

// negative joins the sign to a number, so that the smallest integer can be written.
func (p *parser) negative(start int) Expr {
	if p.token.kind == numberToken {
		digits := p.next().text
		return p.number(p.since(start), "-"+digits)
	}
	operand := p.tighterThan(negatePower)
	return &Unary{p.node(start, operand), Minus, operand}
}

func (p *parser) word(t token) Expr {
	root, key, dotted := strings.Cut(t.text, ".")
	owner := Owner(strings.ToLower(root))
	isMap := slices.Contains(Owners, owner)
	switch {
	case isMap && dotted:
		return &Attribute{node{Span: t.Span}, owner, key}
	case isMap && p.accept("["):
		if p.token.kind != stringToken {
			p.unexpected(`a quoted key, as in attr["user-agent"]`)
		}
		key = plainText(p.next().parts)
		p.expect("]", "after the key")
		return &Attribute{p.node(t.Start), owner, key}
	case !p.accept("("):
		return &Name{node{Span: t.Span}, t.text}
	case t.is("cast"), t.is("try_cast"):
		return p.cast(t)
	default:
		return p.call(t)
	}
}

// call reads what follows the opening parenthesis.
func (p *parser) call(name token) *Call {
	var args []Expr
	if name.is("count") && p.accept("*") {
		p.expect(")", "after count(*")
	} else {
		args = p.arguments()
	}
	return &Call{p.node(name.Start, args...), lowerASCII(name.text), args}
}

// lowerASCII leaves other letters alone, as some of them lower to a keyword's.
func lowerASCII(word string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, word)
}

func (p *parser) cast(name token) Expr {
	operand := p.expr()
	p.expect("as", "and a type, as in cast(x as int)")
	target := castTypes[strings.ToLower(p.token.text)]
	if p.token.kind != wordToken || target == "" {
		p.unexpected("int, float, string or bool")
	}
	p.next()
	p.expect(")", "after the type")
	return &Cast{p.node(name.Start, operand), operand, target, name.is("try_cast")}
}

func (p *parser) branches(start int) Expr {
	c := &Case{}
	if !p.token.is("when") {
		c.Subject = p.expr()
	}
	children := []Expr{c.Subject}
	p.expect("when", "as in case when x then y else z end")
	for more := true; more; more = p.accept("when") {
		when := p.expr()
		p.expect("then", "after the condition")
		then := p.expr()
		c.Branches = append(c.Branches, Branch{when, then})
		children = append(children, when, then)
	}
	if p.accept("else") {
		c.Else = p.expr()
	}
	p.expect("end", "to close the case")
	c.node = p.node(start, append(children, c.Else)...)
	return c
}
