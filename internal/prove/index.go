package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// policyIndex holds lookup tables for a policy, so that a proof visits only the parts that it needs.
type policyIndex struct {
	program       *core.Program
	histories     map[int]*core.History // by slot
	previousSlots map[int]*core.History // by PreviousSlot
	factsBySlot   map[int]*core.Fact
	laneBySlot    map[int]int    // by slot
	goalsByLane   [][]*core.Goal // of each lane
	vitalGoals    []*core.Goal
	caps          map[*core.Action][]orderCap
	namedGoals    map[*core.Goal]bool // the vital goals that an order forbids by name
	hasLists      bool
	foldCache     map[*core.Expr]bool
}

type orderCap struct {
	*core.Cap
	order *core.Order
}

func newPolicyIndex(program *core.Program) *policyIndex {
	result := &policyIndex{
		previousSlots: map[int]*core.History{}, factsBySlot: map[int]*core.Fact{},
		program: program, histories: map[int]*core.History{}, laneBySlot: map[int]int{}, goalsByLane: make([][]*core.Goal, len(program.Lanes)),
		namedGoals: map[*core.Goal]bool{}, caps: map[*core.Action][]orderCap{}, hasLists: slices.ContainsFunc(program.Facts, (*core.Fact).IsList), foldCache: map[*core.Expr]bool{},
	}
	for _, history := range program.Histories {
		result.histories[history.Slot] = history
		if history.PreviousSlot != 0 {
			result.previousSlots[history.PreviousSlot] = history
		}
	}
	for _, fact := range program.Facts {
		result.factsBySlot[fact.Slot] = fact
	}
	for lane, first := range program.Lanes {
		for i := range core.LaneSlots {
			result.laneBySlot[int(first)+i] = lane
		}
	}
	for _, goal := range program.Goals {
		result.goalsByLane[goal.Lane] = append(result.goalsByLane[goal.Lane], goal)
		if goal.Vital {
			result.vitalGoals = append(result.vitalGoals, goal)
		}
	}
	for _, order := range program.Orders {
		for _, ban := range order.Forbids {
			for _, target := range ban.Targets {
				if goal := program.Goal(target); goal != nil {
					result.namedGoals[goal] = true
				}
			}
		}
		for _, limit := range order.Caps {
			result.caps[limit.Action] = append(result.caps[limit.Action], orderCap{limit, order})
		}
	}
	return result
}

// listGoalsBefore returns the prefix of goals, which are in file order, that precedes goal.
func listGoalsBefore(goals []*core.Goal, goal *core.Goal) []*core.Goal {
	count, _ := slices.BinarySearchFunc(goals, goal, func(a, b *core.Goal) int { return a.Index - b.Index })
	return goals[:count]
}

// listOperands returns the arguments of expr, or the operands of the history that it reads.
func (x *policyIndex) listOperands(e *core.Expr) []*core.Expr {
	if history := x.histories[int(e.Value)]; e.Op == core.Slot && history != nil {
		return listUpdateExpressions(history)
	}
	return e.Args
}

// containsFold reports whether expr iterates over a list.
func (x *policyIndex) containsFold(e *core.Expr) bool {
	parts := x.listOperands(e)
	if !x.hasLists || len(parts) == 0 {
		return false
	}
	found, ok := x.foldCache[e]
	if !ok {
		found = e.Loop != nil || slices.ContainsFunc(parts, x.containsFold)
		x.foldCache[e] = found
	}
	return found
}

// listSizes holds the number of encoded objects of each list. A longer list repeats the last one.
type listSizes map[*core.Fact]int

// objectScope selects whether a query reads the first object of a goal, or every object.
type objectScope uint8

const (
	firstObject objectScope = 1 + iota
	eachObject
)

// sizePlanner computes how many objects of each list make a query exact. The value of any, min or max depends on one object, and
// does not change if an object is repeated. So one object per fold is enough, unless the fold counts or is nested in another loop.
type sizePlanner struct {
	*policyIndex
	listSizes
	seen    map[*core.Expr]objectScope
	hasBest map[*core.Loop]bool // the fields of one best object need one row
}

// planListSizes returns the list sizes for a query about goals, and about others, which read at most the first object.
func (x *policyIndex) planListSizes(objects objectScope, goals []*core.Goal, others ...*core.Expr) listSizes {
	return x.planListSizesFor(objects, goals, firstObject, others)
}

// planListSizesFor is planListSizes with the object scope of others given by othersScope.
func (x *policyIndex) planListSizesFor(objects objectScope, goals []*core.Goal, othersScope objectScope, others []*core.Expr) listSizes {
	p := sizePlanner{x, listSizes{}, map[*core.Expr]objectScope{}, map[*core.Loop]bool{}}
	if !x.hasLists {
		return p.listSizes
	}
	var vitalGoals []*core.Goal
	for _, goal := range goals {
		if before := listGoalsBefore(x.vitalGoals, goal); len(before) > len(vitalGoals) {
			vitalGoals = before
		}
	}
	for _, goal := range vitalGoals {
		p.visitExpression(goal.Applies, eachObject)
		p.visitGoal(goal, eachObject)
	}
	for _, goal := range goals {
		p.visitGoal(goal, objects)
	}
	for _, e := range others {
		p.visitExpression(e, othersScope)
	}
	return p.listSizes
}

func (p *sizePlanner) visitGoal(goal *core.Goal, objects objectScope) {
	p.visitExpression(goal.Guard, objects)
	if goal.Loop != nil {
		p.addRows(goal.Loop.List, 1)
	}
	for _, option := range goal.Options {
		p.visitExpression(option.Ready, objects)
	}
}

func (s listSizes) addRows(list *core.Fact, rowCount int) {
	s[list] = min(s[list]+rowCount, list.Capacity())
}

func (p *sizePlanner) visitExpression(e *core.Expr, objects objectScope) {
	if !p.containsFold(e) || p.seen[e] >= objects {
		return
	}
	p.seen[e] = objects
	if e.Scopes == 0 {
		p.seen[e], objects = eachObject, eachObject
	}
	switch {
	case e.Loop == nil:
	case e.Op == core.Count && !isUnfilteredCount(e) || e.Op == core.Sum || e.Scopes > 1<<core.ChoiceScope || e.Scopes != 0 && objects == eachObject:
		p.addRows(e.Loop.List, core.MaxObjects)
	case e.Op == core.Best && p.hasBest[e.Loop]:
	default:
		p.addRows(e.Loop.List, 1)
		p.hasBest[e.Loop] = e.Op == core.Best
	}
	for _, part := range p.listOperands(e) {
		p.visitExpression(part, objects)
	}
}
