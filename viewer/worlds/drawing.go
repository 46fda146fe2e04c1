package worlds

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// The colours that the worlds share.
const (
	voidColour    canvas.Colour = 0x090c11
	floorColour   canvas.Colour = 0x1a2230
	wallColour    canvas.Colour = 0x5a6b85
	hostileColour canvas.Colour = 0xf0603c
	flameColour   canvas.Colour = 0xffc15e
	supplyColour  canvas.Colour = 0x7fd8be
)

// transform maps world coordinates to canvas coordinates.
type transform struct {
	worldOrigin  canvas.Point // maps to canvasOrigin
	canvasOrigin canvas.Point
	zoom         float64
}

// fitTransform returns the transform that fits area in box.
func fitTransform(area, box canvas.Box) transform {
	return transform{area.Centre(), box.Centre(), min(box.W/max(area.W, 1), box.H/max(area.H, 1))}
}

func (l transform) mapPoint(p canvas.Point) canvas.Point {
	return l.canvasOrigin.Add(p.Sub(l.worldOrigin).Scale(l.zoom))
}

func (l transform) mapBox(b canvas.Box) canvas.Box {
	corner := l.mapPoint(canvas.Pt(b.X, b.Y))
	return canvas.Rect(corner.X, corner.Y, b.W*l.zoom, b.H*l.zoom)
}

// visibleArea returns the world area that maps to box.
func (l transform) visibleArea(box canvas.Box) canvas.Box {
	return transform{l.canvasOrigin, l.worldOrigin, 1 / l.zoom}.mapBox(box)
}

func goalColour(d runtime.Decision, goal string) canvas.Colour {
	return theme.GoalColour(panels.GoalIndex(d.Policy(), goal))
}

// mapLabel is a text label for the entity in the box anchor.
type mapLabel struct {
	anchor                 canvas.Box
	text                   string
	foreground, background canvas.Colour
}

// drawTargetLabels draws a circle around the object of each command. It then draws the names of those commands' goals and
// the labels in others, placed to avoid each other, the agent and the overlays.
func drawTargetLabels(c canvas.Canvas, view View, agent canvas.Point, others []mapLabel, locateObject func(actuators.Command) (position canvas.Point, radius float64, ok bool)) {
	var labels []mapLabel
	d, ringCounts := view.Decision, map[canvas.Point]float64{}
	for _, command := range slices.AppendSeq([]actuators.Command{d.Command()}, d.Alongside()) {
		if command.List == nil {
			continue
		}
		if position, radius, ok := locateObject(command); ok {
			radius += 4 + 3*ringCounts[position]
			c.StrokeCircle(position, radius, 1.6, goalColour(d, command.Goal))
			labels = append(labels, mapLabel{canvas.CentredAt(position, 2*radius, 2*radius), command.Goal, theme.Background, goalColour(d, command.Goal)})
			ringCounts[position]++
		}
	}
	const maxLabels = 32
	labels = slices.DeleteFunc(append(labels, others...), func(s mapLabel) bool {
		return !c.Bounds().Contains(s.anchor.Centre()) || view.insetBox.Contains(s.anchor.Centre())
	})
	labels = labels[:min(len(labels), maxLabels)]
	occupied := []canvas.Box{canvas.CentredAt(agent, 28, 28), view.CameraTabs, view.insetBox}
	for _, s := range labels {
		occupied = append(occupied, s.anchor)
	}
	for _, s := range labels {
		label := placeLabel(c.Bounds(), s.anchor, tagBox(c, s.anchor.Centre(), s.text), occupied)
		drawTag(c, label.Centre(), s.text, s.foreground, s.background)
		occupied = append(occupied, label.Inset(-1, -1))
	}
}

// placeLabel returns the position of label around anchor with the least area that overlaps occupied or lies outside
// available.
func placeLabel(available, anchor, label canvas.Box, occupied []canvas.Box) (best canvas.Box) {
	overlap := func(a, b canvas.Box) float64 {
		intersection := a.Intersect(b)
		return intersection.W * intersection.H
	}
	offsetX, offsetY, minHiddenArea := (anchor.W+label.W)/2+5, (anchor.H+label.H)/2+5, math.Inf(1)
	for _, shift := range []canvas.Point{{Y: -offsetY}, {Y: offsetY}, {X: -offsetX}, {X: offsetX}, {X: -offsetX, Y: -offsetY}, {X: offsetX, Y: -offsetY}, {X: -offsetX, Y: offsetY}, {X: offsetX, Y: offsetY}} {
		bounds := canvas.CentredAt(anchor.Centre().Add(shift), label.W, label.H)
		bounds.X = min(max(bounds.X, available.X+3), available.Right()-3-bounds.W)
		hiddenArea := bounds.W*bounds.H - overlap(bounds, available)
		for _, box := range occupied {
			hiddenArea += overlap(bounds, box)
		}
		if hiddenArea < minHiddenArea-1 {
			best, minHiddenArea = bounds, hiddenArea
		}
	}
	return best
}

// isKeyedByID reports whether command's object is an ID of the world.
func isKeyedByID(command actuators.Command) bool {
	return command.List.Key != nil && command.List.Key.Name == "id"
}

func tagBox(c canvas.Canvas, centre canvas.Point, text string) canvas.Box {
	return canvas.CentredAt(centre, c.MeasureText(theme.Tag, text)+12, 17)
}

