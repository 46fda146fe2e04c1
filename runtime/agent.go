package runtime

import (
	"errors"
	"sync/atomic"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/orders"
)

// Agent is one decider, with its own facts, orders and memory.
//
// The methods that give orders and outcomes, Abstain and Standing are safe on any goroutine. All else belongs to the one that ticks.
type Agent struct {
	policy    *Policy
	readings  facts.Readings
	objective *orders.Objective // that the last tick decided under
	memory    *memory.Memory    // nil if the policy does not learn
	observers *observers        // nil while nothing is attached

	ticks          int64
	lastActivation int64
	seed           uint64 // of its random draws; zero until it has one

	hasEvents    atomic.Bool // an event is pending, or the last tick had one
	isAbstention bool        // of the last tick

	lanes      []lane
	tickEvents *eventBatch // those of the last tick
	inbox      inbox
}

// observers is what an agent tells of its decisions.
type observers struct {
	recorder Recorder
	driver   *actuators.Driver
	haltErr  error // from halts between two ticks, for the next to return

	annotations *annotationState // nil until the host gives a time or a shape
}

// NewAgent makes an agent that knows no facts, has no orders and remembers nothing.
// Under a policy that draws at random, each agent gets another seed, by the order in which they are made.
func (p *Policy) NewAgent() *Agent {
	a := p.newUnseededAgent()
	a.seed = p.takeDefaultSeed()
	return a
}

func (p *Policy) newUnseededAgent() *Agent {
	a := p.allocateAgent()
	a.reset(p, p.schema.NewReadings(), p.book.EmptyObjective())
	if p.plan != nil {
		a.memory = p.plan.NewMemory()
	}
	return a
}

// allocateAgent puts an agent that has one lane beside that lane in memory.
func (p *Policy) allocateAgent() *Agent {
	if len(p.laneGoals) > 1 {
		return &Agent{}
	}
	combined := &struct {
		agent Agent
		lanes [1]lane
	}{}
	combined.agent.lanes = combined.lanes[:]
	return &combined.agent
}

// reset gives the agent a policy, with idle lanes.
func (a *Agent) reset(p *Policy, readings facts.Readings, objective *orders.Objective) {
	a.policy, a.readings, a.objective = p, readings, objective
	a.inbox.applied, a.inbox.latest = objective, objective
	if len(a.lanes) != len(p.laneGoals) {
		a.lanes = make([]lane, len(p.laneGoals))
	}
	clear(a.lanes)
}

func (a *Agent) getObservers() *observers {
	if a.observers == nil {
		a.observers = &observers{}
	}
	return a.observers
}

// Policy is the policy that the agent now runs.
func (a *Agent) Policy() *Policy { return a.policy }

// Ticks is the number of ticks so far, which is also the number of the next.
func (a *Agent) Ticks() int64 { return a.ticks }

// Readings is the agent's readings for the next tick. It is for code that feeds
// facts from a format of its own; handles and bindings are easier.
func (a *Agent) Readings() *facts.Readings { return &a.readings }

func (a *Agent) lastAdmissible() goals.Admissible {
	return a.policy.rules.LastAdmitted(a.readings.LastReport(a.isAbstention))
}

// Attach sends the agent's commands to an actuator, from the next tick on.
// It first calls Halt. If that panics, the next Tick says so.
func (a *Agent) Attach(actuator actuators.Actuator) {
	o := a.getObservers()
	o.haltErr, o.driver = errors.Join(o.haltErr, a.Halt()), nil
	if actuator != nil {
		o.driver = actuators.NewDriver(actuator, len(a.lanes), a.policy.maxArgs)
	}
}

// Halt ends the running activations, and leaves the actuator stopped: it halts its commands, and then gives it the
// fallback. Call it when the agent stops ticking. The error is an *actuators.Panic.
func (a *Agent) Halt() error {
	if a.observers == nil || a.observers.driver == nil {
		a.haltActivations(0)
		return nil
	}
	return a.observers.driver.Stop(a.haltForFallback())
}

// haltActivations ends the running activations before the next tick, which numbers its own from above reserved.
func (a *Agent) haltActivations(reserved int64) {
	if a.ticks > 0 {
		a.send(Event{Kind: HaltEvent, Activation: reserved})
	}
}

// haltForFallback ends the running activations, and returns a fallback command that is started outside any tick.
func (a *Agent) haltForFallback() actuators.Command {
	fallback := a.policy.Fallback()
	fallback.Activation = a.lastActivation + 1
	a.haltActivations(fallback.Activation)
	return fallback
}

// A Recorder is told all that an agent needs to run the same way again.
type Recorder interface {
	// Event is called for each event, as it takes effect before a tick.
	Event(Event)
	// Readings is called before each tick, after its events.
	Readings(*facts.Readings)
	// Tick is called after each decision, when the agent is ready for the next. Its error reaches the host.
	Tick(Decision) error
}

// ErrRecorded is the error of giving an agent a second recorder.
var ErrRecorded = errors.New("the agent is already being recorded")

// Record hands the agent's run to a recorder, from the state that Checkpoint now returns.
// Nil stops that, after telling the recorder of the events that are still pending.
func (a *Agent) Record(recorder Recorder) error {
	o := a.getObservers()
	if o.recorder != nil && recorder != nil {
		return ErrRecorded
	}
	a.inbox.Lock()
	defer a.inbox.Unlock()
	if o.recorder != nil {
		for _, event := range a.inbox.batch.listPending() {
			o.recorder.Event(event)
		}
	}
	o.recorder = recorder
	return nil
}
