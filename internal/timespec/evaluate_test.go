package timespec

import (
	"slices"
	"strings"
)

// value is unknown, or an interval. Only the counters of ticks have intervals with different ends.
type value struct {
	isKnown   bool
	low, high int64
}

var unknown value

func fromNumber(number int64) value {
	return value{true, number, number}
}

func fromBoolean(isTrue bool) value {
	if isTrue {
		return fromNumber(1)
	}
	return fromNumber(0)
}

func (v value) isTrue() bool  { return v.isKnown && v.low == 1 }
func (v value) isFalse() bool { return v.isKnown && v.low == 0 }
func (v value) isExact() bool { return v.isKnown && v.low == v.high }

func negateValue(v value) value {
	if !v.isKnown {
		return unknown
	}
	return fromBoolean(v.isFalse())
}

func conjoinValues(left, right value) value {
	if left.isFalse() || right.isFalse() {
		return fromBoolean(false)
	}
	if left.isTrue() && right.isTrue() {
		return left
	}
	return unknown
}

func disjoinValues(left, right value) value {
	return negateValue(conjoinValues(negateValue(left), negateValue(right)))
}

// compareValues is true or false if the comparison is so on the whole of both intervals, and else unknown.
func compareValues(operator string, left, right value) value {
	switch operator {
	case ">":
		return compareValues("<", right, left)
	case ">=":
		return negateValue(compareValues("<", left, right))
	case "<=":
		return negateValue(compareValues("<", right, left))
	case "!=":
		return disjoinValues(compareValues("<", left, right), compareValues("<", right, left))
	case "==":
		return negateValue(compareValues("!=", left, right))
	}
	if !left.isKnown || !right.isKnown || left.high >= right.low && left.low < right.high {
		return unknown
	}
	return fromBoolean(left.high < right.low)
}

// object maps the fields of one element of the list to their values. Nil is the unknown object.
type object map[string]int64

// frame is the report of one tick.
type frame struct {
	policy   *policy
	effects  effectCounts
	previous *frame
	// inputs holds the known facts, the params and the states.
	inputs      map[string]int64
	items       []object
	isListKnown bool
	// events holds each "doing X", "done X" and "failed X" that is true.
	events       map[string]bool
	historyCache map[*expression]value
}

// bindings holds the objects of the enclosing loops, and an order's hole and arguments.
type bindings struct {
	p, e   object
	locals map[string]int64
}

func getField(fields map[string]int64, name string) value {
	number, isPresent := fields[name]
	if !isPresent {
		return unknown
	}
	return fromNumber(number)
}

// evaluateGuard is true for an absent guard.
func (f *frame) evaluateGuard(guard *expression, b bindings) value {
	if guard == nil {
		return fromBoolean(true)
	}
	return f.evaluateExpression(guard, b)
}

// evaluateClause is unknown for an absent clause.
func (f *frame) evaluateClause(clause *expression) value {
	if clause == nil {
		return unknown
	}
	return f.evaluateExpression(clause, bindings{})
}

func (f *frame) evaluateExpression(e *expression, b bindings) value {
	switch e.operator {
	case "literal":
		f.effects.addIf("unit", strings.Contains(e.name, " "))
		return fromNumber(e.number)
	case "input":
		if local := getField(b.locals, e.name); local.isKnown {
			return local
		}
		return getField(f.inputs, e.name)
	case "let":
		index := slices.IndexFunc(f.policy.lets, func(v *variable) bool { return v.name == e.name })
		result := f.evaluateClause(f.policy.lets[index].definition)
		inherited := f.policy.parentValues[e.name]
		f.effects.addIf("override let", inherited != nil && f.evaluateClause(inherited) != result)
		return result
	case "doing", "done", "failed":
		result := f.events[e.operator+" "+e.name]
		f.effects.addIf(e.operator+" is true", result)
		return fromBoolean(result)
	case "p":
		return getField(b.p, e.name)
	case "e":
		return getField(b.e, e.name)
	case "target":
		return getField(f.findBestObject(), e.name)
	case "any", "sum":
		return f.evaluateAggregate(e, b)
	case "previous", "changed", "last", "since", "duration", "times", "times since":
		result, isCached := f.historyCache[e]
		if !isCached {
			result = f.evaluateHistory(e)
			f.historyCache[e] = result
			f.effects.addIf(e.operator, result.isExact() && result.low > 0 && result.low < neverTicks)
			f.effects.addIf(e.operator+" after a gap", !result.isExact())
		}
		return result
	}
	var operands [3]value
	for index, operand := range e.operands {
		operands[index] = f.evaluateExpression(operand, b)
	}
	return f.applyOperator(e, operands[0], operands[1], operands[2])
}

