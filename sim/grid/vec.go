package grid

import "math/bits"

// TileSize is the side of a tile, in the units of a Vec.
const (
	TileSize  = 1 << tileShift
	tileShift = 10
)

// Vec is a continuous position, or the difference between two.
type Vec struct{ X, Y int }

// Centre returns the middle of a tile.
func (p Point) Centre() Vec { return Vec{p.X*TileSize + TileSize/2, p.Y*TileSize + TileSize/2} }

// Tile returns the tile that v lies in.
func (v Vec) Tile() Point { return Point{v.X >> tileShift, v.Y >> tileShift} }

// Add returns v + u.
func (v Vec) Add(u Vec) Vec { return Vec{v.X + u.X, v.Y + u.Y} }

// Sub returns v - u.
func (v Vec) Sub(u Vec) Vec { return Vec{v.X - u.X, v.Y - u.Y} }

// Scale returns v × numerator / denominator, rounded toward zero.
func (v Vec) Scale(numerator, denominator int) Vec {
	return Vec{int(int64(v.X) * int64(numerator) / int64(denominator)), int(int64(v.Y) * int64(numerator) / int64(denominator))}
}

// Length returns the length of v, rounded down.
func (v Vec) Length() int {
	squaredLength := uint64(v.dot(v))
	if squaredLength == 0 {
		return 0
	}
	// Newton's method converges monotonically from an initial value above the root.
	root := uint64(1) << ((bits.Len64(squaredLength) + 1) / 2)
	for {
		next := (root + squaredLength/root) / 2
		if next >= root {
			return int(root)
		}
		root = next
	}
}

// Distance returns the Euclidean distance from v to u, rounded down.
func (v Vec) Distance(u Vec) int { return v.Sub(u).Length() }

// IsWithin reports whether the distance from v to u is less than distance.
func (v Vec) IsWithin(u Vec, distance int) bool {
	offset := v.Sub(u)
	return offset.dot(offset) < int64(distance)*int64(distance)
}

// Resize returns a vector in v's direction with the given length.
func (v Vec) Resize(length int) Vec { return v.Scale(length, max(v.Length(), 1)) }

// Project returns the components of v along direction and perpendicular to it, positive to the right.
func (v Vec) Project(direction Vec) (along, across int) {
	length := int64(max(direction.Length(), 1))
	return int(v.dot(direction) / length), int(v.dot(Vec{-direction.Y, direction.X}) / length)
}

func (v Vec) dot(u Vec) int64 { return int64(v.X)*int64(u.X) + int64(v.Y)*int64(u.Y) }

// Angle is a direction in units of 1/65,536 turn. Zero is east, and it increases clockwise.
type Angle uint16

// Common angles.
const (
	HalfTurn    = 1 << 15
	QuarterTurn = 1 << 14
	Degree      = HalfTurn / 180
)

// arctangents[i] is the angle whose tangent is 2^-i. Rotating by these needs only shifts (CORDIC), and scales a vector by
// 1/cordicScale.
var arctangents = [...]Angle{8192, 4836, 2555, 1297, 651, 326, 163, 81, 41, 20, 10, 5, 3, 1}

const (
	cordicOne   = 1 << 24
	cordicScale = 10188014 // 0.607253 × cordicOne
)

// Angle returns the direction of v.
func (v Vec) Angle() Angle {
	x, y, angle := int64(v.X)<<16, int64(v.Y)<<16, Angle(0)
	if x < 0 {
		x, y, angle = -x, -y, HalfTurn
	}
	for i, turn := range arctangents {
		if y > 0 {
			x, y, angle = x+y>>i, y-x>>i, angle+turn
		} else if y < 0 {
			x, y, angle = x-y>>i, y+x>>i, angle-turn
		}
	}
	return angle
}

// Vec returns the vector in direction a with the given length.
func (a Angle) Vec(length int) Vec {
	x, y := int64(length)*cordicScale, int64(0)
	if abs(Angle(0).DeltaTo(a)) > QuarterTurn {
		x, a = -x, a+HalfTurn
	}
	for i, turn := range arctangents {
		if int16(a) >= 0 {
			x, y, a = x-y>>i, y+x>>i, a-turn
		} else {
			x, y, a = x+y>>i, y-x>>i, a+turn
		}
	}
	return Vec{int((x + cordicOne/2) >> 24), int((y + cordicOne/2) >> 24)}
}

// DeltaTo returns the signed smallest rotation from a to b, positive clockwise.
func (a Angle) DeltaTo(b Angle) int { return int(int16(b - a)) }

// Turn returns a, rotated clockwise by amount.
func (a Angle) Turn(amount int) Angle { return a + Angle(amount) }

// TurnToward returns a, turned toward b by no more than limit.
func (a Angle) TurnToward(b Angle, limit int) Angle {
	return a.Turn(max(-limit, min(a.DeltaTo(b), limit)))
}
