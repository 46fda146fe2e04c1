package main

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/mappingfile"
)

type serveFlags struct {
	output
	mappingfile.Overrides
	isCheckOnly bool
	params      []string
	seed        uint64
}

func serveCommand() *cobra.Command {
	var f serveFlags
	var share string
	cmd := &cobra.Command{
		Use:   "serve CONFIG",
		Short: "Run agents behind an MQTT broker",
		Long: "Run an agent for each robot of a fleet, on a real clock, as the mapping file CONFIG describes.\n" +
			"It stops on an interrupt, after sending each robot the fallback. The log goes to standard error.",
		Example: `  bridle serve examples/mqtt/fleet.toml --check
  bridle serve examples/mqtt/fleet.toml --share 2/3 --json`,
		ValidArgsFunction: completeFilesByExtension([]string{"toml"}),
		Args:              cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.Share.UnmarshalText([]byte(share)); err != nil {
				return usagef("--share: %w", err)
			}
			if filepath.Ext(args[0]) == ".bridle" {
				return usagef("serve takes a mapping file, not a policy: write one with the line policy = %q", args[0])
			}
			if cmd.Flags().Changed("seed") {
				f.Seed = &f.seed
			}
			var err error
			f.Params, err = parseParamFlags(f.params)
			if err != nil {
				return err
			}
			fleet, err := mappingfile.LoadFleet(args[0], f.Overrides, f.newLogger())
			switch {
			case err != nil:
				return err
			case f.isCheckOnly:
				return f.print(map[string]any{"file": args[0], "ok": true}, args[0]+" fits its policy\n")
			}
			return fleet.Serve(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "write the log as JSON Lines")
	flags.BoolVar(&f.isCheckOnly, "check", false, "check the mapping file against its policy, and serve nothing")
	flags.StringVar(&share, "share", "1/1", "serve the `K/N`th of the fleet, beside N-1 other processes")
	flags.StringVar(&f.BrokerURL, "broker", "", "use the broker at `URL`")
	flags.StringVar(&f.StateDirectory, "state", "", "keep orders, history and recordings in `DIRECTORY`")
	flags.StringVar(&f.RecordingDirectory, "record", "", "keep the recordings in `DIRECTORY`")
	flags.StringVar(&f.MemoryFile, "memory", "", "start from the memory in `FILE`, and add what is learned to it")
	flags.StringVar(&f.MetricsAddress, "metrics", "", "serve metrics on `ADDRESS`, or \"off\"")
	flags.StringArrayVar(&f.InitialOrders, "order", nil, "give each robot the order `TEXT` before its first tick (repeatable)")
	flags.StringArrayVar(&f.params, "param", nil, "set a param of the policy for every robot, as `NAME=VALUE` (repeatable)")
	flags.Uint64Var(&f.seed, "seed", 1, "draw the options of random goals from the random seed `N`")
	flags.StringArrayVar(&f.DiscardedState, "discard", nil, "let a changed policy drop or restart the saved history `NAME`, or \"all\" (repeatable)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("state"), cmd.MarkFlagDirname("record"), cmd.MarkFlagFilename("memory", "memory")))
	registerFlagCompletions(cmd, "metrics", "off")
	for _, flag := range []string{"broker", "share", "order", "discard", "param", "seed"} {
		registerFlagCompletions(cmd, flag)
	}
	return cmd
}

func (o *output) newLogger() *slog.Logger {
	if o.json {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}
