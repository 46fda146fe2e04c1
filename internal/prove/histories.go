package prove

import (
	"cmp"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// encodeHistory encodes the value of history on this tick.
func (e *encoder) encodeHistory(history *core.History) value {
	if history.Kind == core.Param && e.timeline != nil {
		return e.encodeParam(history)
	}
	if v, isMerged := e.mergeWithUpperBound(history); isMerged {
		return v
	}
	return e.encodeUpdate(history)
}

func (e *encoder) encodeUpdate(history *core.History) value {
	isUpdated := e.isTrue(e.encode(history.When, nil))
	if history.Value == nil {
		return value{known: aig.True, number: e.selectNumber(isUpdated, constantNumber(0), e.encodeIncrement(history))}
	}
	v := e.encode(history.Value, nil)
	if ceiling := e.getStoredType(history).Max; history.Type.Kind == core.Number && ceiling < history.Type.Max {
		v.number = e.minimum(v.number, constantNumber(ceiling))
	}
	if isUpdated != aig.True {
		v = e.selectValue(isUpdated, v, e.encodePrevious(history))
	}
	if history.IsTotal {
		v.known = aig.True
	}
	return v
}

// encodeIncrement returns the previous value of a history that counts ticks, plus one unless that is its highest.
func (e *encoder) encodeIncrement(history *core.History) number {
	previous, ceiling := e.encodePrevious(history).number, e.getStoredType(history).Max
	if e.timeline == nil && history.PreviousSlot == 0 {
		return previous.plus(constantNumber(1))
	}
	return e.selectNumber(e.isLess(previous, constantNumber(ceiling-1)), previous.plus(constantNumber(1)), constantNumber(ceiling))
}

// getStoredType returns the type of history, with the range that a transition system keeps of it.
func (e *encoder) getStoredType(history *core.History) core.Type {
	t := history.Type
	if e.timeline != nil && t.Kind == core.Number {
		t.Max = min(t.Max, max(t.Min, e.timeline.ceilings[getCeilingKey(history)]))
	}
	return t
}

// encodePrevious encodes the value of history on the previous tick. Without a timeline, that is any value.
func (e *encoder) encodePrevious(history *core.History) value {
	previous, exists := e.previousHistory[history]
	if exists {
		return previous
	}
	t, isTotal := e.getStoredType(history), history.IsTotal || history.Value == nil
	switch {
	case e.timeline != nil:
		spec := registerSpec{key: getHistoryKey(history), name: history.Name, valueType: t, initial: min(history.Initial, t.Max), isTotal: isTotal}
		previous = e.addRegister(spec, func() value { return e.encodeSlot(history.Slot, history.Type) })
		if t.Max == core.MaxTicks && cmp.Or(history.Lower, history.Upper) != nil {
			e.excludeSaturation(previous.number, history.Initial)
		}
	case history.Value == nil && history.PreviousSlot == 0:
		previous = value{known: aig.True, number: e.newVariable(0, core.MaxTicks-1)} // one more than this is any value but zero
	case isTotal:
		previous = e.newFreeTypedValue(t, aig.True)
	default:
		previous = e.newFreeTypedValue(t, e.NewInput())
	}
	e.previousHistory[history] = previous
	if history.Upper != nil && previous.constant != nil {
		e.orderInterval(history, previous.number)
	}
	return previous
}

// orderInterval constrains previous, the previous value of lower, not to exceed that of its upper bound.
func (e *encoder) orderInterval(lower *core.History, previous number) {
	e.encodeSlot(lower.Upper.Slot, lower.Upper.Type)
	// A register that another policy shares may be related to another upper bound there.
	if upper, exists := e.previousHistory[lower.Upper]; exists && (e.timeline == nil || e.timeline.unsharedKeys == nil) {
		e.Constrain(e.buildBits(previous), e.isLess(upper.number, previous).Not())
	}
}

// excludeSaturation restricts the system to the runs on which counter does not count up to core.MaxTicks. That takes as many
// ticks, and would make two events that long ago simultaneous.
func (e *encoder) excludeSaturation(counter number, initial int64) {
	bits := e.buildBits(counter)
	isBelowLimit := e.Or(e.isLess(counter, constantNumber(core.MaxTicks-1)), e.And(aig.NewConstant(initial == core.MaxTicks), e.isEqual(counter, constantNumber(initial))))
	e.Constrain(bits, isBelowLimit)
	e.system.FindLatch(bits[0]).Assumption = isBelowLimit
}

// mergeWithUpperBound returns the value of the upper bound of an interval for its lower bound, if their updates are the same
// circuit. They are where the condition is never unknown.
func (e *encoder) mergeWithUpperBound(lower *core.History) (v value, isMerged bool) {
	_, hasPrevious := e.previousHistory[lower]
	if e.timeline == nil || lower.Upper == nil || hasPrevious || lower.Initial != lower.Upper.Initial {
		return v, false
	}
	upper := e.encodeSlot(lower.Upper.Slot, lower.Upper.Type)
	e.previousHistory[lower] = e.encodePrevious(lower.Upper)
	v = e.encodeUpdate(lower)
	if v.known == upper.known && v.formatKey() == upper.formatKey() {
		return v, true
	}
	delete(e.previousHistory, lower)
	if lower.PreviousSlot == 0 {
		return v, false
	}
	delete(e.slots, lower.PreviousSlot)
	for _, root := range listUpdateExpressions(lower) {
		root.Walk(func(part *core.Expr) bool {
			if part.Reads(lower.PreviousSlot) {
				delete(e.closedValues, part)
				return true
			}
			return false
		})
	}
	return v, false
}

// encodeParam encodes a param, which the host may set before the first tick.
func (e *encoder) encodeParam(param *core.History) value {
	setting := e.paramSettings[param]
	declared := value{aig.True, aig.NewConstant(param.Initial == 1), constantNumber(param.Initial)}
	hasStarted := e.encodeHasStarted()
	return e.selectValue(hasStarted, e.encodePrevious(param), e.selectValue(setting.known, value{aig.True, setting.truth, setting.number}, declared))
}

// encodeHasStarted returns the condition that this tick is not the first.
func (e *encoder) encodeHasStarted() aig.Wire {
	return e.timeline.getNamedInput("has started", func() value {
		return value{truth: e.addLatch("the first tick", func() aig.Wire { return aig.True })}
	}).truth
}

func listUpdateExpressions(history *core.History) []*core.Expr {
	if history.Value == nil {
		return []*core.Expr{history.When}
	}
	return []*core.Expr{history.When, history.Value}
}
