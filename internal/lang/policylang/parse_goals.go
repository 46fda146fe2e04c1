package policylang

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

const goalExample = "goal FETCH for p in parcels by min p.distance when clear { lift }"

func (p *policyParser) parseGoal(keyword syntax.Token) goalDecl {
	goal := goalDecl{vital: keyword.Is("vital"), alongside: keyword.Is("alongside")}
	if goal.vital {
		p.Expect("vital goal YIELD when blocked { stop }", "goal")
	} else if goal.alongside && p.Peek(1).IsName() {
		p.Accept("goal")
	}
	goal.name = p.ParseName(goalExample)
	for hasMore := true; hasMore; {
		hasMore = p.parseGoalModifier(&goal)
	}
	switch {
	case p.IsAt("{"):
	case p.Peek(0).Is("timeout", "retry", "until"):
		p.Fail(p.Peek(0).Span, "put it after an option, as in: { dock timeout 20 }", "%s belongs to an option, not to a goal", p.Peek(0).Text)
	case goal.guard == nil:
		p.Expect(goalExample, "when", "for", "{")
	}
	p.Expect(goalExample, "{")
	p.IsInGoal = true
	p.parseBlock(&goal, 0)
	p.IsInGoal = false
	return goal
}

// parseGoalModifier parses one part of a goal's header, and reports whether there was one. The parts may come in any order.
func (p *policyParser) parseGoalModifier(goal *goalDecl) bool {
	switch word := *p.Peek(0); {
	case goal.loop == nil && p.Accept("for"):
		goal.loop = new(p.ParseLoop(goalExample))
	case goal.ordering == core.FileOrder && p.IsAt("by") && p.Peek(1).Is("score"):
		p.Index += 2
		goal.ordering = core.ByScore
	case goal.loop != nil && goal.by == nil && p.Accept("by"):
		goal.byMax = p.Expect(goalExample, "min", "max").Text == "max"
		goal.by = p.ParseExpression(goalExample)
	case goal.ordering == core.FileOrder && p.Accept("sequence", "rotate", "random"):
		goal.ordering = core.Ordering(word.Text)
	case goal.placement == nil && p.Accept("before", "after"):
		goal.placement, goal.neighbor = &word, new(p.ParseName("goal RELOCATE before ATTACK { move }"))
	case goal.onDemand == nil && p.Accept("on"):
		p.Expect("goal FOLLOW on demand { follow }", "demand")
		goal.onDemand = &word
	case goal.with == nil && p.Accept("with"):
		goal.with = syntax.ParseCommaList(p.Parser, "alongside COVER with ADVANCE { shoot }", p.ParseName)
	case goal.commit == nil && p.Accept("commit"):
		goal.commit = p.ParseExpression("goal SEARCH commit 10 { look }")
	case goal.guard == nil:
		goal.guard = p.ParseCondition(goalExample)
		return goal.guard != nil
	default:
		return false
	}
	return true
}

// parseBlock parses a goal's body, or that of a repeat inside depth others. After a syntax error it resumes at the next line.
func (p *policyParser) parseBlock(goal *goalDecl, depth int) {
	for isValid := true; !p.Accept("}") && !p.IsAtUnclosedEnd(); {
		if p.Peek(0).Kind == syntax.EndToken || p.IsAtDeclaration() || p.ShouldStop() {
			p.FailExpected("}", "close the goal's options with }")
		}
		start := p.Index
		if p.TryParse(func() { p.parseItem(goal, depth) }) && p.Index > start {
			p.Accept(",")
		} else {
			isValid, p.Index = false, max(p.Index, start+1)
			for !p.Peek(0).StartsLine && !p.IsAt("}") && p.Peek(0).Kind != syntax.EndToken {
				p.Advance()
			}
		}
		if !isValid && !p.IsRecovering() && p.Accept("}") {
			panic(syntax.ErrorPanic{})
		}
	}
}

