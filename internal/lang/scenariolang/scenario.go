package scenariolang

import (
	"strconv"

	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

// Scenario is a test of a policy: steps that give an agent input, and say what it must decide.
type Scenario struct {
	Name string
	Span core.Span
	// History and Lanes are the initial state.
	History []core.HistoryValue
	Lanes   [][core.LaneSlots]int64
	Steps   []Step

	nameSpan core.Span
}

// Step is one line of a scenario.
type Step struct {
	Verb     string // set, unset, order, outcome, tick or expect
	Span     core.Span
	Settings []Setting           // for set and unset
	Params   []core.HistoryValue // for set
	Text     string              // the order or the outcome
	Refused  bool                // the order is expected to be refused
	Ticks    int64
	Expect   Expectation
}

// Setting is a reading in text form. Text is empty for an unknown reading.
type Setting struct {
	*core.Field
	Text    string
	Fact    *core.Fact
	Objects [][]Setting // non-nil for a list that is known
}

// Expectation is an assertion about a tick. Not negates it.
type Expectation struct {
	Not  bool
	Kind string // goal, fallback, action, admissible, refusal or value
	// Names holds, by Kind, the goal and optional option, the action, the admissible goals, an optional reason, or a state.
	// Object holds the key of the goal's object, or the value of the state.
	Names  []string
	Object string
	Args   []Setting
}

type scenarioParser struct {
	*syntax.Parser
	program *core.Program
	reasons []string
}

// Parse reads a file of scenarios for a policy. The error is of type Problems.
func Parse(source core.Source, program *core.Program, reasons []string) ([]*Scenario, error) {
	r := &syntax.Reporter{Source: &source}
	all := parseScenarios(r, program, reasons)
	return all, r.Err()
}

func parseScenarios(r *syntax.Reporter, program *core.Program, reasons []string) (all []*Scenario) {
	p := &scenarioParser{syntax.NewParser(r), program, reasons}
	for p.Peek(0).Kind != syntax.EndToken && !p.ShouldStop() {
		start := p.Index
		if p.TryParse(func() { all = p.parseLine(all) }) {
			continue
		}
		for p.Index = max(p.Index, start+1); p.Peek(0).Kind != syntax.EndToken && (!p.Peek(0).StartsLine || !p.IsAt(syntax.ScenarioKeywords...)); {
			p.Advance()
		}
	}
	return all
}

// hasMoreOnLine reports whether the current line has another token.
func (p *scenarioParser) hasMoreOnLine() bool {
	return !p.Peek(0).StartsLine && p.Peek(0).Kind != syntax.EndToken
}

func (p *scenarioParser) parseLine(all []*Scenario) []*Scenario {
	if !p.IsAt(syntax.ScenarioKeywords...) {
		p.FailExpected("a step", spell.Hint(p.Peek(0).Text, syntax.ScenarioKeywords))
	}
	verb := p.Advance()
	switch {
	case verb.Is("scenario"):
		name := p.ParseString(`scenario "yields to people"`)
		all = append(all, &Scenario{Name: name.Text, nameSpan: name.Span, Span: verb.Span, Lanes: make([][core.LaneSlots]int64, len(p.program.Lanes))})
	case len(all) == 0:
		p.Fail(verb.Span, `start with a line such as: scenario "yields to people"`, "this step is in no scenario")
	case verb.Is("after") && all[len(all)-1].Steps != nil:
		p.Fail(verb.Span, "move it to the top of its scenario", "after gives the past that a scenario starts from")
	case verb.Is("after"):
		p.parseInitialState(all[len(all)-1])
	default:
		step := p.parseStep(verb.Text)
		step.Verb, step.Span = verb.Text, verb.ExtendTo(p.GetPreviousToken().Span)
		all[len(all)-1].Steps = append(all[len(all)-1].Steps, step)
	}
	if p.hasMoreOnLine() {
		p.FailExpected("the end of the line", "write one step on each line")
	}
	return all
}

func (p *scenarioParser) parseStep(verb string) (step Step) {
	switch verb {
	case "set":
		syntax.ParseCommaList(p.Parser, "set battery = 80, zone = dock", func(example string) bool {
			p.recordVariableCandidates(core.Param)
			if h := p.program.History(p.Peek(0).Text); h != nil && h.Kind == core.Param {
				p.RecordUse(&h.Field, p.Advance())
				step.Params = append(step.Params, p.parseVariableValue(h, example))
			} else if h != nil {
				p.Fail(p.Peek(0).Span, "start the scenario with: after "+h.Name+" = ...", "%s is a state, which only the policy changes", h.Name)
			} else {
				step.Settings = append(step.Settings, p.parseSetting(example))
			}
			return true
		})
	case "unset":
		step.Settings = syntax.ParseCommaList(p.Parser, "unset person", func(example string) Setting {
			return Setting{Fact: p.parseFact(example)}
		})
	case "order":
		step.Text = p.ParseString(`order "halt"`).Text
		p.recordOrder(p.GetPreviousToken())
		step.Refused = p.hasMoreOnLine() && p.Accept("refused")
	case "outcome":
		step.Text = p.ParseName("outcome bump").Text
		if p.hasMoreOnLine() {
			step.Text += " " + p.resolveGoal(p.ParseName("outcome done SHOOT")).Name
		}
	case "tick":
		step.Ticks = 1
		if p.hasMoreOnLine() {
			step.Ticks = p.ParseInteger(p.parseNumberOrTime("tick 5"), 1, core.MaxStepTicks)
		}
	default:
		step.Expect = p.parseExpectation()
	}
	return step
}

// parseNumberOrTime parses a number, and converts one with a unit to ticks.
func (p *scenarioParser) parseNumberOrTime(example string) syntax.Token {
	n := p.ParseTicks(example)
	if n.Kind != syntax.DurationNode {
		return syntax.Token{Text: n.Text, Span: n.Span}
	}
	if p.program.TickPeriod == 0 {
		p.Fail(n.Span, "add a line to the policy such as: tick 100 ms", "%s needs the period of a tick", p.Quote(n.Span))
	}
	ticks, ok := core.CountTicks(n.Text, core.TimeUnits[n.Path.Name.Text], p.program.TickPeriod)
	if !ok {
		p.Fail(n.Span, "use a shorter time", "%s is not between 0 and %d ticks", p.Quote(n.Span), core.MaxTicks)
	}
	return syntax.Token{Text: strconv.FormatInt(ticks, 10), Span: n.Span}
}

func resolveDeclaration[T interface {
	core.Named
	comparable
}](p *scenarioParser, list []T, description string, name syntax.Token) (found T) {
	found = core.Find(list, name.Text)
	if found == *new(T) {
		p.RecordCandidates(name, description, func() []string { return core.Names(list) })
		p.Fail(name.Span, spell.Hint(name.Text, core.Names(list)), "the policy has no %s %s", description, name.Text)
	}
	p.RecordUse(found, name)
	return found
}

func (p *scenarioParser) parseFact(example string) *core.Fact {
	name := p.ParseName(example)
	if fact := p.program.Fact(name.Text); fact != nil {
		p.RecordUse(&fact.Field, name)
		return fact
	}
	return resolveDeclaration(p, p.program.Facts, "fact", name)
}

func (p *scenarioParser) resolveGoal(name syntax.Token) *core.Goal {
	if goal := p.program.Goal(name.Text); goal != nil {
		p.RecordUse(goal, name)
		return goal
	}
	return resolveDeclaration(p, p.program.Goals, "goal", name)
}

func (p *scenarioParser) parseSetting(example string) Setting {
	const listExample = "set parcels = [{ id: 1, distance: 20 }]"
	fact := p.parseFact(example)
	p.Expect(example, "=", ":")
	if !fact.IsList() || p.IsAt("unknown") {
		s := p.parseLiteral(&fact.Field, example)
		s.Fact = fact
		return s
	}
	p.Expect(listExample, "[")
	return Setting{Field: &fact.Field, Fact: fact, Objects: append([][]Setting{}, syntax.ParseBracketedList(p.Parser, listExample, "]", func(example string) []Setting {
		if fact.Element != nil {
			return []Setting{p.parseLiteral(fact.Element, "set ranges = [1.5, 2.0]")}
		}
		opening := p.Expect(example, "{")
		object := p.parseFieldValues(fact.Fields, "field", example, "}")
		for _, field := range fact.Fields {
			if core.Find(object, field.Name).Field == nil {
				p.Fail(opening.Span, "give every field, as in: "+example, "this object has no %s", field.Name)
			}
		}
		return object
	})...)}
}

// parseFieldValues parses "name: value" up to a closing bracket.
func (p *scenarioParser) parseFieldValues(fields []*core.Field, description, example, closing string) []Setting {
	isProvided := map[*core.Field]bool{}
	return syntax.ParseBracketedList(p.Parser, example, closing, func(example string) Setting {
		field := resolveDeclaration(p, fields, description, p.ParseName(example))
		if isProvided[field] {
			p.Fail(p.GetPreviousToken().Span, "remove one of the two", "%s is given twice", field.Name)
		}
		isProvided[field] = true
		p.Expect(example, ":", "=")
		return p.parseLiteral(field, example)
	})
}

// parseLiteral parses a value. In an enum that has a member named unknown, the word is that member.
func (p *scenarioParser) parseLiteral(field *core.Field, example string) Setting {
	choices := []string{"true", "false"}
	switch t, next := field.Type, p.Peek(0); {
	case t.Kind == core.Member && next.Kind == syntax.WordToken && t.Enum.Index(next.Text) >= 0, t.Kind == core.Bool && p.IsAt(choices...):
		p.RecordUse(syntax.MemberKey{Enum: t.Enum, Name: next.Text}, *next)
		return Setting{Field: field, Text: p.Advance().Text}
	case p.Accept("unknown"):
		return Setting{Field: field}
	case t.Kind == core.ID:
		number := p.ParseNumber(example)
		if _, ok := ids.Parse(number.Text); !ok {
			p.Fail(number.Span, "write a signed or unsigned 64-bit integer", "%s is not an id", number.Text)
		}
		return Setting{Field: field, Text: number.Text}
	case t.Kind == core.Number:
		return Setting{Field: field, Text: p.parseNumberOrTime(example).Text}
	case t.Kind == core.Member:
		choices = t.Enum.Members
		p.RecordWords("member", choices...)
	}
	p.FailExpected("a value of type "+field.Type.Name(), spell.Hint(p.Peek(0).Text, choices))
	return Setting{}
}
