package fixed

import (
	"math"
	"strconv"
)

// ParseFloat is Parse for the shortest text of f, so that a host gets the same reading through Go and through JSON.
// It fails on NaN.
func ParseFloat(f float64, scale int) (number Parsed, ok bool) {
	if math.IsInf(f, 0) {
		f = math.Copysign(math.MaxFloat64, f)
	}
	var text [32]byte
	return Parse(strconv.AppendFloat(text[:0], f, 'e', -1, 64), scale)
}

// The relative errors of a float32 and a float64 against their shortest texts, with a margin for scaling.
const (
	Float32Error = 1.0 / (1 << 23)
	Float64Error = 1.0 / (1 << 50)
)

// RoundFloat is ParseFloat followed by Round, for the cases that need no text: within relativeError, f is not at
// a tie, and either is a value of the scale or has no threshold beside it. It fails on any other.
func (t *Thresholds) RoundFloat(f float64, scale int, relativeError float64) (v int64, ok bool) {
	v, distance := FindNearest(f, scale, relativeError)
	return v, distance < FloatNoise || distance < 0.499 && !t.Separates(v-1) && !t.Separates(v)
}

// FloatNoise is a distance from a value, in units of its last digit, within which a float is certainly that value.
const FloatNoise = 0.0009

// FindNearest returns the value of scale that is nearest to f, and a bound on its distance, in units of the last digit.
func FindNearest(f float64, scale int, relativeError float64) (v int64, distance float64) {
	// The conversions forbid a fused multiply-add, which only some CPUs have.
	scaled := float64(f * float64(powers[scale]))
	nearest := math.RoundToEven(scaled)
	return int64(nearest), math.Abs(scaled-nearest) + float64(math.Abs(scaled)*relativeError)
}

// ToFloat returns the float64 nearest to v at scale.
func ToFloat(v int64, scale int) float64 { return float64(v) / float64(powers[scale]) }
