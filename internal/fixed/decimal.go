package fixed

import (
	"cmp"
	"math/big"

	"github.com/cockroachdb/apd/v3"
)

const (
	// MaxDigits is the maximum number of digits on each side of the point that ParseDecimal accepts.
	MaxDigits = 400
	// QuotientDigits is the number of significant digits in an inexact quotient.
	QuotientDigits = 28
)

var (
	exactContext    = apd.BaseContext
	quotientContext = newContext(QuotientDigits, apd.RoundHalfEven)
)

func newContext(precision uint32, rounding apd.Rounder) *apd.Context {
	context := apd.BaseContext.WithPrecision(precision)
	context.Rounding = rounding
	return context
}

// Decimal is an immutable exact number with its own scale, for values that have no declared range.
// Callers must keep exponents within apd.MaxExponent.
//
// apd does the arithmetic, except on coefficients within Limit, which use the int64 functions of this package.
// BenchmarkDecimal compares the two.
type Decimal struct {
	small int64
	large *apd.BigInt // replaces small if the coefficient exceeds Limit
	scale int
}

// NewDecimal returns coefficient × 10^-scale.
func NewDecimal(coefficient int64, scale int) Decimal {
	return Decimal{small: coefficient, scale: scale}
}

// NewBigDecimal is NewDecimal for a coefficient of any size.
func NewBigDecimal(coefficient *big.Int, scale int) Decimal {
	return fromAPD(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(coefficient), int32(-scale)))
}

func (d Decimal) toAPD() *apd.Decimal {
	if d.large != nil {
		return apd.NewWithBigInt(d.large, int32(-d.scale))
	}
	return apd.New(d.small, int32(-d.scale))
}

// fromAPD converts value, which it may modify. The scale of the result is never negative.
func fromAPD(value *apd.Decimal) Decimal {
	if value.Exponent > 0 {
		quantize(value, 0)
	}
	if value.Negative {
		value.Coeff.Neg(&value.Coeff)
	}
	if value.Coeff.BitLen() <= 61 {
		return Decimal{small: value.Coeff.Int64(), scale: int(-value.Exponent)}
	}
	return Decimal{large: &value.Coeff, scale: int(-value.Exponent)}
}

// quantize sets the scale of value, and rounds a half away from zero.
func quantize(value *apd.Decimal, scale int) {
	precision := max(value.NumDigits()+int64(value.Exponent)+int64(scale), 0) + 1
	mustCompute(newContext(uint32(precision), apd.RoundHalfUp).Quantize(value, value, int32(-scale)))
}

// mustCompute panics if an apd operation failed, which means division by zero or an exponent out of range.
func mustCompute(condition apd.Condition, err error) apd.Condition {
	if err != nil {
		panic(err)
	}
	return condition
}

// ParseDecimal parses a number with an optional sign and an optional exponent.
func ParseDecimal(text string) (d Decimal, ok bool) {
	unsigned, negative := cutSign(text)
	end, pointIndex, digitCount := 0, -1, 0
	for ; end < len(unsigned) && unsigned[end]|0x20 != 'e'; end++ {
		switch c := unsigned[end]; {
		case c-'0' <= 9:
			d.small, digitCount = d.small*10+int64(c-'0'), digitCount+1
		case c == '.' && pointIndex < 0:
			pointIndex = end
		default:
			return Decimal{}, false
		}
	}
	if pointIndex >= 0 {
		d.scale = end - pointIndex - 1
	}
	if end < len(unsigned) {
		shift, ok := parseExponent(unsigned[end+1:])
		if !ok {
			return Decimal{}, false
		}
		d.scale -= shift
	}
	switch {
	case digitCount == 0 || d.scale > MaxDigits || digitCount-d.scale > MaxDigits:
		return Decimal{}, false
	case digitCount > MaxScale || d.scale < 0:
		value, _, err := apd.NewFromString(text)
		if err != nil {
			return Decimal{}, false
		}
		return fromAPD(value), true
	case negative:
		d.small = -d.small
	}
	return d, true
}

// GetBigCoefficient stores the coefficient of d in coefficient, and returns the scale.
func (d Decimal) GetBigCoefficient(coefficient *big.Int) (scale int) {
	if d.large != nil {
		coefficient.Set(d.large.MathBigInt())
	} else {
		coefficient.SetInt64(d.small)
	}
	return d.scale
}

// GetCoefficient returns the coefficient and the scale of d. ok is false if the coefficient exceeds Limit.
func (d Decimal) GetCoefficient() (coefficient int64, scale int, ok bool) {
	return d.small, d.scale, d.large == nil
}

// Fixed converts d to a fixed-point number of the given scale, truncated toward zero. It saturates at ±(Limit+1).
func (d Decimal) Fixed(scale int) int64 {
	if d.large == nil && d.scale <= MaxScale {
		return Rescale(d.small, d.scale, scale)
	}
	parsed, _ := Parse(d.String(), scale)
	return parsed.Cut
}

