package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/replays/locate"
)

// tickFlags select one tick of one agent, in a recording or in the state directory of "bridle serve".
type tickFlags struct {
	trackFlag
	tick     int64
	timeText string
	// isLocated is true if resolve has searched a directory for the file.
	isLocated bool
}

// addTimeFlag adds --at to cmd, which must have --tick.
func (f *tickFlags) addTimeFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.timeText, "at", "", "use the tick in force at `TIME`, such as 14:03 or 2027-01-08T14:03:05Z")
	cmd.MarkFlagsMutuallyExclusive("tick", "at")
	registerFlagCompletions(cmd, "at")
}

// resolve returns the recording in path that holds the selected tick, and sets f.agent and f.tick.
// With neither --tick nor --at, a directory gives its newest recording.
func (f *tickFlags) resolve(cmd *cobra.Command, path string) (string, error) {
	info, err := os.Stat(path)
	f.isLocated = err == nil && info.IsDir()
	var location locate.Location
	switch {
	case cmd.Flags().Changed("at"):
		query, parseErr := locate.ParseTime(f.timeText, time.Local)
		if parseErr != nil {
			return "", usagef("--at: %w", parseErr)
		}
		location, err = locate.ByTime(path, f.agent, query)
	case !f.isLocated:
		return path, nil
	case cmd.Flags().Changed("tick"):
		location, err = locate.ByTick(path, f.agent, f.tick)
	default:
		location, err = locate.Newest(path, f.agent)
	}
	if _, isAgentErr := errors.AsType[*locate.AgentError](err); isAgentErr {
		return "", usagef("--agent: %w", err)
	}
	f.agent = location.Agent
	f.tick = location.Tick
	return location.Path, err
}
