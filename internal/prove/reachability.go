package prove

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/modelcheck"
)

// The steps of the search for what no run reaches. All of it takes baseSearchSteps, and searchStepsPerTarget for each target.
const (
	baseSearchSteps, searchStepsPerTarget = 5_000_000, 15_000
	maxUnreachabilityProofSteps           = 2_000_000
)

// maxCompetingGoals is the number of main goals above which that search lets any goal be chosen that is in the projection.
const maxCompetingGoals = 32

// reachabilityTarget is a condition that some run should reach, and the warning for when none does.
type reachabilityTarget struct {
	encode      func(*model) aig.Wire
	assumptions []*core.Claim
	warn        func()
	// parent is the goal of an option, or the earlier premise of an assertion. If it is unreachable, so is this, with no warning.
	parent        *reachabilityTarget
	isUnreachable bool
}

// checkReachability warns of the premises, the goals and the options that no run reaches. It warns only with a proof.
func (l *linter) checkReachability() {
	l.searchTargets(l.listPremiseTargets(), false)
	if l.program.Histories != nil || l.program.ReadsLanes || slices.ContainsFunc(l.program.Goals, func(g *core.Goal) bool { return g.With != nil || g.Progress != nil }) {
		l.searchTargets(l.listChoiceTargets(), true)
	}
}

func (l *linter) searchTargets(targets []*reachabilityTarget, areChoices bool) {
	if len(targets) > 0 {
		// On a limit, the remaining targets have no warning.
		_ = l.budget.RunWithin(baseSearchSteps+searchStepsPerTarget*int64(len(targets)+len(l.program.Goals)), func() { l.checkTargets(targets, areChoices) })
	}
}

// checkTargets tries each target on short lists first, where it is usually reached.
func (l *linter) checkTargets(targets []*reachabilityTarget, areChoices bool) {
	newModel := func(lists listSizes) *model {
		m := l.newModel(lists)
		m.policies[0].ignoresCompetitors = len(l.goalsByLane[0]) > maxCompetingGoals
		return m
	}
	lists := l.planModelLists()
	short := newModel(lists.limitRows(shortListSize))
	wires := make([]aig.Wire, len(targets))
	for i, target := range targets {
		wires[i] = target.encode(short)
	}
	short.finishRegisters()
	isReached := make([]bool, len(targets))
	if areChoices {
		isReached = modelcheck.FindReached(short.system, wires, l.budget.GetRemainingSteps()/4)
	}
	var full *model
	if maps.Equal(short.source.listSizes, lists) {
		full = short
	}
	for i, target := range targets {
		target.isUnreachable = target.parent != nil && target.parent.isUnreachable
		if isReached[i] || target.isUnreachable || !short.isUnreachable(target) {
			continue
		}
		if full == nil {
			full = newModel(lists)
		}
		target.isUnreachable = full == short || full.isUnreachable(target)
		if target.isUnreachable {
			target.warn()
		}
	}
}

func (m *model) isUnreachable(target *reachabilityTarget) bool {
	m.Budget.ConsumeSteps(1) // ends the search once the budget is exhausted
	return m.isProvable(m.encodeClaim("", target.encode(m), target.assumptions), maxUnreachabilityProofSteps)
}

// listChoiceTargets returns the goals and the options that have no warning yet.
func (l *linter) listChoiceTargets() (targets []*reachabilityTarget) {
	const hint = "look at the state and the history that its guards, and those above it, read"
	hasWarning := map[core.Span]bool{}
	for _, warning := range l.warnings {
		hasWarning[warning.Span] = true
	}
	for _, goal := range l.program.Goals {
		if hasWarning[goal.Span] {
			continue
		}
		goalTarget := &reachabilityTarget{
			encode: func(m *model) aig.Wire { return m.policies[0].isGoalChosen(goal) },
			warn:   func() { l.addWarning(goal.Span, nil, hint, "no run reaches %s", goal.Name) },
		}
		targets = append(targets, goalTarget)
		for _, option := range goal.Options {
			if len(goal.Options) > 1 && !hasWarning[option.Span] {
				targets = append(targets, &reachabilityTarget{
					encode: func(m *model) aig.Wire { return m.policies[0].isEverChosen(option) }, parent: goalTarget,
					warn: func() { l.addWarning(option.Span, nil, hint, "no run reaches %s", option.Path()) },
				})
			}
		}
	}
	return targets
}

