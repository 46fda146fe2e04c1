package runtime

import "github.com/bridle/bridle/internal/lang/core"

// The layout of a lane in a trace, before its arguments. The lanes end the trace.
const (
	traceGoalOffset   = 0
	traceOptionOffset = 3
	traceLaneSize     = 4
)

// AdoptTick is Tick without the decision: it takes the report, and adopts the goals and the options of a recorded trace.
// It ignores pending events, so only the facts, the annotation and the history of those and of "doing" stay valid, and the agent must not Tick again.
// The agent must have a recorder. ok is false if trace is out of range. It is for Bridle's own tools.
func (a *Agent) AdoptTick(trace []int64) (ok bool, err error) {
	o := a.observers
	o.recorder.Readings(&a.readings)
	a.reportLanes()
	a.readings.TakeReport(false)
	laneSize := traceLaneSize + a.policy.maxArgs
	laneTraces := trace[len(trace)-laneSize*len(a.lanes):]
	for i := range a.lanes {
		goal, option := laneTraces[i*laneSize+traceGoalOffset], laneTraces[i*laneSize+traceOptionOffset]
		if uint64(goal) > uint64(len(a.policy.program.Goals)) || uint64(option) > core.MaxOptions {
			return false, nil
		}
		a.lanes[i].previous[core.LaneGoal] = goal
		a.lanes[i].previous[core.LaneOption] = option
	}
	a.ticks++
	if o.annotations != nil {
		o.annotations.finishTick()
	}
	return true, o.recorder.Tick(Decision{a})
}

// ChangesOnlyDecisions reports whether AdoptTick stays valid if e is not applied.
func (e Event) ChangesOnlyDecisions() bool {
	switch e.Kind {
	case OrderEvent, OutcomeEvent, DoneEvent, FailedEvent, RememberEvent, StrikeEvent, AbstainEvent, StepEvent, HaltEvent:
		return true
	default:
		return false
	}
}
