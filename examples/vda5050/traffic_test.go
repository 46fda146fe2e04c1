package vda5050_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/mqtttest"
)

var (
	transportCount = flag.Int("transports", 8, "the number of transports in the traffic test")
	killCount      = flag.Int("kills", 2, "how often the traffic test kills Bridle")
)

type observedNode struct {
	NodeID     string
	SequenceID int
	Released   bool
}

// observedMessage holds the fields of an order or a state.
type observedMessage struct {
	OrderID, LastNodeID string
	OrderUpdateID       int
	Nodes, NodeStates   []observedNode
	Loads               []struct{}
	AGVPosition         struct{ X, Y float64 }
}

type observedVehicle struct {
	state *observedMessage
	// unconfirmedOrders holds the order messages that were sent after the one that state shows.
	unconfirmedOrders []observedMessage
	transportCount    int
}

// listNodeIDs returns the nodes that the vehicle is on, has just left, or has been released.
func (v *observedVehicle) listNodeIDs() (ids []string) {
	var nodes []observedNode
	if v.state != nil {
		nodes = slices.Clone(v.state.NodeStates)
		nodes = append(nodes, observedNode{NodeID: v.state.LastNodeID, Released: true})
	}
	for _, order := range v.unconfirmedOrders {
		nodes = append(nodes, order.Nodes...)
	}
	for _, n := range nodes {
		// "0" is the virtual AGV's initial lastNodeId.
		if n.Released && n.NodeID != "bridle-here" && n.NodeID != "0" {
			ids = append(ids, n.NodeID)
		}
	}
	return ids
}

// observer checks the traffic from the broker's messages alone.
type observer struct {
	t            *testing.T
	client       *mqtttest.Client
	messageIndex int
	vehicles     map[string]*observedVehicle

	orderCount, transportCount int
}

func (o *observer) readMessages() {
	for _, message := range o.client.ListMessages(o.messageIndex, "") {
		o.messageIndex++
		if kind := path.Base(message.Topic); strings.HasPrefix(message.Topic, "uagv/") && (kind == "order" || kind == "state") {
			name := path.Base(path.Dir(message.Topic))
			o.applyMessage(name, kind, message.Payload)
			o.checkExclusion(name)
		}
	}
}

func (o *observer) applyMessage(name, kind, payload string) {
	var message observedMessage
	requireNoError(o.t, json.Unmarshal([]byte(payload), &message))
	if o.vehicles[name] == nil {
		o.vehicles[name] = &observedVehicle{}
	}
	v := o.vehicles[name]
	if kind == "order" {
		v.unconfirmedOrders = append(v.unconfirmedOrders, message)
		o.orderCount++
		return
	}
	if v.state != nil && len(v.state.Loads) > len(message.Loads) && message.LastNodeID == "dock" {
		v.transportCount++
		o.transportCount++
	}
	v.state = &message
	for i, order := range slices.Backward(v.unconfirmedOrders) {
		if order.OrderID == message.OrderID && order.OrderUpdateID <= message.OrderUpdateID {
			v.unconfirmedOrders = v.unconfirmedOrders[i+1:]
			break
		}
	}
}

func (o *observer) checkExclusion(name string) {
	const minDistance = 1.0
	v := o.vehicles[name]
	for otherName, other := range o.vehicles {
		if other == v {
			continue
		}
		for _, id := range v.listNodeIDs() {
			if slices.Contains(other.listNodeIDs(), id) {
				o.t.Fatalf("at message %d, %s is released to both %s (%+v) and %s (%+v)", o.messageIndex, id, name, v.state, otherName, other.state)
			}
		}
		if a, b := v.state, other.state; a != nil && b != nil && math.Hypot(a.AGVPosition.X-b.AGVPosition.X, a.AGVPosition.Y-b.AGVPosition.Y) < minDistance {
			o.t.Fatalf("%s at %v collides with %s at %v", name, a.AGVPosition, otherName, b.AGVPosition)
		}
	}
}

func (o *observer) waitForTransports(count int) {
	for o.transportCount < count {
		previousCount := o.transportCount
		mqtttest.WaitUntil(o.t, "the next transport is complete", func() bool {
			o.readMessages()
			return o.transportCount > previousCount
		})
	}
}

