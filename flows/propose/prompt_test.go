package propose

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/runtime"
)

func expectWords(t *testing.T, label, text string, words []string) {
	t.Helper()
	for _, word := range words {
		if !regexp.MustCompile(`\b` + word + `s?\b`).MatchString(text) {
			t.Errorf("the prompt for %s omits %s", label, word)
		}
	}
}

func TestEachPromptCoversItsWholeLanguage(t *testing.T) {
	listFunctions := func(dialect syntax.Dialect) []string { return slices.Collect(maps.Keys(syntax.ListFunctions(dialect))) }
	for kind, words := range map[library.Kind][]string{
		library.Procedure: slices.Concat(procedurelang.ListKeywords(), listFunctions(syntax.ProcedureDialect)),
		library.Query:     slices.Concat(querylang.Verbs, querylang.Reducers, listFunctions(syntax.QueryDialect)),
		library.Policy:    syntax.DeclarationKeywords,
	} {
		expectWords(t, string(kind), runtime.Must(Specification{Kind: kind}.BuildPrompt(t.Context())), words)
	}
}

func TestThePromptShowsEachFormOfStepWithItsClauses(t *testing.T) {
	items := strings.Split(runtime.Must(Specification{Kind: library.Procedure}.BuildPrompt(t.Context())), "\n- ")
	for form, clauses := range procedurelang.ListStepForms() {
		template := strings.Replace(form, " ", " NAME ", 1)
		if form == "loop by rules" {
			template = "loop NAME at most"
		}
		matchingItems := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !strings.Contains(item, template) })
		expectWords(t, form, strings.Join(matchingItems, "\n"), clauses)
	}
}

func TestCitesTakesRanges(t *testing.T) {
	const prose = "1. Open the box.\n2. Check the seal.\n3. Check the label.\n4. Close the box.\n"
	for cites, expectedUncoveredCount := range map[string]int{"1..4": 0, "2-3": 2, "1, 3..4": 1, "2..5": -1, "3..2": -1} {
		report := reviewSource(t, library.Procedure, "procedure p\ntask inspect by external { cites "+cites+" }", prose)
		if report.Admitted != (expectedUncoveredCount >= 0) || report.Admitted && len(report.Uncovered) != expectedUncoveredCount {
			t.Errorf("cites %s: got uncovered passages %v, errors %v", cites, report.Uncovered, report.Errors)
		}
	}
}
