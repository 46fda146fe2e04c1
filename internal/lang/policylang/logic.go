package policylang

import (
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
)

// These build lowered conditions, and fold constant operands, so that a form that a goal does not use costs nothing.

func newBoolean(value bool) *core.Expr { return core.Constant(core.BoolType, core.Truth(value)) }

func newAnd(operands ...*core.Expr) *core.Expr { return newConnective(core.And, operands) }

func newOr(operands ...*core.Expr) *core.Expr { return newConnective(core.Or, operands) }

func newConnective(op core.Op, operands []*core.Expr) *core.Expr {
	var remaining []*core.Expr
	for _, operand := range operands {
		switch {
		case core.IsConstant(operand, core.Truth(op == core.Or)):
			return newBoolean(op == core.Or)
		case operand.Op != core.Const:
			remaining = append(remaining, operand)
		}
	}
	if remaining == nil {
		return newBoolean(op == core.And)
	}
	return core.Logic(op, remaining...)
}

func newNot(operand *core.Expr) *core.Expr {
	if operand.Op == core.Const {
		return newBoolean(operand.Value == 0)
	}
	return core.Logic(core.Not, operand)
}

func newIf(condition, then, otherwise *core.Expr) *core.Expr {
	switch {
	case condition.IsTrue():
		return then
	case condition.Op == core.Const, then.Op == core.Const && core.IsConstant(otherwise, then.Value):
		return otherwise
	}
	return core.NewConditional(condition, then, otherwise)
}

// newIndicator returns 1 if condition is true, and 0 if it is false.
func newIndicator(condition *core.Expr) *core.Expr {
	return newIf(condition, check.NewInteger(1), check.NewInteger(0))
}
