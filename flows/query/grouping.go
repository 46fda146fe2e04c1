package query

import (
	"strconv"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// keyIndex assigns consecutive indexes to keys. Short keys are stored inline in the map, since cache misses dominate the cost
// of a row.
type keyIndex struct {
	short map[[12]byte]int32
	long  map[string]int32
}

func newKeyIndex() keyIndex { return keyIndex{map[[12]byte]int32{}, map[string]int32{}} }

func (n keyIndex) countKeys() int32 { return int32(len(n.short) + len(n.long)) }

func (n keyIndex) findOrInsert(key []byte) (index int32, found bool) {
	var short [12]byte
	if copy(short[:], key) == len(key) {
		index, found = n.short[short]
		if !found {
			index = n.countKeys()
			n.short[short] = index
		}
	} else {
		index, found = n.long[string(key)]
		if !found {
			index = n.countKeys()
			n.long[string(key)] = index
		}
	}
	return index, found
}

// reducerState is the state of one reducer for every group. Each verb uses only some of the fields.
type reducerState struct {
	*querylang.Reducer
	value        compiledExpr
	counts       pagedArray[int64]
	values       valueColumn
	distinctKeys keyIndex                    // the (group, value) pairs, for distinct
	samples      pagedArray[[]fixed.Decimal] // for percentile
}

type grouping struct {
	query     *querylang.Query
	stage     *querylang.Stage
	stats     *stageStats
	keys      []compiledExpr
	key       []byte
	groups    keyIndex
	keyValues []valueColumn // one column for each key
	reducers  []reducerState
}

func newGrouping(checkedQuery *querylang.Query, stage *querylang.Stage, c *stageStats) *grouping {
	g := &grouping{query: checkedQuery, stage: stage, stats: c, groups: newKeyIndex(), keyValues: make([]valueColumn, len(stage.Keys))}
	for _, key := range stage.Keys {
		g.keys = append(g.keys, compileExpr(checkedQuery.Store, key.Of))
	}
	for _, reducer := range stage.Reducers {
		g.reducers = append(g.reducers, reducerState{Reducer: reducer, value: compileExpr(checkedQuery.Store, reducer.Of), distinctKeys: newKeyIndex()})
	}
	if g.keys == nil {
		g.findGroup(nil)
	}
	return g
}

func (g *grouping) findGroup(r row) int32 {
	g.key = g.key[:0]
	for _, key := range g.keys {
		g.key = appendKey(g.key, key(r))
	}
	group, found := g.groups.findOrInsert(g.key)
	if !found {
		g.stats.retainedCount++
		for i, key := range g.keys {
			g.keyValues[i].setValue(group, key(r))
		}
	}
	return group
}

func (g *grouping) consumeRow(r row) {
	group, isComplete := int32(0), true
	if g.keys != nil {
		group = g.findGroup(r)
	}
	for i := range g.reducers {
		state := &g.reducers[i]
		if value := state.value(r); value.Known {
			g.accumulate(state, group, value)
		} else {
			isComplete = false
			if state.Verb == "missing" {
				*state.counts.getPointer(group)++
			}
		}
	}
	g.stats.Missing += core.Truth(!isComplete)
}

func (g *grouping) accumulate(state *reducerState, group int32, value *core.Datum) {
	switch state.Verb {
	case "count":
		*state.counts.getPointer(group)++
	case "mean":
		*state.counts.getPointer(group)++
		fallthrough
	case "sum":
		state.values.setValue(group, &core.Datum{Known: true, Number: state.values.getValue(group).Number.Add(value.Number)})
	case "min":
		if minValue := state.values.getValue(group); !minValue.Known || compareForRanking(value, &minValue) < 0 {
			state.values.setValue(group, value)
		}
	case "max":
		if maxValue := state.values.getValue(group); !maxValue.Known || compareForRanking(value, &maxValue) > 0 {
			state.values.setValue(group, value)
		}
	case "percentile":
		samples := state.samples.getPointer(group)
		*samples = append(*samples, value.Number)
		g.stats.retainedCount++
	case "distinct":
		g.key = appendKey(append(strconv.AppendInt(g.key[:0], int64(group), 32), ' '), value)
		if _, found := state.distinctKeys.findOrInsert(g.key); !found {
			*state.counts.getPointer(group)++
			g.stats.retainedCount++
		}
	}
}

func (t *reducerState) getResult(group int32) core.Datum {
	if t.Verb == "count" || t.Verb == "missing" || t.Verb == "distinct" {
		return core.NewIntegerDatum(*t.counts.getPointer(group))
	}
	if t.Verb == "percentile" {
		return computePercentile(*t.samples.getPointer(group), t.Percent)
	}
	value := t.values.getValue(group)
	if t.Verb == "mean" && value.Known {
		value.Number = value.Number.Div(fixed.NewDecimal(*t.counts.getPointer(group), 0))
	}
	return value
}

func sortByKeys(keys []valueColumn, groups []int32) {
	keys[0].sortGroups(groups)
	if len(keys) > 1 {
		forEachEqualRun(groups, func(i, j int) bool { return keys[0].compareGroups(groups[i], groups[j]) == 0 }, func(equalGroups []int32) { sortByKeys(keys[1:], equalGroups) })
	}
}

// emitGroups sends the groups to next in key order, so the output does not depend on the order of the input.
func (g *grouping) emitGroups(next sink) {
	sorted, r := makeIndexes(g.groups.countKeys()), make(row, g.query.Slots)
	if g.keys != nil {
		sortByKeys(g.keyValues, sorted)
	}
	for _, group := range sorted {
		for i, key := range g.stage.Keys {
			r[key.Slot] = g.keyValues[i].getValue(group)
		}
		for i := range g.reducers {
			r[g.reducers[i].Slot] = g.reducers[i].getResult(group)
		}
		next.consume(r)
	}
}
