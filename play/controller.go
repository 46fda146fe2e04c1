package play

import (
	"context"

	"github.com/bridle/bridle/runtime"
)

// Controller is a program, such as a procedure, that directs the only agent of a game. Each call of tick runs one tick and
// returns its decision, or context.Canceled once the game has stopped. The game does not run between two calls.
type Controller func(agent *runtime.Agent, tick func(context.Context) (runtime.Decision, error)) error

// controllerState runs a Controller on its own goroutine, in alternation with the game.
type controllerState struct {
	run       Controller
	agent     *runtime.Agent
	requests  chan struct{}         // nil before the start, and closed when run returns
	decisions chan runtime.Decision // closed when the game stops
	err       error
}

// waitForTickRequest passes the previous tick's decision to the controller, and reports whether it requests another tick.
func (c *controllerState) waitForTickRequest(previous runtime.Decision) bool {
	if c.requests == nil {
		c.requests, c.decisions = make(chan struct{}), make(chan runtime.Decision)
		go func() {
			defer close(c.requests)
			c.err = c.run(c.agent, c.requestTick)
		}()
	} else {
		c.decisions <- previous
	}
	_, isRequested := <-c.requests
	return isRequested
}

func (c *controllerState) requestTick(context.Context) (runtime.Decision, error) {
	c.requests <- struct{}{}
	decision, ok := <-c.decisions
	if !ok {
		return decision, context.Canceled
	}
	return decision, nil
}

// stop fails all further tick requests, and returns the controller's result.
func (c *controllerState) stop() error {
	if c.requests == nil {
		return context.Canceled
	}
	close(c.decisions)
	for range c.requests { //nolint:revive // drains the requests until the controller returns
	}
	return c.err
}
