package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/analysis"
)

var recordingFile = completeFilesByExtension([]string{"replay"})

func withRecording(path string, callback func(*replays.Recording) error) error {
	recording, err := replays.Open(path)
	if err != nil && isRunLog(path) {
		return fmt.Errorf("%s is the log of a procedure's run, not a recording\n%s", path, listRunLogCommands(path))
	} else if err != nil {
		return err
	}
	return errors.Join(callback(recording), recording.Close())
}

// trackFlag selects one agent of a recording.
type trackFlag struct{ agent string }

func (f *trackFlag) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.agent, "agent", "", "the agent's `NAME`, if the recording holds several")
	registerFlagCompletions(cmd, "agent")
}

func (f *trackFlag) withTrack(path string, callback func(recording *replays.Recording, track int) error) error {
	return withRecording(path, func(recording *replays.Recording) error {
		track, err := recording.Find(f.agent)
		if err != nil && len(recording.Tracks()) > 0 {
			return usagef("--agent: %w", err)
		} else if err != nil {
			return err
		}
		return callback(recording, track)
	})
}

// addFilterFlag is addFlags for a command that reads every agent by default.
func (f *trackFlag) addFilterFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.agent, "agent", "", "read only the agent of this `NAME`")
	registerFlagCompletions(cmd, "agent")
}

// withTracks is withTrack, but gives analysis.AllTracks if no agent is named.
func (f *trackFlag) withTracks(path string, callback func(recording *replays.Recording, track int) error) error {
	if f.agent != "" {
		return f.withTrack(path, callback)
	}
	return withRecording(path, func(recording *replays.Recording) error {
		if len(recording.Tracks()) == 0 {
			_, err := recording.Find("")
			return err
		}
		return callback(recording, analysis.AllTracks)
	})
}
