package policylang

import (
	"errors"
	"time"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// policyChecker checks the declarations of a policy.
type policyChecker struct {
	*check.Checker
	file        *file
	targets     map[string][]*core.Option
	targetSets  map[string]*targetSet // keyed by the joined target names
	maskBuffers map[uint64][]uint64   // keyed by option mask
	clauseCount int
	controls    []*goalControl // for each goal; nil where it has no state
}

// Check parses and checks a policy that extends no other. Its error is of type core.Problems.
func Check(source core.Source) (*core.Program, error) {
	return CheckWithParents(source, func(string, string) (core.Source, error) {
		return core.Source{}, errors.New("this policy was loaded from a text, and not from a directory")
	})
}

// CheckWithParents is Check for a policy whose parents come from readParent.
func CheckWithParents(source core.Source, readParent ParentReader) (*core.Program, error) {
	return checkPolicy(source, readParent, false)
}

func checkPolicy(source core.Source, readParent ParentReader, release1 bool) (*core.Program, error) {
	c, err := checkDeclarations(source, readParent, release1)
	if err != nil {
		return nil, err
	}
	return c.Program, nil
}

// checkDeclarations returns the checker of a valid policy, in whose scope further expressions can be checked.
func checkDeclarations(source core.Source, readParent ParentReader, release1 bool) (*policyChecker, error) {
	c := runChecker(source, readParent, release1, nil)
	if err := c.Err(); err != nil {
		return nil, err
	}
	c.markProtectedHistories()
	if !release1 {
		check.CollectThresholds(c.Program.ListDecisionExpressions())
		check.CollectParamThresholds(c.Program, c.Program.ListDecisionExpressions())
	}
	return c, nil
}

// runChecker parses and checks a policy, and returns the checker with its problems. symbols may be nil.
func runChecker(source core.Source, readParent ParentReader, release1 bool, symbols *syntax.SymbolTable) *policyChecker {
	program := &core.Program{Source: source, Release1: release1}
	r := &syntax.Reporter{Source: &program.Source, Symbols: symbols}
	f := parsePolicy(r, readParent)
	c := &policyChecker{Checker: check.NewChecker(r, &f.Declarations, program), file: f, targetSets: map[string]*targetSet{}, maskBuffers: map[uint64][]uint64{}}
	c.ResolveEnding = c.resolveEnding
	c.Release1 = release1
	for _, step := range []func(){
		c.checkAgent, c.checkPeriod, c.DeclareEnums, c.declareFacts, c.declareVariables, c.DeclareLets, c.declareActions, c.declareGoals,
		c.CheckLets, c.checkVariables, c.checkGoals, c.checkFallback, c.indexTargets, c.checkOrders, c.checkInvariants, c.checkLearns,
	} {
		if !r.ShouldStop() {
			step()
		}
	}
	return c
}

// checkExactlyOne reports a problem unless found has exactly one declaration with keyword.
func (c *policyChecker) checkExactlyOne(keyword, example string, found []core.Span) {
	if len(found) == 0 && !c.SharedDecls.UnparsedNames[keyword] && (len(c.Problems) == 0 || len(c.SharedDecls.UnparsedNames) == 0) {
		c.Report(syntax.FirstLine, "add a line such as: "+example, "the policy has no %s line", keyword)
	}
	for _, extra := range found[min(1, len(found)):] {
		c.Report(extra, "remove one of the two", "a policy has one %s line", keyword)
	}
}

func (c *policyChecker) checkAgent() {
	var found []core.Span
	for _, name := range c.file.agents {
		c.Program.Name, found = name.Text, append(found, name.Span)
	}
	c.checkExactlyOne("agent", "agent courier", found)
}

func (c *policyChecker) checkPeriod() {
	for i, period := range c.file.periods {
		microseconds, ok := core.CountTicks(period.Text, core.TimeUnits[period.Path.Name.Text], time.Microsecond)
		switch {
		case i > 0:
			c.Report(period.Span, "remove one of the two", "a policy has one tick line, with those that it extends")
		case !ok || microseconds == 0:
			c.Report(period.Span, "as in: tick 100 ms", "the period of a tick is from 0.001 ms to 35 min")
			c.SharedDecls.UnparsedNames["tick"] = true
		default:
			c.Program.TickPeriod = time.Duration(microseconds) * time.Microsecond
		}
	}
}

func (c *policyChecker) declareVariables() {
	for _, decl := range c.file.variables {
		c.DeclareVariable(decl)
	}
}

func (c *policyChecker) checkVariables() {
	for _, decl := range c.file.variables {
		c.CheckVariable(decl.Name)
	}
}

func (c *policyChecker) declareFacts() {
	p := c.Program
	for _, decl := range c.file.facts {
		if !c.CheckUnique(decl.Name, p.Fact(decl.Name.Text) != nil) {
			continue
		}
		if decl.Name.Is("orders", "outcome") {
			c.Report(decl.Name.Span, "choose another name", "%s is a reserved key of a tick's input", decl.Name.Text)
		}
		fact := &core.Fact{Index: len(p.Facts), Held: decl.Held, Witness: decl.Witness}
		if decl.Capacity != nil {
			c.DeclareList(fact, decl)
		} else {
			fact.Field = c.DeclareField(decl.FieldDecl, c.AllocateSlots(1, decl.Name.Span))
		}
		if decl.Fresh != nil {
			fact.Fresh = c.ParseTicks(decl.Fresh, 0)
			if fact.Held {
				c.Report(decl.Fresh.Span, "keep one of the two", "a fact is either held or fresh")
			}
		}
		if decl.Event != nil {
			c.checkEvent(fact, decl)
		}
		p.AddFact(fact)
	}
	p.ReportSlots = p.Slots
}

func (c *policyChecker) checkEvent(fact *core.Fact, decl syntax.FactDecl) {
	fact.Event = true
	switch {
	case fact.IsList() || fact.Type.Kind != core.Bool && fact.Type.Kind != core.Invalid:
		c.Report(decl.Event.Span, "as in: fact bumper: bool event", "only a bool can be an event")
	case fact.Held || decl.Fresh != nil:
		c.Report(decl.Event.Span, "keep one of the two", "an event lasts for one tick, so it is neither held nor fresh")
	case fact.Witness:
		c.Report(decl.Event.Span, "keep one of the two", "an event is false when it is not given, so it cannot be a witness")
	}
}

func (c *policyChecker) declareActions() {
	effects, maxParamCount := map[string]int{}, 0
	for _, decl := range c.file.actions {
		maxParamCount = max(maxParamCount, len(decl.params))
	}
	// One choice is bound at a time, so all actions share the slots of their parameters.
	firstSlot := c.AllocateSlots(maxParamCount, syntax.FirstLine)
	for _, decl := range c.file.actions {
		if !c.CheckUnique(decl.name, c.Actions[decl.name.Text] != nil) {
			continue
		}
		action := &core.Action{Name: decl.name.Text, Span: decl.name.Span}
		action.Params = c.DeclareFields(decl.params, firstSlot)
		for _, param := range action.Params {
			if param.OrMore || param.OrLess {
				c.Report(param.Span, "use clamp(...) in the argument", "only a fact can be read as \"or more\" or \"or less\"")
			}
		}
		for _, effect := range decl.effects {
			if effects[effect.Text] == 0 {
				effects[effect.Text] = len(effects) + 1
			}
			action.AddEffect(effect.Text, effects[effect.Text])
		}
		c.Program.Actions, c.Actions[action.Name] = append(c.Program.Actions, action), action
	}
}
