package arena

import (
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

const (
	arrivalRadius   = 24 * Unit // a position within this distance counts as reached
	maxCachedFields = 256
)

// resetRoutes rebuilds routingGrid from the fighter's keys, and clears fieldCache.
func (w *World) resetRoutes() {
	w.routingGrid, w.fieldCache = w.Floor.Clone(), map[grid.Point]*grid.Field{}
	for _, door := range w.Doors {
		w.routingGrid.Set(door.Tile, door.Lock == "" || slices.Contains(w.Fighter.Keys, door.Lock))
	}
}

// distanceField returns the distances to the tile of goal.
func (w *World) distanceField(goal grid.Vec) *grid.Field {
	tile := goal.Tile()
	if w.fieldCache[tile] == nil {
		if len(w.fieldCache) == maxCachedFields {
			clear(w.fieldCache)
		}
		w.fieldCache[tile] = w.routingGrid.NewOctileField(tile)
	}
	return w.fieldCache[tile]
}

// routeLength returns the length of the fighter's route to goal, in DOOM's units.
func (w *World) routeLength(goal grid.Vec) (length int, reachable bool) {
	distance := w.distanceField(w.Fighter.Position).At(goal.Tile())
	if distance == grid.Unreachable {
		return 0, false
	}
	return distance * (grid.TileSize / Unit) / grid.Straight, true
}

// findObjective returns the exit if it is reachable, and else the nearest reachable key.
func (w *World) findObjective() (position grid.Vec, ok bool) {
	if _, ok := w.routeLength(w.Exit.Centre()); ok {
		return w.Exit.Centre(), true
	}
	nearest := 0
	for _, p := range w.Pickups {
		if length, reachable := w.routeLength(p.Position); reachable && p.Kind.Key() != "" && (!ok || length < nearest) {
			position, nearest, ok = p.Position, length, true
		}
	}
	return position, ok
}

// Route returns the tiles of the fighter's current route, or nil if it has none.
func (w *World) Route() []grid.Point {
	if !w.Fighter.HasRoute {
		return nil
	}
	return w.routingGrid.NewOctileField(w.Fighter.RouteGoal.Tile()).Route(w.Fighter.Position.Tile())
}

// findWaypoint returns the farthest point of the route to goal that a can reach in a straight line.
func (w *World) findWaypoint(a *Actor, goal grid.Vec) (waypoint grid.Vec, ok bool) {
	return w.distanceField(goal).FindWaypoint(a.Position, goal, a.Radius)
}

// slideAlongWalls returns the end of step, without the component that a wall blocks.
func (w *World) slideAlongWalls(from, step grid.Vec, radius int) grid.Vec {
	for _, part := range [...]grid.Vec{step, {X: step.X}, {Y: step.Y}} {
		if to := from.Add(part); to != from && w.collisionGrid.FitsSquare(to, radius) {
			return to
		}
	}
	return from
}

// collidesWithActor reports whether a, at the position to, would overlap another actor without moving away from it.
func (w *World) collidesWithActor(a *Actor, to grid.Vec) bool {
	overlaps := func(other *Actor) bool {
		return other != a && to.IsWithin(other.Position, a.Radius+other.Radius) &&
			to.Distance(other.Position) <= a.Position.Distance(other.Position)
	}
	for e := range w.livingEnemies {
		if overlaps(&e.Actor) {
			return true
		}
	}
	return overlaps(&w.Fighter.Actor)
}

// tryStep moves a by step, unless less than a quarter of it is possible, and reports whether a moved.
func (w *World) tryStep(a *Actor, step grid.Vec) bool {
	to := w.slideAlongWalls(a.Position, step, a.Radius)
	if to.IsWithin(a.Position, step.Length()/4) || w.collidesWithActor(a, to) {
		return false
	}
	a.Position, a.Velocity = to, to.Sub(a.Position)
	return true
}

// tryStepWithAvoidance is tryStep, with a sidestep if another actor blocks the way.
func (w *World) tryStepWithAvoidance(a *Actor, step grid.Vec) bool {
	if w.tryStep(a, step) {
		return true
	}
	if !w.routingGrid.FitsSquare(a.Position.Add(step), a.Radius) {
		// Rounding error has put the actor against a corner, so it steps toward its tile's centre.
		return w.tryStep(a, a.Position.Tile().Centre().Sub(a.Position).Resize(step.Length()/2))
	}
	if !w.collidesWithActor(a, a.Position.Add(step)) {
		return false // blocked by a door that is opening
	}
	for _, degrees := range [...]int{45, 90} {
		if w.tryStep(a, step.Angle().Turn(a.StrafeSide*degrees*grid.Degree).Vec(step.Length())) {
			return true
		}
	}
	a.StrafeSide = -a.StrafeSide
	return false
}
