package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/play"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/referee"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/actuators/eye"
	"github.com/bridle/bridle/internal/sweep"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// wadFlags are the flags of every command that plays DOOM.
type wadFlags struct {
	iwad      string
	pwads     []string
	through   string
	tickLimit int
}

func (f *wadFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.iwad, "iwad", "", "the game's data `FILE`, such as doom1.wad")
	flags.StringArrayVar(&f.pwads, "file", nil, "load the `PWAD` on top of it (repeatable)")
	flags.StringVar(&f.through, "through", "", "play on in one life, to the exit of `MAP`")
	flags.IntVar(&f.tickLimit, "ticks", doom.DefaultTimeoutTics, "time out after this many ticks on one map")
	_ = errors.Join(cmd.MarkFlagFilename("iwad", "wad", "WAD"), cmd.MarkFlagFilename("file", "wad", "WAD")) // they were defined just above
}

// registerMapCompletion completes each of flags with the map names of the --iwad file.
func registerMapCompletion(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			if game, err := wad.Open(cmd.Flag("iwad").Value.String()); err == nil {
				names = game.MapNames()
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		})
	}
}

// parseMapFlag parses name, the value of flag, and checks that game has that map.
func parseMapFlag(flag, name string, game *wad.Game) (wad.MapID, error) {
	id, err := wad.ParseMapID(name)
	if err != nil || game.CheckMapExists(id) != nil {
		return id, usagef("%s takes a map of %s, not %q: it has %s", flag, filepath.Base(game.IWAD), name, strings.Join(game.MapNames(), ", "))
	}
	return id, nil
}

// newSetup returns a validated setup for the map called name, or for the first map if name is empty.
func (f *wadFlags) newSetup(game *wad.Game, name string, skill, start int) (setup doom.Setup, err error) {
	setup = doom.Setup{Game: game, Skill: skill, Start: start, TimeoutTics: f.tickLimit}
	if name == "" {
		setup.Map = game.Maps()[0]
	} else {
		setup.Map, err = parseMapFlag("--map", name, game)
		if err != nil {
			return setup, err
		}
	}
	setup.Through = setup.Map
	if f.through != "" {
		setup.Through, err = parseMapFlag("--through", f.through, game)
		if err != nil {
			return setup, err
		}
	}
	if err := cmp.Or(validateTickLimit(f.tickLimit), setup.Validate()); err != nil {
		return setup, usageError{err}
	}
	return setup, nil
}

type doomFlags struct {
	worldFlags
	wadFlags
	mapName, lmp string
	eye          string
	skill, start int
	referee      bool
}

func doomCommand() *cobra.Command {
	var f doomFlags
	cmd := &cobra.Command{
		Use:   "doom --iwad FILE",
		Short: "Play real DOOM",
		Example: `  bridle doom --iwad doom1.wad --map E1M1 --skill 3 --lmp run.lmp --record run.replay --headless
  bridle doom --iwad doom1.wad --map E1M1 --through E1M8 --order "no rockets" --headless --referee`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	f.worldFlags.addFlags(cmd)
	f.wadFlags.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.mapName, "map", "", "the `MAP`, such as E1M1 or MAP01 (default the first)")
	flags.IntVar(&f.skill, "skill", 3, "from 1 to 5, which is Nightmare")
	flags.IntVar(&f.start, "start", 0, "idle for `N` ticks first, which changes the whole game")
	flags.StringVar(&f.lmp, "lmp", "", "write a demo that any DOOM engine can play into `FILE`")
	flags.StringVar(&f.eye, "eye", "", "take the eye in `FILE` as a second witness (see bridle eye)")
	flags.BoolVar(&f.referee, "referee", false, "have "+referee.Program+" confirm the exits from the demo")
	_ = errors.Join(cmd.MarkFlagRequired("iwad"), cmd.MarkFlagFilename("lmp", "lmp"), cmd.MarkFlagFilename("eye", "eye")) // they were defined just above
	registerFlagCompletions(cmd, "skill", sweep.ListNumbers(1, doom.SkillCount)...)
	registerMapCompletion(cmd, "map", "through")
	return cmd
}

