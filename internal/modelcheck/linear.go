package modelcheck

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/fixed"
)

// maxMagnitude bounds the values of a linear form, so that the sum of two does not overflow.
const maxMagnitude = 1 << 56

// linear is a linear form over words. As an inequality, it says that the form is not negative.
type linear struct {
	constant int64
	terms    []term // in the order of their words
	// hasOverflowed marks a form whose values could exceed maxMagnitude. Its other fields are then meaningless.
	hasOverflowed bool
}

type term struct {
	factor int64
	word   *aig.Word
}

func newWordForm(word *aig.Word) linear { return linear{terms: []term{{1, word}}} }

func (f linear) addConstant(constant int64) linear {
	f.constant += constant
	return f
}

func (f linear) negate() linear { return linear{}.addMultiple(-1, f) }

func getAbsolute(v int64) int64 { return max(v, -v) }

// computeMagnitude returns an upper bound of the absolute values of f and of its factors.
func (f linear) computeMagnitude() int64 {
	magnitude := getAbsolute(f.constant)
	for _, t := range f.terms {
		magnitude += getAbsolute(t.factor) * max(-t.word.Min, t.word.Max, 1)
	}
	return magnitude
}

// addMultiple returns f + factor × other.
func (f linear) addMultiple(factor int64, other linear) linear {
	if f.hasOverflowed || other.hasOverflowed || f.computeMagnitude()+fixed.Mul(getAbsolute(factor), other.computeMagnitude()) > maxMagnitude {
		return linear{hasOverflowed: true}
	}
	sum := linear{constant: f.constant + factor*other.constant, terms: slices.Clone(f.terms)}
	for _, t := range other.terms {
		index, exists := slices.BinarySearchFunc(sum.terms, t, func(a, b term) int { return a.word.Index - b.word.Index })
		if !exists {
			sum.terms = slices.Insert(sum.terms, index, term{0, t.word})
		}
		sum.terms[index].factor += factor * t.factor
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(t term) bool { return t.factor == 0 })
	return sum
}

// getFactor returns the factor of word in f.
func (f linear) getFactor(word *aig.Word) int64 {
	for _, t := range f.terms {
		if t.word == word {
			return t.factor
		}
	}
	return 0
}

// substitute returns f with replacement in place of word.
func (f linear) substitute(word *aig.Word, replacement linear) linear {
	factor := f.getFactor(word)
	if factor == 0 {
		return f
	}
	return f.addMultiple(-factor, newWordForm(word)).addMultiple(factor, replacement)
}

func (f linear) evaluate(getValue func(*aig.Word) int64) int64 {
	value := f.constant
	for _, t := range f.terms {
		value += t.factor * getValue(t.word)
	}
	return value
}

func (f linear) readsState() bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return t.word.IsState() })
}

// computeBounds returns the lowest and the highest value of f.
func (f linear) computeBounds() (low, high int64) {
	low, high = f.constant, f.constant
	for _, t := range f.terms {
		low += min(t.factor*t.word.Min, t.factor*t.word.Max)
		high += max(t.factor*t.word.Min, t.factor*t.word.Max)
	}
	return low, high
}

// reduceFactors returns an equivalent inequality whose factors have no common divisor. f must have a term.
func (f linear) reduceFactors() linear {
	divisor := int64(0)
	for _, t := range f.terms {
		for remainder := getAbsolute(t.factor); remainder != 0; {
			divisor, remainder = remainder, divisor%remainder
		}
	}
	normalized := linear{constant: f.constant / divisor}
	if f.constant%divisor < 0 {
		normalized.constant--
	}
	for _, t := range f.terms {
		normalized.terms = append(normalized.terms, term{t.factor / divisor, t.word})
	}
	return normalized
}
