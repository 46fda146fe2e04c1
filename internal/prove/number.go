package prove

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"

	"github.com/bridle/bridle/internal/aig"
)

// number is a linear combination of atoms plus a constant, in canonical form, so that equivalent sums are equal without a search.
type number struct {
	terms    []term // in the order of their atoms
	constant *big.Int
}

type term struct {
	factor *big.Int
	*atom
}

// atom is an input, a product, a quotient, a choice or an extreme. Its bits are built only if a comparison needs them.
type atom struct {
	id int
	aig.Interval
	build   func() aig.BitVector
	bits    aig.BitVector
	isInput bool

	// candidates is set for a minimum. A maximum is encoded as the negated minimum of the negated candidates.
	candidates []candidate
	ratio      *ratio // set for a quotient
	// branches is set for a choice, whose value is that of the first included one.
	branches []candidate
	meaning  *aig.Term // in a transition system
}

type candidate struct {
	included aig.Wire
	number
}

func (a *atom) getBits() aig.BitVector {
	if a.bits == nil {
		a.bits = a.build().FitTo(a.Interval)
	}
	return a.bits
}

var zero, one, minusOne = big.NewInt(0), big.NewInt(1), big.NewInt(-1)

func constantNumber(v int64) number { return number{constant: big.NewInt(v)} }

func (a *atom) toNumber() number { return number{[]term{{one, a}}, zero} }

func (t term) isExtreme() bool { return t.candidates != nil }

func (n number) isInput() bool {
	return len(n.terms) == 1 && n.terms[0].isInput && n.constant.Sign() == 0 && n.terms[0].factor.Cmp(one) == 0
}

// isSingleAtom reports whether a number is a constant, an atom or an atom's negative.
func (n number) isSingleAtom() bool {
	return len(n.terms) == 0 || len(n.terms) == 1 && n.constant.Sign() == 0 && n.terms[0].factor.CmpAbs(one) == 0
}

func (n number) scaleBy(factor *big.Int) number {
	product := number{constant: new(big.Int).Mul(n.constant, factor)}
	for i := 0; factor.Sign() != 0 && i < len(n.terms); i++ {
		product.terms = append(product.terms, term{new(big.Int).Mul(n.terms[i].factor, factor), n.terms[i].atom})
	}
	return product
}

func sumNumbers(addends ...number) number {
	var all []term
	total := number{constant: new(big.Int)}
	for _, n := range addends {
		all = append(all, n.terms...)
		total.constant.Add(total.constant, n.constant)
	}
	slices.SortFunc(all, func(a, b term) int { return cmp.Compare(a.id, b.id) })
	total.terms = all[:0]
	for i := 0; i < len(all); i++ {
		t := all[i]
		for ; i+1 < len(all) && all[i+1].atom == t.atom; i++ {
			t.factor = new(big.Int).Add(t.factor, all[i+1].factor)
		}
		if t.factor.Sign() != 0 {
			total.terms = append(total.terms, t)
		}
	}
	return total
}

func (n number) plus(other number) number  { return sumNumbers(n, other) }
func (n number) negated() number           { return n.scaleBy(minusOne) }
func (n number) minus(other number) number { return n.plus(other.negated()) }

func (n number) computeBounds() aig.Interval {
	bounds := aig.Interval{Low: new(big.Int).Set(n.constant), High: new(big.Int).Set(n.constant)}
	var product big.Int
	for _, t := range n.terms {
		low, high := t.Low, t.High
		if t.factor.Sign() < 0 {
			low, high = high, low
		}
		bounds.Low.Add(bounds.Low, product.Mul(low, t.factor))
		bounds.High.Add(bounds.High, product.Mul(high, t.factor))
	}
	return bounds
}

// formatKey returns a string that is equal for equal numbers.
func (n number) formatKey() string {
	text := appendHex(make([]byte, 0, 64), n.constant)
	for _, t := range n.terms {
		text = appendHex(append(strconv.AppendInt(append(text, ','), int64(t.id), 16), '*'), t.factor)
	}
	return string(text)
}

func appendHex(text []byte, n *big.Int) []byte {
	if n.IsInt64() {
		return strconv.AppendInt(text, n.Int64(), 16)
	}
	return n.Append(text, 16)
}

// computeCommonFactor returns the greatest factor common to some values and all of a number's terms. It has the first term's sign.
func (n number) computeCommonFactor(others ...*big.Int) *big.Int {
	common := new(big.Int)
	for _, t := range n.terms {
		common.GCD(nil, nil, common, t.factor)
	}
	for _, other := range others {
		common.GCD(nil, nil, common, other)
	}
	if len(n.terms) > 0 && n.terms[0].factor.Sign() < 0 {
		common.Neg(common)
	}
	return common
}

// divideExactly divides the constant and each factor of n by common.
func (n number) divideExactly(common *big.Int) number {
	quotient := number{constant: new(big.Int).Quo(n.constant, common)}
	for _, t := range n.terms {
		quotient.terms = append(quotient.terms, term{new(big.Int).Quo(t.factor, common), t.atom})
	}
	return quotient
}

func computeHull(values ...*big.Int) aig.Interval {
	return aig.Interval{Low: slices.MinFunc(values, (*big.Int).Cmp), High: slices.MaxFunc(values, (*big.Int).Cmp)}
}
