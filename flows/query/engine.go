package query

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// stageStats holds the row counts of a stage.
type stageStats struct {
	In, Out, Missing int64
	retainedCount    int64 // groups and distinct values in memory; only the compiled implementation counts them
	err              error // why the stage refused a row
}

// pipelineResult holds the output rows of a pipeline and the counts of its stages.
type pipelineResult struct {
	rows  []row
	stats []stageStats
}

// equals reports whether o and other have the same output values and the same counts.
func (o pipelineResult) equals(other pipelineResult, checkedQuery *querylang.Query) bool {
	return slices.EqualFunc(o.stats, other.stats, func(a, b stageStats) bool { return a.In == b.In && a.Out == b.Out && a.Missing == b.Missing }) &&
		slices.EqualFunc(o.rows, other.rows, func(a, b row) bool {
			return !slices.ContainsFunc(checkedQuery.Output, func(f *core.Field) bool { return compareValues(a[f.Slot], b[f.Slot]) != 0 })
		})
}

// sink consumes rows one at a time, and copies any that it retains. It may write to the slots of later stages.
type sink struct {
	consume func(row)
	flush   func()
}

// stageBuilder returns the sink that implements stage. joined holds the rows of the stage's table, if it is a join.
type stageBuilder func(q *querylang.Query, stage *querylang.Stage, joined []row, c *stageStats, next sink) sink

// pipeline is a chain of stages during execution.
type pipeline struct {
	sink
	pipelineResult
	err error // set when a stage refuses a row or exceeds a limit
}

func (j *execution) startPipeline(buildStage stageBuilder, checkedQuery *querylang.Query, tables [][]row) *pipeline {
	p := &pipeline{pipelineResult: pipelineResult{stats: make([]stageStats, len(checkedQuery.Stages))}}
	p.sink = sink{func(r row) {
		if len(p.rows) < querylang.MaxRows {
			p.rows = append(p.rows, slices.Clone(r))
		} else {
			p.err = errTooManyRows
		}
	}, func() {}}
	for i, stage := range slices.Backward(checkedQuery.Stages) {
		c, next := &p.stats[i], p.sink
		inner := buildStage(checkedQuery, stage, tables[stage.Table], c, sink{func(r row) { c.Out++; next.consume(r) }, next.flush})
		p.sink = sink{func(r row) {
			if p.err == nil {
				c.In++
				inner.consume(r)
				if c.err != nil {
					p.err = c.err
				} else if c.retainedCount > j.maxRetained || c.Out-c.In > j.maxFanOut {
					p.err = j.newLimitError(stage)
				}
			}
		}, inner.flush}
	}
	return p
}

// buildCompiledStage is the stageBuilder that produces the answer.
func buildCompiledStage(checkedQuery *querylang.Query, stage *querylang.Stage, joined []row, stats *stageStats, next sink) sink {
	value := compileExpr(checkedQuery.Store, stage.Value)
	whenKnown := func(consume func(row, *core.Datum)) func(row) {
		return func(r row) {
			if d := value(r); d.Known {
				consume(r, d)
			} else {
				stats.Missing++
			}
		}
	}
	switch stage.Verb {
	case "filter":
		return sink{whenKnown(func(r row, d *core.Datum) {
			if d.IsTrue() {
				next.consume(r)
			}
		}), next.flush}
	case "join":
		return sink{whenKnown(newHashJoin(checkedQuery, stage, joined, next)), next.flush}
	case "top":
		topRows := &topSelector{stage: stage}
		return sink{whenKnown(topRows.addCandidate), func() {
			for _, entry := range topRows.sortAndTruncate() {
				next.consume(entry.row)
			}
			next.flush()
		}}
	default:
		g := newGrouping(checkedQuery, stage, stats)
		return sink{g.consumeRow, func() { g.emitGroups(next); next.flush() }}
	}
}

// appendKey appends an encoding of a value to key. Two encodings are equal only if the values are.
func appendKey(key []byte, value *core.Datum) []byte {
	switch {
	case !value.Known:
		return append(key, '?')
	case value.Text != "":
		return append(append(strconv.AppendInt(key, int64(len(value.Text)), 10), ':'), value.Text...)
	}
	return append(value.Number.Reduce().Append(key), ';')
}

// copyJoinedCells copies the cells of the given table from joinedRow to destination.
func copyJoinedCells(checkedQuery *querylang.Query, table int, destination, joinedRow row) {
	for _, cell := range checkedQuery.Cells {
		if cell.Table == table {
			destination[cell.Slot] = joinedRow[cell.Slot]
		}
	}
}

func newHashJoin(checkedQuery *querylang.Query, stage *querylang.Stage, joined []row, next sink) func(row, *core.Datum) {
	index, other := make(map[string][]row, len(joined)), compileExpr(checkedQuery.Store, stage.Other)
	var key []byte
	for _, r := range joined {
		key = appendKey(key[:0], other(r))
		index[string(key)] = append(index[string(key)], r)
	}
	return func(r row, value *core.Datum) {
		key = appendKey(key[:0], value)
		for _, match := range index[string(key)] {
			copyJoinedCells(checkedQuery, stage.Table, r, match)
			next.consume(r)
		}
	}
}

type keyedRow struct {
	key core.Datum
	row row
}

// topSelector retains the highest-ranked rows. On a tie, the earlier row ranks higher.
type topSelector struct {
	stage        *querylang.Stage
	candidates   []candidate
	arrivalCount int
}

type candidate struct {
	keyedRow
	arrival int
}

func (t *topSelector) ranksHigher(a, b *core.Datum) bool {
	if t.stage.Least {
		a, b = b, a
	}
	return compareForRanking(a, b) > 0
}

func (t *topSelector) addCandidate(r row, key *core.Datum) {
	if len(t.candidates) >= t.stage.Keep && !t.ranksHigher(key, &t.candidates[t.stage.Keep-1].key) {
		return
	}
	// Sorting once per batch avoids shifting the retained rows for every insertion.
	t.arrivalCount++
	t.candidates = append(t.candidates, candidate{keyedRow{*key, slices.Clone(r)}, t.arrivalCount})
	if len(t.candidates)%t.stage.Keep == 0 {
		t.sortAndTruncate()
	}
}

func (t *topSelector) sortAndTruncate() []candidate {
	slices.SortFunc(t.candidates, func(a, b candidate) int {
		if t.stage.Least {
			return cmp.Or(compareForRanking(&a.key, &b.key), a.arrival-b.arrival)
		}
		return cmp.Or(compareForRanking(&b.key, &a.key), a.arrival-b.arrival)
	})
	t.candidates = t.candidates[:min(len(t.candidates), t.stage.Keep)]
	return t.candidates
}
