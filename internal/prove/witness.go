package prove

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
)

// Witness is a tick that satisfies a query. The facts that it omits do not affect the result.
type Witness struct {
	Readings []int64 // laid out like the facts' slots
	Facts    []*core.Fact
	Orders   []counterexample.Order
	// Preferred holds the options that memory must pick ahead of earlier ones.
	Preferred []*core.Option
	// Seed is that of the agent's random draws, if HasSeed is set.
	Seed    uint64
	HasSeed bool
	// History and Lanes are the state after the tick before, where that differs from a new agent's.
	History []core.HistoryValue
	Lanes   [][core.LaneSlots]int64
}

// ToRun returns the tick as a run of a new agent, without its History and Lanes.
func (w *Witness) ToRun() *counterexample.Run {
	tick := counterexample.Tick{Readings: w.Readings, Standing: w.Orders}
	for _, option := range w.Preferred {
		tick.Preferred = append(tick.Preferred, option.Path())
	}
	return &counterexample.Run{Facts: w.Facts, Seed: w.Seed, HasSeed: w.HasSeed, Ticks: []counterexample.Tick{tick}}
}

// maxRefinements bounds the searches that go into making a witness small.
const maxRefinements = 400

// findWitness returns a minimal witness for condition, or nil. It prefers no history, no orders, known facts, short lists and
// numbers near zero.
func (r *rulesEncoder) findWitness(condition aig.Wire) *Witness {
	if !r.IsSatisfiable(condition) {
		return nil
	}
	r.minimizeSolution(condition, r.listSoftConstraints())
	return r.readWitness()
}

// minimizeSolution greedily adds each of softConstraints that stays satisfiable with condition, starting from the last solution.
func (r *rulesEncoder) minimizeSolution(condition aig.Wire, softConstraints []aig.Wire) {
	retained, searchCount := []aig.Wire{condition}, 0
	r.Budget.RunOptional(func() {
		for _, constraint := range softConstraints {
			if r.ReadWire(constraint) {
				retained = append(retained, constraint)
				continue
			}
			searchCount++
			if searchCount <= maxRefinements && r.IsSatisfiable(append(retained, constraint)...) {
				retained = append(retained, constraint)
			}
		}
	})
}

func (r *rulesEncoder) listSoftConstraints() (softConstraints []aig.Wire) {
	var numbers []number
	for _, index := range slices.Sorted(maps.Keys(r.lanes)) {
		lane := r.lanes[index]
		softConstraints = append(softConstraints, r.isEqual(lane[core.LaneGoal], constantNumber(0)), r.isEqual(lane[core.LaneDone], constantNumber(0)), r.isEqual(lane[core.LaneFailed], constantNumber(0)))
		softConstraints, numbers = append(softConstraints, r.isEqual(lane[core.LaneOption], constantNumber(1))), append(numbers, lane[core.LaneObject])
	}
	for _, history := range r.program.Histories {
		previous, exists := r.previousHistory[history]
		upper, hasUpper := r.previousHistory[history.Upper]
		switch initial := getEncodedInitial(history); {
		case !exists:
			continue
		case hasUpper:
			softConstraints = append(softConstraints, r.isEqual(previous.number, upper.number))
		case !core.Known(initial):
			softConstraints = append(softConstraints, previous.known.Not())
			continue
		default:
			softConstraints = append(softConstraints, r.areValuesEqual(history.Type, previous, value{truth: aig.NewConstant(initial == 1), number: constantNumber(initial)}))
		}
		if previous.constant != nil {
			numbers = append(numbers, previous.number)
		}
	}
	var values []value
	for _, fact := range r.program.Facts {
		for i := 0; r.lists[fact] != nil && i < len(r.lists[fact].hiddenDuplicates); i++ {
			softConstraints = append(softConstraints, r.lists[fact].hiddenDuplicates[i].exists.Not())
		}
	}
	for _, w := range r.approximateWires {
		softConstraints = append(softConstraints, w.Not())
	}
	for _, given := range r.givenOrders {
		softConstraints, values = append(softConstraints, given.isStanding.Not()), append(values, given.values...)
	}
	for _, fact := range r.program.Facts {
		if v, ok := r.slots[fact.Slot]; ok {
			softConstraints, values = append(softConstraints, v.known), append(values, v)
		}
	}
	for _, fact := range r.program.Facts {
		for i := 0; r.lists[fact] != nil && i < len(r.lists[fact].rows); i++ {
			values = append(values, r.lists[fact].rows[i].fields...)
		}
	}
	for _, v := range values {
		if v.constant == nil {
			softConstraints = append(softConstraints, v.truth.Not())
		} else {
			numbers = append(numbers, v.number)
		}
	}
	for _, n := range numbers {
		softConstraints = append(softConstraints, r.preferNearZero(n)...)
	}
	return softConstraints
}

