package check

import (
	"regexp"
	regexpsyntax "regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/lang/core"
)

type signature struct {
	params    []core.Kind
	result    core.Kind
	maxResult int64 // the upper bound of an integer result
	apply     func(args []core.Datum) core.Datum
}

func newTextPredicate(test func(a, b string) bool) signature {
	return signature{[]core.Kind{core.Text, core.Text}, core.Bool, 0, func(a []core.Datum) core.Datum { return core.NewIntegerDatum(core.Truth(test(a[0].Text, a[1].Text))) }}
}

func newTextTransform(change func(string) string) signature {
	return signature{[]core.Kind{core.Text}, core.Text, 0, func(a []core.Datum) core.Datum { return core.NewTextDatum(change(a[0].Text)) }}
}

func newDateAccessor(index int, maximum int64) signature {
	return signature{[]core.Kind{core.Date}, core.Number, maximum, func(a []core.Datum) core.Datum {
		year, month, day := calendar.SplitDate(a[0].Number.Fixed(0))
		return core.NewIntegerDatum(int64([]int{year, month, day}[index]))
	}}
}

// signatures holds the functions that are checked by their parameter kinds alone.
var signatures = map[string]signature{
	"contains": newTextPredicate(strings.Contains),
	"starts":   newTextPredicate(strings.HasPrefix),
	"ends":     newTextPredicate(strings.HasSuffix),
	"lower":    newTextTransform(strings.ToLower),
	"upper":    newTextTransform(strings.ToUpper),
	"trim":     newTextTransform(strings.TrimSpace),
	"length":   {[]core.Kind{core.Text}, core.Number, 4 * core.MaxText, func(a []core.Datum) core.Datum { return core.NewIntegerDatum(int64(utf8.RuneCountInString(a[0].Text))) }},
	"year":     newDateAccessor(0, 9999),
	"month":    newDateAccessor(1, 12),
	"day":      newDateAccessor(2, 31),
}

func parseDateText(args []core.Datum) core.Datum {
	if date, _, ok := calendar.ParseDate(args[0].Text); ok {
		return core.NewIntegerDatum(date)
	}
	return core.Datum{}
}

func newExtractor(pattern *regexp.Regexp) func([]core.Datum) core.Datum {
	return func(args []core.Datum) core.Datum {
		if found := pattern.FindStringSubmatch(args[0].Text); found != nil {
			return core.NewTextDatum(found[min(1, len(found)-1)])
		}
		return core.Datum{}
	}
}

func newConcatenator(parts []*core.Expr) func([]core.Datum) core.Datum {
	return func(args []core.Datum) core.Datum {
		var text strings.Builder
		for i, arg := range args {
			if parts[i].Ratio != nil {
				text.WriteString(parts[i].Type.FormatShortest(arg.Number.Fixed(parts[i].Type.Scale)))
			} else {
				text.WriteString(parts[i].Type.FormatUnquoted(arg))
			}
			if text.Len() > core.MaxText {
				return core.NewTextDatum(strings.ToValidUTF8(text.String()[:core.MaxText], ""))
			}
		}
		return core.NewTextDatum(text.String())
	}
}

// generateMatchingText returns a short text that re probably matches. The variant selects among alternatives.
func generateMatchingText(re *regexpsyntax.Regexp, variant int) string {
	switch re.Op {
	case regexpsyntax.OpLiteral:
		return string(re.Rune)
	case regexpsyntax.OpCharClass:
		for i := range rune(128) {
			c := '0' + (i+rune(variant))%('~'-'0')
			for j := 0; j < len(re.Rune); j += 2 {
				if re.Rune[j] <= c && c <= re.Rune[j+1] {
					return string(c)
				}
			}
		}
		return string(re.Rune[:min(1, len(re.Rune))])
	case regexpsyntax.OpAnyChar, regexpsyntax.OpAnyCharNotNL:
		return "x"
	case regexpsyntax.OpCapture, regexpsyntax.OpPlus:
		return generateMatchingText(re.Sub[0], variant)
	case regexpsyntax.OpRepeat:
		var text strings.Builder
		for i := range re.Min {
			text.WriteString(generateMatchingText(re.Sub[0], variant*(i+1)%10))
		}
		return text.String()
	case regexpsyntax.OpAlternate:
		return generateMatchingText(re.Sub[variant%len(re.Sub)], variant)
	case regexpsyntax.OpConcat:
		var text strings.Builder
		for _, part := range re.Sub {
			text.WriteString(generateMatchingText(part, variant))
		}
		return text.String()
	default:
		return ""
	}
}
