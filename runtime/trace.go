package runtime

import (
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// AppendTrace appends integers that encode the result of each stage to trace. Recordings
// store them, so that a replay can name the first stage that differs.
func (d Decision) AppendTrace(trace []int64) []int64 {
	a := d.agent
	trace = append(trace, a.readings.Checksum())
	trace = append(trace, d.Admitted()...)
	trace = append(trace, int64(a.objective.Len()), core.Truth(d.projection().IsDemandUnmet()))
	for i := range a.lanes {
		l := &a.lanes[i]
		args := a.getArguments(l)
		trace = append(trace, l.previous[core.LaneGoal], int64(l.Row), int64(l.available), l.previous[core.LaneOption])
		for index, v := range args {
			trace = append(trace, l.Option.Action.Params[index].Type.GetBits(v))
		}
		for range a.policy.maxArgs - len(args) {
			trace = append(trace, 0)
		}
	}
	return trace
}

// TraceStages names the stage of each number in a trace.
func (p *Policy) TraceStages() []refusals.Stage {
	stages := []refusals.Stage{refusals.Facts}
	for range goals.NewSet(len(p.program.Goals)) {
		stages = append(stages, refusals.Admissible)
	}
	stages = append(stages, refusals.Objective, refusals.Projection)
	for range p.laneGoals {
		stages = append(stages, refusals.Projection, refusals.Projection, refusals.Projection, refusals.Memory)
		for range p.maxArgs {
			stages = append(stages, refusals.Action)
		}
	}
	return stages
}
