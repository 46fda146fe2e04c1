package doom

import (
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/movement"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/sim/fighter"
)

// travelState is the route-following state for the current move and object.
type travelState struct {
	move        fighter.Move
	object      int
	follower    *movement.Follower
	actionTics  int  // tics spent attempting the action at the end of the leg
	wasLineBusy bool // on the previous tic

	// After getting stuck, the body moves in another direction for recoveryTics.
	stuckCount    int
	recoveryTics  int
	stuckUntilTic int
}

const (
	actionTimeoutTics = 2 * fighter.TicksPerSecond
	stuckMemoryTics   = 5 * fighter.TicksPerSecond
)

// planTravel follows the legs that nextLeg returns, and activates the gates between them.
func (b *Body) planTravel(intent fighter.Intent, nextLeg func() *route.Leg) moveRequest {
	state, player := &b.travel, b.player()
	if state.move != intent.Move || state.object != intent.Object {
		state.move, state.object = intent.Move, intent.Object
		b.discardLeg()
	}
	if state.recoveryTics > 0 {
		state.recoveryTics--
		const goldenAngle = 2.4 // in radians; gives consecutive recoveries dissimilar directions
		direction := geometry.FromAngle(goldenAngle * float64(state.stuckCount))
		return moveRequest{velocity: b.controller.MoveTowards(player.Position.Add(direction.Scale(192)))}
	}
	for _, target := range b.shootableTargets {
		if target.InTheWay && target.Blast > 0 && target.Distance <= target.Blast { // back out of the blast radius before shooting the barrel
			return newMoveRequest(b.controller.BackAway(target.position))
		} else if target.Blast > 0 && intent.Fire && intent.Target == target.ID {
			return moveRequest{}
		}
	}
	if state.follower == nil || intent.Move == fighter.Advance {
		leg := nextLeg()
		if leg == nil {
			state.follower = nil
			return moveRequest{Result: fighter.Result{Blocked: intent.Move != fighter.Advance}}
		} else if state.follower == nil || state.follower.Leg != leg {
			state.follower, state.actionTics = b.controller.NewFollower(leg, b.navigator), 0
			state.wasLineBusy = leg.Line >= 0 && b.level.IsLineBusy(leg.Line)
		}
	}
	return b.followLeg()
}

func (b *Body) followLeg() (request moveRequest) {
	state, follower, player := &b.travel, b.travel.follower, b.player()
	wasBusy := state.wasLineBusy
	state.wasLineBusy = follower.Line >= 0 && b.level.IsLineBusy(follower.Line)
	if state.wasLineBusy && !wasBusy && !follower.IsFinal {
		b.discardLeg() // something else has activated the gate
		return moveRequest{velocity: player.Velocity}
	}
	var progress movement.Progress
	request.velocity, progress = follower.Step()
	if follower.Action == route.Press && follower.NearestIndex+8 > len(follower.Waypoints) &&
		route.CanActivate(b.level, b.level.Live, follower.Line, player.Position, player.Z, route.Press) {
		if state.wasLineBusy {
			return request
		}
		request.pressUse = true
		request.lookDirection = route.GetAimPosition(b.level.Lines[follower.Line].Segment, player.Position, route.Press).Sub(player.Position)
		progress = movement.Done
	}
	switch progress {
	case movement.Done:
		state.actionTics++
		switch {
		case follower.Action == route.Stay:
		case follower.Action == route.Reach:
			request.Arrived = follower.IsFinal && state.move != fighter.Advance
			b.finishLeg()
		case state.actionTics > actionTimeoutTics || follower.Action == route.Shoot && state.wasLineBusy:
			request.pressUse = false
			b.navigator.PenalizePosition(follower.NextPosition())
			b.finishLeg()
		}
	case movement.Stuck:
		b.navigator.PenalizePosition(follower.NextPosition())
		state.stuckCount, state.stuckUntilTic = state.stuckCount+1, b.frame().Time+stuckMemoryTics
		state.recoveryTics, request.Blocked = 6+4*(state.stuckCount%4), true
		b.discardLeg()
	case movement.OffRoute:
		request.velocity = player.Velocity.Scale(0.5)
		b.discardLeg()
	}
	return request
}

func (b *Body) discardLeg() {
	b.travel.follower = nil
	b.navigator.DiscardLeg()
}

func (b *Body) finishLeg() {
	b.navigator.FinishLeg(b.travel.follower.Leg)
	b.travel.follower = nil
}