func (l *linter) listPremiseTargets() (targets []*reachabilityTarget) {
	const hint = "correct the premise, or the rules or the assumptions that exclude it"
	for _, assertion := range l.program.Assertions {
		var previous *reachabilityTarget
		for _, p := range listPremises(assertion.Condition) {
			target := &reachabilityTarget{
				encode: func(m *model) aig.Wire { return m.encodeTruth(p.condition) }, assumptions: ListAssumptions(l.program, assertion), parent: previous,
				warn: func() {
					l.addWarning(assertion.Span, nil, hint, "the assertion %s holds only because its premise never happens: %s", assertion.Name, p.describe(l.program))
				},
			}
			targets, previous = append(targets, target), target
		}
	}
	return targets
}

// premise is a condition without which an assertion is trivially true.
type premise struct {
	condition *core.Expr
	// condition says that the expression at span has this value.
	span  core.Span
	value string
}

func (p premise) describe(program *core.Program) string {
	return "no run makes " + cmp.Or(program.Quote(p.span), "it") + " " + p.value
}

// newPremiseFromNegation returns the premise that e is false.
func newPremiseFromNegation(e *core.Expr) premise {
	if e.Op == core.Not && e.Operands == nil && !e.Whole && e.Args[0].Span.End != 0 {
		return premise{e.Args[0], e.Args[0].Span, "true"}
	}
	return premise{core.Logic(core.Not, e), e.Span, "false"}
}

// listPremises returns the premises of condition: P in "not P or Q", "if P then Q else true", "not (P and Q)" and
// "duration(P) < 5", and those of each part of a conjunction.
func listPremises(condition *core.Expr) (premises []premise) {
	e := core.InlineLets(condition)
	isWritten := func(e *core.Expr, op core.Op) bool {
		return e.Op == op && e.Operands == nil && e.Symbol == "" && !e.Whole
	}
	switch {
	case isWritten(e, core.And):
		for _, conjunct := range e.Args {
			premises = append(premises, listPremises(conjunct)...)
		}
	case isWritten(e, core.Or):
		premises = listDisjunctionPremises(e.Args)
	case isWritten(e, core.If) && e.Args[2].IsTrue():
		premises = []premise{{e.Args[0], e.Args[0].Span, "true"}}
	case isWritten(e, core.Not) && isWritten(core.InlineLets(e.Args[0]), core.And):
		for _, conjunct := range core.InlineLets(e.Args[0]).Args {
			premises = append(premises, premise{conjunct, conjunct.Span, "true"})
		}
	default:
		premises = listCounterPremises(e)
	}
	return premises
}

// listDisjunctionPremises takes the last of disjuncts as the conclusion, unless it is the only negation.
func listDisjunctionPremises(disjuncts []*core.Expr) (premises []premise) {
	isNegation := func(e *core.Expr) bool { return newPremiseFromNegation(e).value == "true" }
	last := len(disjuncts) - 1
	conditions := disjuncts[:last]
	if slices.IndexFunc(disjuncts, isNegation) == last {
		conditions = disjuncts[last:]
	}
	for _, disjunct := range conditions {
		premises = append(premises, newPremiseFromNegation(disjunct))
	}
	return premises
}

// listCounterPremises returns, for each duration and times that e compares, the premise that it counts a tick.
func listCounterPremises(e *core.Expr) (premises []premise) {
	e.Walk(func(part *core.Expr) bool {
		if h := part.History; h != nil && h.Lower != nil && h.Initial == 0 && !slices.ContainsFunc(premises, func(p premise) bool { return p.span == h.Span }) {
			premises = append(premises, premise{condition: core.Logic(core.Less, core.Constant(h.Type, 0), part), span: h.Span, value: "more than 0"})
		}
		return true
	})
	return premises
}