type doomSummary struct {
	Outcome fighter.Outcome `json:"outcome"`
	Ticks   int             `json:"ticks"`
	Skill   int             `json:"skill"`
	Start   int             `json:"start"`
	doom.Summary
	Refereed bool           `json:"refereed"`
	Goals    map[string]int `json:"goals"`
}

func (f *doomFlags) run(ctx context.Context) error {
	policy, err := f.selectPolicy(fighter.Policy, fighter.CheckPolicy)
	if err != nil {
		return err
	}
	game, err := wad.Open(f.iwad, f.pwads...)
	if err != nil {
		return err
	}
	setup, err := f.newSetup(game, f.mapName, f.skill, f.start)
	if err != nil {
		return err
	}
	inputs := append([]string{f.iwad, f.eye}, f.pwads...)
	if err := f.checkDemoFile(append(inputs, f.policyFile, f.memory)); err != nil {
		return err
	}
	if err := referee.CheckInstalled(); err != nil && f.referee {
		return err
	}
	return f.playAndPrint(ctx, policy, inputs, func(ctx context.Context, config play.Config) (gameReport, error) {
		return f.runGame(ctx, config, setup)
	})
}

func (f *doomFlags) runGame(ctx context.Context, config play.Config, setup doom.Setup) (gameReport, error) {
	body, err := doom.Start(setup)
	if err != nil {
		return gameReport{}, err
	}
	defer body.Close()
	var drivenBody fighter.Body = body
	if f.eye != "" {
		classifier, err := eye.Open(f.eye, setup.Game)
		if err != nil {
			return gameReport{}, err
		}
		drivenBody = &eye.Witness{Body: body, Eye: classifier}
	}
	if f.lmp != "" {
		drivenBody = body.WithDemoAutosave(drivenBody, f.lmp)
	}
	config.World, config.TickLimit = play.NewDoomWorld(body, drivenBody), play.NoTickLimit
	game, err := play.Run(ctx, config)
	if f.lmp != "" && game != nil && game.TickCount > 0 {
		err = errors.Join(err, replace.File(f.lmp, body.EncodeDemo()))
	}
	if err != nil {
		return gameReport{}, err
	}
	summary := doomSummary{Outcome: game.Outcome, Ticks: game.TickCount, Skill: f.skill, Start: f.start, Summary: body.Summary(), Goals: game.GoalTicks}
	if f.referee && ctx.Err() == nil {
		err = body.VerifyWithReferee(ctx)
		summary.Refereed = err == nil
	}
	if summary.Refusal != "" {
		err = errors.Join(fmt.Errorf("%s: %s", summary.Map, summary.Refusal), err)
	}
	return gameReport{game, summary, f.formatSummary(config.Policy, summary)}, err
}

// checkDemoFile checks before the game starts that --lmp can be written.
func (f *doomFlags) checkDemoFile(inputs []string) error {
	if f.lmp == "" {
		return nil
	}
	demo, _ := filepath.Abs(f.lmp) // checkDeferredOutputPath reports an invalid path
	for _, other := range []string{f.record, f.memory} {
		if path, _ := filepath.Abs(other); other != "" && path == demo {
			return usagef("--lmp needs a file of its own, and %s is taken", f.lmp)
		}
	}
	return checkDeferredOutputPath(f.lmp, f.force, inputs...)
}

// checkDeferredOutputPath is checkOutputPath for a file that is created after long work, so it also checks that the
// directory exists.
func checkDeferredOutputPath(path string, force bool, inputs ...string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no directory %s", path, filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a directory", path)
	}
	return checkOutputPath(path, force, inputs...)
}

func (f *doomFlags) formatSummary(policy *runtime.Policy, s doomSummary) string {
	var text textBuilder
	text.addLinef("%s, skill %d, start %d: %s after %s (%s), with %d health and %s.",
		s.Map, s.Skill, s.Start, s.Outcome, formatCount(s.Ticks, "tick"), sweep.FormatDuration(s.Ticks), s.Health, formatCount(s.Kills, "kill"))
	text.addGoalTicks(policy, s.Goals)
	if f.through != "" {
		for _, exit := range s.Exits {
			text.addLinef("Left %s after %s.", exit.Map, sweep.FormatDuration(exit.Tics))
		}
	}
	if s.Refereed {
		text.addLinef("%s confirms %s.", referee.Program, formatCount(len(s.Exits), "exit"))
	}
	return text.String()
}
