package main

import (
	"bytes"
	"image/color"
	"math"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"
	"golang.org/x/image/font/gofont/gomedium"

	"github.com/bridle/bridle/examples/stealth/world"
	"github.com/bridle/bridle/runtime"
)

var fontSource = runtime.Must(text.NewGoTextFaceSource(bytes.NewReader(gomedium.TTF)))

// canvas draws on an image. Positions and lengths are in cells, and font sizes in pixels.
type canvas struct{ image *ebiten.Image }

func newColour(rgb uint32) color.NRGBA {
	return color.NRGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255}
}

func withOpacity(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func newVector(x, y float64) world.Vector { return world.Vector{X: x, Y: y} }

func toPixels(length float64) float32 { return float32(length * cellSize) }

func (c canvas) fillRectangle(corner world.Vector, width, height float64, colour color.Color) {
	vector.FillRect(c.image, toPixels(corner.X), toPixels(corner.Y), toPixels(width), toPixels(height), colour, false)
}

func (c canvas) fillCircle(centre world.Vector, radius float64, colour color.Color) {
	vector.FillCircle(c.image, toPixels(centre.X), toPixels(centre.Y), toPixels(radius), colour, true)
}

func (c canvas) strokeLine(from, to world.Vector, width float64, colour color.Color) {
	vector.StrokeLine(c.image, toPixels(from.X), toPixels(from.Y), toPixels(to.X), toPixels(to.Y), toPixels(width), colour, true)
}

// strokeArc draws fraction of a circle, clockwise from its top.
func (c canvas) strokeArc(centre world.Vector, radius, fraction, width float64, colour color.Color) {
	var path vector.Path
	path.Arc(toPixels(centre.X), toPixels(centre.Y), toPixels(radius), -math.Pi/2, float32(math.Pi*(2*fraction-0.5)), vector.Clockwise)
	vector.StrokePath(c.image, &path, &vector.StrokeOptions{Width: toPixels(width)}, newPathOptions(colour))
}

func (c canvas) fillPolygon(vertices []world.Vector, colour color.Color) {
	var path vector.Path
	for _, vertex := range vertices {
		path.LineTo(toPixels(vertex.X), toPixels(vertex.Y))
	}
	path.Close()
	vector.FillPath(c.image, &path, nil, newPathOptions(colour))
}

func newPathOptions(colour color.Color) *vector.DrawPathOptions {
	options := &vector.DrawPathOptions{AntiAlias: true}
	options.ColorScale.ScaleWithColor(colour)
	return options
}

// drawText draws one line, centred vertically on anchor, and returns its width.
func (c canvas) drawText(line string, anchor world.Vector, align text.Align, fontSize float64, colour color.Color) (width float64) {
	face := &text.GoTextFace{Source: fontSource, Size: fontSize}
	options := &text.DrawOptions{LayoutOptions: text.LayoutOptions{PrimaryAlign: align, SecondaryAlign: text.AlignCenter}}
	options.GeoM.Translate(math.Round(anchor.X*cellSize), math.Round(anchor.Y*cellSize))
	options.ColorScale.ScaleWithColor(colour)
	text.Draw(c.image, line, face, options)
	width, _ = text.Measure(line, face, 0)
	return width / cellSize
}
