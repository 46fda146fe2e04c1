package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// witnessDependencies lists, in file order, the parts of a policy that depend on one witness fact, directly or through history.
type witnessDependencies struct {
	*tracer
	witness   *core.Fact
	histories []*core.History
	goals     []*core.Goal
	bans      []*core.Ban
}

// isReadBy reports whether an expression depends on the witness. The object of a goal's loop does not count.
func (d *witnessDependencies) isReadBy(e *core.Expr) bool {
	return slices.Contains(d.listWitnessSlots(e), d.witness.Slot)
}

// tracer computes the dependencies of all witness facts in one pass.
type tracer struct {
	*policyIndex
	witnesses map[int]*witnessDependencies // by the witness's slot
	cache     map[*core.Expr][]int
}

// listWitnessSlots returns the slots of the witness facts that expr depends on.
func (t *tracer) listWitnessSlots(e *core.Expr) []int {
	found, ok := t.cache[e]
	if ok {
		return found
	}
	if e.Loop != nil {
		found = t.filterWitnessSlot(e.Loop.List.Slot)
	} else if e.Op == core.Slot {
		found = t.filterWitnessSlot(int(e.Value))
	}
	t.cache[e] = t.unionSlots(found, t.listOperands(e)...)
	return t.cache[e]
}

func (t *tracer) filterWitnessSlot(slot int) []int {
	if t.witnesses[slot] == nil {
		return nil
	}
	return []int{slot}
}

func (t *tracer) unionSlots(slots []int, parts ...*core.Expr) []int {
	for _, part := range parts {
		if part != nil {
			slots = append(slots, t.listWitnessSlots(part)...)
		}
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

func (x *policyIndex) traceWitnesses() map[int]*witnessDependencies {
	all := map[int]*witnessDependencies{}
	t := &tracer{x, all, map[*core.Expr][]int{}}
	for _, fact := range x.program.Facts {
		if fact.Witness {
			all[fact.Slot] = &witnessDependencies{tracer: t, witness: fact}
		}
	}
	for _, history := range x.program.Histories {
		for _, slot := range t.unionSlots(nil, history.When, history.Value) {
			all[slot].histories = append(all[slot].histories, history)
		}
	}
	for _, goal := range x.program.Goals {
		parts := []*core.Expr{goal.Guard, goal.Applies}
		var listSlots []int
		if goal.Loop != nil {
			listSlots = t.filterWitnessSlot(goal.Loop.List.Slot)
		}
		for _, option := range goal.Options {
			parts = append(parts, option.Ready)
		}
		for _, slot := range t.unionSlots(listSlots, parts...) {
			all[slot].goals = append(all[slot].goals, goal)
		}
	}
	for _, order := range x.program.Orders {
		for _, ban := range order.Forbids {
			for _, slot := range t.listWitnessSlots(ban.When) {
				all[slot].bans = append(all[slot].bans, ban)
			}
		}
	}
	return all
}
