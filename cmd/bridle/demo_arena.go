package main

import (
	"context"
	"fmt"
	"os"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
)

type arenaSummary struct {
	Outcome fighter.Outcome `json:"outcome"`
	Ticks   int             `json:"ticks"`
	Seed    uint64          `json:"seed"`
	arena.Summary
	Goals map[string]int `json:"goals"`
}

func (f *demoFlags) playArena(ctx context.Context) error {
	policy, err := f.selectPolicy(fighter.Policy, fighter.CheckPolicy)
	if err != nil {
		return err
	}
	name, inputs := "Arena", []string(nil)
	var plan *floor.Floor
	if f.mapFile != "" {
		data, err := floor.Open(f.mapFile)
		if err != nil {
			return err
		}
		plan, err = data.ReadFloor(f.floor)
		if err != nil {
			return wrapFloorError(err)
		}
		name, inputs = fmt.Sprintf("Floor %d in the arena", f.floor), data.ListFiles()
	}
	return f.playAndPrint(ctx, policy, inputs, func(ctx context.Context, config play.Config) (gameReport, error) {
		level, err := f.newArenaLevel(plan)
		if err != nil {
			return gameReport{}, err
		}
		config.World, config.TickLimit = play.NewArenaWorld(level), int(f.tickLimit)
		if !f.json {
			config.AfterTick = func(decision runtime.Decision) { printArenaEvents(level, decision) }
		}
		game, err := play.Run(ctx, config)
		if err != nil {
			return gameReport{}, err
		}
		summary := arenaSummary{game.Outcome, game.TickCount, f.seed, level.Summary(), game.GoalTicks}
		var text textBuilder
		text.addLinef("%s, seed %d: %s after %s, with %d health and %d of %d enemies killed.",
			name, f.seed, summary.Outcome, formatCount(summary.Ticks, "tick"), summary.Health, summary.Kills, summary.Enemies)
		text.addGoalTicks(policy, summary.Goals)
		return gameReport{game, summary, text.String()}, nil
	})
}

// newArenaLevel converts plan to an arena level, or generates one if plan is nil.
func (f *demoFlags) newArenaLevel(plan *floor.Floor) (*arena.World, error) {
	if plan == nil {
		return arena.New(f.seed), nil
	}
	return plan.BuildArena(f.seed)
}

func printArenaEvents(level *arena.World, decision runtime.Decision) {
	for _, event := range level.Events {
		fmt.Fprintf(os.Stderr, "tick %5d  %-8s  %s\n", decision.Tick(), decision.Goal(), event)
	}
}
