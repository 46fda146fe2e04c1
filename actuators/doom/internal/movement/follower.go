package movement

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/actuators/doom/level"
)

// Progress is the status of a Follower.
type Progress int

// The Progress values.
const (
	Moving   Progress = iota
	Waiting           // for a door, a lift or a crusher
	Done              // the last waypoint is reached
	OffRoute          // the player has left the leg, or the leg is blocked
	Stuck             // no progress before a timeout
)

// Follower steers the player along one route leg.
type Follower struct {
	*route.Leg
	// NearestIndex is the index of the waypoint nearest to the player.
	NearestIndex int

	controller    *Controller
	navigator     *route.Navigator
	furthestIndex int
	stalledTics   int // tics since furthestIndex increased
	waitedTics    int
	isJumping     bool
	isRunningUp   bool // preparing a sprint jump, during which maxDeviation does not apply
}

// NewFollower returns a Follower at the start of leg.
func (c *Controller) NewFollower(leg *route.Leg, navigator *route.Navigator) *Follower {
	return &Follower{Leg: leg, controller: c, navigator: navigator}
}

const (
	cautiousSpeed    = 6
	maxDeviation     = 72   // distance from the nearest waypoint
	stuckTimeoutTics = 40   // without progress
	waitTimeoutTics  = 1400 // a door can stay closed for 30 seconds
)

// Step returns this tic's velocity along the leg, and the resulting progress.
func (f *Follower) Step() (geometry.Vec, Progress) {
	if !f.updateNearestIndex() {
		return geometry.Vec{}, OffRoute
	}
	velocity, progress := f.computeVelocity()
	switch {
	case f.NearestIndex > f.furthestIndex:
		f.furthestIndex, f.stalledTics = f.NearestIndex, 0
	case progress == Waiting:
		f.waitedTics++
		if f.waitedTics > waitTimeoutTics {
			return velocity, Stuck
		}
	case progress == Moving:
		f.stalledTics++
		if f.stalledTics > stuckTimeoutTics {
			return velocity, Stuck
		}
	}
	return velocity, progress
}

// NextPosition returns the position of the waypoint after NearestIndex.
func (f *Follower) NextPosition() geometry.Vec {
	return f.Waypoints[min(f.NearestIndex+1, len(f.Waypoints)-1)].Position
}

func (f *Follower) updateNearestIndex() bool {
	if f.isRunningUp {
		return true
	}
	player, nearest := f.controller.Player, math.Inf(1)
	from := f.NearestIndex
	for i := max(from-6, 0); i < min(from+16, len(f.Waypoints)); i++ {
		waypoint := f.Waypoints[i]
		distance := waypoint.Position.Dist(player.Position)
		if distance >= nearest || waypoint.MustCross && i > 0 {
			continue
		}
		if placement, _ := f.controller.Level.GetPlacementAt(waypoint.Position, level.Radius); !placement.CanEnterFrom(int32(player.Z)) ||
			player.Z-float64(placement.Floor) > level.MaxStepHeight {
			distance += maxDeviation / 2
		}
		if distance < nearest {
			f.NearestIndex, nearest = i, distance
		}
	}
	return nearest < maxDeviation || f.isJumping && nearest < 3*maxDeviation
}

// lookaheadCounts lists the waypoint offsets that are tried for a direct move, largest first.
var lookaheadCounts = []int{14, 10, 7, 5, 3, 2, 1}

