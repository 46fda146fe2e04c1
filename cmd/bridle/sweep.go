package main

import (
	"context"
	"errors"
	"os"
	goruntime "runtime"
	"slices"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/bridle/bridle/actuators/doom/referee"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/sweep"
	"github.com/bridle/bridle/sim/fighter"
)

type sweepFlags struct {
	selectionFlags
	world                   worldFlags // only its policy, orders and output are used
	dataDirectory           string
	ablatedGoals            []string
	jobs, minClearedPercent int
}

func newSweepCommand() *cobra.Command {
	var options sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep --iwad FILE | --data DIR",
		Short: "Play DOOM or Wolfenstein 3D over many maps, skills and starts, and referee each exit",
		Example: `  bridle sweep --iwad doom1.wad
  bridle sweep --iwad doom1.wad --maps E1M1-E1M3,E1M9 --skills 3,4 --starts 0-4
  bridle sweep --iwad doom1.wad --maps E1M1 --through E1M8
  bridle sweep --data wolf3d --floors 1-9 --starts 0-9`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return options.runSweep(cmd.Context(), cmd.Flags().Changed("data"))
		},
	}
	options.addFlags(cmd)
	options.world.output.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.selection.Maps, "maps", nil, "the `MAPS`, and ranges of them (default all, or the first with --through)")
	options.addRangeFlags(cmd, "3", "0-19")
	flags.StringVar(&options.world.policyFile, "policy", "", "use the policy in `FILE` instead of the built-in one")
	flags.StringArrayVar(&options.world.orders, "order", nil, "give the order `TEXT` in every game (repeatable)")
	flags.StringSliceVar(&options.ablatedGoals, "without", nil, "repeat the sweep with each of these `GOALS` forbidden, one table row per goal")
	flags.IntVar(&options.jobs, "jobs", min(goruntime.NumCPU(), sweep.MaxJobs), "play `N` games concurrently")
	flags.IntVar(&options.minClearedPercent, "at-least", 0, "fail if fewer than this `PERCENT` of the games are cleared")
	flags.StringVar(&options.dataDirectory, "data", "", "sweep Wolfenstein 3D, whose files are in the directory `DIR`")
	flags.StringSliceVar(&options.selection.Floors, "floors", []string{"1-9"}, "with --data: the `FLOORS`, and ranges of them")
	cmd.MarkFlagsOneRequired("iwad", "data")
	for _, doomFlag := range []string{"iwad", "file", "maps", "through"} {
		cmd.MarkFlagsMutuallyExclusive("data", doomFlag)
		cmd.MarkFlagsMutuallyExclusive("floors", doomFlag)
	}
	_ = errors.Join(cmd.MarkFlagDirname("data"), cmd.MarkFlagFilename("policy", "bridle")) // cannot fail: the flags are defined above
	registerFlagCompletions(cmd, "floors", sweep.ListNumbers(1, floor.EpisodeLength)...)
	registerFlagCompletions(cmd, "without")
	registerMapCompletion(cmd, "maps", "through")
	return cmd
}

func (f *sweepFlags) runSweep(ctx context.Context, isWolfenstein bool) error {
	switch {
	case f.jobs < 1 || f.jobs > sweep.MaxJobs:
		return usagef("--jobs must be from 1 to %d, not %d", sweep.MaxJobs, f.jobs)
	case f.minClearedPercent < 0 || f.minClearedPercent > 100:
		return usagef("--at-least must be from 0 to 100, not %d", f.minClearedPercent)
	}
	parseGames := f.parseDoomGames
	if isWolfenstein {
		parseGames = f.parseWolfensteinGames
	}
	games, err := parseGames()
	if err != nil {
		return err
	}
	policy, err := f.world.selectPolicy(fighter.Policy, fighter.CheckPolicy)
	if err != nil {
		return err
	}
	if err := sweep.ValidateAblations(len(games), policy, f.ablatedGoals); err != nil {
		return usageError{err}
	}
	games, err = sweep.AssignAgents(games, policy, f.world.orders, f.ablatedGoals)
	if err != nil {
		return err
	}
	progress := progressbar.NewOptions(len(games), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	games, err = sweep.Run(ctx, games, f.jobs, func() { _ = progress.Add(1) })
	_ = progress.Clear()
	if len(games) == 0 {
		return err
	}
	rows, total := sweep.GroupRows(games), sweep.SummarizeGames("All", games)
	tableRows := rows
	if len(rows) > 1 && len(f.ablatedGoals) == 0 {
		tableRows = append(slices.Clip(rows), total)
	}
	printErr := f.world.print(map[string]any{"rows": rows, "total": total, "games": games}, sweep.FormatTable(tableRows))
	if err := errors.Join(err, printErr); err != nil {
		return err
	}
	return total.CheckClearRate(f.minClearedPercent)
}

func (f *sweepFlags) parseDoomGames() (games []sweep.Game, err error) {
	setups, err := f.parseDoomSetups()
	if err != nil {
		return nil, err
	}
	for _, setup := range setups {
		games = append(games, sweep.NewDoomGame(setup))
	}
	return games, referee.CheckInstalled()
}

func (f *sweepFlags) parseWolfensteinGames() ([]sweep.Game, error) {
	if err := f.parseTimeout(); err != nil {
		return nil, err
	}
	data, err := floor.Open(f.dataDirectory)
	if err != nil {
		return nil, err
	}
	games, err := f.selection.ListWolfensteinGames(data)
	return games, toUsageError(err)
}
