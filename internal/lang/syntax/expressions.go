package syntax

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

var (
	// Comparisons lists the comparison operators.
	Comparisons = []string{"==", "!=", "<", "<=", ">", ">="}
	functions   = []string{
		"known", "clamp", "abs", "min", "max", "count", "any", "since", "last", "default", "div", "truncated", "unique",
		"previous", "changed", "duration", "times", "sum",
	}
)

// ParseCondition parses an optional "when ...".
func (p *Parser) ParseCondition(example string) *Node {
	if !p.AcceptIgnoringCase("when") {
		return nil
	}
	return p.ParseExpression(example)
}

// ParseExpression parses an expression. Hints for syntax errors quote example.
func (p *Parser) ParseExpression(example string) *Node {
	return p.parseConnective("or", func() *Node {
		return p.parseConnective("and", func() *Node { return p.parseNegation(example) })
	})
}

func newOperatorNode(text string, start core.Span, operands ...*Node) *Node {
	return &Node{Kind: OperatorNode, Text: text, Args: operands, Span: start.ExtendTo(operands[len(operands)-1].Span)}
}

// parseConnective parses a chain of "and" or "or" operands into one node.
func (p *Parser) parseConnective(word string, operand func() *Node) *Node {
	first := operand()
	if !p.IsAt(word) {
		return first
	}
	operands := []*Node{first}
	for p.Accept(word) {
		operands = append(operands, operand())
	}
	return newOperatorNode(word, operands[0].Span, operands...)
}

func (p *Parser) parseNested(inner func(string) *Node, example string) *Node {
	p.nestingDepth++
	if p.nestingDepth > core.MaxNesting {
		p.Fail(p.Peek(0).Span, "name its parts with let", "this expression nests deeper than %d", core.MaxNesting)
	}
	n := inner(example)
	p.nestingDepth--
	return n
}

func (p *Parser) parseNegation(example string) *Node {
	if start := p.Peek(0); p.Accept("not") {
		return newOperatorNode("not", start.Span, p.parseNested(p.parseNegation, example))
	}
	return p.parseComparison(example)
}

func (p *Parser) parseComparison(example string) *Node {
	left := p.parseSum(example)
	switch {
	case p.IsAt("not") && p.Peek(1).Is("in"):
		p.Advance()
		return newOperatorNode("not", left.Span, p.parseMembership(left))
	case p.IsAt("in") && p.Peek(1).Is("{"):
		return p.parseMembership(left)
	case p.IsAt("in") && (p.Peek(1).Kind == NumberToken || p.Peek(1).Is("-")):
		p.Fail(p.Peek(0).Span, "write x >= 1 and x <= 3, or x in { 1, 2, 3 }", "in takes a set, not a range")
	case p.IsAt("="):
		p.Report(p.Peek(0).Span, "write ==", "= does not compare")
		p.Tokens[p.Index].Text = "=="
	case !p.IsAt(Comparisons...):
		return left
	}
	n := newOperatorNode(p.Advance().Text, left.Span, left, p.parseSum(example))
	if p.IsAt(Comparisons...) {
		p.Fail(p.Peek(0).Span, "write a < b and b < c", "comparisons do not chain")
	}
	return n
}

func (p *Parser) parseMembership(left *Node) *Node {
	const example = "zone in { dock, floor }"
	p.Expect(example, "in")
	p.Expect(example, "{")
	n := newOperatorNode("in", left.Span, append([]*Node{left}, ParseBracketedList(p, example, "}", p.parseSum)...)...)
	n.End = p.GetPreviousToken().End
	return n
}

func (p *Parser) parseSum(example string) *Node {
	return p.parseLeftAssociative(func() *Node {
		return p.parseLeftAssociative(func() *Node { return p.parseNested(p.ParseOperand, example) }, "*", "/", "%")
	}, "+", "-")
}

func (p *Parser) parseLeftAssociative(operand func() *Node, operators ...string) *Node {
	left := operand()
	for p.IsAt(operators...) {
		left = newOperatorNode(p.Advance().Text, left.Span, left, operand())
	}
	return left
}

