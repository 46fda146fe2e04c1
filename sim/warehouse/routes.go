package warehouse

import (
	"slices"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/sim/grid"
)

// A routeCache holds the distance fields that avoid a set of zones and all parked robots.
type routeCache struct {
	floor          *grid.Grid
	fields         map[int]*grid.Field // by the index of the goal
	exitField      *grid.Field         // to the tiles outside the zones
	isUnrestricted bool                // floor equals the world's floor

	chargerIDs   []int
	chargerTiles []grid.Point
	chargerIndex *grid.NearestGoalIndex // of chargerTiles
}

func (w *World) routeCacheFor(avoid Zones) *routeCache {
	avoid %= Zones(len(w.routeCaches))
	if w.routeCaches[avoid] != nil {
		return w.routeCaches[avoid]
	}
	floor := w.Floor.Clone()
	for p := range floor.Bounds().Points() {
		if w.isInZones(avoid, p) {
			floor.Set(p, false)
		}
	}
	for i := range w.Robots {
		if r := &w.Robots[i]; r.isParked() {
			floor.Set(r.Tile, false)
		}
	}
	a := &routeCache{floor: floor, fields: map[int]*grid.Field{}, isUnrestricted: slices.Equal(floor.Tiles, w.Floor.Tiles)}
	for id, place := range w.Places {
		if place.Kind == Charger {
			a.chargerIDs, a.chargerTiles = append(a.chargerIDs, id), append(a.chargerTiles, place.Tile)
		}
	}
	if reusable := w.reusableCaches[avoid]; reusable != nil && reusable.floor.Width == floor.Width && slices.Equal(reusable.floor.Tiles, floor.Tiles) {
		a.floor = reusable.floor
		if slices.Equal(reusable.chargerTiles, a.chargerTiles) {
			a.chargerIndex = reusable.chargerIndex
		}
		for _, place := range w.Places {
			a.fields[floor.Index(place.Tile)] = reusable.fields[floor.Index(place.Tile)]
		}
	}
	w.routeCaches[avoid], w.reusableCaches[avoid] = a, nil
	return a
}

// ReuseRoutes takes over the distance fields of other that are valid in w. It affects only speed. other must not be used
// afterwards.
func (w *World) ReuseRoutes(other *World) { w.reusableCaches = other.routeCaches }

func (a *routeCache) fieldTo(goal grid.Point) *grid.Field {
	field := a.fields[a.floor.Index(goal)]
	if field == nil {
		field = a.floor.NewStepField(goal)
		a.fields[a.floor.Index(goal)] = field
	}
	return field
}

func (a *routeCache) nearestChargers(tile grid.Point) []grid.GoalDistance {
	if a.chargerIndex == nil {
		a.chargerIndex = a.floor.NewNearestGoalIndex(a.chargerTiles...)
	}
	return a.chargerIndex.At(tile)
}

// evictFields frees the cached fields of a tile that is no longer a goal.
func (w *World) evictFields(goal grid.Point) {
	for _, a := range w.routeCaches {
		if a != nil {
			delete(a.fields, w.Floor.Index(goal))
		}
	}
}

// distance returns the steps from a robot to a goal, or grid.Unreachable.
func (a *routeCache) distance(r *Robot, goal grid.Point) int {
	if r.Tile == goal {
		return 0
	}
	field := a.fieldTo(goal)
	steps := field.At(r.Tile)
	if r.isParked() { // its own tile is blocked in floor
		for _, side := range grid.CardinalSteps {
			steps = min(steps-1, field.At(r.Tile.Add(side))) + 1
		}
	}
	return steps
}

// canReach reports whether r can reach goal. An unrestricted floor is connected.
func (a *routeCache) canReach(r *Robot, goal grid.Point) bool {
	return a.isUnrestricted || a.distance(r, goal) != grid.Unreachable
}

// exitField returns the distances to the tiles outside avoid from which a charger is reachable, or to all tiles outside it
// if there are none.
func (w *World) exitField(avoid Zones) *grid.Field {
	allowed := w.routeCacheFor(avoid)
	if allowed.exitField != nil {
		return allowed.exitField
	}
	var outside, chargerReachable []grid.Point
	toCharger := allowed.floor.NewStepField(allowed.chargerTiles...)
	for p := range w.Floor.Bounds().Points() {
		if allowed.floor.IsOpen(p) {
			outside = append(outside, p)
		}
		if toCharger.At(p) != grid.Unreachable {
			chargerReachable = append(chargerReachable, p)
		}
	}
	if chargerReachable == nil {
		chargerReachable = outside
	}
	allowed.exitField = w.routeCacheFor(0).floor.NewStepField(chargerReachable...)
	return allowed.exitField
}

// fieldForIntent returns the distance field that r follows under its intent, or nil if it has no reachable goal.
func (w *World) fieldForIntent(r *Robot) *grid.Field {
	var field *grid.Field
	if r.isMotorOn() && r.Intent.Action == Leave {
		field = w.exitField(r.Intent.Avoid)
	}
	if r.isMotorOn() && r.Intent.Action == Drive {
		goal := w.Places[r.Intent.Place].Tile
		field = w.routeCacheFor(r.Intent.Avoid).fieldTo(goal)
		if r.Intent.Ring {
			if ring := w.routeCacheFor(r.Intent.Avoid.With(Centre)).fieldTo(goal); ring.At(r.Tile) != grid.Unreachable {
				field = ring
			}
		}
	}
	if field == nil || field.At(r.Tile) == grid.Unreachable {
		return nil
	}
	return field
}

// Route returns the tiles of a robot's route from its current tile, ignoring other moving robots.
func (w *World) Route(robot int) []grid.Point { return w.routeOf(&w.Robots[robot]) }

// RouteFor returns the route of a command that the robot has not yet executed.
func (w *World) RouteFor(robot int, command actuators.Command) []grid.Point {
	r := w.Robots[robot]
	r.Intent = decodeIntent(command, r.Intent.Avoid)
	if r.Intent.Action == Drive && !w.isAvailable(r.Intent.Place, robot) {
		return nil
	}
	return w.routeOf(&r)
}

func (w *World) routeOf(r *Robot) []grid.Point {
	if field := w.fieldForIntent(r); field != nil {
		return field.Route(r.Tile)
	}
	return nil
}
