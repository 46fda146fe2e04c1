package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
)

// columnFormat is the number and date format of one column.
type columnFormat struct {
	// inputKind is the type in which a cell is hashed into the name of a run log. A change would start finished runs again.
	inputKind          core.Kind
	numberStyle        sheet.Style
	isJSON             bool // numbers have JSON syntax
	dateOrder          sheet.DateOrder
	firstOffsetMinutes *int // of the timestamps that date(x) has read
	// In a column with both decimal marks, 1,234 is ambiguous unless the user has set the style.
	isStyleExplicit, hasAmbiguousNumber, hasMixedStyles bool
}

var (
	errNotDate         = fmt.Errorf("%w such as 2027-01-31 (for a time of day, use date(…))", sheet.ErrNotDate)
	errAmbiguousDate   = fmt.Errorf("%w: pass --dates dmy or --dates mdy", sheet.ErrAmbiguousDate)
	errAmbiguousNumber = fmt.Errorf("%w, or pass --decimal point or --decimal comma", sheet.ErrAmbiguousNumber)
	errMixedStyles     = errors.New("is in a column with both decimal points and decimal commas, so a number like 1,234 could be either: " +
		"write them all one way, or pass --decimal point or --decimal comma")
	errNotTimestamp = errors.New("is not a timestamp such as 2027-01-31 14:05 or 2027-01-31T14:05:00+01:00")
	errNotTimeOfDay = errors.New("is not a time of day such as 14:05 or 2:05:30 PM")
	errMixedZones   = errors.New("is in a column of timestamps with and without UTC offsets, which have no order: write them all one way")
	errLeadingZero  = errors.New("has a leading zero, unlike the first rows, which are numbers: use text(…) for an identifier, or add 0 for a number")
	errNotNumber    = errors.New("is not a number")
	errNotBool      = errors.New("is not true or false")
	errNotUTF8      = errors.New("is not UTF-8 text: save the file as UTF-8")
)

// isAmbiguous reports whether err is for a valid cell that has two interpretations.
func isAmbiguous(err error) bool {
	return err == errAmbiguousNumber || err == errAmbiguousDate || err == errMixedStyles //nolint:errorlint // parseValue wraps none of these
}

// parseValue parses cell as kind. An empty cell is missing, and so are null in a non-text column and NaN or an
// infinity in a numeric one.
func (s *columnFormat) parseValue(kind core.Kind, cell string) (core.Datum, error) {
	switch {
	case cell == "":
		return core.Datum{}, nil
	case kind == core.Text:
		return parseText(cell)
	case cell == "null" || cell == "NULL", kind == core.Number && isNonFinite(cell):
		return core.Datum{}, nil
	case kind == core.Number:
		return s.parseNumber(cell)
	case kind == core.Date:
		date, err := s.dateOrder.ParseDate(cell)
		if errors.Is(err, sheet.ErrAmbiguousDate) {
			err = errAmbiguousDate
		} else if err != nil {
			err = errNotDate
		}
		return core.NewIntegerDatum(date), err
	}
	switch strings.ToLower(cell[:min(len(cell), len("false")+1)]) {
	case "true", "yes", "1":
		return core.NewIntegerDatum(1), nil
	case "false", "no", "0":
		return core.NewIntegerDatum(0), nil
	}
	return core.Datum{}, errNotBool
}

// hasLeadingZero reports whether cell starts like a zero-padded identifier, such as a postcode.
func hasLeadingZero(cell string) bool { return len(cell) > 1 && cell[0] == '0' && cell[1]-'0' <= 9 }

// parseTimestamp parses a cell of a column of times. The result is ISO 8601 text or seconds, as c requires.
func (s *columnFormat) parseTimestamp(c *querylang.Cell, cell string) (core.Datum, error) {
	if isMissingTime(cell) {
		return core.Datum{}, nil
	}
	switch isoText, timestamp, err := s.parseTime(c.IsTimeOfDay, cell); {
	case errors.Is(err, errNotTimeOfDay):
		return core.Datum{}, err
	case errors.Is(err, sheet.ErrAmbiguousDate):
		return core.Datum{}, errAmbiguousDate
	case err != nil:
		return core.Datum{}, errNotTimestamp
	case timestamp.Zone != c.Zone:
		return core.Datum{}, errMixedZones
	case c.Type.Kind == core.Number:
		return core.NewNumberDatum(timestamp.Seconds), nil
	default:
		return core.NewTextDatum(isoText), nil
	}
}

func mayBeTime(cell string) bool {
	_, timeOfDay := sheet.SplitTimestamp(cell)
	return timeOfDay != "" || strings.Contains(cell, ":")
}

func isMissingTime(cell string) bool {
	return cell == "" || cell == "null" || cell == "NULL" || cell == "NaT" || isNaN(cell)
}

func (s *columnFormat) parseTime(isTimeOfDay bool, cell string) (isoText string, value calendar.Time, err error) {
	if !isTimeOfDay {
		return s.dateOrder.ParseTimestamp(cell)
	}
	value, ok := calendar.ParseTimeOfDay(cell)
	if !ok {
		err = errNotTimeOfDay
	}
	return cell, value, err
}

