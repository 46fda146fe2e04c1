package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/runfile"
)

// counterexampleFlags are the flags of the commands that can write a run.
type counterexampleFlags struct {
	path  string
	force bool
}

func (f *counterexampleFlags) addFlags(cmd *cobra.Command, description string) {
	cmd.Flags().StringVar(&f.path, "counterexample", "", "write "+description+" to `FILE`: .jsonl for run, or .replay for view")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace output files that exist")
	cobra.CheckErr(cmd.MarkFlagFilename("counterexample", "jsonl", "replay"))
}

func (f *counterexampleFlags) getExtension() string { return strings.ToLower(filepath.Ext(f.path)) }

// checkPath fails if the run could not be written, so that no proof is wasted.
func (f *counterexampleFlags) checkPath(inputs ...string) error {
	switch {
	case f.path == "":
		return nil
	case !slices.Contains([]string{".jsonl", ".ndjson", ".json", ".replay"}, f.getExtension()):
		return usagef("--counterexample needs a name that ends in .jsonl or .replay, not %s", f.path)
	}
	return checkOutputPath(f.path, f.force, inputs...)
}

// writeRun writes run, if the flags name a file. A recording has an agent for each of tracks.
func (f *counterexampleFlags) writeRun(ctx context.Context, run *counterexample.Run, tracks ...runfile.Track) error {
	if f.path == "" {
		return nil
	}
	return writeAtomically(ctx, f.path, f.force, tracks[0].Policy.File(), func(out io.Writer) error {
		if f.getExtension() == ".replay" {
			return runfile.WriteRecording(out, run, tracks...)
		}
		return runfile.WriteLines(out, run)
	})
}
