package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

var totalLabels = []string{
	"total", "totals", "subtotal", "grand total", "sum", "summe", "zwischensumme", "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt",
	"totale", "totaal", "total général", "total general", "somme", "summa", "razem", "итого", "合計", "合计", "总计", "합계",
}

// totalRowDetector detects a spreadsheet's row of totals, which would double every sum.
type totalRowDetector struct {
	sums              []columnSum // one for each cell that the query reads
	sawBlankFirstCell bool        // some row has started with an empty cell
	// errIfLast is the error to report if the current row is the last. In any other row, "Total" may be a name.
	errIfLast error
}

type columnSum struct {
	sum         fixed.Decimal
	addendCount int
}

// checkRow returns immediateErr if the row is a row of totals, or errIfLast if it is one only at the end of the table.
func (t *totalRowDetector) checkRow(rawCells []string, values row, cells []*querylang.Cell) (immediateErr, errIfLast error) {
	equalsSum, firstBlank := t.accumulateSums(values, cells), rawCells[0] == "" && !t.sawBlankFirstCell
	t.sawBlankFirstCell = t.sawBlankFirstCell || firstBlank
	index := slices.IndexFunc(rawCells, func(cell string) bool { return cell != "" })
	hasTotalLabel := len(rawCells) > 1 && isTotalLabel(strings.TrimSuffix(rawCells[index], ":")) && hasNoLetters(rawCells[index+1:])
	switch {
	case hasTotalLabel && slices.Contains(rawCells, ""), equalsSum && slices.ContainsFunc(rawCells, mentionsTotal):
		return newTotalRowError(rawCells), nil
	case hasTotalLabel, equalsSum && firstBlank && hasNoLetters(rawCells):
		return nil, newTotalRowError(rawCells)
	}
	return nil, nil
}

func newTotalRowError(rawCells []string) error {
	return fmt.Errorf("%.60q looks like a row of totals, which would count the rows above twice: remove it or rename it", strings.Join(rawCells, ","))
}

// accumulateSums adds values to the column sums, and reports whether one equals the sum of two or more earlier values.
func (t *totalRowDetector) accumulateSums(values row, cells []*querylang.Cell) (equalsSum bool) {
	if t.sums == nil {
		t.sums = make([]columnSum, len(cells))
	}
	for i, c := range cells {
		if value, runningSum := &values[c.Slot].Number, &t.sums[i]; c.Type.Kind == core.Number && !value.IsZero() {
			equalsSum = equalsSum || runningSum.addendCount > 1 && runningSum.sum.Cmp(*value) == 0
			runningSum.sum, runningSum.addendCount = runningSum.sum.Add(*value), runningSum.addendCount+1
		}
	}
	return equalsSum
}

// labelFirstBytes marks the first byte of each label in both cases, so that one lookup rejects most rows.
var labelFirstBytes = func() (starts [256]bool) {
	for _, label := range totalLabels {
		starts[label[0]], starts[strings.ToUpper(label)[0]] = true, true
	}
	return starts
}()

func isTotalLabel(text string) bool {
	return text != "" && labelFirstBytes[text[0]] && slices.ContainsFunc(totalLabels, func(label string) bool { return strings.EqualFold(label, text) })
}

func mentionsTotal(cell string) bool {
	words := strings.FieldsFunc(cell, func(c rune) bool { return !unicode.IsLetter(c) })
	return len(words) > 0 && (isTotalLabel(words[0]) || isTotalLabel(words[len(words)-1]))
}

func hasNoLetters(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) })
}
