package mapping

import (
	"errors"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/fixed"
)

// stampScales gives the unit of each member of a time, in the spellings of ROS 2, ROS 1 and Protocol Buffers.
var stampScales = map[string]int{"sec": 0, "secs": 0, "seconds": 0, "nanosec": 9, "nsec": 9, "nsecs": 9, "nanos": 9}

var errNotStamp = errors.New("not a stamp")

// ParseStamp returns the seconds of a JSON object such as {"sec": 1, "nanosec": 500}. ok is false for any other object.
func ParseStamp(object []byte) (seconds fixed.Decimal, ok bool) {
	isGiven := map[int]bool{}
	err := jsonparser.ObjectEach(object, func(key, value []byte, _ jsonparser.ValueType, _ int) error {
		scale, isKnown := stampScales[string(key)]
		if !isKnown || isGiven[scale] {
			return errNotStamp
		}
		number, isNumber := fixed.ParseDecimal(string(value))
		if !isNumber {
			return errNotStamp
		}
		seconds, isGiven[scale] = seconds.Add(number.Mul(fixed.NewDecimal(1, scale))), true
		return nil
	})
	return seconds, err == nil && isGiven[0]
}
