package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/mappingfile"
	"github.com/bridle/bridle/internal/bag"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
)

type runFlags struct {
	agentFlags
	format, tick string
	selection    mappingFlags
	table        tableFlags
	isSeedSet    bool
	mappingFile  mappingfile.Readings
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run POLICY [FILE]",
		Short: "Decide on facts from JSON, CSV or a ROS 2 bag",
		Long: "Read one tick of facts from each line of FILE, or of standard input, and answer\n" +
			"each with a line of JSON before waiting for the next. A bag (an MCAP file, or a directory\n" +
			"of them) and rows with --time are sampled to ticks by their times.",
		Example: `  bridle run courier.bridle shift.jsonl --record shift.replay
  echo '{"battery":80,"carrying":true,"zone":"floor","person":4.2,"parcels":[]}' | bridle run courier.bridle
  bridle run rover.bridle yesterday.mcap --mapping mapping.toml
  bridle run rover.bridle plot.csv --time __time --tick 100ms --field speed=/odom/linear/x`,
		ValidArgsFunction: completeFilesByExtension([]string{"bridle"}, []string{"jsonl", "ndjson", "json", "csv", "tsv", "mcap"}),
		Args:              cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.isSeedSet = cmd.Flags().Changed("seed")
			return f.runPolicy(cmd.Context(), args[0], append(args, "-")[1])
		},
	}
	f.addFlags(cmd)
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "draw the options of random goals from the random seed `N`")
	cmd.Flags().StringVar(&f.format, "format", "", "read `jsonl|csv`, instead of detecting the format")
	registerFlagCompletions(cmd, "format", "jsonl", "csv")
	f.selection.addMappingFlags(cmd)
	f.selection.addTimeFlag(cmd)
	f.table.addFlags(cmd)
	cmd.Flags().StringVar(&f.tick, "tick", "", "sample a bag or timestamped rows every `PERIOD`, such as 100ms, if the policy declares no tick")
	registerFlagCompletions(cmd, "tick")
	cmd.Flags().Bool("json", true, "answers are always JSON")
	return cmd
}

var inputFormats = map[string]wire.Format{"json": wire.JSONLines, "jsonl": wire.JSONLines, "ndjson": wire.JSONLines, "csv": wire.CSV, "tsv": wire.CSV}

// getFormatByExtension returns the format that the name of path gives, or wire.Detect.
func getFormatByExtension(path string) wire.Format {
	return inputFormats[strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))]
}

func (f *runFlags) runPolicy(ctx context.Context, policyFile, inputFile string) error {
	format, isKnown := inputFormats[strings.ToLower(f.format)]
	if f.format == "" {
		format = getFormatByExtension(inputFile)
	} else if !isKnown {
		return usagef("--format is jsonl or csv, not %q", f.format)
	}
	if strings.EqualFold(filepath.Ext(inputFile), ".bridle") && !strings.EqualFold(filepath.Ext(policyFile), ".bridle") {
		return usagef("the policy comes first: bridle run %s %s", quoteForShell(inputFile), quoteForShell(policyFile))
	}
	policy, err := loadPolicy(policyFile)
	if err != nil {
		return err
	}
	isBag := inputFile != "-" && bag.IsBag(inputFile)
	options, clock, err := f.parseOptions(policy, isBag)
	if err != nil {
		return err
	} else if isBag {
		return f.runBag(ctx, policy, inputFile, options, clock)
	}
	if err := f.applyRobotSettings(policy, options.Robot); err != nil {
		return err
	}
	options.Format = format
	in := os.Stdin
	if inputFile != "-" {
		in, err = os.Open(inputFile)
		if err != nil {
			return err
		}
		defer in.Close() //nolint:errcheck // it is only read
	}
	info, err := in.Stat()
	if err != nil {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%s is a directory: name a file of facts, or a directory of MCAP files", inputFile)
	}
	return f.runAgent(policy, func(session *play.Session, agent *runtime.Agent) error {
		err := runTickLoop(ctx, agent, session, in, func(in io.Reader) tickInput { return newTextInput(in, options, clock, agent) })
		if !errors.Is(err, errInterrupted) {
			return err
		}
		// A signal is the normal end of a live stream, but an error for a regular file, which is then only partly processed.
		err = fmt.Errorf("%w after %s", err, formatCount(agent.Ticks(), "tick"))
		if !info.Mode().IsRegular() {
			warn(err.Error())
			return nil
		}
		return err
	}, inputFile, f.selection.mappingPath)
}
