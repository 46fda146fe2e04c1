package vda5050

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// trafficTable grants each node to one vehicle at a time. The goroutines of all vehicles share it.
type trafficTable struct {
	graph *routeGraph
	// locationTimeout is how long all grants wait for the first state of a vehicle that has no reservation, and so could be anywhere.
	locationTimeout time.Duration

	mutex   sync.Mutex
	entries []*trafficEntry // sorted by name
}

// trafficEntry is one vehicle's part of the table. Safety depends only on reservation. The other fields avoid deadlocks, and are not saved.
type trafficEntry struct {
	name string
	reservation
	// claim holds the nodes beyond the base, up to the next node at which the vehicle may wait. No other vehicle is granted them.
	claim []*node
	// route is the unreleased part of the vehicle's route.
	route    []*node
	isMoving bool
	wait     *waitState
	// locationDeadline is the end of locationTimeout, or zero if that has not begun.
	locationDeadline time.Time
}

// waitState describes a stationary vehicle whose next segment is unavailable.
type waitState struct {
	startTime time.Time
	// segment holds the nodes up to the next one at which the vehicle may wait.
	segment   []*node
	conflicts []conflict
	// deadlockTime, unless it is zero, is since when the vehicle has had no siding in a circular wait, disregarding moving vehicles.
	deadlockTime time.Time
	// escapeRoute is the route to a siding that would be available if other waiting vehicles left it.
	escapeRoute []*node
}

// conflict is a node that another vehicle holds or claims.
type conflict struct {
	node   *node
	holder *trafficEntry
}

// getEntry returns the entry of vehicleName, which it adds if there is none. The caller must hold t.mutex.
func (t *trafficTable) getEntry(vehicleName string) *trafficEntry {
	index, exists := slices.BinarySearchFunc(t.entries, vehicleName, func(entry *trafficEntry, name string) int { return cmp.Compare(entry.name, name) })
	if !exists {
		t.entries = slices.Insert(t.entries, index, &trafficEntry{name: vehicleName})
	}
	return t.entries[index]
}

// updateEntry calls update with the entry of vehicleName, under the lock.
func (t *trafficTable) updateEntry(vehicleName string, update func(*trafficEntry)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	update(t.getEntry(vehicleName))
}

// awaitsFirstStates reports whether the locationTimeout of any vehicle is running, and starts those that are due. The caller must hold t.mutex.
func (t *trafficTable) awaitsFirstStates(now time.Time) (isWaiting bool) {
	for _, entry := range t.entries {
		if entry.VehicleName == "" {
			entry.locationDeadline = cmp.Or(entry.locationDeadline, now.Add(t.locationTimeout))
			isWaiting = isWaiting || now.Before(entry.locationDeadline)
		}
	}
	return isWaiting
}

// holderIndex lists, for each node, the vehicles that hold or claim it.
type holderIndex map[*node][]*trafficEntry

// indexHolders returns the holders other than own. The caller must hold t.mutex.
func (t *trafficTable) indexHolders(own *trafficEntry) holderIndex {
	holders := holderIndex{}
	for _, entry := range t.entries {
		if entry == own {
			continue
		}
		for _, id := range entry.listNodeIDs() {
			n := t.graph.nodesByID[id]
			holders[n] = append(holders[n], entry)
		}
		for _, n := range entry.claim {
			holders[n] = append(holders[n], entry)
		}
	}
	return holders
}

func (h holderIndex) listConflicts(nodes []*node) (conflicts []conflict) {
	for _, n := range nodes {
		for _, holder := range h[n] {
			conflicts = append(conflicts, conflict{n, holder})
		}
	}
	return conflicts
}

// listStartConflicts returns the conflicts that forbid an order from start, on which the vehicle stands.
// Another vehicle that is merely on an adjacent edge does not prevent it from leaving.
func (h holderIndex) listStartConflicts(start *node) []conflict {
	return slices.DeleteFunc(h.listConflicts([]*node{start}), func(c conflict) bool {
		other := c.holder.reservation
		return !slices.Equal(other.Occupied, []string{start.id}) && !slices.Contains(other.Released, start.id) && !slices.Contains(other.Unconfirmed, start.id)
	})
}

// listNodes returns the nodes that have a holder for which isObstacle is true.
func (h holderIndex) listNodes(isObstacle func(*trafficEntry) bool) (nodes []*node) {
	for n, holders := range h {
		if slices.ContainsFunc(holders, isObstacle) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (e *trafficEntry) isStationary() bool { return !e.isMoving }

// reserveNodes adds base, which the order message (orderID, updateID) releases, to the reservation of vehicleName, and returns that.
// It changes nothing and returns false if another vehicle holds any of the nodes.
func (t *trafficTable) reserveNodes(vehicleName string, base []*node, orderID string, updateID int) (reservation, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	own := t.getEntry(vehicleName)
	if holders := t.indexHolders(own); holders.listStartConflicts(base[0]) != nil || holders.listConflicts(base[1:]) != nil {
		return reservation{}, false
	}
	var ids []string
	for _, n := range base {
		if n.id != currentPositionNodeID {
			ids = append(ids, n.id)
		}
	}
	own.Unconfirmed, own.OrderID, own.UpdateID = mergeIDs(own.Unconfirmed, ids), orderID, updateID
	if index := slices.Index(own.claim, base[len(base)-1]); index >= 0 {
		own.claim = own.claim[index+1:]
	}
	own.isMoving = true
	return own.reservation, true
}
