package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// buildLaneTest returns the condition that a field of lane holds the goal or option with the given index.
func (c *Checker) buildLaneTest(lane, field, index int) *core.Expr {
	t := core.Type{Kind: core.Number, Max: int64(max(len(c.Program.Goals), core.MaxOptions))}
	return core.Logic(core.Equal, core.NewSlot(t, int(c.Program.Lanes[lane])+field), core.Constant(t, int64(index+1)))
}

// buildLaneRangeTest returns the condition that the goal index of lane is in first..last.
func (c *Checker) buildLaneRangeTest(lane, first, last int) *core.Expr {
	is := c.buildLaneTest(lane, core.LaneGoal, first)
	if first == last {
		return is
	}
	goal := is.Args[0]
	return core.Logic(core.And, core.Logic(core.Less, core.Constant(goal.Type, int64(first)), goal), core.Logic(core.Less, goal, core.Constant(goal.Type, int64(last+2))))
}

// checkLaneTest checks doing, done and failed.
func (c *Checker) checkLaneTest(n *syntax.Node, s *Scope) *core.Expr {
	c.Program.ReadsLanes = true
	if loop := s.findLoop(n.Path.Name.Text); loop != nil && n.Text == "doing" && n.Path.Part == nil {
		c.RecordUse(loop, n.Path.Name)
		return c.checkDoingObject(n, loop, s)
	}
	goal := c.ResolveGoal(n.Path.Name)
	if goal == nil {
		return NewInvalid()
	}
	var option *core.Option
	if n.Path.Part != nil {
		option = c.ResolveOption(goal, *n.Path.Part)
		if option == nil {
			return NewInvalid()
		}
	}
	field := map[string]int{"doing": core.LaneGoal, "done": core.LaneDone, "failed": core.LaneFailed}[n.Text]
	test := c.BuildOptionTest(goal, option, field)
	if field != core.LaneGoal {
		test = cmp.Or(c.ResolveEnding(goal, option, field == core.LaneFailed), test)
	}
	test.Symbol = n.Text + " " + n.Path.String()
	return test
}

// BuildOptionTest returns the condition that a field of the goal's lane holds goal and, unless option is nil, that option ran.
func (c *Checker) BuildOptionTest(goal *core.Goal, option *core.Option, field int) *core.Expr {
	c.Program.ReadsLanes = true
	test := c.buildLaneTest(goal.Lane, field, goal.Index)
	if option == nil {
		return test
	}
	return core.Logic(core.And, test, c.buildLaneTest(goal.Lane, core.LaneOption, option.Index))
}

// checkDoingObject returns the condition that the previous tick's goal iterated over the same list and chose this object.
func (c *Checker) checkDoingObject(n *syntax.Node, loop *core.Loop, s *Scope) *core.Expr {
	if loop.List == nil {
		return NewInvalid()
	}
	key, lane := loop.List.Key, 0
	if key == nil {
		c.Report(n.Span, "declare a key, as in: list 16 key id", "the objects of %s have no key to identify them", loop.List.Name)
		return NewInvalid()
	}
	if loop.Scope == core.ChoiceScope {
		lane = s.Lane
	}
	previous := core.NewSlot(core.Type{Kind: core.Number, Min: -fixed.Limit, Max: fixed.Limit}, int(c.Program.Lanes[lane])+core.LaneObject)
	objectKey := core.NewObjectField(loop, key)
	test := core.Logic(core.And, c.buildListGoalTest(laneList{lane, loop.List}), core.Logic(core.Equal, previous, objectKey))
	test.Symbol = "doing " + objectKey.Symbol
	return test
}

// laneList is the cache key of buildListGoalTest.
type laneList struct {
	lane int
	list *core.Fact
}

func (c *Checker) buildListGoalTest(p laneList) *core.Expr {
	if c.listGoalTests[p] == nil {
		goals := c.Program.Goals
		iteratesList := func(i int) bool {
			return i < len(goals) && goals[i].Lane == p.lane && goals[i].Loop != nil && goals[i].Loop.List == p.list
		}
		var runs []*core.Expr
		for i := 0; i < len(goals); i++ {
			first := i
			for iteratesList(i) {
				i++
			}
			if i > first {
				runs = append(runs, c.buildLaneRangeTest(p.lane, first, i-1))
			}
		}
		c.listGoalTests[p] = core.Logic(core.Or, runs...)
	}
	return c.listGoalTests[p]
}

// newCounter returns a history for the call n that counts ticks, and starts at initial.
func (c *Checker) newCounter(n *syntax.Node, initial int64) *core.History {
	return &core.History{Field: core.Field{Name: syntax.FormatSpan(c.Source, n.Span), Type: tickCountType, Span: n.Span}, Initial: initial}
}

var tickCountType = core.Type{Kind: core.Number, Max: core.MaxTicks}

