package route

import (
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

const (
	jumpCost       = 250
	maxJumpSquares = 14
)

// runUp is an approach to a jump.
type runUp struct {
	speed, minDistance float64 // the resulting speed, and the free distance that it requires
}

// SprintDistance is the run-up distance that brings the player near maximum speed.
const SprintDistance = 256

var (
	shortRunUp  = runUp{speed: 11, minDistance: 32}
	sprintRunUp = runUp{speed: 15, minDistance: SprintDistance}
)

// predictRaisedFloors returns a state in which each floor has the highest final height that any single trigger gives
// it.
func (m *navMesh) predictRaisedFloors() *level.State {
	raisedState := m.Live.Clone()
	for i := range m.triggers {
		for _, change := range m.predictChanges(m.Live, &m.triggers[i]) {
			if floor := &raisedState.Sectors[change.Index].Floor; change.Sector.Floor.Final > floor.Final {
				*floor = change.Sector.Floor
			}
		}
	}
	return raisedState
}

// addJumpEdges adds the jumps from a cell over its neighbour next. With risky jumps allowed, it also adds jumps over
// shallow dips, sprint jumps, and jumps from floors that a trigger will raise.
func (m *navMesh) addJumpEdges(cellIndex, next int32, step [2]int) {
	getDropHeight := func(state *level.State) int32 {
		return m.getPlacement(state, m.cells.nodes[cellIndex].zone).Floor - m.getPlacement(state, m.cells.nodes[next].zone).Floor
	}
	isDeep := getDropHeight(m.Live) > level.MaxStepHeight
	if isDeep {
		m.cells.nodes[cellIndex].entryCost = ledgeCost
	}
	if isDeep && m.tryAddJumpEdge(m.Live, cellIndex, step, shortRunUp) || m.raisedState == nil {
		return
	}
	for _, state := range []*level.State{m.Live, m.raisedState} {
		if getDropHeight(state) > 0 && (m.tryAddJumpEdge(state, cellIndex, step, shortRunUp) ||
			m.tryAddJumpEdge(state, cellIndex, step, sprintRunUp)) {
			return
		}
	}
}

// tryAddJumpEdge adds an edge in the direction step to the first ledge on which the player would land, and reports
// whether there is one.
func (m *navMesh) tryAddJumpEdge(state *level.State, cellIndex int32, step [2]int, approach runUp) bool {
	from := m.cells.nodes[cellIndex]
	x, y := m.getSquare(from.position)
	z := m.getPlacement(state, from.zone).Floor
	if !m.hasRunUp(state, from, step, approach) {
		return false
	}
	previousFloor := z
	for i := 1; i <= maxJumpSquares; i++ {
		next := m.getOrCreateCell(x+i*step[0], y+i*step[1])
		if next == noIndex {
			return false
		}
		to := m.cells.nodes[next]
		target := m.getPlacement(state, to.zone)
		airTics := max(from.position.Dist(to.position)-cellSize, 0) / approach.speed
		isLedge := target.Floor-previousFloor > level.MaxStepHeight
		if isLedge && m.raisedState != nil {
			airTics = m.measureGap(state, geometry.Segment{A: from.position, B: to.position}, min(z, target.Floor)) / approach.speed
		}
		fall := int32(airTics * (airTics + 1) / 2)
		if isLedge && (m.zones[to.zone].isMovable || target.CanEnterFrom(z-fall)) {
			m.addEdge(cellIndex, next, m.internPassage(passage{from.zone, to.zone, true, approach == sprintRunUp, fall}), jumpCost)
			return true
		}
		if isLedge || target.Floor > z-fall || target.Ceiling-z < level.Height {
			return false
		}
		previousFloor = target.Floor
	}
	return false
}

// measureGap returns the length of path over which the floor is below z. Risky jumps need this, because cell distances
// are too coarse.
func (m *navMesh) measureGap(state *level.State, path geometry.Segment, z int32) (length float64) {
	const stepLength = 2
	var buffer [16]int32
	for distance := 0.0; distance < path.Len(); distance += stepLength {
		if footprint, isFree := m.AppendOverlappedSectors(buffer[:0], path.PointAt(distance/path.Len()), level.Radius); !isFree ||
			state.GetPlacement(footprint).Floor < z {
			length += stepLength
		}
	}
	return length
}

// hasRunUp reports whether approach.minDistance of level floor lies behind edge, opposite to step.
func (m *navMesh) hasRunUp(state *level.State, edge node, step [2]int, approach runUp) bool {
	direction := geometry.Vec{X: float64(step[0]), Y: float64(step[1])}.Normalise()
	z := m.getPlacement(state, edge.zone).Floor
	var buffer [16]int32
	for distance := shortRunUp.minDistance; distance <= approach.minDistance; distance += cellSize {
		footprint, isFree := m.AppendOverlappedSectors(buffer[:0], edge.position.Sub(direction.Scale(distance)), level.Radius)
		if !isFree {
			return false
		}
		behind := state.GetPlacement(footprint)
		if !behind.CanEnterFrom(z) || z-behind.Floor > level.MaxStepHeight {
			return false
		}
		z = behind.Floor
	}
	return true
}
