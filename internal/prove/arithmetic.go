package prove

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/sat"
)

// maxCases bounds how many comparisons one comparison of extremes is split into.
const maxCases = 4096

// arithmetic builds numbers and comparisons over a circuit, and deduplicates them.
type arithmetic struct {
	*aig.Circuit
	atoms       map[string]*atom
	bitVectors  map[string]aig.BitVector
	comparisons map[string]aig.Wire
	workUnits   int
	system      *aig.System // nil where only one tick is encoded
	// approximations describes the differences between two policies that their encoding leaves out.
	approximations []string
}

func newArithmetic(budget Budget) *arithmetic {
	return &arithmetic{Circuit: aig.NewCircuit(budget), atoms: map[string]*atom{}, bitVectors: map[string]aig.BitVector{}, comparisons: map[string]aig.Wire{}}
}

func (m *arithmetic) internAtom(key string, bounds aig.Interval, build func() aig.BitVector) *atom {
	if m.atoms[key] == nil {
		m.atoms[key] = &atom{id: len(m.atoms), Interval: bounds, build: build}
	}
	return m.atoms[key]
}

// newVariable returns a new input with any value from low to high.
func (m *arithmetic) newVariable(low, high int64) number {
	return m.newVariableFrom(low, high, min(max(0, low), high))
}

// selectNumber returns then if condition is true, and else otherwise.
func (m *arithmetic) selectNumber(condition aig.Wire, then, otherwise number) number {
	switch {
	case condition == aig.True || then.formatKey() == otherwise.formatKey():
		return then
	case condition == aig.False:
		return otherwise
	}
	a, b := then.computeBounds(), otherwise.computeBounds()
	result := m.internAtom(fmt.Sprint(condition, "?", then.formatKey(), ":", otherwise.formatKey()), computeHull(a.Low, a.High, b.Low, b.High), func() aig.BitVector {
		return m.SelectBits(condition, m.buildBits(then), m.buildBits(otherwise))
	})
	result.branches = []candidate{{condition, then}, {aig.True, otherwise}}
	return result.toNumber()
}

// buildBits returns the bits of n. Each partial sum is only as wide as its range, and a long sum is split in halves.
func (m *arithmetic) buildBits(n number) aig.BitVector {
	const maxLinearTerms = 8
	if len(n.terms) == 1 && n.constant.Sign() == 0 && n.terms[0].factor.Cmp(one) == 0 {
		return n.terms[0].getBits()
	}
	key := n.formatKey()
	if vector := m.bitVectors[key]; vector != nil {
		return vector
	}
	vector, bounds := aig.NewConstantBits(n.constant), n.computeBounds()
	switch count := len(n.terms); {
	case count > maxLinearTerms:
		vector = m.Add(m.buildBits(number{n.terms[:count/2], n.constant}), m.buildBits(number{n.terms[count/2:], zero}), aig.False, bounds.GetBitWidth())
	case count > 0:
		t := n.terms[count-1]
		vector = m.MultiplyAdd(m.buildBits(number{n.terms[:count-1], n.constant}), t.getBits(), aig.NewConstantBits(new(big.Int).Abs(t.factor)), aig.NewConstant(t.factor.Sign() < 0), bounds.GetBitWidth())
	}
	m.bitVectors[key] = vector.FitTo(bounds)
	return m.bitVectors[key]
}

// addWork adds work, which creates no gates, to the proof's size.
func (m *arithmetic) addWork(work int) {
	m.workUnits += work
	if m.workUnits > aig.MaxGates {
		sat.Abort(sat.ErrTooLarge)
	}
	m.Budget.ConsumeSteps(work * termSteps)
}

