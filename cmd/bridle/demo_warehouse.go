package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
)

type warehouseSummary struct {
	Outcome fighter.Outcome `json:"outcome"`
	Ticks   int             `json:"ticks"`
	Seed    uint64          `json:"seed"`
	warehouse.Summary
	Goals map[string]int `json:"goals"` // ticks, summed over the robots
}

func (f *demoFlags) playWarehouse(ctx context.Context) error {
	policy, err := f.selectPolicy(warehouse.Policy, warehouse.CheckPolicy)
	if err != nil {
		return err
	}
	return f.playAndPrint(ctx, policy, []string{f.mapFile}, func(ctx context.Context, config play.Config) (gameReport, error) {
		world, err := f.newWarehouse()
		if err != nil {
			return gameReport{}, err
		}
		config.World, config.TickLimit = play.NewWarehouseWorld(world), int(f.tickLimit)
		if !f.json && !f.hasConsole {
			config.AfterTick = func(runtime.Decision) { f.printWarehouseEvents(world) }
		}
		if f.hasConsole {
			config.Drive = func(ctx context.Context, session *play.Session, game *play.Game) error {
				return f.driveWithConsole(ctx, session, game, world)
			}
		}
		game, err := play.Run(ctx, config)
		if err != nil {
			return gameReport{}, err
		}
		summary := warehouseSummary{game.Outcome, game.TickCount, f.seed, world.Summary(), game.GoalTicks}
		return gameReport{game, summary, summary.formatText(policy)}, nil
	})
}

func (f *demoFlags) newWarehouse() (world *warehouse.World, err error) {
	if f.robotCount < 1 {
		return nil, usagef("--robots must be at least 1")
	}
	config := warehouse.Config{Robots: f.robotCount, Seed: f.seed, Hazard: warehouse.Zone(f.hazard)}
	if f.mapFile != "" {
		config.Map, err = readMap(f.mapFile)
		if err != nil {
			return nil, err
		}
	}
	world, err = warehouse.New(config)
	if err != nil {
		return nil, usageError{err}
	}
	return world, nil
}

func readMap(path string) (*grid.Grid, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	floor, err := grid.ReadMap(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return floor, errors.Join(err, file.Close())
}

// printWarehouseEvents prints each event except lifts and deliveries, and the delivery count after each tenth of the run.
func (f *demoFlags) printWarehouseEvents(world *warehouse.World) {
	for _, event := range world.Events {
		if event.Kind != warehouse.Lifted && event.Kind != warehouse.Delivered {
			fmt.Fprintf(os.Stderr, "tick %5d  %s\n", world.Tick-1, event)
		}
	}
	if uint(world.Tick)%max(f.tickLimit/10, 1) == 0 {
		fmt.Fprintf(os.Stderr, "tick %5d  %s delivered\n", world.Tick-1, formatCount(world.Summary().Deliveries, "parcel"))
	}
}

func (s *warehouseSummary) formatText(policy *runtime.Policy) string {
	var text textBuilder
	text.addLinef("Warehouse, seed %d: %s delivered %s in %s, with %s.", s.Seed,
		formatCount(s.Robots, "robot"), formatCount(s.Deliveries, "parcel"), formatCount(s.Ticks, "tick"), formatCount(s.Collisions, "collision"))
	text.addLinef("Dropped parcels: %d. Flat batteries: %d. Longest trip: %s.", s.Drops, s.FlatBatteries, formatCount(s.LongestTrip, "tick"))
	text.addGoalTicks(policy, s.Goals)
	return text.String()
}
