package route

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

// RunLocalSearch computes the path costs to nearby cells, using only reversible moves. It runs at most once per tic.
func (n *Navigator) RunLocalSearch() {
	if n.localSearchTic != n.tic {
		n.localSearchTic = n.tic
		n.localSearch.execute(query{state: n.Live, from: n.currentCell, goal: noIndex, isLocal: true,
			maxCost: localSearchMaxCost, maxNodes: localSearchMaxNodes})
	}
}

// FindNearest returns the first safe cell that the latest local search queued and whose position satisfies accept.
func (n *Navigator) FindNearest(accept func(geometry.Vec) bool) (Destination, bool) {
	for _, queueEntry := range n.localSearch.entries {
		if cell := &n.cells.nodes[queueEntry.node]; accept(cell.position) && n.isSafeCell(cell) {
			return Destination{Position: cell.position, Z: float64(n.getPlacement(n.Live, cell.zone).Floor)}, true
		}
	}
	return Destination{}, false
}

func (n *Navigator) isSafeCell(cell *node) bool {
	return cell.entryCost < ledgeCost && len(n.zones[cell.zone].sectors) == 1 && n.getPlacement(n.Live, cell.zone).FloorDamage == 0
}

// Destination is a target position. The player must touch it if IsItem is true, and otherwise only approach it.
type Destination struct {
	Position geometry.Vec
	Z        float64
	IsItem   bool
}

// GetDistance returns the path cost to destination from the latest local search, or false if that did not reach it.
func (n *Navigator) GetDistance(destination Destination) (int, bool) {
	cellIndex := n.findApproachCell(destination)
	if cellIndex == noIndex {
		return 0, false
	}
	return int(n.localSearch.visits[cellIndex].cost) + int(n.cells.nodes[cellIndex].position.Dist(destination.Position)), true
}

func (n *Navigator) findApproachCell(destination Destination) int32 {
	best := int32(noIndex)
	if destination.Position.ChebyshevDist(n.cells.nodes[n.localSearch.from].position) > float64(n.localSearch.currentCost) {
		return noIndex
	}
	for cellIndex := range n.iterateCellsNear(destination.Position, pickupRange-cellSize/2) {
		if !n.localSearch.isVisited(cellIndex) || best != noIndex && n.localSearch.visits[cellIndex].cost >= n.localSearch.visits[best].cost {
			continue
		}
		cell := &n.cells.nodes[cellIndex]
		z := n.getPlacement(n.Live, cell.zone).Floor
		if destination.IsItem && canPickUp(cell.position, z, destination.Position, int32(destination.Z)) ||
			!destination.IsItem && math.Abs(destination.Z-float64(z)) < 2*level.Height {
			best = cellIndex
		}
	}
	return best
}

// GetLegTo returns the first leg of the route to a nearby destination, or nil if there is none.
func (n *Navigator) GetLegTo(destination Destination) *Leg {
	n.searchedThisTic = true
	n.RunLocalSearch()
	cellIndex := n.findApproachCell(destination)
	if cellIndex == noIndex {
		return nil
	}
	leg := n.localSearch.buildFirstLeg(cellIndex, noIndex)
	if leg.IsFinal && destination.IsItem {
		leg.Waypoints = append(slices.Clip(leg.Waypoints), Waypoint{Position: destination.Position, MustCross: true})
	}
	return leg
}
