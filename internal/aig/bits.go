package aig

import (
	"math/big"
	"slices"
)

// BitVector is a number in two's complement, lowest bit first. The last bit is the sign, which extends to all higher bits.
type BitVector []Wire

// GetBit returns the bit with the weight 2^i.
func (w BitVector) GetBit(i int) Wire { return w[min(i, len(w)-1)] }

// GetSignBit returns the condition that w is negative.
func (w BitVector) GetSignBit() Wire { return w[len(w)-1] }

// Interval is an inclusive range of integers.
type Interval struct{ Low, High *big.Int }

// NewInterval returns the interval from low to high.
func NewInterval(low, high int64) Interval { return Interval{big.NewInt(low), big.NewInt(high)} }

// GetBitWidth returns the number of bits, with the sign, that hold every value of r.
func (r Interval) GetBitWidth() int {
	countBits := func(n *big.Int) int {
		if n.Sign() < 0 {
			n = new(big.Int).Not(n)
		}
		return n.BitLen()
	}
	return max(countBits(r.Low), countBits(r.High)) + 1
}

// FitTo truncates or sign-extends w to the width of bounds.
func (w BitVector) FitTo(bounds Interval) BitVector {
	fitted := make(BitVector, bounds.GetBitWidth())
	for i := range fitted {
		fitted[i] = w.GetBit(i)
	}
	if bounds.Low.Sign() >= 0 || bounds.High.Sign() < 0 {
		fitted[len(fitted)-1] = NewConstant(bounds.High.Sign() < 0)
	}
	return fitted
}

// NewConstantBits returns the bits of n.
func NewConstantBits(n *big.Int) BitVector {
	vector := make(BitVector, Interval{n, n}.GetBitWidth())
	for i := range vector {
		vector[i] = NewConstant(n.Bit(i) == 1)
	}
	return vector
}

// Add returns a + b, or a - b if subtract is true, truncated to width bits.
func (c *Circuit) Add(a, b BitVector, subtract Wire, width int) BitVector {
	sum, carry := make(BitVector, width), subtract
	for i := range sum {
		x, y := a.GetBit(i), c.Xor(b.GetBit(i), subtract)
		halfSum := c.Xor(x, y)
		sum[i], carry = c.Xor(halfSum, carry), c.Or(c.And(x, y), c.And(halfSum, carry))
	}
	return sum
}

// MultiplyAdd returns sum ± a × b, truncated to width bits.
func (c *Circuit) MultiplyAdd(sum, a, b BitVector, subtract Wire, width int) BitVector {
	for shift, multiplierBit := range b[:min(len(b), width)] {
		if multiplierBit == False {
			continue
		}
		row := slices.Repeat(BitVector{False}, shift)
		for _, bit := range a {
			row = append(row, c.And(bit, multiplierBit))
		}
		// The sign bit has a negative weight.
		sum = c.Add(sum, row, c.Xor(subtract, NewConstant(shift == len(b)-1)), width)
	}
	return sum
}

func (c *Circuit) negateIf(vector BitVector, negate Wire) BitVector {
	return c.Add(BitVector{False}, vector, negate, len(vector)+1)
}

// BuildAbsolute returns the magnitude of vector.
func (c *Circuit) BuildAbsolute(vector BitVector) BitVector {
	m := c.negateIf(vector, vector.GetSignBit())
	m[len(m)-1] = False
	return m
}

// SelectBits returns then if condition is true, and else otherwise.
func (c *Circuit) SelectBits(condition Wire, then, otherwise BitVector) BitVector {
	chosen := make(BitVector, max(len(then), len(otherwise)))
	for i := range chosen {
		chosen[i] = c.SelectWire(condition, then.GetBit(i), otherwise.GetBit(i))
	}
	return chosen
}

// Divide rounds toward zero, by long division.
func (c *Circuit) Divide(a, b BitVector) BitVector {
	dividend, divisor := c.BuildAbsolute(a), c.BuildAbsolute(b)
	quotient, remainder := make(BitVector, len(dividend)), BitVector{False}
	for i, bit := range slices.Backward(dividend) {
		remainder = append(BitVector{bit}, remainder...)
		reduced := c.Add(remainder, divisor, True, max(len(remainder), len(divisor))+1)
		quotient[i] = reduced.GetSignBit().Not()
		remainder = c.SelectBits(quotient[i], reduced, remainder)[:min(len(remainder), len(divisor))]
		remainder[len(remainder)-1] = False
	}
	return c.negateIf(append(quotient, False), c.Xor(a.GetSignBit(), b.GetSignBit()))
}

// IsAtLeast is a >= b.
func (c *Circuit) IsAtLeast(a, b BitVector) Wire {
	result, width := True, max(len(a), len(b))
	for i := range width {
		x, y := a.GetBit(i), b.GetBit(i)
		if i == width-1 {
			x, y = y, x
		}
		switch y {
		case True:
			result = c.And(x, result)
		case False:
			result = c.Or(x, result)
		default:
			result = c.SelectWire(c.Xor(x, y), x, result)
		}
	}
	return result
}

// ReadBits returns the value of vector in the last solution.
func (c *Circuit) ReadBits(vector BitVector) (v int64) {
	for i := range 64 {
		if c.ReadWire(vector.GetBit(i)) {
			v |= 1 << i
		}
	}
	return v
}
