package doom

import (
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/sim/fighter"
)

// moveRequest is the movement that an intent requests for one tic.
type moveRequest struct {
	fighter.Result
	velocity      geometry.Vec
	lookDirection geometry.Vec // zero to face the direction of travel
	pressUse      bool         // press the use button once the player faces the leg's line
}

var blockedMove = moveRequest{Result: fighter.Result{Blocked: true}}

func (b *Body) planMove(intent fighter.Intent) moveRequest {
	switch intent.Move {
	case fighter.Wait:
		return moveRequest{}
	case fighter.Advance:
		return b.planTravel(intent, b.navigator.GetExitLeg)
	case fighter.Fetch:
		return b.planFetch(intent)
	case fighter.Sidestep:
		return newMoveRequest(b.controller.Sidestep(b.missiles))
	}
	if intent.Move == fighter.Track && intent.Object == b.exploration.id {
		return b.planExploration(intent)
	}
	enemy := b.findEnemy(intent.Object)
	if enemy == nil {
		return blockedMove
	}
	var request moveRequest
	switch intent.Move {
	case fighter.Track, fighter.CloseIn:
		return b.planPursuit(intent, enemy)
	case fighter.Brake, fighter.Stand:
	case fighter.BackAway:
		request = newMoveRequest(b.controller.BackAway(enemy.Position))
	case fighter.Strafe:
		request.velocity = b.controller.Strafe(enemy.Position, func(position geometry.Vec) bool {
			return b.canShotReach(geometry.Segment{A: position, B: enemy.Position}, &enemy.Thing)
		})
	case fighter.TakeCover:
		request = newMoveRequest(b.controller.TakeCover(b.getHitscanExposure))
	}
	request.lookDirection = enemy.Position.Sub(b.player().Position)
	return request
}

func newMoveRequest(velocity geometry.Vec, ok bool) moveRequest {
	return moveRequest{Result: fighter.Result{Blocked: !ok}, velocity: velocity}
}

// getHitscanExposure estimates the damage per second at position from hitscan enemies seen in the last second.
func (b *Body) getHitscanExposure(position geometry.Vec) (exposure float64) {
	for i := range b.enemies {
		if enemy := &b.enemies[i]; enemy.attack == hitscan && b.frame().Time-enemy.lastSeenTic < fighter.TicksPerSecond &&
			b.canShotReach(geometry.Segment{A: position, B: enemy.Position}, &enemy.Thing) {
			exposure += float64(enemy.damagePerSecond) * min(1, 200/position.Dist(enemy.Position))
		}
	}
	return exposure
}

func (b *Body) planFetch(intent fighter.Intent) moveRequest {
	for i := range b.frame().Things {
		if thing := &b.frame().Things[i]; thing.ID == intent.Object {
			request := b.planTravel(intent, func() *route.Leg { return b.navigator.GetLegTo(getItemDestination(thing)) })
			b.ticsSpent[thing.ID]++
			if request.Blocked || request.Arrived {
				b.ticsSpent[thing.ID] += fetchTimeoutTics / 4
			}
			return request
		}
	}
	return blockedMove
}

func (b *Body) planPursuit(intent fighter.Intent, enemy *trackedEnemy) moveRequest {
	if b.isInSight(enemy) && enemy.Position.Dist(b.player().Position) < 160 {
		return moveRequest{velocity: b.controller.MoveTowards(enemy.Position)}
	}
	if follower := b.travel.follower; follower != nil && b.travel.move == intent.Move && follower.IsFinal &&
		follower.Waypoints[len(follower.Waypoints)-1].Position.Dist(enemy.Position) > 128 {
		b.travel.follower = nil
	}
	request := b.planTravel(intent, func() *route.Leg { return b.navigator.GetLegTo(enemy.destination()) })
	if (request.Arrived || request.Blocked) && !b.isInSight(enemy) {
		enemy.lastSeenTic -= enemyMemoryTics
	}
	return request
}