func drawTag(c canvas.Canvas, centre canvas.Point, text string, foreground, background canvas.Colour) {
	box := tagBox(c, centre, text)
	c.FillRounded(box, 4, background)
	c.DrawTextCentred(box, theme.Tag, foreground, text)
}

// drawDottedRoute draws route as evenly spaced dots. They are spaced from its end, so they do not move as the agent
// advances.
func drawDottedRoute(c canvas.Canvas, colour canvas.Colour, route []canvas.Point) {
	const spacing = 8
	bounds, nextDotOffset := c.Bounds(), 0.0
	for i := len(route) - 1; i > 0; i-- {
		length := min(route[i-1].Sub(route[i]).Length(), 1e5)
		if visible := canvas.BoundingBox(route[i-1], route[i]).Inset(-1, -1).Intersect(bounds); visible.W*visible.H == 0 {
			nextDotOffset += spacing * math.Ceil(max(length-nextDotOffset, 0)/spacing)
		}
		for ; nextDotOffset < length; nextDotOffset += spacing {
			if position := route[i].Lerp(route[i-1], nextDotOffset/length); bounds.Contains(position) {
				c.FillCircle(position, 1.7, colour)
			}
		}
		nextDotOffset -= length
	}
}

// drawAgentMarker draws the fighter from above.
func drawAgentMarker(c canvas.Canvas, position canvas.Point, facing, radius float64, colour canvas.Colour) {
	radius = max(radius, 4.5)
	forward := canvas.UnitVector(facing)
	for _, coneLength := range [...]float64{4, 6, 8} {
		c.FillPolygon(theme.Foreground.WithOpacity(0.045), position, position.Add(canvas.UnitVector(facing-0.5).Scale(coneLength*radius)), position.Add(canvas.UnitVector(facing+0.5).Scale(coneLength*radius)))
	}
	c.FillCircle(position, radius+5, colour.WithOpacity(0.25))
	c.DrawLine(position, position.Add(forward.Scale(1.9*radius)), radius/2, theme.Foreground)
	c.FillCircle(position, radius+2, colour)
	c.FillCircle(position, radius, theme.Foreground)
}

// drawEnemyMarker draws an enemy as a triangle. All harmless entities are circles or squares.
func drawEnemyMarker(c canvas.Canvas, position canvas.Point, facing, radius float64, colour canvas.Colour) {
	corner := func(angle float64) canvas.Point {
		return position.Add(canvas.UnitVector(facing + angle).Scale(1.35 * max(radius, 2.5)))
	}
	c.FillPolygon(colour, corner(0), corner(0.78*math.Pi), corner(1.22*math.Pi))
}

// legendEntry is a name and an icon in a legend.
type legendEntry struct {
	name string
	draw func(c canvas.Canvas, position canvas.Point)
}

var (
	agentLegend = legendEntry{"agent", func(c canvas.Canvas, position canvas.Point) { c.FillCircle(position, 4.5, theme.Foreground) }}
	enemyLegend = legendEntry{"enemy", func(c canvas.Canvas, position canvas.Point) {
		drawEnemyMarker(c, position, -math.Pi/2, 4.5, hostileColour)
	}}
	supplyLegend = legendEntry{"supply", func(c canvas.Canvas, position canvas.Point) {
		c.FillRounded(canvas.CentredAt(position, 8, 8), 2, supplyColour)
	}}
	routeLegend = legendEntry{"route", func(c canvas.Canvas, position canvas.Point) {
		drawDottedRoute(c, theme.Secondary, []canvas.Point{position.Sub(canvas.Pt(5, 0)), position.Add(canvas.Pt(4, 0))})
	}}
)

// drawFooter removes a strip from the bottom of box, and draws legend and score in it.
func drawFooter(c canvas.Canvas, box *canvas.Box, score string, legend ...legendEntry) {
	strip := box.CutBottom(28)
	c.Fill(strip, theme.Card)
	strip = strip.Inset(12, 0)
	strip.CutRight(c.DrawTextRight(strip, theme.Small, theme.Secondary, score))
	for _, k := range legend {
		if width := c.MeasureText(theme.Small, k.name); strip.W > width+30 {
			k.draw(c, strip.CutLeft(12).Centre())
			strip.CutLeft(4)
			c.DrawText(strip.CutLeft(width+12), theme.Small, theme.Muted, k.name)
		}
	}
}

// insetBounds returns the bounds of an inset view, at the top right of box.
func insetBounds(box canvas.Box, aspect float64) canvas.Box {
	width := min(0.36*box.W, 0.42*box.H*aspect)
	return canvas.Rect(box.Right()-width-10, box.Y+10, width, width/aspect)
}

// drawInset calls draw for insetBox, and draws a border around it.
func drawInset(c canvas.Canvas, insetBox canvas.Box, draw func(canvas.Canvas, canvas.Box)) {
	c.FillRounded(insetBox.Inset(-4, -4), 9, voidColour)
	c.Fill(insetBox, voidColour)
	draw(c.WithClip(insetBox), insetBox)
	c.MaskCorners(insetBox, 6, voidColour)
	c.StrokeRounded(insetBox, 6, wallColour)
}

// followCentre returns the canvas position of a followed agent, offset from the centre away from the inset.
func followCentre(box canvas.Box) canvas.Point { return canvas.Pt(box.X+0.4*box.W, box.Y+0.58*box.H) }