// detectTimeType returns the type of the times in cells. It is zero unless at least half of the cells that are not missing are
// timestamps, of which one is not a plain date, or are times of day.
func detectTimeType(cells []string) (timeType querylang.TimeType, hasNonTimes bool) {
	if !slices.ContainsFunc(cells, mayBeTime) {
		return timeType, false
	}
	cells = slices.DeleteFunc(slices.Clone(cells), isMissingTime)
	for _, isTimeOfDay := range []bool{false, true} {
		timeCount, zone := 0, calendar.Zone(0)
		for _, cell := range cells {
			for _, order := range []sheet.DateOrder{sheet.DayFirst, sheet.MonthFirst} {
				format := columnFormat{dateOrder: order}
				if _, value, err := format.parseTime(isTimeOfDay, cell); err == nil {
					if _, err := order.ParseDate(cell); err != nil {
						zone = cmp.Or(zone, value.Zone)
					}
					timeCount++
					break
				}
			}
		}
		if 2*timeCount >= len(cells) {
			return querylang.TimeType{Zone: zone, IsTimeOfDay: isTimeOfDay}, timeCount < len(cells)
		}
	}
	return timeType, false
}

func parseText(cell string) (core.Datum, error) {
	var bits byte
	for i := range len(cell) {
		bits |= cell[i]
	}
	switch {
	case bits < utf8.RuneSelf:
		return core.NewTextDatum(cell), nil
	case !utf8.ValidString(cell):
		return core.Datum{}, errNotUTF8
	}
	return core.NewTextDatum(norm.NFC.String(cell)), nil
}

func (s *columnFormat) parseNumber(cell string) (core.Datum, error) {
	n, ok := fixed.ParseDecimal(cell)
	if !s.isJSON && (!ok || s.numberStyle.DecimalComma) {
		normalized, err := s.numberStyle.NormalizeNumber(cell)
		if err != nil {
			return core.Datum{}, errAmbiguousNumber
		}
		style, isDetected := sheet.DetectStyle(cell)
		n, ok = fixed.ParseDecimal(normalized)
		s.hasMixedStyles = s.hasMixedStyles || isDetected && style.DecimalComma != s.numberStyle.DecimalComma && !s.isStyleExplicit
	}
	if !ok {
		return core.Datum{}, errNotNumber
	}
	s.hasAmbiguousNumber = s.hasAmbiguousNumber || sheet.IsAmbiguous(cell)
	if s.hasAmbiguousNumber && s.hasMixedStyles {
		return core.Datum{}, errMixedStyles
	}
	return core.NewNumberDatum(n), nil
}

// formatCell returns the output value of cell as kind, or cell itself if it does not parse.
func (s *columnFormat) formatCell(kind core.Kind, cell string) any {
	if value, err := s.parseValue(kind, cell); err == nil {
		return toOutputValue(core.Type{Kind: kind}, value)
	}
	return cell
}

// inferFormat infers a column's format from its unambiguous cells. The options in table take priority.
func inferFormat(table Table, delimiter rune, cells []string) columnFormat {
	s := columnFormat{numberStyle: sheet.GetDefaultStyle(delimiter), isJSON: delimiter == 0 && table.Decimal == "", dateOrder: sheet.DateOrder(table.Dates), isStyleExplicit: table.Decimal != ""}
	styles, orders := map[sheet.Style]bool{}, map[sheet.DateOrder]bool{}
	for _, cell := range cells {
		if style, ok := sheet.DetectStyle(cell); ok {
			styles[style] = true
			continue
		}
		day, _ := sheet.SplitTimestamp(cell)
		_, dayErr := sheet.DayFirst.ParseDate(day)
		if _, monthErr := sheet.MonthFirst.ParseDate(day); dayErr == nil && monthErr != nil {
			orders[sheet.DayFirst] = true
		} else if dayErr != nil && monthErr == nil {
			orders[sheet.MonthFirst] = true
		}
	}
	if table.Decimal != "" {
		styles = map[sheet.Style]bool{{DecimalComma: table.Decimal == "comma", IsCertain: true}: true}
	}
	for style := range styles {
		if len(styles) == 1 {
			s.numberStyle = style
		}
	}
	for order := range orders {
		if len(orders) == 1 && s.dateOrder == "" {
			s.dateOrder = order
		}
	}
	return s
}

// inferColumn infers the type of the column called name from its non-empty cells.
func (s columnFormat) inferColumn(name string, cells []string) querylang.Column {
	column := querylang.Column{Name: name}
	column.TimeType, column.HasNonTimes = detectTimeType(cells)
	if len(cells) > 0 {
		column.Kind, column.MajorityKind, column.Has[core.Text] = core.Text, core.Text, true
	}
	for _, kind := range []core.Kind{core.Bool, core.Date, core.Number} {
		matchCount, isIdentifier := 0, false
		for _, cell := range cells {
			if _, err := s.parseValue(kind, cell); err == nil || isAmbiguous(err) {
				matchCount++
			}
			isIdentifier = isIdentifier || kind == core.Number && hasLeadingZero(cell)
		}
		column.Has[kind] = matchCount > 0
		if matchCount > 0 && 2*matchCount >= len(cells) {
			column.MajorityKind = kind
		}
		if matchCount > 0 && matchCount == len(cells) && !isIdentifier {
			column.Kind = kind
		}
	}
	if len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return !isInfinity(cell) }) {
		column.Kind = core.Text // it may be a word, such as the log level INF
	}
	return column
}
