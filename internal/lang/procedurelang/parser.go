package procedurelang

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

type procedureSyntax struct {
	syntax.Declarations
	name, description syntax.Token
	artifacts         []artifactDecl
	requires, ensures []*syntax.Node
	body              []*statementSyntax
}

type artifactDecl struct {
	syntax.FactDecl
	role     string
	optional bool
	declared core.Span
}

type statementSyntax struct {
	keyword, name syntax.Token
	lane, party   syntax.Token
	reason        string
	rounds        syntax.Token
	clauses       []stepClause
}

// stepClause is one clause of a step. Its keyword determines which fields are set.
type stepClause struct {
	keyword syntax.Token
	items   []syntax.Argument // names, each with a value if it has one
	texts   []syntax.Token
	value   *syntax.Node
	count   syntax.Token
	amount  syntax.Token
	unit    syntax.Token
	inner   []stepClause // the clauses of an arm that precede its block
	body    []*statementSyntax
}

var (
	statementKeywords = []string{TaskStep, DecisionStep, WaitStep, LoopStep, MilestoneStep, FailStep, FinishStep}
	headerKeywords    = []string{"enum", RoleInput, RoleArtifact, RoleOutput, RoleFact, "let", "requires", "ensures"}
	clauseKeywords    = []string{
		"reads", "writes", "requires", "ensures", "asks", "cites", "admits", "calls", "passes", "orders", "until", "retry",
		"timeout", "for", "while", "invariant", "do", "when", "otherwise", "option", "hears", "on",
	}
	millisecondsPerUnit = map[string]int64{"millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000, "tick": 1}
)

type procedureParser struct{ *syntax.Parser }

func parseProcedure(r *syntax.Reporter) *procedureSyntax {
	p, f := &procedureParser{syntax.NewParser(r)}, &procedureSyntax{Declarations: syntax.Declarations{UnparsedNames: map[string]bool{}}}
	if !p.TryParse(func() {
		const example = `procedure intake "Admit a new patient"`
		p.Expect(example, "procedure")
		f.name = p.ParseName(example)
		if p.Peek(0).Kind == syntax.StringToken {
			f.description = p.Advance()
		}
	}) {
		return f
	}
	for p.Peek(0).Kind != syntax.EndToken && !p.ShouldStop() {
		start := p.Index
		if p.TryParse(func() { p.parseItem(f) }) {
			p.RecordExtent(start)
			continue
		}
		// Resume at the next declaration or step with the same or less indentation.
		for p.Index = max(p.Index, start+1); p.Peek(0).Kind != syntax.EndToken; p.Advance() {
			if t := p.Peek(0); t.StartsLine && t.Column <= p.Tokens[start].Column && (t.Is(headerKeywords...) || t.Is(statementKeywords...)) {
				break
			}
		}
	}
	return f
}

func (p *procedureParser) parseItem(f *procedureSyntax) {
	switch {
	case p.Accept("enum"):
		f.Enums = append(f.Enums, p.ParseEnum())
	case p.Accept("let"):
		f.Lets = append(f.Lets, p.ParseLet())
	case p.Accept("requires"):
		f.requires = append(f.requires, p.ParseExpression("requires weight > 0"))
	case p.Accept("ensures"):
		f.ensures = append(f.ensures, p.ParseExpression("ensures total <= 1000"))
	case p.IsAt(headerKeywords...):
		f.artifacts = append(f.artifacts, p.parseArtifact())
	case p.IsAt(statementKeywords...):
		f.body = append(f.body, p.parseStatement(0))
	default:
		p.FailExpected("a declaration or a step", spell.Hint(p.Peek(0).Text, slices.Concat(statementKeywords, headerKeywords)))
	}
}

func (p *procedureParser) parseArtifact() artifactDecl {
	const listExample = "input owners: list 8 { name: text, share: int 0..100 }"
	a, start := artifactDecl{role: p.Advance().Text}, p.Peek(2)
	a.FieldDecl = p.ParseField(a.role + " weight: decimal 0.0..500.0 optional")
	if a.Kind.Is("list") {
		a.Capacity = new(p.ParseNumber(listExample))
		p.Expect(listExample, "{")
		a.Fields = syntax.ParseBracketedList(p.Parser, listExample, "}", p.ParseField)
	}
	a.optional = p.Accept("optional")
	a.declared = start.ExtendTo(p.GetPreviousToken().Span)
	return a
}

func (p *procedureParser) parseBlock(depth int) (body []*statementSyntax) {
	p.Expect("when late { fail overdue }", "{")
	if depth == MaxBlocks {
		p.Fail(p.GetPreviousToken().Span, "move a part into a procedure of its own", "blocks nest deeper than %d", MaxBlocks)
	}
	for !p.Accept("}") && !p.IsAtUnclosedEnd() {
		p.ParseOrSkip(func() {
			if !p.IsAt(statementKeywords...) {
				p.FailExpected("a step or }", "a block holds steps, as in: task mark { writes late = true }; "+spell.Hint(p.Peek(0).Text, statementKeywords))
			}
			start := p.Index
			body = append(body, p.parseStatement(depth+1))
			p.RecordExtent(start)
		})
	}
	return body
}

func (p *procedureParser) parseStatement(depth int) *statementSyntax {
	s := &statementSyntax{keyword: p.Advance()}
	example := s.keyword.Text + " weigh by external { reads parcel  writes weight }"
	switch s.keyword.Text {
	case FinishStep:
		return s
	case FailStep:
		s.name = p.ParseName(`fail too_heavy "over the limit"`)
		if p.Peek(0).Kind == syntax.StringToken {
			s.reason = p.Advance().Text
		}
		return s
	case LoopStep:
		example = "loop repair at most 3 { reads fixed  while not fixed  do { … } }"
		s.name = p.ParseName(example)
		p.Expect(example, "at")
		p.Expect(example, "most")
		s.rounds = p.ParseNumber(example)
	default:
		s.name = p.ParseName(example)
	}
	if p.Accept("by") {
		s.lane = p.Expect(example, ByRules, ByAgent, ByExternal, ByHuman, ByModel)
		if p.Peek(0).IsName() && !p.Peek(0).StartsLine {
			s.party = p.Advance()
		}
	}
	if s.keyword.Is(MilestoneStep) && !p.IsAt("{") {
		return s
	}
	for p.Expect(example, "{"); !p.Accept("}") && !p.IsAtUnclosedEnd(statementKeywords...); {
		p.ParseOrSkip(func() { s.clauses = append(s.clauses, p.parseStepClause(depth)) })
	}
	return s
}

func (p *procedureParser) parseStepClause(depth int) (c stepClause) {
	if !p.IsAt(clauseKeywords...) {
		p.FailExpected("a clause or }", p.getClauseHint())
	}
	c.keyword = p.Advance()
	switch c.keyword.Text {
	case "reads", "writes", "passes", "admits":
		c.items = syntax.ParseCommaList(p.Parser, c.keyword.Text+" weight, price", p.parseNamedValue)
		if c.keyword.Is("admits") {
			c.value = p.ParseCondition(`admits grade when grade in { "A", "B" }`)
		}
	case "requires", "ensures", "until", "while", "invariant":
		c.value = p.ParseExpression(c.keyword.Text + " weight > 0")
	case "asks", "orders":
		c.texts = syntax.ParseCommaList(p.Parser, c.keyword.Text+` "keep under 1"`, p.ParseString)
	case "cites":
		c.texts = syntax.ParseCommaList(p.Parser, `cites 4, 6..9, "over 30 kg"`, p.parseCitation)
	case "calls":
		c.texts = []syntax.Token{p.ParseName("calls weigh_parcel")}
	case "retry":
		c.count = p.ParseNumber("retry 2 after 5 seconds")
		if p.Accept("after") {
			p.parseDuration(&c)
		}
	case "timeout", "for":
		p.parseDuration(&c)
	case "do":
		c.body = p.parseBlock(depth)
	default:
		p.parseArm(&c, depth)
	}
	return c
}

// parseCitation parses a quotation, a number, or a range as 6..9 or 6-9. The token of a range has the text "6..9".
func (p *procedureParser) parseCitation(example string) syntax.Token {
	if p.Peek(0).Kind != syntax.NumberToken {
		return p.ParseString(example)
	}
	citation := p.Advance()
	if p.Accept("..", "-") {
		last := p.ParseNumber(example)
		citation.Text, citation.Span = citation.Text+".."+last.Text, citation.ExtendTo(last.Span)
	}
	return citation
}

// clauseSynonyms maps keywords of other languages to the equivalent clause keyword.
var clauseSynonyms = map[string]string{"if": "when", "elif": "when", "case": "when", "else": "otherwise", "default": "otherwise", "retries": "retry", "set": "writes"}

func (p *procedureParser) getClauseHint() string {
	if t := p.Peek(0); t.Kind == syntax.EndToken || t.Is(statementKeywords...) {
		return "close the step above with }"
	} else if replacement, ok := clauseSynonyms[t.Text]; ok {
		return "write " + replacement
	}
	return spell.Hint(p.Peek(0).Text, clauseKeywords)
}

func (p *procedureParser) parseNamedValue(example string) syntax.Argument {
	item := syntax.Argument{Name: p.ParseName(example)}
	if p.Accept(".") {
		field := p.ParseName("writes offers, offers.price = cost.amount")
		item.Name.Text, item.Name.Span = item.Name.Text+"."+field.Text, item.Name.ExtendTo(field.Span)
	}
	if p.Accept("=") {
		item.Value = p.ParseExpression("writes total = price * count")
	}
	return item
}

func (p *procedureParser) parseDuration(c *stepClause) {
	const example = "timeout 30 seconds"
	c.amount = p.ParseNumber(example)
	for unit := range millisecondsPerUnit {
		if p.IsAt(unit, unit+"s") {
			c.unit = *p.Peek(0)
			c.unit.Text = unit
		}
	}
	if c.unit.Text == "" {
		p.FailExpected("milliseconds, seconds, minutes, hours, days or ticks", "as in: "+example)
	}
	p.Advance()
}

func (p *procedureParser) parseArm(c *stepClause, depth int) {
	switch c.keyword.Text {
	case "when":
		c.value = p.ParseExpression("when weight > 30 { … }")
	case "option":
		c.texts = []syntax.Token{p.ParseName("option by_air when urgent { … }")}
		c.value = p.ParseCondition("option by_air when urgent { … }")
	case "on":
		c.texts = []syntax.Token{p.ParseName("on timeout { … }")}
	case "hears":
		c.texts = syntax.ParseCommaList(p.Parser, `hears "approve", "ok" writes approved = true`, p.ParseString)
	}
	// The block of a hears clause is optional, so nested clauses must be on the same line.
	for !p.Peek(0).StartsLine && (p.IsAt("cites") || c.keyword.Is("hears") && p.IsAt("writes", "admits")) {
		c.inner = append(c.inner, p.parseStepClause(depth))
	}
	if !c.keyword.Is("hears") || p.IsAt("{") {
		c.body = p.parseBlock(depth)
	}
}