func TestFiveVehiclesShareAJunctionAndADockThroughKills(t *testing.T) {
	node := requireNode(t)
	t.Parallel()
	broker, bridlePath, stateDirectory := mqtttest.NewBroker(t), mqtttest.BuildBridle(t), t.TempDir()
	o := &observer{t: t, client: broker.NewClient(), vehicles: map[string]*observedVehicle{}}
	mqtttest.StartProcess(t, node, "testdata/fleet.js", broker.URL(), "40", "-3,3", "0,4", "3,3", "-3,-3", "3,-3")
	rng := rand.New(rand.NewPCG(1, 2))
	for run := 1; run <= *killCount+1; run++ {
		bridle := mqtttest.StartProcess(t, bridlePath, "serve", "testdata/junction.toml", "--broker", broker.URL(), "--state", stateDirectory, "--metrics", "off")
		o.waitForTransports(max(*transportCount*run/(*killCount+1), o.transportCount+1))
		time.Sleep(time.Duration(rng.Int64N(int64(time.Second)))) // varies the phase of a transport in which the kill falls
		bridle.Kill()
		if bridle.Output.Contains("deadlock") {
			t.Errorf("run %d reported a deadlock", run)
		}
	}
	o.readMessages()
	for name, v := range o.vehicles {
		t.Logf("%s completed %d transports", name, v.transportCount)
		if expected := *transportCount / 20; v.transportCount < expected {
			t.Errorf("%s completed %d transports, expected at least %d", name, v.transportCount, expected)
		}
	}
	t.Logf("%d transports, %d kills, %d order messages", o.transportCount, *killCount, o.orderCount)
}

func TestADeadlockIsPublishedInTheFleetState(t *testing.T) {
	node := requireNode(t)
	t.Parallel()
	broker, bridlePath := mqtttest.NewBroker(t), mqtttest.BuildBridle(t)
	client := broker.NewClient()
	mqtttest.StartProcess(t, node, "testdata/fleet.js", broker.URL(), "40", "0,0", "5,0")
	mqtttest.StartProcess(t, bridlePath, "serve", "testdata/corridor.toml", "--broker", broker.URL(), "--state", t.TempDir(), "--metrics", "off")
	client.WaitForMessage(0, "bridle/robots/agv2", `"reason":"agv2 waits for store, which agv1 holds."`)
	client.WaitForMessage(0, "bridle/robots/agv1", `"alert":"Deadlock: agv1 waits for dock, which agv2 holds; agv2 waits for store, which agv1 holds."`)
}

func TestASecondProcessForTheSameNodesIsRefused(t *testing.T) {
	t.Parallel()
	broker, bridlePath, directory := mqtttest.NewBroker(t), mqtttest.BuildBridle(t), t.TempDir()
	requireNoError(t, os.CopyFS(directory, os.DirFS("testdata")))
	config, err := os.ReadFile("testdata/junction.toml")
	requireNoError(t, err)
	startServer := func(prefix, mapID string, args ...string) *mqtttest.Process {
		configPath := path.Join(directory, prefix+".toml")
		text := `prefix = "` + prefix + "\"\n" + strings.NewReplacer(`"example"`, `"`+prefix+`"`, `"local"`, `"`+mapID+`"`).Replace(string(config))
		requireNoError(t, os.WriteFile(configPath, []byte(text), 0o600))
		return mqtttest.StartProcess(t, append([]string{bridlePath, "serve", configPath, "--broker", broker.URL(), "--metrics", "off"}, args...)...)
	}
	for _, server := range []*mqtttest.Process{startServer("first", "hall"), startServer("upstairs", "attic")} {
		mqtttest.WaitUntil(t, "Bridle serves", func() bool { return server.Output.Contains("msg=serving") })
	}
	for expected, server := range map[string]*mqtttest.Process{
		`already releases the node "aisle" of the map "hall"`: startServer("second", "hall"),
		"two processes could release the same node":           startServer("shared", "cellar", "--share", "1/2", "--check"),
	} {
		if err := server.Wait(); err == nil || !server.Output.Contains(expected) {
			t.Errorf("the process ended with %v and %q, expected %q", err, &server.Output, expected)
		}
	}
}
