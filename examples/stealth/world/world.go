// Package world simulates the stealth game: the level, bodies, perception and the effects of commands. It draws nothing
// and decides nothing. Every choice and every timer of a guard or an ally is in a policy.
package world

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bridle/bridle/actuators"
)

// The physics runs StepsPerSecond times a second, and the agents tick once in StepsPerTick steps.
const (
	StepsPerSecond = 60
	StepsPerTick   = 6
	TickPeriod     = time.Second * StepsPerTick / StepsPerSecond
)

const pickupDistance = 0.8

// Result is the state of the mission.
type Result string

// The results.
const (
	InProgress Result = "in progress"
	Escaped    Result = "escaped"
	Killed     Result = "killed"
)

// Options configures a World.
type Options struct {
	Seed uint64
	// IsAutoplay gives the player an agent, and ignores Input.
	IsAutoplay bool
}

// Input is the player's control for one step.
type Input struct {
	Direction, Cursor               Vector
	IsRunning, IsFiring, IsThrowing bool
}

// World is one mission.
type World struct {
	// Units holds Guards and then Intruders, which holds Player and then Allies.
	Units, Guards, Intruders, Allies []*Unit
	Player                           *Unit

	Sounds      []Sound
	Projectiles []Projectile
	// Marker is the cell that the squad's orders refer to.
	Marker    Cell
	HasPlans  bool
	Result    Result
	StepCount int

	policies *Policies
	paths    pathfinder
	rng      *rand.Rand
}

// New returns a mission at its start.
func New(policies *Policies, options Options) (*World, error) {
	w := &World{Marker: playerStart, Result: InProgress, policies: policies, paths: pathfinder{}, rng: rand.New(rand.NewPCG(options.Seed, 0))}
	for _, route := range guardRoutes {
		guard := w.addUnit(route.role, route.start)
		guard.Heading = w.rng.Float64() * 2 * math.Pi
		guard.Params = map[string]int{"start_x": route.start.X, "start_y": route.start.Y, "end_x": route.end.X, "end_y": route.end.Y}
		if route.role == Captain {
			guard.Params["siren_x"], guard.Params["siren_y"] = SirenCell.X, SirenCell.Y
		}
	}
	w.Player = w.addUnit(Raider, playerStart)
	for _, start := range allyStarts {
		w.addUnit(Ally, start)
	}
	w.Guards, w.Intruders = w.Units[:len(guardRoutes)], w.Units[len(guardRoutes):]
	w.Allies = w.Intruders[1:]
	for _, u := range w.Units {
		if u == w.Player && !options.IsAutoplay {
			continue
		}
		if err := w.attachAgent(u, options.Seed); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *World) addUnit(role Role, start Cell) *Unit {
	u := &Unit{ID: len(w.Units) + 1, Role: role, Position: start.Centre(), Health: MaxHealth}
	w.Units = append(w.Units, u)
	return u
}

func (w *World) attachAgent(u *Unit, seed uint64) error {
	u.Agent = w.policies.byRole[u.Role].NewAgent()
	u.Agent.SetSeed(seed, u.Name())
	u.Agent.Attach(actuators.Func(func(command actuators.Command) actuators.Status { return w.execute(u, command) }))
	for _, name := range slices.Sorted(maps.Keys(u.Params)) {
		if err := u.Agent.SetParam(name, u.Params[name]); err != nil {
			return err
		}
	}
	return nil
}

// OrderSquad gives text as an order to each ally. It returns the first refusal.
func (w *World) OrderSquad(text string) (err error) {
	for _, ally := range w.Allies {
		if refusal := ally.Agent.Order(text).Err(); err == nil {
			err = refusal
		}
	}
	return err
}

// GetObjective returns the cell that the player must reach next.
func (w *World) GetObjective() Cell {
	if w.HasPlans {
		return ExitCell
	}
	return PlansCell
}

// Step advances the world by 1/StepsPerSecond of a second. The world goes on after the mission has a Result.
func (w *World) Step(input Input) (err error) {
	for _, u := range w.Units {
		switch {
		case !u.IsAlive():
		case u.Agent == nil:
			w.applyInput(input)
		default:
			if w.StepCount%StepsPerTick == 0 {
				err = errors.Join(err, w.tickAgent(u))
			}
			w.applyMotion(u)
		}
	}
	w.separateUnits()
	w.advanceProjectiles()
	w.advanceSounds()
	w.updateResult()
	w.StepCount++
	return err
}

func (w *World) tickAgent(u *Unit) (err error) {
	if u.Role.IsGuard() {
		w.updateGuardFacts(u)
		w.policies.guardBindings[u.Role].Set(u.Agent, &u.Facts)
	} else {
		w.policies.allyBindings[u.Role].Set(u.Agent, w.buildAllyFacts(u))
	}
	if u.Agent.IsDrawing() {
		err = u.Agent.Draw(w.buildDebugShapes(u)...)
	}
	decision, tickErr := u.Agent.Tick()
	u.Goal = decision.Goal()
	if u.Role.IsGuard() {
		u.Suspicion, u.IsAlarmed = decision.Int("suspicion"), decision.Bool("alarmed")
	}
	return errors.Join(err, tickErr)
}

func (w *World) applyInput(input Input) {
	speed := SneakSpeed
	if input.IsRunning {
		speed = RunSpeed
	}
	w.walk(w.Player, input.Direction, speed)
	if input.IsFiring {
		w.fireBullet(w.Player, input.Cursor)
	}
	if input.IsThrowing {
		w.throwStone(w.Player, input.Cursor)
	}
}

func (w *World) updateResult() {
	switch {
	case w.Result != InProgress:
	case !w.Player.IsAlive():
		w.Result = Killed
	case w.Player.Position.DistanceTo(w.GetObjective().Centre()) > pickupDistance:
	case w.HasPlans:
		w.Result = Escaped
	default:
		w.HasPlans = true
	}
}

// ListAgentUnits returns the units that have an agent.
func (w *World) ListAgentUnits() []*Unit {
	return slices.DeleteFunc(slices.Clone(w.Units), func(u *Unit) bool { return u.Agent == nil })
}
