package vda5050

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/runtime"
)

// shuttlePolicy drives to the node that the state names in "target".
const shuttlePolicy = `agent shuttle
enum Place { a, b, c }
fact target: Place held
action stop
action go(to: Place) uses motion
goal GO { go(to: target) }
fallback stop
order "halt" forbids motion
`

const tableHeader = `manufacturer = "m"
map = "hall"
facts = { target = "target" }
`

// fleetSimulation runs the adapters of several vehicles on a simulated clock, and fails if two vehicles share a node.
type fleetSimulation struct {
	t                     *testing.T
	table, stateDirectory string
	graph                 *routeGraph
	now                   time.Time
	rng                   *rand.Rand
	// faultRate is the probability that a message is lost, and that the queued messages of a vehicle are delayed by a tick.
	faultRate float64
	vehicles  []*drivingVehicle
}

// drivingVehicle takes two ticks for an edge, and stops at once when its order is cancelled.
type drivingVehicle struct {
	name, target string
	agent        *runtime.Agent
	adapter      *vehicle
	inbox        [][]byte

	orderID            string
	updateID           int
	nodes              []orderNode
	lastNodeID         string
	position           r2.Vec
	edgeNodeIDs        []string // the ends of its edge, or nil on a node
	actionStates       []actionState
	isPaused, isSilent bool
	visitedNodeIDs     []string
}

// newFleetSimulation starts a vehicle for each of routes, which is a start node and a target. They are named v1, v2 and so on.
func newFleetSimulation(t *testing.T, table string, routes ...[2]string) *fleetSimulation {
	t.Helper()
	s := &fleetSimulation{t: t, table: tableHeader + table, stateDirectory: t.TempDir(), now: time.Unix(1e9, 0), rng: rand.New(rand.NewPCG(1, 1))}
	for i, route := range routes {
		s.vehicles = append(s.vehicles, &drivingVehicle{name: fmt.Sprint("v", i+1), lastNodeID: route[0], target: route[1]})
	}
	s.restartAdapters()
	for _, v := range s.vehicles {
		v.position = s.graph.nodesByID[v.lastNodeID].position
	}
	return s
}

// restoreDialect returns shuttlePolicy and its dialect for table, with the reservations in stateDirectory.
func restoreDialect(table, stateDirectory string) (*runtime.Policy, *dialect, error) {
	policy, loaded, err := loadDialect(shuttlePolicy, table)
	if err != nil {
		return nil, nil, err
	}
	d, _ := loaded.(*dialect)
	return policy, d, d.RestoreReservations(stateDirectory)
}

// restartAdapters discards everything but the state directory and the messages in transit.
func (s *fleetSimulation) restartAdapters() {
	policy, d, err := restoreDialect(s.table, s.stateDirectory)
	if err != nil {
		s.t.Fatal(err)
	}
	s.graph = d.routeGraph
	for _, v := range s.vehicles {
		v.agent = policy.NewAgent()
		v.adapter, _ = d.NewAdapter(mqtt.RobotContext{Name: v.name, Agent: v.agent, Log: slog.New(slog.DiscardHandler), StatePathPrefix: filepath.Join(s.stateDirectory, v.name)}).(*vehicle)
	}
}

func (s *fleetSimulation) drawFault() bool { return s.rng.Float64() < s.faultRate }

func (s *fleetSimulation) runTicks(count int) {
	s.t.Helper()
	for range count {
		s.now = s.now.Add(250 * time.Millisecond)
		for _, v := range s.vehicles {
			if v.isSilent {
				v.adapter.InvalidateState()
			} else if !s.drawFault() {
				s.reportState(v)
			}
		}
		for _, index := range s.rng.Perm(len(s.vehicles)) {
			v := s.vehicles[index]
			v.adapter.SendCommands(mqtt.TickResult{Decision: runtime.Must(v.agent.Tick()), Time: s.now, Publish: func(_ string, payload []byte) {
				if !v.isSilent && !s.drawFault() {
					v.inbox = append(v.inbox, payload)
				}
			}})
		}
		for _, v := range s.vehicles {
			v.driveHalfEdge()
			for len(v.inbox) > 0 && !s.drawFault() {
				v.handleMessage(v.inbox[0])
				v.inbox = v.inbox[1:]
			}
		}
		s.checkExclusion()
	}
}

