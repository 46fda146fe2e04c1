package fixed

import "math/bits"

// Nat is a natural logarithm, with 32 bits after the point.
type Nat int64

// OneNat is the logarithm of e, and Ln2 that of two.
const (
	OneNat Nat = 1 << 32
	Ln2    Nat = ln2Wide >> 32

	ln2Wide = 0xB17217F7D1CF79AC // with 64 bits after the point
)

// Ln returns the natural logarithm of n, which must be positive. The result is identical on every CPU.
func Ln(n int64) Nat {
	log2 := bits.Len64(uint64(n)) - 1
	// With n = m * 2^whole and z = (m-1)/(m+1), which is under 1/3, ln m = 2 (z + z³/3 + z⁵/5 + …).
	power := uint64(1) << log2
	z, _ := bits.Div64(uint64(n)-power, 0, uint64(n)+power)
	squared, _ := bits.Mul64(z, z)
	var seriesTail uint64
	for _, coefficient := range &oddReciprocals {
		seriesTail, _ = bits.Mul64(seriesTail+coefficient, squared)
	}
	seriesTail, _ = bits.Mul64(seriesTail, z)
	return Nat((uint64(log2)*(ln2Wide>>8) + (z+seriesTail)>>7) >> 24)
}

const maxFraction = 1<<64 - 1

var oddReciprocals = [...]uint64{
	maxFraction / 19, maxFraction / 17, maxFraction / 15, maxFraction / 13, maxFraction / 11, maxFraction / 9, maxFraction / 7, maxFraction / 5, maxFraction / 3,
}
