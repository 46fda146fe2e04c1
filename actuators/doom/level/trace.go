package level

import (
	"cmp"
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
)

// Intersection is a crossing of Line by a ray, at Fraction of the ray's length.
type Intersection struct {
	Line     int
	Fraction float64
}

// TraceRay returns the intersections of ray with lines, nearest first. The slice is valid until the next call.
func (l *Level) TraceRay(ray geometry.Segment) []Intersection {
	l.intersections = l.intersections[:0]
	steps := math.Ceil(ray.Len()/(2*MaxRadius)) + 1
	for step := range int(steps) {
		bucket := l.getBucket(ray.PointAt((float64(step) + 0.5) / steps))
		if bucket == nil {
			continue
		}
		for _, i := range bucket.lines {
			if fraction, ok := ray.Intersect(l.Lines[i].Segment); ok && !slices.Contains(l.intersections, Intersection{int(i), fraction}) {
				l.intersections = append(l.intersections, Intersection{int(i), fraction})
			}
		}
	}
	slices.SortFunc(l.intersections, func(a, b Intersection) int { return cmp.Compare(a.Fraction, b.Fraction) })
	return l.intersections
}

// getOpening returns the vertical gap between the sectors on both sides of line. It is empty for a one-sided line.
func (l *Level) getOpening(state *State, line int) (bottom, top float64) {
	linedef := &l.Lines[line]
	if linedef.Back < 0 {
		return 0, 0
	}
	front, back := &state.Sectors[linedef.Front], &state.Sectors[linedef.Back]
	return float64(max(front.Floor.Current, back.Floor.Current)), float64(min(front.Ceiling.Current, back.Ceiling.Current))
}

// GetVisibleHeights returns the range of heights at ray.B that are visible from eyeHeight at ray.A. The range is empty
// if low >= high.
func (l *Level) GetVisibleHeights(ray geometry.Segment, eyeHeight float64) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	for _, intersection := range l.TraceRay(ray) {
		bottom, top := l.getOpening(l.Live, intersection.Line)
		if bottom >= top {
			return 0, 0
		}
		fraction := max(intersection.Fraction, 1e-6)
		low = max(low, eyeHeight+(bottom-eyeHeight)/fraction)
		high = min(high, eyeHeight+(top-eyeHeight)/fraction)
	}
	return low, high
}

// FindMissileImpact returns the fraction of ray at which a missile hits a wall or a ledge. from and to are its heights
// at ray.A and ray.B.
func (l *Level) FindMissileImpact(ray geometry.Segment, from, to float64) (fraction float64, hasImpact bool) {
	for _, intersection := range l.TraceRay(ray) {
		if bottom, top := l.getOpening(l.Live, intersection.Line); from+(to-from)*intersection.Fraction <= bottom ||
			from+(to-from)*intersection.Fraction >= top {
			return intersection.Fraction, true
		}
	}
	return 1, false
}

// CanUseLine reports whether pressing the use button along ray, whose length is UseRange, would activate line.
func (l *Level) CanUseLine(state *State, ray geometry.Segment, line int) bool {
	for _, intersection := range l.TraceRay(ray) {
		if intersection.Line == line {
			return l.Lines[line].IsPointInFront(ray.A)
		}
		// A nearer line with any special consumes the press, even if that special is not activated by use.
		if bottom, top := l.getOpening(state, intersection.Line); bottom >= top ||
			l.Lines[intersection.Line].Special != 0 && !state.ConsumedLines[intersection.Line] {
			return false
		}
	}
	return false
}

// CanShootLine reports whether a horizontal shot along ray at height reaches line.
func (l *Level) CanShootLine(state *State, ray geometry.Segment, height float64, line int) bool {
	for _, intersection := range l.TraceRay(ray) {
		if intersection.Line == line {
			return true
		}
		if bottom, top := l.getOpening(state, intersection.Line); height <= bottom || height >= top {
			return false
		}
	}
	return false
}

// IsDepartureLine reports whether crossing line from its front teleports the player or ends the map.
func (l *Level) IsDepartureLine(line int) bool {
	special := LookupSpecial(l.Lines[line].Special)
	return special.Activation == ByCrossing && !l.Live.ConsumedLines[line] && (special.Effect.IsExit() || special.Effect == Teleport)
}

// FindDeparture returns the fraction of path at which the player crosses a departure line. The engine also counts a
// crossing when the body only overlaps a line's end, so each line is extended by the body's half-width plus margin.
func (l *Level) FindDeparture(path geometry.Segment, margin float64) (nearest float64, departs bool) {
	nearest = 1
	maxDistance := path.Len() + 2*Radius + margin
	for _, i := range l.departureLines {
		line := &l.Lines[i]
		if !line.IntersectsSquare(path.A, maxDistance) || !l.IsDepartureLine(i) ||
			!line.IsPointInFront(path.A) && !LookupSpecial(line.Special).Effect.IsExit() {
			continue
		}
		extension := line.B.Sub(line.A).Normalise()
		extension = extension.Scale(Radius*(math.Abs(extension.X)+math.Abs(extension.Y)) + margin)
		if fraction, intersects := path.Intersect(geometry.Segment{A: line.A.Sub(extension), B: line.B.Add(extension)}); intersects &&
			fraction <= nearest {
			nearest, departs = fraction, true
		}
	}
	return nearest, departs
}

// FindTeleportDestination returns the position to which the teleporter line moves the player.
func (l *Level) FindTeleportDestination(line int) (geometry.Vec, bool) {
	const teleportDestinationType = 14
	for _, sector := range l.TargetSectors(line) {
		for _, thing := range l.Things {
			if thing.Type == teleportDestinationType && l.SectorAt(thing.Position) == sector {
				return thing.Position, true
			}
		}
	}
	return geometry.Vec{}, false
}
