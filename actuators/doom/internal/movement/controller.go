// Package movement steers a DOOM player along a route or in combat. Each method returns a target velocity, which
// ComputeMoveInput converts to movement input.
package movement

import (
	"math"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

// The engine's movement constants, per tic.
const (
	friction             = 0.90625
	accelerationPerInput = 1.0 / 32
	maxSpeed             = engine.MaxForward * accelerationPerInput / (1 - friction)
)

// Controller computes collision-free velocities for the player.
type Controller struct {
	Level *level.Level
	// The caller sets Player and Obstacles before each move.
	Player    engine.Thing
	Obstacles []level.Obstacle // monsters and barrels

	strafeSign float64 // 1 to strafe left, -1 to strafe right
}

// NewController returns a Controller for currentLevel.
func NewController(currentLevel *level.Level) *Controller {
	return &Controller{Level: currentLevel, strafeSign: 1}
}

// ComputeMoveInput returns the movement input that brings velocity closest to target, for a player at the angle
// facing.
func ComputeMoveInput(velocity, target geometry.Vec, facing float64) (forward, side int8) {
	input, forwardAxis := target.Sub(velocity).Scale(1/accelerationPerInput), geometry.FromAngle(facing)
	forwardInput, sideInput := input.Dot(forwardAxis), -input.Dot(forwardAxis.RotateLeft())
	overshoot := max(1, math.Abs(forwardInput)/engine.MaxForward, math.Abs(sideInput)/engine.MaxSide)
	return int8(math.Round(forwardInput / overshoot)), int8(math.Round(sideInput / overshoot))
}

// walkOptions selects the restrictions that traceWalk applies.
type walkOptions struct {
	allowDrop, allowDamage bool
	keepMargin             bool // keep extra clearance from walls and ledges
	ignoreObstacles        bool // ignore monsters and barrels
}

// stopReason is the reason why traceWalk stopped.
type stopReason int

const (
	reachedTarget stopReason = iota
	hitWall
	hitHazard // a drop, a damaging floor, a crusher, a teleporter or an exit
)

// traceWalk simulates a straight walk to target. It returns the distance covered, the reason for stopping,
// and the floor height there.
func (c *Controller) traceWalk(target geometry.Vec, options walkOptions) (distance float64, reason stopReason, z int32) {
	const stepLength = 8
	path := geometry.Segment{A: c.Player.Position, B: target}
	length := path.Len()
	limit, margin := length, 0.0
	if options.keepMargin {
		margin = 10
	}
	if fraction, departs := c.Level.FindDeparture(path, margin); departs {
		limit, reason = max(fraction*length-2, 0), hitHazard
	}
	if !options.ignoreObstacles {
		if obstacleDistance := c.getDistanceToObstacle(path); obstacleDistance < limit {
			limit, reason = obstacleDistance, hitWall
		}
	}
	start, _ := c.Level.GetPlacementAt(c.Player.Position, level.Radius-0.1)
	z = int32(math.Floor(c.Player.Z))
	if options.allowDrop || z-start.Floor <= level.MaxStepHeight {
		start.Floor = z
	}
	z = start.Floor
	for distance < limit {
		next, radius := min(distance+stepLength, limit), level.Radius-0.1
		if options.keepMargin {
			radius += min(next, length-next, 32) / 8
		}
		placement, isFree := c.Level.GetPlacementAt(path.PointAt(next/length), radius)
		switch {
		case !isFree || !placement.CanEnterFrom(z):
			return distance, hitWall, z
		case !options.allowDrop && (z-placement.Floor > level.MaxStepHeight ||
			options.keepMargin && next > 24 && z-placement.CentreFloor > 2*level.MaxStepHeight),
			!options.allowDamage && (placement.FloorDamage > start.FloorDamage || placement.UnderCrusher && !start.UnderCrusher):
			return distance, hitHazard, z
		}
		distance, z = next, placement.Floor
	}
	return distance, reason, z
}

func (c *Controller) getDistanceToObstacle(path geometry.Segment) float64 {
	length := path.Len()
	freeDistance := length
	for _, obstacle := range c.Obstacles {
		contactDistance := obstacle.Radius + level.Radius
		if offset := obstacle.Position.Sub(path.A); offset.Dot(path.B.Sub(path.A)) > 0 && path.IntersectsSquare(obstacle.Position, contactDistance) {
			freeDistance = min(freeDistance, max(obstacle.Position.ChebyshevDist(path.A)-contactDistance, 0))
		}
	}
	return freeDistance
}

// withPlayerAt returns a copy of the controller whose player stands at position.
func (c *Controller) withPlayerAt(position geometry.Vec) Controller {
	relocated := *c
	placement, _ := c.Level.GetPlacementAt(position, level.Radius-0.1)
	relocated.Player.Position, relocated.Player.Z = position, float64(placement.Floor)
	return relocated
}

func (c *Controller) canReach(target geometry.Vec, options walkOptions) bool {
	_, reason, _ := c.traceWalk(target, options)
	return reason == reachedTarget
}

// getApproachVelocity returns the highest velocity towards target from which the player can still stop there.
func (c *Controller) getApproachVelocity(target geometry.Vec) geometry.Vec {
	offset := target.Sub(c.Player.Position)
	return offset.Normalise().Scale(min(maxSpeed, math.Sqrt(3*offset.Len()), offset.Len()))
}

// limitSpeedNearHazard reduces velocity if the player's braking distance reaches a hazard.
func (c *Controller) limitSpeedNearHazard(velocity geometry.Vec, options walkOptions) geometry.Vec {
	speed := c.Player.Velocity.Len()
	if speed < 1 {
		return velocity
	}
	options.keepMargin, options.ignoreObstacles = false, true
	brakingOffset := c.Player.Velocity.Normalise().Scale(speed*speed/3.5 + speed + 2)
	if _, reason, _ := c.traceWalk(c.Player.Position.Add(brakingOffset), options); reason == hitHazard {
		return velocity.Normalise().Scale(min(velocity.Len(), 1.5))
	}
	return velocity
}