func (f *Follower) computeVelocity() (geometry.Vec, Progress) {
	controller, last := f.controller, len(f.Waypoints)-1
	end := f.Waypoints[last]
	horizon := f.NearestIndex
	for horizon < min(f.NearestIndex+lookaheadCounts[0], last) && !f.Waypoints[horizon+1].IsJump && !f.Waypoints[horizon+1].MustCross {
		if !f.navigator.IsPassable(f.Waypoints[horizon+1]) {
			return geometry.Vec{}, OffRoute
		}
		if f.entersDescendingCrusher(horizon + 1) {
			return controller.getApproachVelocity(f.Waypoints[max(horizon-1, f.NearestIndex)].Position), Waiting
		}
		horizon++
	}
	switch {
	case horizon < last && f.Waypoints[horizon+1].IsJump &&
		(f.isJumping || f.isRunningUp || horizon-f.NearestIndex <= 6 && controller.canReach(f.Waypoints[horizon].Position, walkOptions{})):
		return f.performJump(f.Waypoints[horizon].Position, f.Waypoints[horizon+1])
	case end.MustCross && f.NearestIndex >= last-1 &&
		(f.furthestIndex == last || controller.Player.Position.Dist(f.Waypoints[f.NearestIndex].Position) < 12):
		return f.crossFinalWaypoint()
	case f.NearestIndex == last && controller.Player.Position.Dist(end.Position) < 8:
		return controller.getApproachVelocity(end.Position), Done
	}
	f.isJumping = false
	for _, ignoreObstacles := range []bool{false, true} {
		lastTried := -1
		for _, lookahead := range lookaheadCounts {
			i := min(f.NearestIndex+lookahead, horizon)
			options := f.getWalkOptions(i)
			options.keepMargin, options.ignoreObstacles = lookahead > 2, ignoreObstacles
			if i == lastTried && options.keepMargin || ignoreObstacles && lookahead > 5 {
				continue
			}
			lastTried = i
			if velocity, ok := f.tryDirectMove(i, options); ok {
				return velocity, f.getProgress(i)
			}
		}
	}
	return f.getFallbackVelocity(horizon)
}

// entersDescendingCrusher reports whether waypoint i is near and under a descending crusher, while the player is not
// yet under one.
func (f *Follower) entersDescendingCrusher(i int) bool {
	if i > f.NearestIndex+6 {
		return false
	}
	target, _ := f.controller.Level.GetPlacementAt(f.Waypoints[i].Position, level.Radius)
	if !target.CrusherDescending {
		return false
	}
	current, _ := f.controller.Level.GetPlacementAt(f.controller.Player.Position, level.Radius)
	return !current.UnderCrusher
}

// getWalkOptions permits a shortcut the same drops and floor damage that the leg has up to waypoint lastIndex.
func (f *Follower) getWalkOptions(lastIndex int) (options walkOptions) {
	z := int32(f.controller.Player.Z)
	for _, waypoint := range f.Waypoints[f.NearestIndex : lastIndex+1] {
		placement, _ := f.controller.Level.GetPlacementAt(waypoint.Position, level.Radius)
		options.allowDrop = options.allowDrop || z-placement.Floor > level.MaxStepHeight
		options.allowDamage = options.allowDamage || placement.FloorDamage > 0 || placement.UnderCrusher
		z = placement.Floor
	}
	return options
}

func (f *Follower) tryDirectMove(i int, options walkOptions) (geometry.Vec, bool) {
	controller, target := f.controller, f.Waypoints[i].Position
	placement, _ := controller.Level.GetPlacementAt(target, level.Radius-0.1)
	if _, reason, z := controller.traceWalk(target, options); reason != reachedTarget || z != placement.Floor {
		return geometry.Vec{}, false
	}
	velocity := controller.getApproachVelocity(target)
	if i < len(f.Waypoints)-1 && target.Dist(controller.Player.Position) > 12 {
		velocity = velocity.Normalise().Scale(min(velocity.Len()+1, maxSpeed)) // no braking is needed before an intermediate waypoint
	}
	if !options.allowDrop && !options.keepMargin &&
		slices.ContainsFunc(f.Waypoints[f.NearestIndex:min(f.NearestIndex+5, len(f.Waypoints))],
			func(waypoint route.Waypoint) bool { return waypoint.NearHazard }) {
		velocity = velocity.Normalise().Scale(min(velocity.Len(), cautiousSpeed))
	}
	if options.ignoreObstacles {
		velocity = controller.avoidObstacles(velocity, options)
	}
	return controller.limitSpeedNearHazard(velocity, options), true
}

func (f *Follower) getProgress(i int) Progress {
	if i <= f.NearestIndex+1 && f.isSectorMoving(i) {
		return Waiting
	}
	return Moving
}

