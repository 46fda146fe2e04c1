package facts

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// durableHistory is a since or a last whose value a gap does not erase.
type durableHistory struct {
	*core.History
	// thresholds holds, in order, the tick counts at which a since changes the result of a comparison with a constant.
	thresholds []int64
}

// HistorySignature returns a hash of the history that a gap does not erase: states, params and steps, the magnitude of each timer,
// each last whose condition is known with no facts, and, for each since, whether its condition is true now and which of the constants that it is compared with it has passed.
func (r *Readings) HistorySignature() (signature uint64) {
	const multiplier = 0x9e3779b97f4a7c15
	for _, h := range r.schema.durableHistories() {
		v := max(r.frame.Get(h.Slot), h.Type.Min-1)
		if h.Kind == core.Timer {
			v = int64(bits.Len64(uint64(v)))
		} else if h.Value == nil || h.Lower != nil && h.thresholds[len(h.thresholds)-1] < v {
			passedCount, _ := slices.BinarySearch(h.thresholds, v+1)
			v = int64(passedCount)
		}
		signature = (signature^signature>>32)*multiplier + uint64(v) + 1
	}
	return signature
}

func (s *Schema) findDurableHistories() (durable []durableHistory) {
	slots := make([]int64, s.program.Slots)
	for _, fact := range s.program.Facts {
		slots[fact.Slot] = core.Unknown
	}
	evaluator, thresholds := core.NewEvaluator(slots), findHistoryThresholds(s.program)
	for _, h := range s.program.Histories {
		if h.Upper == nil && (h.Value == nil || h.IsTotal || evaluator.Value(h.When) != 1 || core.Known(evaluator.Value(h.Value))) {
			durable = append(durable, durableHistory{h, slices.Compact(slices.Sorted(slices.Values(append(thresholds[h], 1))))})
		}
	}
	return durable
}

// findHistoryThresholds returns, for each history, the lowest values at which its comparisons with constants have a new result.
func findHistoryThresholds(program *core.Program) map[*core.History][]int64 {
	roots := listEagerExpressions(program)
	for _, order := range program.Orders {
		roots = append(roots, order.ListExpressions()...)
	}
	thresholds := map[*core.History][]int64{}
	addThreshold := func(operand, other *core.Expr, offset int64) {
		for operand.Op == core.Let {
			operand = operand.Args[0]
		}
		if operand.History != nil && other.Op == core.Const {
			h := cmp.Or(operand.History.Upper, operand.History)
			thresholds[h] = append(thresholds[h], other.Value+offset)
		}
	}
	all := &core.Expr{Args: slices.DeleteFunc(roots, func(e *core.Expr) bool { return e == nil })}
	all.Walk(func(e *core.Expr) bool {
		if e.Op == core.Less || e.Op == core.Equal {
			addThreshold(e.Args[0], e.Args[1], 0)
			addThreshold(e.Args[1], e.Args[0], 1)
		}
		if e.Op == core.Equal {
			addThreshold(e.Args[0], e.Args[1], 1)
			addThreshold(e.Args[1], e.Args[0], 0)
		}
		return true
	})
	return thresholds
}
