package movement

import (
	"math"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

const (
	directionCount  = 16
	probeDistance   = 128  // distance over which a direction is evaluated
	minAcceleration = 1.25 // available in every direction, in units per tic squared
)

// chooseBestDirection returns the velocity in the direction with the highest score, which receives the direction and
// its free distance up to maxDistance. A bonus for the current velocity breaks near ties.
func (c *Controller) chooseBestDirection(
	maxDistance float64, score func(direction geometry.Vec, freeDistance float64) float64,
) (velocity geometry.Vec, ok bool) {
	bestScore := math.Inf(-1)
	for i := range directionCount {
		direction := geometry.FromAngle(2 * math.Pi * float64(i) / directionCount)
		freeDistance, reason, _ := c.traceWalk(c.Player.Position.Add(direction.Scale(maxDistance)), walkOptions{})
		if reason == hitHazard {
			freeDistance -= 8
		}
		if freeDistance < 8 {
			continue
		}
		if total := score(direction, freeDistance) + direction.Dot(c.Player.Velocity)*maxDistance/probeDistance; total > bestScore {
			bestScore, velocity, ok = total, c.getApproachVelocity(c.Player.Position.Add(direction.Scale(freeDistance))), true
		}
	}
	return c.limitSpeedNearHazard(velocity, walkOptions{}), ok
}

// getProximityPenalty sums, over all obstacles, the distance by which position is nearer than safeDistance.
func (c *Controller) getProximityPenalty(position geometry.Vec) (sum float64) {
	const safeDistance = 150
	for _, obstacle := range c.Obstacles {
		sum += max(safeDistance-position.Dist(obstacle.Position), 0)
	}
	return sum
}

// getLateralClearance returns the larger free distance perpendicular to direction, to the left or the right of
// position.
func (c *Controller) getLateralClearance(position, direction geometry.Vec) (clearance float64) {
	const maxClearance = 224
	relocated := c.withPlayerAt(position)
	for _, side := range []float64{maxClearance, -maxClearance} {
		if freeDistance, _, _ := relocated.traceWalk(position.Add(direction.RotateLeft().Scale(side)), walkOptions{}); freeDistance > clearance {
			clearance = freeDistance
		}
	}
	return clearance
}

// BackAway returns a velocity that increases the distance to threat and avoids corners. ok is false if every direction
// is blocked.
func (c *Controller) BackAway(threat geometry.Vec) (velocity geometry.Vec, ok bool) {
	const retreatDistance, meleeRange = 352, 84
	return c.chooseBestDirection(retreatDistance, func(direction geometry.Vec, freeDistance float64) float64 {
		path := geometry.Segment{A: c.Player.Position, B: c.Player.Position.Add(direction.Scale(freeDistance))}
		score := path.B.Dist(threat)/2 + freeDistance/3 - c.getProximityPenalty(path.B) +
			c.getLateralClearance(path.B.Sub(direction.Scale(min(freeDistance, 32))), direction)
		for _, obstacle := range c.Obstacles {
			score -= 3 * max(meleeRange-path.NearestPoint(obstacle.Position, 16).Dist(obstacle.Position), 0)
		}
		return score
	})
}

// Strafe returns a velocity perpendicular to threat. It reverses before a wall, or a position for which isAllowed is
// false.
func (c *Controller) Strafe(threat geometry.Vec, isAllowed func(geometry.Vec) bool) geometry.Vec {
	const lookAhead, speed = 56, 9
	lateral := threat.Sub(c.Player.Position).Normalise().RotateLeft()
	for range 2 {
		direction := lateral.Scale(c.strafeSign)
		if target := c.Player.Position.Add(direction.Scale(lookAhead)); c.canReach(target, walkOptions{}) && isAllowed(target) {
			return c.limitSpeedNearHazard(direction.Scale(speed), walkOptions{})
		}
		c.strafeSign = -c.strafeSign
	}
	return geometry.Vec{}
}

// Sidestep returns the velocity that maximises the clearance from missiles. A missile with zero velocity is a
// predicted explosion.
func (c *Controller) Sidestep(missiles []engine.Thing) (velocity geometry.Vec, ok bool) {
	const horizonTics, safeGap = 30, 32
	velocity, ok = c.chooseBestDirection(probeDistance, func(direction geometry.Vec, freeDistance float64) float64 {
		var path [horizonTics]geometry.Vec
		displacement, velocity := geometry.Vec{}, c.Player.Velocity
		for tic := range path {
			velocity = velocity.Add(direction.Scale(minAcceleration))
			displacement = displacement.Add(velocity)
			if displacement.Dot(direction) > freeDistance {
				displacement = displacement.Sub(direction.Scale(displacement.Dot(direction) - freeDistance))
				velocity = geometry.Vec{}
			}
			path[tic], velocity = c.Player.Position.Add(displacement), velocity.Scale(friction)
		}
		score := freeDistance/8 - c.getProximityPenalty(path[horizonTics/3])/2
		for _, missile := range missiles {
			gap := float64(safeGap)
			for tic, position := range path {
				gap = min(gap, position.ChebyshevDist(missile.Position.Add(missile.Velocity.Scale(float64(tic+1))))-level.Radius-missile.Radius)
			}
			score -= (safeGap - gap) * (safeGap - gap) / 4
			if gap < 2 && missile.Velocity != (geometry.Vec{}) {
				score -= 600
			}
		}
		return score
	})
	c.strafeSign = math.Copysign(1, velocity.Dot(geometry.FromAngle(c.Player.Angle).RotateLeft())) // a following Strafe continues to the same side
	return velocity, ok
}

// TakeCover returns the velocity towards the position within probeDistance that minimises exposure plus travel cost.
// ok is false if no position is better than the current one.
func (c *Controller) TakeCover(exposure func(geometry.Vec) float64) (velocity geometry.Vec, ok bool) {
	const stepLength = 32
	minCost := exposure(c.Player.Position)
	for i := range directionCount {
		direction := geometry.FromAngle(2 * math.Pi * float64(i) / directionCount)
		freeDistance, _, _ := c.traceWalk(c.Player.Position.Add(direction.Scale(probeDistance)), walkOptions{})
		for distance := float64(stepLength); distance <= freeDistance; distance += stepLength {
			position := c.Player.Position.Add(direction.Scale(distance))
			if cost := exposure(position) + (distance-3*direction.Dot(c.Player.Velocity))/probeDistance; cost < minCost {
				minCost, velocity, ok = cost, c.getApproachVelocity(c.Player.Position.Add(direction.Scale(min(distance+stepLength, freeDistance)))), true
			}
		}
	}
	return c.limitSpeedNearHazard(velocity, walkOptions{}), ok
}

// MoveTowards returns the velocity straight towards target, stopping before walls and hazards.
func (c *Controller) MoveTowards(target geometry.Vec) geometry.Vec {
	offset := target.Sub(c.Player.Position)
	freeDistance, _, _ := c.traceWalk(c.Player.Position.Add(offset.Normalise().Scale(min(offset.Len(), probeDistance))), walkOptions{})
	return c.limitSpeedNearHazard(c.getApproachVelocity(c.Player.Position.Add(offset.Normalise().Scale(freeDistance))), walkOptions{})
}
