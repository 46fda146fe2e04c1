package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

const nanosecondDigits = 9

// ambiguousTimeError ends a run, because the other rows' times may have been misread too.
type ambiguousTimeError struct{ error }

// timeForm is a way to write a time. The rows of one input must all have the same.
type timeForm string

const (
	numberForm    timeForm = "a number"
	localForm     timeForm = "a date with no UTC offset"
	offsetForm    timeForm = "a date with a UTC offset"
	timeOfDayForm timeForm = "a time of day"
)

// timeParser converts the times of consecutive rows to Unix nanoseconds.
type timeParser struct {
	style sheet.Style
	dates sheet.DateOrder
	// unitScale is the number of decimals by which a number's unit is smaller than a second. It is valid if hasUnit is set.
	unitScale int
	hasUnit   bool
	form      timeForm
	// dayStart and previousSeconds follow times of day across midnight.
	dayStart, previousSeconds fixed.Decimal
	document                  wire.Document
	// serialDate is the first number, while it may be a spreadsheet's count of days.
	serialDate *fixed.Decimal
}

// unitPatterns matches the ends of names that give a unit. rostopic writes nanoseconds in %time.
var unitPatterns = map[int]*regexp.Regexp{
	3: regexp.MustCompile(`(?i:(^|[^a-z])(ms|msecs?)|millis(econds)?)\W*$|[a-z]Ms$`),
	6: regexp.MustCompile(`(?i:(^|[^a-z])(us|µs|usecs?)|micros(econds)?)\W*$|[a-z]Us$`),
	9: regexp.MustCompile(`(?i:(^|[^a-z])(ns|nsecs?)|nanos(econds)?|^%time)\W*$|[a-z]Ns$`),
}

func newTimeParser(field mapping.Field, style sheet.Style, dates sheet.DateOrder) timeParser {
	parser := timeParser{style: style, dates: dates, hasUnit: field.IsScaled()}
	for scale, pattern := range unitPatterns {
		if !field.IsScaled() && pattern.MatchString(field.GetPath().String()) {
			parser.unitScale, parser.hasUnit = scale, true
		}
	}
	return parser
}

// parseTime converts the JSON value text: a number, a timestamp, a time of day, or a ROS time of seconds and nanoseconds.
func (p *timeParser) parseTime(text []byte) (unixNanoseconds int64, err error) {
	if err := p.document.Parse(text); err != nil {
		return 0, err
	}
	seconds, form, err := p.parseSeconds()
	if err != nil {
		return 0, err
	}
	p.form = cmp.Or(p.form, form)
	if form != p.form {
		return 0, fmt.Errorf("its time %.80s is %s, and that of the first row is %s", text, form, p.form)
	}
	// Rounding removes the noise of a float, which would put 0.30000000000000004 after the tick at 0.3.
	seconds = seconds.Round(nanosecondDigits)
	wholeSeconds := seconds.Fixed(0)
	if max(wholeSeconds, -wholeSeconds) >= maxTime/int64(time.Second) {
		return 0, fmt.Errorf("its time %.80s is outside the years 1824 to 2115", text)
	}
	return wholeSeconds*int64(time.Second) + seconds.Sub(fixed.NewDecimal(wholeSeconds, 0)).Fixed(nanosecondDigits), nil
}

func (p *timeParser) parseSeconds() (seconds fixed.Decimal, form timeForm, err error) {
	if isObject(&p.document) {
		seconds, isStamp := mapping.ParseStamp(p.document.GetJSON(0))
		if !isStamp {
			return seconds, "", fmt.Errorf("its time %.80s is an object, which must have only sec and nanosec", p.document.GetJSON(0))
		}
		return seconds, numberForm, nil
	}
	text := strings.TrimSpace(string(p.document.GetContent(0)))
	numeral := text
	if p.document.GetKind(0) == jsonparser.String {
		numeral, err = p.style.NormalizeReading(text, nanosecondDigits)
		if err != nil {
			return seconds, "", &ambiguousTimeError{fmt.Errorf("the time %s %w, or pass --decimal", text, err)}
		}
	}
	if number, isNumber := fixed.ParseDecimal(numeral); isNumber {
		return p.applyUnit(number), numberForm, p.checkIsNotSerialDate(number)
	}
	if timeOfDay, isTimeOfDay := calendar.ParseTimeOfDay(text); isTimeOfDay {
		return p.followMidnight(timeOfDay.Seconds), timeOfDayForm, nil
	}
	_, timestamp, err := p.dates.ParseTimestamp(text)
	switch {
	case errors.Is(err, sheet.ErrAmbiguousDate):
		return seconds, "", &ambiguousTimeError{fmt.Errorf("the time %s %w: pass --dates dmy or --dates mdy", text, err)}
	case err != nil:
		return seconds, "", fmt.Errorf("its time %.80q is neither a number nor a timestamp such as 2027-01-05T10:00:03Z", text)
	case timestamp.Zone == calendar.Offset:
		return timestamp.GetUnixSeconds(), offsetForm, nil
	}
	return timestamp.GetUnixSeconds(), localForm, nil
}

// applyUnit converts number to seconds. Unless the name gave a unit, the first number decides it: the largest unit in which
// that is a time before the year 2116.
func (p *timeParser) applyUnit(number fixed.Decimal) fixed.Decimal {
	const maxSeconds = maxTime / int64(time.Second)
	for !p.hasUnit && p.unitScale < nanosecondDigits && number.Mul(fixed.NewDecimal(1, p.unitScale)).Fixed(0) >= maxSeconds {
		p.unitScale += 3
	}
	if days := number.Fixed(0); !p.hasUnit && days >= firstSerialDate && days < lastSerialDate {
		p.serialDate = &number
	}
	p.hasUnit = true
	return number.Mul(fixed.NewDecimal(1, p.unitScale))
}

// The years 2000 to 2099, in a spreadsheet's count of days.
const firstSerialDate, lastSerialDate = 36526, 73051

// checkIsNotSerialDate returns an error if the first two different times may be a spreadsheet's days, less than 86 seconds apart.
func (p *timeParser) checkIsNotSerialDate(number fixed.Decimal) error {
	if p.serialDate == nil || number.Cmp(*p.serialDate) == 0 {
		return nil
	}
	difference := number.Sub(*p.serialDate)
	p.serialDate = nil
	if difference.Fixed(3) != 0 {
		return nil
	}
	return &ambiguousTimeError{fmt.Errorf("the time %s may be in seconds or in a spreadsheet's days: write --time 'COLUMN * 1' for seconds, or save the column as dates", number)}
}

// followMidnight adds a day each time that a time of day goes back by more than half of one.
func (p *timeParser) followMidnight(seconds fixed.Decimal) fixed.Decimal {
	if p.previousSeconds.Sub(seconds).Fixed(0) > calendar.SecondsPerDay/2 {
		p.dayStart = p.dayStart.Add(fixed.NewDecimal(calendar.SecondsPerDay, 0))
	}
	p.previousSeconds = seconds
	return p.dayStart.Add(seconds)
}
