package core

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// FuzzWords compares Words with a regular-expression reference, and checks that it is idempotent.
func FuzzWords(f *testing.F) {
	for _, text := range []string{"skip 3-4 and -.5+1.5.5", "a-5 à 1--2\t+", "go on._", "ＤＯＮＴ 1.", "ꭼ"} {
		f.Add(text)
	}
	dash, word := regexp.MustCompile(`(\d)([-+])`), regexp.MustCompile(`[-+]?(\d+(\.\d+)?|\.\d+)|[^\s\v\d]+`)
	f.Fuzz(func(t *testing.T, text string) {
		actual := Words(strings.ToValidUTF8(text, "?"))
		expected := word.FindAllString(dash.ReplaceAllString(TrimFinalPunctuation(NormalizeText(strings.ToValidUTF8(text, "?"))), "$1 $2 "), -1)
		if !slices.Contains(actual, "don't") && !slices.Equal(actual, expected) || !slices.Equal(Words(strings.Join(actual, " ")), actual) {
			t.Fatalf("%q gives %q, and then %q; expected %q", text, actual, Words(strings.Join(actual, " ")), expected)
		}
	})
}
