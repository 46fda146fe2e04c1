package wolf3d

import (
	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// The player's speeds, in grid units per frame.
const (
	forwardSpeed  = 468
	backwardSpeed = 312
	strafeSpeed   = 164 // when walking; running doubles it
)

const (
	aimDegrees = 7  // a shot hits an enemy in the middle fifth of the screen
	useDegrees = 40 // the use key acts on the adjacent tile nearest to the facing direction
	// A gun fires six frames after the press, during which the turn continues.
	triggerDegrees = 4 * engine.MaxTurn
)

// buildInput returns the engine input for the movement in request, and for the fire and weapon choices in intent.
func (b *Body) buildInput(intent fighter.Intent, request moveRequest) engine.Input {
	var input engine.Input
	target := b.findEnemy(intent.Target)
	if !intent.Fire || target == nil {
		input.Turn = b.getClampedTurn(request.lookDirection)
		b.setMovementInput(&input, request.displacement)
	} else {
		// Aim twice, because the movement changes the firing position.
		input.Turn = b.getClampedTurn(target.Position.Sub(b.player.Position))
		input.Turn = b.getClampedTurn(target.Position.Sub(b.setMovementInput(&input, request.displacement)))
		b.setMovementInput(&input, request.displacement)
		input.Fire = b.shouldFire(target)
	}
	input.Use = request.useDirection != grid.Point{} && !b.input.Use &&
		abs(b.getTurnToDirection(tileOffsetToVec(request.useDirection))) <= useDegrees
	for weapon := engine.Knife; weapon <= b.player.BestWeapon; weapon++ {
		if weaponSpecs[weapon].Kind == intent.Wield && weapon != b.player.Weapon {
			input.Weapon, input.Fire = weapon, input.Fire && !b.player.Attacking // weapons change only between attacks
		}
	}
	return input
}

// shouldFire reports whether to press the fire button. An attack starts only on a new press, and automatic weapons
// continue while it is held.
func (b *Body) shouldFire(target *trackedEnemy) bool {
	aimError := abs(b.getTurnToPosition(target.Position))
	if b.player.Attacking {
		return b.player.Weapon >= engine.MachineGun && aimError <= aimDegrees+2*engine.MaxTurn && b.hasLineOfFire(target)
	}
	return !b.input.Fire && aimError <= triggerDegrees && b.hasLineOfFire(target)
}

// getTurnToDirection returns the clockwise turn, in whole degrees, that faces direction.
func (b *Body) getTurnToDirection(direction grid.Vec) int {
	turn := b.player.Facing().DeltaTo(direction.Angle())
	if turn < 0 {
		return (turn - grid.Degree/2) / grid.Degree
	}
	return (turn + grid.Degree/2) / grid.Degree
}

func (b *Body) getTurnToPosition(position grid.Vec) int {
	return b.getTurnToDirection(position.Sub(b.player.Position))
}

func (b *Body) getClampedTurn(direction grid.Vec) int8 {
	if direction == (grid.Vec{}) {
		return 0
	}
	return int8(max(-engine.MaxTurn, min(b.getTurnToDirection(direction), engine.MaxTurn)))
}

// setMovementInput sets input.Side and input.Forward to the values that best approximate displacement, and returns the
// resulting position. The engine applies strafing, turning and walking in that order.
func (b *Body) setMovementInput(input *engine.Input, displacement grid.Vec) (end grid.Vec) {
	position := b.player.Position
	if displacement.Length() > forwardSpeed {
		displacement = displacement.Resize(forwardSpeed)
	}
	goal, right := position.Add(displacement), b.player.Facing().Turn(grid.QuarterTurn)
	facing := engine.DegreesToAngle(b.player.Degrees + int(input.Turn))
	for i, side := range [...]int{0, -1, 1, -2, 2} {
		afterStrafe := b.clipMove(position, right.Vec(strafeSpeed).Scale(side, 1))
		projection, _ := goal.Sub(afterStrafe).Project(facing.Vec(grid.TileSize))
		speed := forwardSpeed
		if projection < 0 {
			speed = backwardSpeed
		}
		mouseCounts := max(-engine.MaxForward, min(projection*engine.MaxForward/speed, engine.MaxForward))
		for j, forward := range [...]int{mouseCounts, mouseCounts / 2} {
			candidate := b.clipMove(afterStrafe, facing.Vec(speed).Scale(forward, engine.MaxForward))
			if i+j == 0 || candidate.Distance(goal) < end.Distance(goal) {
				end, input.Side, input.Forward = candidate, int8(side), int8(forward)
			}
		}
	}
	return end
}

// clipMove returns the position after displacement, without any axis component that collides with a wall or an enemy.
func (b *Body) clipMove(from, displacement grid.Vec) grid.Vec {
	for _, part := range [...]grid.Vec{displacement, {X: displacement.X}, {Y: displacement.Y}} {
		if candidate := from.Add(part); b.walkableGrid.FitsSquare(candidate, playerRadius) && !b.overlapsEnemy(candidate) {
			return candidate
		}
	}
	return from
}

func (b *Body) overlapsEnemy(position grid.Vec) bool {
	for _, actor := range b.frame.Actors {
		if gap := actor.Position.Sub(position); actor.Alive && max(abs(gap.X), abs(gap.Y)) < grid.TileSize {
			return true
		}
	}
	return false
}
