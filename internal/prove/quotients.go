package prove

import (
	"math/big"

	"github.com/bridle/bridle/internal/aig"
)

// ratio holds the operands of a quotient.
type ratio struct{ dividend, divisor number }

// compareByRatio compares a single quotient with a constant by cross-multiplication, which avoids a divider circuit. With a zero
// divisor the quotient is unknown, and the result is unused.
func (m *arithmetic) compareByRatio(n number, caseLimit int) aig.Wire {
	q := n.terms[0]
	limit := new(big.Int).Div(n.constant, new(big.Int).Abs(q.factor))
	if q.factor.Sign() > 0 {
		return m.isQuotientAtLeast(*q.ratio, limit.Neg(limit), caseLimit)
	}
	return m.isQuotientAtLeast(*q.ratio, limit.Add(limit, one), caseLimit).Not()
}

func (m *arithmetic) isQuotientAtLeast(r ratio, lowerBound *big.Int, caseLimit int) aig.Wire {
	// Rounding toward zero rounds a negative quotient up, so a bound that is not positive needs an offset.
	forPositive := func(a, b number) aig.Wire {
		if lowerBound.Sign() > 0 {
			return m.isNonNegative(a.minus(b.scaleBy(lowerBound)), caseLimit)
		}
		return m.isNonNegative(a.minus(b.scaleBy(lowerBound)).plus(b).minus(constantNumber(1)), caseLimit)
	}
	return m.SelectWire(m.isNonNegative(r.divisor, caseLimit), forPositive(r.dividend, r.divisor), forPositive(r.dividend.negated(), r.divisor.negated()))
}
