package warehouse

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

//go:embed warehouse.bridle
var policySource string

// Policy loads the built-in policy, warehouse.bridle.
func Policy() *runtime.Policy { return runtime.Must(runtime.Load("warehouse.bridle", policySource)) }

// CheckPolicy returns an error for each fact or action of policy that a robot does not provide.
func CheckPolicy(policy *runtime.Policy) error {
	_, err := runtime.Bind[Senses](policy)
	for _, action := range policy.Program().Actions {
		if actionErr := checkAction(action); actionErr != nil {
			err = errors.Join(err, fmt.Errorf("%s:%d: %w", policy.File(), action.Span.Line, actionErr))
		}
	}
	return err
}

func checkAction(action *core.Action) error {
	if !slices.Contains(actions, Action(action.Name)) {
		return fmt.Errorf("a robot has no action %s, only %v", action.Name, actions)
	}
	speed, way := core.Find(action.Params, "speed"), core.Find(action.Params, "way")
	if speed == nil && Action(action.Name).isMovement() || speed != nil && speed.Type.Kind != core.Number {
		return fmt.Errorf("%s needs the argument speed, a number of metres a second", action.Name)
	}
	if way != nil && way.Type.Kind != core.Member {
		return fmt.Errorf("%s.way must be of an enum such as { shortest, ring }", action.Name)
	}
	return nil
}

// Fleet connects one agent to each robot of a world. It has no state of its own: to continue from a snapshot, create a fleet
// of the restored world and agents. A policy that is swapped in must pass CheckPolicy.
type Fleet struct {
	World  *World
	Agents []*runtime.Agent

	binding runtime.Binding[Senses]
	senses  Senses
	intents []Intent
}

// NewFleet takes one agent for each robot. It fails if a policy does not pass CheckPolicy.
func NewFleet(world *World, agents []*runtime.Agent) (*Fleet, error) {
	if len(agents) != len(world.Robots) {
		return nil, fmt.Errorf("%d agents for %d robots", len(agents), len(world.Robots))
	}
	for i, agent := range agents {
		if i == 0 || agent.Policy() != agents[i-1].Policy() {
			if err := CheckPolicy(agent.Policy()); err != nil {
				return nil, err
			}
		}
	}
	binding := runtime.Must(runtime.Bind[Senses](agents[0].Policy()))
	return &Fleet{World: world, Agents: agents, binding: binding, intents: make([]Intent, len(agents))}, nil
}

// NewAgents returns a new agent for each robot.
func (w *World) NewAgents(policy *runtime.Policy) []*runtime.Agent {
	agents := make([]*runtime.Agent, len(w.Robots))
	for i := range agents {
		agents[i] = policy.NewAgent()
	}
	return agents
}

// Step ticks every agent, then steps the world. If onDecision is not nil, it is called with each decision.
func (f *Fleet) Step(onDecision func(robot int, decision runtime.Decision)) error {
	for _, event := range f.World.Events {
		if event.Kind == Dropped || event.Kind == Collided {
			f.Agents[event.Robot].Outcome(string(event.Kind))
		}
	}
	for robot, agent := range f.Agents {
		avoid := findForbiddenZones(agent.Standing())
		f.World.Sense(robot, avoid, &f.senses)
		f.binding.Set(agent, &f.senses)
		decision, err := agent.Tick()
		if err != nil {
			return fmt.Errorf("%s: %w", RobotName(robot), err)
		}
		f.intents[robot] = decodeIntent(decision.Command(), avoid)
		if onDecision != nil {
			onDecision(robot, decision)
		}
	}
	return f.World.Step(f.intents)
}

// Intents returns each robot's intent of the last step. The next step overwrites the slice.
func (f *Fleet) Intents() []Intent { return f.intents }

// findForbiddenZones returns the zones that are arguments of standing orders that forbid driving.
func findForbiddenZones(standing []orders.Standing) (zones Zones) {
	for _, order := range standing {
		if forbidden := order.Forbids(); slices.Contains(forbidden, string(Drive)) || slices.Contains(forbidden, "motion") {
			for _, argument := range order.Holes() {
				zones = zones.With(Zone(argument.Value))
			}
		}
	}
	return zones
}

func decodeIntent(command actuators.Command, avoid Zones) Intent {
	intent := Intent{Action: Action(command.Action), Place: None, Avoid: avoid}
	if command.List != nil {
		intent.Place = int(command.Object)
	}
	if command.Has("speed") {
		intent.Speed = int(min(command.Fixed("speed", 2), TopSpeed))
	}
	intent.Ring = command.Has("way") && command.Enum("way") == "ring"
	return intent
}

var robotAddressPattern = regexp.MustCompile(`(?i)^\s*robot\s*(\d+)\s*[:,]\s*`)

// Order gives an order to every robot, or to one if text has a prefix such as "robot 3:". The answer is refused if any robot
// refuses, except that a cancellation is accepted if any robot had the order. The error is for a robot number out of range.
func (f *Fleet) Order(text string) (orders.Answer, error) {
	return f.Submit(orders.Request{Text: text})
}

// Submit is Order for a request, which may have an issuer or be an override.
func (f *Fleet) Submit(request orders.Request) (orders.Answer, error) {
	agents, text := f.Agents, request.Text
	if match := robotAddressPattern.FindStringSubmatch(text); match != nil {
		number, err := strconv.Atoi(match[1])
		if err != nil || number < 1 || number > len(agents) {
			return orders.Answer{}, fmt.Errorf("there is no robot %.20s: they are numbered from 1 to %d", match[1], len(agents))
		}
		agents, request.Text = agents[number-1:number], text[len(match[0]):]
	}
	var accepted, refused orders.Answer
	refusedCount := 0
	for _, agent := range agents {
		if answer := agent.Submit(request); answer.Status == orders.Accepted {
			accepted = answer
		} else {
			refused = answer
			refusedCount++
		}
	}
	answer, words := refused, core.Words(request.Text)
	switch {
	case refusedCount == len(agents):
	case refusedCount == 0 || words[0] == core.Cancel:
		answer = accepted
	default:
		refusal := *refused.Refusal
		refusal.Detail = fmt.Sprintf("%d of %d robots refused it, and it stands for the others: %s", refusedCount, len(agents), refusal.Detail)
		answer.Refusal = &refusal
	}
	answer.Text = orders.Clip(text)
	return answer, nil
}
