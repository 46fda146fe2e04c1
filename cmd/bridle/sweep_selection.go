package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/sweep"
)

// selectionFlags are the flags that select the games of sweep, eye teach and eye score.
type selectionFlags struct {
	wadFlags
	selection sweep.Selection
}

// addRangeFlags defines --skills and --starts, with the given defaults.
func (f *selectionFlags) addRangeFlags(cmd *cobra.Command, defaultSkills, defaultStarts string) {
	cmd.Flags().StringSliceVar(&f.selection.Skills, "skills", []string{defaultSkills}, "the `SKILLS`, and ranges of them")
	cmd.Flags().StringSliceVar(&f.selection.Starts, "starts", []string{defaultStarts}, "the `STARTS`, and ranges of them")
	registerFlagCompletions(cmd, "skills", sweep.ListNumbers(1, doom.SkillCount)...)
}

// parseTimeout validates --ticks, and copies it into the selection.
func (f *selectionFlags) parseTimeout() error {
	f.selection.TimeoutTicks = f.tickLimit
	return toUsageError(validateTickLimit(f.tickLimit))
}

func (f *selectionFlags) parseDoomSetups() ([]doom.Setup, error) {
	if err := f.parseTimeout(); err != nil {
		return nil, err
	}
	game, err := wad.Open(f.iwad, f.pwads...)
	if err != nil {
		return nil, err
	}
	var through wad.MapID
	if f.through != "" {
		through, err = parseMapFlag("--through", f.through, game)
		if err != nil {
			return nil, err
		}
	}
	setups, err := f.selection.ListDoomSetups(game, through)
	return setups, toUsageError(err)
}

// toUsageError wraps err in a usageError, unless it is nil.
func toUsageError(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func validateTickLimit(ticks int) error {
	if ticks < 1 {
		return fmt.Errorf("--ticks must be at least 1, not %d", ticks)
	}
	return nil
}
