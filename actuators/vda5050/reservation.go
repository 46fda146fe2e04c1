package vda5050

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/stored"
)

const reservationExtension = ".reserved"

var reservationFormat = stored.Format{Name: "bridle reservations", Version: 1}

// clearanceDistance is the distance from the layout, in metres beyond the tolerance, at which a vehicle obstructs no node.
const clearanceDistance = 2.0

// reservation lists the IDs of the nodes that one vehicle holds. Only its states remove any. An edge is held through both its ends.
// The slices are never modified in place, so copies can share them.
type reservation struct {
	VehicleName string `msgpack:"vehicle"`
	LastNodeID  string `msgpack:"last_node"`
	// Occupied is the node that the vehicle is on, or the ends of its edge. Released is the rest of its base.
	Occupied []string `msgpack:"occupied"`
	Released []string `msgpack:"released"`
	// Unconfirmed holds the nodes of the order messages that no state has confirmed. OrderID and UpdateID identify the last message.
	Unconfirmed []string `msgpack:"unconfirmed"`
	OrderID     string   `msgpack:"order"`
	UpdateID    int      `msgpack:"update"`
}

func (r reservation) listNodeIDs() []string {
	return slices.Concat(r.Occupied, r.Released, r.Unconfirmed)
}

func (r reservation) holdsNode(n *node) bool { return slices.Contains(r.listNodeIDs(), n.id) }

func mergeIDs(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

var _ mqtt.TrafficDialect = (*dialect)(nil)

func (d *dialect) GetLayout() (mapID string, nodeIDs []string) { return d.Map, d.releasableNodeIDs }

func (d *dialect) RestoreReservations(directory string) error {
	entries, err := os.ReadDir(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if path := filepath.Join(directory, entry.Name()); filepath.Ext(path) == reservationExtension {
			if err := d.restoreReservation(path); err != nil {
				return fmt.Errorf("%s: %w (if that vehicle is stationary and reports its position, remove the file)", path, err)
			}
		}
	}
	return err
}

func (d *dialect) restoreReservation(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var saved reservation
	if err := reservationFormat.Decode(data, &saved); err != nil {
		return err
	}
	for _, id := range saved.listNodeIDs() {
		if d.routeGraph.nodesByID[id] == nil {
			return fmt.Errorf("the vehicle %q holds the node %q, which the layout lacks", saved.VehicleName, id)
		}
	}
	d.traffic.updateEntry(saved.VehicleName, func(entry *trafficEntry) { entry.reservation = saved })
	return nil
}

// reservationTracker is a vehicle's copy of its entry in the traffic table, with the state of its file and of its probe.
type reservationTracker struct {
	current, saved reservation
	// lastOrderTime is when the last order message was sent.
	lastOrderTime time.Time
	// probeID identifies a stateRequest that followed the unconfirmed messages. A state that lists it shows that they were lost or rejected.
	probeID   string
	probeTime time.Time
}

// updateReservation derives the vehicle's reservation from its current state.
func (v *vehicle) updateReservation() {
	s, tracker := v.state, &v.reservations
	previous := tracker.current
	next := previous
	next.VehicleName, next.LastNodeID = v.Name, s.LastNodeID
	occupied, isExact := v.listOccupiedNodes()
	var released []string
	for _, n := range s.NodeStates {
		if n.Released && v.routeGraph.nodesByID[n.NodeID] != nil {
			released = append(released, n.NodeID)
		}
	}
	if !isExact && (s.AGVPosition != nil || s.LastNodeID == previous.LastNodeID || occupied == nil) {
		// The vehicle may be anywhere on its previous base.
		released = slices.Concat(released, previous.Occupied, previous.Released)
	}
	next.Occupied, next.Released = mergeIDs(occupied), mergeIDs(released)
	if s.OrderID == next.OrderID && s.OrderUpdateID >= next.UpdateID || tracker.probeID != "" && s.getActionStatus(tracker.probeID) != "" {
		next.Unconfirmed, tracker.probeID = nil, ""
	}
	tracker.current = next
	v.traffic.updateEntry(v.Name, func(entry *trafficEntry) { entry.reservation = next })
	v.saveReservation()
}

// listOccupiedNodes returns the IDs of the nodes that the vehicle obstructs. isExact is false if its state has no initialised position.
func (v *vehicle) listOccupiedNodes() (ids []string, isExact bool) {
	s, g := v.state, v.routeGraph
	isExact = s.AGVPosition != nil && s.AGVPosition.PositionInitialized
	// An idle vehicle may have been moved by hand, which leaves lastNodeId unchanged.
	if g.nodesByID[s.LastNodeID] != nil && (!isExact || len(s.NodeStates) > 0) {
		ids = append(ids, s.LastNodeID)
	}
	if !isExact || s.AGVPosition.MapID != v.Map || len(g.nodes) == 0 {
		return ids, isExact
	}
	position := r2.Vec{X: s.AGVPosition.X, Y: s.AGVPosition.Y}
	if nearest := findNearestNode(g.nodes, position); computeDistance(nearest.position, position) <= g.tolerance {
		return append(ids, nearest.id), true
	}
	if edge, exists := g.findNearestEdge(position, g.tolerance+clearanceDistance); exists {
		ids = append(ids, edge[0].id, edge[1].id)
	}
	return ids, true
}

// saveReservation writes the reservation if it has changed, and reports whether the file is up to date.
func (v *vehicle) saveReservation() bool {
	tracker := &v.reservations
	if reflect.DeepEqual(tracker.current, tracker.saved) {
		return true
	}
	if err := replace.File(v.StatePathPrefix+reservationExtension, reservationFormat.Encode(tracker.current)); err != nil {
		v.Log.Warn("the vehicle's reservations cannot be saved, so no node is released to it", "error", err)
		return false
	}
	tracker.saved = tracker.current
	return true
}

// reserveBase reserves the nodes that the next order message of j releases, and reports whether the reservation is on disk.
func (v *vehicle) reserveBase(j *job, now time.Time) bool {
	tracker := &v.reservations
	next, isGranted := v.traffic.reserveNodes(v.Name, j.route[j.firstIndex:j.baseEndIndex+1], j.id, j.updateID)
	if !isGranted {
		return false
	}
	tracker.current, tracker.lastOrderTime, tracker.probeID = next, now, ""
	return v.saveReservation()
}

// probeUnconfirmedOrder sends a stateRequest if order messages are unconfirmed and no longer retried.
func (v *vehicle) probeUnconfirmedOrder(tick mqtt.TickResult) {
	tracker, timeout := &v.reservations, maxAttempts*v.RetryInterval.Duration
	if v.state == nil || tick.IsFinal || len(tracker.current.Unconfirmed) == 0 ||
		tick.Time.Sub(tracker.lastOrderTime) <= timeout || tick.Time.Sub(v.firstTickTime) <= timeout || tick.Time.Sub(tracker.probeTime) <= timeout {
		return
	}
	if tracker.probeID == "" {
		tracker.probeID = newInstantActionID()
	}
	tracker.probeTime = tick.Time
	v.sendStandardAction(tick, stateRequest, tracker.probeID)
}
