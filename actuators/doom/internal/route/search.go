package route

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/level"
)

// Costs are in map units of walking distance.
const (
	doorCost       = 100
	liftCost       = 400
	dropCost       = 40
	crossingCost   = 30
	hazardLineCost = 600 // for a line that closes a door or starts a crusher
	retryCost      = 200 // for each earlier activation of the gate during this plan step
	// The largest distances between an activation point and its door or lift that the player covers before it resets.
	maxDoorDistance = 2200
	maxLiftDistance = 1700

	bucketCount = 1 << 13 // greater than the cost of any single edge
)

// query holds the parameters of a search.
type query struct {
	state *level.State
	from  int32
	// goal is the index of the trigger at which the search stops, or noIndex.
	goal int32
	// A local search stops at maxCost or maxNodes, and uses no irreversible move.
	isLocal           bool
	maxCost, maxNodes int32
}

// search is Dijkstra's algorithm with a bucket queue, on the cell or the region graph. An edge through a closed door
// or a raised lift is deferred until the search reaches a gate that opens it.
type search struct {
	*navMesh
	*penalties
	graph *graph
	query
	// pause, if not nil, is called after every nodesPerPause expansions.
	pause func()

	generation      int32
	visits          []visit
	triggerVisits   []triggerVisit  // by trigger index
	passageStatuses []passageStatus // by passage index
	closedPassages  []int32         // indices of the passages that the search found closed

	buckets     [bucketCount]int32 // by cost modulo bucketCount: head of a list in entries, plus one
	entries     []queueEntry
	queuedCount int
	currentCost int32
}

// penalties holds the extra costs and exclusions that a navigator accumulates during play.
type penalties struct {
	cellCosts   []int32 // by cell index
	retries     []int32 // by trigger index
	failedLines []bool  // by line index: repeated activation had no effect
}

type visit struct {
	generation, cost, from int32
	gateIndex              int32 // the trigger that opens the incoming edge, or noIndex
	via                    edge
}

type triggerVisit struct {
	generation, cost, node, pointIndex int32
	deferredEdges                      []deferredEdge
	waitGeneration                     int32
}

type deferredEdge struct {
	from int32
	edge edge
}

type passageStatus struct {
	generation     int32
	isOpen, isDrop bool
	gates          []int32
}

type queueEntry struct{ node, next int32 }

func newSearch(mesh *navMesh, graph *graph, costs *penalties) *search {
	return &search{
		navMesh: mesh, penalties: costs, graph: graph,
		visits: make([]visit, len(graph.nodes)), triggerVisits: make([]triggerVisit, len(mesh.triggers)),
		passageStatuses: make([]passageStatus, len(mesh.passages)),
	}
}

func (s *search) isVisited(nodeIndex int32) bool {
	return s.visits[nodeIndex].generation == s.generation
}
func (s *search) isReached(trigger int32) bool {
	return s.triggerVisits[trigger].generation == s.generation
}

func (s *search) execute(query query) {
	s.query, s.currentCost, s.queuedCount = query, 0, 0
	s.generation++
	s.entries, s.closedPassages = s.entries[:0], s.closedPassages[:0]
	clear(s.buckets[:])
	s.push(query.from, visit{from: noIndex, gateIndex: noIndex})
	for expandedCount := int32(1); s.queuedCount > 0; {
		head := &s.buckets[s.currentCost%bucketCount]
		if *head == 0 {
			s.currentCost++
			continue
		}
		queueEntry := s.entries[*head-1]
		*head = queueEntry.next
		s.queuedCount--
		if s.visits[queueEntry.node].cost != s.currentCost {
			continue
		}
		s.expandNode(queueEntry.node)
		expandedCount++
		if query.goal != noIndex && s.isReached(query.goal) || query.isLocal && (s.currentCost > query.maxCost || expandedCount > query.maxNodes) {
			return
		}
		if expandedCount%nodesPerPause == 0 && s.pause != nil {
			s.pause()
		}
	}
}

func (s *search) push(nodeIndex int32, record visit) {
	record.generation, record.cost = s.generation, min(record.cost, s.currentCost+bucketCount-1)
	if s.isVisited(nodeIndex) && s.visits[nodeIndex].cost <= record.cost {
		return
	}
	s.visits[nodeIndex] = record
	head := &s.buckets[record.cost%bucketCount]
	s.entries = append(s.entries, queueEntry{nodeIndex, *head})
	*head = int32(len(s.entries))
	s.queuedCount++
}

func (s *search) expandNode(nodeIndex int32) {
	current := &s.graph.nodes[nodeIndex]
	for i := current.firstActivationPoint; i != noIndex; i = s.graph.activationPoints[i].next {
		point := &s.graph.activationPoints[i]
		isRelevant := !s.isLocal || s.triggers[point.trigger].isGate
		if isRelevant && !s.isReached(point.trigger) && (point.line == noIndex || !s.failedLines[point.line]) &&
			s.isPointUsable(s.state, point, current.zone) {
			s.markReached(point.trigger, nodeIndex, i)
		}
	}
	for _, link := range s.graph.getEdges(nodeIndex) {
		if link.crossing == 0 && s.isVisited(link.to) && s.visits[link.to].cost <= s.currentCost+link.length {
			continue
		}
		if link.passage == flatPassage {
			s.relaxEdge(nodeIndex, link, s.currentCost, noIndex)
			continue
		}
		switch status := s.evaluatePassage(link.passage); {
		case status.isOpen && status.isDrop:
			if !s.isLocal {
				s.relaxEdge(nodeIndex, link, s.currentCost+dropCost, noIndex)
			}
		case status.isOpen:
			s.relaxEdge(nodeIndex, link, s.currentCost, noIndex)
		default:
			for _, gateIndex := range status.gates {
				s.relaxOrDefer(gateIndex, deferredEdge{nodeIndex, link})
			}
		}
	}
}

