package worlds

import (
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/viewer/canvas"
)

// toTileUnits converts v to tiles, the unit in which tile worlds are drawn.

func toTileUnits(v grid.Vec) canvas.Point {
	return canvas.Pt(float64(v.X), float64(v.Y)).Scale(1.0 / grid.TileSize)
}

func tileCentre(p grid.Point) canvas.Point { return toTileUnits(p.Centre()) }

func rectToBox(r grid.Rect) canvas.Box {
	return canvas.Rect(float64(r.Min.X), float64(r.Min.Y), float64(r.Max.X-r.Min.X+1), float64(r.Max.Y-r.Min.Y+1))
}

func (l transform) mapTile(p grid.Point) canvas.Box {
	return l.mapBox(rectToBox(grid.Rect{Min: p, Max: p}))
}

func (l transform) mapRoute(from canvas.Point, tiles []grid.Point) []canvas.Point {
	points := []canvas.Point{l.mapPoint(from)}
	for _, p := range tiles {
		points = append(points, l.mapPoint(tileCentre(p)))
	}
	return points
}

// drawFloor fills the visible open tiles, with an outline where they meet a wall.
func drawFloor(c canvas.Canvas, l transform, tiles *grid.Grid, edgeColour canvas.Colour) {
	visible := l.visibleArea(c.Bounds()).Inset(-1, -1).Intersect(rectToBox(tiles.Bounds()))
	view := grid.Rect{Min: grid.Point{X: int(visible.X), Y: int(visible.Y)}, Max: grid.Point{X: int(visible.Right()), Y: int(visible.Bottom())}}
	// Filling each run enlarged and then at its true size leaves the outline.
	forEachOpenRun(tiles, view, func(run grid.Rect) {
		c.Fill(l.mapBox(rectToBox(run)).Inset(-min(l.zoom/10, 1.5), -min(l.zoom/10, 1.5)), edgeColour)
	})
	forEachOpenRun(tiles, view, func(run grid.Rect) { c.Fill(l.mapBox(rectToBox(run)), floorColour) })
	if l.zoom < 9 {
		return
	}
	for p := range view.Points() {
		if (p.X+p.Y)%2 == 0 && tiles.IsOpen(p) {
			c.Fill(l.mapTile(p), floorColour.Mix(wallColour, 0.05))
		}
	}
}

func forEachOpenRun(tiles *grid.Grid, view grid.Rect, visit func(grid.Rect)) {
	for y := view.Min.Y; y <= view.Max.Y; y++ {
		for x := view.Min.X; x <= view.Max.X; x++ {
			start := x
			for x <= view.Max.X && tiles.IsOpen(grid.Point{X: x, Y: y}) {
				x++
			}
			if x > start {
				visit(grid.Rect{Min: grid.Point{X: start, Y: y}, Max: grid.Point{X: x - 1, Y: y}})
			}
		}
	}
}
