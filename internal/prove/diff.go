package prove

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/modelcheck"
)

// Comparison is the verdict on two policies. They are equivalent if Run and Err are nil.
type Comparison struct {
	// Run makes them give different commands, on its last tick.
	Run *counterexample.Run
	// Err is the cause of an unproven verdict. Unbounded then names the state that the proof could not relate, if it knows any.
	Err       error
	Unbounded []string
}

// comparer searches for a run on which two policies differ.
type comparer struct {
	policies [2]*policyIndex
	budget   Budget
	replay   counterexample.Replay
	// unsharedKeys holds the registers that were found not to be equal in the two.
	unsharedKeys map[string]bool
}

// Compare decides whether two programs give the same commands on every run. replay confirms that a run shows a difference.
//
// It first assumes that their state of the same name is equal. That leaves most of their gates shared, and is proved by induction
// along with the commands.
func Compare(oldProgram, newProgram *core.Program, budget Budget, replay counterexample.Replay) (result Comparison) {
	c := &comparer{[2]*policyIndex{newPolicyIndex(oldProgram), newPolicyIndex(newProgram)}, budget, replay, map[string]bool{}}
	rowCounts := map[string]int{}
	for _, policy := range c.policies {
		for list, size := range policy.planModelLists() {
			rowCounts[list.Name] = max(rowCounts[list.Name], 1) + size // with one whose field is out of range for one policy
		}
	}
	if len(rowCounts) > 0 {
		// Most differences show on short lists.
		_ = budget.RunWithin(budget.GetRemainingSteps()/4, func() { result = c.compareOnLists(rowCounts, shortListSize, 0) })
	}
	for _, minRowCount := range []int{0, maxRankedObjects} {
		if result.Run != nil || minRowCount > 0 && (len(rowCounts) == 0 || !errors.Is(result.Err, ErrNoRealRun)) {
			break
		}
		if err := RunWithinLimits(func() { result = c.compareOnLists(rowCounts, core.MaxObjects, minRowCount) }); err != nil {
			result = Comparison{Err: err}
		}
	}
	return result
}

// compareOnLists compares the policies with rowCounts objects in each list, brought within maxRowCount and minRowCount.
func (c *comparer) compareOnLists(rowCounts map[string]int, maxRowCount, minRowCount int) Comparison {
	for {
		m := c.newModel(func(list *core.Fact) int {
			return min(max(rowCounts[list.Name], minRowCount), maxRowCount, list.Capacity())
		})
		claim := m.encodeClaim("", m.encodeDifference(), nil)
		checked := modelcheck.Check(m.system, claim, modelcheck.Options{MaxSteps: c.budget.GetRemainingSteps() / 2})
		result := Comparison{Err: checked.Err, Unbounded: checked.Unbounded}
		if checked.Verdict == modelcheck.Refuted {
			result.Run, result.Err = m.findRealRun(claim, checked.Trace, c.replay)
			if result.Run != nil {
				return result
			}
			result.Err = cmp.Or(result.Err, ErrNoRealRun)
		}
		if c.separateRegisters(m) {
			continue
		}
		if m.approximations != nil && (result.Err == nil || errors.Is(result.Err, ErrNoRealRun)) {
			result.Err = fmt.Errorf("no difference was found, but %s", m.approximations[0])
		}
		return result
	}
}

// separateRegisters stops the sharing of each register of m that it cannot prove equal in the two policies, and reports whether
// there was one.
func (c *comparer) separateRegisters(m *model) (isSeparated bool) {
	const maxSteps = 20_000_000
	for _, unequal := range m.mismatches {
		if !m.isProvable(aig.Claim{Bad: unequal.differs}, min(maxSteps, c.budget.GetRemainingSteps()/8)) {
			c.unsharedKeys[unequal.key], isSeparated = true, true
		}
	}
	return isSeparated
}

