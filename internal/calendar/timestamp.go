package calendar

import (
	"strings"

	"github.com/bridle/bridle/internal/fixed"
)

// Zone tells whether a time has a UTC offset. Only times with the same Zone can be compared.
type Zone uint8

// The zero Zone marks a value that is not a time.
const (
	Local Zone = iota + 1
	Offset
)

// Time is a timestamp, or a time of day.
type Time struct {
	// Seconds counts from 0001-01-01, or from midnight for a time of day. It is in UTC if Zone is Offset.
	Seconds       fixed.Decimal
	Zone          Zone
	OffsetMinutes int // the UTC offset as written
}

// ParseTimestamp parses YYYY-MM-DD, followed by "T" or a space and a time of day. A date alone is local midnight.
func ParseTimestamp(text string) (timestamp Time, ok bool) {
	dayNumber, rest, ok := ParseDate(text)
	timestamp.Zone = Local
	if ok && rest != "" {
		timestamp, ok = ParseTimeOfDay(rest[1:])
	}
	timestamp.Seconds = timestamp.Seconds.Add(fixed.NewDecimal(dayNumber*SecondsPerDay, 0))
	return timestamp, ok
}

// ParseTimeOfDay parses H:MM, followed by optional seconds with a fraction, an optional AM or PM, and an optional UTC offset.
// The hours may exceed 23, as in a duration.
func ParseTimeOfDay(text string) (timeOfDay Time, ok bool) {
	hourDigits, rest := CutDigits(text)
	minutes, rest, ok := cutSexagesimal(rest)
	if !ok || hourDigits == "" || len(hourDigits) > 6 {
		return Time{}, false
	}
	seconds, rest, hasSeconds := cutSexagesimal(rest)
	var fraction fixed.Decimal
	if hasSeconds && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, ",")) {
		var digits string
		digits, rest = CutDigits(rest[1:])
		if digits != "" && len(digits) <= len("123456789") {
			fraction = fixed.NewDecimal(int64(parseDigits(digits)), len(digits))
		} else {
			fraction, ok = fixed.ParseDecimal("." + digits)
		}
	}
	hours, rest := applyMeridiem(parseDigits(hourDigits), strings.TrimLeft(rest, " \u202f"))
	offsetMinutes, zone := parseOffset(strings.TrimPrefix(rest, " "))
	wholeSeconds := (int64(hours)*60+int64(minutes-offsetMinutes))*60 + int64(seconds)
	return Time{fraction.Add(fixed.NewDecimal(wholeSeconds, 0)), zone, offsetMinutes}, ok && zone != 0
}

// cutSexagesimal parses a colon and two digits at the start of text. It accepts 60, for a leap second.
func cutSexagesimal(text string) (value int, rest string, ok bool) {
	if len(text) < len(":00") || text[0] != ':' {
		return 0, text, false
	}
	value = parseDigits(text[1:3])
	if value < 0 || value > 60 {
		return 0, text, false
	}
	return value, text[3:], true
}

// applyMeridiem converts hours to the 24-hour clock if text starts with AM or PM, and returns the rest of text.
func applyMeridiem(hours int, text string) (int, string) {
	switch {
	case len(text) < len("AM") || hours > 12:
	case strings.EqualFold(text[:2], "AM"):
		return hours % 12, text[2:]
	case strings.EqualFold(text[:2], "PM"):
		return hours%12 + 12, text[2:]
	}
	return hours, text
}

// parseOffset parses Z, UTC, GMT, ±HH, ±HHMM or ±HH:MM. zone is Local for an empty text, and zero for an invalid one.
func parseOffset(text string) (minutes int, zone Zone) {
	switch text {
	case "":
		return 0, Local
	case "Z", "z", "UTC", "utc", "GMT", "gmt":
		return 0, Offset
	}
	sign, digits := text[0], strings.TrimSuffix(text[1:], " UTC")
	minuteDigits := strings.TrimPrefix(digits[min(len(digits), 2):], ":")
	if sign != '+' && sign != '-' || len(digits) < 2 || len(minuteDigits) != 0 && len(minuteDigits) != 2 {
		return 0, 0
	}
	hours, minutes := parseDigits(digits[:2]), parseDigits(minuteDigits)
	if hours < 0 || hours > 23 || minutes < 0 || minutes > 59 {
		return 0, 0
	}
	if sign == '-' {
		return -hours*60 - minutes, Offset
	}
	return hours*60 + minutes, Offset
}
