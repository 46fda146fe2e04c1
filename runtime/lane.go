package runtime

import (
	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/lang/core"
)

// lane is what the agent does in one line of action: the main one, or an alongside goal's.
type lane struct {
	selection // with no option while the lane is idle
	// previous is what the next tick's report will say of this lane.
	previous [core.LaneSlots]int64
	// activation numbers the lane's command. running is the same until that ends or is halted, and then zero.
	activation, running int64
	// runningBefore is the value of running when the last tick began.
	runningBefore int64
}

// assign makes choice the command of l. The goal and the option are numbered from one. A change of any of the three starts a new activation.
func (a *Agent) assign(l *lane, choice selection, goalNumber, optionNumber, object int64) {
	// With no branch, which would be mispredicted on each change.
	difference := (l.previous[core.LaneGoal] ^ goalNumber) | (l.previous[core.LaneOption] ^ optionNumber) | (l.previous[core.LaneObject] ^ object)
	isActive, activation := core.Truth(choice.Option != nil), l.running
	starts := (core.Truth(difference != 0) | core.Truth(activation == 0)) & isActive
	a.lastActivation += starts
	activation = (activation + (a.lastActivation-activation)&-starts) & -isActive
	l.selection, l.runningBefore, l.activation, l.running = choice, l.running, activation, activation
	l.previous[core.LaneGoal], l.previous[core.LaneOption], l.previous[core.LaneObject] = goalNumber, optionNumber, object
	l.previous[core.LaneDone], l.previous[core.LaneFailed] = 0, 0
}

// previousGoal returns the goal that l last chose, or nil.
func (a *Agent) previousGoal(l *lane) *core.Goal {
	if number := l.previous[core.LaneGoal]; number != 0 {
		return a.policy.program.Goals[number-1]
	}
	return nil
}

func (a *Agent) getArguments(l *lane) []int64 {
	switch {
	case l.Option == nil:
		return nil
	case l.Option.Literals >= 0:
		return a.objective.LiteralArgs(l.Option)
	}
	return a.argumentStorage(l.Option)
}

// argumentStorage returns where the lane of option keeps arguments that are not literals.
func (a *Agent) argumentStorage(option *core.Option) []int64 {
	return a.lastAdmissible().Frame.Slice(a.policy.arguments+option.Goal.Lane*a.policy.maxArgs, len(option.Args))
}

func (a *Agent) getCommand(laneIndex int) (c actuators.Command) {
	if l := &a.lanes[laneIndex]; l.Option != nil {
		c = newCommand(l.Option, a.getArguments(l))
		c.Alongside, c.Object, c.Activation = laneIndex != 0, l.previous[core.LaneObject], l.activation
		if table := a.policy.program.IDs; table != nil && c.List != nil && c.List.Key != nil && c.List.Key.Type.Kind == core.ID {
			id := table.Decode(c.Object)
			c.Object, c.IsObjectUnsigned = int64(id.Bits), !id.IsNegative
		}
	}
	return c
}

func newCommand(option *core.Option, args []int64) actuators.Command {
	c := actuators.Command{Action: option.Action.Name, Params: option.Action.Params, Values: args}
	if goal := option.Goal; goal != nil {
		c.Goal, c.Option = goal.Name, option.Name
		if goal.Loop != nil {
			c.List = goal.Loop.List
		}
	}
	return c
}

// Lane is the choice of one of the program's lanes as the policy stores it, for code that
// translates decisions. Lane 0 is the main one. The option is nil while a lane is idle.
func (d Decision) Lane(index int) (option *core.Option, object int64, args []int64) {
	l := &d.agent.lanes[index]
	if l.Option == nil {
		return nil, 0, nil
	}
	return l.Option, l.previous[core.LaneObject], d.agent.getArguments(l)
}
