// Package calendar converts between Gregorian dates and day numbers, and parses ISO 8601 dates and times.
// A day number counts the days since 0001-01-01. The package reads no clock and no time zone database.
package calendar

import (
	"time"
)

const (
	// MaxDay is the day number of 9999-12-31.
	MaxDay = 3_652_058
	// SecondsPerDay ignores leap seconds, as Unix time does.
	SecondsPerDay = 24 * 60 * 60

	unixEpochDay = 719_162
)

// ToDayNumber returns the day number of a date. ok is false if the date does not exist in the years 1 to 9999.
func ToDayNumber(year, month, day int) (dayNumber int64, ok bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 {
		return 0, false
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return midnight.Unix()/SecondsPerDay + unixEpochDay, day >= 1 && (day <= 28 || midnight.Day() == day)
}

func toTime(dayNumber int64) time.Time {
	return time.Unix((dayNumber-unixEpochDay)*SecondsPerDay, 0).UTC()
}

// SplitDate returns the year, month and day of dayNumber.
func SplitDate(dayNumber int64) (year, month, day int) {
	year, namedMonth, day := toTime(dayNumber).Date()
	return year, int(namedMonth), day
}

// FormatDate returns dayNumber as YYYY-MM-DD.
func FormatDate(dayNumber int64) string { return toTime(dayNumber).Format(time.DateOnly) }

// ParseDate parses the YYYY-MM-DD at the start of text. rest is empty, or starts with "T" or a space.
func ParseDate(text string) (dayNumber int64, rest string, ok bool) {
	const size = len(time.DateOnly)
	if len(text) < size || text[4] != '-' || text[7] != '-' || len(text) > size && text[size]|0x20 != 't' && text[size] != ' ' {
		return 0, "", false
	}
	dayNumber, ok = ToDayNumber(parseDigits(text[:4]), parseDigits(text[5:7]), parseDigits(text[8:size]))
	return dayNumber, text[size:], ok
}

// parseDigits returns the value of a short run of decimal digits, or -1 if digits holds another character.
func parseDigits(digits string) (value int) {
	for i := range len(digits) {
		if digits[i]-'0' > 9 {
			return -1
		}
		value = value*10 + int(digits[i]-'0')
	}
	return value
}

// CutDigits splits text after its leading decimal digits.
func CutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}
