package route

import (
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
)

// buildRegions merges adjacent cells of one zone into regions, which gives the planner a smaller graph.
func (m *navMesh) buildRegions() {
	const blockSize = 16 // in squares; larger regions make distances too inaccurate
	getBlock := func(cellIndex int32) [2]int {
		x, y := m.getSquare(m.cells.nodes[cellIndex].position)
		return [2]int{x / blockSize, y / blockSize}
	}
	m.regionByCell = slices.Repeat([]int32{noIndex}, len(m.cells.nodes))
	var members [][]int32
	for seed, graphNode := range m.cells.nodes {
		if m.regionByCell[seed] != noIndex {
			continue
		}
		id := int32(len(members))
		seedBlock := getBlock(int32(seed))
		cells := []int32{int32(seed)}
		sum := geometry.Vec{}
		m.regionByCell[seed] = id
		for i := 0; i < len(cells); i++ {
			sum = sum.Add(m.cells.nodes[cells[i]].position)
			for _, link := range m.cells.getEdges(cells[i]) {
				if m.regionByCell[link.to] == noIndex && m.cells.nodes[link.to].zone == graphNode.zone &&
					link.passage == flatPassage && link.crossing == 0 && getBlock(link.to) == seedBlock {
					m.regionByCell[link.to] = id
					cells = append(cells, link.to)
				}
			}
		}
		members = append(members, cells)
		m.regions.nodes = append(m.regions.nodes, node{position: sum.Scale(1 / float64(len(cells))),
			zone: graphNode.zone, firstActivationPoint: noIndex})
	}
	for id, cells := range members {
		m.linkRegion(int32(id), cells)
	}
	m.regions.teleportTargets = map[int32]int32{}
	for line, cell := range m.cells.teleportTargets {
		m.regions.teleportTargets[line] = m.regionByCell[cell]
	}
}

func (m *navMesh) linkRegion(id int32, cells []int32) {
	graph := &m.regions
	region := &graph.nodes[id]
	region.edgeStart = int32(len(graph.edges))
	for _, cellIndex := range cells {
		for _, link := range m.cells.getEdges(cellIndex) {
			link.to = m.regionByCell[link.to]
			link.length = int32(region.position.Dist(graph.nodes[link.to].position)) + 1
			if link.to != id && !slices.Contains(graph.edges[region.edgeStart:], link) {
				graph.edges = append(graph.edges, link)
			}
		}
		for i := m.cells.nodes[cellIndex].firstActivationPoint; i != noIndex; i = m.cells.activationPoints[i].next {
			point := m.cells.activationPoints[i]
			point.activatingEdge.to = m.regionByCell[point.activatingEdge.to]
			graph.addActivationPoint(id, point)
		}
	}
	region.edgeEnd = int32(len(graph.edges))
}
