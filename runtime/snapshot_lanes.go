package runtime

import (
	"slices"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
)

// savedLane is what a lane did on the last tick, as doing, done and failed read it.
type savedLane struct {
	Goal   string `msgpack:"goal"`
	Option string `msgpack:"option"`
	List   string `msgpack:"list"`
	Object string `msgpack:"object"`
	Done   bool   `msgpack:"done"`
	Failed bool   `msgpack:"failed"`
}

type savedActivations struct {
	Last    int64             `msgpack:"last"`
	Running []savedActivation `msgpack:"running"`
}

type savedActivation struct {
	Number int64  `msgpack:"number"`
	Goal   string `msgpack:"goal"`   // empty for the fallback
	Action string `msgpack:"action"` // empty if it is not known
	// Position is that of its object, in a list that has no key.
	Position int64 `msgpack:"position,omitempty"`
}

func findKey(goal *core.Goal) *core.Field {
	if goal == nil || goal.Loop == nil {
		return nil
	}
	return goal.Loop.List.Key
}

// previousOption returns the option that l last chose: the fallback if it chose no goal, and nil if the policy has no such option.
func (a *Agent) previousOption(l *lane) *core.Option {
	switch goal, number := a.previousGoal(l), l.previous[core.LaneOption]; {
	case goal == nil:
		return a.policy.program.Fallback
	case number != 0:
		return goal.Options[number-1]
	}
	return nil
}

func (a *Agent) saveLanes() (all []savedLane) {
	for i := range a.lanes {
		l := &a.lanes[i]
		goal := a.previousGoal(l)
		if goal == nil {
			continue
		}
		saved := savedLane{Goal: goal.Name, Done: l.previous[core.LaneDone] != 0, Failed: l.previous[core.LaneFailed] != 0}
		if option := a.previousOption(l); option != nil {
			saved.Option = option.Name
		}
		if key, object := findKey(goal), l.previous[core.LaneObject]; key != nil && key.Type.Holds(object) {
			saved.List, saved.Object = goal.Loop.List.Name, facts.SaveValue(key.Type, object)
		}
		all = append(all, saved)
	}
	return all
}

func (a *Agent) restoreLanes(all []savedLane) {
	for _, saved := range all {
		goal := a.policy.program.Goal(saved.Goal)
		if goal == nil {
			continue
		}
		previous, number := &a.lanes[goal.Lane].previous, int64(goal.Index+1)
		*previous = [core.LaneSlots]int64{
			core.LaneGoal: number, core.LaneOption: int64(slices.Index(core.Names(goal.Options), saved.Option) + 1),
			core.LaneDone: number * core.Truth(saved.Done), core.LaneFailed: number * core.Truth(saved.Failed),
		}
		if key := findKey(goal); key != nil {
			previous[core.LaneObject] = a.readings.RestoreValue(key, saved.Object)
			// An object that the list cannot hold becomes a key that none of its objects has.
			if goal.Loop.List.Name != saved.List || !core.Known(previous[core.LaneObject]) {
				previous[core.LaneObject] = key.Type.Min - 1
			}
		}
	}
}

func (a *Agent) saveActivations() *savedActivations {
	all := &savedActivations{Last: a.lastActivation}
	for i := range a.lanes {
		l := &a.lanes[i]
		if l.running == 0 {
			continue
		}
		saved := savedActivation{Number: l.running, Goal: a.previousGoalName(l)}
		if option := a.previousOption(l); option != nil {
			saved.Action = option.Action.Name
		}
		if findKey(a.previousGoal(l)) == nil {
			saved.Position = l.previous[core.LaneObject]
		}
		all.Running = append(all.Running, saved)
	}
	return all
}

// restoreActivations resumes each activation whose lane has the same goal and action, and halts the others.
func (a *Agent) restoreActivations(all *savedActivations) {
	a.lastActivation = all.Last
	for _, saved := range all.Running {
		l := &a.lanes[0]
		if goal := a.policy.program.Goal(saved.Goal); goal != nil {
			l = &a.lanes[goal.Lane]
		}
		option := a.previousOption(l)
		if a.previousGoalName(l) != saved.Goal || option == nil || saved.Action != "" && option.Action.Name != saved.Action || l.running != 0 {
			batch := a.getBatch()
			batch.halted = append(batch.halted, saved.Number)
			continue
		}
		l.running = saved.Number
		if goal := option.Goal; goal != nil && goal.Loop != nil && goal.Loop.List.Key == nil {
			l.previous[core.LaneObject] = saved.Position
		}
	}
}
