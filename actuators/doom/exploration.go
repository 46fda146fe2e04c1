package doom

import (
	"math"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/sim/fighter"
)

// exploration tracks the visited area and the nearest unvisited destination, which is reported as a trace with hunch
// set.
type exploration struct {
	id            int // 0 if there is no destination
	destination   route.Destination
	visitedBlocks map[mapBlock]bool
}

// mapBlock is the coordinates of a square of the map, about the size of a small room.
type mapBlock [2]int32

func getBlock(position geometry.Vec) mapBlock {
	const blockSize = 320
	return mapBlock{int32(math.Floor(position.X / blockSize)), int32(math.Floor(position.Y / blockSize))}
}

const firstExplorationID = 900_000 // greater than any thing's ID

// updateExplorationTarget keeps the destination while it is unvisited and within the local search, and otherwise
// selects the nearest unvisited one.
func (b *Body) updateExplorationTarget() {
	state := &b.exploration
	if _, isNear := b.navigator.GetDistance(state.destination); state.id != 0 && isNear &&
		!state.visitedBlocks[getBlock(state.destination.Position)] {
		return
	}
	var found bool
	state.destination, found = b.navigator.FindNearest(func(position geometry.Vec) bool { return !state.visitedBlocks[getBlock(position)] })
	state.id = 0
	if found {
		state.id = firstExplorationID + b.frame().Time%(firstExplorationID/10)
	}
}

func (b *Body) senseExplorationTarget(senses *fighter.Senses) {
	if distance, isNear := b.navigator.GetDistance(b.exploration.destination); b.exploration.id != 0 && isNear {
		senses.Traces = append(senses.Traces, fighter.Trace{ID: b.exploration.id, Distance: distance, Age: b.frame().Time, Hunch: true})
	}
}

func (b *Body) planExploration(intent fighter.Intent) moveRequest {
	request := b.planTravel(intent, func() *route.Leg { return b.navigator.GetLegTo(b.exploration.destination) })
	b.ticsSpent[b.exploration.id]++
	if request.Arrived || request.Blocked || b.ticsSpent[b.exploration.id] > fetchTimeoutTics {
		b.exploration.visitedBlocks[getBlock(b.exploration.destination.Position)] = true
	}
	if b.exploration.visitedBlocks[getBlock(b.exploration.destination.Position)] {
		b.updateExplorationTarget()
	}
	return request
}
