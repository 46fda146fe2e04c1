package vda5050

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// findCycle returns the conflicts of a circular wait that starts and ends at start, or nil. The caller must hold the table's lock.
func findCycle(start *trafficEntry) []conflict {
	visited := map[*trafficEntry]bool{}
	var searchFrom func(*trafficEntry) []conflict
	searchFrom = func(entry *trafficEntry) []conflict {
		if entry.wait == nil || visited[entry] {
			return nil
		}
		visited[entry] = true
		for _, c := range entry.wait.conflicts {
			switch {
			case !c.holder.holdsNode(c.node): // the holder has left since the waiter's last tick
			case c.holder == start:
				return []conflict{c}
			default:
				if rest := searchFrom(c.holder); rest != nil {
					return append([]conflict{c}, rest...)
				}
			}
		}
		return nil
	}
	return searchFrom(start)
}

// planYield returns a plan through a siding if the vehicle must give way and can do so now. Otherwise the plan is empty.
// It must if it is in a circular wait, or on the escape route of another vehicle.
func (p planner) planYield() routePlan {
	wait := p.own.wait
	if wait == nil {
		return routePlan{}
	}
	cycle := findCycle(p.own)
	var allRoutes, requiredNodes []*node
	var requesters []*trafficEntry
	for _, other := range p.entries {
		if other == p.own {
			continue
		}
		allRoutes = append(allRoutes, other.route...)
		if other.wait != nil && slices.ContainsFunc(other.wait.escapeRoute, p.own.holdsNode) {
			requiredNodes, requesters = append(requiredNodes, other.wait.escapeRoute...), append(requesters, other)
		}
	}
	if len(cycle) > 1 {
		waiter := cycle[len(cycle)-2].holder
		requiredNodes, requesters = append(requiredNodes, waiter.route...), append(requesters, waiter)
	}
	deadlockTime := cmp.Or(wait.deadlockTime, p.now)
	wait.deadlockTime, wait.escapeRoute = time.Time{}, nil
	if len(requesters) == 0 {
		return routePlan{}
	}
	// A siding on no other vehicle's route is best, but one that frees requiredNodes suffices.
	for _, excludedNodes := range [][]*node{slices.Concat(allRoutes, requiredNodes), requiredNodes} {
		if plan := p.findSiding(excludedNodes, func(*trafficEntry) bool { return true }); plan.route != nil {
			return plan
		}
	}
	if p.findSiding(requiredNodes, (*trafficEntry).isStationary).route != nil {
		return routePlan{}
	}
	wait.deadlockTime = deadlockTime
	escape := p.findSiding(requiredNodes, func(other *trafficEntry) bool {
		return other.isStationary() && other.wait == nil || slices.Contains(requesters, other)
	})
	// An escape route exists only on behalf of a circular wait. Otherwise two of them could sustain each other.
	if escape.route != nil && slices.ContainsFunc(p.entries, func(entry *trafficEntry) bool { return findCycle(entry) != nil }) {
		wait.escapeRoute = escape.route[1 : escape.sidingIndex+1]
	}
	return routePlan{}
}

// findSiding returns a plan through the nearest node outside excludedNodes whose approach passes no vehicle for which isObstacle is true.
func (p planner) findSiding(excludedNodes []*node, isObstacle func(*trafficEntry) bool) routePlan {
	for approach := range p.graph.listRoutesByLength(p.route[0].position, slices.Concat(p.holders.listNodes(isObstacle), p.closedNodes)) {
		siding := approach[len(approach)-1]
		if slices.Contains(excludedNodes, siding) {
			continue
		}
		if onward, err := p.graph.findRoute(siding.position, p.getDestination(), p.closedNodes); err == nil {
			return routePlan{route: slices.Concat(approach, onward[1:]), sidingIndex: len(approach) - 1}
		}
	}
	return routePlan{}
}

