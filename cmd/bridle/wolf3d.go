package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridle/bridle/play"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/wolf3d"
	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/sweep"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/sim/fighter"
)

type wolfFlags struct {
	worldFlags
	setup        wolf3d.Setup
	data, replay string
	tickLimit    int
}

func wolf3dCommand() *cobra.Command {
	var f wolfFlags
	cmd := &cobra.Command{
		Use:   "wolf3d --data DIR",
		Short: "Play real Wolfenstein 3D",
		Example: `  bridle wolf3d --data wolf3d --floor 9 --skill 3 --record run.replay
  bridle wolf3d --data wolf3d --replay run.replay`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.replay != "" {
				return f.replayInputs(cmd.Context())
			}
			return f.run(cmd.Context())
		},
	}
	f.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", "", "the directory `DIR` that holds the shareware episode's .wl1 files")
	flags.IntVar(&f.setup.Floor, "floor", 1, "from 1 to 9, or 10 for the secret one")
	flags.IntVar(&f.setup.Skill, "skill", 3, `from 1 to 4, where 3 is "Bring 'em on"`)
	flags.IntVar(&f.setup.Start, "start", 0, "idle for `N` ticks first, which changes the whole game")
	flags.IntVar(&f.tickLimit, "ticks", wolf3d.DefaultTimeoutTicks, "time out after this many ticks")
	flags.StringVar(&f.replay, "replay", "", "play the inputs of the recording in `FILE` into a fresh engine, and compare every state")
	_ = errors.Join(cmd.MarkFlagRequired("data"), cmd.MarkFlagDirname("data"), cmd.MarkFlagFilename("replay", "replay")) // they were defined just above
	registerFlagCompletions(cmd, "floor", sweep.ListNumbers(1, floor.EpisodeLength)...)
	registerFlagCompletions(cmd, "skill", sweep.ListNumbers(1, engine.SkillCount)...)
	for _, name := range []string{"floor", "skill", "start", "ticks", "order", "record", "memory", "policy", "attempts"} {
		cmd.MarkFlagsMutuallyExclusive("replay", name)
	}
	return cmd
}

// wolfResult is the outcome of a game of Wolfenstein 3D.
type wolfResult struct {
	Outcome fighter.Outcome `json:"outcome"`
	Ticks   int             `json:"ticks"`
	wolf3d.Setup
}

func (g wolfResult) String() string {
	return fmt.Sprintf("Floor %d, skill %d, start %d: %s after %s (%s)", g.Floor, g.Skill, g.Start, g.Outcome, formatCount(g.Ticks, "tick"), sweep.FormatDuration(g.Ticks))
}

type wolfSummary struct {
	wolfResult
	wolf3d.Summary
	Goals map[string]int `json:"goals"`
}

func (f *wolfFlags) run(ctx context.Context) error {
	if err := errors.Join(f.setup.Validate(), validateTickLimit(f.tickLimit)); err != nil {
		return usageError{err}
	}
	policy, err := f.selectPolicy(fighter.Policy, fighter.CheckPolicy)
	if err != nil {
		return err
	}
	data, err := floor.Open(f.data)
	if err != nil {
		return err
	}
	return f.playAndPrint(ctx, policy, data.ListFiles(), func(ctx context.Context, config play.Config) (gameReport, error) {
		return f.runGame(ctx, config, data)
	})
}

func (f *wolfFlags) runGame(ctx context.Context, config play.Config, data *floor.Data) (gameReport, error) {
	body, err := wolf3d.Start(data, f.setup)
	if err != nil {
		return gameReport{}, wrapFloorError(err)
	}
	defer body.Close()
	config.World, config.TickLimit = play.NewWolfensteinWorld(body), f.tickLimit
	game, err := play.Run(ctx, config)
	if err != nil {
		return gameReport{}, err
	}
	summary := wolfSummary{wolfResult{game.Outcome, game.TickCount, f.setup}, body.Summary(), game.GoalTicks}
	var text textBuilder
	text.addLinef("%s, with %d health and %d of %d enemies killed.", summary.wolfResult, summary.Health, summary.Kills, summary.Enemies)
	text.addGoalTicks(config.Policy, summary.Goals)
	if summary.Refusal != "" {
		err = fmt.Errorf("floor %d: %s", summary.Floor, summary.Refusal)
	}
	return gameReport{game, summary, text.String()}, err
}

// wrapFloorError turns the error for a floor that the data lacks into a usage error.
func wrapFloorError(err error) error {
	if errors.Is(err, floor.ErrNoFloor) {
		return usageError{err}
	}
	return err
}

func (f *wolfFlags) replayInputs(ctx context.Context) error {
	data, err := floor.Open(f.data)
	if err != nil {
		return err
	}
	return withRecording(f.replay, func(recording *replays.Recording) error {
		replayed, err := wolf3d.ReplayInputs(ctx, data, recording)
		if err == nil {
			game := wolfResult{replayed.Outcome, replayed.Ticks, replayed.Setup}
			err = errors.Join(f.print(game, game.String()+".\nA fresh engine went through every recorded state.\n"), recording.Fault())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.replay, err)
		}
		return nil
	})
}
