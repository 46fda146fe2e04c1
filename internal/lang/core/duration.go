package core

import (
	"math/big"
	"strconv"
	"time"
)

// TimeUnits holds the units that may follow a number in a policy.
var TimeUnits = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "min": time.Minute}

// CountTicks returns the number of periods in amount units, rounded up. It returns false if amount is not a
// decimal numeral without a sign, or if the result exceeds MaxTicks.
func CountTicks(amount string, unit, period time.Duration) (int64, bool) {
	const maxLength = 40
	if amount == "" || len(amount) > maxLength {
		return 0, false
	}
	for _, character := range amount {
		if character != '.' && (character < '0' || character > '9') {
			return 0, false
		}
	}
	value, ok := new(big.Rat).SetString(amount)
	if !ok {
		return 0, false
	}
	value.Mul(value, big.NewRat(int64(unit), int64(period)))
	ticks, remainder := new(big.Int).QuoRem(value.Num(), value.Denom(), new(big.Int))
	ticks.Add(ticks, big.NewInt(int64(remainder.Sign())))
	return ticks.Int64(), ticks.Cmp(big.NewInt(MaxTicks)) <= 0
}

// FormatTickCount returns "1 tick", "2 ticks" and so on.
func FormatTickCount(count int64) string {
	if count == 1 {
		return "1 tick"
	}
	return strconv.FormatInt(count, 10) + " ticks"
}
