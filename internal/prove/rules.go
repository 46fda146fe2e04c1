package prove

import (
	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// rulesEncoder encodes the admissible set.
type rulesEncoder struct {
	*encoder
	unblocked         []aig.Wire // entry n is true if none of the first n vital goals blocks the goals below it
	unpreempted       []aig.Wire // entry n is true if none of them is admissible, except those that an order names
	targets           map[string]targetAdmissibility
	hasLearnedClauses bool // the solver's clauses are reused for the next claim
	objects           map[*core.Goal][]object
	givenOrders       []*givenOrder
	// approximateWires holds the conditions under which the encoding of the orders allows more than they do.
	approximateWires []aig.Wire
}

// object is a goal's scope for one object of its list. A goal with no list has one.
type object struct {
	present aig.Wire
	row     int
	*scope
}

func (p *Prover) newRules(lists listSizes) *rulesEncoder {
	return newRulesFromEncoder(newEncoder(p.policyIndex, newArithmetic(p.budget), lists))
}

func newRulesFromEncoder(e *encoder) *rulesEncoder {
	return &rulesEncoder{encoder: e, unblocked: []aig.Wire{aig.True}, unpreempted: []aig.Wire{aig.True}, targets: map[string]targetAdmissibility{}, objects: map[*core.Goal][]object{}}
}

// isUnblocked returns the condition that each vital goal above goal is admissible, or known not to apply.
func (r *rulesEncoder) isUnblocked(goal *core.Goal) aig.Wire {
	vitalGoals := listGoalsBefore(r.vitalGoals, goal)
	for next := len(r.unblocked) - 1; next < len(vitalGoals); next++ {
		isDecided := r.Or(r.isAdmissible(vitalGoals[next]), r.isFalse(r.encode(vitalGoals[next].Applies, nil)))
		r.unblocked = append(r.unblocked, r.And(r.unblocked[next], isDecided))
	}
	return r.unblocked[len(vitalGoals)]
}

// isNotPreempted is false if a vital goal above a main goal is admissible, and no order names it.
// Whatever the orders, that vital goal or the fallback then runs.
func (r *rulesEncoder) isNotPreempted(goal *core.Goal) aig.Wire {
	if goal.Lane != 0 {
		return aig.True
	}
	vitalGoals := listGoalsBefore(r.vitalGoals, goal)
	for next := len(r.unpreempted) - 1; next < len(vitalGoals); next++ {
		preempts := r.And(aig.NewConstant(vitalGoals[next].BlocksWhenRemoved && !r.namedGoals[vitalGoals[next]]), r.isAdmissible(vitalGoals[next]))
		r.unpreempted = append(r.unpreempted, r.And(r.unpreempted[next], preempts.Not()))
	}
	return r.unpreempted[len(vitalGoals)]
}

func (r *rulesEncoder) getObjects(goal *core.Goal) []object {
	if r.objects[goal] != nil {
		return r.objects[goal]
	}
	objects := []object{{aig.True, 0, newScope()}}
	if goal.Loop != nil {
		objects = nil
		for i, row := range r.encodeList(goal.Loop.List).rows {
			objects = append(objects, object{row.present, i, newScope().withSlots(goal.Loop.Cursor, row.fields...)})
		}
	}
	objects[0].isFirstObject, r.objects[goal] = true, objects
	return r.objects[goal]
}

// isOffered returns the condition that option is admissible for target.
func (r *rulesEncoder) isOffered(option *core.Option, target object) aig.Wire {
	goal := option.Goal
	guard := r.mergeWire(mergePoint{goal.Name, "", target.row}, r.isTrue(r.encode(goal.Guard, target.scope)))
	isReady := r.mergeWire(mergePoint{goal.Name, option.Name, target.row}, r.isTrue(r.encode(option.Ready, target.scope)))
	return r.And(r.isUnblocked(goal), target.present, guard, isReady, r.isTrue(r.encode(goal.Unique, target.scope)))
}

// anyObject returns the condition that predicate holds for option with some object.
func (r *rulesEncoder) anyObject(option *core.Option, predicate func(*core.Option, object) aig.Wire) aig.Wire {
	found := aig.False
	for _, target := range r.getObjects(option.Goal) {
		found = r.Or(found, predicate(option, target))
	}
	return found
}

// anyChoice returns the condition that predicate holds for some option and object of goal.
func (r *rulesEncoder) anyChoice(goal *core.Goal, predicate func(*core.Option, object) aig.Wire) aig.Wire {
	found := aig.False
	for _, option := range goal.Options {
		found = r.Or(found, r.anyObject(option, predicate))
	}
	return found
}

func (r *rulesEncoder) isAdmissible(goal *core.Goal) aig.Wire { return r.anyChoice(goal, r.isOffered) }
