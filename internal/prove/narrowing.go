package prove

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// Widening is a tick on which a witness fact allows a choice that is not allowed without it.
type Widening struct {
	Example Witness
	// One of these is set: an option that the fact admits, an argument that it sets, or a ban that it lifts.
	Option   *core.Option
	Argument *core.Expr
	Ban      *core.Ban
	// IsHypothetical is set if the example depends on an assumed history.
	IsHypothetical bool
}

// ProveNarrowing proves that a witness fact can only narrow, or returns a case in which it widens. The error is a limit's.
//
// It compares a tick with the same tick of an agent that has never been given the fact. Other witnesses may
// have any value in both, so taking any number of them away can only widen.
func (p *Prover) ProveNarrowing(fact *core.Fact) (found *Widening, err error) {
	if p.dependencies == nil {
		p.dependencies = p.traceWitnesses()
	}
	dependencies := p.dependencies[fact.Slot]
	goals := dependencies.goals
	// Below a vital goal that reads the fact, every goal depends on it.
	firstVitalIndex := len(p.program.Goals)
	if i := slices.IndexFunc(goals, func(g *core.Goal) bool { return g.Vital }); i >= 0 {
		firstVitalIndex = goals[i].Index
		goals = slices.Concat(goals[:i], p.program.Goals[firstVitalIndex:])
	}
	err = RunWithinLimits(func() {
		for i := 0; found == nil && i < len(goals); i++ {
			found = p.findAdmittedOption(dependencies, goals[i], goals[i].Index > firstVitalIndex)
		}
		for i := 0; found == nil && i < len(dependencies.bans); i++ {
			found = p.findLiftedBan(dependencies, dependencies.bans[i])
		}
	})
	return found, err
}

func (p *Prover) findAdmittedOption(dependencies *witnessDependencies, goal *core.Goal, isBelowVital bool) *Widening {
	isAffected := isBelowVital || dependencies.isReadBy(goal.Guard) || goal.Loop != nil && goal.Loop.List == dependencies.witness
	for _, option := range goal.Options {
		if i := slices.IndexFunc(option.Args, dependencies.isReadBy); i >= 0 {
			return &Widening{Argument: option.Args[i]}
		}
		if !isAffected && !dependencies.isReadBy(option.Ready) {
			continue
		}
		lists, offered := p.planListSizes(firstObject, []*core.Goal{goal}), func(r *rulesEncoder) aig.Wire { return r.isOffered(option, r.getObjects(goal)[0]) }
		abstractRules := p.newRules(maps.Clone(lists))
		abstractRules.abstraction = &abstraction{dependencies, map[*core.Expr]value{}}
		if isWidened, _ := abstractRules.encodeWidening(dependencies, offered); !abstractRules.IsSatisfiable(isWidened) {
			continue
		}
		if found := p.newRules(lists).findWidening(dependencies, offered); found != nil {
			found.Option = option
			return found
		}
	}
	return nil
}

// findLiftedBan returns a tick on which the witness lifts ban. The object, arguments and holes that ban reads are unconstrained.
func (p *Prover) findLiftedBan(dependencies *witnessDependencies, ban *core.Ban) *Widening {
	r, choice := p.newRules(p.planListSizes(firstObject, nil, ban.When)), newScope()
	ban.When.Walk(func(expr *core.Expr) bool {
		if expr.Op == core.Slot && expr.Scopes == 1<<core.ChoiceScope {
			choice.slots[int(expr.Value)] = r.newFreeTypedValue(expr.Type, aig.True)
		}
		return true
	})
	found := r.findWidening(dependencies, func(r *rulesEncoder) aig.Wire { return r.isFalse(r.encode(ban.When, choice.withSlots(0))) })
	if found != nil {
		found.Ban = ban
	}
	return found
}

// abstraction replaces each condition that does not depend on a witness with a free value, shared by both compared ticks. That is
// enough for most proofs, and avoids encoding the arithmetic and the lists in those conditions.
type abstraction struct {
	*witnessDependencies
	values map[*core.Expr]value
}

func (e *encoder) encodeAbstracted(expr *core.Expr, s *scope) (v value, ok bool) {
	o := e.abstraction
	if o == nil || expr.Type.Kind != core.Bool || expr.Scopes != 0 && !s.isFirstObject || o.isReadBy(expr) {
		return v, false
	}
	if _, ok := o.values[expr]; !ok {
		o.values[expr] = e.newFreeTypedValue(expr.Type, e.NewInput())
	}
	return o.values[expr], true
}

// findWidening returns a tick on which allowed is true with the witness and false without it, or nil.
func (r *rulesEncoder) findWidening(dependencies *witnessDependencies, allowed func(*rulesEncoder) aig.Wire) *Widening {
	isWidened, isHypothetical := r.encodeWidening(dependencies, allowed)
	if example := r.findWitness(isWidened); example != nil {
		return &Widening{Example: *example, IsHypothetical: isHypothetical}
	}
	return nil
}

func (r *rulesEncoder) encodeWidening(dependencies *witnessDependencies, allowed func(*rulesEncoder) aig.Wire) (isWidened aig.Wire, isHypothetical bool) {
	for list, size := range r.listSizes {
		r.listSizes.addRows(list, size) // each fold is encoded twice, and may depend on a different object each time
	}
	allowedWithWitness := allowed(r)
	withoutWitness, isHypothetical := r.removeWitness(dependencies)
	return r.And(allowedWithWitness, allowed(withoutWitness).Not()), isHypothetical
}

// removeWitness returns an encoder that shares the inputs of r, except for the witness and its history.
func (r *rulesEncoder) removeWitness(dependencies *witnessDependencies) (withoutWitness *rulesEncoder, isHypothetical bool) {
	e := *r.encoder
	e.slots, e.lists, e.previousHistory, e.closedValues = maps.Clone(e.slots), maps.Clone(e.lists), maps.Clone(e.previousHistory), map[*core.Expr]value{}
	e.slots[dependencies.witness.Slot] = e.newFreeTypedValue(dependencies.witness.Type, aig.False)
	delete(e.lists, dependencies.witness)
	for _, history := range dependencies.histories {
		if _, read := e.slots[history.Slot]; !read {
			continue
		}
		delete(e.previousHistory, history)
		// A condition that is unsatisfiable without the witness was never true. Any other history is unconstrained.
		switch {
		case e.IsSatisfiable(e.isTrue(e.encode(history.When, nil))) && (history.Value == nil || e.IsSatisfiable(e.encode(history.Value, nil).known)):
			e.slots[history.Slot], isHypothetical = e.encodeHistory(history), isHypothetical || e.IsSatisfiable(e.isTrue(e.encode(history.When, nil)).Not())
		case history.Value == nil:
			e.slots[history.Slot] = value{known: aig.True, number: constantNumber(core.MaxTicks)}
		default:
			e.slots[history.Slot] = e.newFreeTypedValue(history.Type, aig.False)
		}
	}
	return newRulesFromEncoder(&e), isHypothetical
}
