package prove

import (
	"math/big"
	"strconv"

	"github.com/bridle/bridle/internal/aig"
)

// maxWordBits bounds the integers whose meaning the model checker is told. It treats a wider one as plain bits.
const maxWordBits = 44

// toSum returns n in the model checker's terms. isExact is false if a value is too wide for those.
func (m *arithmetic) toSum(n number) (sum aig.Sum, isExact bool) {
	if n.constant.BitLen() > maxWordBits {
		return sum, false
	}
	sum.Constant = n.constant.Int64()
	for _, t := range n.terms {
		if t.factor.BitLen()+t.GetBitWidth() > maxWordBits {
			return sum, false
		}
		sum.Addends = append(sum.Addends, aig.Addend{Factor: t.factor.Int64(), Term: m.toTerm(t.atom)})
	}
	return sum, true
}

func (m *arithmetic) toTerm(a *atom) *aig.Term {
	if a.meaning != nil {
		return a.meaning
	}
	branches := a.branches
	if branches == nil {
		branches = a.candidates
	}
	a.meaning = &aig.Term{IsMinimum: a.branches == nil}
	for _, branch := range branches {
		sum, isExact := m.toSum(branch.number)
		if !isExact {
			a.meaning.Cases = nil
			break
		}
		a.meaning.Cases = append(a.meaning.Cases, aig.Case{When: branch.included, Value: sum})
	}
	if a.meaning.Cases == nil {
		a.meaning.Bits = a.getBits()
	}
	return a.meaning
}

// describeComparison tells the model checker, if there is one, that output is n ≥ 0, or n = 0. It returns output.
func (m *arithmetic) describeComparison(output aig.Wire, n number, isEquality bool) aig.Wire {
	if m.system == nil {
		return output
	}
	if sum, isExact := m.toSum(n); isExact {
		m.system.AddComparison(aig.Comparison{Output: output, Sum: sum, IsEquality: isEquality})
	}
	return output
}

// newVariableFrom returns a new input with any value from low to high. If no query depends on its bits, it is defaultValue.
func (m *arithmetic) newVariableFrom(low, high, defaultValue int64) number {
	if low == high {
		return constantNumber(low)
	}
	bounds := aig.NewInterval(low, high)
	bits := aig.NewConstantBits(big.NewInt(defaultValue)).FitTo(bounds)
	for i, bit := range bits {
		if i < len(bits)-1 || low < 0 && high >= 0 {
			bits[i] = m.Xor(m.NewInput(), bit)
		}
	}
	m.Constrain(bits, m.And(m.IsAtLeast(bits, aig.NewConstantBits(bounds.Low)), m.IsAtLeast(bits, aig.NewConstantBits(new(big.Int).Add(bounds.High, one))).Not()))
	result := m.internAtom(strconv.Itoa(len(m.atoms)), bounds, nil)
	result.bits, result.isInput = bits, true
	if m.system != nil && len(bits) < maxWordBits {
		result.meaning = &aig.Term{Word: m.system.AddWord(bits, low, high)}
	}
	return result.toNumber()
}

// findWord returns the word of a number from newVariableFrom, or nil if it has none.
func findWord(n number) *aig.Word {
	if len(n.terms) == 0 || n.terms[0].meaning == nil {
		return nil
	}
	return n.terms[0].meaning.Word
}
