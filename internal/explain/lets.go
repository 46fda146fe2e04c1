package explain

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Let is the value of a declared let on one tick.
type Let struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Fields holds the fields of the object that a "best" has selected. Value is then "1 object".
	Fields []refusals.Reading `json:"fields,omitempty"`
	// NotUpdated is set if the let is a "last" whose condition is false, so that Value is from an earlier tick. It states that reason.
	NotUpdated string            `json:"not_updated,omitempty"`
	Rule       refusals.Position `json:"rule"`
}

// ListLets describes each let of program, in the order of their declarations.
func ListLets(program *core.Program, evaluator *core.Evaluator) []Let {
	lets := make([]Let, len(program.Lets))
	for i, declaration := range program.Lets {
		value := declaration.Value
		let := Let{Name: declaration.Name, Rule: refusals.At(program, declaration.Span)}
		let.Value = FormatReading(core.Reading{Name: program.Quote(value.Span), Value: evaluator.FormatValue(value)})
		if condition := findLastCondition(value); condition != nil && evaluator.Value(condition) == 0 {
			let.NotUpdated = program.Quote(condition.Span) + " is false"
		}
		if value.Op == core.Best && core.Known(evaluator.Value(value)) {
			let.Value = "1 object"
			for _, field := range declaration.ListFields() {
				let.Fields = append(let.Fields, core.Reading{Name: field.Name, Value: evaluator.FormatValue(field.Value)})
			}
		}
		lets[i] = let
	}
	return lets
}

// findLastCondition returns C if e is last(X when C), and otherwise nil.
func findLastCondition(e *core.Expr) *core.Expr {
	h := e.History
	if e.Op != core.Slot || h == nil || h.Kind != core.Derived || h.Value == nil || h.When.IsTrue() {
		return nil
	}
	condition := h.When // under the meanings of release 1
	if h.Value.Op == core.If && h.Value.Args[2].Op == core.Missing {
		condition = h.Value.Args[0]
	}
	if condition.Span.End == 0 {
		return nil
	}
	return condition
}
