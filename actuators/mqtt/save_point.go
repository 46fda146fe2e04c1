package mqtt

import (
	"slices"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

const (
	// activationBlockSize is the number of activation numbers that one write of the journal reserves.
	activationBlockSize        = 1_000_000
	maxConcurrentJournalWrites = 8
	// historySaveInterval bounds how far the saved tick counts of "since" lag between their thresholds.
	historySaveInterval = 10 * time.Second
)

// savePoint describes the tick after which a robot's state was last saved.
type savePoint struct {
	signature     uint64
	admittedGoals []int
	time          time.Time
}

// saveStateIfDue saves the state if a restart from the saved state could contradict decision. The caller must hold the agent's lock.
func (r *robot) saveStateIfDue(decision runtime.Decision, now time.Time, isFinal bool) error {
	current := savePoint{signature: decision.StateSignature(), time: now}
	hasLapse := r.collectLapses(decision, now)
	isDue := current.signature != r.lastSave.signature || hasLapse || r.isTimedSaveDue(now, isFinal)
	histories := decision.Policy().Program().Histories
	if len(histories) > 0 {
		// A tick count that crosses a threshold, as in since(permit) < limit with a fact limit, changes the admitted goals and not the signature.
		current.admittedGoals = slices.Collect(decision.Admitted().All)
		isDue = isDue || isFinal || now.Sub(r.lastSave.time) > historySaveInterval || !slices.Equal(current.admittedGoals, r.lastSave.admittedGoals)
	}
	var err error
	switch {
	case decision.LastActivation() > r.journal.ReservedActivation:
		r.journal.ReservedActivation = decision.LastActivation() + activationBlockSize
		err = r.writeJournal()
	case isDue:
		r.updateTimestamps()
		isDurable := slices.ContainsFunc(histories, func(history *core.History) bool { return history.Protected })
		err = r.journal.saveRevision(r.fleet.getOrdersDirectory(), r.Agent, isDurable)
	default:
		return nil
	}
	r.lastSave = current
	return err
}

// saveJournal saves the journal between two ticks. It is safe on any goroutine.
func (r *robot) saveJournal() error {
	r.lockAgent()
	defer r.unlockAgent()
	return r.writeJournal()
}

// writeJournal is saveJournal for a caller that holds the agent's lock.
func (r *robot) writeJournal() error {
	r.fleet.journalSemaphore <- struct{}{}
	defer func() { <-r.fleet.journalSemaphore }()
	r.updateTimestamps()
	return r.journal.save(r.fleet.getOrdersDirectory(), r.Agent)
}

func (r *robot) updateTimestamps() {
	r.journal.Timestamps = nil
	for i, source := range r.fleet.sources {
		if timestamp := r.trackers[i].Timestamp; !timestamp.IsZero() {
			r.journal.Timestamps = append(r.journal.Timestamps, sourceTimestamp{string(source.Topic), timestamp.UnixNano()})
		}
	}
}

// copyJournal returns a shallow copy of the journal. It is safe on any goroutine.
func (r *robot) copyJournal() journal {
	r.lockAgent()
	defer r.unlockAgent()
	return r.journal
}
