package panels

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/refusals"
)

// valuesPerLine is the number of a list's plain values on one line.
const valuesPerLine = 8

func (b sheetBuilder) buildFactsPanel() Panel {
	p := Panel{EmptyText: "This policy reads no facts.", Rows: slices.Grow([]Row(nil), len(b.explanation.Facts))}
	for i, state := range b.explanation.Facts {
		row := Row{Goal: NoGoal, Label: state.Name, Value: state.Value}
		if b.recent.hasChanged(b.decision.Policy().Program().Facts[i]) {
			row.Mark = Changed
		}
		switch {
		case state.Absent:
			row.Value, row.Note = "absent", "witness"
		case state.Stale:
			row.Mark, row.Value, row.Detail = Stale, "stale", strings.TrimPrefix(state.Refusal.Detail, state.Name+" is stale: ")
		case !state.Known:
			row.Mark, row.Value, row.Detail = Unknown, "unknown", state.Refusal.Detail
		case state.Values != nil:
			row.Detail = strings.Join(state.Values[:min(len(state.Values), valuesPerLine)], ", ")
			for values := range slices.Chunk(state.Values[min(len(state.Values), valuesPerLine):], valuesPerLine) {
				row.Lines = append(row.Lines, newTextLine(strings.Join(values, ", ")))
			}
		case state.List && len(state.Objects) == 0:
			row.Detail = "none"
		case state.List:
			row.Detail = formatObject(state.Objects[0])
			for _, other := range state.Objects[1:] {
				row.Lines = append(row.Lines, newTextLine(formatObject(other)))
			}
		case state.Age > 0:
			row.Note = formatCount(state.Age, "tick") + " old"
		}
		row.Lines = b.sources.appendRange(row.Lines, refusals.At(b.program, b.program.Facts[i].Span), 1)
		p.Rows = append(p.Rows, row)
	}
	p.Rows = slices.Concat(p.Rows, b.buildVariableRows(), b.buildLetRows())
	return p
}

func formatObject(fields []refusals.Reading) string {
	words := make([]string, len(fields))
	for i, field := range fields {
		switch field.Value {
		case "true":
			words[i] = field.Name
		case "false":
			words[i] = "not " + field.Name
		default:
			words[i] = field.Name + " " + field.Value
		}
	}
	return strings.Join(words, ", ")
}
