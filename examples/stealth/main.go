// Stealth is a small game whose guards and allies are Bridle agents. See README.md.
package main

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"

	"github.com/bridle/bridle/examples/stealth/world"
	"github.com/bridle/bridle/replays"
)

//go:embed *.bridle
var policyFiles embed.FS

type config struct {
	world           world.Options
	orders          []string
	recordingPath   string
	policyDirectory string
	isHeadless      bool
	maxTicks        int
}

func main() {
	var c config
	flag.Uint64Var(&c.world.Seed, "seed", 1, "the seed of the random draws")
	flag.BoolVar(&c.world.IsAutoplay, "autoplay", false, "let raider.bridle control the player")
	flag.BoolVar(&c.isHeadless, "headless", false, "autoplay at full speed with no window, and print each change of goal")
	flag.IntVar(&c.maxTicks, "ticks", 1200, "the maximum number of ticks of a headless run")
	flag.StringVar(&c.recordingPath, "record", "", "record every agent of the first mission to this new `file`")
	flag.StringVar(&c.policyDirectory, "policies", "", "load the policies from this `directory`, and not the embedded ones")
	flag.Func("order", "give the squad this `order` at the start (repeatable)", func(text string) error {
		c.orders = append(c.orders, text)
		return nil
	})
	flag.Parse()
	c.world.IsAutoplay = c.world.IsAutoplay || c.isHeadless
	if err := run(c); err != nil {
		fmt.Fprintln(os.Stderr, "stealth:", err)
		os.Exit(1)
	}
}

func run(c config) (err error) {
	var files fs.FS = policyFiles
	if c.policyDirectory != "" {
		files = os.DirFS(c.policyDirectory)
	}
	policies, err := world.LoadPolicies(files)
	if err != nil {
		return err
	}
	mission, err := startMission(policies, c)
	if err != nil {
		return err
	}
	if c.recordingPath != "" {
		recording, createErr := replays.Create(c.recordingPath, false)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, recording.Close()) }()
		for _, u := range mission.ListAgentUnits() {
			if err := recording.Record(u.Name(), u.Agent); err != nil {
				return err
			}
		}
	}
	if c.isHeadless {
		return runHeadless(mission, c.maxTicks)
	}
	return runWindow(mission, policies, c)
}

// startMission returns a new world, with the orders of c given.
func startMission(policies *world.Policies, c config) (*world.World, error) {
	mission, err := world.New(policies, c.world)
	if err != nil {
		return nil, err
	}
	background := world.BuildBackground()
	for _, u := range mission.ListAgentUnits() {
		err = errors.Join(err, u.Agent.SetBackground(background))
	}
	for _, text := range c.orders {
		err = errors.Join(err, mission.OrderSquad(text))
	}
	return mission, err
}

func runHeadless(mission *world.World, maxTicks int) error {
	previousGoals := map[*world.Unit]string{}
	tick := 0
	for ; tick < maxTicks && mission.Result == world.InProgress; tick++ {
		for range world.StepsPerTick {
			if err := mission.Step(world.Input{}); err != nil {
				return err
			}
		}
		for _, u := range mission.Units {
			if u.Goal != previousGoals[u] {
				fmt.Printf("%5d  %-10s %s\n", tick, u.Name(), cmp.Or(u.Goal, "(fallback)"))
				previousGoals[u] = u.Goal
			}
		}
	}
	fmt.Printf("%s after %d ticks\n", mission.Result, tick)
	return nil
}