// ParseOperand parses a primary expression, with an optional unary minus.
func (p *Parser) ParseOperand(example string) *Node {
	if p.Dialect != PolicyDialect {
		if n := p.parseFlowOperand(example); n != nil {
			return n
		}
	}
	start, after := p.Peek(0), p.Peek(1)
	if p.Dialect == PolicyDialect {
		p.RecordWords("function", functions...)
	}
	if p.IsRecovering() && (start.Kind != NumberToken && !start.IsName() && !start.Is("-", "(", "true", "false") || p.IsAtDeclaration()) {
		if inserted, ok := p.insertToken(); ok {
			return &Node{Kind: PathNode, Path: Path{Name: inserted}, Span: inserted.Span}
		}
	}
	var n *Node
	switch {
	case p.Accept("-"):
		n = newOperatorNode("-", start.Span, &Node{Kind: NumberNode, Text: "0", Span: start.Span}, p.parseNested(p.ParseOperand, example))
	case p.Accept("("):
		n = p.ParseExpression(example)
		p.Expect("(a or b) and c", ")")
	case start.Kind == NumberToken:
		n = p.parseUnit(p.Advance())
	case p.isAtConditional():
		n = p.parseConditional()
	case p.IsAt("true", "false"):
		n = &Node{Kind: PathNode, Path: Path{Name: p.Advance()}}
	case start.Kind == StringToken:
		p.FailExpected("a value", "a policy has no text: declare an enum, and write its member without quotes")
	case p.IsAt(".") && after.Kind == NumberToken:
		p.FailExpected("a value", "write 0."+after.Text)
	case !start.IsName() || p.IsAtDeclaration():
		p.FailExpected("a value", "as in: "+example)
	case p.IsAt("doing", "done", "failed") && after.IsName() && !after.StartsLine:
		n = &Node{Kind: HistoryNode, Text: p.Advance().Text, Path: p.ParsePath("doing CHARGE")}
	case after.Is("(") && !after.StartsLine:
		n = p.parseCall()
	default:
		n = &Node{Kind: PathNode, Path: p.ParsePath(example)}
		if p.IsAt("[") && !p.Peek(0).StartsLine {
			p.Fail(p.Peek(0).Span, "read its values with any, count, min, max or sum, or choose one with best", "a list has no indexing")
		}
	}
	n.Span = start.ExtendTo(p.GetPreviousToken().Span)
	return n
}

// ParseLoop parses "variable in list".
func (p *Parser) ParseLoop(example string) LoopClause {
	variable := p.ParseName(example)
	p.Expect(example, "in")
	return LoopClause{variable, p.ParseName(example)}
}

func (p *Parser) parseCall() *Node {
	if replacement, ok := unsupportedFunctions[p.Peek(0).Text]; ok && !p.IsAt(functions...) {
		p.Fail(p.Peek(0).Span, "write "+replacement, "there is no function %s", p.Peek(0).Text)
	} else if !p.IsAt(functions...) {
		p.Fail(p.Peek(0).Span, spell.Hint(p.Peek(0).Text, functions), "there is no function %s", p.Peek(0).Text)
	}
	n := &Node{Kind: CallNode, Text: p.Advance().Text}
	example := FunctionUsage[n.Text]
	p.Advance()
	switch n.Text {
	case "count", "any":
		n.Kind, n.Args = FoldNode, []*Node{nil, nil}
		if p.Peek(1).Is(")") {
			n.Loop = &LoopClause{List: p.ParseName(example)}
		} else {
			n.Loop = new(p.ParseLoop(example))
			n.Args[1] = p.ParseCondition(example)
		}
	case "truncated", "unique":
		n.Kind, n.Loop = ListNode, &LoopClause{List: p.ParseName(example)}
	case "sum":
		n.Kind, n.Args = FoldNode, []*Node{p.ParseExpression(example), nil}
		p.Expect(example, "for")
		n.Loop = new(p.ParseLoop(example))
		n.Args[1] = p.ParseCondition(example)
	case "times":
		n.Args = []*Node{p.ParseExpression(example)}
		if p.Accept("since") {
			n.Args = append(n.Args, p.ParseExpression(example))
		}
	case "last":
		n.Args = []*Node{p.ParseExpression(example), nil}
		p.Expect(example, "when")
		n.Args[1] = p.ParseExpression(example)
	default:
		n.Args = ParseCommaList(p, example, p.ParseExpression)
		if len(n.Args) == 1 && (n.Text == "min" || n.Text == "max") && p.Accept("for") {
			n.Kind, n.Loop = FoldNode, new(p.ParseLoop(example))
			n.Args = append(n.Args, p.ParseCondition(example))
		}
	}
	p.Expect(example, ")")
	return n
}

// FunctionUsage holds an example call of each function of policies.
var FunctionUsage = map[string]string{
	"known": "known(battery)",
	"clamp": "clamp(speed, 0, 2)",
	"abs":   "abs(offset)",
	"min":   "min(a, b) or min(p.distance for p in parcels)",
	"max":   "max(a, b) or max(p.distance for p in parcels)",
	"count": "count(parcels) or count(p in parcels when p.distance < 5)",
	"any":   "any(parcels) or any(p in parcels when p.distance < 5)",
	"since": "since(person < 3)",
	"last":  "last(zone when carrying)",

	"default":   "default(person < 3, false)",
	"div":       "div(minutes, 60)",
	"truncated": "truncated(parcels)",
	"unique":    "unique(parcels)",
	"previous":  "previous(zone)",
	"changed":   "changed(zone)",
	"duration":  "duration(blocked)",
	"times":     "times(failed DOCK) or times(failed DOCK since done DOCK)",
	"sum":       "sum(p.mass for p in parcels when p.loaded)",
}

var unsupportedFunctions = map[string]string{
	"len":    "count(parcels)",
	"all":    "not any(p in parcels when not ...)",
	"mod":    "a % b",
	"floor":  "div(a, b)",
	"exists": "any(p in parcels when ...)",
	"prev":   "previous(zone)",
	"random": "goal IDLE random { ... }",
}
