// Package fixed converts between text, floats and fixed-point numbers. A
// number with scale s is stored as an integer count of 10^-s.
package fixed

import (
	"math/bits"
	"strconv"
)

const (
	// Limit bounds every magnitude, so that a difference never overflows.
	Limit = 1<<61 - 1
	// MaxScale is the maximum number of digits after the point.
	MaxScale = 18
)

var powers = func() (p [MaxScale + 1]int64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1] * 10
	}
	return p
}()

// Unit returns 10^scale, the representation of 1.
func Unit(scale int) int64 { return powers[scale] }

// Mul returns a × b. It saturates at ±(Limit+1).
func Mul(a, b int64) int64 {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	if high != 0 || low > Limit {
		low = Limit + 1
	}
	if (a < 0) != (b < 0) {
		return -int64(low)
	}
	return int64(low)
}

// Rescale converts v from one scale to another, and rounds toward zero.
func Rescale(v int64, from, to int) int64 {
	if to >= from {
		return Mul(v, powers[to-from])
	}
	return v / powers[from-to]
}

// Append appends v to text, with scale digits after the point.
func Append(text []byte, v int64, scale int) []byte {
	if scale == 0 {
		return strconv.AppendInt(text, v, 10)
	}
	if v < 0 {
		text, v = append(text, '-'), -v
	}
	text = strconv.AppendInt(text, v/powers[scale], 10)
	point := len(text)
	// Adding one unit keeps the leading zeros, and the point overwrites its digit.
	text = strconv.AppendInt(text, v%powers[scale]+powers[scale], 10)
	text[point] = '.'
	return text
}

// Format is Append for a string.
func Format(v int64, scale int) string { return string(Append(nil, v, scale)) }
