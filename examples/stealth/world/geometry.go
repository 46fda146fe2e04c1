package world

import "math"

// Vector is a position or a displacement, in cells. y increases downwards.
type Vector struct{ X, Y float64 }

// FromAngle returns the unit vector at angle, in radians.
func FromAngle(angle float64) Vector { return Vector{math.Cos(angle), math.Sin(angle)} }

// Add returns v + w.
func (v Vector) Add(w Vector) Vector { return Vector{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vector) Sub(w Vector) Vector { return Vector{v.X - w.X, v.Y - w.Y} }

// Scale returns v multiplied by factor.
func (v Vector) Scale(factor float64) Vector { return Vector{v.X * factor, v.Y * factor} }

// Length returns the Euclidean norm of v.
func (v Vector) Length() float64 { return math.Sqrt(v.X*v.X + v.Y*v.Y) }

// Angle returns the direction of v, in radians.
func (v Vector) Angle() float64 { return math.Atan2(v.Y, v.X) }

// DistanceTo returns the distance from v to w.
func (v Vector) DistanceTo(w Vector) float64 { return v.Sub(w).Length() }

// Cell returns the cell that contains v.
func (v Vector) Cell() Cell { return Cell{int(math.Floor(v.X)), int(math.Floor(v.Y))} }

// Cell is a square of the level.
type Cell struct{ X, Y int }

// Centre returns the position of the centre of c.
func (c Cell) Centre() Vector { return Vector{float64(c.X) + 0.5, float64(c.Y) + 0.5} }

// subtractAngles returns a - b, in the range -π to π.
func subtractAngles(a, b float64) float64 { return math.Remainder(a-b, 2*math.Pi) }
