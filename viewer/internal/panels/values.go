package panels

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/internal/explain"
	"github.com/bridle/bridle/internal/lang/core"
)

// ListVariables returns the states and the params of program, in the order of their declarations.
func ListVariables(program *core.Program) []*core.History {
	variables := slices.DeleteFunc(slices.Clone(program.Histories), func(h *core.History) bool { return h.Kind != core.State && h.Kind != core.Param })
	slices.SortFunc(variables, func(a, b *core.History) int { return cmp.Compare(a.Slot, b.Slot) })
	return variables
}

// extendSpan returns span, extended to the end of e if that follows it in the same file.
func (b sheetBuilder) extendSpan(span core.Span, e *core.Expr) core.Span {
	if e.Span.End > span.End && b.program.FindFileIndex(e.Span) == b.program.FindFileIndex(span) {
		return span.ExtendTo(e.Span)
	}
	return span
}

// buildVariableRows returns a row for each state and param. A state expands to its source and its inputs.
func (b sheetBuilder) buildVariableRows() (rows []Row) {
	for _, h := range ListVariables(b.program) {
		value := b.evaluator.Slots[h.Slot]
		row := Row{Goal: NoGoal, Label: h.Name, Note: "param", Value: h.Type.Format(value), Lines: b.sources.appendSpan(nil, b.extendSpan(h.Span, h.Value))}
		if h.Kind == core.State {
			row.Note, row.Lines = "state", b.appendInputs(row.Lines, h.Value)
		}
		for i, line := range row.Lines {
			if line.Kind == InputLine && line.Text == h.Name {
				row.Lines[i].Text = "previous(" + h.Name + ")"
			}
		}
		if h.PreviousSlot != 0 && b.evaluator.Slots[h.PreviousSlot] != value {
			row.Mark = Changed
		}
		rows = append(rows, row)
	}
	return rows
}

// buildLetRows returns a row for each let, which expands to its source and its inputs.
func (b sheetBuilder) buildLetRows() (rows []Row) {
	for i, let := range explain.ListLets(b.program, b.evaluator) {
		declaration := b.program.Lets[i]
		row := Row{Goal: NoGoal, Label: let.Name, Note: "let", Value: let.Value, Detail: formatObject(let.Fields)}
		if let.NotUpdated != "" {
			row.Detail = "not updated, since " + let.NotUpdated
		}
		row.Lines = b.appendInputs(b.sources.appendSpan(nil, b.extendSpan(declaration.Span, declaration.Value)), declaration.Value)
		rows = append(rows, row)
	}
	return rows
}