// isAtKeyword reports whether the next token is one of words, and is neither an action nor a label.
func (p *policyParser) isAtKeyword(words ...string) bool {
	return p.IsAt(words...) && !p.Peek(1).Is(":") && (!p.Actions[p.Peek(0).Text] || p.Peek(1).Kind == syntax.NumberToken)
}

func (p *policyParser) parseItem(goal *goalDecl, depth int) {
	switch word := *p.Peek(0); {
	case p.isAtKeyword("restart") && p.Peek(1).Is("when"):
		p.Index += 2
		condition := p.ParseExpression("restart when seen")
		if goal.ordering != core.Sequence && goal.ordering != core.Rotate {
			p.Report(word.Span, "write sequence or rotate before the goal's {", "only a sequence or a rotation can restart")
		} else if goal.restart != nil || depth > 0 {
			p.Report(word.Span, "join the conditions with or", "a goal has one restart, outside any repeat")
		}
		goal.restart = condition
	case p.isAtKeyword("repeat"):
		p.parseRepeat(goal, depth)
	case word.Is("timeout", "retry", "until", "weight", "score") && p.isAtKeyword(word.Text) && !p.Peek(1).StartsLine && !p.Peek(1).Is("}", "when", ",", "("):
		p.Fail(word.Span, "move it to the end of its option's line", "%s must be on the same line as its option", word.Text)
	default:
		goal.options = append(goal.options, p.parseOption())
	}
}

func (p *policyParser) parseRepeat(goal *goalDecl, depth int) {
	const example = "repeat 3 { chop }"
	keyword := p.Advance()
	repeat := repeatDecl{count: p.ParseExpression(example), first: len(goal.options)}
	if depth == core.MaxLoops {
		p.Fail(keyword.Span, "multiply the counts", "repeats nest deeper than %d", core.MaxLoops)
	}
	p.Expect(example, "{")
	p.parseBlock(goal, depth+1)
	repeat.last = len(goal.options) - 1
	switch {
	case goal.ordering != core.Sequence:
		p.Report(keyword.Span, "write sequence before the goal's {", "only a sequence can repeat")
	case repeat.last < repeat.first:
		p.Report(keyword.Span, "as in: "+example, "this repeat has no steps")
	default:
		goal.repeats = append(goal.repeats, repeat)
	}
}

const optionExample = "slow: drive(speed: 1.0, to: dock) when carrying"

func (p *policyParser) parseFallback() optionDecl {
	option := p.parseActionCall()
	option.guard = p.ParseCondition(optionExample)
	return option
}

// parseActionCall parses an option's label, action and arguments.
func (p *policyParser) parseActionCall() optionDecl {
	option := optionDecl{label: p.ParseName(optionExample)}
	option.action = option.label
	if p.Accept(":") {
		option.action = p.ParseName(optionExample)
	}
	if p.Accept("(") {
		option.args = syntax.ParseBracketedList(p.Parser, optionExample, ")", func(example string) syntax.Argument {
			name := p.ParseName(example)
			p.Expect(example, ":")
			return syntax.Argument{Name: name, Value: p.ParseExpression(example)}
		})
	}
	return option
}

func (p *policyParser) parseOption() optionDecl {
	option := p.parseActionCall()
	suffixes := map[string]**syntax.Node{
		"until": &option.until, "for": &option.duration, "timeout": &option.timeout, "retry": &option.retries, "weight": &option.weight, "score": &option.score,
	}
	for {
		word := *p.Peek(0)
		if !word.StartsLine {
			p.RecordWords("keyword", "until", "for", "timeout", "retry", "weight", "score")
		}
		switch suffix := suffixes[word.Text]; {
		case suffix != nil && !word.StartsLine && p.isAtKeyword(word.Text):
			p.Advance()
			if *suffix != nil {
				p.Report(word.Span, "remove one of the two", "%s has %s twice", option.label.Text, word.Text)
			}
			*suffix = p.ParseExpression("dock until docked timeout 200 retry 2")
		case option.guard != nil:
			return option
		default:
			option.guard = p.ParseCondition(optionExample)
			if option.guard == nil {
				return option
			}
		}
	}
}
