package analysis

import (
	"slices"

	"github.com/bridle/bridle/internal/explain"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// maxSampledTicks bounds the ticks that are checked for unknown arguments, since that needs the reference evaluator.
const maxSampledTicks = 8192

// UnchosenGoal is a goal that never ran, although the rules admitted it.
type UnchosenGoal struct {
	Name string `json:"name"`
	// Agent and FirstTick locate its first admission, and Chosen is the main goal of that tick.
	Agent     string `json:"agent"`
	FirstTick int64  `json:"first_tick"`
	Chosen    string `json:"chosen"`
}

// UnknownArgument counts the sampled ticks on which a goal was inadmissible although its guard and that of Option were true,
// because an argument was unknown.
type UnknownArgument struct {
	Goal   string `json:"goal"`
	Option string `json:"option"`
	Count  int64  `json:"count"`
	// Agent, FirstTick, Detail and Rule are those of the first. Rule is the declaration of the unknown let, or else the argument.
	Agent     string            `json:"agent"`
	FirstTick int64             `json:"first_tick"`
	Detail    string            `json:"detail"`
	Rule      refusals.Position `json:"rule"`
}

// computeSampleInterval returns the ticks from one sample of tracks to the next. It is odd, so that samples do not lock onto an alternation.
func computeSampleInterval(tracks []replays.Track) int64 {
	var tickCount int64
	for _, track := range tracks {
		tickCount += track.End - track.First
	}
	return (tickCount+maxSampledTicks-1)/maxSampledTicks | 1
}

// addUnknownArgument adds added to the element of counts that has its goal and option, or appends it.
func addUnknownArgument(counts []UnknownArgument, added UnknownArgument) []UnknownArgument {
	index := slices.IndexFunc(counts, func(u UnknownArgument) bool { return u.Goal == added.Goal && u.Option == added.Option })
	if index < 0 {
		return append(counts, added)
	}
	counts[index].Count += added.Count
	return counts
}

// countUnknownArguments adds the goals that only an unknown argument makes inadmissible on d to counts.
func countUnknownArguments(counts []UnknownArgument, d runtime.Decision) []UnknownArgument {
	program := d.Policy().Program()
	evaluator := d.Evaluator()
	for _, goal := range program.Goals {
		if d.Admitted().Has(goal.Index) {
			continue
		}
		if option, argument := findUnknownArgument(evaluator, goal); argument != nil {
			found := UnknownArgument{Goal: goal.Name, Option: option.Name, Count: 1, FirstTick: d.Tick()}
			found.Detail, found.Rule = describeUnknownArgument(program, evaluator, argument)
			counts = addUnknownArgument(counts, found)
		}
	}
	return counts
}

// findUnknownArgument returns the first unknown argument of an option of goal whose guards are true, or nil.
func findUnknownArgument(evaluator *core.Evaluator, goal *core.Goal) (*core.Option, *core.Expr) {
	if !slices.ContainsFunc(goal.Options, func(option *core.Option) bool { return option.Literals < 0 }) {
		return nil, nil
	}
	rowCount := 1
	if goal.Loop != nil {
		rowCount = goal.Loop.List.Len(evaluator.Slots)
	}
	for row := range rowCount {
		if goal.Loop != nil {
			goal.Loop.Focus(evaluator.Slots, row)
		}
		if evaluator.Value(goal.Guard) != 1 {
			continue
		}
		for _, option := range goal.Options {
			index := slices.IndexFunc(option.Args, func(argument *core.Expr) bool { return !core.Known(evaluator.Value(argument)) })
			if index >= 0 && evaluator.Value(option.Guard) == 1 {
				return option, option.Args[index]
			}
		}
	}
	return nil, nil
}

func describeUnknownArgument(program *core.Program, evaluator *core.Evaluator, argument *core.Expr) (string, refusals.Position) {
	detail := program.Quote(argument.Span) + " is unknown"
	for _, input := range program.ListInputs(argument) {
		index := slices.IndexFunc(program.Lets, func(let *core.NamedValue) bool { return let.Name == input.Name })
		if index < 0 || core.Known(evaluator.Value(input.Value)) {
			continue
		}
		let := explain.ListLets(program, evaluator)[index]
		if let.NotUpdated != "" {
			detail += ", and " + let.Name + " is not updated, since " + let.NotUpdated
		}
		return detail, let.Rule
	}
	return detail, refusals.At(program, argument.Span)
}
