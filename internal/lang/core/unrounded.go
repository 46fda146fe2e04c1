package core

import (
	"github.com/bridle/bridle/internal/fixed"
)

// unroundedFlag marks a reading that lies between two values of a field with Subdivisions. It is rounded only when a tick
// takes it, since that depends on the agent's params. The other bits are its ordinal. No report holds such a value.
const unroundedFlag = 1 << 62

// IsUnrounded reports whether the reading v came from NewUnrounded.
func IsUnrounded(v int64) bool { return v >= unroundedFlag }

// NewUnrounded returns the reading at step/Subdivisions above floor. An even step is exact, and an odd one stands for all
// that lies between its neighbours. floor is from one below the range of f to its maximum.
func (f *Field) NewUnrounded(floor, step int64) int64 {
	return unroundedFlag | ((floor-f.Type.Min+1)*f.Subdivisions + step)
}

// CanHoldUnrounded is false if the range of f is too wide for NewUnrounded.
func (f *Field) CanHoldUnrounded() bool {
	return f.Subdivisions > 0 && fixed.Mul(f.Type.Max-f.Type.Min+2, f.Subdivisions) <= fixed.Limit
}

// SplitUnrounded is the inverse of NewUnrounded.
func (f *Field) SplitUnrounded(v int64) (floor, step int64) {
	ordinal := v &^ unroundedFlag
	return ordinal/f.Subdivisions + f.Type.Min - 1, ordinal % f.Subdivisions
}

// AcceptsReading reports whether v is in the range of f, or is a valid result of NewUnrounded.
func (f *Field) AcceptsReading(v int64) bool {
	return f.Type.Holds(v) || IsUnrounded(v) && f.CanHoldUnrounded() && v&^unroundedFlag < (f.Type.Max-f.Type.Min+2)*f.Subdivisions
}

// GetOrdinal returns a number that orders the known readings of f, whether they are rounded or not.
func (f *Field) GetOrdinal(v int64) int64 {
	switch {
	case !f.CanHoldUnrounded():
		return v
	case IsUnrounded(v):
		return v &^ unroundedFlag
	}
	return (v - f.Type.Min + 1) * f.Subdivisions
}
