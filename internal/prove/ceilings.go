package prove

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// ceilingAnalysis finds, for each expression and history, a ceiling: a value from which on all values have the same effect. A
// counter that is compared only with 600 then needs 10 bits, and not 31.
type ceilingAnalysis struct {
	budget      Budget
	expressions map[*core.Expr]int64
	ceilings    map[string]int64
	histories   map[string][]*core.History
	raised      []string // the keys of the histories whose expressions must be visited again
}

// getHistoryKey returns a name that matches history across policies.
func getHistoryKey(history *core.History) string {
	if history.Kind == core.Derived && history.Key != 0 {
		return fmt.Sprint("history ", history.Key)
	}
	return fmt.Sprint("history ", history.Kind, history.Name, history.Upper != nil)
}

// getCeilingKey returns one key for both ends of an interval, so that their order is kept.
func getCeilingKey(history *core.History) string {
	if history.Upper != nil {
		return getHistoryKey(history.Upper)
	}
	return getHistoryKey(history)
}

func computeCeilings(budget Budget, programs []*core.Program) map[string]int64 {
	a := &ceilingAnalysis{budget: budget, expressions: map[*core.Expr]int64{}, ceilings: map[string]int64{}, histories: map[string][]*core.History{}}
	for _, program := range programs {
		for _, history := range program.Histories {
			a.histories[getCeilingKey(history)] = append(a.histories[getCeilingKey(history)], history)
			a.raiseHistory(history, history.Type.Min)
		}
		for _, root := range listRoots(program) {
			a.requireExact(root)
		}
	}
	// A history that counts down raises its own ceiling on each visit.
	const maxVisits = 6
	visitCounts := map[string]int{}
	for ; len(a.raised) > 0; a.raised = a.raised[1:] {
		key := a.raised[0]
		visitCounts[key]++
		for _, history := range a.histories[key] {
			if visitCounts[key] > maxVisits {
				a.ceilings[key] = max(a.ceilings[key], history.Type.Max)
			}
		}
		for _, history := range a.histories[key] {
			a.requireExact(history.When)
			if history.Value != nil {
				a.raiseExpression(history.Value, a.ceilings[key])
			}
		}
	}
	return a.ceilings
}

// listRoots returns the expressions of a tick and of its claims, other than those that update the histories.
func listRoots(program *core.Program) []*core.Expr {
	roots := program.ListDecisionExpressions()
	for _, goal := range program.Goals {
		roots = append(roots, goal.Applies, goal.Unique)
	}
	for option := range program.Options {
		roots = append(roots, option.Args...)
	}
	for _, invariant := range program.Invariants {
		roots = append(roots, invariant.When)
	}
	for _, claim := range slices.Concat(program.Assertions, program.Assumptions) {
		roots = append(roots, claim.Condition)
	}
	return slices.DeleteFunc(roots, func(e *core.Expr) bool { return e == nil })
}

func (a *ceilingAnalysis) raiseHistory(history *core.History, ceiling int64) {
	key := getCeilingKey(history)
	if history.Type.Kind != core.Number || history.Kind == core.Param {
		ceiling = history.Type.Max
	}
	if earlier, exists := a.ceilings[key]; !exists || ceiling > earlier {
		a.ceilings[key] = ceiling
		if !slices.Contains(a.raised[min(1, len(a.raised)):], key) {
			a.raised = append(a.raised, key)
		}
	}
}

func (a *ceilingAnalysis) requireExact(e *core.Expr) { a.raiseExpression(e, e.Type.Max) }

func (a *ceilingAnalysis) raiseExpression(e *core.Expr, ceiling int64) {
	ceiling = min(max(ceiling, e.Type.Min), e.Type.Max)
	if earlier, exists := a.expressions[e]; exists && earlier >= ceiling || e.Op == core.Const {
		return
	}
	a.expressions[e] = ceiling
	a.budget.ConsumeSteps(termSteps)
	switch {
	case e.Op == core.Slot && e.History != nil:
		a.raiseHistory(e.History, ceiling)
	case e.Op == core.Slot && e.Previous != nil:
		a.raiseHistory(e.Previous, ceiling)
	default:
		for i, arg := range e.Args {
			a.raiseExpression(arg, getOperandCeiling(e, i, ceiling))
		}
	}
}

// getOperandCeiling returns the ceiling that the operand of e at index needs for e to have ceiling.
func getOperandCeiling(e *core.Expr, index int, ceiling int64) int64 {
	operand, other := e.Args[index].Type, e.Args[len(e.Args)-1-index].Type
	switch {
	case operand.Kind != core.Number:
	case e.Op == core.IsKnown:
		return operand.Min
	case e.Op == core.Less, e.Op == core.Equal:
		return min(other.Max, operand.Max-1) + 1
	case e.Op == core.Let, e.Op == core.Max, e.Op == core.If:
		return ceiling
	case e.Op == core.Min:
		return min(ceiling, other.Max)
	case e.Op == core.Add:
		return ceiling - other.Min
	case e.Op == core.Sub && index == 0:
		return ceiling + other.Max
	case e.Op == core.Mul && other.Min == other.Max && other.Min > 0:
		return min(ceiling/other.Min+1, fixed.Limit)
	}
	return operand.Max
}
