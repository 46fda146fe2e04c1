package query

import (
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// compiledExpr evaluates an expression on a row. The result is valid until the next call, and must not be modified.
type compiledExpr func(row) *core.Datum

var unknownValue, falseValue, trueValue = &core.Datum{}, new(core.NewIntegerDatum(0)), new(core.NewIntegerDatum(1))

func toBoolValue(b bool) *core.Datum {
	if b {
		return trueValue
	}
	return falseValue
}

// compileExpr compiles an expression to closures. It shares no code with the reference evaluator, which recomputes its results.
func compileExpr(store *core.Store, expr *core.Expr) compiledExpr {
	if expr == nil {
		return func(row) *core.Datum { return trueValue }
	}
	args := make([]compiledExpr, len(expr.Args))
	for i, arg := range expr.Args {
		args[i] = compileExpr(store, arg)
	}
	switch expr.Op {
	case core.Const:
		value := store.Unbox(&expr.Type, expr.Value)
		return func(row) *core.Datum { return &value }
	case core.Slot:
		return func(r row) *core.Datum { return &r[expr.Value] }
	case core.IsKnown:
		return func(r row) *core.Datum { return toBoolValue(args[0](r).Known) }
	case core.Not:
		return compileConditional(args[0], func(row) *core.Datum { return falseValue }, compileExpr(store, nil))
	case core.If:
		return compileConditional(args[0], args[1], args[2])
	case core.And, core.Or:
		return compileConnective(args, expr.Op == core.Or)
	case core.Call:
		return compileCall(store.Function(expr), args)
	default:
		return compileBinary(expr.Op, args[0], args[1])
	}
}

func compileConditional(condition, then, otherwise compiledExpr) compiledExpr {
	return func(r row) *core.Datum {
		switch value := condition(r); {
		case !value.Known:
			return unknownValue
		case value.IsTrue():
			return then(r)
		}
		return otherwise(r)
	}
}

func compileConnective(args []compiledExpr, shortCircuitValue bool) compiledExpr {
	return func(r row) *core.Datum {
		result := toBoolValue(!shortCircuitValue)
		for _, arg := range args {
			if value := arg(r); !value.Known {
				result = unknownValue
			} else if value.IsTrue() == shortCircuitValue {
				return value
			}
		}
		return result
	}
}

func compileCall(function *core.Function, args []compiledExpr) compiledExpr {
	values, result := make([]core.Datum, len(args)), new(core.Datum)
	return func(r row) *core.Datum {
		for i, arg := range args {
			values[i] = *arg(r)
			if !values[i].Known {
				return unknownValue
			}
		}
		*result = function.Apply(values)
		return result
	}
}

var arithmeticOperations = map[core.Op]func(a, b fixed.Decimal) fixed.Decimal{
	core.Add: fixed.Decimal.Add, core.Sub: fixed.Decimal.Sub, core.Mul: fixed.Decimal.Mul, core.Div: fixed.Decimal.Div, core.Mod: fixed.Decimal.FloorMod,
}

func compileBinary(op core.Op, left, right compiledExpr) compiledExpr {
	calculate, result := arithmeticOperations[op], &core.Datum{Known: true}
	return func(r row) *core.Datum {
		switch a, b := left(r), right(r); {
		case !a.Known || !b.Known, (op == core.Div || op == core.Mod) && b.Number.IsZero():
			return unknownValue
		case op == core.Equal:
			return toBoolValue(a.Text == b.Text && a.Number.Cmp(b.Number) == 0)
		case op == core.Less:
			return toBoolValue(a.Number.Cmp(b.Number) < 0)
		case calculate != nil:
			result.Number = calculate(a.Number, b.Number)
			return result
		case op == core.Min && b.Number.Cmp(a.Number) < 0, op == core.Max && b.Number.Cmp(a.Number) > 0:
			return b
		default:
			return a
		}
	}
}
