package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

func (j *execution) recordDerivation(rows int64, stats []stageStats) {
	answer := &j.result
	answer.Checks, answer.Derivation = Checks, []Step{{Step: "rows", RowsIn: rows, RowsOut: rows, Inputs: j.sources[0].listInputs()}}
	for i, stage := range j.query.Stages {
		step := Step{stage.Text, stats[i].In, stats[i].Out, stats[i].Missing, nil}
		if stage.Verb == "join" {
			step.Inputs = j.sources[stage.Table].listInputs()
		}
		answer.Derivation = append(answer.Derivation, step)
	}
	answer.Warnings = j.collectWarnings()
	for _, c := range slices.DeleteFunc(slices.Clone(j.query.Cells), func(c *querylang.Cell) bool { return c.DisplayOnly }) {
		names := j.sources[c.Table].getColumnNames()
		for _, other := range names {
			if name := j.sources[c.Table].heading.Columns[c.Column].Name; other != name && strings.EqualFold(other, name) {
				answer.Warnings = append(answer.Warnings, fmt.Sprintf("%q and %q are two columns, and the query reads the first", name, other))
			}
		}
	}
}

// buildOutputRows converts the pipeline's output rows to the rows of an answer.
func (j *execution) buildOutputRows(found []row) ([]Row, error) {
	names, cells := core.Names(j.query.Output), map[*core.Field]*querylang.Cell{}
	for _, c := range j.query.Cells {
		cells[&c.Field] = c
	}
	if index := slices.IndexFunc(names, func(name string) bool { return !utf8.ValidString(name) }); index >= 0 {
		return nil, fmt.Errorf("the header %.80q %w", names[index], errNotUTF8)
	}
	rows, formats := make([]Row, len(found)), make([]*columnFormat, len(names))
	for i := range rows {
		rows[i] = Row{names, make([]any, len(names)), make([]string, len(names)), formats}
	}
	for column, field := range j.query.Output {
		c := cells[field]
		if c != nil {
			formats[column] = &j.sources[c.Table].formats[c.Column]
		}
		for i, r := range found {
			if c == nil {
				rows[i].Values[column] = toOutputValue(field.Type, r[field.Slot])
				continue
			}
			text := r[field.Slot].Text
			if !utf8.ValidString(text) {
				return nil, fmt.Errorf("%s is %.80q, which %w", field.Name, text, errNotUTF8)
			}
			rows[i].rawCells[column], rows[i].Values[column] = text, text
			if c.Type.Kind != core.Number || !hasLeadingZero(text) {
				rows[i].Values[column] = formats[column].formatCell(c.Type.Kind, text)
			}
		}
	}
	return rows, nil
}

func (j *execution) setFinalStatus(rowCount int64, rows []Row) {
	answer := &j.result
	hasValue := func(r Row) bool { return slices.ContainsFunc(r.Values, func(value any) bool { return value != nil }) }
	answer.Status = Derived
	switch {
	case rowCount == 0:
		answer.Status, answer.Reason = NoEvidence, j.sources[0].table.getDisplayName()+" has no rows"
	case !slices.ContainsFunc(rows, hasValue):
		answer.Status, answer.Reason = NoEvidence, "no row has a value"
		if index := slices.IndexFunc(answer.Derivation, func(s Step) bool { return s.RowsOut == 0 || s.Missing == s.RowsIn }); index >= 0 {
			answer.Reason += " after " + answer.Derivation[index].Step
		}
	case j.query.Single:
		answer.Value = rows[0].Values[0]
	default:
		answer.Value = rows
	}
}
