package play

import (
	"context"
	"errors"

	"github.com/bridle/bridle/runtime"
)

// Config describes one game for Run.
type Config struct {
	SessionConfig
	World     World
	TickLimit int
	Orders    []string // given before the first tick
	// AfterTick becomes Game.AfterTick.
	AfterTick func(runtime.Decision)
	// Controller, if set, requests each tick, and the game ends when it returns.
	Controller Controller
	// Drive, if set, is called in place of Game.Run, so that a window can pace the game.
	Drive func(context.Context, *Session, *Game) error
}

// Run plays one game with its recording, memory file and order socket, and closes them. It checks the policy and the orders
// before it creates a file. The game is nil if it could not start.
func Run(ctx context.Context, config Config) (*Game, error) {
	dryRun, err := NewGameWithPolicy(config.World, config.Policy, config.TickLimit)
	if err != nil {
		return nil, err
	}
	if err := giveOrders(dryRun.Submit, config.Orders); err != nil {
		return nil, err
	}
	session, err := OpenSession(config.SessionConfig)
	if err != nil {
		return nil, err
	}
	game, err := startGame(session, config)
	if err != nil {
		return nil, session.Close(err)
	}
	if config.Drive != nil {
		err = config.Drive(ctx, session, game)
	} else {
		err = game.Run(ctx)
	}
	game.Stop()
	if game.controller != nil {
		if controllerErr := game.controller.stop(); err == nil {
			err = controllerErr
		}
	}
	return game, session.Close(err)
}

func startGame(session *Session, config Config) (*Game, error) {
	var agents []*runtime.Agent
	for _, name := range config.World.trackNames(config.Policy) {
		agent, err := session.NewAgent(name)
		if err != nil {
			return nil, err
		}
		agents = append(agents, agent)
	}
	game, err := NewGame(config.World, agents, config.TickLimit)
	if err != nil {
		return nil, err
	}
	game.session, game.AfterTick = session, config.AfterTick
	if config.Controller != nil {
		game.controller = &controllerState{run: config.Controller, agent: agents[0]}
	}
	err = giveOrders(game.Submit, config.Orders)
	if session.writer != nil {
		err = errors.Join(err, game.recordWorld(session.writer))
	}
	if err != nil {
		return nil, err
	}
	session.Listen(game.Submit)
	session.StartAutosave(&game.agentMutex, func() int64 { return game.changeCount })
	return game, nil
}

// RunAgent is Run for one agent whose facts come from the caller: run ticks the agent, and returns once it has stopped.
func RunAgent(config SessionConfig, orderTexts []string, run func(*Session, *runtime.Agent) error) error {
	if _, err := NewAgentWithOrders(config.Policy, orderTexts); err != nil {
		return err
	}
	session, err := OpenSession(config)
	if err != nil {
		return err
	}
	agent, err := session.NewAgent(config.Policy.Name())
	if err == nil {
		err = giveOrders(orderHandlerFor(agent), orderTexts)
	}
	if err == nil {
		session.Listen(orderHandlerFor(agent))
		err = run(session, agent)
	}
	return session.Close(err)
}
