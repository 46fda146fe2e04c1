package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/actuators/eye"
	"github.com/bridle/bridle/internal/replace"
)

// eyeFlags are the flags of eye teach and eye score.
type eyeFlags struct {
	games selectionFlags
	output
	force bool
}

func newEyeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eye",
		Short: "Train, evaluate and inspect a classifier of DOOM's frames",
		Example: `  bridle eye teach doom.eye --iwad doom1.wad
  bridle eye score doom.eye --iwad doom1.wad
  bridle doom --iwad doom1.wad --map E1M6 --eye doom.eye`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("specify teach, score or show") },
	}
	var teach, score eyeFlags
	teachCommand := teach.newSubcommand("teach", "Train an eye on the engine's pixel labels", "E1M1-E1M5", teach.runTeach)
	teachCommand.Flags().BoolVar(&teach.force, "force", false, "replace the file if it exists")
	teachCommand.Example = `  bridle eye teach doom.eye --iwad doom1.wad
  bridle eye teach quick.eye --iwad doom1.wad --maps E1M1-E1M2 --skills 4 --ticks 1000`
	scoreCommand := score.newSubcommand("score", "Compare an eye's cards with the engine's labels", "E1M6-E1M9", score.runScore)
	scoreCommand.Example = "  bridle eye score doom.eye --iwad doom1.wad --maps E1M6 --skills 3"
	cmd.AddCommand(teachCommand, scoreCommand, newEyeShowCommand())
	for _, subcommand := range cmd.Commands() {
		subcommand.ValidArgsFunction = completeFilesByExtension([]string{"eye"})
	}
	return cmd
}

func (f *eyeFlags) newSubcommand(name, short, defaultMaps string, run func(context.Context, string, []doom.Setup) error) *cobra.Command {
	cmd := &cobra.Command{Use: name + " EYE --iwad FILE", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		setups, err := f.games.parseDoomSetups()
		if err != nil {
			return err
		}
		err = run(cmd.Context(), args[0], setups)
		if errors.Is(err, context.Canceled) {
			return errInterrupted
		}
		return err
	}}
	f.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.games.iwad, "iwad", "", "the game's data `FILE`, such as doom1.wad")
	flags.StringSliceVar(&f.games.selection.Maps, "maps", []string{defaultMaps}, "the `MAPS`, and ranges of them")
	f.games.addRangeFlags(cmd, "3-4", "0")
	flags.IntVar(&f.games.tickLimit, "ticks", eye.DefaultTimeoutTics, "play each game for at most this many ticks")
	_ = errors.Join(cmd.MarkFlagRequired("iwad"), cmd.MarkFlagFilename("iwad", "wad", "WAD")) // cannot fail: the flag is defined above
	registerMapCompletion(cmd, "maps")
	return cmd
}

func printMapProgress(id wad.MapID, sampleCount int) {
	fmt.Fprintf(os.Stderr, "%s is done: %s so far\n", id, formatCount(sampleCount, "view"))
}

func (f *eyeFlags) runTeach(ctx context.Context, path string, setups []doom.Setup) error {
	if err := eye.ValidateTrainingGames(setups); err != nil {
		return usageError{err}
	}
	if err := checkDeferredOutputPath(path, f.force, f.games.iwad); err != nil {
		return err
	}
	var viewCount int
	model, err := eye.Train(ctx, setups, func(id wad.MapID, sampleCount int) {
		viewCount = sampleCount
		printMapProgress(id, sampleCount)
	})
	if err != nil {
		return err
	}
	if err := replace.File(path, model.Encode()); err != nil {
		return err
	}
	return f.print(map[string]int{"views": viewCount, "patterns": len(model.PatternCounts), "marks": len(model.Patches)},
		fmt.Sprintf("%s was taught on %s: %d patterns and %d patches.\n", path, formatCount(viewCount, "view"), len(model.PatternCounts), len(model.Patches)))
}

func (f *eyeFlags) runScore(ctx context.Context, path string, setups []doom.Setup) error {
	classifier, err := eye.Open(path, setups[0].Game)
	if err != nil {
		return err
	}
	evaluation, err := classifier.Evaluate(ctx, setups, printMapProgress)
	if err != nil {
		return err
	}
	var text textBuilder
	text.addLinef("| Map | Columns | Agreement | Always \"nothing\" | Abstained | Enemy precision | Enemy recall |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, report := range append(slices.Clip(evaluation.Maps), eye.MapReport{Map: "All", Report: evaluation.Total}) {
		enemy := report.Labels[eye.Enemy]
		text.addLinef("| %s | %d | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.1f%% |",
			report.Map, report.Columns, report.Agreement, report.AlwaysNothing, report.Abstained, enemy.Precision, enemy.Recall)
	}
	text.addLinef("\n| Label | Columns | Precision | Recall |\n|---|--:|--:|--:|")
	for _, metrics := range evaluation.Total.Labels {
		text.addLinef("| %s | %d | %.1f%% | %.1f%% |", metrics.Label, metrics.Columns, metrics.Precision, metrics.Recall)
	}
	return f.print(evaluation, text.String())
}

func newEyeShowCommand() *cobra.Command {
	var rows, depth uint8
	var out output
	cmd := &cobra.Command{
		Use: "show EYE", Short: "Print an eye's most discriminative patterns, and the top of its first tree", Args: cobra.ExactArgs(1),
		Example: "  bridle eye show doom.eye --rows 3 --depth 2",
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		model, err := eye.ReadModel(args[0])
		if err != nil {
			return err
		}
		text := model.Describe(int(rows), int(depth))
		return out.print(map[string]any{"patterns": len(model.PatternCounts), "marks": len(model.Patches), "trees": len(model.Trees), "text": text}, text)
	}
	out.addFlags(cmd)
	cmd.Flags().Uint8Var(&rows, "rows", 5, "the number of patterns to print for each pixel class")
	cmd.Flags().Uint8Var(&depth, "depth", 3, "the depth to which the tree is printed")
	return cmd
}
