package goals

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// NearestMiss is the failed comparison that came nearest to holding, for the object and the option that came nearest to being admitted.
type NearestMiss struct {
	refusals.Refusal
	// Object names the object that the comparison read, such as "id 7", if it read one.
	Object string `json:"object,omitempty"`
	// Let is the outermost let that the comparison decided, with its value, if it is inside one.
	Let *refusals.Reading `json:"let,omitempty"`
	// OtherCount is the number of other conditions that would also have to change.
	OtherCount int `json:"others,omitempty"`
}

const (
	// fullDistance is the distance of a condition that has no degree, such as a test of a boolean or of an enum.
	fullDistance = 1 << 24
	// maxComparisonDistance bounds that of a comparison of numbers, so that an object of the wrong kind is further than one
	// that fails several of those.
	maxComparisonDistance = fullDistance / 8
)

// miss measures how far a condition is from an expected value. The zero value is a condition that has that value.
type miss struct {
	distance, causeCount int64

	cause         *core.Expr // the nearest of the source conditions that would have to change
	causeDistance int64
	bindings      []binding // the objects that cause reads, innermost first
	emptyList     *core.Fact
	let           *core.Expr
}

type binding struct {
	loop *core.Loop
	row  int
}

func newMiss(cause *core.Expr, distance int64) miss {
	return miss{distance: distance, causeCount: 1, cause: cause, causeDistance: distance}
}

// combineAll returns the miss of two conditions that must both hold.
func combineAll(a, b miss) miss {
	const limit = 1 << 60 // shared lets can double a sum at each level
	nearer := a
	if a.cause == nil || b.cause != nil && b.causeDistance < a.causeDistance {
		nearer = b
	}
	nearer.distance, nearer.causeCount = min(a.distance+b.distance, limit), min(a.causeCount+b.causeCount, fullDistance)
	return nearer
}

// combineAny returns the miss of two conditions of which one must hold.
func combineAny(a, b miss) miss {
	if b.distance < a.distance {
		return b
	}
	return a
}

type missKey struct {
	e        *core.Expr
	expected int64
}

type missFinder struct {
	evaluator *core.Evaluator
	cache     map[missKey]miss // for the expressions that read no object
}

func (f missFinder) measure(e *core.Expr, expected int64) miss {
	value := f.evaluator.Value(e)
	if value == expected {
		return miss{}
	}
	key := missKey{e, expected}
	result, isCached := f.cache[key]
	if isCached {
		return result
	}
	result = f.measureOperands(e, expected)
	if e.Whole || result.cause == nil {
		result = newMiss(e, min(max(result.distance, 1), fullDistance))
	}
	if result.cause == e && !core.Known(value) {
		// A condition that is known to fail decides the result, whatever an unknown one would be.
		result = newMiss(e, fullDistance+1)
	}
	if e.Scopes == 0 {
		f.cache[key] = result
	}
	return result
}

func (f missFinder) measureOperands(e *core.Expr, expected int64) miss {
	switch {
	case e.Op == core.Let:
		result := f.measure(e.Args[0], expected)
		if e.Span.End != 0 && e.Operands == nil {
			result.let = e
		}
		return result
	case e.Op == core.Not:
		return f.measure(e.Args[0], 1-expected)
	case e.Op == core.And || e.Op == core.Or:
		return combineEach(len(e.Args), (e.Op == core.And) == (expected == 1), func(i int) miss { return f.measure(e.Args[i], expected) })
	case e.Op == core.Any && !e.Whole && core.Known(f.evaluator.Slots[e.Loop.List.Slot]):
		rowCount := e.Loop.List.Len(f.evaluator.Slots)
		if rowCount == 0 {
			result := newMiss(e, fullDistance)
			result.emptyList = e.Loop.List
			return result
		}
		return combineEach(rowCount, expected == 0, func(row int) miss {
			return f.measureObject(e.Loop, row, func() miss { return f.measure(e.Args[0], expected) })
		})
	case (e.Op == core.Less || e.Op == core.Equal && expected == 1) && isQuantity(e.Args[0]):
		return newMiss(e, f.measureComparison(e))
	}
	return newMiss(e, fullDistance)
}

// isQuantity reports whether e is a number of the source, and not the slot that "doing" is lowered to.
func isQuantity(e *core.Expr) bool {
	return e.Type.Kind == core.Number && (e.Op != core.Slot || e.Field != nil || e.History != nil)
}

// combineEach combines count misses, of which all must hold if isConjunction is set, and else any one.
func combineEach(count int, isConjunction bool, measure func(i int) miss) (result miss) {
	for i := range count {
		if next := measure(i); i == 0 || isConjunction {
			result = combineAll(result, next)
		} else {
			result = combineAny(result, next)
		}
	}
	return result
}

