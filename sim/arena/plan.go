package arena

import "github.com/bridle/bridle/sim/grid"

// Plan is the layout of an imported level.
type Plan struct {
	Floor       *grid.Grid // open also under each door
	Doors       []Door
	Start, Exit grid.Point
	Facing      grid.Angle
	Enemies     []Placement[Species]
	Items       []Placement[Item]
}

// Placement is an enemy or an item of a plan.
type Placement[Kind any] struct {
	Kind Kind
	Tile grid.Point
}

// NewFromPlan returns the level of plan, and takes ownership of plan. seed affects only the random events.
func NewFromPlan(plan Plan, seed uint64) *World {
	s := State{Seed: seed, RNG: grid.RNG(seed), Floor: plan.Floor, Doors: plan.Doors, Exit: plan.Exit, Fighter: newFighter(plan.Start)}
	s.Fighter.Facing = plan.Facing
	bounds := grid.Rect{Min: plan.Start, Max: plan.Start}
	for p := range plan.Floor.Bounds().Points() {
		if plan.Floor.IsOpen(p) {
			bounds = bounds.Extend(p)
		}
	}
	s.Rooms = []Room{{Area: bounds}}
	for _, enemy := range plan.Enemies {
		s.spawnEnemy(enemy.Kind, enemy.Tile)
	}
	for _, item := range plan.Items {
		s.addPickup(item.Kind, item.Tile.Centre())
	}
	return newWorld(s)
}
