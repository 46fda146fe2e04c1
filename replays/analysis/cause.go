package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/explain"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// Cause explains an oscillation.
type Cause struct {
	// Comparison is the source text of the smallest condition whose result flipped. It is empty if the cause lies outside the goals' guards.
	Comparison string            `json:"comparison,omitempty"`
	Rule       refusals.Position `json:"rule,omitzero"`
	// Detail has its results and its inputs on two consecutive ticks.
	Detail string `json:"detail,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// tickView is what findCause keeps of one decision.
type tickView struct {
	program     *core.Program
	evaluator   *core.Evaluator
	explanation *runtime.Explanation
	option      *core.Option // the main one
	object      int64
}

// findCause explains the first run of o. If its two changes of goal have different comparisons, it returns that of the second,
// which is why the middle goal lasted only one tick.
func findCause(r *replays.Recording, o *Oscillation) (Cause, error) {
	player, err := r.Seek(o.track, o.FirstTick-1)
	if err != nil {
		return Cause{}, err
	}
	var views [3]tickView
	for i := range views {
		d, err := player.Next()
		if err != nil {
			return Cause{}, err
		}
		views[i] = tickView{program: d.Policy().Program(), evaluator: d.Evaluator(), explanation: d.Explain()}
		views[i].option, views[i].object, _ = d.Lane(0)
		explain.ReplaceNeverValues(views[i].explanation)
	}
	first, second := explainChange(views[:2]), explainChange(views[1:])
	if second.Comparison != "" && second.Rule != first.Rule {
		return second, nil
	}
	return first, nil
}

// explainChange returns why the two consecutive ticks of views have different main goals.
func explainChange(views []tickView) Cause {
	if views[0].program.Text != views[1].program.Text {
		return Cause{Detail: "the policy was swapped", Remedy: "none is needed"}
	}
	// The goal that is not merely outranked on the other tick is the one whose admission has flipped.
	for i, chosen := range views {
		other, goal := views[1-i], chosen.option.Goal
		if goal == nil {
			continue
		}
		if account := other.explanation.Goal(goal.Name); account.Fate != runtime.Outranked {
			return explainFlip(chosen, other, account)
		}
	}
	return Cause{Detail: "both goals were admissible on both ticks, and a demand or a commit changed their ranks", Remedy: "check the orders of these ticks"}
}

// explainFlip returns why the goal of chosen has the fate in account on the tick of other.
func explainFlip(chosen, other tickView, account *runtime.GoalAccount) Cause {
	goal := chosen.option.Goal
	candidates := []*core.Expr{goal.Gate}
	if goal.Loop == nil || chosen.focusObject(goal.Loop, chosen.object) && other.focusObject(goal.Loop, chosen.object) {
		candidates = append(candidates, goal.Filter, chosen.option.Guard)
	}
	if account.Fate != runtime.Inadmissible {
		candidates = nil
	}
	for _, guard := range candidates {
		supportingParts := chosen.evaluator.FindCauses(guard, 0)
		for _, part := range other.evaluator.FindCauses(guard, 1) {
			if part.Span.End != 0 && slices.Contains(supportingParts, part) && chosen.evaluator.Value(part) != other.evaluator.Value(part) {
				return describeFlip(chosen, other, part)
			}
		}
	}
	cause := Cause{Detail: fmt.Sprintf("%s is %s on tick %d", goal.Name, account.Fate, other.explanation.Tick)}
	cause.Remedy = fmt.Sprintf("see every reason with: bridle why FILE --tick %d --not %s", other.explanation.Tick, goal.Name)
	if len(account.Refusals) > 0 {
		cause.Detail += ": " + account.Refusals[0].Cited()
		cause.Rule = account.Refusals[0].Rule
	}
	return cause
}

// focusObject binds loop to the object whose identity is object, and reports whether the tick has one.
func (v tickView) focusObject(loop *core.Loop, object int64) bool {
	slots := v.evaluator.Slots
	for row := range loop.List.Len(slots) {
		if loop.List.Identity(slots, row) == object {
			loop.Focus(slots, row)
			return true
		}
	}
	return false
}

func describeFlip(chosen, other tickView, part *core.Expr) Cause {
	program := chosen.program
	views := []tickView{chosen, other}
	slices.SortFunc(views, func(a, b tickView) int { return cmp.Compare(a.explanation.Tick, b.explanation.Tick) })
	var results [2]string
	for i, view := range views {
		detail := fmt.Sprintf("%s on tick %d", view.evaluator.FormatValue(part), view.explanation.Tick)
		results[i] = refusals.Refusal{Detail: detail, Values: explain.ReplaceNeverReadings(view.evaluator.Readings(&program.Source, part))}.Cited()
	}
	cause := Cause{Comparison: program.Quote(part.Span), Rule: refusals.At(program, part.Span), Detail: results[0] + ", and " + results[1]}
	cause.Remedy = suggestRemedy(chosen, other, part, cause.Comparison)
	return cause
}

// suggestRemedy returns an edit of the policy that would keep part, whose source is text, from flipping.
func suggestRemedy(chosen, other tickView, part *core.Expr, text string) string {
	goal := chosen.option.Goal.Name
	var missingFact string
	var readsLane bool
	part.Walk(func(e *core.Expr) bool {
		if e.Op == core.Slot && e.Scopes == 0 {
			// The name of a derived history is its source text. Its lowered condition would not distinguish "doing" from "done".
			isHistoryOfDoing := e.History != nil && strings.Contains(e.History.Name, "(doing ")
			readsLane = readsLane || isHistoryOfDoing || slices.Contains(chosen.program.Lanes, core.Lane(e.Value))
			if fact := chosen.program.Fact(e.Symbol); fact != nil && !core.Known(other.evaluator.Value(e)) {
				missingFact = cmp.Or(missingFact, fact.Name)
			}
		}
		return true
	})
	positive := text
	if chosen.evaluator.Value(part) == 0 {
		positive = "not (" + text + ")"
	}
	switch {
	case missingFact != "":
		return fmt.Sprintf("%s is unknown on some ticks: send it on every tick, or declare it with a longer \"fresh N\"", missingFact)
	case readsLane:
		return fmt.Sprintf("%s reads the previous choice, so choosing %s undoes its own guard: remove that test, or give %s a \"commit\"", text, goal, goal)
	case part.Op == core.Less || part.Op == core.Not && part.Args[0].Op == core.Less:
		return fmt.Sprintf("add hysteresis, with a looser threshold while %s runs: (%s or doing %s and …), or hold it with: since(%s) < 5", goal, positive, goal, positive)
	}
	return fmt.Sprintf("hold it for some ticks with since(%s) < 5, or debounce it with duration(%s) >= 3", positive, positive)
}
