package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// inputs holds the report and the history as free values, each created on its first read.
type inputs struct {
	listSizes listSizes

	slots           map[int]value
	lists           map[*core.Fact]*list
	previousHistory map[*core.History]value // as of the previous tick
	lanes           map[int][core.LaneSlots]number
}

type list struct {
	length value
	rows   []row
	// sharedKeys holds the results of isSharedKey, by the number of the key.
	sharedKeys       map[string]aig.Wire
	hiddenDuplicates []hiddenDuplicate
}

type row struct {
	present aig.Wire
	fields  []value
}

// newFreeTypedValue returns an unconstrained value of type t.
func (e *encoder) newFreeTypedValue(t core.Type, known aig.Wire) value {
	if t.Kind == core.Bool {
		return value{known: known, truth: e.NewInput()}
	}
	t = e.narrowID(t)
	return value{known: known, number: e.newVariable(t.Min, t.Max)}
}

// encodeSlot encodes the fact, history or lane field at index. Any other slot is unconstrained.
func (e *encoder) encodeSlot(index int, t core.Type) value {
	v, ok := e.slots[index]
	if ok {
		return v
	}
	switch lane, ok := e.laneBySlot[index]; {
	case e.histories[index] != nil:
		v = e.encodeHistory(e.histories[index])
	case e.previousSlots[index] != nil:
		v = e.encodePrevious(e.previousSlots[index])
	case ok && e.laneRegisters != nil:
		v = value{known: aig.True, number: e.laneRegisters.encodeLaneSlot(lane, index-int(e.program.Lanes[lane]))}
	case e.sharedFacts != nil:
		v = e.encodeSharedFact(e.factsBySlot[index])
	case ok:
		v = value{known: aig.True, number: e.encodeLane(lane)[index-int(e.program.Lanes[lane])]}
	default:
		// In a run, a fact on which nothing depends is known.
		v = e.newFreeTypedValue(t, e.NewInput().NegateIf(e.timeline != nil))
	}
	e.slots[index] = v
	return v
}

func (e *encoder) encodeList(fact *core.Fact) *list {
	switch {
	case e.lists[fact] != nil:
	case e.sharedFacts != nil:
		e.lists[fact] = e.encodeSharedList(fact)
	default:
		e.lists[fact] = e.newList(fact, e.encodeSlot(fact.Slot, fact.SlotType()))
	}
	return e.lists[fact]
}

// newList returns arbitrary objects for fact, whose slot holds length.
func (e *encoder) newList(fact *core.Fact, length value) *list {
	encoded := &list{length: length, sharedKeys: map[string]aig.Wire{}}
	if fact.Keep != nil {
		encoded.length.number = e.minimum(encoded.length.number, constantNumber(fact.Type.Max))
	}
	for i := range max(e.listSizes[fact], 1) {
		listRow := row{present: e.And(encoded.length.known, e.isLess(constantNumber(int64(i)), encoded.length.number))}
		for _, field := range fact.Fields {
			listRow.fields = append(listRow.fields, e.newFreeTypedValue(field.Type, aig.True))
		}
		encoded.rows = append(encoded.rows, listRow)
	}
	return encoded
}

// encodeLane encodes an arbitrary previous choice, or none, of the lane at index.
func (e *encoder) encodeLane(index int) [core.LaneSlots]number {
	if slots, ok := e.lanes[index]; ok {
		return slots
	}
	low, high := int64(0), int64(0)
	options := map[int]int{0: 0} // how many each goal of the lane has, by its number
	for _, goal := range e.goalsByLane[index] {
		options[goal.Index+1] = len(goal.Options)
		if goal.Loop != nil && goal.Loop.List.Key != nil {
			low, high = min(low, goal.Loop.List.Key.Type.Min-1), max(high, goal.Loop.List.Key.Type.Max)
		}
	}
	var goal, option number
	if goals := e.goalsByLane[index]; len(goals) == 1 {
		goal = e.selectNumber(e.NewInput(), constantNumber(int64(goals[0].Index+1)), constantNumber(0))
		option = e.newVariable(0, int64(len(goals[0].Options)))
	} else {
		goal, option = e.newVariable(0, int64(len(e.program.Goals))), e.newVariable(0, core.MaxOptions)
		e.Constrain(slices.Concat(e.buildBits(goal), e.buildBits(option)), e.isValidChoice(e.buildBits(goal), 0, option, options))
	}
	var slots [core.LaneSlots]number
	slots[core.LaneGoal], slots[core.LaneOption], slots[core.LaneObject] = goal, option, e.newVariable(low, high)
	slots[core.LaneDone], slots[core.LaneFailed] = e.selectNumber(e.NewInput(), goal, constantNumber(0)), e.selectNumber(e.NewInput(), goal, constantNumber(0))
	e.lanes[index] = slots
	return slots
}

// isValidChoice returns the condition that bits is a key of options, and option is within that goal's count. It branches from the
// highest bit down, so that similar consecutive goals share gates.
func (e *encoder) isValidChoice(bits aig.BitVector, highBits int, option number, options map[int]int) aig.Wire {
	if top := len(bits) - 1; top >= 0 {
		return e.SelectWire(bits[top], e.isValidChoice(bits[:top], 2*highBits+1, option, options), e.isValidChoice(bits[:top], 2*highBits, option, options))
	}
	if count, ok := options[highBits]; ok {
		return e.isLess(option, constantNumber(int64(count+1)))
	}
	return aig.False
}