// deadlockDelay lets every vehicle tick, and begin to give way, before a deadlock is reported.
const deadlockDelay = time.Second

// waitReport is one sentence that says why a vehicle waits for another. It is empty if the vehicle does not.
type waitReport struct {
	text       string
	isDeadlock bool
}

// describeWait reports the wait of entry. It is a deadlock if it is circular, and no vehicle of the cycle can reach a siding.
func describeWait(entry *trafficEntry, now time.Time) waitReport {
	if entry.wait == nil || entry.wait.conflicts == nil {
		return waitReport{}
	}
	describeConflict := func(waiterName string, c conflict) string {
		return fmt.Sprintf("%s waits for %s, which %s holds", waiterName, c.node.name, c.holder.name)
	}
	cycle := findCycle(entry)
	mayYield := func(c conflict) bool { return now.Sub(cmp.Or(c.holder.wait.deadlockTime, now)) < deadlockDelay }
	if cycle == nil || slices.ContainsFunc(cycle, mayYield) {
		// A stationary holder is the lasting cause, and does not change from tick to tick.
		conflicts := entry.wait.conflicts
		c := conflicts[max(slices.IndexFunc(conflicts, func(c conflict) bool { return !c.holder.isMoving }), 0)]
		return waitReport{text: describeConflict(entry.name, c) + "."}
	}
	var clauses []string
	waiterName := entry.name
	for _, c := range cycle {
		clauses = append(clauses, describeConflict(waiterName, c))
		waiterName = c.holder.name
	}
	return waitReport{"Deadlock: " + strings.Join(clauses, "; ") + ".", true}
}

// trafficStatus is what one tick of a vehicle did about traffic.
type trafficStatus struct {
	// isRouting is set if the tick's command drives the vehicle, and hasPlanned if the tick called claimRoute.
	isRouting, hasPlanned bool
	lastDrivingTime       time.Time
	wait                  waitReport
}

// GetWaitReason returns the node and the vehicle that this one waits for, as a sentence, or "".
func (v *vehicle) GetWaitReason() string { return v.trafficStatus.wait.text }

// GetAlert returns the description of the vehicle's deadlock, or "".
func (v *vehicle) GetAlert() string {
	if !v.trafficStatus.wait.isDeadlock {
		return ""
	}
	return v.trafficStatus.wait.text
}

// claimRoute is trafficTable.claimRoute for this vehicle.
func (v *vehicle) claimRoute(request planRequest) (routePlan, int, bool) {
	v.trafficStatus.hasPlanned = true
	request.closedNodes = v.listClosedNodes()
	return v.traffic.claimRoute(v.Name, request)
}

// updateTrafficStatus ends a tick. A vehicle that is halted or silent loses its claim and its position in the queue, but not its reservation.
func (v *vehicle) updateTrafficStatus(now time.Time) {
	status, timeout := &v.trafficStatus, maxAttempts*v.RetryInterval.Duration
	if v.state != nil && v.state.Driving {
		status.lastDrivingTime = now
	}
	hasJob := status.isRouting && v.job != nil
	var wait waitReport
	v.traffic.updateEntry(v.Name, func(entry *trafficEntry) {
		if !status.hasPlanned {
			entry.wait = nil
			if !hasJob {
				entry.claim, entry.route = nil, nil
			}
		}
		hasBase := len(entry.Released)+len(entry.Unconfirmed) > 0
		entry.isMoving = hasJob && hasBase && entry.wait == nil && min(now.Sub(status.lastDrivingTime), now.Sub(v.job.baseExtensionTime)) <= timeout
		if entry.VehicleName == "" {
			v.traffic.awaitsFirstStates(now)
		}
		wait = describeWait(entry, now)
	})
	status.isRouting, status.hasPlanned = false, false
	if wait.isDeadlock && wait != status.wait {
		v.Log.Warn("the vehicle is in a deadlock: move one vehicle, or change its goal", "cause", wait.text)
	}
	status.wait = wait
}
