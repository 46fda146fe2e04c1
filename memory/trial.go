package memory

import (
	"math/bits"

	"github.com/bridle/bridle/internal/lang/core"
)

// trial is a contiguous run of one choice in one situation. It remains the latest of its stream after it closes, since a failure
// may be reported late.
type trial struct {
	selection
	offered             uint64 // the options available on its last tick; selection has those of its first
	startTick, lastTick int64
	isOpen              bool
	isAttributable      bool // it has no failure yet, and no later trial has begun
}

// addCounts adds delta to the pair of the trial's option with each option that was available when it began.
func (t *trial) addCounts(delta Counts) {
	if t.situation == untracked {
		return
	}
	row := t.table.getPairMatrix(t.situation)[t.option*t.table.optionCount:]
	for remaining := t.available; remaining != 0; remaining &= remaining - 1 {
		row[bits.TrailingZeros64(remaining)].add(delta)
	}
}

// getOpenCounts returns the trial's own counts if it is open, and otherwise zero.
func (t *trial) getOpenCounts() Counts {
	isOpen := core.Truth(t.isOpen)
	return Counts{Trials: isOpen, Ticks: isOpen * (t.lastTick - t.startTick + 1)}
}

func (t *trial) close() {
	if t.isOpen {
		t.addCounts(t.getOpenCounts())
		t.isOpen = false
	}
}

// endAttribution closes the trial, and ends its failure attribution window before tick.
func (t *trial) endAttribution(tick int64) {
	if !t.isAttributable {
		t.close()
		return
	}
	delta := t.getOpenCounts()
	delta.Exposure, t.isOpen, t.isAttributable = min(tick, t.lastTick+t.table.Learn.Within)-t.startTick, false, false
	t.addCounts(delta)
}

// isContinuedBy reports whether the trial is open, and has the goal, situation and object of selected.
func (t *trial) isContinuedBy(selected *selection) bool {
	return core.Truth(t.table == selected.table)&core.Truth(t.situation == selected.situation) != 0 && t.isOpen && t.object == selected.object
}

// RecordChoice records that the last selection was executed on tick.
func (m *Memory) RecordChoice(tick int64) {
	selected := &m.lastSelection
	current := &m.trials[selected.table.streamIndex]
	if !current.isContinuedBy(selected) || current.option != selected.option {
		current.endAttribution(tick)
		current.option, current.table, current.situation = selected.option, selected.table, selected.situation
		current.available, current.object = selected.available, selected.object
		current.startTick, current.isOpen, current.isAttributable = tick, true, true
	}
	current.lastTick, current.offered = tick, selected.available
}

// CloseExpiredTrials closes the trials that did not run on tick, and those that reached their maximum length.
func (m *Memory) CloseExpiredTrials(tick int64) {
	for i := range m.trials {
		if current := &m.trials[i]; current.isOpen && (current.lastTick != tick || tick-current.startTick+1 >= current.table.Learn.Within) {
			current.close()
		}
	}
}

// CloseLaneTrials closes a lane's trial, because its action has ended.
func (m *Memory) CloseLaneTrials(lane int) {
	for i, stream := range m.plan.streams {
		if stream.lane == lane {
			m.trials[i].close()
		}
	}
}