func (m *arithmetic) multiplyNumbers(a, b number) number {
	if len(a.terms) == 0 {
		return b.scaleBy(a.constant)
	} else if len(b.terms) == 0 {
		return a.scaleBy(b.constant)
	}
	factorA, factorB := a.computeCommonFactor(a.constant), b.computeCommonFactor(b.constant)
	a, b = a.divideExactly(factorA), b.divideExactly(factorB)
	if a.formatKey() > b.formatKey() {
		a, b = b, a
	}
	x, y := a.computeBounds(), b.computeBounds()
	mul := func(x, y *big.Int) *big.Int { return new(big.Int).Mul(x, y) }
	bounds, isSquare := computeHull(mul(x.Low, y.Low), mul(x.Low, y.High), mul(x.High, y.Low), mul(x.High, y.High)), a.formatKey() == b.formatKey()
	if isSquare && bounds.Low.Sign() < 0 {
		bounds.Low = new(big.Int)
	}
	return m.internAtom(a.formatKey()+"×"+b.formatKey(), bounds, func() aig.BitVector {
		left, right := m.buildBits(a), m.buildBits(b)
		if isSquare {
			left = m.BuildAbsolute(left)
			right = left
		}
		return m.MultiplyAdd(aig.BitVector{aig.False}, left, right, aig.False, bounds.GetBitWidth())
	}).toNumber().scaleBy(mul(factorA, factorB))
}

// divideNumbers returns a / b, rounded toward zero. bounds must contain the result whenever b is not zero.
func (m *arithmetic) divideNumbers(a, b number, bounds aig.Interval) number {
	if len(b.terms) == 0 && b.constant.Sign() == 0 {
		return constantNumber(0)
	}
	if len(b.terms) == 0 && (len(a.terms) == 0 || a.computeCommonFactor(a.constant, b.constant).CmpAbs(b.constant) == 0) {
		return a.divideExactly(b.constant)
	}
	q := m.internAtom(fmt.Sprint(a.formatKey(), "÷", b.formatKey(), bounds), bounds, func() aig.BitVector { return m.Divide(m.buildBits(a), m.buildBits(b)) })
	q.ratio = &ratio{a, b}
	return q.toNumber()
}

// computeRemainder returns a modulo b, with the sign of b. bounds must contain the result whenever b is not zero.
func (m *arithmetic) computeRemainder(a, b number, bounds aig.Interval) number {
	dividend := a.computeBounds()
	largest := computeHull(dividend.Low, dividend.High, new(big.Int).Neg(dividend.Low), new(big.Int).Neg(dividend.High))
	return m.internAtom(fmt.Sprint(a.formatKey(), "%", b.formatKey(), bounds), bounds, func() aig.BitVector {
		truncated := a.minus(m.multiplyNumbers(b, m.divideNumbers(a, b, largest)))
		hasWrongSign := m.SelectWire(m.isLess(b, constantNumber(0)), m.isLess(constantNumber(0), truncated), m.isLess(truncated, constantNumber(0)))
		return m.buildBits(m.selectNumber(hasWrongSign, truncated.plus(b), truncated))
	}).toNumber()
}

// buildMinimum returns the minimum of the included candidates. If none is included, it is the upper bound of all of them.
func (m *arithmetic) buildMinimum(candidates ...candidate) number {
	var lows, highs, certain []*big.Int
	var key []string
	for _, c := range candidates {
		bounds := c.computeBounds()
		lows, highs = append(lows, bounds.Low), append(highs, bounds.High)
		if c.included == aig.True {
			certain = append(certain, bounds.High)
		}
		key = append(key, fmt.Sprint(c.included, "?", c.formatKey()))
	}
	bounds := aig.Interval{Low: computeHull(lows...).Low, High: computeHull(highs...).High}
	if certain != nil {
		bounds.High = computeHull(certain...).Low
	}
	slices.Sort(key)
	result := m.internAtom(fmt.Sprint("least", key), bounds, func() aig.BitVector {
		best := aig.NewConstantBits(bounds.High)
		for _, c := range candidates {
			vector := m.buildBits(c.number)
			best = m.SelectBits(m.And(c.included, m.IsAtLeast(best, vector)), vector, best).FitTo(bounds)
		}
		return best
	})
	result.candidates = candidates
	if certain == nil {
		result.candidates = append(slices.Clip(candidates), candidate{aig.True, number{constant: bounds.High}})
	}
	return result.toNumber()
}

func (m *arithmetic) minimum(a, b number) number {
	return m.buildMinimum(candidate{aig.True, a}, candidate{aig.True, b})
}

func (m *arithmetic) maximum(a, b number) number {
	return m.minimum(a.negated(), b.negated()).negated()
}

