package check

import (
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// buildArithmetic builds an operation on two numbers, with its scale and its range.
func (c *Checker) buildArithmetic(op core.Op, a, b *core.Expr, span core.Span) *core.Expr {
	switch {
	case IsInvalid(a) || IsInvalid(b):
		return NewInvalid()
	case a.Type.Boxed && b.Type.Boxed:
		return core.NewCompound(op, core.ExactType, a, b)
	case op == core.Mod:
		a, b = removeInterval(a), removeInterval(b)
	case a.Interval != nil || b.Interval != nil:
		return c.applyToIntervals(op, a, b, span, func(x, y *core.Expr) *core.Expr { return c.buildArithmetic(op, x, y, span) })
	}
	switch {
	case op == core.Div && c.Release1:
		return c.divideRelease1(a, b, span)
	case op == core.Div || a.Ratio != nil || b.Ratio != nil:
		return c.buildRatioArithmetic(op, a, b, span)
	}
	scale := a.Type.Scale + b.Type.Scale
	if op != core.Mul {
		a, b = c.alignScales(a, b, span)
		scale = a.Type.Scale
	}
	if IsInvalid(a) || IsInvalid(b) {
		return NewInvalid()
	}
	e := NewOperation(op, scale, a, b)
	if exceedsLimit(e.Type) {
		c.reportOverflow(span)
		return NewInvalid()
	}
	return e
}

func exceedsLimit(t core.Type) bool {
	return t.Scale > fixed.MaxScale || t.Min < -fixed.Limit || t.Max > fixed.Limit
}

// divideRoundingDown builds div(a, b).
func (c *Checker) divideRoundingDown(a, b *core.Expr, span core.Span) *core.Expr {
	switch {
	case a.Type.Boxed:
		return core.NewCompound(core.Div, core.ExactType, core.NewCompound(core.Sub, core.ExactType, a, core.NewCompound(core.Mod, core.ExactType, a, b)), b)
	case a.Interval != nil || b.Interval != nil:
		return c.applyToIntervals(core.Div, a, b, span, func(x, y *core.Expr) *core.Expr { return c.floorDivide(x, y, span) })
	}
	return c.floorDivide(a, b, span)
}

// buildAbsolute builds abs(e).
func (c *Checker) buildAbsolute(e *core.Expr, span core.Span) *core.Expr {
	zero := core.Constant(e.Type, 0)
	if e.Ratio != nil {
		zero = NewInteger(0)
	}
	result := c.buildArithmetic(core.Max, e, c.buildArithmetic(core.Sub, zero, e, span), span)
	if e.Ratio != nil || e.Interval != nil {
		return c.buildArithmetic(core.Max, result, NewInteger(0), span)
	}
	result.Type.Min = max(result.Type.Min, 0)
	return result
}

// buildLess builds a < b.
func (c *Checker) buildLess(a, b *core.Expr, span core.Span) *core.Expr {
	switch {
	case IsInvalid(a) || IsInvalid(b):
		return NewInvalid()
	case a.Interval != nil || b.Interval != nil:
		return core.SetOperands(c.buildIntervalLess(a, b, span), a, b)
	case a.Ratio != nil || b.Ratio != nil:
		return c.buildRatio(span, func(builder *ratioBuilder) *core.Expr {
			left, right := builder.crossMultiply(toRatio(a), toRatio(b))
			return core.SetOperands(core.Logic(core.Less, left, right), a, b)
		})
	}
	a, b = c.alignScales(a, b, span)
	return core.Logic(core.Less, a, b)
}

// buildConditional builds "if condition then a else b", for two values of one type.
func (c *Checker) buildConditional(condition, a, b *core.Expr, span core.Span) *core.Expr {
	switch {
	case IsInvalid(condition) || !c.haveSameType(a, b, span):
		return NewInvalid()
	case a.Ratio != nil || b.Ratio != nil:
		return c.buildRatio(span, func(builder *ratioBuilder) *core.Expr {
			return builder.newRatioExpr(builder.choose(condition, toRatio(a), toRatio(b)), max(a.Type.Scale, b.Type.Scale), condition, a, b)
		})
	}
	a, b = c.alignScales(a, b, span)
	return core.NewConditional(condition, a, b)
}

// buildKnownOnlyIf returns an expression that equals value if condition is true, and is unknown otherwise.
func (c *Checker) buildKnownOnlyIf(condition, value *core.Expr, span core.Span) *core.Expr {
	switch {
	case IsInvalid(value):
		return NewInvalid()
	case value.Ratio == nil:
		return core.NewKnownOnlyIf(condition, value)
	}
	r := *value.Ratio
	r.Numerator = core.NewKnownOnlyIf(condition, r.Numerator)
	return c.buildRatio(span, func(builder *ratioBuilder) *core.Expr { return builder.newRatioExpr(&r, value.Type.Scale, value) })
}

func (c *Checker) alignScales(a, b *core.Expr, span core.Span) (alignedA, alignedB *core.Expr) {
	scale := max(a.Type.Scale, b.Type.Scale)
	return c.Rescale(a, scale, span), c.Rescale(b, scale, span)
}

// Rescale converts e to scale fraction digits, truncating toward zero.
func (c *Checker) Rescale(e *core.Expr, scale int, span core.Span) *core.Expr {
	switch shift := scale - e.Type.Scale; {
	case e.Ratio != nil:
		return c.buildRatio(span, func(builder *ratioBuilder) *core.Expr { return core.SetOperands(builder.round(e.Ratio, scale), e) })
	case shift == 0 || IsInvalid(e):
		return e
	case shift < 0:
		return NewOperation(core.Div, scale, e, core.Constant(core.Type{Kind: core.Number}, fixed.Unit(-shift)))
	case shift <= fixed.MaxScale:
		scaled := NewOperation(core.Mul, scale, e, core.Constant(core.Type{Kind: core.Number}, fixed.Unit(shift)))
		if max(-scaled.Type.Min, scaled.Type.Max) <= fixed.Limit {
			return scaled
		}
	}
	c.reportOverflow(span)
	return NewInvalid()
}

// NewOperation applies op to two numbers that need no rescaling, and folds constants.
func NewOperation(op core.Op, scale int, a, b *core.Expr) *core.Expr {
	t := core.Type{Kind: core.Number, Scale: scale}
	t.Min, t.Max = core.Bounds(op, a.Type, b.Type)
	if op == core.Mul && isSameValue(a, b, map[*core.Expr]*core.Expr{}) {
		t.Min = max(t.Min, 0)
	}
	if a.Op == core.Const && b.Op == core.Const && (op != core.Div && op != core.Mod || b.Value != 0) {
		return core.Constant(t, t.Min)
	}
	return core.NewCompound(op, t, a, b)
}

// isSameValue reports whether a and b are structurally equal. It memoizes results in equalPairs, since subexpressions may be shared.
func isSameValue(a, b *core.Expr, equalPairs map[*core.Expr]*core.Expr) bool {
	if a == b || equalPairs[a] == b {
		return true
	}
	if a.Op != b.Op || a.Value != b.Value || a.Loop != b.Loop || a.List != b.List || len(a.Args) != len(b.Args) {
		return false
	}
	for i, arg := range a.Args {
		if a.Op == core.Let && arg != b.Args[i] || !isSameValue(arg, b.Args[i], equalPairs) {
			return false
		}
	}
	equalPairs[a] = b
	return true
}
