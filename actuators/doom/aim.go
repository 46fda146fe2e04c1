package doom

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

const (
	turnUnit = 2 * math.Pi / 256 // the angular resolution of a demo, in radians

	// The engine adjusts a shot's pitch to a target within this range and slope.
	autoaimRange = 1024
	autoaimSlope = 100.0 / 160
)

// findFiringAngle returns an angle, a whole number of turn units from the player's, at which a shot hits thing. ok is
// false if there is none.
func (b *Body) findFiringAngle(thing *engine.Thing) (angle float64, ok bool) {
	player := b.player()
	offset := thing.Position.Sub(player.Position)
	distance := offset.Len()
	directAngle := player.Angle + turnUnit*math.Round(geometry.AngleDelta(player.Angle, offset.Angle())/turnUnit)
	if thing.Kind != engine.Barrel && b.isBarrelInLineOfFire(thing) {
		return directAngle, false
	}
	edgeOffset := max(math.Floor(0.7*thing.Radius/distance/turnUnit), 1) * turnUnit
	for _, angle := range []float64{directAngle, directAngle + edgeOffset, directAngle - edgeOffset} {
		end := player.Position.Add(geometry.FromAngle(angle).Scale(distance))
		if end.Dist(thing.Position) < thing.Radius && b.canShotReach(geometry.Segment{A: player.Position, B: end}, thing) {
			return angle, true
		}
	}
	return directAngle, false
}

func (b *Body) canShotReach(ray geometry.Segment, thing *engine.Thing) bool {
	gunHeight, distance := b.player().Z+level.GunHeight, ray.Len()
	low, high := b.level.GetVisibleHeights(ray, gunHeight)
	low = max(low, thing.Z, gunHeight-distance*autoaimSlope)
	high = min(high, thing.Z+thing.Height, gunHeight+distance*autoaimSlope)
	if distance > autoaimRange {
		return low < gunHeight && gunHeight < high
	}
	return high-low > 4
}

// isRocketUnsafe reports whether a rocket aimed at thing could explode on a wall or an obstacle near the player.
func (b *Body) isRocketUnsafe(thing *engine.Thing) bool {
	const clearance, checkDistance = 28, 220
	player := b.player()
	direction, gunHeight := thing.Position.Sub(player.Position).Normalise(), player.Z+level.GunHeight-4
	z := gunHeight + (thing.Z+thing.Height/2-gunHeight)*min(checkDistance/thing.Position.Dist(player.Position), 1)
	for _, lateralOffset := range []float64{-clearance, 0, clearance} {
		end := player.Position.Add(direction.Scale(checkDistance)).Add(direction.RotateLeft().Scale(lateralOffset))
		for _, from := range []geometry.Vec{player.Position, player.Position.Add(direction.RotateLeft().Scale(lateralOffset / 2))} {
			if low, high := b.level.GetVisibleHeights(geometry.Segment{A: from, B: end}, gunHeight); z-8 < low || z+16 > high {
				return true
			}
		}
	}
	for distance := 32.0; distance < checkDistance; distance += 32 {
		if b.level.OverlapsObstacle(player.Position.Add(direction.Scale(distance)), level.MaxRadius) {
			return true
		}
	}
	path := geometry.Segment{A: player.Position, B: player.Position.Add(direction.Scale(checkDistance))}
	return slices.ContainsFunc(b.controller.Obstacles, func(obstacle level.Obstacle) bool {
		return path.IntersectsSquare(obstacle.Position, obstacle.Radius+clearance)
	})
}

// aimAtTarget returns the firing angle and the distance of the enemy or shootable target id, and whether a shot would
// reach it.
func (b *Body) aimAtTarget(id int) (angle, distance float64, hasLineOfFire bool) {
	if enemy := b.findEnemy(id); enemy != nil && b.isInSight(enemy) {
		angle, hasLineOfFire = b.findFiringAngle(&enemy.Thing)
		return angle, enemy.Position.Dist(b.player().Position), hasLineOfFire
	}
	for _, target := range b.shootableTargets {
		if target.ID == id {
			return target.angle, float64(target.Distance), true
		}
	}
	return b.player().Angle, 0, false
}

// shouldFire reports whether to press the fire button. aimError is the angle to the target after this tic's turn.
func (b *Body) shouldFire(aimError, distance float64) bool {
	const maxAutoFireRange = 280 // beyond this, single shots hit more often than continuous fire
	player := b.player()
	spec := weaponSpecs[player.Weapon]
	if player.PendingWeapon != player.Weapon || !player.WeaponReady &&
		(spec.blastRadius > 0 || player.Weapon == engine.BFG || spec.accurateFirstShot && distance > maxAutoFireRange) {
		return false
	}
	// These weapons fire a few tics after the press, during which the turn continues.
	if player.Weapon == engine.Pistol || player.Weapon == engine.Shotgun || player.Weapon == engine.SuperShotgun {
		return math.Abs(aimError) < 2*maxAimTurn*turnUnit
	}
	return math.Abs(aimError) < turnUnit
}
