package main

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/mcap"
)

type exportFlags struct {
	trackFlag
	to, out string
	force   bool
	rate    float64
}

type exporter func(r *replays.Recording, track int, out io.Writer) error

func (f *exportFlags) getExporters() map[string]exporter {
	return map[string]exporter{
		"jsonl": (*replays.Recording).ExportJSONL,
		"csv":   (*replays.Recording).ExportCSV,
		"html":  exportHTML,
		"mcap":  f.exportMCAP,
	}
}

func (f *exportFlags) joinFormatNames() string {
	return strings.Join(slices.Sorted(maps.Keys(f.getExporters())), "|")
}

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:               "export FILE --to " + f.joinFormatNames(),
		Short:             "Convert a recording for other tools",
		Example:           "  bridle export run.replay --to csv --out run.csv\n  bridle export run.replay --to mcap --out run.mcap",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := mcap.Rate(f.rate).Validate(); err != nil && cmd.Flags().Changed("rate") {
				return usagef("--rate: %w", err)
			}
			return f.exportRecording(cmd.Context(), args[0])
		},
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&f.to, "to", "", "the format: `"+f.joinFormatNames()+"` (default: the extension of --out, else jsonl)")
	cmd.Flags().StringVar(&f.out, "out", "", "write to `FILE` instead of standard output")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace that file if it exists")
	cmd.Flags().Float64Var(&f.rate, "rate", 0, "for the times in MCAP: the run had `N` ticks a second (default: the recorded times, else the world's or the policy's rate)")
	registerFlagCompletions(cmd, "to", strings.Split(f.joinFormatNames(), "|")...)
	registerFlagCompletions(cmd, "rate")
	return cmd
}

func (f *exportFlags) exportMCAP(r *replays.Recording, track int, out io.Writer) error {
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return usagef("MCAP is not text: pass --out FILE")
	}
	rate := mcap.Rate(f.rate)
	if _, err := r.TimeSpan(track); f.rate == 0 && err != nil {
		rate, err = findTickRate(r, track)
		if err != nil {
			return err
		}
	}
	return mcap.Export(r, track, rate, out)
}

// findTickRate returns the rate of the recording's world, or else that of the "tick" of its first policy.
func findTickRate(r *replays.Recording, track int) (mcap.Rate, error) {
	var stage play.Stage
	worldErr := replays.NewWorldPlayer(&stage).Seek(r, 0)
	if worldErr == nil {
		return mcap.Rate(stage.Scene().TicksPerSecond()), nil
	}
	player, err := r.Seek(track, 0)
	if err != nil {
		return 0, err
	}
	if period := player.Agent().Policy().TickPeriod(); period > 0 {
		return mcap.Rate(1 / period.Seconds()), nil
	}
	return 0, usagef("MCAP needs times, and the tick rate is unknown (%v): pass --rate N, the run's ticks per second", worldErr)
}

func (f *exportFlags) exportRecording(ctx context.Context, path string) error {
	format := strings.ToLower(cmp.Or(f.to, strings.TrimPrefix(filepath.Ext(f.out), ".")))
	if f.to == "" && slices.Contains([]string{"", "json", "ndjson", "txt"}, format) {
		format = "jsonl"
	}
	export := f.getExporters()[format]
	if export == nil {
		return usagef("there is no export to %q: --to is one of %s", format, f.joinFormatNames())
	}
	write := func(out io.Writer) error {
		if format == "html" && f.agent == "" { // a page holds every agent, and opens at the first
			return f.withTracks(path, func(recording *replays.Recording, _ int) error { return export(recording, 0, out) })
		}
		return f.withTrack(path, func(recording *replays.Recording, track int) error { return export(recording, track, out) })
	}
	if f.out == "" || f.out == "-" {
		return runUntilInterrupted(ctx, func() error { return write(os.Stdout) })
	}
	return writeAtomically(ctx, f.out, f.force, path, write)
}
