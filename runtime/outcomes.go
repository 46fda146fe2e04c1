package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

const outcomeDone, outcomeFailed = "done", "failed"

// Outcome reports something that happened, such as a failure that the policy learns from. Letter case and
// spacing make no difference. It returns false if the name is none of the policy's Outcomes, and so changes nothing.
//
// "done" and "failed" end the main action, as an actuator's status does, and "done GOAL" and "failed GOAL" end that
// goal's. If that is not running, they change nothing, and the next tick has a refusal.
func (a *Agent) Outcome(name string) bool { return a.reportOutcome(name, 0) }

// OutcomeOf is Outcome for the command with the number activation, on any lane. A "done" or a "failed"
// that comes late is then refused, where Outcome would credit it to whatever runs by that time.
func (a *Agent) OutcomeOf(activation int64, name string) bool {
	if activation < 1 {
		activation = maxCount // which no command has
	}
	return a.reportOutcome(name, activation)
}

func (a *Agent) reportOutcome(name string, activation int64) bool {
	event := Event{Kind: OutcomeEvent, Text: orders.Clip(name), Activation: activation}
	a.inbox.Lock()
	defer a.inbox.Unlock()
	names := a.policy.outcomeNames()
	canonical, isKnown := names[event.Text]
	if !isKnown {
		canonical, isKnown = names[querylang.NormalizeColumnName(event.Text)]
	}
	if isKnown {
		event.Text = canonical
	}
	switch word, goal, _ := strings.Cut(event.Text, " "); word {
	case outcomeDone:
		event.Kind, event.Text = DoneEvent, goal
	case outcomeFailed:
		event.Kind, event.Text = FailedEvent, goal
	}
	a.enqueue(event)
	return isKnown
}

// Outcomes lists the outcomes that mean something to the policy.
func (p *Policy) Outcomes() []string {
	names := []string{outcomeDone, outcomeFailed}
	for _, learn := range p.program.Learns {
		names = append(names, learn.Outcomes...)
	}
	for _, goal := range p.program.Goals {
		names = append(names, outcomeDone+" "+goal.Name, outcomeFailed+" "+goal.Name)
	}
	return names
}

// indexOutcomes maps each outcome's name, as written and as normalised, to the name as written.
func (p *Policy) indexOutcomes() map[string]string {
	names := map[string]string{}
	for _, name := range p.Outcomes() {
		names[querylang.NormalizeColumnName(name)] = name
	}
	for _, name := range p.Outcomes() {
		names[name] = name
	}
	return names
}

// reportStatus queues the end of a lane's command, as its actuator reported it.
func (a *Agent) reportStatus(laneIndex int, status actuators.Status) {
	event := Event{Kind: DoneEvent}
	if status == actuators.Failed {
		event.Kind = FailedEvent
	}
	if laneIndex != 0 {
		event.Text = a.policy.laneGoals[laneIndex].Name
	}
	a.send(event)
}

func (a *Agent) previousGoalName(l *lane) string {
	if goal := a.previousGoal(l); goal != nil {
		return goal.Name
	}
	return ""
}

// findEndedLane returns the index of the lane whose command a DoneEvent or a FailedEvent is about, or -1 if that is not running.
func (a *Agent) findEndedLane(event *Event) int {
	index := 0
	switch {
	case event.Activation > 0:
		index = slices.IndexFunc(a.lanes, func(l lane) bool { return l.running == event.Activation })
	case event.Text != "":
		index = slices.IndexFunc(a.lanes, func(l lane) bool { return a.previousGoalName(&l) == event.Text })
	}
	if index < 0 || a.lanes[index].running == 0 && event.Activation != LastChoice || event.Text != "" && a.previousGoalName(&a.lanes[index]) != event.Text {
		return -1
	}
	return index
}

// applyEnding ends the command that a DoneEvent or a FailedEvent is about, or adds a refusal to batch.
func (a *Agent) applyEnding(event *Event, batch *eventBatch) {
	index := a.findEndedLane(event)
	event.IsRefused = index < 0
	if event.IsRefused {
		batch.refusals = append(batch.refusals, refuseEnding(event))
		return
	}
	l, slot, outcome := &a.lanes[index], core.LaneDone, outcomeDone
	if event.Kind == FailedEvent {
		slot, outcome = core.LaneFailed, outcomeFailed
	}
	l.previous[slot], l.running, event.EndedGoal = l.previous[core.LaneGoal], 0, a.previousGoalName(l)
	if a.memory != nil && event.EndedGoal != "" {
		a.memory.CloseLaneTrials(index)
		a.memory.Learn(outcome, a.ticks)
	}
}

func refuseEnding(event *Event) refusals.Refusal {
	subject := "the main action"
	switch {
	case event.Activation == maxCount:
		subject = "the activation that it cites"
	case event.Activation > 0 && event.Text != "":
		subject = fmt.Sprintf("activation %d of %s", event.Activation, event.Text)
	case event.Activation > 0:
		subject = fmt.Sprintf("activation %d", event.Activation)
	case event.Text != "":
		subject = event.Text
	}
	return refusals.Refusal{
		Stage: refusals.Action, Reason: refusals.Unmappable, Subject: event.Outcome(),
		Detail: fmt.Sprintf("the outcome %q changes nothing: %s is not running", event.Outcome(), subject),
	}
}

// applyHalt halts the running activations, and numbers the next from above reserved.
func (a *Agent) applyHalt(reserved int64, batch *eventBatch) {
	for i := range a.lanes {
		if l := &a.lanes[i]; l.running != 0 {
			batch.halted, l.running = append(batch.halted, l.running), 0
		}
	}
	a.lastActivation = max(a.lastActivation, min(reserved, maxCount-1))
}
