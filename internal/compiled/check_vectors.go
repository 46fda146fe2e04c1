package compiled

import "math"

//go:generate go -C ../kernels run ./checks -out ../compiled/check_vectors_amd64.s -pkg compiled

// minVectorChecks is the number of checks from which a table uses the kernel. A smaller one avoids the call.
const minVectorChecks = 8

// checkVector is four checks. A lane with no terms is unused. internal/kernels/checks repeats this layout.
type checkVector struct {
	// A check fails if its register's difference from low, which wraps around, is over maximum. Both
	// are shifted by 2^63, since AVX2 compares only signed integers.
	low, maximum [4]int64
	terms        [4]uint64 // those that a failure rules out
	registers    [4]int32
}

func newCheckVectors(checks []literalCheck) []checkVector {
	vectors := make([]checkVector, (len(checks)+3)/4)
	for i, c := range checks {
		v, lane := &vectors[i/4], i%4
		v.low[lane], v.maximum[lane] = c.low^math.MinInt64, int64(c.width)^math.MinInt64
		v.terms[lane], v.registers[lane] = ^c.keepMask, int32(c.reg)
	}
	return vectors
}
