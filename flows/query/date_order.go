package query

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/bridle/bridle/internal/sheet"
)

// maxAssumedColumns bounds the columns whose date order is tried both ways, since each doubles the passes over the table.
const maxAssumedColumns = 3

// columnID identifies a column across the tables of a query.
type columnID struct{ table, column string }

// askWithDateOrders answers question, with the given date order for each column in assumed. If another column's order is
// ambiguous, it tries both orders. The refusal stands unless the orders that can parse the column give the same answer.
func askWithDateOrders(ctx context.Context, question Question, assumed map[columnID]sheet.DateOrder) (*Answer, error) {
	j := &execution{primary: buildCompiledStage, reference: buildReferenceStage, limits: defaultLimits, assumedDateOrders: assumed}
	refusal, err := j.execute(ctx, question)
	if err != nil || !j.canRetryDateOrder || len(assumed) == maxAssumedColumns {
		return refusal, err
	}
	ambiguous := columnID{refusal.Table, refusal.Column}
	var answers []*Answer
	for _, order := range []sheet.DateOrder{sheet.DayFirst, sheet.MonthFirst} {
		extended := map[columnID]sheet.DateOrder{ambiguous: order}
		maps.Copy(extended, assumed)
		answer, err := askWithDateOrders(ctx, question, extended)
		if err != nil {
			return answer, err
		}
		if ambiguous != (columnID{answer.Table, answer.Column}) {
			answers = append(answers, answer)
		}
	}
	if len(answers) == 0 || !haveSameResult(answers[0], answers[len(answers)-1]) {
		return refusal, nil
	}
	return answers[0], nil
}

// haveSameResult reports whether a and b have the same status, value and derivation.
func haveSameResult(a, b *Answer) bool {
	if a.Status != b.Status || !reflect.DeepEqual(a.Derivation, b.Derivation) {
		return false
	}
	rowsOfA, hasRows := a.Value.([]Row)
	if !hasRows {
		return a.Value == b.Value
	}
	rowsOfB, _ := b.Value.([]Row)
	return slices.EqualFunc(rowsOfA, rowsOfB, func(x, y Row) bool { return slices.Equal(x.Values, y.Values) })
}
