package syntax

import (
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
)

// unitSpellings maps other spellings of a unit of time to the one that policies use.
var unitSpellings = map[string]string{
	"sec": "s", "secs": "s", "second": "s", "seconds": "s", "s": "s", "msec": "ms", "milliseconds": "ms", "ms": "ms",
	"mins": "min", "minute": "min", "minutes": "min", "min": "min",
}

// ParseTicks parses a number with an optional unit of time.
func (p *Parser) ParseTicks(example string) *Node { return p.parseUnit(p.ParseNumber(example)) }

// parseUnit returns the node of number, with the unit that follows it on the same line, if any.
func (p *Parser) parseUnit(number Token) *Node {
	n, unit := &Node{Kind: NumberNode, Text: number.Text, Span: number.Span}, p.Peek(0)
	if p.Dialect != PolicyDialect || unit.Kind != WordToken || unit.StartsLine || p.IsInGoal && (p.Actions[unit.Text] || p.Peek(1).Is(":")) {
		return n
	}
	switch spelling := unitSpellings[strings.ToLower(unit.Text)]; {
	case core.TimeUnits[unit.Text] != 0:
		n.Kind, n.Path = DurationNode, Path{Name: p.Advance()}
		n.End = unit.End
	case spelling != "":
		p.Fail(unit.Span, "write "+number.Text+" "+spelling, "%s is not a unit", unit.Text)
	case unit.Is("ticks"):
		p.Fail(unit.Span, "a plain number counts ticks: write "+number.Text, "ticks is not a unit")
	case unit.Is("h", "hour", "hours"):
		p.Fail(unit.Span, "the units are ms, s and min", "%s is not a unit", unit.Text)
	}
	return n
}

// isAtConditional reports whether the next token is the keyword "if", and not a fact, a let or a member with that name.
func (p *Parser) isAtConditional() bool {
	after := p.Peek(1)
	return p.IsAt("if") && !p.Values["if"] && (after.IsName() || after.Kind == NumberToken || after.Is("not", "(", "-", "true", "false"))
}

func (p *Parser) parseConditional() *Node {
	const example = "if late then 2 else 0"
	p.Advance()
	n := &Node{Kind: IfNode, Args: []*Node{p.ParseExpression(example), nil, nil}}
	p.Expect(example, "then")
	n.Args[1] = p.ParseExpression(example)
	p.Expect(example, "else")
	n.Args[2] = p.ParseExpression(example)
	return n
}
