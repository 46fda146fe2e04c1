package compiled

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// A formula that exceeds these limits is evaluated by a separate table, and then read as one literal.
const (
	maxTerms    = 16
	maxLiterals = 256
)

// formula is in disjunctive normal form: it is true if any term is, and a term is true if all its literals are.
// In Kleene logic, "is true" and "is false" each have such a form, which is two-valued.
type formula [][]literal

// literal is true if the value of reg is in low..low+width. The range may wrap around and include the unknown values.
type literal struct {
	reg   Register
	low   int64
	width uint64
}

func (l *literal) holds(v int64) bool { return uint64(v-l.low) <= l.width }

// end returns the exclusive upper bound of the literal's range.
func (l *literal) end() int64 { return l.low + int64(l.width) + 1 }

// span is the range of a register's known values.
type span struct{ low, high int64 }

func between(reg Register, low, high int64) literal { return literal{reg, low, uint64(high - low)} }

// buildRangeTest returns the formula: reg is known, and is in low..high if inside is true, or outside it otherwise.
func (b *Builder) buildRangeTest(reg Register, t core.Type, low, high int64, inside bool) formula {
	return rangeFormula(reg, b.recordRange(reg, t), low, high, inside)
}

// rangeFormula is buildRangeTest for a register whose known values are in knownRange. The result has at most one term.
func rangeFormula(reg Register, knownRange span, low, high int64, inside bool) formula {
	low, high = max(low, knownRange.low), min(high, knownRange.high)
	switch {
	case low > high && inside, low == knownRange.low && high == knownRange.high && !inside:
		return nil
	case inside:
		return formula{{between(reg, low, high)}}
	case low > high:
		return formula{{between(reg, knownRange.low, knownRange.high)}}
	case low == knownRange.low:
		return formula{{between(reg, high+1, knownRange.high)}}
	case high == knownRange.high:
		return formula{{between(reg, knownRange.low, low-1)}}
	}
	return formula{{between(reg, knownRange.low, knownRange.high), between(reg, high+1, low-1)}}
}

// recordRange widens the recorded range of reg to cover t, and returns the range of t.
func (b *Builder) recordRange(reg Register, t core.Type) span {
	recorded, ok := b.ranges[reg]
	if !ok {
		recorded = span{t.Min, t.Max}
	}
	b.ranges[reg] = span{min(recorded.low, t.Min), max(recorded.high, t.Max)}
	return span{t.Min, t.Max}
}

func (f formula) countLiterals() (literals int) {
	for _, term := range f {
		literals += len(term)
	}
	return literals
}

type claim struct {
	expr     *core.Expr
	expected bool
}

// formula returns a formula that is true exactly when e evaluates to expected.
func (b *Builder) formula(e *core.Expr, expected bool) formula {
	s := b.scopeOf(e)
	f, ok := s.formulas[claim{e, expected}]
	if !ok {
		f = b.expandFormula(s, e, expected)
		s.formulas[claim{e, expected}] = f
	}
	return f
}

func (b *Builder) expandFormula(s *scope, e *core.Expr, expected bool) formula {
	switch e.Op {
	case core.Const:
		return make(formula, core.Truth((e.Value == 1) == expected))
	case core.Missing:
		return nil
	case core.Let:
		return b.formula(e.Args[0], expected)
	case core.Not:
		return b.formula(e.Args[0], !expected)
	case core.And, core.Or:
		if (e.Op == core.And) == expected {
			return b.buildConjunction(s, e.Args, expected)
		}
		return b.buildDisjunction(s, e.Args, expected)
	case core.IsKnown:
		reg := b.Value(e.Args[0])
		knownRange := b.recordRange(reg, e.Args[0].Type)
		if expected {
			return formula{{between(reg, knownRange.low, knownRange.high)}}
		}
		return formula{{between(reg, core.Unknown, knownRange.low-1)}}
	case core.Equal, core.Less:
		return b.expandComparison(s, e, expected)
	default:
		return b.buildRangeTest(b.Value(e), e.Type, 1, 1, expected)
	}
}

