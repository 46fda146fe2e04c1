package procedure

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/refusals"
)

// traceChoice records c if this is a dry run.
func (r *run) traceChoice(c choice) {
	if r.tracing {
		r.result.choices = append(r.result.choices, c)
	}
}

func (r *run) newPredicate(values valueSet, statement *procedurelang.Statement, expr *core.Expr) Predicate {
	evaluator, sources := values.newEvaluator(), []Predicate{}
	for _, artifact := range r.definition.ReadBy(expr) {
		sources = append(sources, r.result.writers[r.prefix+artifact.Name]...)
	}
	return Predicate{
		sources: &sources,
		Step:    r.prefix + statement.Name, Line: expr.Span.Line, Rule: r.definition.Quote(expr.Span),
		Value: values.store.Format(expr.Type, evaluator.Value(expr)), Values: refusals.Join(evaluator.Readings(&r.definition.Source, expr)),
	}
}

// recordChoice logs the branch in c and returns its name. A dry run's branch override may replace it.
func (r *run) recordChoice(statement *procedurelang.Statement, c choice) (string, error) {
	if r.branchOverride != nil && r.branchOverride.choiceIndex == len(r.result.choices) {
		c.name = r.branchOverride.name
	}
	entry := r.newEntry(BranchChosen, statement)
	c.step, entry.Name = entry.Step, c.name
	c.alternatives = slices.DeleteFunc(c.alternatives, func(name string) bool { return name == c.name })
	if c.guards != nil {
		entry.Detail = c.guards[len(c.guards)-1].Values
	}
	r.traceChoice(c)
	return c.name, r.recordEntry(entry)
}

func (r *run) evaluateGuard(statement *procedurelang.Statement, c *choice, arm string, guard *core.Expr) (bool, error) {
	predicate := r.newPredicate(r.valueSet, statement, guard)
	predicate.arm = arm
	c.guards = append(c.guards, predicate)
	if !core.Known(r.evaluate(guard)) {
		return false, &stepFailure{string(refusals.InvariantFailed), predicate.Step, predicate.String()}
	}
	return r.evaluate(guard) == 1, nil
}

func (r *run) executeDecision(statement *procedurelang.Statement) (err error) {
	guardedArms, otherwise := splitArms(statement)
	c, found := choice{name: otherwise.Name, alternatives: []string{otherwise.Name}}, false
	for _, arm := range guardedArms {
		c.alternatives = append(c.alternatives, arm.Name)
		if !found {
			found, err = r.evaluateGuard(statement, &c, arm.Name, arm.When)
			if err != nil {
				return err
			} else if found {
				c.name = arm.Name
			}
		}
	}
	return r.executeBranch(statement, c)
}

func (r *run) executeBranch(statement *procedurelang.Statement, c choice) error {
	name, err := r.recordChoice(statement, c)
	if i := slices.IndexFunc(statement.Arms, func(arm *procedurelang.Arm) bool { return arm.Name == name }); err == nil && i >= 0 {
		return r.executeBlock(statement.Arms[i].Body)
	}
	return err
}

func (r *run) shouldRepeat(statement *procedurelang.Statement) (bool, error) {
	c := choice{name: procedurelang.ExitBranch, alternatives: []string{procedurelang.RepeatBranch, procedurelang.ExitBranch}}
	if repeat, err := r.evaluateGuard(statement, &c, procedurelang.RepeatBranch, statement.While); err != nil {
		return false, err
	} else if repeat {
		c.name = procedurelang.RepeatBranch
	}
	name, err := r.recordChoice(statement, c)
	return name == procedurelang.RepeatBranch, err
}

func (r *run) executeLoop(statement *procedurelang.Statement) error {
	for iteration := 0; ; iteration++ {
		repeat, err := iteration < statement.Rounds, r.recheckClaims(r.valueSet, statement.Invariants...)
		if err == nil && statement.While != nil {
			repeat, err = r.shouldRepeat(statement)
		}
		switch {
		case err != nil || !repeat:
			return err
		case iteration == statement.Rounds:
			return r.handleFailure(statement, procedurelang.FailExhausted, fmt.Sprintf("%s is still true after %d rounds", r.definition.Quote(statement.While.Span), statement.Rounds))
		}
		if err := r.executeBlock(statement.Body); err != nil {
			return err
		}
	}
}
