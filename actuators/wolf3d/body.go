// Package wolf3d implements fighter.Body for the real Wolfenstein 3D engine. It knows the floor's layout, and only
// those enemies that have been in line of sight. The fighter's policy makes the decisions.
package wolf3d

import (
	"slices"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// unitsPerTile is a tile's size in DOOM map units. It makes the player 33 units wide, as the fighter policy assumes.
const unitsPerTile = 48

func toDoomUnits(length int) int { return length * unitsPerTile / grid.TileSize }

// Body is one life on one floor. It is a fighter.Body.
type Body struct {
	Engine *engine.Engine
	Setup  Setup

	data   *floor.Data
	input  engine.Input // the previous frame's input
	inputs []engine.Input
	frame  *engine.Frame
	player *engine.Player
	tick   int

	navigator    *navigator
	walkableGrid *grid.Grid     // the tiles that the player can currently occupy
	sightGrid    *grid.Grid     // the tiles that do not block sight
	pushWalls    []grid.Point   // those that can still be pushed
	enemies      []trackedEnemy // every enemy seen so far, except those seen dead

	movementState
	exploration exploration
}

var _ fighter.Body = (*Body)(nil)

// Start starts an engine on the floor that setup selects. The caller must call Close.
func Start(data *floor.Data, setup Setup) (*Body, error) {
	gameEngine, err := startEngine(data, setup)
	if err != nil {
		return nil, err
	}
	body := &Body{Engine: gameEngine, Setup: setup, data: data, frame: &gameEngine.Frame, player: &gameEngine.Frame.Player, pushWalls: slices.Clone(gameEngine.Floor.PushWalls)}
	body.itemRetryAt = map[int]int{}
	body.strafeSign = 1
	body.exploration.visitedTiles = map[grid.Point]bool{}
	body.walkableGrid, body.sightGrid = grid.New(floor.Size, floor.Size), grid.New(floor.Size, floor.Size)
	body.rebuildNavigator(gameEngine.Frame.Tiles)
	body.processFrame()
	return body, nil
}

func startEngine(data *floor.Data, setup Setup) (*engine.Engine, error) {
	if err := setup.Validate(); err != nil {
		return nil, err
	}
	gameEngine, err := engine.Start(data, setup.Floor, setup.Skill)
	if err != nil {
		return nil, err
	}
	for range setup.Start {
		if err := gameEngine.RunFrame(engine.Input{}); err != nil {
			gameEngine.Close()
			return nil, err
		}
	}
	return gameEngine, nil
}

// Close terminates the engine.
func (b *Body) Close() { b.Engine.Close() }

// Act converts intent to engine input, and runs one frame.
func (b *Body) Act(intent fighter.Intent) (fighter.Result, error) {
	request, result := b.planMove(intent)
	b.input = b.buildInput(intent, request)
	b.inputs = append(b.inputs, b.input)
	health, from := b.player.Health, b.player.Position
	if err := b.Engine.RunFrame(b.input); err != nil {
		return fighter.Result{}, err
	}
	b.tick++
	b.velocity = b.player.Position.Sub(from)
	b.processFrame()
	result.Hurt, result.Outcome = b.player.Health < health, getOutcome(b.frame.State)
	if result.Outcome == "" && intent.Move == fighter.Wait && b.explainNoRoute() != "" {
		result.Outcome = fighter.Stopped
	}
	return result, nil
}

func getOutcome(state engine.PlayState) fighter.Outcome {
	switch state {
	case engine.Playing:
		return ""
	case engine.Completed, engine.SecretLevel, engine.Victorious:
		return fighter.Cleared
	case engine.Died:
		return fighter.Died
	}
	return fighter.Stopped
}

// processFrame updates the grids, the navigator and the tracked enemies from the latest frame.
func (b *Body) processFrame() {
	for i, tile := range &b.frame.Tiles {
		b.walkableGrid.Tiles[i], b.sightGrid.Tiles[i] = tile == floor.Empty, tile != floor.Wall
	}
	for _, door := range b.frame.Doors {
		b.walkableGrid.Set(door.Tile, door.State == engine.Open)
		b.sightGrid.Set(door.Tile, door.State != engine.Closed)
	}
	switch {
	case b.frame.WallMoving && b.pendingPush != nil:
		// Plan with the wall at its final tile, so that the area behind it stays reachable while it moves.
		tiles, _ := b.pendingPush.applyTo(b.navigator.tiles)
		b.removePushWall(b.pendingPush.wallTile(), tiles)
	case b.frame.WallMoving:
	case b.frame.Tiles != b.navigator.tiles || b.player.Keys != b.navigator.keys:
		b.rebuildNavigator(b.frame.Tiles)
	}
	b.pendingPush = nil
	b.trackEnemies()
	b.updateExplorationTarget()
}

// removePushWall removes wall, which has moved or is immovable, from pushWalls, and rebuilds the navigator for tiles.
func (b *Body) removePushWall(wall grid.Point, tiles floor.Tiles) {
	b.pushWalls = slices.DeleteFunc(b.pushWalls, func(point grid.Point) bool { return point == wall })
	b.rebuildNavigator(tiles)
}

func (b *Body) rebuildNavigator(tiles floor.Tiles) {
	b.navigator = newNavigator(b.Engine.Floor, tiles, b.player.Keys, b.pushWalls, b.player.Position.Tile())
}

// Summary is the status of a game.
type Summary struct {
	PlayState engine.PlayState `json:"play_state"` // the engine's numeric value
	Health    int              `json:"health"`
	Kills     int              `json:"kills"`
	Enemies   int              `json:"enemies"`
	Refusal   string           `json:"refusal,omitempty"` // why the exit is unreachable, if the game stopped for that reason
}

// Summary returns the current status of the game.
func (b *Body) Summary() Summary {
	summary := Summary{PlayState: b.frame.State, Health: b.player.Health, Kills: b.frame.Kills, Enemies: b.frame.EnemyCount}
	if summary.PlayState == engine.Playing {
		summary.Refusal = b.explainNoRoute()
	}
	return summary
}

func (b *Body) findPathTo(tile grid.Point) (pathInfo, bool) {
	return b.navigator.findPath(b.player.Position.Tile(), tile)
}
