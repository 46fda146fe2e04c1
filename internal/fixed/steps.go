package fixed

import "math"

// A step locates a number between two neighbouring values, more coarsely than a position. With stepCount steps, which is even,
// an even step is exactly step/stepCount above the lower value, and an odd one is anywhere between the two even ones beside it.

// FindStep returns the value below p, and the step above it. It fails if p is a value, to within noise.
func (p Parsed) FindStep(stepCount int64) (floor, step int64, ok bool) {
	floor, position := p.Locate()
	width := fullCell / (stepCount / 2)
	step = position / width * 2
	if position%width != 0 {
		step++
	}
	return floor, step, !isNoise(position)
}

// FindFloatStep is ParseFloat followed by FindStep, for the cases that need no text: within relativeError, f is neither
// at an even step nor a value. It fails on any other.
func FindFloatStep(f float64, scale int, relativeError float64, stepCount int64) (floor, step int64, ok bool) {
	// The conversions forbid a fused multiply-add, which only some CPUs have.
	scaled, pairCount := float64(f*float64(powers[scale])), float64(stepCount/2)
	lower := math.Floor(scaled)
	fraction, maxError := scaled-lower, float64((math.Abs(scaled)+1)*relativeError)
	pairs := float64(fraction * pairCount)
	ok = math.Abs(fraction-0.5)+maxError < 0.4989 && math.Abs(pairs-math.RoundToEven(pairs)) > float64(maxError*pairCount)
	return int64(lower), 2*int64(pairs) + 1, ok
}

// RoundStep is Round for a number at step above floor. It also fails if the numbers of an odd step do not all round alike.
func (t *Thresholds) RoundStep(floor, step, stepCount int64) (v int64, ok bool) {
	switch {
	case t.Separates(floor):
	case 2*step == stepCount:
		return floor + floor&1, true
	case 2*step < stepCount:
		return floor, true
	default:
		return floor + 1, true
	}
	width, margin := fullCell/stepCount, step&1*(fullCell/stepCount-1)
	v, ok = t.roundPosition(floor, step*width-margin)
	highest, isHighestValid := t.roundPosition(floor, step*width+margin)
	return v, ok && isHighestValid && v == highest
}
