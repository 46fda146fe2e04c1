package world

import (
	"os"
	"slices"
	"testing"

	"github.com/bridle/bridle/runtime"
)

func newTestWorld(t *testing.T, options Options) *World {
	t.Helper()
	policies, err := LoadPolicies(os.DirFS(".."))
	if err != nil {
		t.Fatal(err)
	}
	return runtime.Must(New(policies, options))
}

// keepGuard kills every guard but the one at index, and returns that one.
func keepGuard(w *World, index int) *Unit {
	for _, guard := range slices.Delete(slices.Clone(w.Guards), index, index+1) {
		guard.Health = 0
	}
	return w.Guards[index]
}

// stepUntil steps w with input until condition is true, and fails after maxSeconds of game time.
func stepUntil(t *testing.T, w *World, input Input, maxSeconds int, condition func() bool) {
	t.Helper()
	for range maxSeconds * StepsPerSecond {
		if err := w.Step(input); err != nil {
			t.Fatal(err)
		}
		if condition() {
			return
		}
	}
	for _, u := range w.Units {
		t.Logf("%s: goal %q, health %d, position %.1f", u.Name(), u.Goal, u.Health, u.Position)
	}
	t.Fatalf("the condition is still false after %d s", maxSeconds)
}

func TestEveryFreeCellIsReachable(t *testing.T) {
	field := pathfinder{}.getField(ExitCell)
	for cell := range ListCells() {
		if !IsSolid(cell) && field[cell.Y][cell.X] == 0 {
			t.Errorf("no path leads from %v to the exit", cell)
		}
	}
}

func TestEveryGuardCompletesItsPatrol(t *testing.T) {
	w := newTestWorld(t, Options{})
	hasIdled := map[*Unit]bool{}
	stepUntil(t, w, Input{}, 30, func() bool {
		for _, guard := range w.Guards {
			if guard.Goal == "IDLE" {
				hasIdled[guard] = true
			} else if guard.Goal != "PATROL" {
				t.Fatalf("%s does %q, with the intruders at their start", guard.Name(), guard.Goal)
			}
		}
		return len(hasIdled) == len(w.Guards)
	})
}

func TestAStoneDrawsAGuardAway(t *testing.T) {
	w := newTestWorld(t, Options{})
	guard, target := keepGuard(w, 0), Cell{14, 11}
	w.throwStone(&Unit{Position: Cell{14, 14}.Centre()}, target.Centre())
	stepUntil(t, w, Input{}, 10, func() bool { return guard.Goal == "SEARCH" && guard.Position.Cell() == target })
	for _, goal := range []string{"GIVE_UP", "PATROL"} {
		stepUntil(t, w, Input{}, 10, func() bool { return guard.Goal == goal })
	}
}

func TestABushHidesThePlayerFromADistance(t *testing.T) {
	guard := &Unit{Role: Guard, Position: Cell{5, 12}.Centre()}
	for x, expected := range map[int]bool{8: true, 9: false} {
		if actual := guard.canSee(&Unit{Position: Cell{x, 12}.Centre()}); actual != expected {
			t.Errorf("canSee at x = %d is %t, expected %t", x, actual, expected)
		}
	}
}

func TestAGuardCallsForHelpAndKillsAnExposedPlayer(t *testing.T) {
	w := newTestWorld(t, Options{})
	w.Player.Position = Cell{8, 10}.Centre()
	stepUntil(t, w, Input{}, 5, func() bool { return w.Guards[0].Goal == "ATTACK" })
	stepUntil(t, w, Input{}, 2, func() bool { return w.Guards[1].IsAlarmed && w.Guards[1].Goal == "SEARCH" })
	stepUntil(t, w, Input{}, 10, func() bool { return w.Result == Killed })
}

func TestTheSirenAlarmsEveryGuard(t *testing.T) {
	w := newTestWorld(t, Options{})
	w.Guards[6].addNoise(PlansCell, 0, true)
	stepUntil(t, w, Input{}, 10, func() bool { return !slices.ContainsFunc(w.Guards, func(u *Unit) bool { return !u.IsAlarmed }) })
}

func TestTheSquadCarriesOutOrdersUntilTheyLapse(t *testing.T) {
	w := newTestWorld(t, Options{})
	guard := keepGuard(w, 0)
	w.Marker = Cell{5, 14}
	for _, order := range []string{"go to the marker", "distract them", "hold fire for 2 seconds", "attack guard 1"} {
		if err := w.OrderSquad(order); err != nil {
			t.Fatal(err)
		}
		stepUntil(t, w, Input{}, 30, func() bool {
			return !slices.ContainsFunc(w.Allies, func(u *Unit) bool { return u.IsAlive() && len(u.Agent.Standing()) > 0 })
		})
	}
	if guard.IsAlive() {
		t.Errorf("guard 1 has a health of %d after the attack", guard.Health)
	}
	if w.OrderSquad("dance") == nil {
		t.Error("an unknown order was accepted")
	}
}

func TestTheRaiderEscapesFromAnEmptyCompound(t *testing.T) {
	w := newTestWorld(t, Options{IsAutoplay: true})
	keepGuard(w, 0).Health = 0
	stepUntil(t, w, Input{}, 180, func() bool { return w.Result == Escaped })
}

func TestThePlayerStopsAtAWall(t *testing.T) {
	w := newTestWorld(t, Options{})
	stepUntil(t, w, Input{Direction: Vector{1, 0}, IsRunning: true}, 2, func() bool { return w.StepCount == StepsPerSecond })
	if expected := (Vector{7 - UnitRadius, 14.5}); w.Player.Position.DistanceTo(expected) > 0.01 {
		t.Errorf("the player is at %v, expected %v", w.Player.Position, expected)
	}
}
