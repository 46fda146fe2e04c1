package fighter

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/runtime"
)

//go:embed fighter.bridle
var policySource string

// Policy loads the built-in policy, fighter.bridle.
func Policy() *runtime.Policy { return runtime.Must(runtime.Load("fighter.bridle", policySource)) }

// The actions that are not moves, and the outcome of taking damage.
const (
	fireAction  = "fire"
	wieldAction = "wield"
	wieldParam  = "weapon"
	hurtOutcome = "hurt"
)

var moves = []Move{Wait, Stand, Brake, Fetch, Sidestep, BackAway, Strafe, TakeCover, CloseIn, Track, Advance}

// CheckPolicy returns an error for each fact or action of policy that a Body does not provide.
func CheckPolicy(policy *runtime.Policy) error {
	_, err := runtime.Bind[Senses](policy)
	if err != nil {
		return fmt.Errorf("%s has facts that a fighter cannot sense; sim/fighter/fighter.bridle declares those that it can:\n%w", policy.File(), err)
	}
	for _, action := range policy.Program().Actions {
		isWield := action.Name == wieldAction && len(action.Params) == 1 && action.Params[0].Name == wieldParam && action.Params[0].Type.Enum != nil
		if !isWield && action.Name != fireAction && !slices.Contains(moves, Move(action.Name)) {
			err = errors.Join(err, fmt.Errorf("%s:%d: a fighter cannot %s; it can fire, wield(weapon: Weapon), and %v", policy.File(), action.Span.Line, action.Name, moves))
		}
	}
	return err
}

// Pilot connects an agent to a Body.
type Pilot struct {
	Agent *runtime.Agent
	Body  Body
	// GoalTicks counts the ticks on which each goal was the main goal.
	GoalTicks map[string]int

	binding runtime.Binding[Senses]
	senses  Senses
}

// NewPilot fails if the agent's policy does not pass CheckPolicy.
func NewPilot(agent *runtime.Agent, body Body) (*Pilot, error) {
	if err := CheckPolicy(agent.Policy()); err != nil {
		return nil, err
	}
	return &Pilot{Agent: agent, Body: body, GoalTicks: map[string]int{}, binding: runtime.Must(runtime.Bind[Senses](agent.Policy()))}, nil
}

// Step senses, decides and acts for one tick.
func (p *Pilot) Step() (runtime.Decision, Result, error) {
	p.Body.Sense(&p.senses)
	p.binding.Set(p.Agent, &p.senses)
	decision, err := p.Agent.Tick()
	if err != nil {
		return decision, Result{}, err
	}
	if goal := decision.Goal(); goal != "" {
		p.GoalTicks[goal]++
	}
	result, err := p.Body.Act(DecodeIntent(decision))
	switch {
	case result.Arrived:
		p.Agent.Outcome("done")
	case result.Blocked:
		p.Agent.Outcome("failed")
	}
	if result.Hurt {
		p.Agent.Outcome(hurtOutcome)
	}
	if result.Outcome != "" {
		p.Agent.Outcome(string(result.Outcome))
	}
	return decision, result, err
}

// DecodeIntent converts the commands of decision to an Intent.
func DecodeIntent(decision runtime.Decision) Intent {
	intent := Intent{Move: Wait}
	intent.addCommand(decision.Command())
	for command := range decision.Alongside() {
		intent.addCommand(command)
	}
	return intent
}

func (i *Intent) addCommand(command actuators.Command) {
	switch command.Action {
	case fireAction:
		i.Fire, i.Target = true, int(command.Object)
	case wieldAction:
		i.Wield = Weapon(command.Enum(wieldParam))
	default:
		i.Move, i.Object = Move(command.Action), int(command.Object)
	}
}

// PlayOptions configures Pilot.Play.
type PlayOptions struct {
	TickLimit int // the game times out after this many ticks
	// AfterTick, if set, is called after each tick.
	AfterTick func(runtime.Decision, Result)
}

// Play steps until the game ends, times out or is cancelled.
func (p *Pilot) Play(ctx context.Context, options PlayOptions) (outcome Outcome, tickCount int, err error) {
	for tickCount < options.TickLimit {
		if ctx.Err() != nil {
			return Stopped, tickCount, nil //nolint:nilerr // an interrupt is one way for a game to end
		}
		decision, result, err := p.Step()
		tickCount++
		if err != nil {
			return Stopped, tickCount, err
		}
		if options.AfterTick != nil {
			options.AfterTick(decision, result)
		}
		if result.Outcome != "" {
			return result.Outcome, tickCount, nil
		}
	}
	return Timeout, tickCount, nil
}