func (c *comparer) newModel(getRowCount func(*core.Fact) int) *model {
	oldProgram, newProgram := c.policies[0].program, c.policies[1].program
	t := newTimeline(c.budget, oldProgram, newProgram)
	t.unsharedKeys, t.mergePoints, t.mergedWires = maps.Clone(c.unsharedKeys), map[mergePoint]aig.Wire{}, map[aig.Wire]aig.Wire{}
	readings, isOmissible := t.mergeFacts(oldProgram, newProgram)
	lists := listSizes{}
	for _, fact := range readings.Facts {
		if fact.IsList() {
			lists[fact] = getRowCount(fact)
		}
	}
	m := &model{timeline: t, source: t.newRules(newPolicyIndex(readings), lists)}
	m.encodeFacts()
	var policies []*choiceEncoder
	for _, policy := range c.policies {
		r := t.newRules(policy, nil)
		r.sharedFacts = &sharedFacts{m.source.encoder, isOmissible}
		policies = append(policies, newChoiceEncoder(r))
	}
	m.addPolicies(policies...)
	t.compareOrderLifetimes(m.policies[0].givenOrders, oldProgram.TickPeriod != newProgram.TickPeriod)
	return m
}

// compareOrderLifetimes records an approximation if two policies differ in what ends an order, other than its "until".
func (t *timeline) compareOrderLifetimes(givenOrders []*givenOrder, haveDifferentTicks bool) {
	oldToNewGroup, newToOldGroup := map[string]string{"": ""}, map[string]string{"": ""}
	for _, given := range givenOrders {
		a, b := given.members[0], given.members[len(given.members)-1]
		if a.rules == b.rules {
			continue
		}
		newGroup, hasNewGroup := oldToNewGroup[a.Group]
		oldGroup, hasOldGroup := newToOldGroup[b.Group]
		isSameCapLimit := func(x, y *core.Hole) bool { return x.IsCapLimit == y.IsCapLimit }
		switch {
		case hasNewGroup && newGroup != b.Group || hasOldGroup && oldGroup != a.Group,
			len(a.holes) > 0 && (a.ReplacesItself != b.ReplacesItself || !slices.EqualFunc(a.holes, b.holes, isSameCapLimit)):
			t.addApproximation("the two differ in what replaces the order %q", given.phrase.Text)
		case haveDifferentTicks:
			t.addApproximation("their ticks differ, so a timed order lapses on different ticks")
		}
		oldToNewGroup[a.Group], newToOldGroup[b.Group] = b.Group, a.Group
	}
}

// mergePoint names a guard of one object, in either of two policies.
type mergePoint struct {
	goal, option string
	row          int
}

// mergeWire returns the wire that the other policy has at point if that is equivalent to w, and else w.
func (e *encoder) mergeWire(point mergePoint, w aig.Wire) aig.Wire {
	const maxSteps = 500_000
	t := e.timeline
	if t == nil || t.mergePoints == nil {
		return w
	}
	other, exists := t.mergePoints[point]
	if !exists || other == w {
		t.mergePoints[point] = w
		return w
	}
	if _, isTried := t.mergedWires[w]; !isTried {
		differs := e.Xor(w, other)
		t.mergedWires[w] = w
		e.ResetSolver()
		_ = e.Budget.RunWithin(maxSteps, func() { // on a limit, the wires stay apart
			if !e.IsSatisfiable(differs) {
				t.mergedWires[w] = other
			}
		})
	}
	return t.mergedWires[w]
}

// getPreferenceName returns a name that is equal for the options of two policies whose memories, or generators, pick them on the
// same ticks as long as the two have made the same choices.
func getPreferenceName(option *core.Option) string {
	goal, hasher := option.Goal, core.NewFingerprinter(nil)
	name := fmt.Sprint("preference ", option.Path(), core.Names(goal.Options))
	if goal.IsRandom {
		name += fmt.Sprint(goal.Lane)
	}
	if goal.Learn != nil {
		name += fmt.Sprint(slices.Sorted(slices.Values(goal.Learn.Outcomes)), goal.Learn.Within)
	}
	for _, e := range goal.Situation {
		name += fmt.Sprint(" ", hasher.Hash(e))
	}
	for i := 0; goal.IsRandom && i < len(goal.Options); i++ {
		name += fmt.Sprint(" ", hasher.Hash(goal.Options[i].Weight))
	}
	return name
}
