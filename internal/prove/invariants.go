package prove

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/sat"
)

// Prover answers queries about one policy, within one budget.
type Prover struct {
	*policyIndex
	budget Budget
	// Invariants share the circuit of the guards. Those about many goals also share what the solver has learned.
	singleGoalRules, multiGoalRules *rulesEncoder
	dependencies                    map[int]*witnessDependencies
	model                           *model // nil until a claim about runs needs it
}

// NewProver starts with nothing encoded.
func NewProver(program *core.Program, budget Budget) *Prover {
	return &Prover{policyIndex: newPolicyIndex(program), budget: budget}
}

// WithBudget returns a prover for the same policy that uses budget.
func (p *Prover) WithBudget(budget Budget) *Prover {
	return &Prover{policyIndex: p.policyIndex, budget: budget}
}

// Counterexample is a tick on which an invariant is false.
type Counterexample struct{ Witness }

// ErrUnconfirmed is the error of a claim that has no proof, and no counterexample that a real tick confirms.
var ErrUnconfirmed = errors.New("it rests on how many orders or objects combine")

// ProveInvariant proves an invariant, or returns a counterexample. confirm must run a candidate as a real tick, and report whether
// that breaks the claim. The counterexample is the last candidate. The error is a limit's, or ErrUnconfirmed.
func (p *Prover) ProveInvariant(claim *core.Invariant, confirm func(*Counterexample) bool) (found *Counterexample, err error) {
	hasSharedCircuit, isProved := p.singleGoalRules != nil || p.multiGoalRules != nil, false
	err = RunWithinLimits(func() {
		if claim.Goal != nil {
			found, isProved = p.proveAlways(claim, confirm)
		} else {
			found, isProved = p.proveNever(claim, confirm)
		}
	})
	if err != nil {
		p.singleGoalRules, p.multiGoalRules = nil, nil
	}
	switch {
	case hasSharedCircuit && errors.Is(err, sat.ErrTooLarge):
		return p.ProveInvariant(claim, confirm)
	case err == nil && found == nil && !isProved:
		return nil, ErrUnconfirmed
	}
	return found, err
}

// getSharedRules returns the circuit of the earlier claims if its list sizes equal lists, and otherwise a new one.
func (p *Prover) getSharedRules(claim *core.Invariant, lists listSizes) *rulesEncoder {
	r := &p.singleGoalRules
	if len(claim.Goals) > 1 {
		r = &p.multiGoalRules
	}
	if *r == nil || !maps.Equal((*r).listSizes, lists) {
		*r = p.newRules(lists)
	} else if *r == p.singleGoalRules {
		p.singleGoalRules.ResetSolver()
	}
	return *r
}

// searchCounterexample runs findExample on lists, and again on longer ones if the example is not confirmed. The objects that a short
// list leaves out are filled in by repetition, which is not always possible when their keys must differ.
func searchCounterexample(lists listSizes, findExample func(listSizes) *Witness, confirm func(*Counterexample) bool) (found *Counterexample, isProved bool) {
	for {
		example := findExample(maps.Clone(lists))
		if example == nil {
			return nil, true
		}
		if found := (&Counterexample{*example}); confirm(found) {
			return found, false
		}
		longer := maps.Clone(lists)
		for _, fact := range example.Facts {
			if fact.IsList() {
				longer[fact] = max(lists[fact], min(fact.Capacity(), maxRankedObjects))
			}
		}
		if maps.Equal(longer, lists) {
			return nil, false
		}
		lists = longer
	}
}

// proveAlways encodes a counterexample alone, which leaves out every fact that has no part in it.
func (p *Prover) proveAlways(claim *core.Invariant, confirm func(*Counterexample) bool) (found *Counterexample, isProved bool) {
	lists := p.planListSizes(eachObject, []*core.Goal{claim.Goal}, claim.When)
	isViolated := func(r *rulesEncoder) aig.Wire {
		return r.And(r.isTrue(r.encode(claim.When, nil)), r.isAdmissible(claim.Goal).Not())
	}
	if r := p.getSharedRules(claim, lists); !r.IsSatisfiable(isViolated(r)) {
		return nil, true
	}
	return searchCounterexample(lists, func(lists listSizes) *Witness {
		r := p.newRules(lists)
		return r.findWitness(isViolated(r))
	}, confirm)
}

