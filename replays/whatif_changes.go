package replays

import (
	"slices"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/runtime"
)

// commandKey identifies a command across policies, without its arguments.
type commandKey struct{ goal, option, action, object string }

func getCommandKey(c actuators.Command) commandKey {
	key := commandKey{goal: c.Goal, option: c.Option, action: c.Action}
	if c.List != nil {
		key.object = c.ObjectName() // by name, because an edit may have reordered an enum
	}
	return key
}

func isSameCommand(a, b actuators.Command) bool {
	if getCommandKey(a) != getCommandKey(b) || len(a.Params) != len(b.Params) {
		return false
	}
	for i, param := range a.Params {
		// An edit may have moved the parameter, or changed its precision.
		j := slices.IndexFunc(b.Params, func(p *facts.Field) bool { return p.Name == param.Name })
		if j < 0 || param.Type.FormatShortest(a.Values[i]) != b.Params[j].Type.FormatShortest(b.Values[j]) {
			return false
		}
	}
	return true
}

// compareDecisions extends currentChange if the same commands differ as on the previous tick, and else reports it.
// Commands that both decisions have are ignored.
func (w *whatIfRun) compareDecisions(recorded, modified runtime.Decision) {
	for side, d := range [2]runtime.Decision{recorded, modified} {
		w.commands[side] = slices.AppendSeq(append(w.commands[side][:0], d.Command()), d.Alongside())
	}
	w.updateDifferences()
	w.summary.Ticks++
	if len(w.differences[recordedSide])+len(w.differences[modifiedSide]) == 0 {
		w.flushChange()
		return
	}
	w.summary.Changed++
	if !slices.EqualFunc(w.differences[:], w.previousDifferences[:], slices.Equal) {
		w.flushChange()
		w.summary.ChangeCount++
		if w.MaxReportedChanges == 0 || w.summary.ChangeCount <= w.MaxReportedChanges {
			before, after := recorded.Explain(), modified.Explain()
			w.currentChange = &Change{Tick: recorded.Tick(), Before: before.Actions, After: after.Actions, Why: explainDifference(before, after)}
		}
	}
	if w.currentChange != nil {
		w.currentChange.Last = recorded.Tick()
	}
}

// updateDifferences lists, for each side, the commands that the other side lacks.
func (w *whatIfRun) updateDifferences() {
	w.differences, w.previousDifferences = w.previousDifferences, w.differences
	for side, commands := range w.commands {
		w.differences[side] = w.differences[side][:0]
		for _, c := range commands {
			if !slices.ContainsFunc(w.commands[1-side], func(other actuators.Command) bool { return isSameCommand(c, other) }) {
				w.differences[side] = append(w.differences[side], getCommandKey(c))
			}
		}
	}
}

func (w *whatIfRun) flushChange() {
	if w.currentChange != nil && w.reportErr == nil {
		w.reportErr = w.report(*w.currentChange)
	}
	w.currentChange = nil
}
