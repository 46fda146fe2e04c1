package replays

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// explainDifference lists the reasons why two decisions on the same facts differ.
func explainDifference(before, after *runtime.Explanation) []string {
	reasons := slices.Concat(explainMissingChoices(before, after, "now"), explainMissingChoices(after, before, "before"))
	for _, action := range after.Actions {
		if i := slices.IndexFunc(before.Actions, matchChoice(action)); i >= 0 && before.Actions[i].String() != action.String() {
			reasons = append(reasons, explainChangedAction(action, after))
		}
	}
	if reasons == nil {
		return []string{"both choices are in the projection, and they rank in the opposite order"}
	}
	return reasons
}

// matchChoice returns a predicate for choices with the goal, the option and the object of c.
func matchChoice(c runtime.Choice) func(runtime.Choice) bool {
	return func(other runtime.Choice) bool {
		return c.Goal == other.Goal && c.Option == other.Option && c.Object == other.Object
	}
}

// explainMissingChoices returns a reason, prefixed with label, for each action of source that other lacks, unless it was only outranked.
func explainMissingChoices(source, other *runtime.Explanation, label string) (reasons []string) {
	for _, action := range source.Actions {
		if action.Goal == "" || slices.ContainsFunc(other.Actions, matchChoice(action)) {
			continue
		}
		goal := other.Goal(action.Goal)
		if goal == nil {
			reasons = append(reasons, fmt.Sprintf("%s: the policy has no goal %s", label, action.Goal))
		} else if i := slices.IndexFunc(goal.Refusals, func(r refusals.Refusal) bool { return isRefusalOfChoice(r, action) }); i >= 0 {
			reasons = append(reasons, fmt.Sprintf("%s: %s is out, since %s", label, goal.Refusals[i].Subject, goal.Refusals[i].Cited()))
		} else if progress := goal.Progress; progress != nil && progress.Step > 0 && progress.Option != action.Option {
			reasons = append(reasons, fmt.Sprintf("%s: the sequence %s is at %s: %s", label, goal.Name, progress.Option, progress.Text))
		} else if !slices.ContainsFunc(goal.Admissible, matchChoice(action)) {
			reasons = append(reasons, fmt.Sprintf("%s: there is no choice %v", label, action))
		}
	}
	return reasons
}

func isRefusalOfChoice(r refusals.Refusal, c runtime.Choice) bool {
	subject, object, _ := strings.Cut(r.Subject, " for ")
	return r.Stage == refusals.Facts || r.Stage == refusals.Action ||
		(subject == c.Goal || subject == c.Goal+"."+c.Option) && (object == "" || object == c.Object)
}

func explainChangedAction(action runtime.Choice, after *runtime.Explanation) string {
	if goal := after.Goal(action.Goal); goal != nil {
		if i := slices.IndexFunc(goal.Admissible, matchChoice(action)); i >= 0 && goal.Admissible[i].String() != action.String() {
			cappedArgs := slices.DeleteFunc(slices.Clone(goal.Admissible[i].Args), func(arg refusals.Reading) bool { return slices.Contains(action.Args, arg) })
			return "now: a standing order caps " + refusals.Join(cappedArgs)
		}
	}
	return "now: the same choice has another action, or other arguments"
}
