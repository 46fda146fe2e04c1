package timeline

// NextGoalChange returns the first tick greater than after on which the main goal changes, among the ticks that have been
// read.
func (t *Timeline) NextGoalChange(after int64) (tick int64, found bool) {
	if after >= t.nextTick || len(t.bins) == 0 {
		return 0, false
	}
	for _, b := range t.bins[t.binIndex(after):] {
		if b.firstChange > after {
			return b.firstChange, true
		}
		if b.lastChange > after {
			for change := range t.replayGoalChanges(after, b.lastChange) {
				return change, true
			}
		}
	}
	return 0, false
}

// PreviousGoalChange returns the last tick less than before on which the main goal changes.
func (t *Timeline) PreviousGoalChange(before int64) (tick int64, found bool) {
	if before > t.nextTick || len(t.bins) == 0 {
		return 0, false
	}
	for i := t.binIndex(before); i >= 0; i-- {
		switch b := t.bins[i]; {
		case b.firstChange == 0 || b.firstChange >= before:
		case b.lastChange < before:
			return b.lastChange, true
		default:
			tick = b.firstChange
			for change := range t.replayGoalChanges(b.firstChange, before-1) {
				tick = change
			}
			return tick, true
		}
	}
	return 0, false
}

// replayGoalChanges replays part of one bin, and yields the ticks in (after, last] on which the main goal changes.
func (t *Timeline) replayGoalChanges(after, last int64) func(yield func(int64) bool) {
	return func(yield func(int64) bool) {
		player, err := t.recording.Seek(t.track, after)
		var goal string
		for tick := after; err == nil && tick <= last; tick++ {
			d, err := player.Next()
			if err != nil || tick > after && d.Goal() != goal && !yield(tick) {
				return
			}
			goal = d.Goal()
		}
	}
}
