package sheet

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// ErrNoHeader is the cause for a table whose first row is data.
var ErrNoHeader = errors.New("the table has no header: this line has values where it should name the columns, so add a line of names above it")

// cellClass is the kind of value that a cell spells.
type cellClass uint8

const (
	blankCell cellClass = iota
	textCell
	booleanCell
	numberCell
	yearCell
	timeCell
)

var yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)

func classifyCell(cell string) cellClass {
	_, _, timestampErr := DateOrder("").ParseTimestamp(cell)
	_, isTimeOfDay := calendar.ParseTimeOfDay(cell)
	switch lowerCase := strings.ToLower(cell); {
	case slices.Contains([]string{"", "null", "nan", "inf", "-inf"}, lowerCase):
		return blankCell
	case lowerCase == "true" || lowerCase == "false":
		return booleanCell
	case isTimeOfDay || !errors.Is(timestampErr, ErrNotDate):
		return timeCell
	case yearPattern.MatchString(cell):
		return yearCell
	case isValue(cell):
		return numberCell
	}
	return textCell
}

func isColumnName(cell string) bool { return classifyCell(cell) == textCell }

// isDataRow reports whether the row at index resembles the rows below it, and has none of the expected names. A header may
// have values, as a pivot table has years or dates, if they differ in class from the cells below them.
func (l layout) isDataRow(index int, expected []string) bool {
	candidate, hasEvidence := l.rows[index], false
	for column, cell := range candidate {
		class := classifyCell(cell)
		if class == blankCell {
			continue
		}
		normalized := querylang.NormalizeColumnName(cell)
		if slices.ContainsFunc(expected, func(name string) bool { return querylang.NormalizeColumnName(name) == normalized }) {
			return false
		}
		cellCount, matchCount := 0, 0
		for _, row := range l.rows[index+1:] {
			if column >= len(row) || classifyCell(row[column]) == blankCell || slices.Equal(row, candidate) {
				continue
			}
			cellCount++
			if other := classifyCell(row[column]); other == class || class == numberCell && other == yearCell {
				matchCount++
				hasEvidence = hasEvidence || class != textCell || row[column] == cell
			}
		}
		if 2*matchCount < cellCount {
			return false
		}
	}
	return hasEvidence
}
