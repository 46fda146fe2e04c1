package facts

import (
	"math"
	"unsafe"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// convertFloats converts the count floats at from to values of field at to, and reports whether all are known.
// Its loop handles a reading that is in range and has no tie or threshold beside it, and calls convert for any other.
func convertFloats[Float float32 | float64](field *Field, to, from unsafe.Pointer, count int, relativeError float64, convert func(*Field, Float) int64) bool {
	// Adding this to a float64 of a smaller magnitude than 2^51 rounds it, and leaves the integer in the low bits.
	const roundingBias = 3 << 51
	readings, values := unsafe.Slice((*Float)(from), count), unsafe.Slice((*int64)(to), count)
	unit, allowed, thresholds := float64(fixed.Unit(field.Type.Scale)), rangeOf(field.Type), &field.Thresholds
	// The margin is negative for a range that is too wide for roundingBias.
	margin := 0.499 - float64(float64(max(field.Type.Max, -field.Type.Min))*relativeError)
	if field.Subdivisions > 0 {
		margin -= 0.499 - fixed.FloatNoise
	}
	for i, reading := range readings {
		scaled := float64(float64(reading) * unit) // the conversion forbids a fused multiply-add
		biased := scaled + roundingBias
		v := int64(math.Float64bits(biased) - math.Float64bits(roundingBias))
		if !(math.Abs(scaled-(biased-roundingBias)) < margin) || !allowed.contains(v) || thresholds.MayAdjoin(v) {
			v = convert(field, reading)
			if !core.Known(v) {
				return false
			}
		}
		values[i] = v
	}
	return true
}
