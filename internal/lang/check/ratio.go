package check

import (
	"math/big"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// quotientDisplayDigits is the scale at which a quotient is shown, and stored by last, where its range allows.
const quotientDisplayDigits = 6

var integerType = core.Type{Kind: core.Number}

// NewInteger returns an integer constant.
func NewInteger(v int64) *core.Expr { return core.Constant(integerType, v) }

// removeScale returns the unscaled integer representation of e.
func removeScale(e *core.Expr) *core.Expr {
	if e.Type.Scale == 0 {
		return e
	}
	return core.NewCompound(core.Let, core.Type{Kind: core.Number, Min: e.Type.Min, Max: e.Type.Max}, e)
}

func toRatio(e *core.Expr) *core.Ratio {
	if e.Ratio != nil {
		return e.Ratio
	}
	unit := fixed.Unit(e.Type.Scale)
	r := &core.Ratio{Factor: big.NewRat(1, unit), Numerator: removeScale(e), Denominator: NewInteger(1), Low: big.NewRat(e.Type.Min, unit), High: big.NewRat(e.Type.Max, unit)}
	if literal := core.InlineLets(e); literal.Op == core.Const {
		r.Numerator = NewInteger(int64(r.Low.Sign()))
		if literal.Value != 0 {
			r.Factor.Abs(r.Low)
		}
	}
	return r
}

// ratioBuilder builds the integer expressions of ratios, and records whether any could exceed fixed.Limit.
type ratioBuilder struct{ overflowed bool }

func (b *ratioBuilder) apply(op core.Op, x, y *core.Expr) *core.Expr {
	switch {
	case op == core.Mul && core.IsConstant(x, 1):
		return y
	case (op == core.Mul || op == core.Div) && core.IsConstant(y, 1):
		return x
	case op == core.Mul && x.Op == core.Const:
		x, y = y, x
	}
	e := NewOperation(op, 0, x, y)
	if exceedsLimit(e.Type) {
		b.overflowed = true
		return NewInteger(1)
	}
	return e
}

func (b *ratioBuilder) scale(e *core.Expr, multiplier *big.Int) *core.Expr {
	if multiplier.CmpAbs(big.NewInt(fixed.Limit)) > 0 {
		b.overflowed = true
		return e
	}
	return b.apply(core.Mul, e, NewInteger(multiplier.Int64()))
}

// factorOut returns the numerators of x and y as multiples of their greatest common factor.
func (b *ratioBuilder) factorOut(x, y *core.Ratio) (left, right *core.Expr, factor *big.Rat) {
	proportion := new(big.Rat).Quo(x.Factor, y.Factor)
	factor = new(big.Rat).Quo(x.Factor, new(big.Rat).SetInt(proportion.Num()))
	return b.scale(x.Numerator, proportion.Num()), b.scale(y.Numerator, proportion.Denom()), factor
}

// crossMultiply returns two integers that have the same order and the same quotient as x and y.
func (b *ratioBuilder) crossMultiply(x, y *core.Ratio) (left, right *core.Expr) {
	left, right, _ = b.factorOut(x, y)
	return b.apply(core.Mul, left, y.Denominator), b.apply(core.Mul, right, x.Denominator)
}

// applyOverCommonDenominator applies Add, Sub, Min, Max or Mod.
func (b *ratioBuilder) applyOverCommonDenominator(op core.Op, x, y *core.Ratio) *core.Ratio {
	left, right, factor := b.factorOut(x, y)
	r := &core.Ratio{Factor: factor, Denominator: x.Denominator}
	if !isSameValue(x.Denominator, y.Denominator, map[*core.Expr]*core.Expr{}) {
		left, right = b.apply(core.Mul, left, y.Denominator), b.apply(core.Mul, right, x.Denominator)
		r.Denominator = b.apply(core.Mul, x.Denominator, y.Denominator)
	}
	r.Numerator = b.apply(op, left, right)
	switch op {
	case core.Add:
		r.Low, r.High = new(big.Rat).Add(x.Low, y.Low), new(big.Rat).Add(x.High, y.High)
	case core.Sub:
		r.Low, r.High = new(big.Rat).Sub(x.Low, y.High), new(big.Rat).Sub(x.High, y.Low)
	case core.Min:
		r.Low, r.High = minRational(x.Low, y.Low), minRational(x.High, y.High)
	case core.Max:
		r.Low, r.High = maxRational(x.Low, y.Low), maxRational(x.High, y.High)
	default:
		r.Low, r.High = minRational(y.Low, new(big.Rat)), maxRational(y.High, new(big.Rat))
	}
	return r
}

func minRational(values ...*big.Rat) *big.Rat { return slices.MinFunc(values, (*big.Rat).Cmp) }

func maxRational(values ...*big.Rat) *big.Rat { return slices.MaxFunc(values, (*big.Rat).Cmp) }

func (b *ratioBuilder) multiply(x, y *core.Ratio) *core.Ratio {
	product := func(p, q *big.Rat) *big.Rat { return new(big.Rat).Mul(p, q) }
	corners := []*big.Rat{product(x.Low, y.Low), product(x.Low, y.High), product(x.High, y.Low), product(x.High, y.High)}
	return &core.Ratio{
		Factor: product(x.Factor, y.Factor), Numerator: b.apply(core.Mul, x.Numerator, y.Numerator), Denominator: b.apply(core.Mul, x.Denominator, y.Denominator),
		Low: minRational(corners...), High: maxRational(corners...),
	}
}

// invert returns 1 / x, which is unknown where x is zero.
func (b *ratioBuilder) invert(x *core.Ratio) *core.Ratio {
	r := &core.Ratio{Factor: new(big.Rat).Inv(x.Factor), Numerator: x.Denominator, Denominator: x.Numerator}
	if t := x.Numerator.Type; t.Min < 0 {
		negate := func(e *core.Expr) *core.Expr { return b.apply(core.Sub, NewInteger(0), e) }
		r.Numerator, r.Denominator = negate(x.Denominator), negate(x.Numerator)
		if t.Max > 0 {
			r.Numerator = core.NewConditional(core.Logic(core.Less, x.Numerator, NewInteger(0)), r.Numerator, x.Denominator)
			r.Denominator = b.apply(core.Max, x.Numerator, r.Denominator)
		}
	}
	if r.Denominator.Type.Min < 1 {
		r.Denominator = core.NewKnownOnlyIf(core.Logic(core.Less, NewInteger(0), r.Denominator), r.Denominator)
		r.Denominator.Type.Min, r.Denominator.Type.Max = 1, max(r.Denominator.Type.Max, 1)
	}
	// The reciprocal is extreme at an end of x's range, or at the values of x that are nearest to zero.
	smallest := new(big.Rat).Quo(x.Factor, big.NewRat(x.Denominator.Type.Max, 1))
	var extremes []*big.Rat
	for _, v := range []*big.Rat{x.Low, x.High, smallest, new(big.Rat).Neg(smallest)} {
		if v.Sign() != 0 && x.Low.Cmp(v) <= 0 && v.Cmp(x.High) <= 0 {
			extremes = append(extremes, new(big.Rat).Inv(v))
		}
	}
	if extremes == nil {
		extremes = []*big.Rat{new(big.Rat)}
	}
	r.Low, r.High = minRational(extremes...), maxRational(extremes...)
	return r
}

// choose selects the numerator and the denominator separately, so that a division by zero in the other branch has no effect.
func (b *ratioBuilder) choose(condition *core.Expr, x, y *core.Ratio) *core.Ratio {
	left, right, factor := b.factorOut(x, y)
	r := &core.Ratio{Factor: factor, Numerator: core.NewConditional(condition, left, right), Denominator: x.Denominator, Low: minRational(x.Low, y.Low), High: maxRational(x.High, y.High)}
	if !core.IsConstant(x.Denominator, 1) || !core.IsConstant(y.Denominator, 1) {
		r.Denominator = core.NewConditional(condition, x.Denominator, y.Denominator)
	}
	return r
}

// round returns r at a scale, rounded toward zero.
func (b *ratioBuilder) round(r *core.Ratio, scale int) *core.Expr {
	unit := big.NewRat(fixed.Unit(scale), 1)
	multiplier := new(big.Rat).Mul(r.Factor, unit)
	quotient := b.apply(core.Div, b.scale(r.Numerator, multiplier.Num()), b.scale(r.Denominator, multiplier.Denom()))
	truncateBound := func(bound *big.Rat) int64 {
		scaled := new(big.Rat).Mul(bound, unit)
		clamped := minRational(maxRational(scaled, big.NewRat(quotient.Type.Min, 1)), big.NewRat(quotient.Type.Max, 1))
		return new(big.Int).Quo(clamped.Num(), clamped.Denom()).Int64()
	}
	t := core.Type{Kind: core.Number, Scale: scale, Min: truncateBound(r.Low), Max: truncateBound(r.High)}
	if quotient.Op == core.Const {
		return core.Constant(t, quotient.Value)
	}
	return core.NewCompound(core.Let, t, quotient)
}

// buildSortKey returns an integer that orders any two values of r as their exact values do.
// Two different fractions with denominators of at most D differ by at least 1/D².
func (b *ratioBuilder) buildSortKey(r *core.Ratio) *core.Expr {
	largest := big.NewInt(r.Denominator.Type.Max)
	return b.apply(core.Div, b.scale(r.Numerator, largest.Mul(largest, largest)), r.Denominator)
}

// buildRatio runs build, and reports an overflow at span.
func (c *Checker) buildRatio(span core.Span, build func(*ratioBuilder) *core.Expr) *core.Expr {
	var b ratioBuilder
	e := build(&b)
	if b.overflowed {
		c.Report(span, "narrow the ranges of its facts, or round a quotient down with div(a, b)", "the exact value of this could need more than 18 digits")
		return NewInvalid()
	}
	return e
}

// newRatioExpr returns an expression that carries r. Its own value is r rounded for display, at no fewer digits than minScale.
func (b *ratioBuilder) newRatioExpr(r *core.Ratio, minScale int, operands ...*core.Expr) *core.Expr {
	for scale := max(minScale, quotientDisplayDigits); ; scale-- {
		var attempt ratioBuilder
		e := attempt.round(r, scale)
		if !attempt.overflowed || scale == 0 {
			b.overflowed = b.overflowed || attempt.overflowed
			e.Ratio, e.Operands = r, operands
			return e
		}
	}
}

// buildRatioArithmetic applies op exactly, where op is Div or an operand carries a ratio.
func (c *Checker) buildRatioArithmetic(op core.Op, x, y *core.Expr, span core.Span) *core.Expr {
	if op == core.Mul && (isDivisorOf(y, x) || isDivisorOf(x, y)) {
		c.Report(span, truncationHint, "a quotient is exact, so multiplying it by its own divisor only gives the dividend")
		return NewInvalid()
	}
	return c.buildRatio(span, func(b *ratioBuilder) *core.Expr {
		var r *core.Ratio
		switch op {
		case core.Mul:
			r = b.multiply(toRatio(x), toRatio(y))
		case core.Div:
			r = b.multiply(toRatio(x), b.invert(toRatio(y)))
			r.Divisor = y
		default:
			r = b.applyOverCommonDenominator(op, toRatio(x), toRatio(y))
		}
		return b.newRatioExpr(r, max(x.Type.Scale, y.Type.Scale), x, y)
	})
}

const truncationHint = "for whole numbers write div(a, b), the quotient rounded down, or a % b, its remainder"

func isDivisorOf(divisor, quotient *core.Expr) bool {
	if quotient.Ratio == nil || quotient.Ratio.Divisor == nil {
		return false
	}
	hasher := core.NewFingerprinter(nil)
	return hasher.Hash(divisor) == hasher.Hash(quotient.Ratio.Divisor)
}

// RejectQuotient reports a problem if e contains a quotient. The position names the construct that disallows it.
func (c *Checker) RejectQuotient(e *core.Expr, position string) (rejected bool) {
	if e.Ratio != nil {
		c.Report(e.Span, truncationHint, "%s contains an exact quotient, so it cannot be used %s", c.Quote(e.Span), position)
	}
	return e.Ratio != nil
}

// floorDivide returns div(x, y): the quotient rounded down.
func (c *Checker) floorDivide(x, y *core.Expr, span core.Span) *core.Expr {
	return c.buildRatio(span, func(b *ratioBuilder) *core.Expr {
		dividend, divisor := b.crossMultiply(toRatio(x), toRatio(y))
		if dividend.Type.Min < 0 || divisor.Type.Min < 0 {
			bounds := dividend.Type
			dividend = b.apply(core.Sub, dividend, b.apply(core.Mod, dividend, divisor))
			quotient := NewOperation(core.Div, 0, dividend, divisor)
			low, high := core.ComputeQuotientBounds(bounds, divisor.Type)
			if divisor.Op == core.Const && divisor.Value != 0 {
				low, high = floorQuotient(bounds.Min, divisor.Value), floorQuotient(bounds.Max, divisor.Value)
				low, high = min(low, high), max(low, high)
			} else {
				low--
			}
			quotient.Type.Min, quotient.Type.Max = max(quotient.Type.Min, low), min(quotient.Type.Max, high)
			return core.SetOperands(quotient, x, y)
		}
		return core.SetOperands(NewOperation(core.Div, 0, dividend, divisor), x, y)
	})
}

func floorQuotient(dividend, divisor int64) int64 {
	return (dividend - core.FloorMod(dividend, divisor)) / divisor
}

// BuildSortKey returns an expression that orders objects as e does, exactly.
func (c *Checker) BuildSortKey(e *core.Expr) *core.Expr {
	if e.Ratio == nil {
		return e
	}
	return c.buildRatio(e.Span, func(b *ratioBuilder) *core.Expr { return b.buildSortKey(e.Ratio) })
}

// foldRatio applies Least, Most or Sum to a value that carries a ratio.
func (c *Checker) foldRatio(op core.Op, loop *core.Loop, condition, value *core.Expr, span core.Span) *core.Expr {
	r := *value.Ratio
	r.Divisor = nil
	if op == core.Sum {
		if r.Denominator.Scopes>>loop.Scope&1 != 0 {
			c.Report(span, "round each term, as in sum(round(o.part / o.whole, 4) for o in owners)", "this sum of quotients has a different divisor in each term, so it has no exact value in 18 digits")
			return NewInvalid()
		}
		count := big.NewRat(loop.List.Type.Max, 1)
		r.Low, r.High = new(big.Rat).Mul(minRational(r.Low, new(big.Rat)), count), new(big.Rat).Mul(maxRational(r.High, new(big.Rat)), count)
	}
	return c.buildRatio(span, func(b *ratioBuilder) *core.Expr {
		if r.Denominator.Scopes>>loop.Scope&1 != 0 {
			// Find the best key, then one representation of the fraction that has it.
			key := b.buildSortKey(value.Ratio)
			isBest := core.Logic(core.And, condition, core.Logic(core.Equal, key, NewFold(op, loop, condition, key)))
			r.Denominator = NewFold(core.Least, loop, isBest, value.Ratio.Denominator)
			condition = core.Logic(core.And, isBest, core.Logic(core.Equal, value.Ratio.Denominator, r.Denominator))
		}
		r.Numerator = NewFold(op, loop, condition, r.Numerator)
		b.overflowed = b.overflowed || exceedsLimit(r.Numerator.Type)
		e := b.newRatioExpr(&r, value.Type.Scale, []*core.Expr{}...)
		e.Named, e.VisitCount = true, r.Numerator.VisitCount
		return e
	})
}

// BuildComparableKeys returns integers that order values, which are numbers, as their exact values do. Without quotients, they are
// the values at one scale. It returns nil after a problem.
func (c *Checker) BuildComparableKeys(values []*core.Expr, span core.Span) (keys []*core.Expr) {
	if slices.ContainsFunc(values, IsInvalid) {
		return nil
	}
	scale, largestDenominator := 0, big.NewInt(1)
	for _, value := range values {
		scale = max(scale, value.Type.Scale)
		r := toRatio(value)
		if denominator := new(big.Int).Mul(r.Factor.Denom(), big.NewInt(r.Denominator.Type.Max)); denominator.Cmp(largestDenominator) > 0 {
			largestDenominator = denominator
		}
	}
	hasQuotient := slices.ContainsFunc(values, func(value *core.Expr) bool { return value.Ratio != nil })
	for _, value := range values {
		if !hasQuotient {
			keys = append(keys, c.Rescale(value, scale, span))
			continue
		}
		// As in buildSortKey, two different fractions differ by at least the inverse of the square of the largest denominator.
		r := toRatio(value)
		multiplier := new(big.Rat).Mul(r.Factor, new(big.Rat).SetInt(new(big.Int).Mul(largestDenominator, largestDenominator)))
		keys = append(keys, c.buildRatio(value.Span, func(b *ratioBuilder) *core.Expr {
			return b.apply(core.Div, b.scale(r.Numerator, multiplier.Num()), b.scale(r.Denominator, multiplier.Denom()))
		}))
	}
	return keys
}
