// Package canvas draws antialiased shapes and text into an image, with no display and no GPU. The window and a PNG use the
// same image, so their pixels are identical. Sizes are in points, and the canvas's scale converts them to pixels.
package canvas

import (
	"image"
	"math"

	"golang.org/x/image/draw"
)

// Canvas is an image, transparent at first, with a clip rectangle.
type Canvas struct {
	image *image.RGBA
	scale float64
	clip  image.Rectangle
	fonts *fontCache
}

// New returns a canvas of width×height pixels, with scale pixels per point.
func New(width, height int, scale float64) Canvas {
	pixels := image.NewRGBA(image.Rect(0, 0, width, height))
	return Canvas{pixels, scale, pixels.Rect, newFontCache(scale)}
}

// Image returns the underlying image.
func (c Canvas) Image() *image.RGBA { return c.image }

// Scale returns the number of pixels per point.
func (c Canvas) Scale() float64 { return c.scale }

// Bounds returns the clip rectangle, in points.
func (c Canvas) Bounds() Box {
	return Box{float64(c.clip.Min.X) / c.scale, float64(c.clip.Min.Y) / c.scale, float64(c.clip.Dx()) / c.scale, float64(c.clip.Dy()) / c.scale}
}

// WithClip returns a canvas of the same image, with its clip rectangle intersected with b.
func (c Canvas) WithClip(b Box) Canvas {
	c.clip = c.PixelBounds(b).Intersect(c.clip)
	return c
}

// toPixel rounds points to a pixel coordinate. A small bias makes two computations of one edge round alike at an exact half
// pixel.
func (c Canvas) toPixel(points float64) int {
	return int(math.Round(min(max(points*c.scale+1e-4, -1e6), 1e6)))
}

// PixelBounds returns b in whole pixels, so that edges are sharp and adjacent boxes have no gap.
func (c Canvas) PixelBounds(b Box) image.Rectangle {
	return image.Rectangle{image.Pt(c.toPixel(b.X), c.toPixel(b.Y)), image.Pt(c.toPixel(b.Right()), c.toPixel(b.Bottom()))}
}

// Fill paints a box.
func (c Canvas) Fill(b Box, colour Colour) { c.fill(c.PixelBounds(b), colour) }

func (c Canvas) fill(area image.Rectangle, colour Colour) {
	area = area.Intersect(c.clip)
	if area.Empty() {
		return
	}
	row := func(y int) []byte { return c.image.Pix[c.image.PixOffset(area.Min.X, y):][:4*area.Dx()] }
	opacity, first := colour.opacity(), row(area.Min.Y)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		pixels := row(y)
		if opacity == 255 && y > area.Min.Y {
			copy(pixels, first)
			continue
		}
		for ; len(pixels) >= 4; pixels = pixels[4:] {
			colour.blend(pixels, opacity)
		}
	}
}

// fillSDF fills the shape of the signed distance function distance, which is negative inside.
func (c Canvas) fillSDF(area image.Rectangle, colour Colour, distance func(Point) float64) {
	area, opacity := area.Intersect(c.clip), float64(colour.opacity())
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if coverage := 0.5 - distance(Point{float64(x) + 0.5, float64(y) + 0.5}); coverage > 0 {
				colour.blend(c.image.Pix[c.image.PixOffset(x, y):], uint32(min(coverage, 1)*opacity))
			}
		}
	}
}

// forEachCorner calls paint with the square at each corner of area, and the centre of that corner's arc.
func forEachCorner(area image.Rectangle, radius int, paint func(square image.Rectangle, centre Point)) {
	inner := area.Inset(radius)
	for _, x := range [2][2]int{{area.Min.X, inner.Min.X}, {area.Max.X, inner.Max.X}} {
		for _, y := range [2][2]int{{area.Min.Y, inner.Min.Y}, {area.Max.Y, inner.Max.Y}} {
			paint(image.Rect(x[0], y[0], x[1], y[1]), Point{float64(x[1]), float64(y[1])})
		}
	}
}

func (c Canvas) roundedBounds(b Box, radius float64) (area image.Rectangle, pixels int) {
	area = c.PixelBounds(b)
	return area, max(min(c.toPixel(radius), area.Dx()/2, area.Dy()/2), 0)
}

// FillRounded paints a box with round corners.
func (c Canvas) FillRounded(b Box, radius float64, colour Colour) {
	area, r := c.roundedBounds(b, radius)
	if area.Empty() {
		return
	}
	c.fill(image.Rect(area.Min.X, area.Min.Y+r, area.Max.X, area.Max.Y-r), colour)
	c.fill(image.Rect(area.Min.X+r, area.Min.Y, area.Max.X-r, area.Min.Y+r), colour)
	c.fill(image.Rect(area.Min.X+r, area.Max.Y-r, area.Max.X-r, area.Max.Y), colour)
	forEachCorner(area, r, func(square image.Rectangle, centre Point) {
		c.fillSDF(square, colour, func(p Point) float64 { return p.Sub(centre).Length() - float64(r) })
	})
}

