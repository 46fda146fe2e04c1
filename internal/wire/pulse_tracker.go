package wire

import (
	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// PulseTracker ensures that no change of a boolean fact between two ticks is lost without a refusal. Readings.Set merges events itself.
type PulseTracker struct {
	readings *facts.Readings
	booleans []booleanFact
}

type booleanFact struct {
	*core.Fact
	// latestValue is the last known reading since the previous tick, or else the value on that tick.
	latestValue int64
	// changeCount is the number of changes of latestValue since the previous tick.
	changeCount int
	// pendingReading is the reading that was pending when the current tick began.
	pendingReading int64
}

// NewPulseTracker returns a tracker of the boolean facts of agent that are not events.
func NewPulseTracker(agent *runtime.Agent) PulseTracker {
	tracker := PulseTracker{readings: agent.Readings()}
	for _, fact := range agent.Policy().Program().Facts {
		if !fact.IsList() && fact.Type.Kind == core.Bool && !fact.Event {
			tracker.booleans = append(tracker.booleans, booleanFact{Fact: fact, latestValue: core.Unknown})
		}
	}
	return tracker
}

func (b *booleanFact) isOverwritten() bool {
	return b.changeCount > 1 && core.Known(b.pendingReading)
}

// ObserveReadings counts the changes that a message has made.
func (t *PulseTracker) ObserveReadings() {
	for i := range t.booleans {
		b := &t.booleans[i]
		if reading := t.readings.Values()[b.Slot]; core.Known(reading) && reading != b.latestValue {
			b.latestValue = reading
			b.changeCount++
		}
	}
}

// MaskOverwrittenFacts makes each fact with an overwritten change unknown. Call it directly before a tick.
func (t *PulseTracker) MaskOverwrittenFacts() {
	for i := range t.booleans {
		b := &t.booleans[i]
		b.pendingReading = t.readings.Values()[b.Slot]
		if b.isOverwritten() {
			t.readings.Set(b.Fact, facts.Unknown(facts.Overwritten))
		}
	}
}

// FinishTick restores the masked readings of held and fresh facts, for the next tick.
func (t *PulseTracker) FinishTick(decision runtime.Decision) {
	for i := range t.booleans {
		b := &t.booleans[i]
		b.latestValue = decision.Report()[b.Slot]
		if b.isOverwritten() && (b.Held || b.Fresh > 0) {
			t.readings.Set(b.Fact, b.pendingReading)
			b.latestValue = b.pendingReading
		}
		b.changeCount = 0
	}
}
