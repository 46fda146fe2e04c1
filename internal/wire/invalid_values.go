package wire

import (
	"fmt"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// WarnOfInvalidValues makes f warn of the first invalid value of each field. A refusal cannot show the text, which is not recorded.
// getLocation names the record that is being fed, and isTable tells whether its values are cells.
func (f *Feeder) WarnOfInvalidValues(getLocation func() string, isTable bool) {
	warnedFields := map[*core.Field]bool{}
	f.onInvalidValue = func(fact *core.Fact, field *core.Field, input []byte, isQuoted bool) {
		if !warnedFields[field] {
			warnedFields[field] = true
			f.warn(getLocation() + ": " + describeInvalidValue(fact, field, input, isQuoted, isTable))
		}
	}
}

func describeInvalidValue(fact *core.Fact, field *core.Field, input []byte, isQuoted, isCell bool) string {
	name, text, expected := field.Name, fmt.Sprintf("%.80q", input), "a number"
	if !isQuoted && !isCell {
		text = fmt.Sprintf("%.80s", input)
	}
	switch isTopLevel := field == &fact.Field; {
	case isTopLevel && fact.IsList():
		expected = "a JSON array of " + fact.GetItemNoun() + "s"
	case field.Type.Kind == core.Member:
		expected = "a member of " + field.Type.Enum.Name
		if suggestion, ok := spell.Likely(string(input), field.Type.Enum.Members); ok {
			expected += ", such as " + suggestion
		}
	case field.Type.Kind == core.ID:
		expected = "a 64-bit integer with all its digits, and no exponent"
	case field.Type.Kind == core.Bool:
		expected = "true or false"
		fallthrough
	default:
		if isQuoted && core.Known(facts.FromText(field, string(input))) {
			expected += ", with no quotes"
		}
	}
	if field == fact.Element {
		name = "a value of " + fact.Name
	} else if field != &fact.Field {
		name = fact.Name + "." + name
	}
	return fmt.Sprintf("%s is %s, which makes %s unknown: it takes %s", name, text, fact.Name, expected)
}
