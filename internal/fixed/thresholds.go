package fixed

import (
	"math/big"
	"math/bits"
	"slices"
)

// A position locates a number between two neighbouring values of a scale: twice its fraction in units of 10^-18,
// plus one if further digits follow. Zero is the lower neighbour, and fullCell the upper one.
const (
	fractionDigits = 18
	fullCell       = 2e18
	// noiseMargin is a thousandth of the last digit. A reading that close to a value is that value.
	noiseMargin = fullCell / 1000
)

// Thresholds is a set of constants that rounding must not cross. The zero value is empty.
type Thresholds struct {
	cells []cell // ordered by floor
	// filter has bit floor%64 set for each cell, which spares most readings the search.
	filter uint64
}

// cell holds the thresholds between floor and floor+1. Each is stored as the first position on its upper side.
type cell struct{ floor, first, last int64 }

func (t *Thresholds) find(floor int64) (index int, found bool) {
	return slices.BinarySearchFunc(t.cells, floor, func(c cell, floor int64) int { return int(min(max(c.floor-floor, -1), 1)) })
}

// Add inserts a threshold, given in units of the last digit. If inclusive is true, value itself is on the upper side.
func (t *Thresholds) Add(value *big.Rat, inclusive bool) {
	whole, remainder := new(big.Int).DivMod(value.Num(), value.Denom(), new(big.Int))
	if whole.CmpAbs(big.NewInt(Limit)) > 0 {
		return
	}
	fraction, rest := new(big.Int).DivMod(remainder.Mul(remainder, big.NewInt(fullCell/2)), value.Denom(), new(big.Int))
	floor, position := whole.Int64(), 2*fraction.Int64()
	if rest.Sign() != 0 || !inclusive {
		position++
	}
	if position == 0 {
		floor, position = floor-1, fullCell
	}
	index, found := t.find(floor)
	if !found {
		t.cells = slices.Insert(t.cells, index, cell{floor, position, position})
	}
	c := &t.cells[index]
	c.first, c.last = min(c.first, position), max(c.last, position)
	t.filter |= 1 << (floor & 63)
}

// MayAdjoin is false only if no threshold lies between v-1 and v+1.
func (t *Thresholds) MayAdjoin(v int64) bool { return bits.RotateLeft64(t.filter, int(1-v))&3 != 0 }

// Separates reports whether a threshold lies between floor and floor+1.
func (t *Thresholds) Separates(floor int64) bool {
	if t.filter>>(floor&63)&1 == 0 {
		return false
	}
	_, found := t.find(floor)
	return found
}

// Round returns the nearest value to number, the even one on a tie, that is on the same side of every threshold.
// It fails if neither neighbour is.
func (t *Thresholds) Round(number Parsed) (v int64, ok bool) {
	floor, position := number.Locate()
	if isNoise(position) || !t.Separates(floor) {
		return number.Rounded(), true
	}
	return t.roundPosition(floor, position)
}

// Locate returns the greatest value that is not above p, and the position of p above it.
func (p Parsed) Locate() (floor, position int64) {
	if p.Negative && p.position != 0 {
		return p.Cut - 1, fullCell - p.position
	}
	return p.Cut, p.position
}

func isNoise(position int64) bool { return position <= noiseMargin || position >= fullCell-noiseMargin }

// roundPosition rounds a number above floor, which Separates.
func (t *Thresholds) roundPosition(floor, position int64) (v int64, ok bool) {
	index, _ := t.find(floor)
	switch c := t.cells[index]; {
	case position < c.first:
		return floor, true
	case position >= c.last:
		return floor + 1, true
	}
	return 0, false
}

// Clone returns an independent copy of t.
func (t *Thresholds) Clone() *Thresholds { return &Thresholds{slices.Clone(t.cells), t.filter} }

// HasFractions reports whether some threshold is not a value of the scale.
func (t *Thresholds) HasFractions() bool {
	isFraction := func(position int64) bool { return position != 1 && position != fullCell }
	return slices.ContainsFunc(t.cells, func(c cell) bool { return isFraction(c.first) || isFraction(c.last) })
}
