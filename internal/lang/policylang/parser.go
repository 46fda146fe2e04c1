package policylang

import (
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

type policyParser struct{ *syntax.Parser }

// parseDeclarations adds all declarations to f. After a syntax error it resumes at the next declaration.
func (p *policyParser) parseDeclarations(f *file) {
	for p.Peek(0).Kind != syntax.EndToken && !p.ShouldStop() {
		start := p.Index
		if p.TryParse(func() { p.parseDeclaration(f) }) {
			p.RecordExtent(start)
			continue
		}
		p.Index, p.IsInGoal = max(p.Index, start+1), false
		for p.Peek(0).Kind != syntax.EndToken && !p.IsAtDeclaration() {
			p.Advance()
		}
		for _, t := range p.Tokens[start:p.Index] {
			f.UnparsedNames[t.Text] = true
		}
	}
}

// foreignWordHints holds the hints for words that are often written where a declaration should start.
var foreignWordHints = map[string]string{
	"assert":  "as in: invariant gives_up: assert duration(doing SEARCH) <= 60",
	"implies": "write A implies B as: not A or B",
	"extends": `it follows the agent's name, as in: agent sniper extends "guard.bridle"`,
}

func (p *policyParser) parseDeclaration(f *file) {
	if hint, isForeign := foreignWordHints[p.Peek(0).Text]; isForeign {
		p.FailExpected("a declaration", hint)
	}
	if !p.IsAt(syntax.DeclarationKeywords...) {
		p.FailExpected("a declaration", spell.Hint(p.Peek(0).Text, syntax.DeclarationKeywords))
	}
	switch keyword := p.Advance(); keyword.Text {
	case "agent":
		f.agents = append(f.agents, p.ParseName("agent courier"))
		if p.AcceptIgnoringCase("extends") {
			p.ParseString(`agent sniper extends "guard.bridle"`)
		}
	case "tick":
		f.periods = append(f.periods, p.parsePeriod())
	case "state", "param":
		f.variables = append(f.variables, p.parseVariable(keyword))
	case "override":
		p.parseOverride(&f.overrides)
	case "assume":
		const example = "assume slow_drain: abs(battery - previous(battery)) <= 1"
		name := p.ParseName(example)
		p.Expect(example, ":")
		f.invariants = append(f.invariants, invariantDecl{name, clauseDecl{verb: keyword, value: p.ParseExpression(example)}, f.generation})
	case "enum":
		f.Enums = append(f.Enums, p.ParseEnum())
	case "fact":
		f.facts = append(f.facts, p.parseFact())
	case "let":
		f.Lets = append(f.Lets, p.ParseLet())
	case "action":
		f.actions = append(f.actions, p.parseAction())
	case "vital", "goal", "alongside":
		f.goals = append(f.goals, p.parseGoal(keyword))
	case "fallback":
		f.fallbacks = append(f.fallbacks, p.parseFallback())
	case "order":
		f.orders = append(f.orders, p.parseOrder())
	case "invariant":
		f.invariants = append(f.invariants, p.parseInvariant(f.generation))
	case "learn":
		f.learns = append(f.learns, p.parseLearn(keyword))
	}
}

func (p *policyParser) parsePeriod() *syntax.Node {
	period := p.ParseTicks("tick 100 ms")
	if period.Kind != syntax.DurationNode {
		p.FailExpected("ms, s or min", "as in: tick 100 ms")
	}
	return period
}

func (p *policyParser) parseVariable(keyword syntax.Token) syntax.StateDecl {
	example := "param range: int 1..50 = 10"
	if keyword.Is("state") {
		example = "state heat: int 0..100 = 0 next if firing then heat + 10 else heat - 1"
	}
	variable := syntax.StateDecl{FieldDecl: p.ParseField(example)}
	p.Expect(example, "=")
	variable.Initial = p.ParseExpression(example)
	if keyword.Is("state") {
		p.Expect(example, "next")
		variable.Next = p.ParseExpression(example)
	}
	return variable
}

func (p *policyParser) parseOverride(all *overrides) {
	p.RecordWords("keyword", "param", "let", "goal", "alongside")
	switch keyword := p.Advance(); keyword.Text {
	case "param":
		const example = "override param range = 40"
		name := p.ParseName(example)
		p.Expect(example, "=")
		all.params = append(all.params, syntax.LetDecl{Name: name, Value: p.ParseExpression(example)})
	case "let":
		all.lets = append(all.lets, p.ParseLet())
	case "vital", "goal", "alongside":
		all.goals = append(all.goals, p.parseGoal(keyword))
	default:
		p.Fail(keyword.Span, "override a param, a goal or a let", "override cannot replace %q", keyword.Text)
	}
}

func (p *policyParser) parseFact() syntax.FactDecl {
	const listExample = "fact parcels: list 16 key id keep min distance { id: int 0..99, distance: int 0..500 }"
	fact := syntax.FactDecl{FieldDecl: p.ParseField("fact battery: int 0..100")}
	list := fact.Kind.Is("list")
	if list {
		fact.Capacity = new(p.ParseNumber(listExample))
	}
	for {
		switch {
		case p.Accept("held"):
			fact.Held = true
		case p.Accept("witness"):
			fact.Witness = true
		case p.IsAt("event"):
			fact.Event = new(p.Advance())
		case p.Accept("fresh"):
			fact.Fresh = p.ParseTicks("fact person: bool fresh 3")
		case list && p.Accept("key"):
			fact.Key = new(p.ParseName(listExample))
		case list && p.Accept("keep"):
			fact.KeepMax = p.Expect(listExample, "min", "max").Text == "max"
			fact.Keep = new(p.ParseName(listExample))
		case list && fact.Fields == nil && p.Peek(0).IsName() && !p.Peek(0).StartsLine && !p.Peek(1).Is("{") && !p.Peek(2).Is("{"):
			fact.Fields, fact.IsPlain = []syntax.FieldDecl{p.ParseType(fact.Name, "fact ranges: list 360 decimal 0.00..30.00")}, true
		case list && fact.Fields == nil:
			p.Expect(listExample, "{", "key", "keep")
			fact.Fields = append([]syntax.FieldDecl{}, syntax.ParseBracketedList(p.Parser, listExample, "}", p.ParseField)...)
		case !p.Peek(0).StartsLine && p.Peek(0).IsName() && !p.Peek(0).Is(syntax.DeclarationKeywords...):
			if p.IsRecovering() {
				p.Advance()
				continue
			}
			p.Expect("fact battery: int 0..100 held", "held", "fresh", "event")
		default:
			return fact
		}
	}
}

func (p *policyParser) parseAction() actionDecl {
	const example = "action drive(speed: decimal 0.0..2.0) uses motion"
	action := actionDecl{name: p.ParseName(example)}
	if p.Accept("(") {
		action.params = syntax.ParseBracketedList(p.Parser, example, ")", p.ParseField)
	}
	if p.AcceptIgnoringCase("uses") {
		action.effects = syntax.ParseCommaList(p.Parser, example, p.ParseName)
	}
	return action
}

func (p *policyParser) parseOrder() orderDecl {
	const example = `order "don't move", "halt" forbids motion`
	order := orderDecl{phrases: syntax.ParseCommaList(p.Parser, example, func(example string) syntax.Token {
		if p.Peek(0).Kind != syntax.StringToken {
			p.FailExpected("a phrase in quotes", "as in: "+example)
		}
		return p.Advance()
	})}
	for verbs, hasEffect := []string{"forbids", "caps", "demands"}, false; !hasEffect || p.IsAt(verbs...) || p.IsAt("group", "until"); {
		switch keyword := *p.Peek(0); {
		case p.Accept("group"):
			order.clauses = append(order.clauses, clauseDecl{verb: keyword, targets: []syntax.Path{{Name: p.ParseName(`order "follow me" group task demands FOLLOW`)}}})
		case p.Accept("until"):
			order.clauses = append(order.clauses, clauseDecl{verb: keyword, value: p.ParseExpression(`order "dock" demands DOCK until done DOCK`)})
		default:
			order.clauses, hasEffect = append(order.clauses, p.parseClause(p.Expect(example, verbs...), example)), true
		}
	}
	return order
}

func (p *policyParser) parseInvariant(generation int) invariantDecl {
	const example = "invariant keeps_distance: never motion when person < 1.5"
	name := p.ParseName(example)
	p.Expect(example, ":")
	if verb := *p.Peek(0); p.Accept("assert") {
		return invariantDecl{name, clauseDecl{verb: verb, value: p.ParseExpression("invariant gives_up: assert duration(doing SEARCH) <= 60")}, generation}
	}
	return invariantDecl{name, p.parseClause(p.Expect(example, "never", "always", "assert"), example), generation}
}

func (p *policyParser) parseClause(verb syntax.Token, example string) clauseDecl {
	const capExample = `order "keep under {n}" caps drive.speed at n`
	clause := clauseDecl{verb: verb, isNorm: verb.Is("caps") && p.IsAt("norm") && p.Peek(1).Is("(")}
	if clause.isNorm {
		p.Index += 2
	}
	clause.targets = syntax.ParseCommaList(p.Parser, example, p.ParsePath)
	if clause.isNorm {
		p.Expect("caps norm(drive.vx, drive.vy) at n", ")")
	}
	switch verb.Text {
	case "caps":
		p.Expect(capExample, "at")
		clause.value = p.ParseExpression(capExample)
		clause.condition = p.ParseCondition(capExample)
	case "demands":
		const demandExample = `order "attack {n: int 0..99}" demands ATTACK for n except DODGE`
		if p.IsAt("for") && p.Peek(1).Kind == syntax.NumberToken && p.Peek(2).IsName() && !p.Peek(2).StartsLine && !p.Peek(2).Is("except", "until", "group", "forbids", "caps") {
			p.Fail(p.Peek(0).Span, `remove it: an operator can end any phrase with "for 10 seconds"`, "after demands, for names an object, not a time")
		}
		if p.Accept("for") {
			clause.value = p.ParseExpression(demandExample)
		}
		if p.Accept("except") {
			clause.except = syntax.ParseCommaList(p.Parser, demandExample, p.ParseName)
		}
	case "forbids", "never", "always":
		clause.value = p.ParseCondition(example)
	}
	return clause
}

func (p *policyParser) parseLearn(keyword syntax.Token) learnDecl {
	const example = "learn from bump within 20 by zone in DELIVER"
	p.Expect(example, "from")
	learn := learnDecl{keyword: keyword, outcomes: syntax.ParseCommaList(p.Parser, example, p.ParseName)}
	p.Expect(example, "within")
	learn.within = p.ParseTicks(example)
	if p.Accept("by") {
		learn.by = syntax.ParseCommaList(p.Parser, example, p.ParseExpression)
	}
	if p.Accept("in") {
		learn.goals = syntax.ParseCommaList(p.Parser, example, p.ParseName)
	}
	learn.keyword.End = p.GetPreviousToken().End
	return learn
}
