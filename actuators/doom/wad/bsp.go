package wad

import (
	"github.com/bridle/bridle/actuators/doom/geometry"
)

func (m *Map) addSubsectors(subsectors []rawSubsector, segs []rawSeg) bool {
	for _, subsector := range subsectors {
		if int(subsector.FirstSeg) >= len(segs) || int(segs[subsector.FirstSeg].Line) >= len(m.Lines) {
			return false
		}
		seg := segs[subsector.FirstSeg]
		line := m.Lines[seg.Line]
		if seg.Side != 0 && line.Back >= 0 {
			line.Front = line.Back
		}
		m.subsectorSectors = append(m.subsectorSectors, line.Front)
	}
	return len(subsectors) > 0
}

// isBSPTreeValid reports whether every descent from the root node terminates at an existing subsector.
func (m *Map) isBSPTreeValid() bool {
	hasParent := make([]bool, len(m.nodes))
	for _, partition := range m.nodes {
		for _, child := range partition.Children {
			switch i := int(child &^ subsectorFlag); {
			case child&subsectorFlag != 0:
				if i >= len(m.subsectorSectors) {
					return false
				}
			case i >= len(m.nodes)-1 || hasParent[i]:
				return false
			default:
				hasParent[i] = true
			}
		}
	}
	return len(m.nodes) < subsectorFlag && (len(m.nodes) > 0 || len(m.subsectorSectors) == 1)
}

// isPointInFront reports whether the engine's R_PointOnSide puts position on the front side of the node's partition line.
// That differs from the test for map lines in one case: its sign-bit shortcut puts the origin of a partition that points
// north-west in front.
func (n *bspNode) isPointInFront(position geometry.Vec) bool {
	origin := geometry.Vec{X: float64(n.X), Y: float64(n.Y)}
	if position == origin && n.DX < 0 && n.DY > 0 {
		return true
	}
	return geometry.Segment{A: origin, B: origin.Add(geometry.Vec{X: float64(n.DX), Y: float64(n.DY)})}.IsPointInFront(position)
}

// SectorAt returns the index of the sector to which the engine's BSP lookup assigns position.
func (m *Map) SectorAt(position geometry.Vec) int {
	if len(m.nodes) == 0 {
		return m.subsectorSectors[0]
	}
	i := len(m.nodes) - 1
	for i&subsectorFlag == 0 {
		partition := &m.nodes[i]
		if partition.isPointInFront(position) {
			i = int(partition.Children[0])
		} else {
			i = int(partition.Children[1])
		}
	}
	return m.subsectorSectors[i&^subsectorFlag]
}