// rejectScoped reports a problem, and returns true, if one of the operands of the call n reads an object, an argument or a hole.
func (c *Checker) rejectScoped(n *syntax.Node, operands ...*core.Expr) bool {
	isScoped := slices.ContainsFunc(operands, func(e *core.Expr) bool { return e != nil && e.Scopes != 0 })
	if isScoped {
		c.Report(n.Span, "use doing p for an object, or put any(...) inside it", "%s reads only facts and lets", n.Text)
	}
	return isScoped
}

// checkHistory checks since and last.
func (c *Checker) checkHistory(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	h := c.newCounter(n, core.MaxTicks)
	h.When = c.CheckKind(n.Args[len(n.Args)-1], s, core.Bool)
	if n.Text == "last" {
		h.Value = c.CheckExpr(n.Args[0], s, expected)
		h.Type, h.Initial = h.Value.Type, core.Unknown
	}
	if c.rejectScoped(n, h.When, h.Value) {
		return NewInvalid()
	}
	switch {
	case IsInvalid(h.When) || h.Type.Kind == core.Invalid:
		return NewInvalid()
	case c.Release1:
		return c.lowerHistoryRelease1(h)
	case h.Value == nil:
		return c.lowerSince(h)
	}
	return c.lowerLast(h)
}

func newNotFalseTest(condition *core.Expr) *core.Expr {
	return core.Logic(core.Or, condition, core.Logic(core.Not, core.Logic(core.IsKnown, condition)))
}

// lowerSince returns the interval from the ticks since the condition was last true or unknown, to those since it was last true.
func (c *Checker) lowerSince(h *core.History) *core.Expr {
	form := "since"
	if h.Initial == 0 {
		form = "duration"
	}
	h.AfterGap, h.Key = core.MaxTicks, core.HashValues(form, c.hasher.Hash(h.When))
	upper := c.internHistory(h)
	if upper.Lower == nil {
		c.declareLowerBound(upper).When = newNotFalseTest(upper.When)
	}
	return c.readInterval(upper, core.Logic(core.IsKnown, upper.When), h.Span)
}

func (c *Checker) declareLowerBound(upper *core.History) *core.History {
	upper.Lower = &core.History{Field: upper.Field, Initial: upper.Initial, IsTotal: upper.IsTotal, Key: core.HashValues("lower bound", upper.Key), Upper: upper}
	c.declareHistory(upper.Lower)
	return upper.Lower
}

// readInterval returns the value of a pair of bounds. isObserved is the condition that this tick is no gap.
func (c *Checker) readInterval(upper *core.History, isObserved *core.Expr, span core.Span) *core.Expr {
	high := NewHistorySlot(upper)
	bounds := &core.Interval{Low: NewHistorySlot(upper.Lower), High: high, Observed: core.NewKnownOnlyIf(isObserved, high), IsCount: upper.Initial == 0}
	e := c.newIntervalExpr(bounds, span, []*core.Expr{}...)
	e.Named = true
	return e
}

// lowerLast stores unknown on a tick on which the condition is unknown.
func (c *Checker) lowerLast(h *core.History) *core.Expr {
	hasQuotient := h.Value.Ratio != nil
	h.When, h.Value, h.AfterGap = newNotFalseTest(h.When), core.NewKnownOnlyIf(h.When, h.Value), core.Unknown
	h.Key = core.HashValues("last", c.hasher.Hash(h.Value))
	e := NewHistorySlot(c.internHistory(h))
	if hasQuotient {
		e.Ratio = toRatio(NewHistorySlot(e.History))
	}
	return e
}

type historyIdentity struct {
	key       uint64
	valueType core.Type
}

// internHistory declares h, or returns an earlier history with the same key.
func (c *Checker) internHistory(h *core.History) *core.History {
	identity := historyIdentity{h.Key, h.Type}
	if c.histories[identity] == nil {
		c.declareHistory(h)
		c.histories[identity] = h
	}
	c.Program.IndexHistory(h.Name, c.histories[identity])
	return c.histories[identity]
}

func (c *Checker) declareHistory(h *core.History) {
	h.Slot = c.AllocateSlots(1, h.Span)
	c.Program.Histories = append(c.Program.Histories, h)
}

// NewHistorySlot returns an expression that reads the value of h on this tick.
func NewHistorySlot(h *core.History) *core.Expr {
	e := core.NewSlot(h.Type, h.Slot)
	e.History, e.Symbol = h, fmt.Sprintf("history %x", h.Key)
	e.Depth = 1 + max(h.When.Depth, cmp.Or(h.Value, h.When).Depth)
	return e
}

// WalkThroughHistories visits each node under roots once, and the expressions that update the histories among them.
func WalkThroughHistories(roots []*core.Expr, visit func(*core.Expr)) {
	visited := map[*core.Expr]bool{nil: true}
	for stack := slices.Clone(roots); len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if visited[e] {
			continue
		}
		visited[e] = true
		visit(e)
		stack = append(stack, e.Args...)
		if h := cmp.Or(e.History, e.Previous); h != nil {
			stack = append(stack, h.When, h.Value)
		}
	}
}
