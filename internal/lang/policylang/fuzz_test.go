package policylang_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/langtest"
	"github.com/bridle/bridle/internal/sample"
)

// describeSemantics returns a description of a policy's behaviour that does not depend on its layout.
func describeSemantics(source core.Source) (string, error) {
	p, err := policylang.Check(source)
	if err != nil {
		return "", err
	}
	text := fmt.Sprint(p.Name, core.Names(p.Facts), core.Names(p.Histories), p.Slots, p.Literals, p.Fallback.Action.Name)
	for _, e := range p.Expressions() {
		text += fmt.Sprint(" ", p.FingerprintBan(&core.Ban{When: e}, nil))
	}
	for option := range p.Options {
		text += fmt.Sprint(" ", option.Path(), option.Action.Name, option.Action.Effects, option.Goal.Vital, option.Goal.Lane)
	}
	for _, order := range p.Orders {
		for _, phrase := range order.Phrases {
			text += fmt.Sprint(" ", core.Words(phrase.Text), len(order.Forbids), len(order.Caps), order.Demands != nil)
		}
	}
	return text, nil
}

// stripWhitespace returns text without whitespace or invisible characters, and with ASCII quotes.
func stripWhitespace(text string) string {
	return norm.NFD.String(strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b':
			return -1
		case strings.ContainsRune("“”„", c):
			return '"'
		}
		return c
	}, norm.NFD.String(text)))
}

// FuzzFormat checks that formatting changes only whitespace and is idempotent.
func FuzzFormat(f *testing.F) {
	langtest.AddSeedFiles(f, "testdata/*.bridle", "../../../examples/*/*.bridle")
	for seed := range uint64(4) {
		f.Add(sample.Policy(rand.New(rand.NewPCG(seed, 9)), sample.Medium, 2), []byte{})
	}
	f.Add(unformattedPolicy, []byte{})
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		source := core.Decode("fuzz", sample.Edit(text, edits))
		before, checkErr := describeSemantics(source)
		if checkErr != nil {
			langtest.RequirePositions(t, checkErr)
		}
		firstPass, err := policylang.Format(source)
		if err != nil {
			langtest.RequirePositions(t, err)
			return
		}
		if secondPass := formatPolicy(t, firstPass); secondPass != firstPass || stripWhitespace(firstPass) != stripWhitespace(source.Text) {
			t.Fatalf("%q\nbecame\n%q\nand then\n%q", source.Text, firstPass, secondPass)
		}
		if after, err := describeSemantics(core.Source{Text: firstPass}); after != before {
			t.Fatalf("the semantics of %q changed from\n%s %v\nto\n%s %v", source.Text, before, checkErr, after, err)
		}
	})
}
