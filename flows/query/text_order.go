package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
)

// textClass is the kind of value that a text spells. Only texts of one class have a meaningful order.
type textClass uint8

const (
	missingClass textClass = iota
	numberClass
	localTimestampClass
	offsetTimestampClass
	localTimeOfDayClass
	offsetTimeOfDayClass
	unparsedClass // resembles a number, a date or a time, in an unsupported or ambiguous format
	arrayClass    // the JSON text of an array
	plainTextClass
)

var textClassNames = [...]string{
	numberClass: "a number", localTimestampClass: "a timestamp with no UTC offset", offsetTimestampClass: "a timestamp with a UTC offset",
	localTimeOfDayClass: "a time of day with no UTC offset", offsetTimeOfDayClass: "a time of day with a UTC offset", plainTextClass: "a text",
}

// unparsedPattern matches a time of day anywhere, a numeric date, or a number with a currency sign or a unit.
var unparsedPattern = regexp.MustCompile(`\d:\d\d|^\d+[/-]\w+[/-]\d+$|^[\p{Sc}(<>~+−-]* ?\d[\d.,' ]*([\p{Sc}%)]| ?°?\pL{1,3}(/\pL{1,3})?)?$`)

// sortKey is the position of a text in the order of values.
type sortKey struct {
	class textClass
	value fixed.Decimal // of a number, a timestamp or a time of day
	text  string        // of any other class
}

func (k sortKey) compare(other sortKey) int {
	return cmp.Or(cmp.Compare(k.class, other.class), k.value.Cmp(other.value), strings.Compare(k.text, other.text))
}

// isPlainWord reports whether text starts with an ASCII letter and has no space or colon, which rules out every other class.
func isPlainWord(text string) bool {
	return text == "" || (text[0]|0x20)-'a' < 26 && strings.IndexByte(text, ' ') < 0 && strings.IndexByte(text, ':') < 0
}

func newSortKey(text string) sortKey {
	if isPlainWord(text) {
		return sortKey{class: plainTextClass, text: text}
	}
	if text[0] == '[' && json.Valid([]byte(text)) {
		return sortKey{class: arrayClass, text: text}
	}
	if timestamp, ok := calendar.ParseTimestamp(text); ok {
		return newTimeKey(localTimestampClass, timestamp)
	}
	if timeOfDay, ok := calendar.ParseTimeOfDay(text); ok {
		return newTimeKey(localTimeOfDayClass, timeOfDay)
	}
	normalized, _ := sheet.Style{}.NormalizeNumber(text) // an ambiguous number gives "", and matches unparsedPattern
	if number, ok := fixed.ParseDecimal(normalized); ok {
		return sortKey{class: numberClass, value: number}
	}
	if _, timestamp, err := sheet.DateOrder("").ParseTimestamp(text); err == nil {
		return newTimeKey(localTimestampClass, timestamp)
	}
	if unparsedPattern.MatchString(text) {
		return sortKey{class: unparsedClass, text: text}
	}
	return sortKey{class: plainTextClass, text: text}
}

// newTimeKey returns the key of value in localClass, or in the next class if value has a UTC offset.
func newTimeKey(localClass textClass, value calendar.Time) sortKey {
	return sortKey{class: localClass + textClass(value.Zone-calendar.Local), value: value.Seconds}
}

// compareForRanking orders two known values for min, max and top. Texts that spell numbers or times compare by value.
func compareForRanking(a, b *core.Datum) int {
	if a.Text == b.Text {
		return a.Number.Cmp(b.Number)
	}
	return newSortKey(a.Text).compare(newSortKey(b.Text))
}

// withRankingValidation wraps inner, so that a stage refuses texts that have no order in its min, max or top.
func withRankingValidation(inner stageBuilder) stageBuilder {
	return func(checkedQuery *querylang.Query, stage *querylang.Stage, joined []row, stats *stageStats, next sink) sink {
		var validators []func(row) error
		if stage.Verb == "top" && stage.Value.Type.Kind == core.Text {
			validators = append(validators, newClassValidator(compileExpr(checkedQuery.Store, stage.Value), stage.Text))
		}
		for _, reducer := range stage.Reducers {
			if (reducer.Verb == "min" || reducer.Verb == "max") && reducer.Type.Kind == core.Text {
				validators = append(validators, newClassValidator(compileExpr(checkedQuery.Store, reducer.Of), stage.Text))
			}
		}
		unvalidated := inner(checkedQuery, stage, joined, stats, next)
		if validators == nil {
			return unvalidated
		}
		return sink{func(r row) {
			for _, validate := range validators {
				stats.err = cmp.Or(stats.err, validate(r))
			}
			unvalidated.consume(r)
		}, unvalidated.flush}
	}
}

// newClassValidator returns a function that requires every known result of evaluate to have the same, parsed class.
func newClassValidator(evaluate compiledExpr, stageText string) func(row) error {
	firstText, firstClass := "", plainTextClass
	return func(r row) error {
		text := evaluate(r).Text
		switch class := newSortKey(text).class; {
		case text == "":
		case class == unparsedClass:
			return fmt.Errorf("%s cannot order %.80q, which resembles a number or a time in an unsupported or ambiguous format: "+
				"write plain numbers or ISO 8601, or select a part with extract(…)", stageText, text)
		case class == arrayClass:
			return fmt.Errorf("%s cannot order the array %.40s, since it compares rows: name one element, as in ranges[0], or the length, as in ranges.count", stageText, text)
		case firstText == "":
			firstText, firstClass = strings.Clone(text), class
		case class != firstClass:
			return fmt.Errorf("%s cannot order %.80q, which is %s, against %.80q, which is %s: correct the table, or filter one kind out",
				stageText, text, textClassNames[class], firstText, textClassNames[firstClass])
		}
		return nil
	}
}
