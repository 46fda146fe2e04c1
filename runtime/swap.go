package runtime

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

// StateChanges lists the history that did not carry over to another policy, by its source text.
type StateChanges struct {
	// Dropped is what only the old policy kept.
	Dropped []string `json:"dropped"`
	// Restarted is what the new policy starts anew, as after a gap in its readings.
	Restarted []string `json:"restarted"`
	// OnlyChecked names the new policy's assertions. Their proofs cover runs from the start, so after a swap each tick only checks them.
	OnlyChecked []string `json:"only_checked,omitempty"`
}

// Names lists both kinds, as SwapDiscarding and RestoreDiscarding take them.
func (c StateChanges) Names() []string { return slices.Concat(c.Dropped, c.Restarted) }

// Swap changes the agent's policy between two ticks, and halts what the actuator is running.
// Facts, handles, orders and memory carry over by name and type, as do state, params and the steps of sequences, and history by its meaning.
//
// The error is a *refusals.Refusal, and the agent goes on as it was, if a standing or pending order would be lost or
// would bind less, if the tick's period would change, if a param that the host has set would be lost, or if state or history that a vital goal or an invariant reads would be dropped or started anew.
func (a *Agent) Swap(p *Policy) error {
	_, err := a.SwapDiscarding(p)
	return err
}

// SwapDiscarding is Swap for a host that accepts the loss of the history in names, such as "since(estop)".
// It returns all the history that is dropped or started anew, also when the swap is refused for that.
func (a *Agent) SwapDiscarding(p *Policy, names ...string) (changes StateChanges, err error) {
	event := Event{Kind: SwapEvent, Text: p.File(), Data: []byte(p.Source()), Parents: p.Sources()[1:], Discard: slices.Clone(names), Release1: p.program.Release1}
	err = a.applyImmediately(event, func() error {
		current := state{Ticks: a.ticks, TickPeriod: a.policy.TickPeriod(), Facts: a.readings.Save(), Orders: a.inbox.latest.Save(a.ticks)}
		if event.Release1 {
			current.Orders = exemptFromChecks(current.Orders)
		}
		a.addPendingParams(&current.Facts)
		transfer, err := p.prepareTransfer(&current, names)
		changes = transfer.changes
		changes.OnlyChecked = a.listUncoveredAssertions(p)
		if err != nil {
			return err
		}
		a.drainInbox()
		a.applyHalt(0, a.getBatch())
		for i := 0; a.memory != nil && i < len(a.lanes); i++ {
			a.memory.CloseLaneTrials(i)
		}
		a.loadState(p, transfer, new(a.saveState(a.inbox.latest)))
		if a.tickEvents != nil {
			a.tickEvents.violations = nil
		}
		return nil
	})
	if err == nil && a.seed == 0 && p.hasRandomDraws {
		a.SetSeed(p.takeDefaultSeed(), "")
	}
	if o := a.observers; err == nil && o != nil && o.driver != nil {
		o.haltErr = errors.Join(o.haltErr, o.driver.HaltAll())
		o.driver.Resize(len(a.lanes), p.maxArgs)
	}
	return changes, err
}

func (a *Agent) applySwap(event Event) error {
	load := func(file string, source []byte) (*Policy, error) {
		return LoadSources(append([]SourceFile{{file, string(source)}}, event.Parents...))
	}
	if event.Release1 {
		load = loadRelease1
	}
	policy, err := load(event.Text, event.Data)
	if err == nil {
		_, err = a.SwapDiscarding(policy, event.Discard...)
	}
	return err
}

// stateTransfer is the part of an agent's state that another policy can refuse, in that policy's terms.
type stateTransfer struct {
	readings  facts.Readings
	objective *orders.Objective
	changes   StateChanges
}

// addPendingParams adds to saved the params that are set and have yet to take effect. The inbox must be locked.
func (a *Agent) addPendingParams(saved *facts.Saved) {
	for _, event := range a.inbox.batch.listPending() {
		name, text, _ := strings.Cut(event.Text, "=")
		if h := a.policy.program.History(name); event.Kind == ParamEvent && h != nil {
			saved.History = slices.DeleteFunc(saved.History, func(earlier facts.SavedHistory) bool { return earlier.Key == h.Key })
			saved.History = append(saved.History, facts.SavedHistory{Text: name, Value: text, Key: h.Key, Protected: true})
		}
	}
}

