package runtime

import (
	"fmt"
	"strings"

	"github.com/bridle/bridle/orders"
)

// EventKind is what happened between two ticks. Recordings store these numbers.
type EventKind uint8

// The kinds of event, and what their Text and Data hold.
const (
	OrderEvent    EventKind = iota + 1 // the order
	OutcomeEvent                       // the outcome
	DoneEvent                          // the goal, or empty for the main action
	FailedEvent                        // the same
	SwapEvent                          // the policy's file name, and its source
	RememberEvent                      // the run's name, and a memory
	StrikeEvent                        // a learned rule's ID
	AbstainEvent                       // why the tick has no report
	StepEvent                          // the step of a procedure that the tick is part of
	HaltEvent                          // nothing: every activation is halted
	RestartEvent                       // nothing: the host was not running for some time
	ParamEvent                         // a param's name, "=", and its value
	SeedEvent                          // the seed, in hexadecimal
	ShortenEvent                       // a timed order, and the ticks that it had and has left
)

// LastChoice is an Activation, for a DoneEvent or a FailedEvent, that stands for the goal's choice on the last tick, even if that has ended.
const LastChoice = -1

// Event is any input to an agent other than its facts.
type Event struct {
	Kind EventKind `msgpack:"kind"`
	Text string    `msgpack:"text"`
	Data []byte    `msgpack:"data"`

	// Issuer, Override and Owner are those of an order's request.
	Issuer   string `msgpack:"issuer,omitempty"`
	Override bool   `msgpack:"override,omitempty"`
	Owner    string `msgpack:"owner,omitempty"`
	// Activation is the one that an outcome cites, or zero. After a halt or a restart, new activations are numbered from above it.
	Activation int64 `msgpack:"activation,omitempty"`
	// Discard names the history that a swap may drop or restart.
	Discard []string `msgpack:"discard,omitempty"`
	// Parents holds the policies that a swap's policy extends.
	Parents []SourceFile `msgpack:"parents,omitempty"`
	// Release1 marks a swap to a policy that has the meanings of release 1.
	Release1 bool `msgpack:"release1,omitempty"`

	// Once a DoneEvent or a FailedEvent has taken effect, IsRefused is true if it ended nothing. Otherwise
	// EndedGoal is the goal of the command that it ended, or empty for the fallback.
	IsRefused bool   `msgpack:"-"`
	EndedGoal string `msgpack:"-"`
}

// Order gives an order with no issuer, or cancels one. The answer is final, and the order acts on the next tick.
func (a *Agent) Order(text string) orders.Answer { return a.Submit(orders.Request{Text: text}) }

// OrderFrom is Order for a named issuer. It cancels and replaces only that issuer's own orders.
func (a *Agent) OrderFrom(issuer, text string) orders.Answer {
	return a.Submit(orders.Request{Text: text, Issuer: issuer})
}

// Override lets supervisor cancel the orders of owner: text is "cancel PHRASE" or "cancel all". The host decides who is a supervisor.
func (a *Agent) Override(supervisor, owner, text string) orders.Answer {
	return a.Submit(orders.Request{Text: text, Issuer: supervisor, Override: true, Owner: owner})
}

// Submit is the general form of Order, OrderFrom and Override.
func (a *Agent) Submit(request orders.Request) orders.Answer {
	request.Text, request.Issuer, request.Owner = orders.Clip(request.Text), orders.Clip(request.Issuer), orders.Clip(request.Owner)
	a.inbox.Lock()
	defer a.inbox.Unlock()
	var answer orders.Answer
	a.inbox.latest, answer = a.inbox.latest.Apply(request)
	batch := a.enqueue(Event{Kind: OrderEvent, Text: request.Text, Issuer: request.Issuer, Override: request.Override, Owner: request.Owner})
	batch.answers = append(batch.answers, answer)
	return answer
}

// Request is the request of an OrderEvent.
func (e Event) Request() orders.Request {
	return orders.Request{Text: e.Text, Issuer: e.Issuer, Override: e.Override, Owner: e.Owner}
}

// Standing lists the orders in force, with those that will act on the next tick.
func (a *Agent) Standing() []orders.Standing {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	return a.inbox.latest.Standing(a.inbox.nextTick.Load())
}

// Abstain makes the next tick admit nothing, and so take the fallback. It is for a
// host that could not read its sensors at all. The tick's refusal gives the reason.
func (a *Agent) Abstain(reason string) { a.send(Event{Kind: AbstainEvent, Text: orders.Clip(reason)}) }

// InStep notes that the next tick is part of a procedure's step, for those who watch. It changes no decision.
func (a *Agent) InStep(step string) { a.send(Event{Kind: StepEvent, Text: orders.Clip(step)}) }

// Step is the step of a procedure that the tick was part of, or empty.
func (d Decision) Step() (step string) {
	for _, event := range d.Events() {
		if event.Kind == StepEvent {
			step = event.Text
		}
	}
	return step
}

// Outcome is the name with which Agent.Outcome reports the event, or empty.
func (e Event) Outcome() string {
	switch e.Kind {
	case OutcomeEvent:
		return e.Text
	case DoneEvent:
		return strings.TrimSpace(outcomeDone + " " + e.Text)
	case FailedEvent:
		return strings.TrimSpace(outcomeFailed + " " + e.Text)
	default:
		return ""
	}
}

// Apply gives the agent a recorded event, as the call that caused it did.
func (a *Agent) Apply(event Event) error {
	switch event.Kind {
	case OrderEvent:
		a.Submit(event.Request())
	case OutcomeEvent, DoneEvent, FailedEvent, AbstainEvent, StepEvent, HaltEvent, ParamEvent, SeedEvent:
		a.send(event)
	case ShortenEvent:
		a.applyShorten(event)
	case SwapEvent:
		return a.applySwap(event)
	case RememberEvent:
		return a.rememberEncoded(event)
	case StrikeEvent:
		return a.Strike(event.Text)
	case RestartEvent:
		a.Restart(event.Activation)
	default:
		return fmt.Errorf("there is no event of kind %d", event.Kind)
	}
	return nil
}
