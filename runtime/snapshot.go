package runtime

import (
	"fmt"
	"slices"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

var snapshotFormat = stored.Format{Name: "bridle snapshot", Version: 2}

// maxCount bounds a restored count of ticks or activations, which keeps it far from overflowing.
const maxCount = 1 << 61

// state is all of an agent between two ticks. It goes by name, so that any version of the policy can take it over.
type state struct {
	Agent       string            `msgpack:"agent"`
	Ticks       int64             `msgpack:"ticks"`
	TickPeriod  time.Duration     `msgpack:"tick_period,omitempty"`
	Seed        uint64            `msgpack:"seed,omitempty"`
	Facts       facts.Saved       `msgpack:"facts"`
	Lanes       []savedLane       `msgpack:"lanes"`
	Activations *savedActivations `msgpack:"activations"` // nil in format version 1
	Orders      []orders.Saved    `msgpack:"orders"`
	Memory      memory.Saved      `msgpack:"memory"`
	Progress    memory.Progress   `msgpack:"progress"`
	// Pending holds the events that have yet to take effect. An order is in Orders as soon as it is accepted, so that Restore checks it.
	Pending []Event `msgpack:"pending"`

	// The rest is what the next tick will report of the events that have already taken effect.
	Abstentions []string           `msgpack:"abstentions,omitempty"`
	Answers     []orders.Answer    `msgpack:"answers,omitempty"`
	Refusals    []refusals.Refusal `msgpack:"refusals,omitempty"`
	Halted      []int64            `msgpack:"halted,omitempty"`
}

// Snapshot returns the whole state of the agent between two ticks, for a saved game.
func (a *Agent) Snapshot() []byte {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	s, batch := a.saveState(a.inbox.latest), a.inbox.batch.orEmpty()
	s.Answers = append([]orders.Answer(nil), batch.answers...)
	for _, event := range batch.listPending() {
		if event.Kind != OrderEvent {
			s.Pending = append(s.Pending, event)
		}
	}
	return snapshotFormat.Encode(s)
}

// Checkpoint is Snapshot without the orders and outcomes that have yet to take effect. A recorder will be told of those.
func (a *Agent) Checkpoint() []byte {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	return snapshotFormat.Encode(a.saveState(a.inbox.applied))
}

// saveState leaves out the pending events. The inbox must be locked.
func (a *Agent) saveState(objective *orders.Objective) state {
	batch := a.inbox.batch.orEmpty()
	s := state{
		Agent: a.policy.Name(), Ticks: a.ticks, Facts: a.readings.Save(), Lanes: a.saveLanes(), Orders: objective.Save(a.ticks),
		TickPeriod: a.policy.TickPeriod(), Seed: a.seed,
		Answers: batch.answers[:batch.appliedAnswers], Refusals: batch.refusals, Halted: batch.halted,
	}
	for _, event := range batch.events[:batch.appliedEvents] {
		if event.Kind == AbstainEvent {
			s.Abstentions = append(s.Abstentions, event.Text)
		}
	}
	if !a.policy.program.Release1 {
		s.Activations = a.saveActivations()
	}
	if a.memory != nil {
		s.Memory, s.Progress = a.memory.Save(), a.memory.SaveProgress()
	}
	return s
}

// Restore makes an agent that goes on from a snapshot. An actuator that is attached to it is told to start.
// The policy may be a later version of the snapshot's, on the terms of Swap.
func (p *Policy) Restore(snapshot []byte) (*Agent, error) {
	agent, _, err := p.RestoreDiscarding(snapshot)
	return agent, err
}

// RestoreDiscarding is Restore on the terms of SwapDiscarding.
func (p *Policy) RestoreDiscarding(snapshot []byte, names ...string) (*Agent, StateChanges, error) {
	var s state
	if err := snapshotFormat.Decode(snapshot, &s); err != nil {
		return nil, StateChanges{}, err
	}
	if s.Activations == nil {
		migrateRelease1State(&s)
	}
	if err := p.checkState(&s); err != nil {
		return nil, StateChanges{}, err
	}
	transfer, err := p.prepareTransfer(&s, names)
	if err != nil {
		return nil, transfer.changes, err
	}
	a := p.allocateAgent()
	a.loadState(p, transfer, &s)
	if a.seed == 0 {
		a.seed = p.takeDefaultSeed()
	}
	a.loadReports(&s)
	a.restoreActivations(s.Activations)
	for _, event := range s.Pending {
		if err := a.Apply(event); err != nil {
			return nil, StateChanges{}, err
		}
	}
	return a, transfer.changes, nil
}

func (p *Policy) checkState(s *state) error {
	switch last := s.Activations.Last; {
	case s.Agent != p.Name():
		return fmt.Errorf("the snapshot is of the agent %s, and the policy is for %s", s.Agent, p.Name())
	case uint64(s.Ticks) > maxCount:
		return fmt.Errorf("the snapshot is damaged: no run reaches tick %d", s.Ticks)
	case uint64(last) >= maxCount, slices.ContainsFunc(s.Activations.Running, func(r savedActivation) bool { return r.Number < 1 || r.Number > last }):
		return fmt.Errorf("the snapshot is damaged: its activations do not count up to %d", last)
	}
	return nil
}

// loadState gives the agent the policy p, and all of s but its events and its activations.
func (a *Agent) loadState(p *Policy, transfer stateTransfer, s *state) {
	a.reset(p, transfer.readings, transfer.objective)
	a.ticks, a.seed = s.Ticks, s.Seed
	a.inbox.nextTick.Store(a.ticks)
	a.restoreLanes(s.Lanes)
	a.memory, _ = p.plan.Load(s.Memory)
	if a.memory != nil {
		a.memory.Resume(s.Progress, a.ticks)
	}
}

func (a *Agent) loadReports(s *state) {
	if len(s.Abstentions)+len(s.Answers)+len(s.Refusals)+len(s.Halted) == 0 {
		return
	}
	batch := a.getBatch()
	for _, reason := range s.Abstentions {
		a.enqueue(Event{Kind: AbstainEvent, Text: reason})
	}
	batch.answers, batch.refusals, batch.halted = s.Answers, s.Refusals, s.Halted
	batch.appliedEvents, batch.appliedAnswers = len(batch.events), len(batch.answers)
}

// SaveOrders returns the standing orders, with those that will act on the next tick. It is safe on any goroutine.
func (a *Agent) SaveOrders() []orders.Saved {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	return a.inbox.latest.Save(a.inbox.nextTick.Load())
}

// NewAgentUnder is NewAgent with saved orders standing. The policy may be a later version of theirs, on the terms of Swap.
func (p *Policy) NewAgentUnder(saved []orders.Saved) (*Agent, error) {
	objective, refusal := p.book.Restore(saved, 0)
	if refusal != nil {
		return nil, refusal
	}
	a := p.NewAgent()
	a.reset(p, a.readings, objective)
	return a, nil
}
