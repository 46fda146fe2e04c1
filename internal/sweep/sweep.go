// Package sweep plays many games of DOOM or Wolfenstein 3D, verifies each exit with a second engine, and tabulates the results.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// MaxJobs is the limit on the number of games that run concurrently.
const MaxJobs = 256

// Game holds the configuration of one game and, after Run, its result.
type Game struct {
	startBody func() (body, error)
	newAgent  agentFactory
	tickLimit int
	finished  bool

	// Label names the row of the table that the game counts towards.
	Label string `json:"label"`
	Skill int    `json:"skill"`
	Start int    `json:"start"`

	Outcome fighter.Outcome `json:"outcome"`
	Ticks   int             `json:"ticks"`
	doom.Summary
	// The wall-clock times exclude the ticks that load a map.
	PlayTime    time.Duration `json:"playing_ns"`
	SlowestTick time.Duration `json:"slowest_tick_ns"`
}

// Run plays games, up to jobs at a time, and calls onGameDone after each. It stops at the first error, such as an exit that
// the referee does not confirm. After an error or a cancellation, it still returns the finished games.
func Run(ctx context.Context, games []Game, jobs int, onGameDone func()) (finished []Game, err error) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for i := 0; i < len(games) && groupCtx.Err() == nil; i++ {
		game := &games[i]
		group.Go(func() error {
			if err := game.playAndVerify(groupCtx); err != nil {
				return fmt.Errorf("%s, skill %d, start %d: %w", game.Label, game.Skill, game.Start, err)
			}
			game.finished = true
			onGameDone()
			return nil
		})
	}
	err = group.Wait()
	finished = slices.DeleteFunc(slices.Clone(games), func(game Game) bool { return !game.finished })
	if ctx.Err() != nil && len(finished) < len(games) {
		err = fmt.Errorf("interrupted after %d of %d games", len(finished), len(games))
	}
	return finished, err
}

// playAndVerify runs the game, records its result and timing in g, and has a second engine confirm it.
func (g *Game) playAndVerify(ctx context.Context) error {
	agent, err := g.newAgent()
	if err != nil {
		return err
	}
	body, err := g.startBody()
	if err != nil {
		return err
	}
	defer body.Close()
	pilot, err := fighter.NewPilot(agent, body)
	if err != nil {
		return err
	}
	tickStart, previousLevel := time.Now(), body.currentLevel()
	g.Outcome, g.Ticks, err = pilot.Play(ctx, fighter.PlayOptions{TickLimit: g.tickLimit, AfterTick: func(runtime.Decision, fighter.Result) {
		elapsed := time.Since(tickStart)
		if previousLevel == body.currentLevel() {
			g.PlayTime, g.SlowestTick = g.PlayTime+elapsed, max(g.SlowestTick, elapsed)
		}
		tickStart, previousLevel = tickStart.Add(elapsed), body.currentLevel()
	}})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	g.Summary = body.Summary()
	return body.VerifyWithReferee(ctx)
}
