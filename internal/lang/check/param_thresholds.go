package check

import (
	"math/big"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

const (
	// coarseSubdivisions suffices if every threshold is a value of the field, so that only the nearer neighbour matters.
	coarseSubdivisions = 4
	// fineSubdivisions keeps six more digits of a reading.
	fineSubdivisions = 2_000_000
	// probeValue stands in for every param while the fields that depend on one are found. It is a prime, so that a
	// threshold that some value puts between two digits is there for this one too.
	probeValue = 7919
)

// paramThresholds traces the comparisons of a policy, with its params as constants. It is immutable after loading.
type paramThresholds struct {
	comparisons []*core.Expr
	// isFixed holds the expressions that read nothing but params and constants.
	isFixed map[*core.Expr]bool
}

// CollectParamThresholds marks the facts and the fields that comparisons under roots order against a param, and sets
// program.ComputeThresholds. It must follow CollectThresholds.
func CollectParamThresholds(program *core.Program, roots []*core.Expr) {
	if !slices.ContainsFunc(program.Histories, func(h *core.History) bool { return h.Kind == core.Param }) {
		return
	}
	p := paramThresholds{isFixed: map[*core.Expr]bool{}}
	WalkThroughHistories(roots, func(e *core.Expr) {
		p.classifyExpr(e)
		if e.Op == core.Less && slices.ContainsFunc(e.Args, func(arg *core.Expr) bool { return arg.Op != core.Const && arg.Field == nil }) {
			p.comparisons = append(p.comparisons, e)
		}
	})
	probeSlots := slices.Repeat([]int64{probeValue}, program.Slots)
	p.traceAll(probeSlots, true, func(field *core.Field, limit threshold) {
		field.Subdivisions = max(field.Subdivisions, coarseSubdivisions)
		if !limit.value.IsInt() || field.Thresholds.HasFractions() {
			field.Subdivisions = fineSubdivisions
		}
		if fixed.Mul(field.Type.Max-field.Type.Min+2, field.Subdivisions) > fixed.Limit {
			field.Subdivisions = coarseSubdivisions
		}
		program.ComputeThresholds = p.computeThresholds
	})
}

// classifyExpr fills isFixed for e and its subexpressions, and returns the result for e.
func (p paramThresholds) classifyExpr(e *core.Expr) bool {
	isFixed, isClassified := p.isFixed[e]
	if !isClassified {
		isFixed = e.Loop == nil && e.List == nil && (e.Op != core.Slot || e.History != nil && e.History.Kind == core.Param)
		for _, arg := range e.Args {
			isFixed = p.classifyExpr(arg) && isFixed
		}
		p.isFixed[e] = isFixed
	}
	return isFixed
}

// traceAll calls visit with each threshold that depends on a param, whose values are in slots.
// With isProbe, a value that is zero or unknown counts as one, so that no field is missed.
func (p paramThresholds) traceAll(slots []int64, isProbe bool, visit func(*core.Field, threshold)) {
	evaluator := core.NewEvaluator(slots)
	tracer := newThresholdTracer(func(field *core.Field, limit threshold) {
		if limit.readsParam {
			visit(field, limit)
		}
	})
	tracer.evaluateParams = func(e *core.Expr) (*big.Rat, bool) {
		if !p.isFixed[e] {
			return nil, false
		}
		v := evaluator.Value(e)
		if isProbe && (v == 0 || !core.Known(v)) {
			v = 1
		}
		return big.NewRat(v, 1), core.Known(v)
	}
	for _, comparison := range p.comparisons {
		tracer.traceComparison(comparison)
	}
}

func (p paramThresholds) computeThresholds(slots []int64) map[*core.Field]*fixed.Thresholds {
	all := map[*core.Field]*fixed.Thresholds{}
	p.traceAll(slots, false, func(field *core.Field, limit threshold) {
		if all[field] == nil {
			all[field] = field.Thresholds.Clone()
		}
		all[field].Add(limit.value, limit.inclusive)
	})
	return all
}
