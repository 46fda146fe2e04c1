package route

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

// activationPoint is a position from which a trigger can be activated.
type activationPoint struct {
	trigger, line         int32
	position, aimPosition geometry.Vec
	activatingEdge        edge // a self-loop if activation needs no movement
	next                  int32
}

func (g *graph) addActivationPoint(nodeIndex int32, point activationPoint) {
	point.next, g.nodes[nodeIndex].firstActivationPoint = g.nodes[nodeIndex].firstActivationPoint, int32(len(g.activationPoints))
	g.activationPoints = append(g.activationPoints, point)
}

// pressRange and shootRange are less than the engine's ranges, as a margin.
const (
	pressRange  = level.UseRange - 4
	shootRange  = 640
	pickupRange = 40 // the engine collects an item at 36, even if the move is then blocked
)

var errTooManyActivationPoints = fmt.Errorf("the map exceeds the limit of %d activation points", maxActivationPoints)

func (m *navMesh) buildActivationPoints() error {
	graph := &m.cells
	for id, trigger := range m.triggers {
		if trigger.Action == Press || trigger.Action == Shoot {
			for _, line := range trigger.lines {
				m.addAimedPoints(int32(id), line)
				if len(graph.activationPoints) > maxActivationPoints {
					return errTooManyActivationPoints
				}
			}
		} else if trigger.key != nil {
			for cellIndex := range m.iterateCellsNear(trigger.key.Position, pickupRange) {
				graph.addActivationPoint(cellIndex, activationPoint{trigger: int32(id), line: noIndex,
					position: graph.nodes[cellIndex].position, aimPosition: trigger.key.Position, activatingEdge: edge{to: cellIndex}})
			}
		}
	}
	stayTrigger := slices.IndexFunc(m.triggers, func(trigger Trigger) bool { return trigger.Action == Stay })
	for cellIndex, graphNode := range graph.nodes {
		for _, link := range graph.getEdges(int32(cellIndex)) {
			for _, line := range m.crossings[link.crossing] {
				if id := m.triggerByLine[line]; id != noIndex {
					graph.addActivationPoint(int32(cellIndex),
						activationPoint{trigger: id, line: line, position: graphNode.position, aimPosition: graph.nodes[link.to].position, activatingEdge: link})
				}
			}
		}
		if sectors := m.zones[graphNode.zone].sectors; len(sectors) == 1 && m.Live.Sectors[sectors[0]].EndsMap() {
			graph.addActivationPoint(int32(cellIndex), activationPoint{trigger: int32(stayTrigger),
				line: noIndex, position: graphNode.position, aimPosition: graphNode.position, activatingEdge: edge{to: int32(cellIndex)}})
		}
		if len(graph.activationPoints) > maxActivationPoints {
			return errTooManyActivationPoints
		}
	}
	return nil
}

func (m *navMesh) addAimedPoints(trigger, line int32) {
	segment, isShot := m.Lines[line].Segment, m.triggers[trigger].Action == Shoot
	maxDistance := float64(pressRange)
	if isShot {
		maxDistance = shootRange
	}
	for cellIndex := range m.iterateCellsNear(segment.PointAt(0.5), segment.Len()/2+maxDistance) {
		position := m.cells.nodes[cellIndex].position
		aimPosition := GetAimPosition(segment, position, m.triggers[trigger].Action)
		distance := position.Dist(aimPosition)
		if distance <= maxDistance && segment.IsPointInFront(position) &&
			(distance < level.UseRange || cellIndex%4 == 0 && distance < 24*segment.Len()) {
			m.cells.addActivationPoint(cellIndex, activationPoint{trigger: trigger, line: line,
				position: position, aimPosition: aimPosition, activatingEdge: edge{to: cellIndex}})
		}
	}
}

// GetAimPosition returns the point on line at which a player at from aims to perform action.
func GetAimPosition(line geometry.Segment, from geometry.Vec, action Action) geometry.Vec {
	if action == Shoot {
		return line.PointAt(0.5)
	}
	return line.NearestPoint(from, 8)
}

// CanActivate reports whether action, a press or a shot, reaches line from the position from and the height z.
func CanActivate(currentLevel *level.Level, state *level.State, line int, from geometry.Vec, z float64, action Action) bool {
	offset := GetAimPosition(currentLevel.Lines[line].Segment, from, action).Sub(from)
	if action == Shoot {
		return currentLevel.CanShootLine(state, geometry.Segment{A: from, B: from.Add(offset.Scale(1.1))}, z+level.GunHeight, line)
	}
	return currentLevel.CanUseLine(state, geometry.Segment{A: from, B: from.Add(offset.Normalise().Scale(level.UseRange - 2))}, line)
}

// isPointUsable reports whether a player in zone can activate point in state.
func (m *navMesh) isPointUsable(state *level.State, point *activationPoint, zone int32) bool {
	trigger := &m.triggers[point.trigger]
	if point.line != noIndex && state.ConsumedLines[point.line] || trigger.special.Key&^state.Keys != 0 {
		return false
	}
	switch z := m.getPlacement(state, zone).Floor; {
	case trigger.key != nil:
		return canPickUp(point.position, z, point.aimPosition, state.Sectors[m.SectorAt(point.aimPosition)].Floor.Final)
	case trigger.Action == Press || trigger.Action == Shoot:
		return CanActivate(m.Level, state, int(point.line), point.position, float64(z), trigger.Action)
	}
	isOpen, _ := m.checkPassage(state, nil, point.activatingEdge.passage)
	return isOpen
}

// canPickUp reports whether a player at position and height z can collect an item at item and itemZ.
func canPickUp(position geometry.Vec, z int32, item geometry.Vec, itemZ int32) bool {
	return position.ChebyshevDist(item) <= pickupRange && itemZ-z <= level.Height && itemZ-z >= -8
}
