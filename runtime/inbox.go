package runtime

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

// inbox holds what has arrived for the next tick.
type inbox struct {
	sync.Mutex
	// latest is the objective with every order so far. applied leaves out the pending ones, and belongs to the goroutine that ticks.
	latest, applied *orders.Objective
	batch           *eventBatch // nil until something arrives
	// nextTick is the number of the next tick, for other goroutines. It is current only while an order can lapse.
	nextTick atomic.Int64
}

// eventBatch is the events of one tick, and what the tick's decision reports about them.
type eventBatch struct {
	events []Event
	// appliedEvents counts the events that have taken effect, and appliedAnswers the answers that belong to those.
	appliedEvents, appliedAnswers int

	answers    []orders.Answer
	refusals   []refusals.Refusal // of outcomes
	halted     []int64            // the activations that were halted between the ticks
	violations []goals.Violation
}

var (
	emptyBatch eventBatch
	// batchPool lets an outcome allocate nothing, while an agent with no events holds no batch.
	batchPool = sync.Pool{New: func() any { return &eventBatch{} }}
)

// maxPooledEvents keeps the large batches of a crowd's first tick out of the pool.
const maxPooledEvents = 4

func (b *eventBatch) orEmpty() *eventBatch {
	if b == nil {
		return &emptyBatch
	}
	return b
}

// listPending returns the events that have yet to take effect.
func (b *eventBatch) listPending() []Event { return b.orEmpty().events[b.orEmpty().appliedEvents:] }

func (a *Agent) send(event Event) {
	a.inbox.Lock()
	a.enqueue(event)
	a.inbox.Unlock()
}

// getBatch returns the next tick's batch. The inbox must be locked.
func (a *Agent) getBatch() *eventBatch {
	if a.inbox.batch == nil {
		a.inbox.batch, _ = batchPool.Get().(*eventBatch)
	}
	a.hasEvents.Store(true)
	return a.inbox.batch
}

// enqueue adds a pending event. The inbox must be locked.
func (a *Agent) enqueue(event Event) *eventBatch {
	batch := a.getBatch()
	batch.events = append(batch.events, event)
	return batch
}

// applyPendingEvents applies the queued orders and outcomes, and moves them to the current tick's event list.
func (a *Agent) applyPendingEvents() {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	a.drainInbox()
	if previous := a.tickEvents; previous != nil && cap(previous.events) <= maxPooledEvents {
		clear(previous.events)
		*previous = eventBatch{events: previous.events[:0]}
		batchPool.Put(previous)
	}
	a.tickEvents, a.inbox.batch = a.inbox.batch, nil
	current := a.tickEvents.orEmpty()
	a.hasEvents.Store(len(current.events)+len(current.answers)+len(current.refusals)+len(current.halted) > 0)
	a.isAbstention = slices.ContainsFunc(current.events, func(e Event) bool { return e.Kind == AbstainEvent })
}

// applyImmediately runs change between two ticks, and records event for it. Unless change returns an error,
// it must first call drainInbox, so that the events take effect in the order in which they arrived.
func (a *Agent) applyImmediately(event Event, change func() error) error {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	if err := change(); err != nil {
		return err
	}
	a.enqueue(event)
	a.drainInbox()
	return nil
}

// drainInbox puts the pending events in force. The inbox must be locked.
func (a *Agent) drainInbox() {
	batch := a.inbox.batch
	if batch == nil {
		return
	}
	for ; batch.appliedEvents < len(batch.events); batch.appliedEvents++ {
		event := &batch.events[batch.appliedEvents]
		if a.observers != nil && a.observers.recorder != nil {
			a.observers.recorder.Event(*event)
		}
		switch {
		case event.Kind == DoneEvent || event.Kind == FailedEvent:
			a.applyEnding(event, batch)
		case event.Kind == HaltEvent:
			a.applyHalt(event.Activation, batch)
		case event.Kind == ParamEvent:
			a.applyParam(event, batch)
		case event.Kind == SeedEvent:
			a.applySeed(event)
		case event.Kind == OutcomeEvent && a.memory != nil:
			a.memory.Learn(event.Text, a.ticks)
		}
	}
	a.inbox.applied, batch.appliedAnswers = a.inbox.latest, len(batch.answers)
}