// isSectorMoving reports whether a sector at waypoint i or i+1 is moving.
func (f *Follower) isSectorMoving(i int) bool {
	var buffer [16]int32
	for _, waypoint := range f.Waypoints[i:min(i+2, len(f.Waypoints))] {
		footprint, _ := f.controller.Level.AppendOverlappedSectors(buffer[:0], waypoint.Position, level.Radius+1)
		for _, sector := range footprint {
			if f.controller.Level.Live.Sectors[sector].Moving {
				return true
			}
		}
	}
	return false
}

// getFallbackVelocity is used when no direct move is clear. It waits for a moving sector, or else slides along the
// obstruction.
func (f *Follower) getFallbackVelocity(horizon int) (geometry.Vec, Progress) {
	controller, waypointPosition := f.controller, f.Waypoints[f.NearestIndex].Position
	if f.isSectorMoving(f.NearestIndex) {
		placement, _ := controller.Level.GetPlacementAt(waypointPosition, level.Radius)
		if !placement.CanEnterFrom(int32(controller.Player.Z)) && f.NearestIndex > 0 {
			waypointPosition = f.Waypoints[f.NearestIndex-1].Position
		}
		return controller.getApproachVelocity(waypointPosition), Waiting
	}
	if controller.Player.Position.Dist(waypointPosition) > 4 && f.stalledTics%16 < 8 {
		return controller.getApproachVelocity(waypointPosition), Moving
	}
	return controller.getApproachVelocity(f.Waypoints[min(f.NearestIndex+1, horizon)].Position), Moving
}

// avoidObstacles deflects velocity to a direction that is free of monsters and barrels.
func (c *Controller) avoidObstacles(velocity geometry.Vec, options walkOptions) geometry.Vec {
	options.ignoreObstacles, options.keepMargin, options.allowDrop = false, false, false
	for _, deflection := range []float64{0, 0.4, 0.8, 1.2, 1.6} {
		for _, side := range []float64{c.strafeSign, -c.strafeSign} {
			if direction := geometry.FromAngle(velocity.Angle() + side*deflection); c.canReach(c.Player.Position.Add(direction.Scale(32)), options) {
				c.strafeSign = side
				return direction.Scale(velocity.Len())
			}
		}
	}
	return velocity
}

// crossFinalWaypoint moves over the line, or into the item, at the end of the leg.
func (f *Follower) crossFinalWaypoint() (geometry.Vec, Progress) {
	last := len(f.Waypoints) - 1
	target, previous := f.Waypoints[last].Position, f.Waypoints[max(last-1, 0)].Position
	offset := target.Sub(f.controller.Player.Position)
	f.furthestIndex = last
	if offset.Len() < 2 || offset.Dot(target.Sub(previous)) < 0 {
		return geometry.Vec{}, Done
	}
	if f.isSectorMoving(max(last-1, 0)) && f.controller.Player.Velocity.Len() < 1 {
		return offset.Normalise().Scale(4), Waiting
	}
	return offset.Normalise().Scale(7), Moving
}

// performJump first backs away from edge for a run-up, and then accelerates towards landing.
func (f *Follower) performJump(edge geometry.Vec, landing route.Waypoint) (geometry.Vec, Progress) {
	controller, direction, runUpDistance := f.controller, landing.Position.Sub(edge).Normalise(), 96.0
	if landing.NeedsSprint {
		runUpDistance, f.isRunningUp = route.SprintDistance, !f.isJumping || edge.Sub(controller.Player.Position).Dot(direction) > 0
	}
	if !f.isJumping {
		relocated := controller.withPlayerAt(edge)
		freeDistance, _, _ := relocated.traceWalk(edge.Sub(direction.Scale(runUpDistance)), walkOptions{ignoreObstacles: true, allowDamage: true})
		if start := edge.Sub(direction.Scale(freeDistance - 4)); controller.Player.Position.Dist(start) > 6 || controller.Player.Velocity.Len() > 3 {
			f.waitedTics++
			if f.waitedTics < 3*stuckTimeoutTics {
				f.stalledTics = 0
			}
			return controller.limitSpeedNearHazard(controller.getApproachVelocity(start), walkOptions{allowDamage: true}), Moving
		}
		f.isJumping, f.stalledTics, f.waitedTics = true, 0, 0
	}
	return landing.Position.Sub(controller.Player.Position).Normalise().Scale(maxSpeed), Moving
}
