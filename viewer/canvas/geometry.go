package canvas

import "math"

// Point is a position or an offset, in points. Y increases downwards.
type Point struct{ X, Y float64 }

// Pt returns Point{x, y}.
func Pt(x, y float64) Point { return Point{x, y} }

// UnitVector returns the unit vector at angle, in radians clockwise from the positive X axis.
func UnitVector(angle float64) Point { return Point{math.Cos(angle), math.Sin(angle)} }

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Scale returns p × k.
func (p Point) Scale(k float64) Point { return Point{p.X * k, p.Y * k} }

// Dot is the scalar product.
func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

// Length is the distance from the origin.
func (p Point) Length() float64 { return math.Sqrt(p.Dot(p)) }

// Perpendicular returns p rotated 90 degrees clockwise.
func (p Point) Perpendicular() Point { return Point{-p.Y, p.X} }

// Lerp returns the linear interpolation from p to q at fraction.
func (p Point) Lerp(q Point, fraction float64) Point { return p.Add(q.Sub(p).Scale(fraction)) }

// Box is a rectangle, in points.
type Box struct{ X, Y, W, H float64 }

// Rect returns Box{x, y, w, h}.
func Rect(x, y, w, h float64) Box { return Box{x, y, w, h} }

// CentredAt returns the box of size w×h with the given centre.
func CentredAt(centre Point, w, h float64) Box { return Box{centre.X - w/2, centre.Y - h/2, w, h} }

// Right is the X of the right edge.
func (b Box) Right() float64 { return b.X + b.W }

// Bottom is the Y of the lower edge.
func (b Box) Bottom() float64 { return b.Y + b.H }

// Centre returns the centre of b.
func (b Box) Centre() Point { return Point{b.X + b.W/2, b.Y + b.H/2} }

// Contains reports whether a point lies in the box.
func (b Box) Contains(p Point) bool {
	return p.X >= b.X && p.X < b.Right() && p.Y >= b.Y && p.Y < b.Bottom()
}

// Inset returns b without a margin of x at the left and right, and y at the top and bottom.
func (b Box) Inset(x, y float64) Box { return Box{b.X + x, b.Y + y, b.W - 2*x, b.H - 2*y} }

// Intersect returns the intersection of b and o, which may be empty.
func (b Box) Intersect(o Box) Box {
	x, y := max(b.X, o.X), max(b.Y, o.Y)
	return Box{x, y, max(min(b.Right(), o.Right())-x, 0), max(min(b.Bottom(), o.Bottom())-y, 0)}
}

// CutTop removes a strip of height h from the top of b, and returns it.
func (b *Box) CutTop(h float64) Box {
	b.Y, b.H = b.Y+h, b.H-h
	return Box{b.X, b.Y - h, b.W, h}
}

// CutBottom removes a strip of height h from the bottom of b, and returns it.
func (b *Box) CutBottom(h float64) Box {
	b.H -= h
	return Box{b.X, b.Bottom(), b.W, h}
}

// CutLeft removes a strip of width w from the left of b, and returns it.
func (b *Box) CutLeft(w float64) Box {
	b.X, b.W = b.X+w, b.W-w
	return Box{b.X - w, b.Y, w, b.H}
}

// CutRight removes a strip of width w from the right of b, and returns it.
func (b *Box) CutRight(w float64) Box {
	b.W -= w
	return Box{b.Right(), b.Y, w, b.H}
}
