package panels

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// cappedArgument is an argument of a running action that a cap has changed.
type cappedArgument struct{ action, name, before, after string }

func (c cappedArgument) formatChange() string { return c.before + " → " + c.after }

// listCappedArguments compares the arguments of choice, which runs, with those that the rules gave it.
func (b sheetBuilder) listCappedArguments(choice runtime.Choice) (capped []cappedArgument) {
	var uncapped []core.Reading
	if goal := b.explanation.Goal(choice.Goal); goal == nil {
		for i, arg := range b.program.Fallback.Args {
			uncapped = append(uncapped, core.Reading{Value: b.program.Fallback.Action.Params[i].Type.Format(b.evaluator.Value(arg))})
		}
	} else if index := slices.IndexFunc(goal.Admissible, func(c runtime.Choice) bool { return c.Option == choice.Option && c.Object == choice.Object }); index >= 0 {
		uncapped = goal.Admissible[index].Args
	}
	for i, before := range uncapped[:min(len(uncapped), len(choice.Args))] {
		if after := choice.Args[i]; after.Value != before.Value {
			capped = append(capped, cappedArgument{choice.Action, after.Name, before.Value, after.Value})
		}
	}
	return capped
}

// describeCap returns the capped parameter, with its value before and after the caps if they changed it on this tick.
func (b sheetBuilder) describeCap(action, parameter string) string {
	for _, choice := range b.explanation.Actions {
		for _, c := range b.listCappedArguments(choice) {
			if c.action == action && c.name == parameter {
				return action + "." + parameter + ": " + c.formatChange()
			}
		}
	}
	return action + "." + parameter
}
