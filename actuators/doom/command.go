package doom

import (
	"math"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/movement"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/sim/fighter"
)

// The maximum turn per tic, in turnUnit, while aiming and while walking.
const (
	maxAimTurn  = 32
	maxWalkTurn = 12
)

// buildCommand converts intent to the engine input for this tic.
func (b *Body) buildCommand(intent fighter.Intent) (engine.Command, fighter.Result) {
	player := b.player()
	request := b.planMove(intent)
	angle, maxTurn := player.Angle, float64(maxWalkTurn)
	var distance float64
	var hasLineOfFire bool
	switch {
	case intent.Fire && (!request.pressUse || b.travel.actionTics < actionTimeoutTics/2): // firing delays a use action by at most half its timeout
		angle, distance, hasLineOfFire = b.aimAtTarget(intent.Target)
		maxTurn = maxAimTurn
	case request.lookDirection != geometry.Vec{}:
		angle, maxTurn = request.lookDirection.Angle(), maxAimTurn
	case request.velocity.Len() > 2:
		angle = request.velocity.Angle()
	}
	command := engine.Command{Buttons: b.getWeaponSwitchButtons(intent.Wield)}
	command.Turn = int8(min(max(math.Round(geometry.AngleDelta(player.Angle, angle)/turnUnit), -maxTurn), maxTurn))
	facing := player.Angle + float64(command.Turn)*turnUnit
	if hasLineOfFire && b.shouldFire(geometry.AngleDelta(facing, angle), distance) {
		command.Buttons |= engine.Fire
	}
	if request.pressUse && b.lastCommand.Buttons&engine.Use == 0 && b.canUseLegLine(facing) {
		command.Buttons |= engine.Use
		b.finishLeg()
	}
	if intent.Move != fighter.Wait && intent.Move != fighter.Stand {
		command.Forward, command.Side = movement.ComputeMoveInput(player.Velocity, request.velocity, facing)
	}
	return command, request.Result
}

func (b *Body) canUseLegLine(facing float64) bool {
	position := b.player().Position
	ray := geometry.Segment{A: position, B: position.Add(geometry.FromAngle(facing).Scale(level.UseRange - 1))}
	return b.level.CanUseLine(b.level.Live, ray, b.travel.follower.Line)
}
