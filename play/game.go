// Package play runs agents in a world: the arena, the warehouse, DOOM or Wolfenstein 3D. It has the one tick loop, and
// the orders, recording, memory file, attempts, policy swaps and branches around it. It draws nothing and prints nothing.
package play

import (
	"context"
	"image"
	"math"
	"sync"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// NoTickLimit is the tick limit of a game that only its world or its caller ends.
const NoTickLimit = math.MaxInt

// World connects agents to a simulator or a game engine.
type World interface {
	// checkPolicy returns an error if policy needs a fact or an action that the world lacks.
	checkPolicy(policy *runtime.Policy) error
	// trackNames returns the name of each agent's track in a recording.
	trackNames(policy *runtime.Policy) []string
	// attach makes agents drive the world, in place of any earlier agents.
	attach(agents []*runtime.Agent) error
	// orderHandler returns the handler of orders to the attached agents. Any goroutine may call it.
	orderHandler() OrderHandler
	// step runs one tick, and calls onDecision for each agent. The outcome is empty while the game continues.
	step(onDecision func(runtime.Decision)) (fighter.Outcome, error)
	// recordScenes writes the first scene, and returns the function to call after each step.
	recordScenes(writer *replays.Writer) (recordStep func() error, err error)
}

// engineWorld is a World whose engine renders its own picture.
type engineWorld interface {
	renderPicture() (*image.Paletted, error)
}

// Game is a set of agents in a world. Apart from Order, its methods must be called from one goroutine at a time.
type Game struct {
	Agents     []*runtime.Agent // in track order
	TrackNames []string
	// AfterTick, if set, is called after each tick with the last agent's decision.
	AfterTick func(runtime.Decision)

	Outcome   fighter.Outcome // empty while the game runs
	TickCount int
	GoalTicks map[string]int // the ticks on which each goal was the main goal, summed over the agents

	world        World
	tickLimit    int
	lastDecision runtime.Decision
	controller   *controllerState // nil unless a Controller requests the ticks
	session      *Session         // nil if the game has no files
	writer       *replays.Writer  // nil if the game is not recorded
	recordStep   func() error

	// agentMutex is held while the agents change, which excludes the session's autosave.
	agentMutex  sync.Mutex
	changeCount int64
}

// NewGame attaches agents to world. The game times out after tickLimit ticks.
func NewGame(world World, agents []*runtime.Agent, tickLimit int) (*Game, error) {
	if err := world.attach(agents); err != nil {
		return nil, err
	}
	g := &Game{Agents: agents, TrackNames: world.trackNames(agents[0].Policy()), GoalTicks: map[string]int{}, world: world, tickLimit: tickLimit}
	if tickLimit <= 0 {
		g.Outcome = fighter.Timeout
	}
	return g, nil
}

// NewGameWithPolicy is NewGame with new agents of policy.
func NewGameWithPolicy(world World, policy *runtime.Policy, tickLimit int) (*Game, error) {
	agents := make([]*runtime.Agent, len(world.trackNames(policy)))
	for i := range agents {
		agents[i] = policy.NewAgent()
	}
	return NewGame(world, agents, tickLimit)
}

// Record adds the agents and the world to writer, from the next tick on.
func (g *Game) Record(writer *replays.Writer) error {
	for i, agent := range g.Agents {
		if err := writer.Record(g.TrackNames[i], agent); err != nil {
			return err
		}
	}
	return g.recordWorld(writer)
}

func (g *Game) recordWorld(writer *replays.Writer) (err error) {
	g.writer = writer
	g.recordStep, err = g.world.recordScenes(writer)
	return err
}

// IsOver reports whether the game has an outcome.
func (g *Game) IsOver() bool { return g.Outcome != "" }

// Run steps the game until it is over or ctx is done.
func (g *Game) Run(ctx context.Context) error {
	for !g.IsOver() && ctx.Err() == nil {
		if err := g.Step(); err != nil {
			return err
		}
	}
	g.Stop()
	return nil
}

// Stop ends a running game with the outcome fighter.Stopped.
func (g *Game) Stop() {
	if !g.IsOver() {
		g.Outcome = fighter.Stopped
	}
}

// Step runs one tick of a game that is not over. An error stops the game.
func (g *Game) Step() error {
	if g.controller != nil && !g.controller.waitForTickRequest(g.lastDecision) {
		g.Stop()
		return nil
	}
	var outcome fighter.Outcome
	err := g.changeAgents(func() (err error) {
		outcome, err = g.world.step(g.countDecision)
		return err
	})
	g.TickCount++
	if err == nil && g.recordStep != nil {
		err = g.recordStep()
	}
	if err != nil {
		g.Stop()
		return err
	}
	g.Outcome = outcome
	if outcome == "" && g.TickCount >= g.tickLimit {
		g.Outcome = fighter.Timeout
	}
	if g.AfterTick != nil {
		g.AfterTick(g.lastDecision)
	}
	return nil
}

func (g *Game) countDecision(decision runtime.Decision) {
	g.lastDecision = decision
	if goal := decision.Goal(); goal != "" {
		g.GoalTicks[goal]++
	}
}

// changeAgents calls change with agentMutex held, and marks the agents' memories as unsaved.
func (g *Game) changeAgents(change func() error) error {
	g.agentMutex.Lock()
	defer g.agentMutex.Unlock()
	g.changeCount++
	return change()
}

// Order gives an order to every agent, or to the robot that text addresses. The error is for an unknown robot.
// Any goroutine may call it.
func (g *Game) Order(text string) (orders.Answer, error) { return g.Submit(orders.Request{Text: text}) }

// Submit is Order for a request, which may have an issuer or be an override.
func (g *Game) Submit(request orders.Request) (orders.Answer, error) {
	return g.world.orderHandler()(request)
}

// StrikeRule removes the learned rule ruleID from the agent of track.
func (g *Game) StrikeRule(track int, ruleID string) error {
	return g.changeAgents(func() error { return g.Agents[track].Strike(ruleID) })
}

// RenderPicture returns the engine's current picture. It returns nil for a built-in world, and after an engine failure,
// which the next Step reports.
func (g *Game) RenderPicture() image.Image {
	if engine, ok := g.world.(engineWorld); ok {
		if picture, err := engine.renderPicture(); err == nil {
			return picture
		}
	}
	return nil
}
