// Package route finds paths through a DOOM map.
//
// A navMesh covers the walkable area with cells, and groups them into regions. One Dijkstra search runs on both
// graphs. It routes through doors and lifts via their activation points, so the planner only has to order permanent
// changes, such as keys and switches. The Navigator maintains the plan and the route within a fixed work budget per
// tic.
package route

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

const (
	cellSize = 16
	// clearance adds a margin to the player's radius, because movement does not follow an exact line.
	clearance = level.Radius + 0.5
	noIndex   = -1

	maxCells            = 500_000
	maxActivationPoints = 100_000
)

// navMesh is the static navigation data of a map, computed before play.
type navMesh struct {
	*level.Level
	raisedState    *level.State // nil unless risky jumps are allowed; see addJumpEdges
	cells, regions graph
	regionByCell   []int32

	columnCount  int
	cellBySquare []int32 // cell index, noIndex or unvisitedSquare

	zones     []zone
	passages  []passage
	crossings [][]int32 // the distinct sets of walk-over lines that edges cross

	triggers      []Trigger
	triggerByLine []int32
	gatesBySector [][]int32
	isMovable     []bool // by sector index
	isDoor        []bool // by sector index: a gate opens it

	zoneIndex    map[string]int32
	passageIndex map[passage]int32
}

// zone is the set of sectors that a body overlaps. The first is the sector at its centre.
type zone struct {
	sectors   []int32
	isMovable bool
}

type graph struct {
	nodes            []node
	edges            []edge
	activationPoints []activationPoint
	teleportTargets  map[int32]int32 // destination node by teleporter line index
}

type node struct {
	position             geometry.Vec
	zone                 int32
	entryCost            int32 // added to the length of each incoming edge
	edgeStart, edgeEnd   int32
	firstActivationPoint int32 // head of a linked list, or noIndex
}

type edge struct {
	to, passage, length, crossing int32
}

func (g *graph) getEdges(nodeIndex int32) []edge {
	return g.edges[g.nodes[nodeIndex].edgeStart:g.nodes[nodeIndex].edgeEnd]
}

func newNavMesh(currentLevel *level.Level, start geometry.Vec, keys []Key, allowRiskyJumps bool) (*navMesh, error) {
	mesh := &navMesh{
		Level: currentLevel, zoneIndex: map[string]int32{}, passageIndex: map[passage]int32{},
		passages: make([]passage, firstDynamicPassage), crossings: [][]int32{nil},
		columnCount: int(currentLevel.Max.X-currentLevel.Min.X)/cellSize + 2,
	}
	mesh.buildTriggers(keys)
	if allowRiskyJumps {
		mesh.raisedState = mesh.predictRaisedFloors()
	}
	if err := mesh.buildCells(start); err != nil {
		return nil, err
	}
	if err := mesh.buildActivationPoints(); err != nil {
		return nil, err
	}
	mesh.buildRegions()
	return mesh, nil
}

// origin returns the centre of square (0, 0). Most walls lie on multiples of 16, so the centres are offset by half a
// cell.
func (m *navMesh) origin() geometry.Vec {
	return geometry.Vec{X: (math.Floor(m.Min.X/cellSize) + 0.5) * cellSize, Y: (math.Floor(m.Min.Y/cellSize) + 0.5) * cellSize}
}

func (m *navMesh) getSquare(position geometry.Vec) (x, y int) {
	position = position.Sub(m.origin()).Scale(1.0 / cellSize)
	return int(math.Round(position.X)), int(math.Round(position.Y))
}

func (m *navMesh) getCellSlot(x, y int) *int32 {
	if i := y*m.columnCount + x; x >= 0 && x < m.columnCount && y >= 0 && i < len(m.cellBySquare) {
		return &m.cellBySquare[i]
	}
	return nil
}

// iterateCellsNear yields the indices of the cells whose squares are within maxDistance of position on both axes.
func (m *navMesh) iterateCellsNear(position geometry.Vec, maxDistance float64) func(func(int32) bool) {
	return func(yield func(int32) bool) {
		left, bottom := m.getSquare(position.Sub(geometry.Vec{X: maxDistance, Y: maxDistance}))
		right, top := m.getSquare(position.Add(geometry.Vec{X: maxDistance, Y: maxDistance}))
		for y := bottom; y <= top; y++ {
			for x := left; x <= right; x++ {
				if slot := m.getCellSlot(x, y); slot != nil && *slot >= 0 && !yield(*slot) {
					return
				}
			}
		}
	}
}

// findNearestCell returns the cell nearest to position, preferring one on the same floor level, or noIndex.
func (m *navMesh) findNearestCell(position geometry.Vec) int32 {
	current, _ := m.GetPlacementAt(position, level.Radius-0.1)
	best, minCost := int32(noIndex), math.Inf(1)
	for cellIndex := range m.iterateCellsNear(position, 1.5*cellSize) {
		target := m.getPlacement(m.Live, m.cells.nodes[cellIndex].zone)
		cost := position.Dist(m.cells.nodes[cellIndex].position)
		if !target.CanEnterFrom(current.Floor) || current.Floor-target.Floor > level.MaxStepHeight {
			cost += 100
		}
		if cost < minCost {
			best, minCost = cellIndex, cost
		}
	}
	return best
}

func (m *navMesh) getPlacement(state *level.State, zone int32) level.Placement {
	return state.GetPlacement(m.zones[zone].sectors)
}

func (m *navMesh) internZone(footprint []int32) int32 {
	slices.Sort(footprint[1:])
	key := make([]byte, 0, 64)
	for _, sector := range footprint {
		key = binary.LittleEndian.AppendUint16(key, uint16(sector))
	}
	id, ok := m.zoneIndex[string(key)]
	if !ok {
		id = int32(len(m.zones))
		m.zoneIndex[string(key)] = id
		m.zones = append(m.zones, zone{slices.Clone(footprint), slices.ContainsFunc(footprint, func(sector int32) bool { return m.isMovable[sector] })})
	}
	return id
}
