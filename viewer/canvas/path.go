package canvas

import (
	"image"
	"math"
	"slices"
)

// FillPath fills any polygon by the even-odd rule, without antialiasing.
func (c Canvas) FillPath(colour Colour, points ...Point) {
	area := c.paddedPixelBounds(BoundingBox(points...)).Intersect(c.clip)
	var crossings []float64
	for row := area.Min.Y; row < area.Max.Y; row++ {
		y := (float64(row) + 0.5) / c.scale
		crossings = crossings[:0]
		for i, from := range points {
			if to := points[(i+1)%len(points)]; (from.Y <= y) != (to.Y <= y) {
				crossings = append(crossings, from.X+(to.X-from.X)*(y-from.Y)/(to.Y-from.Y))
			}
		}
		slices.Sort(crossings)
		for i := 0; i+1 < len(crossings); i += 2 {
			c.fill(image.Rect(c.toPixel(crossings[i]), row, c.toPixel(crossings[i+1]), row+1), colour)
		}
	}
}

// ApproximateCircle returns the vertices of a polygon that is within a fraction of a point of the circle.
func ApproximateCircle(centre Point, radius float64) []Point {
	points := make([]Point, int(min(12+4*math.Sqrt(radius), 256)))
	for i := range points {
		points[i] = centre.Add(UnitVector(2 * math.Pi * float64(i) / float64(len(points))).Scale(radius))
	}
	return points
}