// proveNever first checks whether a target can be admissible and not preempted by a vital goal, which decides most claims. It
// encodes the orders and the competing goals only if a real tick does not confirm that example.
func (p *Prover) proveNever(claim *core.Invariant, confirm func(*Counterexample) bool) (found *Counterexample, isProved bool) {
	planSingleGoal := func(goal *core.Goal) listSizes { return p.planListSizes(firstObject, []*core.Goal{goal}, claim.When) }
	lists := listSizes{}
	for i := 0; i < len(claim.Goals) && p.hasLists; i++ {
		for list, size := range planSingleGoal(claim.Goals[i]) {
			lists[list] = max(lists[list], size)
		}
	}
	shared := p.getSharedRules(claim, lists)
	if !shared.mayViolate(claim) {
		return nil, true
	}
	for option := range claim.Covered {
		if !shared.ReadWire(shared.encodeOptionViolation(claim, option)) {
			continue
		}
		r := p.newRules(planSingleGoal(option.Goal))
		if example := r.findWitness(r.encodeOptionViolation(claim, option)); example != nil {
			if found := (&Counterexample{*example}); confirm(found) {
				return found, false
			}
		}
		break
	}
	return p.proveNeverChosen(claim, confirm)
}

func (p *Prover) proveNeverChosen(claim *core.Invariant, confirm func(*Counterexample) bool) (found *Counterexample, isProved bool) {
	relevant := p.program.Goals
	conditions := []*core.Expr{claim.When}
	if !slices.ContainsFunc(claim.Goals, func(goal *core.Goal) bool { return goal.Lane != 0 }) {
		last := claim.Goals[len(claim.Goals)-1]
		relevant = slices.DeleteFunc(slices.Clone(p.goalsByLane[0]), func(goal *core.Goal) bool {
			return goal.Index > last.Index && goal.Committed == nil && !slices.ContainsFunc(p.program.Orders, func(o *core.Order) bool { return o.Demands == goal })
		})
	}
	isRelevant := map[*core.Goal]bool{}
	for _, goal := range relevant {
		isRelevant[goal], conditions = true, append(conditions, goal.By, goal.Committed)
		for _, option := range goal.Options {
			conditions = append(conditions, option.Rank)
		}
	}
	for _, order := range p.program.Orders {
		conditions = append(conditions, order.ListExpressions()...)
	}
	conditions = slices.DeleteFunc(conditions, func(e *core.Expr) bool { return e == nil })
	return searchCounterexample(p.planListSizesFor(eachObject, relevant, eachObject, conditions), func(lists listSizes) *Witness {
		c, violated := newChoiceEncoder(p.newRules(lists)), aig.False
		encodeOrders([]*choiceEncoder{c}, func(goal *core.Goal) bool { return isRelevant[goal] })
		for option := range claim.Covered {
			violated = c.Or(violated, c.encodeViolation(claim, option))
		}
		return c.findExample(violated)
	}, confirm)
}

// targetAdmissibility holds the condition that some target option may run, and the conjuncts that all their guards share.
type targetAdmissibility struct{ anyOption, common aig.Wire }

// mayViolate reports whether some option can violate claim. Most claims about many goals follow from a conjunct that all their
// guards share.
func (r *rulesEncoder) mayViolate(claim *core.Invariant) bool {
	var each []aig.Wire
	if claim.When.Scopes != 0 {
		for option := range claim.Covered {
			each = append(each, r.encodeOptionViolation(claim, option))
		}
		return r.IsSatisfiable(r.Or(each...))
	}
	targets := strings.Join(claim.Targets, " ")
	offered, ok := r.targets[targets]
	if !ok {
		for option := range claim.Covered {
			each = append(each, r.mayRun(option))
		}
		offered.anyOption = r.Or(each...)
		if len(claim.Goals) > 1 {
			offered.common = r.FindCommonConjuncts(each)
		}
		r.targets[targets] = offered
	}
	isNotFalse := r.isFalse(r.encode(claim.When, nil)).Not()
	if len(claim.Goals) > 1 && !r.hasLearnedClauses {
		r.ResetSolver()
		if !r.IsSatisfiable(offered.common, isNotFalse) {
			return false
		}
		r.hasLearnedClauses = true
	}
	return r.IsSatisfiable(offered.anyOption, isNotFalse)
}

// mayRun returns the condition that option is admissible for its goal's first object, and is not preempted. The first object is
// enough, since no guard can read an object's position.
func (r *rulesEncoder) mayRun(option *core.Option) aig.Wire {
	return r.And(r.isOffered(option, r.getObjects(option.Goal)[0]), r.isNotPreempted(option.Goal))
}

func (r *rulesEncoder) encodeOptionViolation(claim *core.Invariant, option *core.Option) aig.Wire {
	isRead := func(param *core.Field) bool { return claim.When.Scopes != 0 && claim.When.Reads(param.Slot) }
	s, inRange := r.encodeArguments(option, r.getObjects(option.Goal)[0], isRead, r.listCapInstances)
	return r.And(r.mayRun(option), inRange, r.isFalse(r.encode(claim.When, s)).Not())
}