// StrokeRounded draws a thin line just inside the edge of a box with round corners.
func (c Canvas) StrokeRounded(b Box, radius float64, colour Colour) {
	area, r := c.roundedBounds(b, radius)
	if area.Empty() {
		return
	}
	w := max(int(c.scale), 1)
	c.fill(image.Rect(area.Min.X+r, area.Min.Y, area.Max.X-r, area.Min.Y+w), colour)
	c.fill(image.Rect(area.Min.X+r, area.Max.Y-w, area.Max.X-r, area.Max.Y), colour)
	c.fill(image.Rect(area.Min.X, area.Min.Y+r, area.Min.X+w, area.Max.Y-r), colour)
	c.fill(image.Rect(area.Max.X-w, area.Min.Y+r, area.Max.X, area.Max.Y-r), colour)
	halfWidth := float64(w) / 2
	forEachCorner(area, r, func(square image.Rectangle, centre Point) {
		c.fillSDF(square, colour, func(p Point) float64 { return math.Abs(p.Sub(centre).Length()-float64(r)+halfWidth) - halfWidth })
	})
}

// MaskCorners rounds the corners of b by painting background over them.
func (c Canvas) MaskCorners(b Box, radius float64, background Colour) {
	area, r := c.roundedBounds(b, radius)
	forEachCorner(area, r, func(square image.Rectangle, centre Point) {
		c.fillSDF(square, background, func(p Point) float64 { return float64(r) - p.Sub(centre).Length() })
	})
}

func (c Canvas) paddedPixelBounds(b Box) image.Rectangle { return c.PixelBounds(b).Inset(-1) }

// FillCircle paints a circle.
func (c Canvas) FillCircle(centre Point, radius float64, colour Colour) {
	position, r := centre.Scale(c.scale), radius*c.scale
	c.fillSDF(c.paddedPixelBounds(CentredAt(centre, 2*radius, 2*radius)), colour, func(p Point) float64 { return p.Sub(position).Length() - r })
}

// StrokeCircle draws a circle's edge.
func (c Canvas) StrokeCircle(centre Point, radius, width float64, colour Colour) {
	position, r, halfWidth := centre.Scale(c.scale), radius*c.scale, width*c.scale/2
	c.fillSDF(c.paddedPixelBounds(CentredAt(centre, 2*radius+width, 2*radius+width)), colour, func(p Point) float64 {
		return math.Abs(p.Sub(position).Length()-r) - halfWidth
	})
}

// DrawLine draws a line with round ends.
func (c Canvas) DrawLine(from, to Point, width float64, colour Colour) {
	area := c.paddedPixelBounds(BoundingBox(from, to).Inset(-width/2, -width/2)).Intersect(c.clip)
	a, direction, halfWidth := from.Scale(c.scale), to.Sub(from).Scale(c.scale), width*c.scale/2
	squaredLength := max(direction.Dot(direction), 1e-9)
	distance := func(p Point) float64 {
		p = p.Sub(a)
		return p.Sub(direction.Scale(min(max(p.Dot(direction)/squaredLength, 0), 1))).Length() - halfWidth
	}
	if math.Abs(direction.Y) < 1 {
		c.fillSDF(area, colour, distance)
		return
	}
	// A diagonal line covers little of its bounding box, so each row is filled only near the line.
	rowHalfWidth := (halfWidth + 1) * math.Sqrt(squaredLength) / math.Abs(direction.Y)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		x := a.X + direction.X*(float64(y)+0.5-a.Y)/direction.Y
		c.fillSDF(image.Rect(int(x-rowHalfWidth), y, int(x+rowHalfWidth)+1, y+1).Intersect(area), colour, distance)
	}
}

// DrawPolyline draws a line through points.
func (c Canvas) DrawPolyline(width float64, colour Colour, points ...Point) {
	for i := 1; i < len(points); i++ {
		c.DrawLine(points[i-1], points[i], width, colour)
	}
}

// BoundingBox returns the smallest box that contains points.
func BoundingBox(points ...Point) Box {
	low, high := points[0], points[0]
	for _, p := range points {
		low, high = Point{min(low.X, p.X), min(low.Y, p.Y)}, Point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	return Box{low.X, low.Y, high.X - low.X, high.Y - low.Y}
}

// FillPolygon fills a convex polygon, whose points are in clockwise order.
func (c Canvas) FillPolygon(colour Colour, points ...Point) {
	type edge struct {
		normal Point
		offset float64
	}
	edges := make([]edge, len(points))
	for i, p := range points {
		direction := points[(i+1)%len(points)].Sub(p)
		normal := direction.Perpendicular().Scale(-1 / max(direction.Length(), 1e-9))
		edges[i] = edge{normal, normal.Dot(p) * c.scale}
	}
	c.fillSDF(c.paddedPixelBounds(BoundingBox(points...)), colour, func(p Point) float64 {
		distance := math.Inf(-1)
		for _, e := range edges {
			distance = max(distance, e.normal.Dot(p)-e.offset)
		}
		return distance
	})
}

// DrawImage scales the opaque image picture to b, with nearest-neighbour sampling.
func (c Canvas) DrawImage(b Box, picture image.Image) {
	visible := &image.RGBA{Pix: c.image.Pix[c.image.PixOffset(c.clip.Min.X, c.clip.Min.Y):], Stride: c.image.Stride, Rect: c.clip}
	draw.NearestNeighbor.Scale(visible, c.PixelBounds(b), picture, picture.Bounds(), draw.Src, nil)
}
