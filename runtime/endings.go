package runtime

import (
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
)

// applyReportEndings ends the activations and the orders that this tick's report ends.
func (a *Agent) applyReportEndings() {
	admissible := a.lastAdmissible()
	a.endActivations(admissible)
	if a.inbox.applied.HasLifetimes() {
		a.advanceLifetimes(admissible)
	}
}

// endActivations ends each running activation that an until, a for, a timeout or a restart ends on this tick.
func (a *Agent) endActivations(admissible goals.Admissible) {
	for _, index := range a.policy.endingLanes {
		l := &a.lanes[index]
		goal := a.previousGoal(l)
		if goal == nil || goal.Ends == nil || l.running == 0 || !admissible.IsEnded(goal) {
			continue
		}
		// The report has the previous choice already. With no option to continue, assign halts the activation, and starts another.
		l.previous[core.LaneOption] = 0
		if a.memory != nil {
			a.memory.CloseLaneTrials(index)
			if admissible.IsTimedOut(goal) {
				a.memory.Learn(outcomeFailed, a.ticks)
			}
		}
	}
}

// advanceLifetimes starts the lifetimes of new orders, and removes the orders that lapse on this tick.
func (a *Agent) advanceLifetimes(admissible goals.Admissible) {
	if !a.inbox.applied.IsChangedBy(a.ticks, admissible.Frame) {
		a.inbox.nextTick.Store(a.ticks + 1)
		return
	}
	a.inbox.Lock()
	defer a.inbox.Unlock()
	a.inbox.nextTick.Store(a.ticks + 1)
	objective, lapses := a.inbox.applied.Advance(a.ticks, admissible.Frame)
	a.inbox.applied, a.inbox.latest = objective, objective
	// Another goroutine may have given orders since this tick began. They apply after the lapses, as they will in a replay.
	pending := a.inbox.batch.orEmpty()
	answers := pending.answers[pending.appliedAnswers:]
	for _, event := range pending.listPending() {
		if event.Kind == OrderEvent {
			a.inbox.latest, answers[0] = a.inbox.latest.Apply(event.Request())
			answers = answers[1:]
		}
	}
	if lapses != nil {
		batch := a.getTickEvents()
		batch.answers = append(batch.answers, lapses...)
	}
}

// getTickEvents returns the batch of the tick in progress, for what that tick itself reports.
func (a *Agent) getTickEvents() *eventBatch {
	if a.tickEvents == nil {
		a.tickEvents = &eventBatch{}
	}
	a.hasEvents.Store(true)
	return a.tickEvents
}
