package check

import (
	"cmp"
	"maps"

	"github.com/bridle/bridle/internal/lang/core"
)

// maxTotalitySteps bounds the analysis of one expression, which nested tests of known(...) can make exponential.
const maxTotalitySteps = 1 << 20

// totalityAnalysis finds the parts of an expression that can make it unknown.
type totalityAnalysis struct {
	*Checker
	remainingSteps int
	// readsAlmostTotal is set on meeting a value that is unknown only after a fault: an event, or a count of ticks after a gap.
	readsAlmostTotal bool
}

// knownContext holds the fingerprints of the expressions that enclosing tests show to be known, and the results under those.
type knownContext struct {
	known  map[uint64]bool
	causes map[*core.Expr]*core.Expr
}

// RequireKnown reports a problem if e can be unknown in a run with no fault. description names e.
// It returns true if e is known after a fault too.
func (c *Checker) RequireKnown(e *core.Expr, description string) bool {
	analysis := totalityAnalysis{Checker: c, remainingSteps: maxTotalitySteps}
	cause := analysis.findCause(e, knownContext{causes: map[*core.Expr]*core.Expr{}})
	if cause != nil {
		example := "0"
		switch cause.Type.Kind {
		case core.Bool:
			example = "false"
		case core.Member:
			example = cause.Type.Format(0)
		default:
		}
		text := c.Quote(cause.Span)
		c.Report(cause.Span, "say what an unknown value counts as, as in: default("+text+", "+example+")", "%s must be known on every tick, but %s can be unknown", description, text)
	}
	return cause == nil && !analysis.readsAlmostTotal
}

// findCause returns the part of e, as written, that can make it unknown, or nil.
func (a *totalityAnalysis) findCause(e *core.Expr, context knownContext) *core.Expr {
	cause, isCached := context.causes[e]
	a.remainingSteps--
	switch {
	case isCached, len(context.known) > 0 && context.known[a.hasher.Hash(e)]:
		return cause
	case a.remainingSteps < 0:
		return e
	}
	cause = a.computeCause(e, context)
	if cause != nil && (cause.Span.End == 0 || e.Span.End != 0 && (e.Whole || e.Named || e.Op == core.Let || e.Loop != nil)) {
		cause = e
	}
	context.causes[e] = cause
	return cause
}

func (a *totalityAnalysis) computeCause(e *core.Expr, context knownContext) *core.Expr {
	operands := e.Args
	switch {
	case e.Op == core.IsKnown:
		return nil
	case e.Op == core.Slot:
		return a.findSlotCause(e)
	case e.Op == core.Missing, e.Op == core.Least, e.Op == core.Most, e.Op == core.Best, (e.Op == core.Div || e.Op == core.Mod) && e.Ratio == nil && e.Args[1].Type.Holds(0):
		return e
	case e.Interval != nil:
		a.readsAlmostTotal = true
		operands = []*core.Expr{e.Interval.Observed}
	case e.Type.Kind == core.Bool && len(e.Operands) > 0:
		operands = e.Operands // a comparison of intervals or quotients
	case e.Op == core.If:
		return a.findConditionalCause(e, context)
	case e.Op == core.And, e.Op == core.Or:
		context = a.assume(context, e, e.Op == core.And)
	case e.Loop != nil:
		operands = append([]*core.Expr{core.NewListLength(e.Loop.List)}, operands...)
	}
	for _, operand := range operands {
		if cause := a.findCause(operand, context); cause != nil {
			return cause
		}
	}
	return nil
}

func (a *totalityAnalysis) findSlotCause(e *core.Expr) *core.Expr {
	fact, history := a.Program.Fact(e.Symbol), cmp.Or(e.History, e.Previous)
	switch {
	case fact != nil && fact.Event:
		a.readsAlmostTotal = true
	case fact != nil, history != nil && history.Value != nil && !history.IsTotal:
		return e
	}
	return nil
}

func (a *totalityAnalysis) findConditionalCause(e *core.Expr, context knownContext) *core.Expr {
	condition := e.Args[0]
	cause := cmp.Or(a.findCause(condition, context), a.findCause(e.Args[1], a.assume(context, condition, true)))
	if cause != nil || e.Args[2].Op == core.Missing && a.isAlwaysTrue(condition, context) {
		return cause
	}
	return a.findCause(e.Args[2], a.assume(context, condition, false))
}

// isAlwaysTrue reports whether e only tests that values are known, and they always are.
func (a *totalityAnalysis) isAlwaysTrue(e *core.Expr, context knownContext) bool {
	if e.Op == core.And && len(e.Args) == 2 {
		return a.isAlwaysTrue(e.Args[0], context) && a.isAlwaysTrue(e.Args[1], context)
	}
	return e.Op == core.IsKnown && a.findCause(e.Args[0], context) == nil
}

// assume returns context with what follows from the tests of known(...) in condition, if that has the value expected.
func (a *totalityAnalysis) assume(context knownContext, condition *core.Expr, expected bool) knownContext {
	added := map[uint64]bool{}
	var collect func(e *core.Expr, expected bool)
	collect = func(e *core.Expr, expected bool) {
		a.remainingSteps--
		switch {
		case a.remainingSteps < 0:
		case e.Op == core.IsKnown && expected && !context.known[a.hasher.Hash(e.Args[0])]:
			added[a.hasher.Hash(e.Args[0])] = true
			if tested := core.InlineLets(e.Args[0]); tested.Op == core.Best {
				for _, field := range tested.Loop.List.Fields {
					added[a.hasher.Hash(core.SelectBestField(tested, field))] = true
				}
			}
		case e.Op == core.Not:
			collect(e.Args[0], !expected)
		case e.Op == core.Let, e.Op == core.And && expected, e.Op == core.Or && !expected:
			for _, operand := range e.Args {
				collect(operand, expected)
			}
		}
	}
	collect(condition, expected)
	if len(added) == 0 {
		return context
	}
	maps.Copy(added, context.known)
	return knownContext{added, map[*core.Expr]*core.Expr{}}
}
