package vda5050

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/wire"
)

// The standard's actions that Bridle sends itself or treats specially.
const (
	startPause    = "startPause"
	stopPause     = "stopPause"
	cancelOrder   = "cancelOrder"
	stateRequest  = "stateRequest"
	startCharging = "startCharging"
	stopCharging  = "stopCharging"
)

const orderTopic, instantActionsTopic = "order", "instantActions"

const blockingNone, blockingHard = "NONE", "HARD"

// instantActionIDPrefix distinguishes Bridle's instant actions from an order's actions in actionStates.
const instantActionIDPrefix = "bridle-instant-"

type messageHeader struct {
	HeaderID     uint32 `json:"headerId"`
	Timestamp    string `json:"timestamp"`
	Version      string `json:"version"`
	Manufacturer string `json:"manufacturer"`
	SerialNumber string `json:"serialNumber"`
}

// A field whose name ends in 20 duplicates another under the name that some 2.0 implementations require. See docs/vda5050.md.

type instantActionsMessage struct {
	messageHeader
	Actions   []action `json:"actions"`
	Actions20 []action `json:"instantActions,omitempty"`
}

type nodePosition struct {
	X           float64  `json:"x"`
	Y           float64  `json:"y"`
	Theta       *float64 `json:"theta,omitempty"`
	MapID       string   `json:"mapId"`
	Deviation   float64  `json:"allowedDeviationXY"`
	Deviation20 float64  `json:"allowedDeviationXy,omitempty"`
}

type orderMessage struct {
	messageHeader
	OrderID       string      `json:"orderId"`
	OrderUpdateID int         `json:"orderUpdateId"`
	Nodes         []orderNode `json:"nodes"`
	Edges         []orderEdge `json:"edges"`
}

type orderNode struct {
	NodeID     string       `json:"nodeId"`
	SequenceID int          `json:"sequenceId"`
	Released   bool         `json:"released"`
	Position   nodePosition `json:"nodePosition"`
	Actions    []action     `json:"actions"`
}

type orderEdge struct {
	EdgeID      string   `json:"edgeId"`
	SequenceID  int      `json:"sequenceId"`
	Released    bool     `json:"released"`
	StartNodeID string   `json:"startNodeId"`
	EndNodeID   string   `json:"endNodeId"`
	MaxSpeed    float64  `json:"maxSpeed,omitempty"`
	Actions     []action `json:"actions"`
}

type action struct {
	Type       string            `json:"actionType"`
	Type20     string            `json:"actionName,omitempty"`
	ID         string            `json:"actionId"`
	Blocking   string            `json:"blockingType"`
	Parameters []actionParameter `json:"actionParameters,omitempty"`
}

type actionParameter struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

func isEncodable(value any) bool {
	_, err := json.Marshal(value)
	return err == nil
}

func mustMarshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // every value was validated on input
	}
	return text
}

func generateID() string { return rand.Text()[:12] }

func newInstantActionID() string { return instantActionIDPrefix + generateID() }

// buildAction returns the vehicle's action for command. Its parameters are the configured ones and command's arguments, except a drive's to and speed.
func (d *dialect) buildAction(command actuators.Command, id, blocking string) action {
	mapping := d.Actions[command.Action]
	values := map[string]any{}
	maps.Copy(values, mapping.Parameters)
	for i, param := range command.Params {
		if !command.Has(toParam) || param.Name != toParam && param.Name != speedParam {
			values[param.Name] = json.RawMessage(wire.AppendArg(nil, command, i))
		}
	}
	a := action{Type: mapping.Type, ID: id, Blocking: cmp.Or(mapping.Blocking, blocking)}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		a.Parameters = append(a.Parameters, actionParameter{key, values[key]})
	}
	return a
}

func (v *vehicle) isVersion20() bool { return strings.HasPrefix(v.protocolVersion, "2.0") }

func (v *vehicle) buildNextHeader(tick mqtt.TickResult, topic string) messageHeader {
	v.headerIDs[topic]++
	return messageHeader{v.headerIDs[topic], tick.Time.UTC().Format("2006-01-02T15:04:05.000Z"), v.protocolVersion, v.Manufacturer, v.Name}
}

func (v *vehicle) sendInstantAction(tick mqtt.TickResult, a action) {
	message := instantActionsMessage{messageHeader: v.buildNextHeader(tick, instantActionsTopic), Actions: []action{a}}
	if v.isVersion20() {
		message.Actions[0].Type20 = a.Type
		message.Actions20 = message.Actions
	}
	tick.Publish(v.getTopic(instantActionsTopic).Expand(v.Name), mustMarshal(message))
}

// sendStandardAction uses the blocking type NONE, so that a pause never waits for another action.
func (v *vehicle) sendStandardAction(tick mqtt.TickResult, actionType, id string) {
	v.sendInstantAction(tick, action{Type: actionType, ID: id, Blocking: blockingNone})
}

// sendOrder sends the route of j from firstIndex on, released up to lastReleasedIndex. A node's sequenceId is twice its index.
func (v *vehicle) sendOrder(tick mqtt.TickResult, j *job, firstIndex, lastReleasedIndex int) {
	message := orderMessage{messageHeader: v.buildNextHeader(tick, orderTopic), OrderID: j.id, OrderUpdateID: j.updateID, Edges: []orderEdge{}}
	for i := firstIndex; i < len(j.route); i++ {
		n := j.route[i]
		encodedNode := orderNode{n.id, 2 * i, i <= lastReleasedIndex, nodePosition{X: n.position.X, Y: n.position.Y, MapID: v.Map, Deviation: v.routeGraph.tolerance}, []action{}}
		if v.isVersion20() {
			encodedNode.Position.Deviation20 = v.routeGraph.tolerance
		}
		if i > 0 {
			encodedNode.Position.Theta = n.theta // the first node has no theta, so the vehicle is on it in any orientation
		}
		if i == len(j.route)-1 && j.action != nil {
			encodedNode.Actions = []action{*j.action}
		}
		message.Nodes = append(message.Nodes, encodedNode)
		if i > firstIndex {
			startNodeID := j.route[i-1].id
			message.Edges = append(message.Edges, orderEdge{startNodeID + "-" + n.id, 2*i - 1, i <= lastReleasedIndex, startNodeID, n.id, j.maxSpeed, []action{}})
		}
	}
	tick.Publish(v.getTopic(orderTopic).Expand(v.Name), mustMarshal(message))
}
