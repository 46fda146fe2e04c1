package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/replays"
)

func verifyCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:               "verify FILE",
		Short:             "Re-execute a recording, and name the first tick and stage that differ",
		Example:           "  bridle verify run.replay",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUntilInterrupted(cmd.Context(), func() error { return verifyRecording(args[0], out) })
		},
	}
	out.addFlags(cmd)
	return cmd
}

type verifyResult struct {
	OK     bool            `json:"ok"`
	Status string          `json:"status"`
	Ticks  int64           `json:"ticks"` // that replayed as recorded
	Tracks []replays.Track `json:"tracks"`
	Error  string          `json:"error,omitempty"`
	Tick   *int64          `json:"tick,omitempty"`
	Stage  refusals.Stage  `json:"stage,omitempty"`
}

func verifyRecording(path string, out output) error {
	result := verifyResult{Tracks: []replays.Track{}}
	err := withRecording(path, func(r *replays.Recording) (err error) {
		result.Tracks = r.Tracks()
		result.Ticks, err = r.Verify()
		return err
	})
	var text textBuilder
	divergence, isDivergence := errors.AsType[*replays.Divergence](err)
	switch {
	case err == nil:
		result.OK, result.Status = true, "verified"
		text.addLinef("%s is verified: %s of %s, decided again as recorded", path, formatCount(result.Ticks, "tick"), formatCount(len(result.Tracks), "agent"))
		return out.print(result, text.String())
	case isDivergence:
		result.Status, result.Tick, result.Stage = "differs", &divergence.Tick, divergence.Stage
	case errors.Is(err, replays.ErrCut):
		result.Status, err = "cut", fmt.Errorf("%w, or is still being written", err)
	case errors.Is(err, replays.ErrDamaged):
		result.Status = "damaged"
	case out.json:
		result.Status = "unreadable"
	default:
		return err
	}
	result.Error = err.Error()
	text.addLinef("%s is NOT verified: %v\n%s before that replayed as recorded", path, err, formatCount(result.Ticks, "tick"))
	return errors.Join(out.print(result, text.String()), errReported)
}