// alignScales returns the coefficients of a and b at their larger scale. ok is false if either exceeds Limit.
func alignScales(a, b Decimal) (x, y int64, ok bool) {
	x, y = a.small, b.small
	switch shift := a.scale - b.scale; {
	case a.large != nil || b.large != nil || max(shift, -shift) > MaxScale:
		return 0, 0, false
	case shift > 0:
		y = Mul(y, powers[shift])
	case shift < 0:
		x = Mul(x, powers[-shift])
	}
	return x, y, max(x, -x, y, -y) <= Limit
}

// applyOperation returns the result of an apd operation on a and b.
func applyOperation(operation func(result, a, b *apd.Decimal) (apd.Condition, error), a, b Decimal) Decimal {
	var result apd.Decimal
	mustCompute(operation(&result, a.toAPD(), b.toAPD()))
	return fromAPD(&result)
}

// Add returns the exact sum.
func (d Decimal) Add(other Decimal) Decimal {
	if sum := d.small + other.small; d.scale == other.scale && d.large == nil && other.large == nil && max(sum, -sum) <= Limit {
		return Decimal{small: sum, scale: d.scale}
	}
	if x, y, ok := alignScales(d, other); ok && max(x+y, -x-y) <= Limit {
		return Decimal{small: x + y, scale: max(d.scale, other.scale)}
	}
	return applyOperation(exactContext.Add, d, other)
}

// Sub returns the exact difference.
func (d Decimal) Sub(other Decimal) Decimal {
	if other.large == nil {
		return d.Add(Decimal{small: -other.small, scale: other.scale})
	}
	return applyOperation(exactContext.Sub, d, other)
}

// Mul returns the exact product.
func (d Decimal) Mul(other Decimal) Decimal {
	if product := Mul(d.small, other.small); d.large == nil && other.large == nil && max(product, -product) <= Limit {
		return Decimal{small: product, scale: d.scale + other.scale}
	}
	return applyOperation(exactContext.Mul, d, other)
}

// IsZero reports whether d is zero.
func (d Decimal) IsZero() bool { return d.small == 0 && d.large == nil }

// Div returns the quotient, rounded half to even to QuotientDigits. divisor must not be zero.
// An exact quotient has trailing zeros only up to the difference of the operands' scales.
func (d Decimal) Div(divisor Decimal) Decimal {
	if d.large == nil && divisor.large == nil && d.scale >= divisor.scale && d.small%divisor.small == 0 {
		return Decimal{small: d.small / divisor.small, scale: d.scale - divisor.scale}
	}
	var quotient apd.Decimal
	if !mustCompute(quotientContext.Quo(&quotient, d.toAPD(), divisor.toAPD())).Inexact() {
		minScale := min(d.scale-divisor.scale, int(-quotient.Exponent))
		quotient.Reduce(&quotient)
		quantize(&quotient, max(minScale, int(-quotient.Exponent)))
	}
	return fromAPD(&quotient)
}

// FloorMod returns the exact remainder of d / divisor rounded down, which has the sign of divisor. divisor must not be zero.
func (d Decimal) FloorMod(divisor Decimal) Decimal {
	digits := d.toAPD().NumDigits() + divisor.toAPD().NumDigits() + int64(max(d.scale-divisor.scale, divisor.scale-d.scale))
	remainder := applyOperation(newContext(uint32(digits), apd.RoundDown).Rem, d, divisor)
	if sign := remainder.Cmp(Decimal{}); sign != 0 && sign != divisor.Cmp(Decimal{}) {
		return remainder.Add(divisor)
	}
	return remainder
}

// Round returns d with at most scale digits after the point. A half rounds away from zero.
func (d Decimal) Round(scale int) Decimal {
	if scale >= d.scale {
		return d
	}
	value := d.toAPD()
	quantize(value, scale)
	return fromAPD(value)
}

// Reduce removes the trailing zeros of the fraction, so that equal numbers have the same coefficient and scale.
func (d Decimal) Reduce() Decimal {
	if d.large != nil {
		value := d.toAPD()
		value.Reduce(value)
		return fromAPD(value)
	}
	for d.scale > 0 && d.small%10 == 0 {
		d.small, d.scale = d.small/10, d.scale-1
	}
	return d
}

// Cmp returns -1, 0 or 1 if d is less than, equal to or greater than other.
func (d Decimal) Cmp(other Decimal) int {
	if x, y, ok := alignScales(d, other); ok {
		return cmp.Compare(x, y)
	}
	return d.toAPD().Cmp(other.toAPD())
}

// Append appends d to text, with all the digits of its scale.
func (d Decimal) Append(text []byte) []byte {
	if d.large == nil && d.scale <= MaxScale {
		return Append(text, d.small, d.scale)
	}
	return d.toAPD().Append(text, 'f')
}

func (d Decimal) String() string { return string(d.Append(nil)) }
