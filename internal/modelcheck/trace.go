package modelcheck

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// Trace is the inputs of a run from the initial state.
type Trace []Segment

// Segment is consecutive ticks with equal inputs. The inputs that it does not list are false.
type Segment struct {
	TrueInputs []aig.Wire
	TickCount  int
}

// appendTick returns t with one more tick, on which those of inputs are true for which isTrue is.
func (t Trace) appendTick(inputs []aig.Wire, isTrue func(aig.Wire) bool) Trace {
	trueInputs := filterWires(inputs, isTrue)
	if last := len(t) - 1; last >= 0 && slices.Equal(t[last].TrueInputs, trueInputs) {
		t[last].TickCount++
		return t
	}
	return append(t, Segment{trueInputs, 1})
}

func filterWires(wires []aig.Wire, isIncluded func(aig.Wire) bool) (included []aig.Wire) {
	for _, w := range wires {
		if isIncluded(w) {
			included = append(included, w)
		}
	}
	return included
}
