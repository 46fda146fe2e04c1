package syntax

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/spell"
)

// The nodes that only queries and procedures have, apart from IfNode.
const (
	TextNode NodeKind = 64 + iota // Text is the string's content
	IfNode                        // Args are the condition and the two branches
	FlowCallNode
	FlowNode // never parsed: the checker's class for nodes with dialect-specific rules
)

var sharedFunctions = []string{"known", "clamp", "abs", "min", "max", "count", "any", "div"}

// parseFlowOperand parses an operand as queries and procedures have it, or returns nil for one that policies share.
func (p *Parser) parseFlowOperand(example string) *Node {
	if p.IsRecovering() {
		p.RecordWords("function", slices.Concat(sharedFunctions, slices.Sorted(maps.Keys(ListFunctions(p.Dialect))))...)
	}
	start, after := p.Peek(0), p.Peek(1)
	var n *Node
	switch {
	case start.Kind == StringToken:
		n = &Node{Kind: TextNode, Text: p.Advance().Text}
	case p.IsAt("if"):
		n = p.parseConditional()
	case !start.IsName():
		return nil
	case !after.Is("(") || after.StartsLine:
		n = &Node{Kind: PathNode, Path: p.parseMemberPath(example)}
	case start.Is(sharedFunctions...), start.Is("sum") && p.Dialect == ProcedureDialect:
		return nil
	default:
		n = p.parseFlowCall()
	}
	n.Span = start.ExtendTo(p.GetPreviousToken().Span)
	return n
}

func (p *Parser) parseFlowCall() *Node {
	name := p.Advance()
	p.RejectNondeterministic(name)
	functions := ListFunctions(p.Dialect)
	example := functions[name.Text]
	if name.Is("column") {
		example = `column("Unit price (net)")`
	} else if example == "" {
		p.Fail(name.Span, spell.Hint(name.Text, slices.Concat(sharedFunctions, slices.Sorted(maps.Keys(functions)))), "there is no function %s", name.Text)
	}
	p.Advance()
	return &Node{Kind: FlowCallNode, Text: name.Text, Args: ParseBracketedList(p, example, ")", p.ParseExpression)}
}

// RejectNondeterministic fails if name is a function such as now or random.
func (p *Parser) RejectNondeterministic(name Token) {
	if name.Is(nondeterministicFunctions...) {
		p.HasNondeterministicCall = true
		p.Fail(name.Span, "write the value out, or give it as data", "%s would give another answer each time", name.Text)
	}
}

// FlowFunctions holds an example call of each function that queries and procedures add to those of policies.
var FlowFunctions = map[string]string{
	"contains": `contains(note, "urgent")`,
	"starts":   `starts(id, "P_")`,
	"ends":     `ends(mail, ".org")`,
	"lower":    "lower(name)",
	"upper":    "upper(name)",
	"trim":     "trim(name)",
	"length":   "length(name)",
	"matches":  `matches(id, "[A-Z]{3}-[0-9]{5}")`,
	"extract":  `extract(note, "ticket ([0-9]+)")`,
	"text":     `text("order ", number, " is late")`,
	"date":     `date("2027-01-31")`,
	"year":     "year(due)",
	"month":    "month(due)",
	"day":      "day(due)",
	"days":     "days(issued, paid)",
	"tally":    "tally(late, damaged, weight > 30)",
	"default":  "default(discount, 0)",
	"round":    "round(price * rate, 2)",
}

// QueryFunctions holds an example call of each function that only queries have.
var QueryFunctions = map[string]string{
	"number":      `number(extract(note, "([0-9.]+) kg"))`,
	"timestamp":   "timestamp(unix_seconds)",
	"truncate":    `truncate(time, "minute")`,
	"time_of_day": "time_of_day(time)",
	"hour":        "hour(time)",
	"minute":      "minute(time)",
	"second":      "second(time)",
}

// ListFunctions returns an example call of each function that a flow dialect adds to those of policies, by name.
func ListFunctions(dialect Dialect) map[string]string {
	functions := maps.Clone(FlowFunctions)
	if dialect == QueryDialect {
		maps.Copy(functions, QueryFunctions)
	}
	return functions
}

// nondeterministicFunctions lists functions of other languages that are rejected with a specific error.
var nondeterministicFunctions = []string{"now", "today", "random", "rand", "uuid", "sample", "shuffle", "current_date"}
