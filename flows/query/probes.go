package query

import (
	"math/rand/v2"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// maxProbeRows bounds the synthetic tables that the sensitivity check tries.
const maxProbeRows = 2000

// probeSampleSize is the number of leading rows of each table that the checks use.
const probeSampleSize = 100

// runProbes runs the determinism check on sample, the abstention check on no rows, and the sensitivity check on synthetic rows.
func (j *execution) runProbes(sample []row) error {
	if first := sample[:min(len(sample), probeSampleSize)]; !j.runOnRows(j.query, first).equals(j.runOnRows(j.query, first), j.query) {
		return checkError{querylang.CheckDeterminism, "two runs over the same rows gave different answers"}
	}
	if !j.abstainsOnNoRows() {
		return checkError{checkAbstention, "it gives a value even over no rows"}
	}
	if stage := j.findConstantStage(sample); stage != nil {
		return checkError{checkSensitivity, stage.Text + " gives the same result for any data: make its result depend on a column"}
	}
	return nil
}

// runOnRows runs the stages of a query over rows, with the leading rows of each joined table.
func (j *execution) runOnRows(checkedQuery *querylang.Query, rows []row) pipelineResult {
	tables := make([][]row, len(j.joinedRows))
	for i, allRows := range j.joinedRows {
		tables[i] = allRows[:min(len(allRows), probeSampleSize)]
	}
	p := j.startPipeline(j.primary, checkedQuery, tables)
	for _, r := range rows {
		p.consume(slices.Clone(r))
	}
	p.flush()
	return p.pipelineResult
}

// abstainsOnNoRows reports whether the query gives no value over an empty table, other than a count of zero.
func (j *execution) abstainsOnNoRows() bool {
	var countFields []*core.Field
	for _, stage := range j.query.Stages {
		if stage.Verb == "reduce" && stage.Keys == nil {
			for _, r := range stage.Reducers {
				if slices.Contains([]string{"count", "distinct", "missing"}, r.Verb) {
					countFields = append(countFields, &r.Field)
				}
			}
			// Later stages would derive values from those counts, so they are omitted.
			subquery := *j.query
			subquery.Stages = subquery.Stages[:slices.Index(subquery.Stages, stage)+1]
			return !slices.ContainsFunc(j.runOnRows(&subquery, nil).rows, func(r row) bool {
				return slices.ContainsFunc(stage.Reducers, func(reducer *querylang.Reducer) bool {
					return r[reducer.Slot].Known && (!slices.Contains(countFields, &reducer.Field) || r[reducer.Slot].IsTrue())
				})
			})
		}
	}
	return j.runOnRows(j.query, nil).rows == nil
}

// findConstantStage returns a stage whose result is independent of the data, or nil. That is a filter that reads no column and
// passes no row, or a reducer with the same value on every synthetic table.
func (j *execution) findConstantStage(sample []row) *querylang.Stage {
	generateProbe := j.newProbeGenerator(sample)
	for _, stage := range j.query.Stages {
		subquery := *j.query
		subquery.Stages = []*querylang.Stage{stage}
		switch {
		case stage.Verb == "filter" && !readsRow(stage.Value) && j.runOnRows(&subquery, []row{generateProbe()}).rows == nil:
			return stage
		case stage.Verb == "reduce" && !j.dependsOnData(&subquery, generateProbe):
			return stage
		}
	}
	return nil
}

func readsRow(expr *core.Expr) bool {
	return expr.Op == core.Slot || slices.ContainsFunc(expr.Args, readsRow)
}

func (j *execution) dependsOnData(subquery *querylang.Query, generateProbe func() row) bool {
	reducers := subquery.Stages[0].Reducers
	first, hasChanged := make([]core.Datum, len(reducers)), make([]bool, len(reducers))
	for i := 0; i < maxProbeRows && slices.Contains(hasChanged, false); i++ {
		probeRow := generateProbe()
		for _, r := range j.runOnRows(subquery, []row{probeRow, probeRow, generateProbe()}[:1+i%3]).rows {
			for k, reducer := range reducers {
				if value := r[reducer.Slot]; !first[k].Known {
					first[k] = value
				} else if value.Known && value.Compare(first[k]) != 0 {
					hasChanged[k] = true
				}
			}
		}
	}
	return !slices.Contains(hasChanged, false)
}

// newProbeGenerator returns a deterministic generator of synthetic rows. It draws from sample, and from the query's literals
// ±1.
func (j *execution) newProbeGenerator(sample []row) func() row {
	pools := map[core.Kind][]core.Datum{
		core.Bool: {core.NewIntegerDatum(0), core.NewIntegerDatum(1)}, core.Number: {core.NewIntegerDatum(-7), core.NewIntegerDatum(2), core.NewIntegerDatum(1_000_000_007)},
		core.Date: {core.NewIntegerDatum(1), core.NewIntegerDatum(730_000), core.NewIntegerDatum(3_000_040)}, core.Text: {core.NewTextDatum("a"), core.NewTextDatum("2027-01-31"), core.NewTextDatum("1999-12-01")},
	}
	for _, text := range []string{"2027-01-31T10:20:30Z", "9:05:01", "10:06:07", "7", "12.5"} {
		pools[core.Text] = append(pools[core.Text], core.NewTextDatum(text))
	}
	for v := range int64(j.query.Store.Len()) {
		pools[core.Text] = append(pools[core.Text], core.NewTextDatum(j.query.Store.Unbox(&core.Type{Boxed: true}, v).Text))
	}
	kinds := make([]core.Kind, j.query.Slots)
	visit := func(expr *core.Expr) bool {
		if expr.Op == core.Slot {
			kinds[expr.Value] = expr.Type.Kind
		} else if kind := expr.Type.Kind; expr.Op == core.Const && (kind == core.Number || kind == core.Date) {
			for step := range int64(3) {
				pools[kind] = append(pools[kind], core.NewNumberDatum(j.query.Store.Unbox(&expr.Type, expr.Value).Number.Add(core.NewIntegerDatum(step-1).Number)))
			}
		}
		return true
	}
	for _, stage := range j.query.Stages {
		for _, reducer := range slices.Concat(stage.Keys, stage.Reducers) {
			if reducer.Of != nil {
				reducer.Of.Walk(visit)
			}
		}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	return func() row {
		r := make(row, j.query.Slots)
		if len(sample) > 0 {
			copy(r, sample[rng.IntN(len(sample))])
		}
		for slot, kind := range kinds {
			if pool, variant := pools[kind], rng.IntN(8); variant == 0 {
				r[slot] = core.Datum{}
			} else if pool != nil && (variant > 2 || !r[slot].Known) {
				r[slot] = pool[rng.IntN(len(pool))]
			}
		}
		return r
	}
}
