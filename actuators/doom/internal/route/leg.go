package route

import (
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
)

// Leg is a section of a route that needs no intermediate action. It ends at the first gate, the first teleporter or
// the destination.
type Leg struct {
	Waypoints []Waypoint
	Action    Action
	Line      int  // index of the line to press or shoot
	IsFinal   bool // the leg ends at the destination

	trigger int32
}

// Waypoint is a position on a leg.
type Waypoint struct {
	Position    geometry.Vec
	NearHazard  bool // adjacent to a ledge or a teleporter
	IsJump      bool // reached by a jump
	NeedsSprint bool // the jump needs a run-up of SprintDistance
	// MustCross marks a position just beyond a line or at an item. The player must move into it, and need not stop there.
	MustCross bool

	passage int32
}

// buildFirstLeg returns the first leg of the path to cell, which the search must have visited. finalPoint is the index
// of the activation point to use there, or noIndex.
func (s *search) buildFirstLeg(cell, finalPoint int32) *Leg {
	leg := &Leg{IsFinal: true, Line: noIndex, trigger: noIndex}
	endAtPoint := func(pointIndex int32) {
		point := s.graph.activationPoints[pointIndex]
		leg.Action = s.triggers[point.trigger].Action
		leg.Line = int(point.line)
		leg.trigger = point.trigger
		leg.Waypoints = leg.Waypoints[:0]
		if leg.Action == Reach {
			leg.Waypoints = append(leg.Waypoints, Waypoint{Position: point.aimPosition, MustCross: true})
		}
	}
	if finalPoint != noIndex {
		endAtPoint(finalPoint)
	}
	for nodeIndex := cell; nodeIndex != noIndex; nodeIndex = s.getPredecessor(nodeIndex) {
		switch record := s.visits[nodeIndex]; {
		case record.gateIndex != noIndex:
			leg.IsFinal = false
			endAtPoint(s.triggerVisits[record.gateIndex].pointIndex)
		case record.from != noIndex && record.via.to != nodeIndex: // the edge teleports
			*leg = Leg{Line: noIndex, trigger: noIndex, Waypoints: append(leg.Waypoints[:0],
				Waypoint{Position: s.graph.nodes[record.via.to].position, MustCross: true, passage: record.via.passage})}
		default:
			cell, transition := &s.graph.nodes[nodeIndex], s.passages[record.via.passage]
			leg.Waypoints = append(leg.Waypoints, Waypoint{Position: cell.position, NearHazard: cell.entryCost >= ledgeCost,
				IsJump: transition.isJump, NeedsSprint: transition.needsSprint, passage: record.via.passage})
		}
	}
	slices.Reverse(leg.Waypoints)
	return leg
}
