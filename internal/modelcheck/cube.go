package modelcheck

import (
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// literal is a condition on the state: the value of a latch, or an inequality over words.
type literal struct {
	// family numbers the literals that differ only in their constants.
	family        int
	inequality    linear // with no terms for a latch
	current, next aig.Wire
	isInitial     bool // it is true in the initial state
}

// cube is a conjunction of literals, in the order of their families. It has at most one of each family.
type cube []*literal

func (c cube) containsInitialState() bool {
	return !slices.ContainsFunc(c, func(l *literal) bool { return !l.isInitial })
}

// contains reports whether each literal of c is implied by one of other.
func (c cube) contains(other cube) bool {
	for _, l := range c {
		for len(other) > 0 && other[0].family < l.family {
			other = other[1:]
		}
		if len(other) == 0 || other[0].family != l.family || other[0].inequality.constant > l.inequality.constant {
			return false
		}
	}
	return true
}

// literalTable creates literals, and their gates.
type literalTable struct {
	*aig.System
	families    map[string]int
	latches     map[aig.Wire]*literal
	bounds      map[boundKey]*literal
	sums        map[string][2]aig.BitVector // the current and the next bits, by the key of the terms
	familyCount int
}

type boundKey struct {
	family   int
	constant int64
}

func newLiteralTable(system *aig.System) *literalTable {
	return &literalTable{System: system, families: map[string]int{}, latches: map[aig.Wire]*literal{}, bounds: map[boundKey]*literal{}, sums: map[string][2]aig.BitVector{}}
}

func (t *literalTable) newFamily() int {
	t.familyCount++
	return t.familyCount
}

// newCube returns the conjunction of inequalities, and of latches, which may be negated.
func (t *literalTable) newCube(latches []aig.Wire, inequalities []linear) (c cube) {
	t.Budget.ConsumeSteps(linearSteps * (len(latches) + len(inequalities)))
	for _, w := range latches {
		if t.latches[w] == nil {
			t.latches[w] = &literal{family: t.newFamily(), current: w, next: t.FindLatch(w).Next.NegateIf(w.IsNegated()), isInitial: w.IsNegated()}
		}
		c = append(c, t.latches[w])
	}
	for _, inequality := range inequalities {
		if low, _ := inequality.computeBounds(); low < 0 && len(inequality.terms) > 0 {
			c = append(c, t.internBound(inequality.reduceFactors()))
		}
	}
	slices.SortFunc(c, func(a, b *literal) int {
		if a.family != b.family {
			return a.family - b.family
		}
		return int(min(max(a.inequality.constant-b.inequality.constant, -1), 1))
	})
	return slices.CompactFunc(c, func(a, b *literal) bool { return a.family == b.family })
}

func formatTermsKey(terms []term) string {
	var key []byte
	for _, t := range terms {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(t.word.Index)), t.factor)
	}
	return string(key)
}

func (t *literalTable) internBound(inequality linear) *literal {
	terms := formatTermsKey(inequality.terms)
	if t.families[terms] == 0 {
		t.families[terms] = t.newFamily()
	}
	key := boundKey{t.families[terms], inequality.constant}
	if t.bounds[key] != nil {
		return t.bounds[key]
	}
	// A lower and an upper bound of one sum share its adders.
	isUpperBound, lowerBound := inequality.terms[0].factor < 0, inequality
	if isUpperBound {
		lowerBound = inequality.negate().addConstant(-1)
	}
	sums, limit := t.buildSums(lowerBound.terms), aig.NewConstantBits(big.NewInt(-lowerBound.constant))
	t.bounds[key] = &literal{
		family: key.family, inequality: inequality, isInitial: inequality.evaluate(getInitialValue) >= 0,
		current: t.IsAtLeast(sums[0], limit).NegateIf(isUpperBound), next: t.IsAtLeast(sums[1], limit).NegateIf(isUpperBound),
	}
	return t.bounds[key]
}

// buildSums returns the bits of the sum of terms, on this tick and on the next.
func (t *literalTable) buildSums(terms []term) [2]aig.BitVector {
	if len(terms) == 1 && terms[0].factor == 1 {
		return [2]aig.BitVector{terms[0].word.Bits, terms[0].word.NextBits}
	}
	key := formatTermsKey(terms)
	sums, exists := t.sums[key]
	if exists {
		return sums
	}
	sums = [2]aig.BitVector{{aig.False}, {aig.False}}
	last := terms[len(terms)-1]
	if len(terms) > 1 {
		sums = t.buildSums(terms[:len(terms)-1])
	}
	bounds, factor := aig.NewInterval(linear{terms: terms}.computeBounds()), aig.NewConstantBits(big.NewInt(getAbsolute(last.factor)))
	for i, bits := range []aig.BitVector{last.word.Bits, last.word.NextBits} {
		sums[i] = t.MultiplyAdd(sums[i], bits, factor, aig.NewConstant(last.factor < 0), bounds.GetBitWidth()).FitTo(bounds)
	}
	t.sums[key] = sums
	return sums
}

// getInitialValue returns the value of word when every latch is false.
func getInitialValue(word *aig.Word) (value int64) {
	for i := range 64 {
		if bit := word.Bits.GetBit(i); bit == aig.True || bit != aig.False && bit.IsNegated() {
			value |= 1 << i
		}
	}
	return value
}