func (r *rulesEncoder) preferNearZero(n number) []aig.Wire {
	vector := r.buildBits(n)
	softConstraints := []aig.Wire{vector.GetSignBit().Not()}
	for _, bit := range slices.Backward(vector[:len(vector)-1]) {
		softConstraints = append(softConstraints, r.Xor(bit, vector.GetSignBit()).Not())
	}
	return softConstraints
}

// readValue returns the value of v in the last solution.
func (r *rulesEncoder) readValue(v value) int64 {
	switch {
	case !r.ReadWire(v.known):
		return core.Unknown
	case v.constant == nil:
		return core.Truth(r.ReadWire(v.truth))
	}
	return r.readNumber(v.number)
}

// getEncodedInitial returns the previous value of history, in the encoding of one tick, that stands for a new agent's.
func getEncodedInitial(history *core.History) int64 {
	if history.Value == nil && history.PreviousSlot == 0 {
		return min(history.Initial, core.MaxTicks-1)
	}
	return history.Initial
}

// readFacts returns the readings in the last solution, and the facts that are encoded.
func (r *rulesEncoder) readFacts() (readings []int64, encoded []*core.Fact) {
	readings = make([]int64, r.program.ReportSlots)
	for _, fact := range r.program.Facts {
		v, isEncoded := r.slots[fact.Slot]
		switch {
		case isEncoded:
			encoded, readings[fact.Slot] = append(encoded, fact), r.readValue(v)
		case !fact.Event: // an event that is not given is false
			readings[fact.Slot] = core.Unknown
		}
		if fact.IsList() {
			r.fillList(fact, readings)
		}
	}
	return readings, encoded
}

// readWitness reads the last solution.
func (r *rulesEncoder) readWitness() *Witness {
	w := &Witness{Lanes: make([][core.LaneSlots]int64, len(r.program.Lanes))}
	w.Readings, w.Facts = r.readFacts()
	for _, history := range r.program.Histories {
		before, ok := r.previousHistory[history]
		if !ok || history.Upper != nil {
			continue
		}
		earlier := core.HistoryValue{History: history, Value: r.readValue(before), Lowest: r.readValue(before)}
		if lower, ok := r.previousHistory[history.Lower]; ok {
			earlier.Lowest = r.readValue(lower)
		}
		if initial := getEncodedInitial(history); earlier.Value != initial || earlier.Lowest != initial {
			w.History = append(w.History, earlier)
		}
	}
	for index := range w.Lanes {
		if lane, ok := r.lanes[index]; ok && r.readNumber(lane[core.LaneGoal]) != 0 {
			for i, n := range lane {
				w.Lanes[index][i] = r.readNumber(n)
			}
		}
	}
	w.Orders = r.listOrders()
	return w
}

// fillList writes the objects of fact to readings, and repeats the last encoded object up to the list's length.
func (r *rulesEncoder) fillList(fact *core.Fact, readings []int64) {
	for row := range fact.Len(readings) {
		for i, field := range fact.Fields {
			v := getDefaultValue(field.Type)
			if encoded := r.lists[fact]; encoded != nil {
				v = r.readValue(encoded.rows[min(row, len(encoded.rows)-1)].fields[i])
			}
			fact.Object(readings, row)[i] = v
		}
	}
	if encoded := r.lists[fact]; fact.Key != nil && (encoded == nil || encoded.hiddenDuplicates != nil) {
		r.assignKeys(fact, readings)
	}
}
