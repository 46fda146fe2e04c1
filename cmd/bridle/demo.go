package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/warehouse"
)

// The defaults of --ticks.
const (
	defaultArenaTicks     = 10 * 60 * fighter.TicksPerSecond
	defaultWarehouseTicks = 20 * 60 * warehouse.TicksPerSecond
)

type demoFlags struct {
	worldFlags
	world     string
	tickLimit uint

	mapFile    string
	floor      int
	robotCount int
	hazard     string

	hasConsole     bool
	console        consoleServerFlags
	stateDirectory string // of the console
}

func demoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the built-in simulator",
		Example: `  bridle demo --seed 7 --order "don't fire" --record run.replay
  bridle demo --world warehouse --robots 20 --order "keep under 1" --order "robot 3: halt"
  bridle demo --world warehouse --console`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.world, "world", "", "the `WORLD`: arena or warehouse (default arena, unless a flag is the warehouse's)")
	flags.Uint64Var(&f.seed, "seed", 1, "generate the world from the random seed `N`")
	flags.UintVar(&f.tickLimit, "ticks", 0, fmt.Sprintf("stop after `N` ticks (default %d in the arena, %d in the warehouse)", defaultArenaTicks, defaultWarehouseTicks))
	flags.StringVar(&f.mapFile, "map", "", "a Moving AI map for the warehouse, or Wolfenstein 3D's gamemaps `FILE` or its directory for the arena")
	flags.IntVar(&f.floor, "floor", 1, "arena: play floor `N` of Wolfenstein 3D's --map")
	flags.IntVar(&f.robotCount, "robots", warehouse.DefaultRobots, "warehouse: run `N` robots")
	flags.StringVar(&f.hazard, "hazard", "", "warehouse: make `ZONE` slippery, unknown to the robots: "+strings.Join(warehouse.ZoneNames(), ", "))
	flags.BoolVar(&f.hasConsole, "console", false, "warehouse: run in real time until interrupted, and serve the web console in place of the window")
	f.console.addFlags(cmd)
	registerFlagCompletions(cmd, "hazard", warehouse.ZoneNames()...)
	registerFlagCompletions(cmd, "world", "arena", "warehouse")
	for _, name := range []string{"seed", "ticks", "floor", "robots"} {
		registerFlagCompletions(cmd, name)
	}
	cobra.CheckErr(cmd.MarkFlagFilename("map", "map", "wl1", "wl6", "WL1", "WL6"))
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command) error {
	isFlagSet := cmd.Flags().Changed
	f.world, f.hazard = strings.ToLower(f.world), strings.ToLower(f.hazard)
	forWarehouse := slices.ContainsFunc([]string{"robots", "hazard", "console"}, isFlagSet) || isFlagSet("map") && !floor.IsDataPath(f.mapFile)
	playWorld, ticks := f.playArena, uint(defaultArenaTicks)
	switch {
	case isFlagSet("floor") && (!isFlagSet("map") || forWarehouse || f.world == "warehouse"):
		return usagef("--floor is for the arena, and needs Wolfenstein 3D's gamemaps file or its directory after --map")
	case f.world == "warehouse" || f.world == "" && forWarehouse:
		playWorld, ticks = f.playWarehouse, defaultWarehouseTicks
	case f.world != "arena" && f.world != "":
		return usagef("--world is arena or warehouse, not %q", f.world)
	case forWarehouse:
		return usagef("a Moving AI --map, --robots, --hazard and --console are for --world warehouse")
	}
	if f.hasConsole {
		playWorld, ticks = f.playWarehouseWithConsole, math.MaxInt32
	} else if slices.ContainsFunc(consoleServerFlagNames, isFlagSet) {
		return usagef("--%s are for --console", strings.Join(consoleServerFlagNames, ", --"))
	}
	if !isFlagSet("ticks") {
		f.tickLimit = ticks
	} else if f.tickLimit > math.MaxInt32 {
		return usagef("--ticks is at most %d", math.MaxInt32)
	}
	return playWorld(cmd.Context())
}

// addGoalTicks lists the ticks on which each goal was the main goal, in the policy's order.
func (p *textBuilder) addGoalTicks(policy *runtime.Policy, goalTicks map[string]int) {
	if len(goalTicks) == 0 {
		p.addLinef("  No goal was ever chosen. With --record, bridle why says what kept each one out.")
	}
	for _, goal := range policy.Goals() {
		if goalTicks[goal] > 0 {
			p.addLinef("  %-9s %s", goal, formatCount(goalTicks[goal], "tick"))
		}
	}
}
