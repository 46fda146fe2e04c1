package world

import (
	"cmp"
	"math"
	"slices"
)

const (
	bushViewRange  = 1.8 // within which a unit in a bush is visible
	proximityRange = 1.0 // within which a guard notices a unit in any direction
	coverRange     = 6.0
	maxCoverCount  = 2
)

// GuardFacts is the input of guard.bridle, and of the policies that extend it.
type GuardFacts struct {
	Health  int
	Enemies []Location
	Noises  []Noise
	Covers  []Location
}

// Location is a cell, with its distance from the observer.
type Location struct{ X, Y, Distance int }

// Noise is a sound that reached a guard since the last tick.
type Noise struct {
	X, Y, Distance int
	IsAlarm        bool
}

// allyFacts is the input of ally.bridle and raider.bridle.
type allyFacts struct {
	Health                           int
	LeaderX, LeaderY, LeaderDistance int
	MarkerX, MarkerY                 int
	Guards                           []guardContact
}

type guardContact struct {
	ID, X, Y, Distance int
	InSight, IsAlarmed bool
}

func (u *Unit) locate(position Vector) Location {
	cell := position.Cell()
	return Location{cell.X, cell.Y, int(math.Round(u.Position.DistanceTo(position)))}
}

// canSee reports whether other is within the view cone of the guard u, and not hidden.
func (u *Unit) canSee(other *Unit) bool {
	viewRange, halfAngle := u.GetViewCone()
	if GetTile(other.Position.Cell()) == Bush {
		viewRange = bushViewRange
	}
	offset := other.Position.Sub(u.Position)
	distance := offset.Length()
	isInCone := distance <= viewRange && math.Abs(subtractAngles(offset.Angle(), u.Heading)) <= halfAngle
	return (isInCone || distance <= proximityRange) && hasLineOfSight(u.Position, other.Position)
}

// updateGuardFacts fills u.Facts, and reuses its slices.
func (w *World) updateGuardFacts(u *Unit) {
	facts := &u.Facts
	facts.Health = u.Health
	facts.Noises, u.pendingNoises = u.pendingNoises, facts.Noises[:0]
	facts.Enemies = facts.Enemies[:0]
	for _, intruder := range w.Intruders {
		if intruder.IsAlive() && u.canSee(intruder) {
			facts.Enemies = append(facts.Enemies, u.locate(intruder.Position))
		}
	}
	facts.Covers = facts.Covers[:0]
	for _, cell := range coverCells {
		if u.Position.DistanceTo(cell.Centre()) <= coverRange && !w.isExposed(cell) {
			facts.Covers = append(facts.Covers, u.locate(cell.Centre()))
		}
	}
	slices.SortStableFunc(facts.Covers, func(a, b Location) int { return cmp.Compare(a.Distance, b.Distance) })
	facts.Covers = facts.Covers[:min(maxCoverCount, len(facts.Covers))]
}

// isExposed reports whether a living intruder has a line of sight to cell.
func (w *World) isExposed(cell Cell) bool {
	return slices.ContainsFunc(w.Intruders, func(u *Unit) bool { return u.IsAlive() && hasLineOfSight(cell.Centre(), u.Position) })
}

func (w *World) buildAllyFacts(u *Unit) *allyFacts {
	leader, marker := u.locate(w.Player.Position), w.Marker
	if u == w.Player {
		marker = w.GetObjective()
	}
	facts := &allyFacts{Health: u.Health, LeaderX: leader.X, LeaderY: leader.Y, LeaderDistance: leader.Distance, MarkerX: marker.X, MarkerY: marker.Y}
	for _, guard := range w.Guards {
		if guard.IsAlive() {
			location := u.locate(guard.Position)
			facts.Guards = append(facts.Guards, guardContact{guard.ID, location.X, location.Y, location.Distance, hasLineOfSight(u.Position, guard.Position), guard.IsAlarmed})
		}
	}
	return facts
}
