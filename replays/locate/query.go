package locate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Query is a time as a user or a program gives it. It may stand for several instants.
type Query struct {
	text string
	// wallClock holds the date and the time of day as they were typed, as if in UTC.
	wallClock time.Time
	hasDate   bool
	zone      *time.Location
	// precision is the unit of the last field that was typed.
	precision time.Duration
	// isNextTick selects the first tick at or after the instant, in place of the last at or before it.
	isNextTick bool
}

// At returns the query for the tick that is in force at t: the last at or before it.
func At(t time.Time) Query {
	return Query{text: FormatTime(t), wallClock: t.UTC(), hasDate: true, zone: time.UTC, precision: time.Nanosecond}
}

// AtOrAfter returns the query for the first tick at or after t, which is the one that an order given at t acts on.
func AtOrAfter(t time.Time) Query {
	q := At(t)
	q.isNextTick = true
	return q
}

// FormatTime returns t in the local zone, in a form that ParseTime reads back exactly.
func FormatTime(t time.Time) string { return t.Local().Format(time.RFC3339Nano) }

var (
	clockPattern = regexp.MustCompile(`^(?:(\d{4})[-/](\d\d?)[-/](\d\d?)(?:t|,? +))?(\d\d?)(?:[:h](\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?)?` +
		` *(?:([ap])\.?m\.?)? *(z|utc|gmt)?(?:([+-]\d\d?):?(\d\d)?)?$`)
	unixPattern          = regexp.MustCompile(`^@?(\d{1,19})(?:[.,](\d{1,9}))?$`)
	ambiguousDatePattern = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
)

// ParseTime reads RFC 3339, the same with a space or with no zone, a time of day such as 14:03 or 2:03 pm, or a Unix time.
// A time with no zone is in zone.
func ParseTime(text string, zone *time.Location) (Query, error) {
	normalized := strings.ToLower(strings.TrimSpace(norm.NFKC.String(text)))
	if match := unixPattern.FindStringSubmatch(normalized); match != nil {
		return parseUnixTime(text, match[1], match[2])
	}
	if match := clockPattern.FindStringSubmatch(normalized); match != nil && match[5]+match[8] != "" {
		return parseClockTime(text, match, zone)
	}
	if ambiguousDatePattern.MatchString(normalized) {
		return Query{}, fmt.Errorf("%.60q is ambiguous, since the day or the month may come first: write the date as YYYY-MM-DD, or the time as HH:MM:SS", text)
	}
	return Query{}, fmt.Errorf("%.60q is not a time: write one like 14:03, 14:03:05.2, \"2027-01-08 14:03\" or 2027-01-08T14:03:05Z", text)
}

// parseDigits returns the value of digits, which a pattern has validated, or 0 if it is empty.
func parseDigits(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}

// parseFraction returns the duration of the decimal digits of a fraction of unit, and that of the last digit.
func parseFraction(digits string, unit time.Duration) (fraction, precision time.Duration) {
	precision = unit
	for _, digit := range digits {
		precision /= 10
		fraction += time.Duration(digit-'0') * precision
	}
	return fraction, max(precision, time.Nanosecond)
}

// parseUnixTime reads a count of seconds, milliseconds, microseconds or nanoseconds. The number of digits decides which.
func parseUnixTime(text, wholeDigits, fractionDigits string) (Query, error) {
	unit := time.Second
	for digitCount := len(wholeDigits); digitCount > 10; digitCount -= 3 {
		unit /= 1000
	}
	whole, err := strconv.ParseInt(wholeDigits, 10, 64)
	if err != nil {
		return Query{}, fmt.Errorf("the Unix time %q is out of range", text)
	}
	fraction, precision := parseFraction(fractionDigits, unit)
	perSecond := int64(time.Second / unit)
	q := At(time.Unix(whole/perSecond, whole%perSecond*int64(unit)).Add(fraction))
	q.text = "the Unix time " + text
	q.precision = precision
	return q, nil
}

// parseClockTime converts match, the submatches of clockPattern.
func parseClockTime(text string, match []string, zone *time.Location) (Query, error) {
	q := Query{text: text, hasDate: match[1] != "", zone: zone, precision: time.Minute}
	year, month, day := 2000, 1, 1
	if q.hasDate {
		year, month, day = parseDigits(match[1]), parseDigits(match[2]), parseDigits(match[3])
	}
	hour, minute, second := parseDigits(match[4]), parseDigits(match[5]), parseDigits(match[6])
	meridiem, offsetHours, offsetMinutes := match[8], match[10], match[11]
	isValid := hour < 24 && minute < 60 && second < 60 && (meridiem == "" || hour >= 1 && hour <= 12)
	if meridiem != "" {
		hour %= 12
	}
	if meridiem == "p" {
		hour += 12
	}
	var fraction time.Duration
	if match[6] != "" {
		fraction, q.precision = parseFraction(match[7], time.Second)
	}
	if match[9]+offsetHours != "" {
		offset := parseDigits(offsetHours) * 3600
		if strings.HasPrefix(offsetHours, "-") {
			offset -= parseDigits(offsetMinutes) * 60
		} else {
			offset += parseDigits(offsetMinutes) * 60
		}
		q.zone = time.FixedZone("", offset)
	}
	q.wallClock = time.Date(year, time.Month(month), day, hour, minute, second, int(fraction), time.UTC)
	if !isValid || q.wallClock.Day() != day || int(q.wallClock.Month()) != month {
		return Query{}, fmt.Errorf("%q is not a time: one of its fields is out of range", text)
	}
	return q, nil
}

const dayDuration = 24 * time.Hour

// listInstants returns the instants that q stands for. If it has no date, those are on the days from earliest to latest and beside them.
func (q Query) listInstants(earliest, latest time.Time) (instants []time.Time) {
	if q.hasDate {
		return q.resolveZone(q.wallClock)
	}
	timeOfDay := q.wallClock.Sub(q.wallClock.Truncate(dayDuration))
	for date := earliest.UTC().Truncate(dayDuration).Add(-dayDuration); !date.After(latest.Add(dayDuration)); date = date.Add(dayDuration) {
		instants = append(instants, q.resolveZone(date.Add(timeOfDay))...)
	}
	return instants
}

// resolveZone returns the instants at which a clock in q.zone shows wallClock: none or two where the zone's offset changes.
func (q Query) resolveZone(wallClock time.Time) (instants []time.Time) {
	for _, nearby := range []time.Time{wallClock.Add(-dayDuration), wallClock.Add(dayDuration)} {
		_, offset := nearby.In(q.zone).Zone()
		instant := wallClock.Add(-time.Duration(offset) * time.Second)
		if _, actualOffset := instant.In(q.zone).Zone(); actualOffset == offset {
			instants = append(instants, instant)
		}
	}
	return slices.CompactFunc(instants, time.Time.Equal)
}
