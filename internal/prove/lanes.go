package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// laneRegisters holds the choices of the previous tick in a transition system. Each goal and option that an expression tests has
// a latch of its own, so that the cone of a test holds only what it is about.
type laneRegisters struct {
	*choiceEncoder
	goalLatches   map[*core.Goal]aig.Wire
	optionLatches map[*core.Option]aig.Wire
}

// laneTest is a comparison of a lane's goal, option, done or failed slot with a constant.
type laneTest struct {
	lane, field int
	low, high   int64 // the values for which it is true
}

// parseLaneTest returns expr as a laneTest, if it is one.
func (x *policyIndex) parseLaneTest(expr *core.Expr) (test laneTest, isTest bool) {
	if expr.Op != core.Equal && expr.Op != core.Less {
		return test, false
	}
	slot, constant := expr.Args[0], expr.Args[1]
	if slot.Op == core.Const {
		slot, constant = constant, slot
	}
	lane, isLaneSlot := x.laneBySlot[int(slot.Value)]
	if slot.Op != core.Slot || constant.Op != core.Const || !isLaneSlot {
		return test, false
	}
	test = laneTest{lane, int(slot.Value) - int(x.program.Lanes[lane]), constant.Value, constant.Value}
	if expr.Op == core.Less && slot == expr.Args[0] {
		test.low, test.high = 0, constant.Value-1
	} else if expr.Op == core.Less {
		test.low, test.high = constant.Value+1, core.MaxGoals+1
	}
	return test, test.field != core.LaneObject
}

// encodeLaneTests encodes expr if it is a lane test, or a conjunction of those of one lane.
func (l *laneRegisters) encodeLaneTests(expr *core.Expr) (v value, isTest bool) {
	var tests []laneTest
	for conjuncts := []*core.Expr{expr}; len(conjuncts) > 0; conjuncts = conjuncts[1:] {
		test, isTest := l.parseLaneTest(conjuncts[0])
		switch {
		case conjuncts[0].Op == core.And && len(conjuncts) < 4:
			conjuncts = append(conjuncts, conjuncts[0].Args...)
		case !isTest || tests != nil && test.lane != tests[0].lane:
			return v, false
		default:
			tests = append(tests, test)
		}
	}
	if tests == nil {
		return v, false
	}
	return value{known: aig.True, truth: l.encodeConjunction(tests)}, true
}

func (l *laneRegisters) encodeConjunction(tests []laneTest) aig.Wire {
	if !slices.ContainsFunc(tests, func(t laneTest) bool { return t.field == core.LaneDone || t.field == core.LaneFailed }) {
		return l.encodeUnderOutcome(tests, core.LaneGoal)
	}
	isDone, hasFailed := l.getOutcomes(tests[0].lane)
	return l.SelectWire(isDone, l.encodeUnderOutcome(tests, core.LaneDone),
		l.SelectWire(hasFailed, l.encodeUnderOutcome(tests, core.LaneFailed), l.encodeUnderOutcome(tests, core.LaneGoal)))
}

// encodeUnderOutcome encodes the conjunction of tests, given that the slot outcomeField holds the goal.
func (l *laneRegisters) encodeUnderOutcome(tests []laneTest, outcomeField int) aig.Wire {
	passes := func(goal, option int) bool {
		var slots [core.LaneSlots]int64
		slots[core.LaneGoal], slots[core.LaneOption], slots[outcomeField] = int64(goal), int64(option), int64(goal)
		return !slices.ContainsFunc(tests, func(t laneTest) bool { return slots[t.field] < t.low || slots[t.field] > t.high })
	}
	// The result is built from the choices on which it differs from that of an idle lane.
	passesWhenIdle, differs := passes(0, 0), aig.False
	for _, goal := range l.listTestedGoals(tests, passesWhenIdle) {
		options := slices.DeleteFunc(slices.Clone(goal.Options), func(o *core.Option) bool { return passes(goal.Index+1, o.Index+1) == passesWhenIdle })
		l.Budget.ConsumeSteps(len(goal.Options))
		if len(options) == len(goal.Options) {
			differs = l.Or(differs, l.wasGoalChosen(goal))
			continue
		}
		for _, option := range options {
			differs = l.Or(differs, l.wasOptionChosen(option))
		}
	}
	return differs.NegateIf(passesWhenIdle)
}

