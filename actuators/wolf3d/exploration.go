package wolf3d

import (
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/grid"
)

const (
	firstExplorationID = 10_000 // greater than the ID of any enemy or supply
	visitRadius        = 3      // visible tiles within this distance of the player count as visited
)

// exploration tracks the visited tiles and the nearest unvisited one, which is reported as a trace with hunch set.
type exploration struct {
	id           int // 0 if there is no unvisited tile
	tile         grid.Point
	visitedTiles map[grid.Point]bool
	lastTile     grid.Point // the player's tile at the last update
}

// updateExplorationTarget marks the tiles around the player as visited, and selects a new target if the current one is
// visited or unreachable.
func (b *Body) updateExplorationTarget() {
	state, currentTile := &b.exploration, b.player.Position.Tile()
	if currentTile == state.lastTile {
		return
	}
	state.lastTile = currentTile
	neighbourhood := grid.Rect{Min: currentTile.Add(grid.Point{X: -visitRadius, Y: -visitRadius}),
		Max: currentTile.Add(grid.Point{X: visitRadius, Y: visitRadius})}
	for tile := range neighbourhood.Points() {
		if tile.Manhattan(currentTile) <= 1 || !state.visitedTiles[tile] && b.hasLineOfSight(b.player.Position, tile.Centre()) {
			state.visitedTiles[tile] = true
		}
	}
	field := b.navigator.getDistanceField(currentTile)
	if state.id != 0 && !state.visitedTiles[state.tile] && field.At(state.tile) != grid.Unreachable {
		return
	}
	state.id = 0
	for tile := range floor.Bounds.Points() {
		if field.At(tile) != grid.Unreachable && !state.visitedTiles[tile] && (state.id == 0 || field.At(tile) < field.At(state.tile)) {
			state.id, state.tile = firstExplorationID+b.walkableGrid.Index(tile), tile
		}
	}
}
