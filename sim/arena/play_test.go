package arena_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	seeds  = flag.Int("seeds", 20, "play the levels from 1 to this")
)

const tickLimit = 5 * 60 * fighter.TicksPerSecond

var policy = fighter.Policy()

func newPilot(t *testing.T, w *arena.World, policy *runtime.Policy, orders ...string) *fighter.Pilot {
	t.Helper()
	agent := policy.NewAgent()
	for _, order := range orders {
		if err := agent.Order(order).Err(); err != nil {
			t.Fatal(err)
		}
	}
	return runtime.Must(fighter.NewPilot(agent, w))
}

func playTicks(t *testing.T, pilot *fighter.Pilot, tickCount int, onTick func(runtime.Decision, fighter.Result)) fighter.Outcome {
	t.Helper()
	outcome, _, err := pilot.Play(t.Context(), fighter.PlayOptions{TickLimit: tickCount, AfterTick: onTick})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestPolicyClearsTheLevelsWithAllItsGoals(t *testing.T) {
	outcomes, goals, eventTexts := map[fighter.Outcome]int{}, map[string]int{}, map[string]bool{}
	ticks := 0
	for seed := range *seeds {
		w := arena.New(uint64(seed + 1))
		outcomes[playTicks(t, newPilot(t, w, policy), tickLimit, func(d runtime.Decision, _ fighter.Result) {
			goals[d.Goal()]++
			if len(d.Refusals()) > 0 || !w.Floor.FitsSquare(w.Fighter.Position, w.Fighter.Radius) {
				t.Fatalf("seed %d, tick %d: at %v, with refusals %v", w.Seed, w.Tick, w.Fighter.Position, d.Refusals())
			}
			for _, event := range w.Events {
				eventTexts[event.String()] = true
			}
		})]++
		ticks += w.Tick
		if w.Outcome != fighter.Cleared {
			t.Logf("seed %d: %q at tick %d", w.Seed, w.Outcome, w.Tick)
		}
	}
	t.Logf("%v in %d ticks a level; goals %v", outcomes, ticks / *seeds, goals)
	if 20*outcomes[fighter.Cleared] < 18**seeds {
		t.Errorf("too few levels cleared: %v", outcomes)
	}
	for _, goal := range []string{"HEAL", "DODGE", "RETREAT", "ATTACK", "SEARCH", "RESUPPLY", "EXPLORE"} {
		if goals[goal] == 0 {
			t.Errorf("%s was never used", goal)
		}
	}
	for _, text := range []string{"picked up the red key", "unlocked the red door", "picked up the shotgun", "killed a brute", "reached the exit"} {
		if !eventTexts[text] {
			t.Errorf("no event was %q", text)
		}
	}
}

func TestFightingAndDodgingBothMatter(t *testing.T) {
	restrictedPolicy := runtime.Must(runtime.Load("hampered.bridle", policy.Source()+"\n"+`order "no footwork" forbids sidestep, strafe, back_away`))
	for _, orders := range [][]string{{"don't fire", "no footwork"}, {"don't fire"}, {"no footwork"}} {
		clearedCount := 0
		for seed := range *seeds {
			if playTicks(t, newPilot(t, arena.New(uint64(seed+1)), restrictedPolicy, orders...), tickLimit, nil) == fighter.Cleared {
				clearedCount++
			}
		}
		t.Logf("%q: %d of %d cleared", orders, clearedCount, *seeds)
		if 2*clearedCount > *seeds {
			t.Errorf("%q has too little effect", orders)
		}
	}
}

func TestOrdersAreObeyedInTheMiddleOfAFight(t *testing.T) {
	shotsWithoutMoving, distanceWithoutFiring := 0, 0
	for seed := range uint64(10) {
		for _, order := range []string{"don't fire", "don't move"} {
			w := arena.New(seed)
			pilot := newPilot(t, w, policy)
			for w.Fighter.ShotCount < 3 && w.Tick < tickLimit {
				playTicks(t, pilot, 1, nil)
			}
			pilot.Agent.Order(order)
			before := w.Fighter
			playTicks(t, pilot, 500, func(runtime.Decision, fighter.Result) {
				fired, moved := w.Fighter.ShotCount-before.ShotCount, w.Fighter.Position.Distance(before.Position)
				if order == "don't fire" && fired > 0 || order == "don't move" && moved > 0 {
					t.Fatalf("seed %d, tick %d: %q was disobeyed", seed, w.Tick, order)
				}
				shotsWithoutMoving, distanceWithoutFiring = shotsWithoutMoving+fired, distanceWithoutFiring+moved
			})
		}
	}
	if shotsWithoutMoving == 0 || distanceWithoutFiring == 0 {
		t.Error("an order stopped more than it names")
	}
}

func TestRestoredWorldContinuesIdentically(t *testing.T) {
	for seed := range uint64(3) {
		w := arena.New(seed)
		pilot := newPilot(t, w, policy)
		for w.Outcome == "" && w.Tick < tickLimit {
			clone := runtime.Must(arena.Restore(w.Save()))
			playTicks(t, runtime.Must(fighter.NewPilot(runtime.Must(policy.Restore(pilot.Agent.Snapshot())), clone)), 97, nil)
			playTicks(t, pilot, 97, func(runtime.Decision, fighter.Result) {
				if route := w.Route(); len(route) > 0 && route[len(route)-1] != w.Fighter.RouteGoal.Tile() {
					t.Fatalf("seed %d, tick %d: the route ends elsewhere", seed, w.Tick)
				}
			})
			if !bytes.Equal(w.Save(), clone.Save()) {
				t.Fatalf("seed %d: the worlds differ at tick %d", seed, w.Tick)
			}
		}
		if _, err := w.Act(fighter.Intent{}); !errors.Is(err, arena.ErrGameOver) {
			t.Errorf("seed %d: acting after the end gave %v", seed, err)
		}
	}
}

func TestMoveWithNoObjectIsBlocked(t *testing.T) {
	w := arena.New(1)
	for _, move := range []fighter.Move{fighter.Fetch, fighter.CloseIn, fighter.Track, fighter.Strafe, fighter.BackAway, "fly"} {
		result, err := w.Act(fighter.Intent{Move: move, Object: -1, Fire: true, Target: -1, Wield: fighter.BFG})
		if err != nil || !result.Blocked || w.Fighter.ShotCount > 0 || w.Fighter.Weapon != fighter.Pistol {
			t.Errorf("%s: %+v, %v, %+v", move, result, err, w.Fighter)
		}
	}
}

// The golden snapshot fixes the format, and the world's physics under intents that do not depend on the policy.
func TestGoldenSnapshot(t *testing.T) {
	const path = "testdata/arena.snapshot"
	w := arena.New(1)
	var senses fighter.Senses
	for w.Tick < 300 {
		w.Sense(&senses)
		intent := fighter.Intent{Move: fighter.Advance}
		if i := slices.IndexFunc(senses.Enemies, func(e fighter.Enemy) bool { return e.Exposed }); i >= 0 {
			intent = fighter.Intent{Move: fighter.Strafe, Object: senses.Enemies[i].ID, Fire: true, Target: senses.Enemies[i].ID}
		}
		runtime.Must(w.Act(intent))
	}
	saved := w.Save()
	if *update {
		if err := os.WriteFile(path, saved, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if golden := runtime.Must(arena.Restore(runtime.Must(os.ReadFile(path)))); !bytes.Equal(golden.Save(), saved) {
		t.Error("old snapshots would continue differently: raise the format's version, and run with -update")
	}
	w.Enemies[0].Kind = "dragon"
	if _, err := arena.Restore(w.Save()); err == nil || !strings.Contains(err.Error(), "enemy") {
		t.Errorf("an unknown species: got %v", err)
	}
}