// tickName is the name with which a host accepts a change of the tick's period.
const tickName = "tick"

func describePeriod(period time.Duration) string {
	if period == 0 {
		return "none"
	}
	return period.String()
}

func (p *Policy) prepareTransfer(s *state, discardable []string) (stateTransfer, error) {
	if s.TickPeriod != p.TickPeriod() && (s.TickPeriod != 0 || !slices.Contains(discardable, tickName)) {
		detail := "the tick would change from " + describePeriod(s.TickPeriod) + " to " + describePeriod(p.TickPeriod()) + ", and with it the meaning of every timer"
		if s.TickPeriod == 0 {
			detail += "; if the agent already ticks at that period, name \"tick\" to be discarded"
		}
		return stateTransfer{}, &refusals.Refusal{Stage: refusals.Facts, Reason: refusals.Unsatisfiable, Subject: tickName, Detail: detail}
	}
	objective, refusal := p.book.Restore(s.Orders, s.Ticks)
	if refusal != nil {
		return stateTransfer{}, refusal
	}
	transfer := stateTransfer{readings: p.schema.NewReadings(), objective: objective}
	isDiscardable := map[string]bool{}
	for _, name := range discardable {
		isDiscardable[removeSpaces(name)] = true
	}
	var blocked []facts.HistoryChange
	for _, change := range transfer.readings.Restore(s.Facts, s.Ticks > 0) {
		list := &transfer.changes.Restarted
		if change.Dropped {
			list = &transfer.changes.Dropped
		}
		*list = append(*list, change.Text)
		if change.Protected && !isDiscardable[removeSpaces(change.Text)] {
			blocked = append(blocked, change)
		}
	}
	if blocked != nil {
		return transfer, p.refuseHistoryChanges(blocked)
	}
	return transfer, nil
}

func removeSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func (p *Policy) refuseHistoryChanges(changes []facts.HistoryChange) *refusals.Refusal {
	refusal := &refusals.Refusal{Stage: refusals.Facts, Reason: refusals.Unsatisfiable, Subject: changes[0].Text}
	var descriptions []string
	for _, change := range changes {
		if change.Dropped {
			descriptions = append(descriptions, change.Text+" would be dropped")
		} else {
			descriptions, refusal.Rule = append(descriptions, change.Text+" would start anew"), refusals.At(p.program, p.program.History(change.Text).Span)
		}
	}
	refusal.Detail = "state that a vital goal or an invariant reads, or that the host has set, would be lost: " + strings.Join(descriptions, ", ") + "; keep each as it is, or name it to be discarded"
	return refusal
}

// Restart tells a restored agent that its host was not running for some time. It forgets the held and the fresh facts, halts
// every activation, and counts the gap as one tick of unknown facts. Call it before setting the next tick's facts.
//
// New activations are numbered from above lastActivation. A host whose snapshot may be older than its last command passes
// a number that it stored ahead of its commands, and any other host zero.
func (a *Agent) Restart(lastActivation int64) {
	_ = a.applyImmediately(Event{Kind: RestartEvent, Activation: lastActivation}, func() error {
		a.drainInbox()
		a.applyHalt(lastActivation, a.getBatch())
		a.reportLanes()
		a.readings.SkipGap()
		for i := range a.lanes {
			l := &a.lanes[i]
			l.previous[core.LaneDone], l.previous[core.LaneFailed] = 0, 0
			// "doing" stays true only for a vital goal, where it can hold a latch.
			if goal := a.previousGoal(l); goal == nil || !goal.Vital {
				l.previous = [core.LaneSlots]int64{}
			}
			if a.memory != nil {
				a.memory.CloseLaneTrials(i)
			}
		}
		return nil
	})
}

// StateSignature returns a hash of the state that a Restart keeps, apart from the orders and the memory. A count of ticks
// changes it only on passing a constant that it is compared with.
// A host that stores a snapshot whenever it changes, before it acts on that tick, loses no latch when it is killed.
func (d Decision) StateSignature() uint64 {
	signature := d.agent.readings.HistorySignature()
	if goal := d.agent.previousGoal(&d.agent.lanes[0]); goal != nil && goal.Vital && d.agent.policy.readLanes != nil {
		signature += uint64(goal.Index+1) << 32
	}
	return signature
}
