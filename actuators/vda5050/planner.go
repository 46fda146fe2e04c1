package vda5050

import (
	"slices"
	"time"
)

// routePlan is a vehicle's route from the end of its base, which is route[0].
type routePlan struct {
	route []*node
	// sidingIndex is the index of a node at which the vehicle waits for another to pass. It is not positive if there is none.
	sidingIndex int
}

// planRequest asks for up to edgeCount more edges of a plan.
type planRequest struct {
	routePlan
	edgeCount   int
	closedNodes []*node
	// isAtBaseEnd is set if the vehicle has no released edge left.
	isAtBaseEnd bool
	now         time.Time
}

// planner serves one planRequest of the vehicle own, under the table's lock.
type planner struct {
	*trafficTable
	planRequest
	own     *trafficEntry
	holders holderIndex
}

// claimRoute claims the next part of the requested route, of a detour, or of a route through a siding.
// It returns that plan and the number of its edges to release, or false if the vehicle must wait.
func (t *trafficTable) claimRoute(vehicleName string, request planRequest) (plan routePlan, edgeCount int, isGranted bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	own := t.getEntry(vehicleName)
	p := planner{t, request, own, t.indexHolders(own)}
	own.route, own.claim = request.route[1:], nil
	if t.awaitsFirstStates(request.now) {
		own.wait = nil
		return plan, 0, false
	}
	if conflicts := p.holders.listStartConflicts(request.route[0]); conflicts != nil {
		p.recordWait(request.route[:1], conflicts)
		if own.wait != nil {
			own.wait.deadlockTime = own.wait.startTime // no order can start, not even one to a siding
		}
		return plan, 0, false
	}
	plan = p.selectPlan()
	endIndex := p.findClaimEnd(plan)
	if endIndex == 0 && len(plan.route) > 1 {
		segment := plan.route[1 : p.findWaitingIndex(plan, 1)+1]
		own.route = plan.route[1:]
		p.recordWait(segment, p.holders.listConflicts(segment))
		plan = p.planYield()
		endIndex = plan.sidingIndex
		if endIndex == 0 {
			return plan, 0, false
		}
	}
	own.route, own.claim, own.wait = plan.route[1:], plan.route[1:endIndex+1], nil
	return plan, min(endIndex, request.edgeCount), true
}

func (p planner) getDestination() *node { return p.route[len(p.route)-1] }

// selectPlan returns a detour if a stationary vehicle is on the requested route and another route exists, and otherwise the requested plan.
func (p planner) selectPlan() routePlan {
	destination := p.getDestination()
	obstacles := slices.DeleteFunc(p.holders.listNodes((*trafficEntry).isStationary), func(n *node) bool { return n == destination })
	remaining := p.route[1:]
	if p.sidingIndex > 0 {
		remaining = p.route[1 : p.sidingIndex+1]
	}
	if slices.ContainsFunc(remaining, func(n *node) bool { return slices.Contains(obstacles, n) }) {
		if detour, err := p.graph.findRoute(p.route[0].position, destination, slices.Concat(obstacles, p.closedNodes)); err == nil && len(detour) > 1 {
			return routePlan{route: detour}
		}
	}
	return p.routePlan
}

// isWaitingIndex reports whether a vehicle may wait at plan.route[index]: its destination, its siding, or the start
// of a one-way edge. Elsewhere it could meet another head-on, or block the only exit of the vehicle that it waits for.
func (p planner) isWaitingIndex(plan routePlan, index int) bool {
	return index == len(plan.route)-1 || index == plan.sidingIndex || !p.graph.graph.HasEdgeFromTo(plan.route[index+1].index, plan.route[index].index)
}

// findWaitingIndex returns the first index of plan, from index on, at which a vehicle may wait.
func (p planner) findWaitingIndex(plan routePlan, index int) int {
	for !p.isWaitingIndex(plan, index) {
		index++
	}
	return index
}

// findClaimEnd returns the index of plan up to which to claim: the first waiting node that covers edgeCount, or else the last available one, or 0.
func (p planner) findClaimEnd(plan routePlan) (endIndex int) {
	prioritySegments := p.listPrioritySegments()
	for index := 1; index < len(plan.route) && endIndex < p.edgeCount; index++ {
		if n := plan.route[index]; p.holders[n] != nil || slices.Contains(prioritySegments, n) {
			break
		}
		if p.isWaitingIndex(plan, index) {
			endIndex = index
		}
	}
	return endIndex
}

// listPrioritySegments returns the nodes that vehicles which have waited longer can claim on their next tick. This makes grants first come, first served.
func (p planner) listPrioritySegments() (nodes []*node) {
	for _, other := range p.entries {
		if other == p.own || other.wait == nil || p.own.wait != nil && !other.wait.startTime.Before(p.own.wait.startTime) {
			continue
		}
		isUnavailable := func(n *node) bool {
			return p.own.holdsNode(n) || slices.ContainsFunc(p.holders[n], func(holder *trafficEntry) bool { return holder != other })
		}
		if !slices.ContainsFunc(other.wait.segment, isUnavailable) {
			nodes = append(nodes, other.wait.segment...)
		}
	}
	return nodes
}

// recordWait records that the vehicle waits for segment, if it has reached the end of its base.
func (p planner) recordWait(segment []*node, conflicts []conflict) {
	if !p.isAtBaseEnd {
		p.own.wait = nil
		return
	}
	if p.own.wait == nil {
		p.own.wait = &waitState{startTime: p.now}
	}
	p.own.wait.segment, p.own.wait.conflicts, p.own.isMoving = segment, conflicts, false
}
