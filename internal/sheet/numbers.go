package sheet

import (
	"errors"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
)

// Style is the number format of a table.
type Style struct {
	DecimalComma bool // the decimal mark is a comma, not a point
	IsCertain    bool // detected or set by the user, not only implied by the delimiter
}

// GetDefaultStyle returns decimal commas if delimiter is a semicolon, and otherwise decimal points.
func GetDefaultStyle(delimiter rune) Style { return Style{DecimalComma: delimiter == ';'} }

func (s Style) getDecimalMark() byte {
	if s.DecimalComma {
		return ','
	}
	return '.'
}

// ErrAmbiguousNumber is the error for 1,234 or 1.234 whose separator is not the table's default decimal mark.
var ErrAmbiguousNumber = errors.New("may be a fraction or thousands: write it with no thousands separator, or with another digit after the point")

func cutSign(cell string) (sign, rest string) {
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		return cell[:1], cell[1:]
	} else if rest, minus := strings.CutPrefix(cell, "−"); minus {
		return "-", rest
	}
	return "", cell
}

// numeral holds the parts of a formatted number.
type numeral struct {
	sign, integerPart, fraction string
	separator                   string // the thousands separator in integerPart
	decimalMark                 byte   // zero if there is no fraction
}

var thousandsSeparators = []string{",", ".", "'", "’", " ", "\u00a0", "\u202f"}

// parseNumeral splits cell into its parts. It treats the only separator of 1,234 or 1.234 as a decimal mark.
func parseNumeral(cell string) (n numeral, ok bool) {
	n.sign, cell = cutSign(cell)
	leadingDigits, rest := calendar.CutDigits(cell)
	if !isFraction(rest) && len(leadingDigits) > 0 && len(leadingDigits) <= 3 && leadingDigits[0] != '0' {
		for _, separator := range thousandsSeparators {
			if strings.HasPrefix(rest, separator) {
				n.separator = separator
			}
		}
		for n.separator != "" && strings.HasPrefix(rest, n.separator) {
			var group string
			group, rest = calendar.CutDigits(rest[len(n.separator):])
			if len(group) != 3 {
				return n, false
			}
		}
	}
	n.integerPart = cell[:len(cell)-len(rest)]
	if rest == "" || !isFraction(rest) {
		return n, rest == "" && leadingDigits != ""
	}
	n.decimalMark, n.fraction = rest[0], rest[1:]
	return n, true
}

func isFraction(text string) bool {
	if text == "" || text[0] != '.' && text[0] != ',' {
		return false
	}
	digits, rest := calendar.CutDigits(text[1:])
	return digits != "" && rest == ""
}

func (n numeral) isAmbiguous() bool {
	return len(n.fraction) == 3 && len(n.integerPart) > 0 && len(n.integerPart) <= 3 && n.integerPart[0] != '0'
}

// IsAmbiguous reports whether the value of cell depends on the style, as that of 1,234 or 1.234 does.
func IsAmbiguous(cell string) bool {
	if len(cell) < len("1,234") || !isFraction(cell[len(cell)-len(",234"):]) {
		return false
	}
	n, ok := parseNumeral(cell)
	return ok && n.isAmbiguous()
}

// DetectStyle returns the style of cell, if cell is a number that is valid in only one style.
func DetectStyle(cell string) (Style, bool) {
	n, ok := parseNumeral(cell)
	if !ok || n.isAmbiguous() || n.decimalMark == 0 && n.separator != "," && n.separator != "." {
		return Style{}, false
	}
	return Style{DecimalComma: n.decimalMark == ',' || n.separator == ".", IsCertain: true}, true
}

// NormalizeReading is NormalizeNumber for a value with scale decimals. If scale is at least three, three digits after a point
// are a fraction, unless s is certain.
func (s Style) NormalizeReading(cell string, scale int) (string, error) {
	if scale >= 3 && s.DecimalComma && !s.IsCertain && !strings.Contains(cell, ",") {
		s = Style{IsCertain: true}
	}
	return s.NormalizeNumber(cell)
}

// NormalizeNumber returns cell with a decimal point and no thousands separators. A non-numeric cell stays non-numeric.
func (s Style) NormalizeNumber(cell string) (string, error) {
	n, ok := parseNumeral(cell)
	switch {
	case !ok:
		return strings.Replace(strings.Replace(cell, "−", "-", 1), ",", ".", 1), nil // it may have an exponent
	case n.isAmbiguous() && n.decimalMark != s.getDecimalMark() && !s.IsCertain:
		return "", ErrAmbiguousNumber
	case n.isAmbiguous() && n.decimalMark != s.getDecimalMark():
		return n.sign + n.integerPart + n.fraction, nil
	case n.separator != "":
		n.integerPart = strings.ReplaceAll(n.integerPart, n.separator, "")
	case n.decimalMark != ',' && strings.HasPrefix(cell, n.sign):
		return cell, nil
	}
	if n.decimalMark == 0 {
		return n.sign + n.integerPart, nil
	}
	return n.sign + n.integerPart + "." + n.fraction, nil
}
