package arena

import (
	"slices"

	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

const (
	runSpeed          = 9 * Unit
	strafeSpeed       = 5 * Unit
	aimTurnRate       = 14 * grid.Degree // per tick
	walkTurnRate      = 7 * grid.Degree
	maxStrafeTicks    = 30 // before the side changes
	stuckTimeoutTicks = fighter.TicksPerSecond
	lookAheadTicks    = 14 // the length of a predictedPath
	directionCount    = 16
)

// applyMove executes intent.Move. The result is Blocked if the move's object no longer exists.
func (w *World) applyMove(intent fighter.Intent) fighter.Result {
	f := &w.Fighter
	velocity := f.Velocity
	f.Velocity, f.HasRoute = grid.Vec{}, false
	enemy := w.findEnemy(intent.Object)
	switch intent.Move {
	case fighter.Advance:
		if position, ok := w.findObjective(); ok {
			return w.followRoute(position, arrivalRadius)
		}
	case fighter.Fetch:
		if i := slices.IndexFunc(w.Pickups, func(p Pickup) bool { return p.ID == intent.Object }); i >= 0 {
			return w.followRoute(w.Pickups[i].Position, pickupRadius)
		}
	case fighter.Sidestep:
		return w.stepInBestDirection(velocity, w.scoreMissileClearance)
	case fighter.CloseIn, fighter.Track, fighter.BackAway, fighter.TakeCover, fighter.Strafe:
		if enemy != nil {
			return w.moveRelativeToEnemy(intent.Move, enemy, velocity)
		}
	case fighter.Wait, fighter.Stand, fighter.Brake, "":
		return fighter.Result{}
	}
	return fighter.Result{Blocked: true}
}

// moveRelativeToEnemy executes a move whose object is the enemy e.
func (w *World) moveRelativeToEnemy(move fighter.Move, e *Enemy, velocity grid.Vec) fighter.Result {
	if move == fighter.CloseIn {
		return w.followRoute(e.Position, e.Radius+w.Fighter.Radius+2*runSpeed)
	}
	if move == fighter.Track {
		return w.followRoute(e.LastSeen, arrivalRadius)
	}
	if move == fighter.Strafe {
		return w.strafe(e)
	}
	return w.stepInBestDirection(velocity, func(path *predictedPath) int { return w.scoreRetreat(e, path[lookAheadTicks-1]) })
}

// followRoute takes one step along the route to goal.
func (w *World) followRoute(goal grid.Vec, arrivalDistance int) fighter.Result {
	f := &w.Fighter
	waypoint, ok := w.findWaypoint(&f.Actor, goal)
	if !ok {
		return fighter.Result{Blocked: true}
	}
	f.RouteGoal, f.HasRoute = goal, true
	if f.Position.IsWithin(goal, arrivalDistance) || w.tryStepWithAvoidance(&f.Actor, waypoint.Sub(f.Position).Resize(runSpeed)) {
		f.StuckTicks = 0
	} else {
		f.StuckTicks++
	}
	return fighter.Result{Arrived: f.Position.IsWithin(goal, arrivalDistance), Blocked: f.StuckTicks > stuckTimeoutTicks}
}

// strafe moves across e's line of fire, and reverses before it would lose its own line of fire.
func (w *World) strafe(e *Enemy) fighter.Result {
	f := &w.Fighter
	f.StrafeTicks++
	if f.StrafeTicks > maxStrafeTicks {
		f.StrafeTicks, f.StrafeSide = 0, -f.StrafeSide
	}
	bearing := e.Position.Sub(f.Position).Angle()
	for range 2 {
		step := bearing.Turn(f.StrafeSide * grid.QuarterTurn).Vec(strafeSpeed)
		to := w.slideAlongWalls(f.Position, step, f.Radius)
		if w.hasLineOfFire(to, e) && !w.walksIntoMissile(to) && w.tryStep(&f.Actor, step) {
			break
		}
		f.StrafeTicks, f.StrafeSide = 0, -f.StrafeSide
	}
	return fighter.Result{}
}

// A predictedPath is the fighter's position on each of the next ticks.
type predictedPath [lookAheadTicks]grid.Vec

// stepInBestDirection takes a step in the direction whose path has the highest score, with a bonus for keeping velocity.
func (w *World) stepInBestDirection(velocity grid.Vec, score func(*predictedPath) int) fighter.Result {
	f := &w.Fighter
	var best grid.Vec
	var bestScore int
	var path predictedPath
	for i := range directionCount {
		step := grid.Angle(i * 2 * grid.HalfTurn / directionCount).Vec(runSpeed)
		position := f.Position
		for tick := range path {
			if to := w.slideAlongWalls(position, step, f.Radius); !w.collidesWithActor(&f.Actor, to) {
				position = to
			}
			path[tick] = position
		}
		alignment, _ := velocity.Project(step)
		if totalScore := score(&path) + alignment/2; i == 0 || totalScore > bestScore {
			best, bestScore = step, totalScore
		}
	}
	return fighter.Result{Blocked: !w.tryStep(&f.Actor, best)}
}

// scoreRetreat scores position as a retreat: it rewards distance from threat, and penalises nearby enemies and walls.
func (w *World) scoreRetreat(threat *Enemy, position grid.Vec) int {
	const safeDistance = 160 * Unit
	score := position.Distance(threat.Position)
	for e := range w.livingEnemies {
		if e.Awake && position.IsWithin(e.Position, safeDistance) {
			score -= safeDistance - position.Distance(e.Position)
		}
	}
	for _, side := range grid.CardinalSteps {
		if !w.collisionGrid.IsOpen(position.Tile().Add(side)) {
			score -= 10 * Unit
		}
	}
	return score
}

// scoreMissileClearance scores path by its least distance to each visible missile.
func (w *World) scoreMissileClearance(path *predictedPath) int {
	const safeDistance = 56 * Unit
	score := 0
	for p := range w.visibleMissiles {
		nearest := safeDistance
		for tick := range 3 * lookAheadTicks {
			missile, position := p.Position.Add(p.Velocity.Scale(tick+1, 1)), path[min(tick, lookAheadTicks-1)]
			if missile.IsWithin(position, nearest) {
				nearest = missile.Distance(position)
			}
		}
		score -= (safeDistance - nearest) * (safeDistance - nearest) / Unit
	}
	return score
}

// walksIntoMissile reports whether a step would take the fighter into a missile's path.
func (w *World) walksIntoMissile(to grid.Vec) bool {
	for p := range w.visibleMissiles {
		_, hitsAtTarget := w.predictImpact(p, to, grid.Vec{})
		if _, hitsAtCurrent := w.predictImpact(p, w.Fighter.Position, grid.Vec{}); hitsAtTarget && !hitsAtCurrent {
			return true
		}
	}
	return false
}

// updateFacing turns toward the target, else toward the move's enemy, else in the direction of travel.
func (w *World) updateFacing(intent fighter.Intent) {
	f := &w.Fighter
	if target := w.findEnemy(intent.Target); intent.Fire && target != nil {
		f.Facing = f.Facing.TurnToward(w.aimAngle(target), aimTurnRate)
	} else if e := w.findEnemy(intent.Object); e != nil && intent.Move != fighter.Wait && !f.HasRoute {
		f.Facing = f.Facing.TurnToward(w.aimAngle(e), aimTurnRate)
	} else if f.HasRoute && f.Velocity != (grid.Vec{}) {
		f.Facing = f.Facing.TurnToward(f.Velocity.Angle(), walkTurnRate)
	}
}
