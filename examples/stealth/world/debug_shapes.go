package world

import (
	"golang.org/x/image/colornames"

	"github.com/bridle/bridle/shapes"
)

// BuildBackground returns the level as debug shapes.
func BuildBackground() shapes.Background {
	background := shapes.Background{IsYDown: true}
	for cell := range ListCells() {
		x, y := float64(cell.X), float64(cell.Y)
		square := shapes.Polygon(x, y, x+1, y, x+1, y+1, x, y+1).WithFill().WithLayer("level")
		switch GetTile(cell) {
		case Wall:
			background.Shapes = append(background.Shapes, square.WithColor(colornames.Slategray))
		case Crate:
			background.Shapes = append(background.Shapes, square.WithColor(colornames.Peru))
		case Bush:
			background.Shapes = append(background.Shapes, square.WithColor(colornames.Darkgreen))
		}
	}
	return background
}

// TraceViewCone returns the outline of what the guard u can see, with rayCount rays.
func (u *Unit) TraceViewCone(rayCount int) []Vector {
	viewRange, halfAngle := u.GetViewCone()
	outline := []Vector{u.Position}
	for i := range rayCount {
		direction := FromAngle(u.Heading + halfAngle*(2*float64(i)/float64(rayCount-1)-1))
		outline = append(outline, u.Position.Add(direction.Scale(CastRay(u.Position, direction, viewRange))))
	}
	return outline
}

// buildDebugShapes returns the body of u, its path and what it perceives.
func (w *World) buildDebugShapes(u *Unit) []shapes.Shape {
	list := []shapes.Shape{shapes.Circle(u.Position.X, u.Position.Y, UnitRadius).WithLabel(u.Name()).WithLayer("units")}
	if u.Motion.Action == "move" {
		path := []float64{u.Position.X, u.Position.Y}
		for cell, ok := u.Position.Cell(), true; ok && (cell != u.Motion.Target || len(path) == 2); {
			cell, ok = w.paths.findNextCell(cell, u.Motion.Target)
			path = append(path, cell.Centre().X, cell.Centre().Y)
		}
		list = append(list, shapes.Line(path...).WithColor(colornames.Deepskyblue).WithLayer("path"))
	}
	if !u.Role.IsGuard() {
		return list
	}
	var cone []float64
	for _, vertex := range u.TraceViewCone(9) {
		cone = append(cone, vertex.X, vertex.Y)
	}
	list = append(list, shapes.Polygon(cone...).WithColor(colornames.Gold).WithLayer("sight"))
	for _, enemy := range u.Facts.Enemies {
		list = append(list, markCell(enemy.X, enemy.Y, "enemy").WithColor(colornames.Red))
	}
	for _, noise := range u.Facts.Noises {
		list = append(list, markCell(noise.X, noise.Y, "noise").WithColor(colornames.Orange))
	}
	for _, cover := range u.Facts.Covers {
		list = append(list, markCell(cover.X, cover.Y, "cover").WithColor(colornames.Limegreen))
	}
	return list
}

func markCell(x, y int, label string) shapes.Shape {
	centre := Cell{x, y}.Centre()
	return shapes.Point(centre.X, centre.Y).WithLabel(label).WithLayer(label)
}
