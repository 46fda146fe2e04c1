package calendar

import (
	"fmt"
	"time"

	"github.com/bridle/bridle/internal/fixed"
)

// UnixEpochSeconds is 1970-01-01 in the units of Time.Seconds.
const UnixEpochSeconds = unixEpochDay * SecondsPerDay

// GetUnixSeconds returns the seconds of a timestamp since 1970-01-01 UTC. A timestamp with no offset is taken as UTC.
func (t Time) GetUnixSeconds() fixed.Decimal {
	return t.Seconds.Sub(fixed.NewDecimal(UnixEpochSeconds, 0))
}

// GetWholeSeconds returns seconds without its fraction. ok is false outside the years 1 to 9999.
func GetWholeSeconds(seconds fixed.Decimal) (whole int64, ok bool) {
	whole = seconds.Fixed(0)
	return whole, whole/SecondsPerDay <= MaxDay && seconds.Cmp(fixed.Decimal{}) >= 0
}

// FormatTimestamp returns seconds in ISO 8601, followed by offsetSuffix. ok is false outside the years 1 to 9999.
func FormatTimestamp(seconds fixed.Decimal, offsetSuffix string) (text string, ok bool) {
	whole, ok := GetWholeSeconds(seconds)
	if !ok {
		return "", false
	}
	// time.RFC3339 has a fast path in Format.
	text = time.Unix(whole-UnixEpochSeconds, 0).UTC().Format(time.RFC3339)
	return text[:len(text)-len("Z")] + formatFraction(seconds, whole) + offsetSuffix, true
}

// FormatTimeOfDay returns seconds as HH:MM:SS, followed by offsetSuffix. ok is false if seconds is negative.
func FormatTimeOfDay(seconds fixed.Decimal, offsetSuffix string) (text string, ok bool) {
	whole, ok := GetWholeSeconds(seconds)
	if !ok {
		return "", false
	}
	return fmt.Sprintf("%02d:%02d:%02d%s%s", whole/3600, whole/60%60, whole%60, formatFraction(seconds, whole), offsetSuffix), true
}

// formatFraction returns the point and the digits of seconds after whole, or "" if they are equal.
func formatFraction(seconds fixed.Decimal, whole int64) string {
	fraction := seconds.Sub(fixed.NewDecimal(whole, 0))
	if fraction.IsZero() {
		return ""
	}
	return fraction.Reduce().String()[len("0"):]
}

// ParseOffset parses a UTC offset such as Z, UTC or +02:00, and returns it in seconds.
func ParseOffset(text string) (seconds int64, ok bool) {
	minutes, zone := parseOffset(text)
	return int64(minutes) * 60, zone == Offset
}

// FormatOffset returns Z if seconds is zero, and otherwise ±HH:MM.
func FormatOffset(seconds int64) string {
	return time.Unix(0, 0).In(time.FixedZone("", int(seconds))).Format("Z07:00")
}
