package grid

// lookAheadTiles is the number of route tiles that FindWaypoint examines.
const lookAheadTiles = 6

// FindWaypoint returns the farthest point of the route that a square of half-width radius can reach in a straight line. goal
// is a position in one of the field's goal tiles.
func (f *Field) FindWaypoint(from, goal Vec, radius int) (waypoint Vec, ok bool) {
	tile := from.Tile()
	if f.At(tile) == Unreachable {
		return waypoint, false
	}
	if tile == goal.Tile() || f.grid.CanSweepSquare(from, goal, radius) {
		return goal, true
	}
	waypoint = tile.Centre()
	for range lookAheadTiles {
		tile, ok = f.Next(tile)
		if !ok || !f.grid.CanSweepSquare(from, tile.Centre(), radius) {
			break
		}
		waypoint = tile.Centre()
	}
	return waypoint, true
}
