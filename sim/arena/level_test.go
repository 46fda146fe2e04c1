package arena_test

import (
	"slices"
	"testing"

	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/grid"
)

// findReachable returns the distances from the fighter's start, using every key that it can collect except missingKey.
func findReachable(w *arena.World, missingKey arena.Colour) *grid.Field {
	floor := w.Floor.Clone()
	for _, door := range w.Doors {
		floor.Set(door.Tile, door.Lock == "")
	}
	for range w.Doors {
		field := floor.NewStepField(w.Fighter.Position.Tile())
		for _, door := range w.Doors {
			if door.Lock != "" && door.Lock != missingKey {
				floor.Set(door.Tile, slices.ContainsFunc(w.Pickups, func(p arena.Pickup) bool {
					return p.Kind.Key() == door.Lock && field.At(p.Position.Tile()) != grid.Unreachable
				}))
			}
		}
	}
	return floor.NewStepField(w.Fighter.Position.Tile())
}

func TestEveryLevelCanBeFinishedAndNeedsEveryKey(t *testing.T) {
	for seed := range uint64(1000) {
		w := arena.New(seed)
		reachable := findReachable(w, "")
		for p := range w.Floor.Bounds().Points() {
			if (w.Floor.IsOpen(p) || p == w.Exit) && reachable.At(p) == grid.Unreachable {
				t.Fatalf("seed %d: %v cannot be reached", seed, p)
			}
		}
		locked := slices.DeleteFunc(slices.Clone(w.Doors), func(d arena.Door) bool { return d.Lock == "" })
		if len(locked) == 0 {
			t.Fatalf("seed %d has no locked door", seed)
		}
		for _, door := range locked {
			if findReachable(w, door.Lock).At(w.Exit) != grid.Unreachable {
				t.Fatalf("seed %d: the exit can be reached without the %s key", seed, door.Lock)
			}
		}
	}
}
