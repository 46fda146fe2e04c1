package panels

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// describeNearestMiss formats the one comparison that came nearest, and counts the others that would have to change.
func describeNearestMiss(miss *goals.NearestMiss) string {
	if miss == nil {
		return ""
	}
	text := formatRefusal(miss.Refusal)
	if miss.Let != nil {
		text = miss.Let.Name + " is " + miss.Let.Value + ": " + text
	}
	if miss.Object != "" {
		text += ", for " + miss.Object
	}
	return text + formatFoldedCount(miss.OtherCount)
}

func formatFoldedCount(count int) string {
	if count == 0 {
		return ""
	}
	return " (and " + strconv.Itoa(count) + " more)"
}

// formatRefusal rewrites "health < 35 is false (health = 100)" as "health is 100, not < 35". Other forms are unchanged.
func formatRefusal(r refusals.Refusal) string {
	if len(r.Values) != 1 {
		return r.Cited()
	}
	reading := r.Values[0]
	comparison, hasPrefix := strings.CutPrefix(r.Detail, reading.Name+" ")
	if !hasPrefix || !strings.ContainsAny(comparison[:min(len(comparison), 1)], "<>=") {
		return r.Cited()
	}
	if comparison, failed := strings.CutSuffix(comparison, " is false"); failed {
		return reading.Name + " is " + reading.Value + ", not " + strings.TrimPrefix(comparison, "== ")
	}
	if comparison, isTrue := strings.CutSuffix(comparison, " is true"); isTrue && comparison == "== "+reading.Value {
		return reading.Name + " is " + reading.Value
	} else if isTrue {
		return reading.Name + " is " + reading.Value + ", which is " + comparison
	}
	return r.Cited()
}

// explainAdmission formats the parts of the guards that admitted the goal's best choice, with the values that they read.
// Of more than maxUnfoldedConditions, the summary has only the one that is nearest to failing, and folded has them all.
func (b sheetBuilder) explainAdmission(account runtime.GoalAccount) (summary string, folded []Line) {
	const maxUnfoldedConditions = 2
	program := b.decision.Policy().Program()
	goal := program.Goal(account.Name)
	g := guardExplainer{program, b.evaluator, account.Values}

	var best runtime.Choice
	for _, choice := range slices.Concat(b.explanation.Actions, account.Projection) {
		if choice.Goal != goal.Name {
			continue
		}
		best = choice
		if goal.Loop == nil || g.selectObject(goal, choice.Object) {
			break
		}
	}
	var conditions []*core.Expr
	for _, guard := range []*core.Expr{goal.Guard, core.Find(goal.Options, best.Option).Guard} {
		conditions = g.appendTrueConditions(conditions, guard)
	}
	parts := make([]string, len(conditions))
	for i, condition := range conditions {
		parts[i] = g.formatCondition(condition)
	}
	summary = cmp.Or(strings.Join(parts, " and "), "it has no guard")
	if len(parts) > maxUnfoldedConditions {
		folded = []Line{newTextLine(summary)}
		decisive := slices.MinFunc(conditions, func(x, y *core.Expr) int {
			return cmp.Compare(goals.MeasureMargin(b.evaluator, x), goals.MeasureMargin(b.evaluator, y))
		})
		summary = g.formatCondition(decisive)
	}
	if !strings.ContainsAny(summary, " (") {
		summary += " is true"
	}
	if folded != nil {
		summary += formatFoldedCount(len(parts) - 1)
	}
	return summary, folded
}

// guardExplainer reduces a true guard to the operands that made it true.
type guardExplainer struct {
	program   *core.Program
	evaluator *core.Evaluator
	values    []refusals.Reading // as the tick read them
}

// selectObject binds goal's loop variable to the object with the given name, and reports whether its fields match the
// explanation's values.
func (g guardExplainer) selectObject(goal *core.Goal, object string) bool {
	for row := range goal.Loop.List.Len(g.evaluator.Slots) {
		if goals.ObjectName(goal.Loop.List, g.evaluator.Slots, row) == object {
			goal.Loop.Focus(g.evaluator.Slots, row)
		}
	}
	return !slices.ContainsFunc(g.evaluator.Readings(&g.program.Source, goal.Guard), func(r refusals.Reading) bool {
		return r.Value != "unknown" && strings.Contains(r.Name, ".") && !slices.Contains(g.values, r)
	})
}

// appendTrueConditions appends the conjuncts of e, which is true, to conditions. Of alternatives it takes the first that is true.
func (g guardExplainer) appendTrueConditions(conditions []*core.Expr, e *core.Expr) []*core.Expr {
	switch {
	case e.Op == core.Const:
		return conditions
	case e.Op == core.And && !e.Whole:
		for _, arg := range e.Args {
			conditions = g.appendTrueConditions(conditions, arg)
		}
		return conditions
	case e.Op == core.Or && !e.Whole:
		if index := slices.IndexFunc(e.Args, func(arg *core.Expr) bool { return g.evaluator.Value(arg) == 1 }); index >= 0 {
			return g.appendTrueConditions(conditions, e.Args[index])
		}
	case e.Span.End == 0: // lowered from no condition, such as the test of a sequence's current step
		return conditions
	}
	return append(conditions, e)
}

// formatCondition quotes e, with its values if there are few. Boolean values are omitted, because the condition implies
// them.
func (g guardExplainer) formatCondition(e *core.Expr) string {
	text := g.program.Quote(e.Span)
	var values []refusals.Reading
	for _, reading := range g.evaluator.Readings(&g.program.Source, e) {
		if position := slices.IndexFunc(g.values, func(r refusals.Reading) bool { return r.Name == reading.Name }); position >= 0 {
			reading = g.values[position]
		}
		isImplicit := strings.HasPrefix(reading.Name, "count(") && !strings.Contains(text, reading.Name)
		if !isImplicit && !slices.Contains([]string{"true", "false", "unknown"}, reading.Value) {
			values = append(values, reading)
		}
	}
	switch {
	case len(values) == 1 && text == values[0].Name+" == "+values[0].Value:
		return text
	case len(values) > 0 && len(values) != 2 && strings.HasPrefix(text, values[0].Name+" "):
		return text + " (it is " + values[0].Value + ")"
	case len(values) > 2:
		return text
	}
	return refusals.Refusal{Detail: text, Values: values}.Cited()
}
