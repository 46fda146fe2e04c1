package runtime

import (
	"iter"
	"slices"
	"strings"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
)

// replayRun yields the decisions of a new agent on run, whose facts must be the policy's.
func (p *Policy) replayRun(run *counterexample.Run) iter.Seq[Decision] {
	return func(yield func(Decision) bool) {
		a, needsMemory := p.newUnseededAgent(), run.NeedsMemory()
		if run.HasSeed {
			a.SetSeed(run.Seed, "")
		}
		for _, param := range run.Params {
			a.readings.SetHistory(core.HistoryValue{History: p.program.History(param.Name), Value: param.Value})
		}
		for i, tick := range run.Ticks {
			for _, order := range run.ListOrders(i) {
				a.OrderFrom(order.Issuer, order.Text)
			}
			for _, outcome := range tick.Outcomes {
				a.Outcome(outcome)
			}
			if needsMemory {
				a.PreferOptions(tick.Preferred)
			}
			values := a.readings.Values()
			copy(values, tick.Readings)
			for _, fact := range run.Facts {
				if values[fact.Slot] == core.Unknown {
					values[fact.Slot] = facts.Unknown(facts.Null)
				}
			}
			if !yield(Must(a.Tick())) {
				return
			}
		}
	}
}

// WithoutInvariants returns the policy with ticks that check no never or always, so that its rules alone decide. It is for
// Bridle's own tools.
func (p *Policy) WithoutInvariants() *Policy {
	if p.program.Invariants == nil {
		return p
	}
	return compileChecking(p.program, nil)
}

// PreferOptions makes memory pick the options with paths where they are available, and else the first. It is for Bridle's own tools.
func (a *Agent) PreferOptions(paths []string) {
	for _, goal := range a.policy.program.Goals {
		if goal.Learn != nil {
			index := slices.IndexFunc(goal.Options, func(option *core.Option) bool { return slices.Contains(paths, option.Path()) })
			a.memory.Prefer(goal.Options[max(index, 0)])
		}
	}
}

// FormatCommands returns the goal and the action of each command of the tick, on one line. It is for Bridle's own tools.
func (d Decision) FormatCommands() string {
	var texts []string
	for i := range d.agent.lanes {
		option, object, args := d.Lane(i)
		if option == nil {
			continue
		}
		text := Choice{Action: option.Action.Name, Args: facts.Describe(option.Action.Params, args)}.Call()
		if goal := option.Goal; goal != nil && goal.Loop != nil {
			text = goal.Name + " for " + formatObject(goal.Loop.List, object) + " → " + text
		} else if goal != nil && len(goal.Options) > 1 {
			text = option.Path() + " → " + text
		} else if goal != nil {
			text = goal.Name + " → " + text
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

func formatObject(list *core.Fact, object int64) string {
	if list.Key == nil {
		return list.Type.Format(object)
	}
	return list.Key.Type.Format(object)
}
