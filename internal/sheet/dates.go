package sheet

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bridle/bridle/internal/calendar"
)

// DateOrder is the order of day and month in a date such as 01/02/2027.
type DateOrder string

// With the zero DateOrder, only an unambiguous date parses.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// The errors of ParseDate.
var (
	ErrNotDate       = errors.New("is not a date")
	ErrAmbiguousDate = errors.New("may have its day or its month first")
)

var (
	midnightPattern  = regexp.MustCompile(`^[Tt ]0?0:00(:00(\.0+)?)?([Zz]|\+00:00)?$`)
	monthNameLayouts = []string{"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
)

func isEmptyOrMidnight(rest string) bool { return rest == "" || midnightPattern.MatchString(rest) }

// ParseDate returns the day number of cell. A time of day other than midnight gives ErrNotDate.
func (order DateOrder) ParseDate(cell string) (int64, error) {
	if date, rest, ok := calendar.ParseDate(cell); ok && isEmptyOrMidnight(rest) {
		return date, nil
	}
	parts, separator, isNumeric := splitNumericDate(cell)
	if !isNumeric {
		return parseMonthNameDate(cell)
	}
	if parts[0] > 31 {
		return toDayNumber(parts[0], parts[1], parts[2])
	}
	dayFirst, dayErr := toDayNumber(parts[2], parts[1], parts[0])
	monthFirst, monthErr := toDayNumber(parts[2], parts[0], parts[1])
	switch {
	case order == MonthFirst:
		return monthFirst, monthErr
	case order == DayFirst, separator == '.', monthErr != nil: // with dots, the day always comes first
		return dayFirst, dayErr
	case dayErr == nil && dayFirst != monthFirst:
		return 0, ErrAmbiguousDate
	}
	return monthFirst, nil
}

// toDayNumber requires a four-digit year, since two digits leave the century ambiguous.
func toDayNumber(year, month, day int) (int64, error) {
	if date, ok := calendar.ToDayNumber(year, month, day); ok && year >= 1000 {
		return date, nil
	}
	return 0, ErrNotDate
}

// splitNumericDate parses three numbers separated by dots, slashes or dashes.
func splitNumericDate(cell string) (parts [3]int, separator byte, ok bool) {
	for i := range parts {
		if i > 0 {
			if cell == "" || cell[0] != '.' && cell[0] != '/' && cell[0] != '-' {
				return parts, 0, false
			}
			separator, cell = cell[0], strings.TrimPrefix(cell[1:], " ")
		}
		var digits string
		digits, cell = calendar.CutDigits(cell)
		if digits == "" || len(digits) > 2 && (i == 1 || len(digits) != 4) {
			return parts, 0, false
		}
		parts[i], _ = strconv.Atoi(digits) // it has only digits
	}
	return parts, separator, isEmptyOrMidnight(cell)
}

func parseMonthNameDate(cell string) (int64, error) {
	// Reject most cells early: this runs on every sampled cell, and each failed time.Parse allocates.
	yearIndex := len(cell) - len(" 2006")
	if yearIndex < len("2 Jan") || cell[yearIndex] != ' ' && cell[yearIndex] != '-' || cell[yearIndex+1]-'0' > 9 || !strings.ContainsFunc(cell, unicode.IsLetter) {
		return 0, ErrNotDate
	}
	for _, layout := range monthNameLayouts {
		if t, err := time.Parse(layout, cell); err == nil {
			return toDayNumber(t.Year(), int(t.Month()), t.Day())
		}
	}
	return 0, ErrNotDate
}

var (
	// timeOfDayPattern matches the time of day at the end of a timestamp. Its group excludes the separator.
	timeOfDayPattern = regexp.MustCompile(`(?:[Tt]|,? )(\d\d?:\d\d.*)$`)
	// basicFormatPattern matches the basic format of ISO 8601, as in 20270131T140559Z.
	basicFormatPattern = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)[Tt](\d\d)(\d\d)(\d\d)(\D.*)?$`)
	weekdayPattern     = regexp.MustCompile(`^(?i:(?:mon|tue|wed|thu|fri|sat|sun)(?:day|sday|nesday|rsday|urday)?),? `)
	// ctimePattern matches C's ctime after its weekday, as in Jan 31 14:05:59 2027.
	ctimePattern = regexp.MustCompile(`^(\pL{3}) +(\d\d?) (\d\d:\d\d.*) (\d{4})$`)
)

// SplitTimestamp splits cell into its date, without a weekday, and its time of day, which is empty if cell has none.
func SplitTimestamp(cell string) (date, timeOfDay string) {
	if _, rest, ok := calendar.ParseDate(cell); ok {
		return strings.TrimSuffix(cell, rest), rest[min(len(rest), 1):]
	}
	if len(cell) >= len("20270131T140559") && cell[len("20270131")]|0x20 == 't' {
		if match := basicFormatPattern.FindStringSubmatch(cell); match != nil {
			return strings.Join(match[1:4], "-"), strings.Join(match[4:7], ":") + match[7]
		}
	}
	if strings.Contains(cell, ":") {
		if cell[0] > '9' {
			cell = cell[len(weekdayPattern.FindString(cell)):]
			if match := ctimePattern.FindStringSubmatch(cell); match != nil {
				return match[1] + " " + match[2] + " " + match[4], match[3]
			}
		}
		if match := timeOfDayPattern.FindStringSubmatchIndex(cell); match != nil {
			return cell[:match[0]], cell[match[2]:]
		}
	}
	return cell, ""
}

// ParseTimestamp parses a date with an optional time of day. It also returns cell with its date in ISO 8601.
func (order DateOrder) ParseTimestamp(cell string) (isoText string, timestamp calendar.Time, err error) {
	if timestamp, ok := calendar.ParseTimestamp(cell); ok {
		return cell, timestamp, nil
	}
	date, timeOfDay := SplitTimestamp(cell)
	dayNumber, err := order.ParseDate(date)
	if err != nil {
		return "", timestamp, err
	}
	isoText = strings.TrimSpace(calendar.FormatDate(dayNumber) + " " + timeOfDay)
	timestamp, ok := calendar.ParseTimestamp(isoText)
	if !ok {
		return "", timestamp, ErrNotDate
	}
	return isoText, timestamp, nil
}
