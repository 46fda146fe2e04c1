package querylang_test

import (
	"slices"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/langtest"
	"github.com/bridle/bridle/internal/sample"
)

func FuzzQuery(f *testing.F) {
	for _, query := range []string{
		`rows | filter(status == "approved" and amount > 1.5 or due < "2027-01-31") | sum(amount)`,
		`rows | join(others, id == others.id) | group(status, year: year(due)) | count, n: mean(round(amount / 3, 2)) | top(3, min n)`,
		`rows | filter(matches(status, "[A-Z]{3}") and not paid and column("Unit price") in { 1, 2 }) | max(if paid then days(due, date(status)) else -1)`,
		`rows | group(k: text(lower(status), default(amount, 0), extract(status, "(a+)"))) | distinct(id), sum(tally(paid, known(due))), missing(clamp(abs(id), 0, 1))`,
	} {
		f.Add(query, []byte{})
	}
	var columns []querylang.Column
	for i, name := range []string{"paid", "id", "amount", "Unit price", "status", "due", "blank"} {
		kind := []core.Kind{core.Bool, core.Number, core.Number, core.Number, core.Text, core.Date, core.Invalid}[i]
		columns = append(columns, querylang.Column{Name: name, Kind: kind, MajorityKind: kind})
		columns[i].Has[kind] = true
	}
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		pipeline, queryErr := querylang.Parse(core.Decode("fuzz", sample.Edit(text, edits)))
		var query *querylang.Query
		if queryErr == nil {
			schemas := []querylang.TableSchema{{Name: "rows.csv", Columns: columns}}
			for _, name := range pipeline.Tables {
				schemas = append(schemas, querylang.TableSchema{Name: name, Columns: columns})
			}
			query, queryErr = pipeline.Check(schemas)
		}
		if queryErr != nil {
			langtest.RequirePositions(t, queryErr.Problems)
			return
		}
		ev := core.NewEvaluator(make([]int64, query.Slots))
		ev.Store = query.Store
		for _, stage := range query.Stages {
			values := []*core.Expr{stage.Value, stage.Other}
			for _, reducer := range slices.Concat(stage.Keys, stage.Reducers) {
				values = append(values, reducer.Of)
			}
			for _, e := range slices.DeleteFunc(values, func(e *core.Expr) bool { return e == nil }) {
				ev.Store.Format(e.Type, ev.Value(e))
			}
		}
	})
}
