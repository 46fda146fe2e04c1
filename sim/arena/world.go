// Package arena is a deterministic tile world for the fighter: rooms, doors,
// keys, pickups and enemies, made from a seed. It senses and moves, and leaves
// every choice to the policy.
package arena

import (
	"errors"
	"slices"

	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// World is one level and everything in it. It is a fighter.Body.
type World struct {
	State

	// These are derived from State.
	collisionGrid *grid.Grid // the floor, with each door blocked unless it is open
	routingGrid   *grid.Grid // the floor, with each door blocked if the fighter lacks its key
	fieldCache    map[grid.Point]*grid.Field
}

var _ fighter.Body = (*World)(nil)

// ErrGameOver is returned by Act after the game has ended.
var ErrGameOver = errors.New("the arena's game is over")

// New generates the level of seed. Every level can be finished.
func New(seed uint64) *World { return newWorld(generateLevel(seed)) }

func newWorld(state State) *World {
	w := &World{State: state, collisionGrid: state.Floor.Clone()}
	for _, door := range w.Doors {
		w.collisionGrid.Set(door.Tile, door.OpenTicks == DoorOpenTicks)
	}
	w.resetRoutes()
	return w
}

// Act executes intent, and advances the world by one tick.
func (w *World) Act(intent fighter.Intent) (fighter.Result, error) {
	if w.Outcome != "" {
		return fighter.Result{Outcome: w.Outcome}, ErrGameOver
	}
	w.Events = nil
	w.ageFlashes()
	w.Fighter.decrementTimers()

	result := w.applyMove(intent)
	w.switchWeapon(intent.Wield)
	w.updateFacing(intent)
	w.collectPickups()
	health := w.Fighter.Health
	if intent.Fire {
		w.fireWeapon(intent.Target)
	}
	w.moveDoors()
	w.moveEnemies()
	w.moveProjectiles()
	w.Tick++
	w.updateTraces()

	if !w.Fighter.IsAlive() {
		w.Outcome = fighter.Died
	} else if w.Fighter.Position.IsWithin(w.Exit.Centre(), arrivalRadius) {
		w.Outcome = fighter.Cleared
		w.addEvent(Exited, "exit")
	}
	result.Hurt, result.Outcome = w.Fighter.Health < health, w.Outcome
	return result, nil
}

func (a *Actor) decrementTimers() {
	a.CooldownTicks, a.PainTicks = max(a.CooldownTicks-1, 0), max(a.PainTicks-1, 0)
}

func (w *World) ageFlashes() {
	for i := range w.Flashes {
		w.Flashes[i].Age++
	}
	w.Flashes = slices.DeleteFunc(w.Flashes, func(f Flash) bool { return f.Age >= FlashTicks })
}

const (
	doorTriggerRadius = 100 * Unit // exceeds the distance to the tile's centre of any actor that touches the tile
	doorHoldTicks     = 3 * fighter.TicksPerSecond
)

func (w *World) moveDoors() {
	for i := range w.Doors {
		door := &w.Doors[i]
		door.HoldTicks = max(door.HoldTicks-1, 0)
		if w.triggerDoor(door) {
			door.HoldTicks = doorHoldTicks
		}
		if door.HoldTicks > 0 {
			door.OpenTicks = min(door.OpenTicks+1, DoorOpenTicks)
		} else {
			door.OpenTicks = max(door.OpenTicks-1, 0)
		}
		w.collisionGrid.Set(door.Tile, door.OpenTicks == DoorOpenTicks)
	}
}

// triggerDoor reports whether an actor that may open door is near it. It unlocks door if the fighter is near and has the
// key.
func (w *World) triggerDoor(door *Door) bool {
	centre := door.Tile.Centre()
	fighterNear := w.Fighter.Position.IsWithin(centre, doorTriggerRadius)
	if door.Lock != "" && !door.Unlocked {
		if !fighterNear || !slices.Contains(w.Fighter.Keys, door.Lock) {
			return false
		}
		door.Unlocked = true
		w.addEvent(Unlocked, string(door.Lock)+" door")
	}
	for i := range w.Enemies {
		if e := &w.Enemies[i]; e.Awake && e.IsAlive() && e.Position.IsWithin(centre, doorTriggerRadius) {
			return true
		}
	}
	return fighterNear
}
