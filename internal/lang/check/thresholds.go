package check

import (
	"cmp"
	"math/big"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// maxThresholdSteps bounds the work of tracing constants through arithmetic, which shared lets can make exponential.
// A fact that is compared with a constant directly, or through lets, is not subject to it.
const maxThresholdSteps = 1 << 18

// threshold is a constant that an expression is compared with, in units of that expression's last digit.
type threshold struct {
	value *big.Rat
	// inclusive is true if the value itself is on the upper side, as in x < c and x >= c.
	inclusive  bool
	readsParam bool
}

type thresholdTracer struct {
	onThreshold func(*core.Field, threshold)
	// evaluateParams, unless it is nil, returns the value of an expression that reads only params and constants.
	evaluateParams func(*core.Expr) (*big.Rat, bool)
	visited        map[thresholdVisit]bool
	remainingSteps int
}

type thresholdVisit struct {
	expr                  *core.Expr
	value                 string
	inclusive, readsParam bool
}

// CollectThresholds gives each numeric fact and field the constants that comparisons under roots order it against.
func CollectThresholds(roots []*core.Expr) {
	tracer := newThresholdTracer(func(field *core.Field, limit threshold) { field.Thresholds.Add(limit.value, limit.inclusive) })
	WalkThroughHistories(roots, func(e *core.Expr) {
		if e.Op == core.Less && !e.Args[0].Type.Boxed {
			tracer.traceComparison(e)
		}
	})
}

func newThresholdTracer(onThreshold func(*core.Field, threshold)) *thresholdTracer {
	return &thresholdTracer{onThreshold: onThreshold, visited: map[thresholdVisit]bool{}, remainingSteps: maxThresholdSteps}
}

func (t *thresholdTracer) traceComparison(less *core.Expr) {
	if value, readsParam, ok := t.getConstantValue(less.Args[1]); ok {
		t.trace(less.Args[0], threshold{value, true, readsParam})
	} else if value, readsParam, ok := t.getConstantValue(less.Args[0]); ok {
		t.trace(less.Args[1], threshold{value, false, readsParam})
	}
}

func (t *thresholdTracer) getConstantValue(e *core.Expr) (value *big.Rat, readsParam, ok bool) {
	switch {
	case e.Type.Min == e.Type.Max:
		return big.NewRat(e.Type.Min, 1), false, true
	case t.evaluateParams != nil:
		value, ok = t.evaluateParams(e)
	}
	return value, true, ok
}

// trace propagates limit from e to the fields that e depends on, through offsets and constant factors.
func (t *thresholdTracer) trace(e *core.Expr, limit threshold) {
	for e.Op == core.Let {
		e = e.Args[0]
	}
	if e.Field != nil {
		t.onThreshold(e.Field, limit)
		return
	}
	isRescaling := e.Op == core.Mul && e.Args[1].Op == core.Const && core.InlineLets(e.Args[0]).Field != nil
	if !isRescaling {
		visit := thresholdVisit{e, limit.value.String(), limit.inclusive, limit.readsParam}
		if t.visited[visit] || t.remainingSteps == 0 || limit.value.Denom().Cmp(big.NewInt(fixed.Limit)) > 0 {
			return
		}
		t.visited[visit] = true
		t.remainingSteps--
	}
	switch e.Op {
	case core.Slot:
		// A state's own previous value is not followed, since each step around that cycle could give a new threshold.
		if h := cmp.Or(e.History, e.Previous); h != nil && h.Value != nil && (e.History != nil || !h.IsTotal) {
			t.trace(h.Value, limit)
		}
	case core.Min, core.Max:
		t.trace(e.Args[0], limit)
		t.trace(e.Args[1], limit)
	case core.If:
		t.trace(e.Args[1], limit)
		t.trace(e.Args[2], limit)
	case core.Least, core.Most, core.Best:
		t.trace(e.Args[len(e.Args)-1], limit)
	case core.Add, core.Sub, core.Mul:
		t.traceThroughArithmetic(e, limit)
	default:
	}
}

func (t *thresholdTracer) traceThroughArithmetic(e *core.Expr, limit threshold) {
	for i, operand := range e.Args {
		constant, readsParam, ok := t.getConstantValue(e.Args[1-i])
		readsParam = readsParam || limit.readsParam
		switch {
		case !ok:
		case e.Op == core.Add:
			t.trace(operand, threshold{constant.Sub(limit.value, constant), limit.inclusive, readsParam})
		case e.Op == core.Sub && i == 0:
			t.trace(operand, threshold{constant.Add(limit.value, constant), limit.inclusive, readsParam})
		case e.Op == core.Sub:
			t.trace(operand, threshold{constant.Sub(constant, limit.value), !limit.inclusive, readsParam})
		case constant.Sign() != 0:
			inclusive := limit.inclusive == (constant.Sign() > 0)
			t.trace(operand, threshold{constant.Quo(limit.value, constant), inclusive, readsParam})
		}
	}
}