func (f missFinder) measureObject(loop *core.Loop, row int, measure func() miss) miss {
	loop.Focus(f.evaluator.Slots, row)
	result := measure()
	if result.cause != nil && result.cause.Scopes>>loop.Scope&1 != 0 {
		result.bindings = append(slices.Clip(result.bindings), binding{loop, row})
	}
	return result
}

// measureComparison returns difference / (difference + reference) as a fraction of maxComparisonDistance. The reference is the constant
// operand, or else the smaller one, and at least 1.
func (f missFinder) measureComparison(e *core.Expr) int64 {
	a, b := f.evaluator.Value(e.Args[0]), f.evaluator.Value(e.Args[1])
	if !core.Known(a) || !core.Known(b) {
		return fullDistance
	}
	reference := min(max(a, -a), max(b, -b))
	for _, operand := range e.Args {
		if constant := core.InlineLets(operand); constant.Op == core.Const {
			reference = max(constant.Value, -constant.Value)
		}
	}
	unit := int64(1)
	for range e.Args[0].Type.Scale {
		unit *= 10
	}
	difference := uint64(max(a, b) - min(a, b))
	high, low := bits.Mul64(difference, maxComparisonDistance-1)
	quotient, _ := bits.Div64(high, low, difference+uint64(max(reference, unit)))
	return int64(quotient) + 1
}

// MeasureMargin returns how far condition, which is true, is from being false. Only the order of two results has a meaning.
func MeasureMargin(evaluator *core.Evaluator, condition *core.Expr) int64 {
	return missFinder{evaluator, map[missKey]miss{}}.measure(condition, 0).distance
}

// FindNearestMiss returns the nearest miss of goal, which is not admissible for the reasons in causes. It returns nil if there are none.
func FindNearestMiss(program *core.Program, evaluator *core.Evaluator, goal *core.Goal, causes []refusals.Refusal) *NearestMiss {
	if len(causes) == 0 {
		return nil
	}
	var result miss
	// A vital goal above, or a tick with no report, excludes the goal whatever its own conditions are.
	if first := causes[0]; first.Stage == refusals.Admissible && !strings.HasPrefix(first.Detail, blockerPrefix) {
		result = missFinder{evaluator, map[missKey]miss{}}.measureGoal(goal, causes)
	}
	if result.cause == nil {
		return &NearestMiss{Refusal: causes[0]}
	}
	nearest := &NearestMiss{OtherCount: int(result.causeCount - 1)}
	for _, b := range slices.Backward(result.bindings) {
		b.loop.Focus(evaluator.Slots, b.row)
		nearest.Object = ObjectName(b.loop.List, evaluator.Slots, b.row)
	}
	if result.let != nil {
		nearest.Let = &refusals.Reading{Name: program.Quote(result.let.Span), Value: evaluator.FormatValue(result.let)}
	}
	builder := verdictBuilder{program: program, evaluator: evaluator, maxRefusals: 1}
	if result.emptyList != nil {
		builder.addRefusal(refusals.GuardFalse, goal.Name, result.emptyList.Name+" is empty", result.cause.Span)
	} else {
		builder.refuseExpression(goal.Name, result.cause)
	}
	nearest.Refusal = builder.Refusals[0]
	return nearest
}

// measureGoal returns the zero value if no guard excludes goal.
func (f missFinder) measureGoal(goal *core.Goal, causes []refusals.Refusal) miss {
	if gate := f.measure(goal.Gate, 1); gate.cause != nil {
		return gate
	}
	// In a sequence, causes names only the current step.
	options := slices.DeleteFunc(slices.Clone(goal.Options), func(option *core.Option) bool {
		return goal.Loop == nil && !slices.ContainsFunc(causes, func(r refusals.Refusal) bool { return r.Subject == option.Path() })
	})
	measureOption := func(i int) miss {
		result := f.measure(options[i].Guard, 1)
		for _, argument := range options[i].Args {
			if !core.Known(f.evaluator.Value(argument)) {
				result = combineAll(result, newMiss(argument, fullDistance+1))
			}
		}
		return result
	}
	if goal.Loop == nil {
		return combineEach(len(options), false, measureOption)
	}
	return combineEach(goal.Loop.List.Len(f.evaluator.Slots), false, func(row int) miss {
		return f.measureObject(goal.Loop, row, func() miss {
			return combineAll(f.measure(goal.Filter, 1), combineEach(len(options), false, measureOption))
		})
	})
}
