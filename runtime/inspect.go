package runtime

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
)

// LastDecision returns the decision of the agent's last tick, or false if it has not ticked. It is for Bridle's own tools.
func (a *Agent) LastDecision() (Decision, bool) { return Decision{a}, a.ticks > 0 }

// Standing lists the orders that the tick was decided under. Unlike Agent.Standing, it excludes pending orders.
func (d Decision) Standing() []orders.Standing { return d.agent.objective.Standing(d.Tick()) }

// LastOptions returns the options of the goals that the agent chose last, in this run or before its snapshot. It is for Bridle's own tools.
func (a *Agent) LastOptions() (options []*core.Option) {
	for i := range a.lanes {
		if previous := &a.lanes[i].previous; previous[core.LaneGoal] != 0 && previous[core.LaneOption] != 0 {
			options = append(options, a.policy.program.Goals[previous[core.LaneGoal]-1].Options[previous[core.LaneOption]-1])
		}
	}
	return options
}