// listTestedGoals returns a superset of the goals on which the result of tests differs from passesWhenIdle.
func (l *laneRegisters) listTestedGoals(tests []laneTest, passesWhenIdle bool) []*core.Goal {
	goals := l.goalsByLane[tests[0].lane]
	for _, test := range tests {
		if !passesWhenIdle && test.field != core.LaneOption && test.low == test.high && test.low > 0 {
			index := len(listGoalsBefore(goals, &core.Goal{Index: int(test.low - 1)}))
			return goals[index:min(index+1, len(goals))]
		}
	}
	return goals
}

// getOutcomeSuffix returns what follows "done" in the outcome that ends the command of lane.
func (x *policyIndex) getOutcomeSuffix(lane int) string {
	if lane == 0 {
		return ""
	}
	return " " + x.goalsByLane[lane][0].Name
}

// getOutcomes returns the conditions that the command of lane was reported as done, and as failed, before this tick.
func (l *laneRegisters) getOutcomes(lane int) (isDone, hasFailed aig.Wire) {
	isDone = l.getSharedFlag("done" + l.getOutcomeSuffix(lane))
	return isDone, l.And(l.getSharedFlag("failed"+l.getOutcomeSuffix(lane)), isDone.Not())
}

func (l *laneRegisters) addFlag(name string, goal *core.Goal, encodeNext func() aig.Wire) aig.Wire {
	spec := registerSpec{key: name, name: name, valueType: core.BoolType, isTotal: true, owner: goal.Index + 1}
	return l.addRegister(spec, func() value { return value{truth: encodeNext()} }).truth
}

func (l *laneRegisters) wasGoalChosen(goal *core.Goal) aig.Wire {
	if _, exists := l.goalLatches[goal]; !exists {
		l.goalLatches[goal] = l.addFlag("doing "+goal.Name, goal, func() aig.Wire { return l.isGoalChosen(goal) })
	}
	return l.goalLatches[goal]
}

func (l *laneRegisters) wasOptionChosen(option *core.Option) aig.Wire {
	if _, exists := l.optionLatches[option]; !exists {
		l.optionLatches[option] = l.addFlag("doing "+option.Path(), option.Goal, func() aig.Wire { return l.isEverChosen(option) })
	}
	return l.optionLatches[option]
}

// encodeLaneSlot encodes a field of lane as a number.
func (l *laneRegisters) encodeLaneSlot(lane, field int) number {
	if field == core.LaneObject {
		return l.encodePreviousObject(lane)
	}
	highest := int64(len(l.program.Goals))
	if field == core.LaneOption {
		highest = core.MaxOptions
	}
	slot := constantNumber(0)
	for v := int64(1); v <= highest; v++ {
		slot = l.selectNumber(l.encodeConjunction([]laneTest{{lane, field, v, v}}), constantNumber(v), slot)
	}
	return slot
}

// encodePreviousObject returns the key of the object that lane chose on the previous tick. No expression reads it after a choice
// with no key.
func (l *laneRegisters) encodePreviousObject(lane int) number {
	goals := slices.DeleteFunc(slices.Clone(l.goalsByLane[lane]), func(g *core.Goal) bool { return g.Loop == nil || g.Loop.List.Key == nil })
	t := core.Type{Kind: core.Number}
	for _, goal := range goals {
		keyType := l.narrowID(goal.Loop.List.Key.Type)
		t.Min, t.Max = min(t.Min, keyType.Min), max(t.Max, keyType.Max)
	}
	name := "the previous object" + l.getOutcomeSuffix(lane)
	return l.addRegister(registerSpec{key: name, name: name, valueType: t, isTotal: true}, func() value {
		key := constantNumber(0)
		for _, goal := range goals {
			for row, object := range l.encodeList(goal.Loop.List).rows {
				isChosen := l.And(l.isReached(goal), l.Or(l.encodeGoalChoice(goal).picked[row]...))
				key = l.selectNumber(isChosen, l.encodeKey(object.fields[goal.Loop.List.Key.Slot]), key)
			}
		}
		return value{number: key}
	}).number
}
