// Package ids stores the values of the type id in slots. An id is any signed or unsigned 64-bit integer, which is more
// than a slot holds, so a slot holds a code. An id from -2^60 to 2^60-1 is its own code, and a Table assigns the others.
package ids

import (
	"math"
	"strconv"
)

// ID is an integer from -2^63 to 2^64-1.
type ID struct {
	Bits       uint64 // in two's complement, if it is negative
	IsNegative bool
}

// MaxExactFloat bounds the integers that a float64 cannot have been rounded to.
const MaxExactFloat = 1<<53 - 1

// FromInt returns the id with the value v.
func FromInt(v int64) ID { return ID{uint64(v), v < 0} }

// FromUint returns the id with the value v.
func FromUint(v uint64) ID { return ID{Bits: v} }

// Parse reads decimal digits with an optional sign. It refuses what may have passed through a float and lost digits:
// an exponent, and a fraction of zeros above MaxExactFloat.
func Parse[Text string | []byte](text Text) (id ID, ok bool) {
	isNegative := len(text) > 0 && text[0] == '-'
	if isNegative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	var magnitude uint64
	end := 0
	for ; end < len(text) && text[end] != '.'; end++ {
		digit := uint64(text[end] - '0')
		if digit > 9 || magnitude > (math.MaxUint64-digit)/10 {
			return id, false
		}
		magnitude = magnitude*10 + digit
	}
	for i := end + 1; i < len(text); i++ {
		if text[i] != '0' {
			return id, false
		}
	}
	if end == 0 || end < len(text) && magnitude > MaxExactFloat || isNegative && magnitude > 1<<63 {
		return id, false
	}
	if isNegative {
		return ID{-magnitude, magnitude != 0}, true
	}
	return ID{Bits: magnitude}, true
}

// Append appends the decimal form of id to text.
func (id ID) Append(text []byte) []byte {
	if id.IsNegative {
		return strconv.AppendInt(text, int64(id.Bits), 10)
	}
	return strconv.AppendUint(text, id.Bits, 10)
}

func (id ID) String() string { return string(id.Append(nil)) }
