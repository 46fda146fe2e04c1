package core

import (
	"github.com/bridle/bridle/internal/fixed"
)

// Bounds returns the result range of op for operands of types a and b.
func Bounds(op Op, a, b Type) (low, high int64) {
	switch op {
	case Add:
		return a.Min + b.Min, a.Max + b.Max
	case Sub:
		return a.Min - b.Max, a.Max - b.Min
	case Min:
		return min(a.Min, b.Min), min(a.Max, b.Max)
	case Max:
		return max(a.Min, b.Min), max(a.Max, b.Max)
	case Mul:
		w, x, y, z := fixed.Mul(a.Min, b.Min), fixed.Mul(a.Min, b.Max), fixed.Mul(a.Max, b.Min), fixed.Mul(a.Max, b.Max)
		return min(w, x, y, z), max(w, x, y, z)
	case Mod:
		return computeRemainderBounds(a, b)
	default:
		return ComputeQuotientBounds(a, b)
	}
}

// ComputeQuotientBounds returns the range of a / b. The extremes occur at the bounds of b, or at a divisor of -1 or 1.
func ComputeQuotientBounds(a, b Type) (low, high int64) {
	if b.Min == 0 && b.Max == 0 {
		return 0, 0
	}
	low, high = fixed.Limit, -fixed.Limit
	for _, divisor := range []int64{b.Min, -1, 1, b.Max} {
		if divisor != 0 && b.Holds(divisor) {
			x, y := a.Min/divisor, a.Max/divisor
			low, high = min(low, x, y), max(high, x, y)
		}
	}
	return low, high
}

func computeRemainderBounds(a, b Type) (low, high int64) {
	if a.Min == a.Max && b.Min == b.Max && b.Min != 0 {
		remainder := FloorMod(a.Min, b.Min)
		return remainder, remainder
	}
	low, high = min(b.Min+1, 0), max(b.Max-1, 0)
	if a.Min >= 0 {
		high = min(high, a.Max)
	}
	return low, high
}