func (s *search) evaluatePassage(passage int32) *passageStatus {
	status := &s.passageStatuses[passage]
	if status.generation == s.generation {
		return status
	}
	status.generation, status.gates = s.generation, status.gates[:0]
	status.isOpen, status.isDrop = s.checkPassage(s.state, nil, passage)
	if status.isOpen {
		return status
	}
	s.closedPassages = append(s.closedPassages, passage)
	transition := s.passages[passage]
	for _, sector := range slices.Concat(s.zones[transition.from].sectors, s.zones[transition.to].sectors) {
		for _, gateIndex := range s.gatesBySector[sector] {
			if isOpen, _ := s.checkPassage(s.state, s.predictChanges(s.state, &s.triggers[gateIndex]), passage); isOpen &&
				!slices.Contains(status.gates, gateIndex) {
				status.gates = append(status.gates, gateIndex)
			}
		}
	}
	return status
}

func (s *search) markReached(trigger, nodeIndex, pointIndex int32) {
	triggerVisit := &s.triggerVisits[trigger]
	triggerVisit.generation = s.generation
	triggerVisit.cost = s.currentCost
	triggerVisit.node = nodeIndex
	triggerVisit.pointIndex = pointIndex
	if triggerVisit.waitGeneration == s.generation {
		for _, deferred := range triggerVisit.deferredEdges {
			s.relaxOrDefer(trigger, deferred)
		}
	}
}

// relaxOrDefer relaxes the deferred edge if the search has reached gateIndex, and otherwise queues it until then.
func (s *search) relaxOrDefer(gateIndex int32, deferred deferredEdge) {
	triggerVisit := &s.triggerVisits[gateIndex]
	if !s.isReached(gateIndex) {
		if triggerVisit.waitGeneration != s.generation {
			triggerVisit.waitGeneration, triggerVisit.deferredEdges = s.generation, triggerVisit.deferredEdges[:0]
		}
		triggerVisit.deferredEdges = append(triggerVisit.deferredEdges, deferred)
		return
	}
	if record := &s.visits[deferred.from]; record.gateIndex == gateIndex {
		s.relaxEdge(deferred.from, deferred.edge, max(s.currentCost, record.cost), gateIndex)
		return
	}
	penalty, limit := int32(doorCost), int32(math.MaxInt32)
	switch s.triggers[gateIndex].special.Effect {
	case level.Lift:
		penalty, limit = liftCost, maxLiftDistance
	case level.DoorOpenClose:
		limit = maxDoorDistance
	}
	if distance := int32(s.graph.activationPoints[triggerVisit.pointIndex].position.Dist(s.graph.nodes[deferred.from].position)); distance <= limit {
		s.relaxEdge(deferred.from, deferred.edge, max(s.currentCost, triggerVisit.cost+distance)+penalty+retryCost*s.retries[gateIndex], gateIndex)
	}
}

func (s *search) relaxEdge(from int32, link edge, cost, gateIndex int32) {
	to := link.to
	if link.crossing != 0 {
		var penalty int32
		to, penalty = s.resolveCrossing(link)
		if to == noIndex {
			return
		}
		cost += penalty
	}
	target := &s.graph.nodes[to]
	cost += link.length + target.entryCost
	if s.graph == &s.cells {
		cost += s.cellCosts[to]
	}
	if centreSector := &s.state.Sectors[s.zones[target.zone].sectors[0]]; centreSector.Special != 0 || centreSector.Ceiling.Perpetual {
		placement := s.getPlacement(s.state, target.zone)
		cost += link.length * int32(placement.FloorDamage) * 3 / 5
		if placement.UnderCrusher {
			cost += link.length * 8
		}
	}
	s.push(to, visit{cost: cost, from: from, gateIndex: gateIndex, via: link})
}

// resolveCrossing returns the node at which an edge ends after any teleport, and the cost of the lines that it
// crosses. The node is noIndex if the edge must not be used.
func (s *search) resolveCrossing(link edge) (to, penalty int32) {
	to = link.to
	for _, line := range s.crossings[link.crossing] {
		if s.state.ConsumedLines[line] {
			continue
		}
		switch effect := level.LookupSpecial(s.Lines[line].Special).Effect; effect {
		case level.Exit, level.SecretExit:
			return noIndex, 0
		case level.Teleport:
			if teleportTarget, ok := s.graph.teleportTargets[line]; ok && s.isLocal {
				return noIndex, 0
			} else if ok {
				to, penalty = teleportTarget, penalty+doorCost
			}
		case level.DoorClose, level.DoorCloseOpen, level.CeilingToCrush, level.Crusher, level.FloorToCrush:
			penalty += hazardLineCost
		default:
			penalty += crossingCost
		}
	}
	return to, penalty
}

// getPredecessor returns the node before nodeIndex on its path. After a gated edge, that is the node where the gate is
// activated.
func (s *search) getPredecessor(nodeIndex int32) int32 {
	if gateIndex := s.visits[nodeIndex].gateIndex; gateIndex != noIndex {
		return s.triggerVisits[gateIndex].node
	}
	return s.visits[nodeIndex].from
}
