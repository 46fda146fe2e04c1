package doom

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/sim/fighter"
)

// shootableTarget is a switch or a barrel that the policy may shoot.
type shootableTarget struct {
	fighter.Mark
	position geometry.Vec
	angle    float64
}

const (
	// switchID is the target ID of a switch. Thing IDs start at 1.
	switchID = 0

	// A barrel's damage falls to zero at 128 units from a body's edge. These ranges are Chebyshev distances between
	// centres.
	blastDamageRange = 136
	blastLethalRange = 88
	blastChainRange  = 120 // within this, another barrel explodes too
	// safeRange is the Euclidean distance that is outside the blast in every direction.
	safeRange = 196
)

func (b *Body) findDangerousBarrels() {
	b.dangerousBarrels = b.dangerousBarrels[:0]
	addBarrelsNear := func(position geometry.Vec, maxRange float64) {
		for _, barrel := range b.barrels {
			if barrel.Position.ChebyshevDist(position) < maxRange && !slices.Contains(b.dangerousBarrels, barrel) {
				b.dangerousBarrels = append(b.dangerousBarrels, barrel)
			}
		}
	}
	addBarrelsNear(b.player().Position, blastDamageRange)
	for i := 0; i < len(b.dangerousBarrels); i++ { //nolint:intrange // the loop appends to the slice
		addBarrelsNear(b.dangerousBarrels[i].Position, blastChainRange)
	}
}

// isBarrelInLineOfFire reports whether a shot at thing could hit one of dangerousBarrels.
func (b *Body) isBarrelInLineOfFire(thing *engine.Thing) bool {
	const spreadPerUnit = 0.1 // lateral spread per unit of distance
	origin := b.player().Position
	direction := thing.Position.Sub(origin).Normalise()
	return slices.ContainsFunc(b.dangerousBarrels, func(barrel level.Obstacle) bool {
		offset := barrel.Position.Sub(origin)
		projection := offset.Dot(direction)
		return projection > 0 && projection < thing.Position.Dist(origin)+blastLethalRange &&
			math.Abs(direction.Cross(offset)) < 1.5*barrel.Radius+projection*spreadPerUnit
	})
}

func (b *Body) senseShootableTargets(senses *fighter.Senses) {
	b.shootableTargets, senses.ByBarrel = b.shootableTargets[:0], len(b.dangerousBarrels) > 0
	var nextWaypoints []route.Waypoint
	player := b.player()
	if follower := b.travel.follower; follower != nil {
		nextWaypoints = follower.Waypoints[follower.NearestIndex:min(follower.NearestIndex+32, len(follower.Waypoints))]
		if follower.Action == route.Shoot && len(nextWaypoints) < 4 &&
			route.CanActivate(b.level, b.level.Live, follower.Line, player.Position, player.Z, route.Shoot) {
			position := route.GetAimPosition(b.level.Lines[follower.Line].Segment, player.Position, route.Shoot)
			b.shootableTargets = append(b.shootableTargets,
				shootableTarget{fighter.Mark{ID: switchID, Distance: int(position.Dist(player.Position)), InTheWay: true},
					position, position.Sub(player.Position).Angle()})
		}
	}
	if b.frame().Time >= b.travel.stuckUntilTic {
		nextWaypoints = nil // the player can pass most barrels, so one counts as blocking only after getting stuck
	}
	for i := range b.frame().Things {
		if thing := &b.frame().Things[i]; thing.Kind == engine.Barrel && thing.Position.ChebyshevDist(player.Position) < autoaimRange {
			b.addBarrelTarget(thing, nextWaypoints)
		}
	}
	for _, target := range b.shootableTargets {
		senses.Marks = append(senses.Marks, target.Mark)
	}
}

func (b *Body) addBarrelTarget(thing *engine.Thing, nextWaypoints []route.Waypoint) {
	mark := fighter.Mark{ID: thing.ID, Distance: int(thing.Position.Dist(b.player().Position)), Blast: safeRange}
	mark.InTheWay = slices.ContainsFunc(nextWaypoints, func(waypoint route.Waypoint) bool {
		return !waypoint.MustCross && waypoint.Position.ChebyshevDist(thing.Position) < thing.Radius+level.Radius
	})
	isExploding := thing.AnimationFrame > 1
	for i := range b.enemies {
		if enemy := &b.enemies[i]; b.isInSight(enemy) && !isExploding && enemy.Position.ChebyshevDist(thing.Position) < blastLethalRange {
			mark.Victims++
		}
	}
	if !mark.InTheWay && mark.Victims == 0 {
		return
	}
	if slices.Contains(b.dangerousBarrels, level.Obstacle{Position: thing.Position, Radius: thing.Radius}) {
		mark.Blast = max(mark.Blast, mark.Distance)
	}
	if angle, ok := b.findFiringAngle(thing); ok {
		b.shootableTargets = append(b.shootableTargets, shootableTarget{mark, thing.Position, angle})
	}
}
