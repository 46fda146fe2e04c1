package check

import (
	"fmt"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// checkDuration converts a number with a unit to ticks.
func (c *Checker) checkDuration(n *syntax.Node) *core.Expr {
	if c.Program.TickPeriod == 0 {
		if !c.SharedDecls.UnparsedNames["tick"] {
			c.Report(n.Span, "add a line such as: tick 100 ms", "%s needs the period of a tick", c.Quote(n.Span))
		}
		return NewInvalid()
	}
	ticks, ok := core.CountTicks(n.Text, core.TimeUnits[n.Path.Name.Text], c.Program.TickPeriod)
	if !ok {
		c.Report(n.Span, "use a shorter time", "%s is not between 0 and %d ticks", c.Quote(n.Span), core.MaxTicks)
		return NewInvalid()
	}
	return NewInteger(ticks)
}

// ParseTicks returns the number of ticks that n, a number with an optional unit, stands for.
func (c *Checker) ParseTicks(n *syntax.Node, minimum int64) int64 {
	number := syntax.Token{Text: n.Text, Span: n.Span}
	if n.Kind == syntax.DurationNode {
		ticks := c.checkDuration(n)
		if IsInvalid(ticks) {
			return minimum
		}
		number.Text = fmt.Sprint(ticks.Value)
	}
	return c.ParseInteger(number, minimum, core.MaxTicks)
}

// ReadPrevious returns an expression that reads the value of h as of the previous tick.
func (c *Checker) ReadPrevious(h *core.History) *core.Expr {
	if h.PreviousSlot == 0 {
		h.PreviousSlot = c.AllocateSlots(1, h.Span)
	}
	e := core.NewSlot(h.Type, h.PreviousSlot)
	e.Previous, e.Symbol = h, fmt.Sprintf("previous %x", h.Key)
	return e
}

// checkPrevious checks previous and changed.
func (c *Checker) checkPrevious(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	operand := n.Args[0]
	if state := c.States[operand.Path.Name.Text]; n.Text == "previous" && operand.IsBareName() && state != nil && state.Kind == core.State && state != s.ownState {
		// This does not read the state's new value, so it breaks a cycle.
		c.RecordUse(&state.Field, operand.Path.Name)
		hasTicked := c.lowerPrevious("previous(true)", core.Constant(core.BoolType, 1), n.Span)
		e := core.SetOperands(core.NewKnownOnlyIf(hasTicked, c.ReadPrevious(state.History)), []*core.Expr{}...)
		e.Named = true
		return e
	}
	if n.Text == "changed" {
		expected = core.Type{}
	}
	value := c.CheckExpr(operand, s, expected)
	if IsInvalid(value) || c.rejectScoped(n, value) {
		return NewInvalid()
	}
	previous := c.lowerPrevious("previous("+syntax.FormatSpan(c.Source, operand.Span)+")", value, n.Span)
	if n.Text == "previous" {
		return previous
	}
	e := core.Logic(core.Not, c.BuildEqual(value, previous, n.Span))
	e.Whole = true
	return e
}

func (c *Checker) lowerPrevious(name string, value *core.Expr, span core.Span) *core.Expr {
	h := c.internHistory(&core.History{
		Field: core.Field{Name: name, Type: value.Type, Span: span}, When: core.Constant(core.BoolType, 1), Value: value,
		Initial: core.Unknown, AfterGap: core.Unknown, Key: core.HashValues("previous", c.hasher.Hash(value)),
	})
	e := c.ReadPrevious(h)
	if value.Ratio != nil {
		e.Ratio = toRatio(c.ReadPrevious(h))
	}
	return e
}

// checkCounter checks duration and times.
func (c *Checker) checkCounter(n *syntax.Node, s *Scope) *core.Expr {
	conditions, ok := c.checkOperands(n.Args, s, core.Bool)
	if !ok || c.rejectScoped(n, conditions...) {
		return NewInvalid()
	}
	h := c.newCounter(n, 0)
	if n.Text == "duration" {
		h.When = core.Logic(core.Not, conditions[0])
		return c.lowerSince(h)
	}
	counted, reset := conditions[0], core.Constant(core.BoolType, 0)
	if len(conditions) > 1 {
		reset = conditions[1]
	}
	h.AfterGap, h.IsTotal, h.Key = core.MaxTicks, true, core.HashValues("times", c.hasher.Hash(counted), c.hasher.Hash(reset))
	upper := c.internHistory(h)
	if upper.Lower == nil {
		c.setCountUpdate(upper, newNotFalseTest(counted), NewTrueTest(reset))
		c.setCountUpdate(c.declareLowerBound(upper), counted, newNotFalseTest(reset))
	}
	return c.readInterval(upper, core.Logic(core.And, core.Logic(core.IsKnown, counted), core.Logic(core.IsKnown, reset)), n.Span)
}

// setCountUpdate makes h count the ticks on which counted is true, since reset was. reset must never be unknown.
func (c *Checker) setCountUpdate(h *core.History, counted, reset *core.Expr) {
	h.When, h.Value = core.Logic(core.Or, counted, reset), core.NewConditional(reset, NewInteger(0), c.BuildIncrement(h))
}

// BuildIncrement returns the previous value of h plus one, up to the end of its range.
func (c *Checker) BuildIncrement(h *core.History) *core.Expr {
	return NewOperation(core.Min, 0, NewOperation(core.Add, 0, c.ReadPrevious(h), NewInteger(1)), NewInteger(h.Type.Max))
}

// NewTrueTest returns the condition that condition is known to be true. It is never unknown.
func NewTrueTest(condition *core.Expr) *core.Expr {
	if condition.Op == core.Const {
		return condition
	}
	return core.Logic(core.And, core.Logic(core.IsKnown, condition), condition)
}