func (b *Builder) expandComparison(s *scope, e *core.Expr, expected bool) formula {
	// An operand that is known only under a condition adds that condition, and needs no register.
	for i, side := range e.Args {
		if side.Op == core.If && side.Args[2].Op == core.Missing {
			args := slices.Clone(e.Args)
			args[i] = side.Args[1]
			inner := core.Logic(e.Op, args...)
			if !expected {
				inner = core.Logic(core.Not, inner)
			}
			return b.buildConjunction(s, []*core.Expr{side.Args[0], inner}, true)
		}
	}
	if value, low, high, ok := splitConstantComparison(e); ok {
		return b.buildRangeTest(b.Value(value), value.Type, low, high, expected)
	}
	difference, low, high := differenceRange(e)
	return b.buildRangeTest(b.emitArithmetic(s, opSub, e.Args[0], e.Args[1]), difference, low, high, expected)
}

// splitConstantComparison restates a comparison with a constant as: value is in low..high.
func splitConstantComparison(e *core.Expr) (value *core.Expr, low, high int64, ok bool) {
	switch left, right := e.Args[0], e.Args[1]; {
	case right.Op == core.Const && e.Op == core.Less:
		value, low, high = left, left.Type.Min, right.Value-1
	case right.Op == core.Const:
		value, low, high = left, right.Value, right.Value
	case left.Op == core.Const && e.Op == core.Less:
		value, low, high = right, left.Value+1, right.Type.Max
	case left.Op == core.Const:
		value, low, high = right, left.Value, left.Value
	default:
		return nil, 0, 0, false
	}
	// Dividing the bounds at load time avoids a multiplication on each tick.
	for value.Op == core.Mul && value.Args[1].Op == core.Const && value.Args[1].Value > 0 {
		factor := value.Args[1].Value
		value, low, high = value.Args[0], (low+core.FloorMod(-low, factor))/factor, (high-core.FloorMod(high, factor))/factor
	}
	return value, low, high, true
}

// differenceRange restates a comparison as: the left side minus the right side, which has the type difference, is in low..high.
func differenceRange(e *core.Expr) (difference core.Type, low, high int64) {
	difference.Min, difference.Max = core.Bounds(core.Sub, e.Args[0].Type, e.Args[1].Type)
	if e.Op == core.Less {
		return difference, difference.Min, -1
	}
	return difference, 0, 0
}

func (b *Builder) buildDisjunction(s *scope, args []*core.Expr, expected bool) (result formula) {
	for _, arg := range args {
		result = slices.Concat(result, b.formula(arg, expected))
		if len(result) > maxTerms || result.countLiterals() > maxLiterals {
			result = b.collapseFormula(s, result)
		}
	}
	return result
}

func (b *Builder) buildConjunction(s *scope, args []*core.Expr, expected bool) formula {
	result := make(formula, 1)
	for _, arg := range args {
		next := b.formula(arg, expected)
		if len(result)*len(next) > maxTerms {
			next = b.collapseFormula(b.scopeOf(arg), next)
		}
		var crossProduct formula
		for _, left := range result {
			for _, right := range next {
				crossProduct = append(crossProduct, slices.Concat(left, right))
			}
		}
		result = crossProduct
		if result.countLiterals() > maxLiterals {
			result = b.collapseFormula(s, result)
		}
	}
	return result
}

// collapseFormula emits code that evaluates f, and returns a single literal that tests the result.
func (b *Builder) collapseFormula(s *scope, f formula) formula {
	return b.buildRangeTest(b.spread(s, f), core.Type{Max: 1<<len(f) - 1}, 0, 0, false)
}

// spread emits a table that evaluates each term of f into a separate bit of the returned register.
func (b *Builder) spread(s *scope, f formula) Register {
	return b.emit(s, newTableInstruction(b.newTable(slices.Collect(slices.Chunk(f, 1)))))
}
