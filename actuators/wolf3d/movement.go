package wolf3d

import (
	"slices"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

const (
	playerRadius    = 352 // half-width of the player's square collision box
	clearance       = playerRadius + 8
	arrivalDistance = grid.TileSize / 4
	// The engine collects an item that is on screen, between 1/8 and 3/4 of a tile ahead.
	pickupDistance    = 2 * grid.TileSize / 5
	stuckTimeoutTicks = 2 * fighter.TicksPerSecond
	itemRetryTicks    = 20 * fighter.TicksPerSecond
)

// movementState is the movement state that persists between ticks.
type movementState struct {
	velocity     grid.Vec
	destination  *grid.Point // the end of the current route, or nil
	pendingPush  *wallPush   // the push that the latest input attempted, or nil
	stalledTicks int         // consecutive ticks without movement
	itemRetryAt  map[int]int // by item ID: the tick until which an unreachable item is ignored
	strafeSign   int         // 1 to strafe right, -1 to strafe left
	strafedTicks int         // since the last reversal
}

// moveRequest is the movement that an intent requests for one frame.
type moveRequest struct {
	displacement  grid.Vec   // the desired movement, relative to the player
	lookDirection grid.Vec   // zero to keep the current direction
	useDirection  grid.Point // offset of the tile to use once the player faces it, or zero
}

// planMove returns the movement for intent. The result is Blocked if the intent's object no longer exists.
func (b *Body) planMove(intent fighter.Intent) (moveRequest, fighter.Result) {
	b.destination = nil
	// Taking cover from a boss's burst overrides every move that walks.
	if !slices.Contains([]fighter.Move{"", fighter.Wait, fighter.Stand, fighter.Brake}, intent.Move) {
		if cover, ok := b.planCover(b.isFiringBurst); ok {
			return cover, fighter.Result{}
		}
	}
	enemy := b.findEnemy(intent.Object)
	switch {
	case intent.Move == fighter.Wait || intent.Move == "":
		return moveRequest{}, fighter.Result{}
	case intent.Move == fighter.Advance:
		if target, ok := b.chooseExitTarget(); ok {
			return b.planTravel(target)
		}
	case intent.Move == fighter.Fetch:
		return b.planFetch(intent.Object - firstSupplyID)
	case intent.Move == fighter.Track && intent.Object == b.exploration.id && enemy == nil:
		return b.planTravel(navigationTarget{tile: b.exploration.tile})
	case intent.Move == fighter.TakeCover:
		request, ok := b.planCover(func(enemy *trackedEnemy) bool { return enemy.isRanged() && enemy.hasTrace })
		return request, fighter.Result{Blocked: !ok}
	case enemy != nil:
		return b.planCombatMove(intent.Move, enemy)
	}
	return moveRequest{}, fighter.Result{Blocked: true}
}

func (b *Body) planFetch(id int) (moveRequest, fighter.Result) {
	i := slices.IndexFunc(b.frame.Items, func(item engine.Item) bool { return item.ID == id })
	if i < 0 {
		return moveRequest{}, fighter.Result{Blocked: true}
	}
	request, result := b.planTravel(navigationTarget{tile: b.frame.Items[i].Tile, collectItem: true})
	if result.Blocked {
		b.itemRetryAt[id] = b.tick + itemRetryTicks
	}
	return request, result
}

// planTravel returns the next movement towards target, or towards the push wall that gives access to it.
func (b *Body) planTravel(target navigationTarget) (moveRequest, fighter.Result) {
	path, ok := b.findPathTo(target.tile)
	if !ok {
		return moveRequest{}, fighter.Result{Blocked: true}
	}
	if path.push != nil {
		target = navigationTarget{tile: path.push.standTile, useDirection: path.push.direction}
	}
	b.destination = &target.tile
	request, currentTile := b.planApproach(target), b.player.Position.Tile()
	arrived := target == navigationTarget{tile: currentTile} && b.player.Position.IsWithin(currentTile.Centre(), arrivalDistance)
	b.stalledTicks++
	if arrived || b.frame.WallMoving || b.velocity.Length() > grid.TileSize/16 {
		b.stalledTicks = 0
	}
	blocked := b.stalledTicks > stuckTimeoutTicks
	if blocked {
		b.stalledTicks = 0
	}
	if path.push != nil && currentTile == target.tile && !b.frame.WallMoving {
		b.pendingPush = path.push
		if blocked { // a corpse or an enemy behind the wall prevents the push
			b.removePushWall(path.push.wallTile(), b.frame.Tiles)
			b.pendingPush = nil
		}
	}
	return request, fighter.Result{Arrived: arrived, Blocked: blocked}
}

func (b *Body) planApproach(target navigationTarget) moveRequest {
	position, goal := b.player.Position, target.tile.Centre()
	currentTile, field := position.Tile(), b.navigator.getDistanceField(target.tile)
	next, _ := field.Next(currentTile)
	switch {
	case currentTile == target.tile && target.useDirection != grid.Point{}:
		return moveRequest{displacement: goal.Sub(position), lookDirection: tileOffsetToVec(target.useDirection), useDirection: target.useDirection}
	case target.collectItem && position.IsWithin(goal, grid.TileSize) && b.walkableGrid.IsOpen(target.tile) && b.walkableGrid.HasLineOfSight(position, goal):
		request := moveRequest{displacement: goal.Sub(b.player.Facing().Vec(pickupDistance)).Sub(position)}
		if !position.IsWithin(goal, arrivalDistance) {
			request.lookDirection = goal.Sub(position)
		}
		return request
	}
	if i := slices.IndexFunc(b.frame.Doors, func(door engine.Door) bool { return door.Tile == next && door.State != engine.Open }); i >= 0 {
		return b.planDoorOpening(b.frame.Doors[i])
	}
	waypoint, _ := field.FindWaypoint(position, goal, clearance)
	request := moveRequest{displacement: waypoint.Sub(position)}
	if !position.IsWithin(waypoint, arrivalDistance) {
		request.lookDirection = request.displacement
	}
	return request
}

// planDoorOpening waits in front of door, and uses it unless it is already opening, which would close it again.
func (b *Body) planDoorOpening(door engine.Door) moveRequest {
	currentTile := b.player.Position.Tile()
	side := grid.Point{X: door.Tile.X - currentTile.X, Y: door.Tile.Y - currentTile.Y}
	request := moveRequest{displacement: currentTile.Centre().Sub(b.player.Position), lookDirection: tileOffsetToVec(side)}
	if door.State != engine.Opening {
		request.useDirection = side
	}
	return request
}

func tileOffsetToVec(side grid.Point) grid.Vec {
	return grid.Vec{X: side.X * grid.TileSize, Y: side.Y * grid.TileSize}
}

// Route returns the remaining tiles of the current route, or nil.
func (b *Body) Route() []grid.Point {
	if b.destination == nil {
		return nil
	}
	return b.navigator.getDistanceField(*b.destination).Route(b.player.Position.Tile())
}