func (f *frame) applyOperator(e *expression, first, second, third value) value {
	switch e.operator {
	case "not":
		return negateValue(first)
	case "and":
		return conjoinValues(first, second)
	case "or":
		return disjoinValues(first, second)
	case "known":
		return fromBoolean(first.isExact())
	case "default":
		if first.isExact() {
			return first
		}
		f.effects.add("default")
		return second
	case "if":
		f.effects.addIf("if", second != third)
		if first.isTrue() {
			return second
		} else if first.isFalse() {
			return third
		}
		return unknown
	}
	if !first.isKnown || !second.isKnown {
		return unknown
	}
	switch e.operator {
	case "+":
		return fromNumber(first.low + second.low)
	case "-":
		return fromNumber(first.low - second.low)
	case "clamp":
		return fromNumber(min(max(first.low, second.low), third.low))
	}
	if e.operands[0].operator == "since" && e.operands[1].operator == "since" {
		// The comparison orders the observed events.
		for _, counter := range e.operands {
			if !f.evaluateClause(counter.operands[0]).isKnown {
				return unknown
			}
		}
		f.effects.addIf("latch after a gap", !compareValues(e.operator, first, second).isKnown)
		return compareValues(e.operator, fromNumber(first.high), fromNumber(second.high))
	}
	return compareValues(e.operator, first, second)
}

func (f *frame) evaluateAggregate(e *expression, b bindings) value {
	if !f.isListKnown {
		return unknown
	}
	result := fromNumber(0)
	for _, b.e = range f.items {
		isIncluded := f.evaluateExpression(e.operands[len(e.operands)-1], b)
		if e.operator == "any" {
			result = disjoinValues(result, isIncluded)
		} else if !isIncluded.isFalse() {
			term := f.evaluateExpression(e.operands[0], b)
			if !isIncluded.isKnown || !term.isKnown {
				return unknown
			}
			result = fromNumber(result.low + term.low)
		}
	}
	f.effects.addIf(e.operator, result.low != 0)
	return result
}

// isBetter reports whether candidate strictly precedes best in direction. An unknown value comes last.
func isBetter(direction string, candidate, best value) bool {
	if !candidate.isKnown || !best.isKnown {
		return candidate.isKnown
	}
	if direction == "min" {
		return candidate.low < best.low
	}
	return candidate.low > best.low
}

func (f *frame) findBestObject() (best object) {
	target := f.policy.target
	bestRank := unknown
	for _, item := range f.items {
		isIncluded := f.evaluateExpression(target.operands[1], bindings{e: item})
		if isIncluded.isFalse() {
			continue
		}
		rank := f.evaluateExpression(target.operands[0], bindings{e: item})
		if !isIncluded.isKnown || !rank.isKnown {
			return nil
		}
		if isBetter(strings.TrimPrefix(target.operator, "best "), rank, bestRank) {
			f.effects.addIf("best", best != nil)
			best = item
			bestRank = rank
		}
	}
	return best
}

func (f *frame) evaluateHistory(e *expression) value {
	operand := e.operands[0]
	switch e.operator {
	case "previous":
		if f.previous == nil {
			return unknown
		}
		return f.previous.evaluateClause(operand)
	case "changed":
		if f.previous == nil {
			return unknown
		}
		return compareValues("!=", f.evaluateClause(operand), f.previous.evaluateClause(operand))
	case "last":
		for past := f; past != nil; past = past.previous {
			condition := past.evaluateClause(e.operands[1])
			if condition.isTrue() {
				return past.evaluateClause(operand)
			} else if !condition.isKnown {
				break
			}
		}
		return unknown
	}
	// The ends of the interval are the counts with every gap read one way, and with every gap read the other way.
	first := f.countTicks(e, true)
	second := f.countTicks(e, false)
	return value{true, min(first, second), max(first, second)}
}

// countTicks evaluates counter with its unknown conditions read as gapValue, and its unknown resets as the opposite.
func (f *frame) countTicks(counter *expression, gapValue bool) (count int64) {
	for past := f; past != nil; past = past.previous {
		if counter.operator == "times since" {
			reset := past.evaluateClause(counter.operands[1])
			if reset.isTrue() || !reset.isKnown && !gapValue {
				return count
			}
		}
		condition := past.evaluateClause(counter.operands[0])
		isTrue := condition.isTrue() || !condition.isKnown && gapValue
		if counter.operator == "since" && isTrue || counter.operator == "duration" && !isTrue {
			return count
		}
		if counter.operator == "since" || isTrue {
			count++
		}
	}
	if counter.operator == "since" {
		return neverTicks
	}
	return count
}
