package route

import (
	"fmt"
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

const (
	unvisitedSquare = -2 // a cellBySquare value

	wallCost  = 4
	ledgeCost = 12
)

var neighbourSteps = [8][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}

// cellOffsets lists the candidate positions within a square, nearest to its centre first. They let cells fit into
// narrow gaps.
var cellOffsets = func() (result []geometry.Vec) {
	offsets := []float64{0, -2, 2, -4, 4, -6, 6, -7.9, 7.9}
	for _, x := range offsets {
		for _, y := range offsets {
			if x == 0 || y == 0 || math.Abs(x) == math.Abs(y) {
				result = append(result, geometry.Vec{X: x, Y: y})
			}
		}
	}
	slices.SortStableFunc(result, func(a, b geometry.Vec) int { return int(100 * (a.Len() - b.Len())) })
	return result
}()

// buildCells flood-fills cells and edges from start and from each teleport destination.
func (m *navMesh) buildCells(start geometry.Vec) error {
	graph := &m.cells
	m.cellBySquare = slices.Repeat([]int32{unvisitedSquare}, m.columnCount*(int(m.Max.Y-m.Min.Y)/cellSize+2))
	m.addSeedCell(start)
	graph.teleportTargets = map[int32]int32{}
	for i, line := range m.Lines {
		if level.LookupSpecial(line.Special).Effect != level.Teleport {
			continue
		}
		if position, ok := m.FindTeleportDestination(i); ok {
			if cell := m.addSeedCell(position); cell != noIndex {
				graph.teleportTargets[int32(i)] = cell
			}
		}
	}
	for cellIndex := int32(0); int(cellIndex) < len(graph.nodes); cellIndex++ {
		graph.nodes[cellIndex].edgeStart = int32(len(graph.edges))
		x, y := m.getSquare(graph.nodes[cellIndex].position)
		for _, step := range neighbourSteps {
			m.linkNeighbour(cellIndex, x, y, step)
		}
		graph.nodes[cellIndex].edgeEnd = int32(len(graph.edges))
		if len(graph.nodes) > maxCells {
			return fmt.Errorf("the walkable area exceeds the limit of %d squares of %d units, or the map is not enclosed by walls", maxCells, cellSize)
		}
	}
	return nil
}

func (m *navMesh) addSeedCell(position geometry.Vec) int32 {
	x, y := m.getSquare(position)
	m.getOrCreateCell(x, y)
	for _, step := range neighbourSteps {
		if cellPosition, _, ok := m.findCellPosition(x+step[0], y+step[1]); ok && cellPosition.Dist(position) < 2*level.Radius {
			m.getOrCreateCell(x+step[0], y+step[1])
		}
	}
	return m.findNearestCell(position)
}

// getOrCreateCell returns the index of the cell in square (x, y), or noIndex if the player does not fit there.
func (m *navMesh) getOrCreateCell(x, y int) int32 {
	slot := m.getCellSlot(x, y)
	if slot == nil {
		return noIndex
	} else if *slot == unvisitedSquare {
		*slot = noIndex
		if position, zone, ok := m.findCellPosition(x, y); ok {
			*slot = int32(len(m.cells.nodes))
			m.cells.nodes = append(m.cells.nodes, node{position: position, zone: zone, firstActivationPoint: noIndex})
		}
	}
	return *slot
}

// findCellPosition chooses the position for the cell in square (x, y). It prefers one with level footing and enough
// headroom.
func (m *navMesh) findCellPosition(x, y int) (position geometry.Vec, zone int32, ok bool) {
	centre := m.origin().Add(geometry.Vec{X: float64(x), Y: float64(y)}.Scale(cellSize))
	var buffer [16]int32
	for _, offset := range cellOffsets {
		candidate := centre.Add(offset)
		footprint, isFree := m.AppendOverlappedSectors(buffer[:0], candidate, clearance)
		if !isFree {
			continue
		}
		placement := m.Live.GetPlacement(footprint)
		standsLevel := len(footprint) == 1 || placement.CanEnterFrom(m.Live.Sectors[footprint[0]].Floor.Current) &&
			placement.Ceiling-placement.Floor >= level.Height
		if standsLevel || !ok {
			position, zone, ok = candidate, m.internZone(footprint), true
		}
		if standsLevel {
			break
		}
	}
	return position, zone, ok
}

// linkNeighbour adds the edge from a cell to its neighbour at step, and any jump edge in that direction.
func (m *navMesh) linkNeighbour(cellIndex int32, x, y int, step [2]int) {
	graph := &m.cells
	next := m.getOrCreateCell(x+step[0], y+step[1])
	passageIndex, ok := int32(0), next != noIndex
	if ok {
		passageIndex, ok = m.findPassage(graph.nodes[cellIndex], graph.nodes[next])
	}
	if !ok {
		graph.nodes[cellIndex].entryCost = max(graph.nodes[cellIndex].entryCost, wallCost)
		return
	}
	if path := (geometry.Segment{A: graph.nodes[cellIndex].position, B: graph.nodes[next].position}); !m.IsOpenSpace(path.A) ||
		!m.IsOpenSpace(path.B) {
		if _, departs := m.FindDeparture(path, 1); departs {
			graph.nodes[cellIndex].entryCost = ledgeCost
			if !slices.ContainsFunc(m.crossings[m.internCrossing(path)], func(line int32) bool { return m.IsDepartureLine(int(line)) }) {
				return // the path only grazes a departure line, so its activation is uncertain
			}
		}
	}
	m.addEdge(cellIndex, next, passageIndex, 0)
	m.addJumpEdges(cellIndex, next, step)
}

func (m *navMesh) addEdge(from, to, passage, penalty int32) {
	path := geometry.Segment{A: m.cells.nodes[from].position, B: m.cells.nodes[to].position}
	m.cells.edges = append(m.cells.edges, edge{to, passage, int32(path.Len()+0.5) + penalty, m.internCrossing(path)})
}

// internCrossing returns the index in crossings of the set of lines that walking along path activates.
func (m *navMesh) internCrossing(path geometry.Segment) int32 {
	if path.Len() < level.MaxRadius && m.IsOpenSpace(path.A) {
		return 0
	}
	var lines []int32
	for _, intersection := range m.TraceRay(path) {
		line := &m.Lines[intersection.Line]
		special := level.LookupSpecial(line.Special)
		if special.Activation == level.ByCrossing && (special.Effect != level.Teleport || line.IsPointInFront(path.A)) {
			lines = append(lines, int32(intersection.Line))
		}
	}
	index := slices.IndexFunc(m.crossings, func(set []int32) bool { return slices.Equal(set, lines) })
	if index < 0 {
		m.crossings = append(m.crossings, lines)
		return int32(len(m.crossings) - 1)
	}
	return int32(index)
}

// findPassage returns the passage between the adjacent nodes from and to, or false if it is impassable in every state.
func (m *navMesh) findPassage(from, to node) (int32, bool) {
	if m.IsOpenSpace(from.position) && m.IsOpenSpace(to.position) {
		return flatPassage, true
	}
	const sampleCount = 4
	start, end := m.zones[from.zone], m.zones[to.zone]
	z := m.getPlacement(m.Live, from.zone).Floor
	startFloor, walkable, crossesOtherSector := z, true, false
	var buffer [16]int32
	for i := 1.0; i <= sampleCount; i++ {
		footprint, isFree := m.AppendOverlappedSectors(buffer[:0],
			geometry.Segment{A: from.position, B: to.position}.PointAt(i/sampleCount), level.Radius)
		if !isFree {
			return 0, false
		}
		for _, sector := range footprint {
			if !slices.Contains(start.sectors, sector) && !slices.Contains(end.sectors, sector) {
				crossesOtherSector = crossesOtherSector || m.isMovable[sector] || !m.Live.GetPlacement([]int32{sector}).CanEnterFrom(z)
			}
		}
		placement := m.Live.GetPlacement(footprint)
		walkable = walkable && placement.CanEnterFrom(z)
		if z-placement.Floor <= level.MaxStepHeight { // otherwise the player is still airborne
			z = placement.Floor
		}
	}
	switch last := m.getPlacement(m.Live, to.zone); {
	case from.zone == to.zone:
		return flatPassage, !crossesOtherSector
	case start.isMovable || end.isMovable:
		return m.internPassage(passage{from: from.zone, to: to.zone}), !crossesOtherSector
	case startFloor-last.Floor > level.MaxStepHeight && z != last.Floor:
		return dropPassage, walkable && !crossesOtherSector && last.CanEnterFrom(z)
	default:
		return flatPassage, walkable && !crossesOtherSector && last.CanEnterFrom(z)
	}
}

func (m *navMesh) internPassage(passage passage) int32 {
	id, ok := m.passageIndex[passage]
	if !ok {
		id = int32(len(m.passages))
		m.passageIndex[passage] = id
		m.passages = append(m.passages, passage)
	}
	return id
}
