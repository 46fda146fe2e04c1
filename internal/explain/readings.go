// Package explain describes the values of a tick, for "bridle why", "bridle stats" and the viewer.
package explain

import (
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// FormatReading returns the value of reading, which is "never" for a since whose condition has never been true.
func FormatReading(reading refusals.Reading) string {
	if strings.HasPrefix(reading.Name, "since(") && reading.Value == strconv.Itoa(core.MaxTicks) {
		return "never"
	}
	return reading.Value
}

// ReplaceNeverReadings applies FormatReading to readings in place, and returns them.
func ReplaceNeverReadings(readings []refusals.Reading) []refusals.Reading {
	for i, reading := range readings {
		readings[i].Value = FormatReading(reading)
	}
	return readings
}

// ReplaceNeverValues applies FormatReading to every value that e cites.
func ReplaceNeverValues(e *runtime.Explanation) {
	for _, r := range e.Refusals {
		ReplaceNeverReadings(r.Values)
	}
	for _, goal := range e.Goals {
		ReplaceNeverReadings(goal.Values)
		if goal.NearestMiss != nil {
			ReplaceNeverReadings(goal.NearestMiss.Values)
		}
		for _, r := range goal.Refusals {
			ReplaceNeverReadings(r.Values)
		}
	}
}
