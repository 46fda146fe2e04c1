// Package geometry provides two-dimensional vectors and line segments in DOOM's map coordinates.
package geometry

import "math"

// Vec is a position or a displacement, in map units.
type Vec struct{ X, Y float64 }

// FromAngle returns the unit vector at angle, in radians anticlockwise from east.
func FromAngle(angle float64) Vec {
	sin, cos := math.Sincos(angle)
	return Vec{cos, sin}
}

// Add returns v + other.
func (v Vec) Add(other Vec) Vec { return Vec{v.X + other.X, v.Y + other.Y} }

// Sub returns v - other.
func (v Vec) Sub(other Vec) Vec { return Vec{v.X - other.X, v.Y - other.Y} }

// Scale returns v multiplied by factor.
func (v Vec) Scale(factor float64) Vec { return Vec{v.X * factor, v.Y * factor} }

// Dot returns the scalar product.
func (v Vec) Dot(other Vec) float64 { return v.X*other.X + v.Y*other.Y }

// Cross returns the scalar cross product, which is positive if other points to the left of v.
func (v Vec) Cross(other Vec) float64 { return v.X*other.Y - v.Y*other.X }

// Len returns the length.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Dist returns the Euclidean distance between v and other.
func (v Vec) Dist(other Vec) float64 { return v.Sub(other).Len() }

// ChebyshevDist returns the larger of the per-axis distances between v and other. DOOM's collision boxes are
// axis-aligned squares.
func (v Vec) ChebyshevDist(other Vec) float64 {
	return max(math.Abs(v.X-other.X), math.Abs(v.Y-other.Y))
}

// Angle returns the direction of v, in radians anticlockwise from east.
func (v Vec) Angle() float64 { return math.Atan2(v.Y, v.X) }

// RotateLeft returns v rotated by 90 degrees anticlockwise.
func (v Vec) RotateLeft() Vec { return Vec{-v.Y, v.X} }

// Normalise returns v scaled to length 1, or the zero vector if v is zero.
func (v Vec) Normalise() Vec {
	if length := v.Len(); length > 0 {
		return v.Scale(1 / length)
	}
	return v
}

// AngleDelta returns to - from, normalised to the range -π to π.
func AngleDelta(from, to float64) float64 { return math.Remainder(to-from, 2*math.Pi) }

// Segment is a directed line segment from A to B. Its front side is on its right.
type Segment struct{ A, B Vec }

// PointAt returns the point at fraction of the distance from A to B.
func (s Segment) PointAt(fraction float64) Vec { return s.A.Add(s.B.Sub(s.A).Scale(fraction)) }

// Len returns the length.
func (s Segment) Len() float64 { return s.A.Dist(s.B) }

// IsPointInFront reports whether the engine's P_PointOnLineSide puts point on the front side of s, whose ends must have
// integer coordinates. For a diagonal line, the engine rounds both terms of the cross product down, and a tie is the back.
func (s Segment) IsPointInFront(point Vec) bool {
	direction, offset := s.B.Sub(s.A), point.Sub(s.A)
	if direction.X == 0 || direction.Y == 0 {
		return s.isPointOnRight(point)
	}
	return math.Floor(direction.X*offset.Y) < math.Floor(direction.Y*offset.X)
}

// isPointOnRight is the side test without rounding. As in the engine, a point on a vertical line counts as west of it, a
// point on a horizontal line as south of it, and a point on a diagonal line as left of it.
func (s Segment) isPointOnRight(point Vec) bool {
	direction := s.B.Sub(s.A)
	if cross := direction.Cross(point.Sub(s.A)); cross != 0 {
		return cross < 0
	}
	return direction.X == 0 && direction.Y <= 0 || direction.Y == 0 && direction.X > 0
}

// NearestPoint returns the point of s that is nearest to point and at least inset from both ends. If s is too short
// for that, it returns the midpoint.
func (s Segment) NearestPoint(point Vec, inset float64) Vec {
	length := s.Len()
	if length <= 2*inset {
		return s.PointAt(0.5)
	}
	projection := point.Sub(s.A).Dot(s.B.Sub(s.A)) / length
	return s.PointAt(min(max(projection, inset), length-inset) / length)
}

// Intersect reports whether s crosses other, and returns the fraction of s at which it does.
func (s Segment) Intersect(other Segment) (fraction float64, ok bool) {
	if other.isPointOnRight(s.A) == other.isPointOnRight(s.B) || s.isPointOnRight(other.A) == s.isPointOnRight(other.B) {
		return 0, false
	}
	otherDirection := other.B.Sub(other.A)
	return other.A.Sub(s.A).Cross(otherDirection) / s.B.Sub(s.A).Cross(otherDirection), true
}

// IntersectsSquare reports whether s passes through the axis-aligned square of half-width radius around centre.
func (s Segment) IntersectsSquare(centre Vec, radius float64) bool {
	start, end := s.A.Sub(centre), s.B.Sub(centre)
	if start.X >= radius && end.X >= radius || start.X <= -radius && end.X <= -radius ||
		start.Y >= radius && end.Y >= radius || start.Y <= -radius && end.Y <= -radius {
		return false
	}
	return math.Abs(start.Cross(end)) <= radius*(math.Abs(end.X-start.X)+math.Abs(end.Y-start.Y))
}
