package check

import (
	"github.com/bridle/bridle/internal/lang/core"
)

// divideRelease1 returns a quotient at the larger scale of its operands, rounded toward zero.
func (c *Checker) divideRelease1(dividend, divisor *core.Expr, span core.Span) *core.Expr {
	scale := max(dividend.Type.Scale, divisor.Type.Scale)
	dividend = c.Rescale(dividend, scale+divisor.Type.Scale, span)
	if IsInvalid(dividend) {
		return NewInvalid()
	}
	return NewOperation(core.Div, scale, dividend, divisor)
}

// lowerHistoryRelease1 reads an unknown condition as false. The history has no key, so it is matched by its text.
func (c *Checker) lowerHistoryRelease1(history *core.History) *core.Expr {
	if same := c.Program.History(history.Name); same != nil && same.Type == history.Type {
		return NewHistorySlot(same)
	}
	c.declareHistory(history)
	c.Program.IndexHistory(history.Name, history)
	return NewHistorySlot(history)
}
