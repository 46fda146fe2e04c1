package check

import (
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Variable is a state or a param.
type Variable struct {
	*core.History
	decl        syntax.StateDecl
	isResolving bool
}

// DeclareVariable declares a state or a param, without checking its expressions.
func (c *Checker) DeclareVariable(decl syntax.StateDecl) {
	if !c.CheckUnique(decl.Name, c.IsValue(decl.Name.Text)) {
		return
	}
	kind := core.State
	if decl.Next == nil {
		kind = core.Param
	}
	if decl.OrMore || decl.OrLess {
		c.Report(decl.Name.Span, "remove it: a state stops at the ends of its range", "only a fact can be read as \"or more\" or \"or less\"")
	}
	h := &core.History{
		Field: c.DeclareField(decl.FieldDecl, c.AllocateSlots(1, decl.Name.Span)), Kind: kind, IsTotal: true,
		Key: core.HashValues("variable", kind, decl.Name.Text),
	}
	c.States[h.Name] = &Variable{History: h, decl: decl}
	c.Program.IndexHistory(h.Name, h)
}

// CheckVariable checks the expressions of the state or the param called name.
func (c *Checker) CheckVariable(name syntax.Token) {
	if variable := c.States[name.Text]; variable != nil {
		c.readVariable(variable, &Scope{}, name.Span)
	}
}

func (c *Checker) readVariable(variable *Variable, s *Scope, use core.Span) *core.Expr {
	switch {
	case s.ownState == variable:
		return c.ReadPrevious(variable.History)
	case variable.When == nil && !c.Resolve(variable.Name, &variable.isResolving, use, func() { c.defineVariable(variable) }):
		return NewInvalid()
	}
	return NewHistorySlot(variable.History)
}

func (c *Checker) defineVariable(variable *Variable) {
	h := variable.History
	h.Initial = c.checkInitialValue(variable.decl.Initial, h)
	h.AfterGap = h.Initial
	when, value := core.Constant(core.BoolType, 0), core.Constant(h.Type, h.Initial)
	if variable.decl.Next != nil {
		when, value = c.checkNextValue(variable)
	}
	h.When, h.Value = when, value
	c.Program.Histories = append(c.Program.Histories, h)
}

// checkAssignable checks n as a value of h, before rounding.
func (c *Checker) checkAssignable(n *syntax.Node, s *Scope, h *core.History) *core.Expr {
	e := c.CheckExpr(n, s, h.Type)
	switch {
	case IsInvalid(e) || h.Type.Kind == core.Invalid:
		return NewInvalid()
	case e.Type.Kind != h.Type.Kind || e.Type.Enum != h.Type.Enum:
		c.Report(n.Span, "give a value of type "+h.Type.Name(), "%s is %s, but %s is %s", c.Quote(n.Span), e.Type.Name(), h.Name, h.Type.Name())
		return NewInvalid()
	}
	return e
}

func (c *Checker) checkInitialValue(n *syntax.Node, h *core.History) int64 {
	e := c.checkAssignable(n, &Scope{}, h)
	if IsInvalid(e) {
		return h.Type.Min
	}
	isConstant := true
	e.Walk(func(part *core.Expr) bool {
		isConstant = isConstant && part.Op != core.Slot && part.Loop == nil
		return isConstant
	})
	if !isConstant {
		c.Report(n.Span, "write a literal", "the initial value of %s cannot read a fact, a state or a param", h.Name)
		return h.Type.Min
	}
	value := core.NewEvaluator(nil).Value(c.Rescale(e, h.Type.Scale, n.Span))
	switch {
	case !h.Type.Holds(value):
		c.Report(n.Span, "use a value in range, or widen the range", "%s is %s, outside %s's range %s", c.Quote(n.Span), h.Type.Format(value), h.Name, h.Type.Range())
		return h.Type.Min
	case e.Op == core.Const && e.Type.Scale > h.Type.Scale && e.Value%fixed.Unit(e.Type.Scale-h.Type.Scale) != 0:
		c.Report(n.Span, "write more digits in the range", "%s has more fraction digits than %s, which is %s", c.Quote(n.Span), h.Name, h.Type.Range())
	}
	return value
}

// checkNextValue returns the update of a state. The state keeps its value on a tick on which an unreadable event, or history that
// starts after a gap, makes the expression unknown.
func (c *Checker) checkNextValue(variable *Variable) (when, value *core.Expr) {
	h, n := variable.History, variable.decl.Next
	when = core.Constant(core.BoolType, 1)
	value = c.RejectWitness(c.checkAssignable(n, &Scope{ownState: variable}, h), "a state", n.Span)
	if IsInvalid(value) {
		return when, core.Constant(h.Type, h.Initial)
	}
	isTotal := c.RequireKnown(value, "the next value of "+h.Name)
	value = c.Rescale(removeInterval(value), h.Type.Scale, n.Span)
	if value.Type.Min < h.Type.Min {
		value = NewOperation(core.Max, h.Type.Scale, value, core.Constant(h.Type, h.Type.Min))
	}
	if value.Type.Max > h.Type.Max {
		value = NewOperation(core.Min, h.Type.Scale, value, core.Constant(h.Type, h.Type.Max))
	}
	if !isTotal {
		when = core.Logic(core.IsKnown, value)
	}
	return when, value
}

// RejectWitness returns e, or reports a problem and returns an invalid expression if e reads a witness. form names what e is.
func (c *Checker) RejectWitness(e *core.Expr, form string, span core.Span) *core.Expr {
	if c.Dialect != syntax.PolicyDialect || !slices.ContainsFunc(c.Program.Facts, func(fact *core.Fact) bool { return fact.Witness }) {
		return e
	}
	var witness *core.Fact
	WalkThroughHistories([]*core.Expr{e}, func(part *core.Expr) {
		fact := c.Program.Fact(part.Symbol)
		if part.Loop != nil {
			fact = part.Loop.List
		}
		if fact != nil && fact.Witness {
			witness = fact
		}
	})
	if witness == nil {
		return e
	}
	c.Report(span, "read it in a guard, as in: and not (known("+witness.Name+") and …)", "the witness %s can only narrow, so %s cannot read it", witness.Name, form)
	return NewInvalid()
}
