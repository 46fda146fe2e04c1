package query

import (
	"cmp"
	"container/heap"
	"slices"
	"sort"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// buildReferenceStage is the stageBuilder that recomputes the answer. It uses the tree evaluator, a trie, binary search, a heap
// and one integer per scale, where the compiled stages use closures, hash tables, sorting and a running decimal.
func buildReferenceStage(checkedQuery *querylang.Query, stage *querylang.Stage, joined []row, stats *stageStats, next sink) sink {
	if stage.Verb == "reduce" {
		return buildReferenceReduce(checkedQuery, stage, stats, next)
	}
	value, flush := newTreeEvaluator(checkedQuery, stage.Value), func() {}
	var consume func(row, core.Datum)
	switch stage.Verb {
	case "filter":
		consume = func(r row, d core.Datum) {
			if d.IsTrue() {
				next.consume(r)
			}
		}
	case "join":
		consume = newBinarySearchJoin(checkedQuery, stage, joined, next)
	default:
		h := &boundedHeap{keepsLeast: stage.Least}
		consume = func(r row, d core.Datum) { h.addCandidate(candidate{keyedRow{d, r}, int(stats.In)}, stage.Keep) }
		flush = func() { h.emitSorted(next) }
	}
	return sink{func(r row) {
		if d := value(r); d.Known {
			consume(r, d)
		} else {
			stats.Missing++
		}
	}, func() { flush(); next.flush() }}
}

// newTreeEvaluator returns a function that evaluates an expression with the reference evaluator.
func newTreeEvaluator(checkedQuery *querylang.Query, expr *core.Expr) func(row) core.Datum {
	if expr == nil {
		return func(row) core.Datum { return core.NewIntegerDatum(1) }
	}
	if expr.Op == core.Slot {
		return func(r row) core.Datum { return r[expr.Value] }
	}
	evaluator := core.NewEvaluator(make([]int64, checkedQuery.Slots))
	evaluator.Store = checkedQuery.Store.Fork()
	var slotOperands []*core.Expr
	expr.Walk(func(operand *core.Expr) bool {
		if operand.Op == core.Slot {
			slotOperands = append(slotOperands, operand)
		}
		return true
	})
	literals := evaluator.Store.Len()
	return func(r row) core.Datum {
		evaluator.Store.Truncate(literals)
		for _, operand := range slotOperands {
			evaluator.Slots[operand.Value] = evaluator.Store.Box(&operand.Type, r[operand.Value])
		}
		return evaluator.Store.Unbox(&expr.Type, evaluator.Value(expr))
	}
}

func newBinarySearchJoin(checkedQuery *querylang.Query, stage *querylang.Stage, joined []row, next sink) func(row, core.Datum) {
	other, sorted := newTreeEvaluator(checkedQuery, stage.Other), make([]keyedRow, len(joined))
	for i, r := range joined {
		sorted[i] = keyedRow{other(r), r}
	}
	slices.SortStableFunc(sorted, func(a, b keyedRow) int { return compareValues(a.key, b.key) })
	return func(r row, key core.Datum) {
		first := sort.Search(len(sorted), func(i int) bool { return compareValues(sorted[i].key, key) >= 0 })
		for i := first; i < len(sorted) && compareValues(sorted[i].key, key) == 0; i++ {
			copyJoinedCells(checkedQuery, stage.Table, r, sorted[i].row)
			next.consume(r)
		}
	}
}

type boundedHeap struct {
	candidates []candidate
	keepsLeast bool
}

func (h *boundedHeap) ranksLower(a, b *candidate) bool {
	byKey := compareForRanking(&a.key, &b.key)
	if h.keepsLeast {
		byKey = -byKey
	}
	return cmp.Or(byKey, cmp.Compare(b.arrival, a.arrival)) < 0
}

func (h *boundedHeap) Len() int           { return len(h.candidates) }
func (h *boundedHeap) Less(i, j int) bool { return h.ranksLower(&h.candidates[i], &h.candidates[j]) }
func (h *boundedHeap) Swap(i, j int) {
	h.candidates[i], h.candidates[j] = h.candidates[j], h.candidates[i]
}
func (h *boundedHeap) Push(any) {}
func (h *boundedHeap) Pop() any { return nil }

func (h *boundedHeap) addCandidate(e candidate, capacity int) {
	switch {
	case len(h.candidates) < capacity:
		e.row = slices.Clone(e.row)
		h.candidates = append(h.candidates, e)
		heap.Fix(h, len(h.candidates)-1)
	case h.ranksLower(&h.candidates[0], &e):
		e.row = append(h.candidates[0].row[:0], e.row...)
		h.candidates[0] = e
		heap.Fix(h, 0)
	}
}

func (h *boundedHeap) emitSorted(next sink) {
	sort.Sort(sort.Reverse(h))
	for _, e := range h.candidates {
		next.consume(e.row)
	}
}
