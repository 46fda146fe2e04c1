package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// maxTrackedTexts bounds the distinct texts that one detector stores.
const maxTrackedTexts = 10_000

// variantDetector detects compared texts that differ only in letter case, spacing or a final dot. Comparisons are exact, so a
// filter for "approved" would otherwise drop "Approved" with no error.
type variantDetector struct {
	firstByFolded map[string]string // the first text seen for each folded form
	tracksCells   bool              // set if cells are compared with each other, and not only with literals
	folded        []byte
	warning       string
}

func (d *variantDetector) foldText(text string) []byte {
	d.folded, text = d.folded[:0], strings.TrimSuffix(text, ".")
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			d.folded = append(d.folded[:0], strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), "")...)
			return d.folded
		case c-'A' < 26:
			d.folded = append(d.folded, c+'a'-'A')
		case c > ' ':
			d.folded = append(d.folded, c)
		}
	}
	return d.folded
}

// observeText checks one cell of column. A variant of a literal is an error, since the comparison would exclude its row from
// the answer. A variant of another cell sets d.warning.
func (d *variantDetector) observeText(column, text string) error {
	if d.warning != "" || text == "" {
		return nil
	}
	const difference = "differs from %.80q only in letter case, spacing or a final dot"
	switch first, exists := d.firstByFolded[string(d.foldText(text))]; {
	case !exists && d.tracksCells && len(d.firstByFolded) < maxTrackedTexts:
		d.firstByFolded[string(d.folded)] = strings.Clone(text)
	case !exists || first == text || first == "":
	case d.tracksCells:
		d.warning = fmt.Sprintf("%s has %.80q, which "+difference+", and counts as another text: correct the table, or use lower(…)", column, text, first)
	default:
		return fmt.Errorf(difference+": correct the table, list both with in, use lower(…), or use text(…) for an exact comparison", first)
	}
	return nil
}

// variantDetectors holds, for each slot, the detectors of the comparisons that read it directly.
type variantDetectors [][]*variantDetector

func newVariantDetectors(checkedQuery *querylang.Query) variantDetectors {
	w := make(variantDetectors, checkedQuery.Slots)
	for _, stage := range checkedQuery.Stages {
		roots := []*core.Expr{stage.Value}
		if stage.Verb == "join" {
			w.addDetector(true, stage.Value, stage.Other)
		}
		for _, reducer := range slices.Concat(stage.Keys, stage.Reducers) {
			roots = append(roots, reducer.Of)
			if reducer.Verb == "" || reducer.Verb == "distinct" {
				w.addDetector(true, reducer.Of)
			}
		}
		for _, root := range slices.DeleteFunc(roots, func(expr *core.Expr) bool { return expr == nil }) {
			root.Walk(func(expr *core.Expr) bool {
				if expr.Op == core.Equal {
					w.addLiteral(checkedQuery, expr.Args[0], expr.Args[1])
					w.addLiteral(checkedQuery, expr.Args[1], expr.Args[0])
				}
				return true
			})
		}
	}
	return w
}

func (w variantDetectors) addDetector(tracksCells bool, compared ...*core.Expr) {
	detector := &variantDetector{firstByFolded: map[string]string{}, tracksCells: tracksCells}
	for _, expr := range compared {
		if expr.Op == core.Slot && expr.Type.Kind == core.Text {
			w[expr.Value] = append(w[expr.Value], detector)
		}
	}
}

func (w variantDetectors) addLiteral(checkedQuery *querylang.Query, column, literal *core.Expr) {
	if column.Op != core.Slot || literal.Op != core.Const || literal.Type.Kind != core.Text {
		return
	}
	index := slices.IndexFunc(w[column.Value], func(detector *variantDetector) bool { return !detector.tracksCells })
	if index < 0 {
		index = len(w[column.Value])
		w.addDetector(false, column)
	}
	detector, text := w[column.Value][index], checkedQuery.Store.Unbox(&literal.Type, literal.Value).Text
	if first, seen := detector.firstByFolded[string(detector.foldText(text))]; seen && first != text {
		text = "" // the query itself lists several variants
	}
	detector.firstByFolded[string(detector.folded)] = text
}

func (w variantDetectors) collectWarnings() (warnings []string) {
	for _, detector := range slices.Concat(w...) {
		if detector.warning != "" && !slices.Contains(warnings, detector.warning) {
			warnings = append(warnings, detector.warning)
		}
	}
	return warnings
}
