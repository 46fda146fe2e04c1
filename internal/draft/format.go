package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
)

const maxOmittedPaths = 20

// policyWriter accumulates the enums that the facts' types need.
type policyWriter struct {
	names nameSet
	enums strings.Builder
}

// quoteText returns text as a string of TOML, which escapes as JSON does.
func quoteText(text string) string {
	return strings.ReplaceAll(string(jsonline.AppendText(nil, text)), "\x7f", `\u007f`)
}

// toComment returns text on one line, with no control character.
func toComment(text string) string { return strings.Trim(quoteText(text), `"`) }

// formatPolicy names facts, and returns a policy that declares them.
func formatPolicy(facts []*fact, omittedPaths []string, isTimed bool) ([]byte, error) {
	w := &policyWriter{names: newNameSet("stop", "go", "motion", "GO")}
	assignNames(facts, w.names)
	var declarations, text strings.Builder
	for i, f := range facts {
		if f.topic != "" && (i == 0 || f.topic != facts[i-1].topic) {
			fmt.Fprintf(&declarations, "\n# %s\n", toComment(f.topic))
		}
		fmt.Fprintln(&declarations, strings.TrimSpace(fmt.Sprintf("fact %s: %s %s", f.name, w.formatType(f), f.lifetime)))
	}
	text.WriteString("agent rover\n")
	if isTimed {
		fmt.Fprintf(&text, "tick %d ms\n", tickPeriod.Milliseconds())
	}
	fmt.Fprintf(&text, "\n%s\n# Each range is the one that the data had, and a reading outside it is unknown: widen it to what the sensor can report.\n", &w.enums)
	fmt.Fprintf(&text, "# Remove the facts that no rule needs, here and in %s.\n%s", MappingName, &declarations)
	if len(omittedPaths) > maxOmittedPaths {
		omittedPaths = append(omittedPaths[:maxOmittedPaths], fmt.Sprintf("and %d more", len(omittedPaths)-maxOmittedPaths))
	}
	if len(omittedPaths) > 0 {
		fmt.Fprintf(&text, "\n# Not drafted: %s\n", toComment(strings.Join(omittedPaths, ", ")))
	}
	fmt.Fprintf(&text, "\naction stop\naction go uses motion\n\n# A placeholder: write your own goals.\ngoal GO %s { go }\n\nfallback stop\n\norder \"halt\" forbids motion\n", formatGuard(facts))
	formatted, err := policylang.Format(core.Decode(PolicyName, text.String()))
	return []byte(formatted), err
}

func (w *policyWriter) formatType(f *fact) string {
	var valueType string
	switch {
	case f.isYaw:
		return "decimal -3.142..3.142"
	case f.value == nil:
		var fields []string
		for _, field := range f.fields {
			fields = append(fields, field.name+": "+w.formatType(field))
		}
		valueType = "{ " + strings.Join(fields, ", ") + " }"
	case f.value.kinds == boolKind:
		valueType = "bool"
	case f.value.kinds == textKind:
		valueType = w.addEnum(f.name, f.value.texts)
	default:
		valueType = formatNumberType(f.value)
	}
	if f.isList() {
		return fmt.Sprintf("list %d %s", f.observed.maxLength, valueType)
	}
	return valueType
}

func formatNumberType(o *observation) string {
	if isID(o) {
		return "id"
	}
	low, high := o.getRange()
	text := "decimal"
	if o.decimals == 0 {
		text = "int"
	}
	text += " " + fixed.Format(low, o.decimals) + ".." + fixed.Format(high, o.decimals)
	if o.hasMinusInf {
		text += " or less"
	}
	if o.hasPlusInf {
		text += " or more"
	}
	return text
}

// addEnum declares an enum with a member for each of texts, apart from letter case, and one for all others. It returns its name.
func (w *policyWriter) addEnum(factName string, texts []string) string {
	var members, normalizedTexts []string
	for _, text := range texts {
		normalized := strings.Join(core.Words(text), " ")
		// A policy's strings have no escapes, so a text that needs one is left to the else member.
		if slices.Contains(normalizedTexts, normalized) || quoteText(text) != `"`+text+`"` {
			continue
		}
		normalizedTexts = append(normalizedTexts, normalized)
		member := toSnakeCase(text)
		if w.names[member] {
			member = factName + "_" + member
		}
		member = w.names.addName(member, factName)
		if !slices.Equal(core.Words(member), core.Words(text)) {
			member += " = " + quoteText(text)
		}
		members = append(members, member)
	}
	members = append(members, "else "+w.names.addName("other_"+factName, ""))
	name := w.names.addName(toTypeName(factName), "")
	fmt.Fprintf(&w.enums, "enum %s { %s }\n", name, strings.Join(members, ", "))
	return name
}

// formatGuard returns a guard on the first fact that is a boolean or a number that varies, so that a run shows both decisions.
func formatGuard(facts []*fact) string {
	for _, f := range facts {
		switch {
		case f.value == nil || f.isList():
		case f.value.kinds == boolKind:
			return "when " + f.name
		case f.value.kinds == numberKind && !isID(f.value) && f.value.low < f.value.high:
			low, high := f.value.getRange()
			return fmt.Sprintf("when %s > %s", f.name, fixed.Format(low+(high-low)/2, f.value.decimals))
		}
	}
	return ""
}

// formatMapping returns the mapping file of facts, which must have their names.
func formatMapping(facts []*fact) []byte {
	text := fmt.Appendf(nil, "# bridle run and bridle query take this file as --mapping, and bridle serve takes it as it is.\npolicy = %q\n", PolicyName)
	if facts[0].topic != "" {
		text = append(text, "robots = [\"rover\"]\n"...)
	}
	for i, f := range facts {
		if i == 0 || f.topic != facts[i-1].topic {
			text = fmt.Appendf(text, "\n[[readings]]\ntopic = %s\n\n[readings.facts]\n", quoteText(cmp.Or(f.topic, "robots/{robot}/facts")))
		}
		text = fmt.Appendf(text, "%s = %s\n", f.name, formatField(f))
		for _, field := range f.fields {
			if field.path != field.name {
				text = fmt.Appendf(text, "\"%s.%s\" = %s\n", f.name, field.name, formatField(field))
			}
		}
	}
	return text
}

func formatField(f *fact) string {
	path := quoteText(cmp.Or(f.path, "."))
	switch {
	case f.isYaw:
		return "{ yaw = " + path + " }"
	case f.isList() && f.value != nil && f.value.hasNaN:
		return "{ path = " + path + ", skip_nan = true } # without skip_nan, one NaN makes the list unknown"
	}
	return path
}
