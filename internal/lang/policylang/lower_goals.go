package policylang

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
)

// lowerGoal derives the conditions that the evaluators and the prover read from a goal's guards.
func (c *policyChecker) lowerGoal(goal *core.Goal) {
	goal.Gate, goal.Filter, goal.Unique = goal.Guard, core.Constant(core.BoolType, 1), core.Constant(core.BoolType, 1)
	if goal.Loop != nil && goal.Loop.List != nil {
		c.splitGuard(goal)
	}
	if goal.Vital && (goal.Loop == nil || goal.Loop.List != nil) {
		goal.Applies, goal.BlocksWhenRemoved = c.lowerApplies(goal), true
	}
}

func (c *policyChecker) splitGuard(goal *core.Goal) {
	var gates, filters []*core.Expr
	parts := []*core.Expr{goal.Guard}
	if goal.Guard.Op == core.And {
		parts = goal.Guard.Args
	}
	for _, part := range parts {
		if part.Scopes == 0 {
			gates = append(gates, part)
		} else {
			filters = append(filters, part)
		}
	}
	goal.Gate, goal.Filter = core.Logic(core.And, gates...), core.Logic(core.And, filters...)
	c.CheckVisitLimit(check.NewFold(core.Any, goal.Loop, goal.Filter), goal.Span)
	for _, option := range goal.Options {
		c.CheckVisitLimit(check.NewFold(core.Any, goal.Loop, option.Ready), option.Span)
	}
	if goal.Loop.List.Key != nil {
		goal.Unique = core.Logic(core.Not, check.NewSharedKeyTest(goal.Loop))
	}
}

// lowerApplies returns the condition that the goal's guard and some option's guard are true, for some object.
func (c *policyChecker) lowerApplies(goal *core.Goal) *core.Expr {
	var optionGuards []*core.Expr
	for _, option := range goal.Options {
		optionGuards = append(optionGuards, option.Guard)
	}
	forObject := goal.Filter
	if !slices.ContainsFunc(optionGuards, (*core.Expr).IsTrue) {
		forObject = core.Logic(core.And, goal.Filter, core.Logic(core.Or, optionGuards...))
	}
	if goal.Loop == nil {
		if forObject.IsTrue() {
			return goal.Gate
		}
		return core.Logic(core.And, goal.Gate, forObject)
	}
	// The fold is unknown over an unknown list, unless the guards are false whatever the object.
	forUnknownObject := replaceObjectWithUnknown(forObject, map[*core.Expr]*core.Expr{})
	return core.Logic(core.And, goal.Gate, check.NewFold(core.Any, goal.Loop, forObject), core.Logic(core.Or, core.Logic(core.IsKnown, core.NewListLength(goal.Loop.List)), forUnknownObject))
}

// replaceObjectWithUnknown returns a copy of e in which each field of the goal's object is unknown.
func replaceObjectWithUnknown(e *core.Expr, copies map[*core.Expr]*core.Expr) *core.Expr {
	switch {
	case e.Scopes>>core.ChoiceScope&1 == 0:
		return e
	case e.Op == core.Slot:
		return core.NewMissing(e.Type)
	case copies[e] == nil:
		replaced := *e
		replaced.Args, replaced.Operands, replaced.Scopes = nil, nil, e.Scopes&^(1<<core.ChoiceScope)
		for _, arg := range e.Args {
			replaced.Args = append(replaced.Args, replaceObjectWithUnknown(arg, copies))
		}
		copies[e] = &replaced
	}
	return copies[e]
}

// markProtectedHistories marks each history that a vital goal or an invariant reads.
func (c *policyChecker) markProtectedHistories() {
	var roots []*core.Expr
	for _, goal := range c.Program.Goals {
		if goal.Vital {
			roots = append(roots, goal.ListExpressions()...)
		}
	}
	for _, invariant := range c.Program.Invariants {
		roots = append(roots, invariant.When)
	}
	for _, assertion := range c.Program.Assertions {
		roots = append(roots, assertion.Condition)
	}
	check.WalkThroughHistories(roots, func(e *core.Expr) {
		if h := cmp.Or(e.History, e.Previous); h != nil {
			h.Protected = true
		}
	})
}
