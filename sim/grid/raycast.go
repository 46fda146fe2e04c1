package grid

// CastRay traces the segment from from to to. It returns the point where the segment first enters a blocked tile, or else to
// and true.
func (g *Grid) CastRay(from, to Vec) (end Vec, arrived bool) {
	tile, last, line := from.Tile(), to.Tile(), to.Sub(from)
	stepX, gapX := findFirstBorder(from.X, line.X)
	stepY, gapY := findFirstBorder(from.Y, line.Y)
	spanX, spanY := abs(line.X), abs(line.Y)
	covered, span := 0, 1
	for g.IsOpen(tile) {
		if tile == last {
			return to, true
		}
		crossesXFirst := int64(gapX)*int64(spanY) < int64(gapY)*int64(spanX)
		if tile.Y == last.Y || tile.X != last.X && crossesXFirst {
			covered, span = gapX, spanX
			tile.X, gapX = tile.X+stepX, gapX+TileSize
		} else {
			covered, span = gapY, spanY
			tile.Y, gapY = tile.Y+stepY, gapY+TileSize
		}
	}
	return from.Add(line.Scale(covered, span)), false
}

// findFirstBorder returns, along one axis, the sign of delta and the distance from start to the next tile border.
func findFirstBorder(start, delta int) (step, gap int) {
	offset := start & (TileSize - 1)
	if delta < 0 {
		return -1, offset
	}
	return 1, TileSize - offset
}

// HasLineOfSight reports whether the line between two positions crosses only open tiles.
func (g *Grid) HasLineOfSight(from, to Vec) bool {
	_, arrived := g.CastRay(from, to)
	return arrived
}

// FitsSquare reports whether the square with the given centre and half-width radius overlaps only open tiles. radius must be
// under half a tile.
func (g *Grid) FitsSquare(centre Vec, radius int) bool {
	for _, corner := range squareCorners(radius) {
		if !g.IsOpen(centre.Add(corner).Tile()) {
			return false
		}
	}
	return true
}

// CanSweepSquare reports whether a square of half-width radius can move in a straight line between from and to.
func (g *Grid) CanSweepSquare(from, to Vec, radius int) bool {
	for _, corner := range squareCorners(radius) {
		if !g.HasLineOfSight(from.Add(corner), to.Add(corner)) {
			return false
		}
	}
	return true
}

func squareCorners(radius int) [4]Vec {
	return [4]Vec{{-radius, -radius}, {radius, -radius}, {-radius, radius}, {radius, radius}}
}
