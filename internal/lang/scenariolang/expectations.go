package scenariolang

import (
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

func (p *scenarioParser) parseExpectation() (e Expectation) {
	const example = "expect DELIVER.main_aisle"
	e.Not = p.Accept("not")
	p.recordVariableCandidates(core.State)
	if p.Peek(1).Is("=", "==") {
		variable := p.parseVariableValue(p.resolveHistory(p.Advance().Span), "expect suspicion = 50")
		e.Kind, e.Names, e.Object = "value", []string{variable.Name}, variable.Type.Format(variable.Value)
		return e
	}
	if p.program.Goal(p.Peek(0).Text) != nil || !p.IsAt("fallback", "action", "admissible", "refusal") {
		goal, option, object := p.parseChoice(example)
		e.Kind, e.Names, e.Object = "goal", []string{goal.Name}, object.Text
		if option != nil {
			e.Names = append(e.Names, option.Name)
		}
		return e
	}
	e.Kind = p.Advance().Text
	switch {
	case e.Kind == "action":
		action := resolveDeclaration(p, p.program.Actions, "action", p.ParseName("expect action drive(speed: 0.5)"))
		e.Names = []string{action.Name}
		if p.Accept("(") {
			e.Args = p.parseFieldValues(action.Params, "parameter", "expect action drive(speed: 0.5)", ")")
		}
	case e.Kind == "admissible":
		e.Names = syntax.ParseCommaList(p.Parser, "expect admissible DELIVER, FETCH", func(example string) string {
			return p.resolveGoal(p.ParseName(example)).Name
		})
	case e.Kind == "refusal" && p.hasMoreOnLine():
		if !p.IsAt(p.reasons...) {
			p.FailExpected("a reason", spell.Hint(p.Peek(0).Text, p.reasons))
		}
		e.Names = []string{p.Advance().Text}
	}
	return e
}

// parseChoice parses "GOAL[.option] [for KEY]".
func (p *scenarioParser) parseChoice(example string) (goal *core.Goal, option *core.Option, object Setting) {
	path := p.ParsePath(example)
	goal = p.resolveGoal(path.Name)
	if path.Part != nil {
		option = resolveDeclaration(p, goal.Options, "option", *path.Part)
	}
	if !p.hasMoreOnLine() || !p.Accept("for") {
		return goal, option, object
	}
	if goal.Loop == nil || goal.Loop.List == nil || goal.Loop.List.Key == nil {
		p.Fail(p.GetPreviousToken().Span, "remove it", "%s has no objects with keys", goal.Name)
	}
	object = p.parseLiteral(goal.Loop.List.Key, example+" for 7")
	p.convertLiteral(object)
	return goal, option, object
}

// convertLiteral returns the slot value of s, and fails unless it is known, exact and in range.
func (p *scenarioParser) convertLiteral(s Setting) int64 {
	number, _ := fixed.Parse(s.Text, s.Type.Scale)
	switch {
	case s.Text == "":
		p.Fail(p.GetPreviousToken().Span, "give it a value, or leave it out", "%s cannot be unknown here", s.Name)
	case s.Type.Kind == core.ID:
		id, _ := ids.Parse(s.Text) // parseLiteral has validated it
		return s.Type.IDs.Intern(id)
	case s.Type.Kind == core.Bool:
		return core.Truth(s.Text == "true")
	case s.Type.Kind == core.Member:
		return int64(s.Type.Enum.Index(s.Text))
	case !number.IsExact() || !s.Type.Holds(number.Cut):
		p.Fail(p.GetPreviousToken().Span, "use a value that it can have", "%s cannot be %s", s.Name, s.Text)
	}
	return number.Cut
}

// parseInitialState parses an "after" line, in the format of Program.DescribePast.
func (p *scenarioParser) parseInitialState(s *Scenario) {
	const example = "after doing CHARGE, since(person < 3) = 4"
	syntax.ParseCommaList(p.Parser, example, func(example string) bool {
		p.recordVariableCandidates(core.State, core.Derived)
		if p.Peek(1).Is("(", "=") {
			s.History = append(s.History, p.parseHistoryValue(example))
			return true
		}
		word := p.Expect(example, "doing", "done", "failed")
		goal, option, object := p.parseChoice(example)
		lane := &s.Lanes[goal.Lane]
		if number := int64(goal.Index + 1); lane[core.LaneGoal] != number {
			*lane = ([core.LaneSlots]int64{core.LaneGoal: number})
			if goal.Loop != nil && goal.Loop.List != nil && goal.Loop.List.Key != nil {
				lane[core.LaneObject] = goal.Loop.List.Key.Type.Min - 1
			}
		}
		lane[map[string]int{"done": core.LaneDone, "failed": core.LaneFailed}[word.Text]] = lane[core.LaneGoal]
		if option != nil {
			lane[core.LaneOption] = int64(option.Index + 1)
		}
		if object.Field != nil {
			lane[core.LaneObject] = p.convertLiteral(object)
		}
		return true
	})
}

func (p *scenarioParser) parseHistoryValue(example string) core.HistoryValue {
	span := p.Advance().Span
	for depth := 0; (depth > 0 || p.IsAt("(")) && p.hasMoreOnLine(); span.End = p.Advance().End {
		depth += int(core.Truth(p.IsAt("(")) - core.Truth(p.IsAt(")")))
	}
	return p.parseVariableValue(p.resolveHistory(span), example)
}

// resolveHistory returns the state variable whose name is the text of span.
func (p *scenarioParser) resolveHistory(span core.Span) *core.History {
	name := syntax.FormatSpan(p.Source, span)
	h := p.program.History(name)
	if h == nil {
		p.Fail(span, spell.Hint(name, core.Names(p.program.Histories)), "the policy has no state, param or history %s", name)
	}
	p.recordHistory(h, span)
	return h
}

// parseVariableValue parses "= value" for h, or "= low..high" if h is an interval.
func (p *scenarioParser) parseVariableValue(h *core.History, example string) core.HistoryValue {
	p.Expect(example, "=", "==")
	lowest := p.convertLiteral(p.parseLiteral(&h.Field, example))
	value := lowest
	if h.Lower != nil && p.Accept("..") {
		value = p.convertLiteral(p.parseLiteral(&h.Field, example))
	}
	if value < lowest {
		p.Fail(p.GetPreviousToken().Span, "write the lower end first", "this range is empty")
	}
	return core.HistoryValue{History: h, Value: value, Lowest: lowest}
}
