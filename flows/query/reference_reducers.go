package query

import (
	"math/big"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// trieLevel holds the nodes of a trie at one depth. The trie has one level per key, and its leaves are the groups.
type trieLevel struct {
	size    int32
	parents pagedArray[int32]
	keys    valueColumn
	byWord  map[edge[[8]byte]]int32
	byText  map[edge[string]]int32
}

// edge identifies a child of the node parent. For a number, kind is its scale.
type edge[Label comparable] struct {
	parent, kind int32
	label        Label
}

const (
	missingKind = -1 - iota
	largeKind
	textKind // a short text has textKind minus its length
)

func newTrieLevel() *trieLevel {
	return &trieLevel{byWord: map[edge[[8]byte]]int32{}, byText: map[edge[string]]int32{}}
}

// findOrAddChild returns the child of parent for key. A new node has the highest index.
func (l *trieLevel) findOrAddChild(parent int32, key *core.Datum) int32 {
	short := edge[[8]byte]{parent: parent, kind: missingKind}
	switch v, scale, fitsInt64 := key.Number.Reduce().GetCoefficient(); {
	case !key.Known:
	case len(key.Text) > len(short.label):
		if node, found := l.byText[edge[string]{parent, textKind, key.Text}]; found {
			return node
		}
		node := l.addNode(parent, key)
		l.byText[edge[string]{parent, textKind, l.keys.getValue(node).Text}] = node // the cloned text, which does not retain its input line
		return node
	case key.Text != "":
		short.kind = textKind - int32(copy(short.label[:], key.Text))
	case fitsInt64:
		short.kind = int32(scale)
		for i := range short.label {
			short.label[i] = byte(v >> (8 * i))
		}
	default:
		return followEdge(l, l.byText, edge[string]{parent, largeKind, key.Number.Reduce().String()}, key)
	}
	return followEdge(l, l.byWord, short, key)
}

func followEdge[Label comparable](l *trieLevel, index map[edge[Label]]int32, e edge[Label], key *core.Datum) int32 {
	node, found := index[e]
	if !found {
		node = l.addNode(e.parent, key)
		index[e] = node
	}
	return node
}

func (l *trieLevel) addNode(parent int32, key *core.Datum) (node int32) {
	node, l.size = l.size, l.size+1
	*l.parents.getPointer(node) = parent
	l.keys.setValue(node, key)
	return node
}

// sortLeaves returns the leaves in key order. For each level, it buckets the nodes by parent and sorts each bucket.
func sortLeaves(trie []*trieLevel) []int32 {
	sorted := []int32{0}
	for _, l := range trie {
		bucketEnds, children := make([]int32, len(sorted)), make([]int32, l.size)
		for node := range l.size {
			bucketEnds[*l.parents.getPointer(node)]++
		}
		start := int32(0)
		for _, parent := range sorted {
			bucketEnds[parent], start = start, start+bucketEnds[parent]
		}
		for node := range l.size {
			end := &bucketEnds[*l.parents.getPointer(node)]
			children[*end] = node
			*end++
		}
		start = 0
		for _, parent := range sorted {
			l.keys.sortGroups(children[start:bucketEnds[parent]])
			start = bucketEnds[parent]
		}
		sorted = children
	}
	return sorted
}

// referenceReducer is the state of one reducer for every group.
type referenceReducer struct {
	verb         string
	accumulators pagedArray[accumulator]
	sums         [][]big.Int // for each group that has flushed a partial sum, one sum per scale
	extrema      valueColumn
	values       *trieLevel
	scratch      big.Int
	percent      fixed.Decimal
	samples      pagedArray[[]fixed.Decimal]
}

type accumulator struct {
	count int64
	// partialSum is the sum of the latest values, as long as they have one scale and it fits in an int64.
	partialSum int64
	scale      int32
	sumsIndex  int32 // 1-based index into referenceReducer.sums, or zero
}

// addScratchToSums adds l.scratch to the accumulator's sum for scale.
func (l *referenceReducer) addScratchToSums(a *accumulator, scale int) {
	if a.sumsIndex == 0 {
		l.sums = append(l.sums, nil)
		a.sumsIndex = int32(len(l.sums))
	}
	sums := &l.sums[a.sumsIndex-1]
	for len(*sums) <= scale {
		*sums = append(*sums, big.Int{})
	}
	(*sums)[scale].Add(&(*sums)[scale], &l.scratch)
}

func (l *referenceReducer) flushPartialSum(a *accumulator) {
	if a.partialSum != 0 {
		l.scratch.SetInt64(a.partialSum)
		l.addScratchToSums(a, int(a.scale))
		a.partialSum = 0
	}
}

func (l *referenceReducer) accumulate(group int32, value *core.Datum) {
	if value.Known == (l.verb == "missing") {
		return
	}
	a := l.accumulators.getPointer(group)
	switch l.verb {
	case "sum", "mean":
		v, scale, fitsInt64 := value.Number.GetCoefficient()
		if !fitsInt64 {
			l.addScratchToSums(a, value.Number.GetBigCoefficient(&l.scratch))
			break
		}
		if scale != int(a.scale) || max(a.partialSum+v, -a.partialSum-v) > fixed.Limit {
			l.flushPartialSum(a)
		}
		a.partialSum, a.scale = a.partialSum+v, int32(scale)
	case "min", "max":
		extreme := l.extrema.getValue(group)
		if comparison := compareForRanking(&extreme, value); a.count == 0 || comparison != 0 && (comparison > 0) == (l.verb == "min") {
			l.extrema.setValue(group, value)
		}
	case "percentile":
		*l.samples.getPointer(group) = append(*l.samples.getPointer(group), value.Number)
	case "distinct":
		if previousSize := l.values.size; l.values.findOrAddChild(group, value) < previousSize {
			return
		}
	}
	a.count++
}

func (l *referenceReducer) getResult(group int32) core.Datum {
	switch a := l.accumulators.getPointer(group); {
	case l.verb == "count", l.verb == "missing", l.verb == "distinct":
		return core.NewIntegerDatum(a.count)
	case a.count == 0:
		return core.Datum{}
	case l.verb == "percentile":
		return core.NewNumberDatum(computeReferencePercentile(*l.samples.getPointer(group), l.percent))
	case l.verb == "sum":
		return core.NewNumberDatum(l.computeSum(a))
	case l.verb == "mean":
		return core.NewNumberDatum(l.computeSum(a).Div(fixed.NewDecimal(a.count, 0)))
	}
	return l.extrema.getValue(group)
}

func (l *referenceReducer) computeSum(a *accumulator) fixed.Decimal {
	if a.sumsIndex == 0 {
		return fixed.NewDecimal(a.partialSum, int(a.scale))
	}
	l.flushPartialSum(a)
	total, sums := new(big.Int), l.sums[a.sumsIndex-1]
	for i := range sums {
		total.Add(total.Mul(total, big.NewInt(10)), &sums[i])
	}
	return fixed.NewBigDecimal(total, len(sums)-1)
}

func buildReferenceReduce(checkedQuery *querylang.Query, stage *querylang.Stage, stats *stageStats, next sink) sink {
	var keys, values []func(row) core.Datum
	var trie []*trieLevel
	var reducers []*referenceReducer
	for _, key := range stage.Keys {
		keys, trie = append(keys, newTreeEvaluator(checkedQuery, key.Of)), append(trie, newTrieLevel())
	}
	for _, reducer := range stage.Reducers {
		values, reducers = append(values, newTreeEvaluator(checkedQuery, reducer.Of)), append(reducers, &referenceReducer{verb: reducer.Verb, percent: reducer.Percent, values: newTrieLevel()})
	}
	var d core.Datum
	consume := func(r row) {
		node, missing := int32(0), int64(0)
		for i, key := range keys {
			d = key(r)
			node = trie[i].findOrAddChild(node, &d)
		}
		for i, value := range values {
			d = value(r)
			reducers[i].accumulate(node, &d)
			missing |= core.Truth(!d.Known)
		}
		stats.Missing += missing
	}
	return sink{consume, func() {
		r := make(row, checkedQuery.Slots)
		for _, node := range sortLeaves(trie) {
			for i, reducer := range stage.Reducers {
				r[reducer.Slot] = reducers[i].getResult(node)
			}
			for i, l := range slices.Backward(trie) {
				r[stage.Keys[i].Slot], node = l.keys.getValue(node), *l.parents.getPointer(node)
			}
			next.consume(r)
		}
		next.flush()
	}}
}