func (m *arithmetic) isLess(a, b number) aig.Wire { return m.isNonNegative(a.minus(b), maxCases).Not() }

// isEqual compares an input with a constant bit by bit, from the highest, so that the tests for an enum's members share their gates.
// A transition system compares two inputs in that way too, since it has many keys to compare.
func (m *arithmetic) isEqual(a, b number) aig.Wire {
	same := aig.True
	switch {
	case a.isInput() && len(b.terms) == 0:
		same = aig.NewConstant(a.terms[0].Low.Cmp(b.constant) <= 0 && b.constant.Cmp(a.terms[0].High) <= 0)
	case !a.isInput() || !b.isInput() || m.system == nil:
		return m.And(m.isLess(a, b).Not(), m.isLess(b, a).Not())
	}
	x, y := m.buildBits(a), m.buildBits(b)
	for i := max(len(x), len(y)) - 1; i >= 0; i-- {
		same = m.And(same, m.Xor(x.GetBit(i), y.GetBit(i)).Not())
	}
	if m.system == nil {
		return same
	}
	return m.describeComparison(same, a.minus(b), true)
}

func (m *arithmetic) isInRange(n number, low, high int64) aig.Wire {
	return m.And(m.isLess(n, constantNumber(low)).Not(), m.isLess(constantNumber(high), n).Not())
}

// isNonNegative encodes n >= 0. It tries interval bounds, then a case split on a minimum, and then a bit comparison.
func (m *arithmetic) isNonNegative(n number, caseLimit int) aig.Wire {
	m.addWork(1 + len(n.terms))
	if bounds := n.computeBounds(); bounds.Low.Sign() >= 0 || bounds.High.Sign() < 0 {
		return aig.NewConstant(bounds.Low.Sign() >= 0)
	}
	key := n.formatKey()
	result, ok := m.comparisons[key]
	if ok {
		return result
	}
	if i := slices.IndexFunc(n.terms, func(t term) bool { return t.isExtreme() && len(t.candidates) <= caseLimit }); i >= 0 {
		result = m.compareByCases(n, n.terms[i], caseLimit)
	} else if len(n.terms) == 1 && n.terms[0].ratio != nil {
		result = m.compareByRatio(n, caseLimit)
	} else {
		result = m.describeComparison(m.compareByBits(n), n, false)
	}
	m.comparisons[key] = result
	return result
}

// compareByCases expands the minimum in extreme: a lower bound must hold for all candidates, and an upper bound for any.
func (m *arithmetic) compareByCases(n number, extreme term, caseLimit int) aig.Wire {
	rest, all, anyTrue := n.minus(extreme.toNumber().scaleBy(extreme.factor)), aig.True, aig.False
	// The cases of min(a, b, c, …) add up. They multiply where there is another extreme, or arithmetic between the two.
	if slices.ContainsFunc(rest.terms, term.isExtreme) || slices.ContainsFunc(extreme.candidates, func(c candidate) bool { return !c.isSingleAtom() }) {
		caseLimit /= len(extreme.candidates)
	}
	for _, c := range extreme.candidates {
		isSatisfied := m.isNonNegative(rest.plus(c.scaleBy(extreme.factor)), caseLimit)
		all, anyTrue = m.And(all, m.Or(c.included.Not(), isSatisfied)), m.Or(anyTrue, m.And(c.included, isSatisfied))
	}
	return m.SelectWire(aig.NewConstant(extreme.factor.Sign() > 0), all, anyTrue)
}

// compareByBits divides n by its common factor and compares it with a constant, so that all comparisons of one sum share its bits.
func (m *arithmetic) compareByBits(n number) aig.Wire {
	common := n.computeCommonFactor()
	bits := m.buildBits(number{n.terms, zero}.divideExactly(common))
	limit := new(big.Int).Div(n.constant, new(big.Int).Abs(common))
	if common.Sign() > 0 {
		return m.IsAtLeast(bits, aig.NewConstantBits(limit.Neg(limit)))
	}
	return m.IsAtLeast(bits, aig.NewConstantBits(limit.Add(limit, one))).Not()
}

// readNumber returns the value of n in the last solution.
func (m *arithmetic) readNumber(n number) int64 { return m.ReadBits(m.buildBits(n)) }
