package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// lookAheadBytes is the length of the prefix from which the delimiter and the header are detected.
const lookAheadBytes = 64 << 10

// Open detects the delimiter and the header of the table in in. expected lists column names that the header may contain.
func Open(in io.Reader, expected []string) (*Reader, error) {
	buffered := bufio.NewReaderSize(in, lookAheadBytes)
	start, _ := buffered.Peek(lookAheadBytes) // a read error recurs when the lines are read
	best := detectLayout(start)
	lines := NewLines(buffered)
	if best.rows == nil {
		return nil, cmp.Or(lines.Err(), errors.New("it has no header: its first lines are empty"))
	}
	index := best.findHeaderRow(expected)
	for range best.lineNumbers[index] - 1 {
		lines.Next()
	}
	r := NewReader(lines, best.delimiter, nil)
	header, err := r.readRecord()
	if err == nil && (!slices.ContainsFunc(header, isColumnName) || best.isDataRow(index, expected)) {
		err = &LineError{r.Line, ErrNoHeader}
	}
	r.Header = slices.Clone(header)
	return r, err
}

// layout holds the leading rows of a table, split at one candidate delimiter.
type layout struct {
	delimiter   rune
	rows        [][]string
	lineNumbers []int // one for each of rows
}

func detectLayout(start []byte) (best layout) {
	for _, delimiter := range Delimiters {
		l := newLayout(start, delimiter)
		// A single column has no semicolon to indicate decimal commas.
		if best.rows == nil || l.computeScore() > best.computeScore() || delimiter == ';' && l.isSingleValueColumn() && !best.isSingleValueColumn() {
			best = l
		}
	}
	return best
}

// isSingleValueColumn reports whether the table is one column, with a name above numbers or dates.
func (l layout) isSingleValueColumn() bool {
	return len(l.rows) > 1 && len(l.rows[0]) == 1 && isName(l.rows[0][0]) && !strings.Contains(l.rows[0][0], ",") &&
		!slices.ContainsFunc(l.rows[1:], func(row []string) bool { return len(row) > 1 || !isValue(row[0]) })
}

func newLayout(start []byte, delimiter rune) layout {
	l := layout{delimiter: delimiter}
	for lines := NewLines(bytes.NewReader(start)); len(l.rows) < 3*MaxTitleLines && lines.Next(); {
		if row := SplitLine(lines.Text, delimiter); slices.ContainsFunc(row, IsNonBlank) {
			l.rows, l.lineNumbers = append(l.rows, row), append(l.lineNumbers, lines.Number)
		}
	}
	return l
}

// findMode returns the most frequent result of measure over the rows, and its frequency. A tie selects the greater value.
func (l layout) findMode(measure func([]string) int) (value, frequency int) {
	counts := map[int]int{}
	for _, row := range l.rows {
		m := measure(row)
		counts[m]++
		if counts[m] > frequency || counts[m] == frequency && m > value {
			value, frequency = m, counts[m]
		}
	}
	return value, frequency
}

// computeScore increases with the number of rows that the delimiter splits to the same width.
func (l layout) computeScore() int {
	width, rows := l.findMode(func(row []string) int { return len(row) })
	if width < 2 {
		return 0
	}
	return rows*lookAheadBytes + width
}

// countUsedCells returns the length of row without its trailing blank cells.
func countUsedCells(row []string) int {
	for len(row) > 0 && !IsNonBlank(row[len(row)-1]) {
		row = row[:len(row)-1]
	}
	return len(row)
}

func isValue(cell string) bool {
	normalized, err := Style{}.NormalizeNumber(cell)
	_, isNumeric := fixed.ParseDecimal(normalized)
	_, dateErr := DateOrder("").ParseDate(cell)
	return err != nil || isNumeric || !errors.Is(dateErr, ErrNotDate)
}

func isName(cell string) bool { return IsNonBlank(cell) && !isValue(cell) }

// isSeparatedTitle reports whether the row at index is followed by a blank line, a row of names and a row with values.
func (l layout) isSeparatedTitle(index int) bool {
	if index+2 >= len(l.rows) || l.lineNumbers[index+1] == l.lineNumbers[index]+1 {
		return false
	}
	next := l.rows[index+1][:countUsedCells(l.rows[index+1])]
	return len(next) >= countUsedCells(l.rows[index]) && slices.ContainsFunc(l.rows[index+2], isValue) &&
		!slices.ContainsFunc(next, func(cell string) bool { return !isName(cell) })
}

// findHeaderRow returns the index of the first row with the usual width, which a title lacks. If that row has none of the
// expected names and could be a title, it returns the first row that has one.
func (l layout) findHeaderRow(expected []string) int {
	expectedNames := map[string]bool{}
	for _, name := range expected {
		expectedNames[querylang.NormalizeColumnName(name)] = true
	}
	hasExpectedName := func(row []string) bool {
		return slices.ContainsFunc(row, func(cell string) bool { return isName(cell) && expectedNames[querylang.NormalizeColumnName(cell)] })
	}
	candidates := l.rows[:min(len(l.rows), MaxTitleLines)]
	width, _ := l.findMode(countUsedCells)
	first := slices.IndexFunc(candidates, func(row []string) bool { return countUsedCells(row) >= width })
	firstMatching := slices.IndexFunc(candidates, func(row []string) bool { return hasExpectedName(row) && countUsedCells(row) >= min(width, 2) })
	switch {
	case first >= 0 && !hasExpectedName(candidates[first]) && l.isSeparatedTitle(first):
		return first + 1
	case firstMatching < 0, first >= 0 && hasExpectedName(candidates[first]):
		return max(first, 0)
	case firstMatching < first, first < 0, countUsedCells(candidates[first]) == 1, countUsedCells(candidates[firstMatching]) > countUsedCells(candidates[first]), slices.ContainsFunc(candidates[first], isValue):
		return firstMatching
	}
	return first
}
