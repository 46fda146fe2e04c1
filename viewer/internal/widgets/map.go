package widgets

import (
	"math"

	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// The factor of one zoom step, and the limit of the zoom in either direction.
const (
	zoomStep = 1.25
	maxZoom  = 1e4
)

// Map is a view of debug shapes, with pan, zoom and layers. Until the user moves it, it fits every shape that it has shown.
type Map struct {
	Layers Layers
	Extent []canvas.Point // two opposite corners in world coordinates, or nil before the first shape

	background *shapes.Background
	list       []shapes.Shape

	isMoved         bool
	centre          canvas.Point // in world coordinates
	scale, fitScale float64      // points per world unit
}

// SetShapes sets the content. background may be nil.
func (m *Map) SetShapes(background *shapes.Background, list []shapes.Shape) {
	if background != nil && background != m.background {
		m.includeShapes(background.Shapes)
	}
	m.includeShapes(list)
	m.background, m.list = background, list
}

// HasContent reports whether the map has had any shape.
func (m *Map) HasContent() bool { return m.Extent != nil }

func (m *Map) includeShapes(list []shapes.Shape) {
	m.Layers.Add(list)
	for _, shape := range list {
		for i := 0; i+1 < len(shape.Coordinates); i += 2 {
			point, margin := canvas.Pt(shape.Coordinates[i], shape.Coordinates[i+1]), canvas.Pt(shape.Radius, shape.Radius)
			box := canvas.BoundingBox(append(m.Extent, point.Sub(margin), point.Add(margin))...)
			m.Extent = append(m.Extent[:0], canvas.Pt(box.X, box.Y), canvas.Pt(box.Right(), box.Bottom()))
		}
	}
}

// getYSign returns the factor from the world's y to the screen's.
func (m *Map) getYSign() float64 {
	if m.background != nil && m.background.IsYDown {
		return 1
	}
	return -1
}

// convertOffset converts an offset on the screen to one in the world.
func (m *Map) convertOffset(offset canvas.Point) canvas.Point {
	return canvas.Pt(offset.X, offset.Y*m.getYSign()).Scale(1 / m.scale)
}

// zoomAt zooms in by steps, and keeps the world's position at offset from the centre fixed.
func (m *Map) zoomAt(offset canvas.Point, steps float64) {
	anchor := m.centre.Add(m.convertOffset(offset))
	m.scale = min(max(m.scale*math.Pow(zoomStep, steps), m.fitScale/maxZoom), m.fitScale*maxZoom)
	m.centre, m.isMoved = anchor.Sub(m.convertOffset(offset)), true
}

func (m *Map) fitTo(box canvas.Box) {
	bounds := canvas.BoundingBox(m.Extent...)
	if bounds.W == 0 && bounds.H == 0 {
		bounds = bounds.Inset(-1, -1)
	}
	m.fitScale = min(max(box.W, 1)/bounds.W, max(box.H, 1)/bounds.H)
	if !m.isMoved {
		m.centre, m.scale = bounds.Centre(), m.fitScale
	}
}

// DrawMap draws m in box. Dragging pans it, and the wheel zooms it.
func (p Painter) DrawMap(box canvas.Box, m *Map) {
	p = p.ClipTo(box)
	p.Fill(box, theme.Card)
	if !m.HasContent() {
		p.DrawTextCentred(box, theme.Body, theme.Muted, "No shape has been drawn yet.")
		return
	}
	m.fitTo(box.Inset(20, 40))
	project := func(x, y float64) canvas.Point {
		return box.Centre().Add(canvas.Pt(x-m.centre.X, (y-m.centre.Y)*m.getYSign()).Scale(m.scale))
	}
	if m.background != nil {
		p.DrawShapes(m.background.Shapes, project, &m.Layers, theme.Muted)
	}
	p.DrawShapes(m.list, project, &m.Layers, theme.Accent)

	var previous canvas.Point
	p.AddTarget(Target{
		Box:     box,
		OnClick: func() { previous = p.Pointer.Position },
		OnDrag: func(position canvas.Point) {
			m.centre, m.isMoved = m.centre.Sub(m.convertOffset(position.Sub(previous))), m.isMoved || position != previous
			previous = position
		},
		OnScroll: func(notches float64) { m.zoomAt(p.Pointer.Position.Sub(box.Centre()), -notches) },
	})
	controls := box.Inset(10, 10)
	top := controls.CutTop(22)
	p.DrawTextButton(top.CutRight(p.MeasureButton("Fit")), "Fit", !m.isMoved, func() { m.isMoved = false })
	top.CutRight(4)
	p.DrawTextButton(top.CutRight(26), "+", false, func() { m.zoomAt(canvas.Point{}, 2) })
	top.CutRight(4)
	p.DrawTextButton(top.CutRight(26), "−", false, func() { m.zoomAt(canvas.Point{}, -2) })
	p.DrawLayerButtons(controls.Inset(0, -2), &m.Layers)
}
