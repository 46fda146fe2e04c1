package wolf3d

import (
	"slices"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

const (
	strafeTicks      = 6 // before reversing
	lookaheadTicks   = 6 // ticks simulated to evaluate a direction
	directionCount   = 16
	maxCoverDistance = 6 * grid.Straight

	// A boss fires from 20 to 47 ticks after its attack starts.
	burstWarningTicks = 8
	burstEndTicks     = 48
)

// planCombatMove returns the movement for a move whose object is enemy.
func (b *Body) planCombatMove(move fighter.Move, enemy *trackedEnemy) (moveRequest, fighter.Result) {
	request := moveRequest{lookDirection: enemy.Position.Sub(b.player.Position)}
	if move == fighter.Stand || move == fighter.Brake { // the player has no momentum
		return request, fighter.Result{}
	}
	switch move {
	case fighter.CloseIn, fighter.Track:
		return b.planTravel(navigationTarget{tile: enemy.Position.Tile()})
	case fighter.Strafe:
		request.displacement = b.planStrafe(enemy)
	case fighter.BackAway:
		request.displacement = b.planRetreat(enemy)
		return request, fighter.Result{Blocked: b.clipMove(b.player.Position, request.displacement) == b.player.Position}
	default:
		return request, fighter.Result{Blocked: true}
	}
	return request, fighter.Result{}
}

// planStrafe returns a displacement perpendicular to enemy, which lowers its hit probability. It reverses after
// strafeTicks, at a wall, or before losing line of sight.
func (b *Body) planStrafe(enemy *trackedEnemy) grid.Vec {
	b.strafedTicks++
	if b.strafedTicks > strafeTicks {
		b.strafedTicks, b.strafeSign = 0, -b.strafeSign
	}
	position := b.player.Position
	lateral := enemy.Position.Sub(position).Angle().Turn(b.strafeSign * grid.QuarterTurn).Vec(strafeSpeed)
	if target := position.Add(lateral); b.clipMove(position, lateral) != target || !b.hasLineOfSight(target, enemy.Position) {
		b.strafedTicks, b.strafeSign = 0, -b.strafeSign
		return grid.Vec{}.Sub(lateral)
	}
	return lateral
}

// planRetreat returns the velocity that ends farthest from threat, with penalties for other enemies and for losing
// line of sight.
func (b *Body) planRetreat(threat *trackedEnemy) (best grid.Vec) {
	const safeDistance = 4 * grid.TileSize
	bestScore := 0
	for i := range directionCount {
		velocity, position := grid.Angle(i*2*grid.HalfTurn/directionCount).Vec(backwardSpeed), b.player.Position
		for range lookaheadTicks {
			position = b.clipMove(position, velocity)
		}
		score := position.Distance(threat.Position)
		for _, enemy := range b.enemies {
			if enemy.hasTrace {
				score -= max(safeDistance-position.Distance(enemy.Position), 0)
			}
		}
		if !b.hasLineOfSight(position, threat.Position) {
			score -= grid.TileSize
		}
		if i == 0 || score > bestScore {
			best, bestScore = velocity, score
		}
	}
	return best
}

// isFiringBurst reports whether enemy is a boss whose observed attack is about to fire or is firing. Only a boss's
// attack cannot be interrupted.
func (b *Body) isFiringBurst(enemy *trackedEnemy) bool {
	age := b.tick - enemy.attackStartTick
	return enemy.Type == floor.Boss && enemy.Attacking && burstWarningTicks <= age && age <= burstEndTicks
}

// passesNearBoss reports whether the path to tile passes within safeDistance of a tracked boss.
func (b *Body) passesNearBoss(tile grid.Point, path pathInfo) bool {
	const safeDistance = 5 * grid.TileSize / 2
	if path.push != nil {
		tile = path.push.standTile
	}
	return slices.ContainsFunc(b.enemies, func(enemy trackedEnemy) bool {
		return enemy.Type == floor.Boss && enemy.hasTrace &&
			slices.ContainsFunc(b.navigator.getDistanceField(b.player.Position.Tile()).Route(tile), func(point grid.Point) bool {
				return point.Centre().IsWithin(enemy.Position, safeDistance)
			})
	})
}

// planCover returns a move towards the nearest tile that is hidden from all enemies that satisfy isThreat. It returns
// false if there is no such enemy, or no such tile within maxCoverDistance.
func (b *Body) planCover(isThreat func(*trackedEnemy) bool) (moveRequest, bool) {
	var threatPositions []grid.Vec
	for i := range b.enemies {
		if isThreat(&b.enemies[i]) {
			threatPositions = append(threatPositions, b.enemies[i].Position)
		}
	}
	if threatPositions == nil {
		return moveRequest{}, false
	}
	position := b.player.Position
	field, nearest, cover := b.walkableGrid.NewOctileField(position.Tile()), maxCoverDistance, grid.Point{}
	for tile := range floor.Bounds.Points() {
		if distance := field.At(tile); distance < nearest && !slices.ContainsFunc(threatPositions, func(threatPosition grid.Vec) bool {
			return b.isTileExposed(threatPosition, tile)
		}) {
			nearest, cover = distance, tile
		}
	}
	if nearest == maxCoverDistance {
		return moveRequest{}, false
	}
	waypoint, _ := b.walkableGrid.NewOctileField(cover).FindWaypoint(position, cover.Centre(), clearance)
	return moveRequest{displacement: waypoint.Sub(position), lookDirection: threatPositions[0].Sub(position)}, true
}

// isTileExposed reports whether the centre of tile is within two tiles of threatPosition, or visible from it.
func (b *Body) isTileExposed(threatPosition grid.Vec, tile grid.Point) bool {
	return tile.Centre().IsWithin(threatPosition, 2*grid.TileSize) || slices.ContainsFunc(grid.CardinalSteps[:], func(side grid.Point) bool {
		return b.hasLineOfSight(threatPosition, tile.Centre().Add(tileOffsetToVec(side).Scale(1, 5)))
	})
}

func (b *Body) hasLineOfSight(from, to grid.Vec) bool { return b.sightGrid.HasLineOfSight(from, to) }
