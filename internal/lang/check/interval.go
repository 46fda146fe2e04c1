package check

import (
	"github.com/bridle/bridle/internal/lang/core"
)

func toInterval(e *core.Expr) *core.Interval {
	if e.Interval != nil {
		return e.Interval
	}
	return &core.Interval{Low: e, High: e, Observed: e}
}

// newIntervalExpr returns an expression that carries bounds. Its own value is known only where the two ends are equal.
func (c *Checker) newIntervalExpr(bounds *core.Interval, span core.Span, operands ...*core.Expr) *core.Expr {
	if IsInvalid(bounds.Low) || IsInvalid(bounds.High) || IsInvalid(bounds.Observed) {
		return NewInvalid()
	}
	isPoint := core.Logic(core.Not, c.buildLess(bounds.Low, bounds.High, span))
	e := c.buildKnownOnlyIf(isPoint, bounds.Low, span)
	if !IsInvalid(e) {
		e.Interval, e.Operands = bounds, operands
	}
	return e
}

// applyToIntervals extends apply, which implements op, to operands of which at least one carries an interval.
func (c *Checker) applyToIntervals(op core.Op, x, y *core.Expr, span core.Span, apply func(x, y *core.Expr) *core.Expr) *core.Expr {
	left, right := toInterval(x), toInterval(y)
	result := &core.Interval{Observed: apply(left.Observed, right.Observed), IsCount: left.IsCount || right.IsCount}
	if IsInvalid(result.Observed) {
		return NewInvalid()
	}
	nonNegative := left.Low.Type.Min >= 0 && right.Low.Type.Min >= 0
	switch {
	case op == core.Sub:
		result.Low, result.High = apply(left.Low, right.High), apply(left.High, right.Low)
	case op != core.Mul && op != core.Div, nonNegative && (op == core.Mul || y.Interval == nil):
		result.Low, result.High = apply(left.Low, right.Low), apply(left.High, right.High)
	default:
		result.Low = apply(left.Low, right.Low)
		result.High = result.Low
		for _, corner := range []*core.Expr{apply(left.Low, right.High), apply(left.High, right.Low), apply(left.High, right.High)} {
			result.Low, result.High = c.buildArithmetic(core.Min, result.Low, corner, span), c.buildArithmetic(core.Max, result.High, corner, span)
		}
	}
	if op == core.Div && y.Interval != nil {
		excludesZero := core.Logic(core.Or, c.buildLess(NewInteger(0), right.Low, span), c.buildLess(right.High, NewInteger(0), span))
		result.Low, result.High = c.buildKnownOnlyIf(excludesZero, result.Low, span), c.buildKnownOnlyIf(excludesZero, result.High, span)
	}
	e := c.newIntervalExpr(result, span, x, y)
	if e.Ratio != nil && result.Observed.Ratio != nil {
		e.Ratio.Divisor = result.Observed.Ratio.Divisor
	}
	return e
}

// buildIntervalLess builds x < y, where at least one operand has an interval.
func (c *Checker) buildIntervalLess(x, y *core.Expr, span core.Span) *core.Expr {
	left, right := toInterval(x), toInterval(y)
	if x.Interval != nil && y.Interval != nil && !left.IsCount && !right.IsCount {
		return c.buildLess(left.Observed, right.Observed, span)
	}
	always, sometimes := c.buildLess(left.High, right.Low, span), c.buildLess(left.Low, right.High, span)
	return core.Logic(core.Or, always, core.Logic(core.And, sometimes, core.NewMissing(core.BoolType)))
}

// removeInterval returns e as a single value, which is unknown unless the ends of its interval are equal.
func removeInterval(e *core.Expr) *core.Expr {
	if e.Interval == nil {
		return e
	}
	point := *e
	point.Interval = nil
	return &point
}