func (s *fleetSimulation) reportState(v *drivingVehicle) {
	payload := mustMarshal(jsonObject{
		"version": "2.1.0", "serialNumber": v.name, "orderId": v.orderID, "orderUpdateId": v.updateID, "lastNodeId": v.lastNodeID, "lastNodeSequenceId": 0,
		"nodeStates": append([]orderNode{}, v.nodes...), "edgeStates": []any{}, "actionStates": append([]actionState{}, v.actionStates...), "errors": []any{},
		"driving": v.canDrive(), "paused": v.isPaused, "operatingMode": "AUTOMATIC", "agvPosition": newPosition(v.position.X, v.position.Y), "target": v.target,
		"batteryState": jsonObject{"batteryCharge": 50, "charging": false}, "safetyState": jsonObject{"eStop": "NONE", "fieldViolation": false},
	})
	if err := v.adapter.ApplyMessage(stateSource, payload, s.now); err != nil {
		s.t.Fatal(err)
	}
}

func (s *fleetSimulation) checkExclusion() {
	s.t.Helper()
	holders := map[string]string{}
	for _, v := range s.vehicles {
		ids := slices.Clone(v.edgeNodeIDs)
		if ids == nil {
			ids = []string{v.lastNodeID}
		}
		for _, n := range v.nodes {
			if n.Released {
				ids = append(ids, n.NodeID)
			}
		}
		for _, id := range mergeIDs(ids) {
			if holders[id] != "" {
				s.t.Fatalf("%s and %s both hold %s", holders[id], v.name, id)
			}
			holders[id] = v.name
		}
	}
}

func (v *drivingVehicle) canDrive() bool {
	return !v.isPaused && len(v.nodes) > 0 && v.nodes[0].Released
}

func (v *drivingVehicle) driveHalfEdge() {
	if !v.canDrive() {
		return
	}
	next := v.nodes[0]
	nextPosition := r2.Vec{X: next.Position.X, Y: next.Position.Y}
	if v.edgeNodeIDs == nil {
		v.position, v.edgeNodeIDs = r2.Scale(0.5, r2.Add(v.position, nextPosition)), []string{v.lastNodeID, next.NodeID}
		return
	}
	v.position, v.edgeNodeIDs, v.lastNodeID, v.nodes = nextPosition, nil, next.NodeID, v.nodes[1:]
	v.visitedNodeIDs = append(v.visitedNodeIDs, next.NodeID)
}

// handleMessage applies an instant action or an order. Like a real vehicle, it ignores a repeated order and one that does not fit its base.
func (v *drivingVehicle) handleMessage(payload []byte) {
	var message struct {
		orderMessage
		Actions []action
	}
	_ = json.Unmarshal(payload, &message) // the adapter encoded it
	switch {
	case message.Actions != nil:
		received := message.Actions[0]
		v.actionStates = append(v.actionStates, actionState{received.ID, statusFinished})
		v.isPaused = received.Type == startPause || v.isPaused && received.Type != stopPause
		if received.Type == cancelOrder {
			v.nodes = nil
		}
	case message.OrderID != v.orderID:
		if first := message.Nodes[0].Position; len(v.nodes) == 0 && v.position == (r2.Vec{X: first.X, Y: first.Y}) {
			v.orderID, v.updateID, v.nodes, v.actionStates = message.OrderID, message.OrderUpdateID, message.Nodes[1:], nil
		}
	case message.OrderUpdateID > v.updateID && len(v.nodes) > 0:
		v.updateID = message.OrderUpdateID
		v.nodes = append(slices.DeleteFunc(v.nodes, func(n orderNode) bool { return !n.Released }), message.Nodes[1:]...)
	}
}
