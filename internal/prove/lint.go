package prove

import (
	"fmt"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// MaxExamples is the number of warnings that come with an example.
const MaxExamples = 100

// Warning is something that a policy's author is unlikely to have meant.
type Warning struct {
	Span          core.Span
	Message, Hint string
	Witness       *Witness // nil where there is nothing to show
}

// linter runs each query on short lists first, where a solution is a real tick and usually exists. Only the unsatisfiable queries
// are repeated with lists that are long enough for a proof.
type linter struct {
	*Prover
	removals                        *removals
	shortProjection, fullProjection *projection
	knownSatisfiable                map[aig.Wire]bool
	demanded, excepted              map[*core.Goal]bool
	canBeFirst, isNeverAdmissible   map[*core.Goal]bool
	warnings                        []Warning
	exampleCount                    int
	hasReachedLimit                 bool
}

const shortListSize = 2

// Lint returns warnings for the parts of a policy that can have no effect, and one more if a limit stopped the search.
func (p *Prover) Lint() []Warning {
	l := &linter{Prover: p, removals: newRemovals(p.program), demanded: map[*core.Goal]bool{}, excepted: map[*core.Goal]bool{}, canBeFirst: map[*core.Goal]bool{}, isNeverAdmissible: map[*core.Goal]bool{}}
	l.checkUnusedFacts()
	l.checkSharedPhrases()
	l.checkUnusedHoles()
	for _, order := range p.program.Orders {
		if order.Demands != nil {
			l.demanded[order.Demands] = true
		}
		for _, goal := range order.Except {
			l.excepted[goal] = true
		}
	}
	if l.resetProjections(); RunWithinLimits(l.precheckAll) != nil {
		l.resetProjections()
	}
	for _, goal := range p.program.Goals {
		l.runCheck(goal.Span, func() { l.checkGoal(goal) })
	}
	for _, order := range p.program.Orders {
		if order.Demands != nil {
			l.runCheck(order.Span, func() { l.checkDemand(order) })
		}
	}
	l.checkReachability()
	return l.warnings
}

// resetProjections discards the circuits, and creates one with short lists.
func (l *linter) resetProjections() {
	lists := listSizes{}
	for _, fact := range l.program.Facts {
		if fact.IsList() {
			lists.addRows(fact, shortListSize)
		}
	}
	l.shortProjection, l.fullProjection, l.knownSatisfiable = newProjection(l.newRules(lists), l.removals), nil, nil
}

func (l *linter) addWarning(span core.Span, witness *Witness, hint, format string, args ...any) {
	l.warnings = append(l.warnings, Warning{span, fmt.Sprintf(format, args...), hint, witness})
}

func (l *linter) runCheck(span core.Span, work func()) {
	if l.budget.GetRemainingSteps() < 0 && l.hasReachedLimit || RunWithinLimits(work) == nil {
		return
	}
	if l.resetProjections(); !l.hasReachedLimit {
		l.hasReachedLimit = true
		l.addWarning(span, nil, "narrow the ranges and the lists that the guards read", "from here on, not every rule was checked for having no effect: the search is past its limit")
	}
}

// listCompetitors returns the goals that can be selected ahead of goal.
func (l *linter) listCompetitors(goal *core.Goal) []*core.Goal {
	switch {
	case goal.Lane != 0:
		return nil
	case l.demanded[goal] || l.excepted[goal] || goal.Vital && len(l.demanded) > 0:
		return listGoalsBefore(l.vitalGoals, goal)
	}
	return listGoalsBefore(l.goalsByLane[0], goal)
}

// precheckAll runs all queries in one batch. A goal's core query excludes only the goal directly above it, which is the most
// common cause of shadowing.
func (l *linter) precheckAll() {
	p, canBeFirst := l.shortProjection, map[*core.Goal]aig.Wire{}
	var queries []aig.Query
	anyEarlier, anyEarlierVital := aig.False, aig.False
	for _, goal := range l.program.Goals {
		q, competitors := aig.Query{Full: p.hasGoal(goal), Core: p.hasGoal(goal)}, l.listCompetitors(goal)
		if len(competitors) > 0 {
			all := p.SelectWire(aig.NewConstant(len(competitors) == len(listGoalsBefore(l.goalsByLane[0], goal))), anyEarlier, anyEarlierVital)
			q = aig.Query{Full: p.And(q.Full, all.Not()), Core: p.And(q.Core, p.hasGoal(competitors[len(competitors)-1]).Not())}
		}
		queries, canBeFirst[goal] = append(queries, q), q.Full
		for _, option := range goal.Options {
			runs := p.anyObject(option, p.isFirstOption)
			queries = append(queries, aig.Query{Full: runs, Core: runs})
		}
		anyEarlier = p.Or(anyEarlier, p.And(aig.NewConstant(goal.Lane == 0), p.hasGoal(goal)))
		anyEarlierVital = p.Or(anyEarlierVital, p.And(aig.NewConstant(goal.Vital), p.hasGoal(goal)))
	}
	l.knownSatisfiable = p.FindSatisfiable(queries)
	for goal, w := range canBeFirst {
		l.canBeFirst[goal] = l.knownSatisfiable[w]
	}
}

// getExactProjection returns a projection whose lists are long enough for any query about goals.
func (l *linter) getExactProjection(goals ...*core.Goal) *projection {
	lists := l.planListSizes(eachObject, goals)
	for _, size := range lists {
		if size > shortListSize {
			return newProjection(l.newRules(lists), l.removals)
		}
	}
	return l.shortProjection
}

// isPossibleForGoal reports whether the query about goal from buildQuery is satisfiable.
func (l *linter) isPossibleForGoal(goal *core.Goal, buildQuery func(*projection) aig.Wire) bool {
	w := buildQuery(l.shortProjection)
	if l.knownSatisfiable[w] {
		return true
	}
	if l.shortProjection.ResetSolver(); l.shortProjection.IsSatisfiable(w) {
		return true
	}
	p := l.getExactProjection(goal)
	return p != l.shortProjection && p.IsSatisfiable(buildQuery(p))
}

// findWarningExample returns a tick that satisfies the query about goals from buildQuery, or nil after MaxExamples calls.
func (l *linter) findWarningExample(buildQuery func(*rulesEncoder) aig.Wire, goals ...*core.Goal) (found *Witness) {
	l.exampleCount++
	if l.exampleCount <= MaxExamples {
		l.budget.RunOptional(func() {
			r := l.newRules(l.planListSizes(eachObject, goals))
			found = r.findWitness(buildQuery(r))
		})
	}
	return found
}

func (l *linter) checkGoal(goal *core.Goal) {
	if goal.OnDemand && !l.demanded[goal] {
		l.addWarning(goal.Span, nil, "add an order that demands it, or remove on demand", "%s can never run: it is on demand, and no order demands it", goal.Name)
		return
	}
	if !l.canBeFirst[goal] {
		l.isNeverAdmissible[goal] = !l.isPossibleForGoal(goal, func(p *projection) aig.Wire { return p.isAdmissible(goal) })
		if l.isNeverAdmissible[goal] {
			l.addWarning(goal.Span, nil, "look for a contradiction in its guards, or a value outside a fact's range", "%s is never admissible", goal.Name)
			return
		}
		if shadowingGoal := l.findShadowingGoal(goal); shadowingGoal != nil {
			l.warnShadowed(goal, shadowingGoal)
			return
		}
	}
	for _, option := range goal.Options {
		l.checkOption(option)
	}
}

// findShadowingGoal returns one of the competitors that together always precede goal, or nil if goal can be first.
func (l *linter) findShadowingGoal(goal *core.Goal) *core.Goal {
	competitors := l.listCompetitors(goal)
	isFirst, encountered := l.shortProjection.canRankFirst(goal, competitors)
	if isFirst || len(competitors) == 0 {
		return nil
	}
	isFirst, _ = l.getExactProjection(append(encountered, goal)...).canRankFirst(goal, encountered)
	if isFirst {
		if l.fullProjection == nil {
			l.fullProjection = l.getExactProjection(l.goalsByLane[0]...)
		}
		isFirst, encountered = l.fullProjection.canRankFirst(goal, competitors)
		if isFirst {
			return nil
		}
	}
	return encountered[0]
}

func (l *linter) warnShadowed(goal, shadowingGoal *core.Goal) {
	witness := l.findWarningExample(func(r *rulesEncoder) aig.Wire { return r.And(r.isAdmissible(goal), r.isAdmissible(shadowingGoal)) }, shadowingGoal, goal)
	if l.demanded[goal] {
		l.addWarning(goal.Span, witness, "move it up, or narrow the vital guards above it", "%s is never first, even on demand: a vital goal above it is always admissible too", goal.Name)
		return
	}
	l.addWarning(goal.Span, witness, "move it up, narrow the guards above it, or add an order that demands it",
		"%s is never first and never demanded: whenever it is admissible, so is a goal above it, such as %s", goal.Name, shadowingGoal.Name)
}

func (l *linter) checkOption(option *core.Option) {
	switch goal := option.Goal; {
	case l.isPossibleForGoal(goal, func(p *projection) aig.Wire { return p.anyObject(option, p.isFirstOption) }):
	case l.isPossibleForGoal(goal, func(p *projection) aig.Wire { return p.anyObject(option, p.isOffered) }):
		l.addWarning(option.Span, l.findWarningExample(func(r *rulesEncoder) aig.Wire { return r.isOffered(option, r.getObjects(goal)[0]) }, goal),
			"move it up, give the options above it guards, or let memory choose with learn", "%s can never run: an option above it always comes first", option.Path())
	default:
		l.addWarning(option.Span, nil, "its guard contradicts the goal's, or itself", "%s can never run: it is never admissible", option.Path())
	}
}

func (l *linter) checkDemand(order *core.Order) {
	switch goal, text := order.Demands, order.Phrases[0].Text; {
	case l.isNeverAdmissible[goal]:
		l.addWarning(order.Span, nil, "correct the goal's guard", "the demand of %q can never be met: %s is never admissible", text, goal.Name)
	case !l.isPossibleForGoal(goal, func(p *projection) aig.Wire { return p.isDemandMet(order) }):
		l.addWarning(order.Span, nil, "forbid less in this order", "the demand of %q can never be met: the order itself forbids %s", text, goal.Name)
	}
}
