package procedurelang

import (
	"maps"
	"slices"
	"strings"
)

// ListKeywords returns the keywords of declarations, statements and clauses, the predeclared failures and the units of time.
func ListKeywords() []string {
	failures := []string{FailTimeout, FailRejected, FailError, FailExhausted, AnyFailure}
	return slices.Concat(headerKeywords, statementKeywords, clauseKeywords, failures, slices.Sorted(maps.Keys(millisecondsPerUnit)))
}

// ListStepForms returns the clauses that are specific to each form of step, keyed by a form such as "decision by model".
func ListStepForms() map[string][]string {
	forms := map[string][]string{}
	for form, clauses := range stepForms {
		forms[form] = strings.Fields(clauses)
	}
	return forms
}
