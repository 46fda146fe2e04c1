package syntax

// ParseEnum parses an enum declaration after its keyword.
func (p *Parser) ParseEnum() EnumDecl {
	const example = "enum Zone { floor, dock }"
	name := p.ParseName(example)
	p.Expect(example, "{")
	return EnumDecl{name, ParseBracketedList(p, example, "}", p.parseMember)}
}

func (p *Parser) parseMember(example string) (member MemberDecl) {
	const valueExample = `enum Fault { off_grid = "Off-grid", low = 101, else other }`
	member.IsElse = p.IsAt("else") && p.Peek(1).Kind == WordToken && !p.Peek(1).StartsLine
	if member.IsElse {
		p.Advance()
	}
	if p.Peek(0).Kind == StringToken || p.Peek(0).Kind == NumberToken {
		example = valueExample
	}
	member.Token = p.ParseName(example)
	switch {
	case !p.Accept("="):
	case p.Peek(0).Kind == StringToken:
		member.Value = new(p.Advance())
	case p.Peek(0).Kind == NumberToken || p.IsAt("-"):
		member.Value = new(p.ParseNumber(valueExample))
	default:
		p.FailExpected("a text in quotes or a number", "as in: "+valueExample)
	}
	return member
}

// ParseField parses "name: type", with an optional range.
func (p *Parser) ParseField(example string) FieldDecl {
	name := p.ParseName(example)
	p.Expect(example, ":")
	return p.ParseType(name, example)
}

// ParseType parses a type with an optional range, as that of name.
func (p *Parser) ParseType(name Token, example string) FieldDecl {
	field := FieldDecl{Name: name, Kind: p.ParseName(example)}
	if !field.Kind.Is("list") && (p.IsAt("-") || p.Peek(0).Kind == NumberToken) {
		field.Low = new(p.ParseNumber(example))
		p.Expect(example, "..")
		field.High = new(p.ParseNumber(example))
	}
	for p.Accept("or") {
		more := p.Expect("int 0..100 or more", "more", "less").Text == "more"
		field.OrMore, field.OrLess = field.OrMore || more, field.OrLess || !more
	}
	return field
}

// ParseLet parses a let declaration after its keyword.
func (p *Parser) ParseLet() LetDecl {
	const example = "let clear = person >= 1.5"
	name := p.ParseName(example)
	p.Expect(example, "=")
	if p.Dialect == PolicyDialect && p.IsAt("best") && p.Peek(1).IsName() && p.Peek(2).Is("in") {
		return LetDecl{name, p.parseBest()}
	}
	return LetDecl{name, p.ParseExpression(example)}
}

func (p *Parser) parseBest() *Node {
	const example = "let target = best c in contacts by min c.distance when c.hostile"
	start := p.Advance()
	n := &Node{Kind: BestNode, Loop: new(p.ParseLoop(example))}
	p.Expect(example, "by")
	n.Text = p.Expect(example, "min", "max").Text
	n.Args = []*Node{p.ParseExpression(example), p.ParseCondition(example)}
	n.Span = start.ExtendTo(p.GetPreviousToken().Span)
	return n
}
