// Package facts implements the first stage of a tick. It validates readings on
// input, and builds the situation report from those that are still fresh.
package facts

import (
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

type (
	// Fact is a declared fact.
	Fact = core.Fact
	// Field is a fact's name and type, or those of a field of its objects.
	Field = core.Field
)

// Cause is why a value is unknown. Recordings store these numbers.
type Cause uint8

// The causes. A trailing comment names the detail that the unknown value stores.
const (
	NotGiven Cause = iota
	Stale          // the age of the last reading
	Null
	NotANumber
	WrongType
	OutOfRange // the reading
	Overfull   // the number of objects
	Unreadable // a message that could have carried the fact could not be read
	// Overwritten is the cause of a boolean that changed and changed back between two ticks.
	Overwritten
	// TooPrecise is the cause of a number that crosses a threshold whichever way it is rounded.
	TooPrecise
	// Conflicting is the cause of a fact, or a field, that one message gives twice with different values.
	Conflicting
)

// An unknown value has three bits for its cause, then its detail. The causes from Unreadable on share
// one code, and are distinguished by the lowest bits of the detail.
const (
	detailBits   = 59
	maxDetail    = 1<<(detailBits-1) - 1
	subcauseBits = 3
)

// Unknown returns the unknown value that encodes cause.
func Unknown(cause Cause) int64 { return unknown(cause, 0) }

func unknown(cause Cause, detail int64) int64 {
	if cause >= Unreadable {
		cause, detail = Unreadable, detail<<subcauseBits|int64(cause-Unreadable)
	}
	return core.Unknown | int64(cause)<<detailBits | min(max(detail, -maxDetail), maxDetail)&(1<<detailBits-1)
}

// CauseOf returns the cause of an unknown value.
func CauseOf(v int64) Cause {
	cause := Cause(v >> detailBits & 7)
	if cause == Unreadable {
		cause += Cause(v & (1<<subcauseBits - 1))
	}
	return cause
}

func detailOf(v int64) int64 {
	detail := v << (64 - detailBits) >> (64 - detailBits)
	if CauseOf(v) >= Unreadable {
		return detail >> subcauseBits
	}
	return detail
}

// FromFixed validates v, which already has the scale of f, against the range of f.
func FromFixed(f *Field, v int64) int64 {
	switch {
	case f.Type.Holds(v):
		return v
	case v > f.Type.Max && f.OrMore:
		return f.Type.Max
	case v < f.Type.Min && f.OrLess:
		return f.Type.Min
	}
	return unknown(OutOfRange, v)
}

// FromInt converts the integer v to a value of f. Like FromText, it keeps an id for the life of the policy: see Readings.FromID.
func FromInt(f *Field, v int64) int64 {
	switch {
	case f.Type.Kind == core.Member:
		return fromMemberNumber(f.Type.Enum, v, true)
	case f.Type.Kind == core.ID:
		return f.Type.IDs.Intern(ids.FromInt(v))
	case f.Type.Kind != core.Number:
		return Unknown(WrongType)
	case f.Type.Scale > 0:
		v = fixed.Rescale(max(v, -fixed.Limit-1), 0, f.Type.Scale)
	}
	return FromFixed(f, v)
}

// FromFloat converts reading to the nearest value of f that crosses none of the field's thresholds.
func FromFloat(f *Field, reading float64) int64 {
	if f.Type.Kind == core.ID {
		return convertFloatToID(reading)
	} else if f.Type.Kind != core.Number {
		var text [32]byte
		return FromNumeral(f, strconv.AppendFloat(text[:0], reading, 'e', -1, 64))
	}
	if v, ok := roundFloat(f, reading, fixed.Float64Error); ok {
		return v
	}
	if parsed, ok := fixed.ParseFloat(reading, f.Type.Scale); ok {
		return roundToField(f, parsed)
	}
	return Unknown(NotANumber)
}

// fromFloat32 rounds the shortest decimal representation of reading, so float32(0.15) rounds like the decimal 0.15.
func fromFloat32(f *Field, reading float32) int64 {
	if v, ok := roundFloat(f, float64(reading), fixed.Float32Error); ok {
		return v
	}
	var text [24]byte
	return FromNumeral(f, strconv.AppendFloat(text[:0], float64(reading), 'e', -1, 32))
}

// roundFloat converts reading, unless its result could depend on digits within relativeError.
func roundFloat(f *Field, reading, relativeError float64) (v int64, ok bool) {
	if f.Subdivisions == 0 {
		v, ok = f.Thresholds.RoundFloat(reading, f.Type.Scale, relativeError)
		return FromFixed(f, v), ok
	}
	if floor, step, ok := fixed.FindFloatStep(reading, f.Type.Scale, relativeError, f.Subdivisions); ok {
		return deferRounding(f, floor, step), adjoinsRange(f, floor)
	}
	v, distance := fixed.FindNearest(reading, f.Type.Scale, relativeError)
	return FromFixed(f, v), distance < fixed.FloatNoise
}

// adjoinsRange reports whether floor or floor+1 is in the range of f.
func adjoinsRange(f *Field, floor int64) bool { return f.Type.Min-1 <= floor && floor <= f.Type.Max }

func deferRounding(f *Field, floor, step int64) int64 {
	if !f.CanHoldUnrounded() {
		return Unknown(TooPrecise)
	}
	return f.NewUnrounded(floor, step)
}

func roundToField(f *Field, number fixed.Parsed) int64 {
	if f.Subdivisions > 0 {
		if floor, step, ok := number.FindStep(f.Subdivisions); ok && adjoinsRange(f, floor) {
			return deferRounding(f, floor, step)
		}
	}
	v, ok := f.Thresholds.Round(number)
	floor, _ := number.Locate()
	return validateRounded(f, floor, v, ok)
}

// validateRounded returns the value of a number above floor, which was rounded to v if isRounded is true.
func validateRounded(f *Field, floor, v int64, isRounded bool) int64 {
	switch {
	case isRounded:
		return FromFixed(f, v)
	case floor >= f.Type.Max:
		return FromFixed(f, max(floor, f.Type.Max+1))
	case floor < f.Type.Min:
		return FromFixed(f, min(floor+1, f.Type.Min-1))
	}
	return Unknown(TooPrecise)
}

// FromNumeral parses text as a number, and rounds it as FromFloat does. It accepts NaN and the infinities.
func FromNumeral[Text string | []byte](f *Field, text Text) int64 {
	switch parsed, ok := fixed.Parse(text, f.Type.Scale); {
	case f.Type.Kind == core.ID:
		return internID(f, text)
	case f.Type.Kind == core.Member && ok:
		return fromMemberNumber(f.Type.Enum, parsed.Cut, parsed.IsExact())
	case f.Type.Kind != core.Number:
		return Unknown(WrongType)
	case ok:
		return roundToField(f, parsed)
	}
	switch strings.TrimPrefix(strings.ToLower(string(text)), "+") {
	case "nan", "-nan":
		return Unknown(NotANumber)
	case "inf", "infinity":
		return FromFixed(f, fixed.Limit+1)
	case "-inf", "-infinity":
		return FromFixed(f, -fixed.Limit-1)
	}
	return Unknown(WrongType)
}

// FromBool converts the boolean v to a value of f.
func FromBool(f *Field, v bool) int64 {
	if f.Type.Kind != core.Bool {
		return Unknown(WrongType)
	}
	return core.Truth(v)
}

// FromText parses text, such as a CSV cell, as a value of f of any type.
func FromText(f *Field, text string) int64 {
	switch f.Type.Kind {
	case core.Number, core.ID:
		return FromNumeral(f, text)
	case core.Member:
		return FromMember(f, text)
	default:
	}
	switch strings.ToLower(text) {
	case "true", "yes", "1":
		return 1
	case "false", "no", "0":
		return 0
	}
	return Unknown(WrongType)
}
