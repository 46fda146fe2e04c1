package core

// HistoryValue is a history's value on the previous tick.
type HistoryValue struct {
	*History
	Value int64
	// Lowest is the lower end of the interval of a since, whose upper end is Value.
	Lowest int64
}

// DescribePast formats the state after a tick in the syntax of a scenario's "after" lines.
func (p *Program) DescribePast(history []HistoryValue, lanes [][LaneSlots]int64) (lines []string) {
	for _, laneState := range lanes {
		if laneState[LaneGoal] == 0 {
			continue
		}
		goal := p.Goals[laneState[LaneGoal]-1]
		doing := "doing " + goal.Name
		if laneState[LaneOption] != 0 {
			doing = "doing " + goal.Options[laneState[LaneOption]-1].Path()
		}
		if goal.Loop != nil && goal.Loop.List.Key != nil && goal.Loop.List.Key.Type.Holds(laneState[LaneObject]) {
			doing += " for " + goal.Loop.List.Key.Type.Format(laneState[LaneObject])
		}
		lines = append(lines, doing)
		if laneState[LaneDone] != 0 {
			lines = append(lines, "done "+goal.Name)
		}
		if laneState[LaneFailed] != 0 {
			lines = append(lines, "failed "+goal.Name)
		}
	}
	for _, h := range history {
		value := h.Type.Format(h.Value)
		if h.Lower != nil && h.Lowest != h.Value {
			value = h.Type.Format(h.Lowest) + ".." + value
		}
		lines = append(lines, h.Name+" = "+value)
	}
	return lines
}
