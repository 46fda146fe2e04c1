package widgets

import (
	"slices"

	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// maxCoordinate bounds a projected coordinate, in points, so that no later computation overflows.
const maxCoordinate = 1e7

// Projection maps world coordinates to points on a canvas.
type Projection func(x, y float64) canvas.Point

func (project Projection) projectClamped(x, y float64) canvas.Point {
	p := project(x, y)
	clamp := func(v float64) float64 {
		if v >= -maxCoordinate {
			return min(v, maxCoordinate)
		}
		return -maxCoordinate // also for NaN
	}
	return canvas.Pt(clamp(p.X), clamp(p.Y))
}

// Layers is the layers that have been seen, in order of appearance, and which of them are hidden.
type Layers struct {
	Names    []string
	isHidden map[string]bool
}

// maxLayerButtons bounds the layers that can be hidden.
const maxLayerButtons = 32

// Add registers the layers of list.
func (l *Layers) Add(list []shapes.Shape) {
	for _, shape := range list {
		if len(l.Names) < maxLayerButtons && !slices.Contains(l.Names, shape.Layer) {
			l.Names = append(l.Names, shape.Layer)
		}
	}
}

func (l *Layers) toggleLayer(name string) {
	if l.isHidden == nil {
		l.isHidden = map[string]bool{}
	}
	l.isHidden[name] = !l.isHidden[name]
}

// DrawLayerButtons draws a toggle for each layer, in rows from the bottom of box, and returns the height that they use.
func (p Painter) DrawLayerButtons(box canvas.Box, l *Layers) (height float64) {
	var row canvas.Box
	for _, name := range l.Names {
		label := p.Truncate(theme.Small, name, 140)
		if name == "" {
			label = theme.DefaultLayerName
		}
		if row.W < p.MeasureButton(label) {
			row, height = box.CutBottom(26).Inset(0, 2), height+26
		}
		p.DrawTextButton(row.CutLeft(p.MeasureButton(label)), label, !l.isHidden[name], func() { l.toggleLayer(name) })
		row.CutLeft(4)
	}
	return height
}

// DrawShapes draws the shapes of list whose layers are visible, and then their labels. A shape with no colour gets defaultColour.
func (p Painter) DrawShapes(list []shapes.Shape, project Projection, layers *Layers, defaultColour canvas.Colour) {
	type label struct {
		text   string
		centre canvas.Point
		colour canvas.Colour
	}
	var labels []label
	for _, shape := range list {
		if layers.isHidden[shape.Layer] || len(shape.Coordinates) < 2 {
			continue
		}
		colour := theme.ConvertShapeColour(shape.Color, defaultColour)
		centre := p.drawShape(shape, project, colour)
		if shape.Label != "" {
			labels = append(labels, label{shape.Label, centre, colour.Mix(theme.Foreground, 0.45)})
		}
	}
	var drawnBoxes []canvas.Box
	for _, l := range labels {
		text := p.Truncate(theme.Small, l.text, 320)
		box := canvas.CentredAt(l.centre, p.MeasureText(theme.Small, text)+10, 17)
		if overlaps(box, p.Bounds()) {
			box = raiseAbove(box, drawnBoxes[:min(len(drawnBoxes), maxAvoidedLabels)])
			drawnBoxes = append(drawnBoxes, box)
			p.FillRounded(box, 4, theme.Background.WithOpacity(0.75))
			p.DrawTextCentred(box, theme.Small, l.colour, text)
		}
	}
}

// maxAvoidedLabels bounds the earlier labels that a label is moved away from.
const maxAvoidedLabels = 64

func overlaps(a, b canvas.Box) bool {
	common := a.Intersect(b)
	return common.W > 0 && common.H > 0
}

// raiseAbove moves box above each of others that it overlaps, in turn.
func raiseAbove(box canvas.Box, others []canvas.Box) canvas.Box {
	for _, other := range others {
		if overlaps(box, other) {
			box.Y = other.Y - box.H - 1
		}
	}
	return box
}

// drawShape draws the geometry of shape, and returns the centre of its label.
func (p Painter) drawShape(shape shapes.Shape, project Projection, colour canvas.Colour) canvas.Point {
	const lineWidth, pointRadius, labelOffset = 1.5, 3.5, 13
	points := make([]canvas.Point, len(shape.Coordinates)/2)
	for i := range points {
		points[i] = project.projectClamped(shape.Coordinates[2*i], shape.Coordinates[2*i+1])
	}
	switch shape.Kind {
	case shapes.KindLabel:
		return points[0]
	case shapes.KindPoint:
		p.FillCircle(points[0], pointRadius, colour)
		return points[0].Sub(canvas.Pt(0, labelOffset+pointRadius))
	case shapes.KindLine:
		p.DrawPolyline(lineWidth, colour, points...)
		return points[(len(points)-1)/2].Lerp(points[len(points)/2], 0.5).Sub(canvas.Pt(0, labelOffset))
	case shapes.KindCircle:
		radius := project.projectClamped(shape.Coordinates[0]+shape.Radius, shape.Coordinates[1]).Sub(points[0]).Length()
		points = canvas.ApproximateCircle(points[0], max(radius, 1))
	default:
	}
	if shape.IsFilled {
		p.FillPath(colour.WithOpacity(theme.ShapeFillOpacity), points...)
	}
	p.DrawPolyline(lineWidth, colour, append(points, points[0])...)
	bounds := canvas.BoundingBox(points...)
	return canvas.Pt(bounds.Centre().X, bounds.Y-labelOffset)
}
