package vda5050_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

const topicPrefix = "uagv/v2/example/agv1/"

var requireNoError = mqtttest.RequireNoError

func TestMain(m *testing.M) { mqtttest.RunTests(m) }

// state is the vehicle's state message, which is the test's only source of truth.
type state struct {
	Driving, Paused bool
	LastNodeID      string
	Loads           []struct{}
	NodeStates      []struct{ Released bool }
	AGVPosition     struct{ X, Y float64 }
	Velocity        struct{ VX, VY float64 }
	BatteryState    struct {
		BatteryCharge float64
		Charging      bool
	}
	Errors []struct{ ErrorType, ErrorDescription string }
}

// fixture runs the example: a broker, the third-party virtual vehicle, and the bridle command.
type fixture struct {
	*mqtttest.Client
	t                          *testing.T
	broker                     *mqtttest.Broker
	bridle                     *mqtttest.Process
	bridlePath, stateDirectory string
}

// requireNode returns the path of Node.js, and skips the test unless the virtual AGV is installed.
func requireNode(t *testing.T) string {
	t.Helper()
	node := need.Program(t, "node")
	if _, err := os.Stat("node_modules/vda-5050-lib"); err != nil {
		need.Missing(t, "run npm install in examples/vda5050 to run this test")
	}
	return node
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	node := requireNode(t)
	t.Parallel()
	env := &fixture{t: t, broker: mqtttest.NewBroker(t), bridlePath: mqtttest.BuildBridle(t), stateDirectory: t.TempDir()}
	env.Client = env.broker.NewClient()
	mqtttest.StartProcess(t, node, "agv.js", env.broker.URL(), "agv1", "5")
	env.WaitForMessage(0, topicPrefix+"state", "")
	return env
}

func (env *fixture) startServer() {
	env.t.Helper()
	env.bridle = mqtttest.StartProcess(env.t, env.bridlePath, "serve", "carrier.toml", "--broker", env.broker.URL(), "--state", env.stateDirectory, "--metrics", "off")
	mqtttest.WaitUntil(env.t, "Bridle serves", func() bool { return env.bridle.Output.Contains("msg=serving") })
}

func (env *fixture) listStates(startIndex int) (states []state) {
	for _, message := range env.ListMessages(startIndex, topicPrefix+"state") {
		var s state
		requireNoError(env.t, json.Unmarshal([]byte(message.Payload), &s))
		states = append(states, s)
	}
	return states
}

// waitForState returns the first state from now on that satisfies condition.
func (env *fixture) waitForState(description string, condition func(state) bool) (found state) {
	env.t.Helper()
	startIndex := env.CountMessages()
	mqtttest.WaitUntil(env.t, "the vehicle "+description, func() bool {
		nextIndex := env.CountMessages()
		states := env.listStates(startIndex)
		i := slices.IndexFunc(states, condition)
		startIndex = nextIndex
		if i >= 0 {
			found = states[i]
		}
		return i >= 0
	})
	return found
}

func (env *fixture) requireAcceptedOrder(id, text string) {
	env.t.Helper()
	if answer := env.SendOrder("agv1", fmt.Sprintf(`{"id":%q,"text":%q}`, id, text)); !strings.Contains(answer, `"accepted"`) {
		env.t.Fatal(answer)
	}
}

// requireStationary waits for two polls, and fails if the vehicle has moved or been sent work since startIndex.
func (env *fixture) requireStationary(startIndex int, stoppedState state) {
	env.t.Helper()
	for range 2 {
		env.WaitForMessage(env.CountMessages(), topicPrefix+"instantActions", "stateRequest")
		env.waitForState("reports", func(state) bool { return true })
	}
	for _, s := range env.listStates(startIndex) {
		if s.Driving || s.AGVPosition != stoppedState.AGVPosition {
			env.t.Fatalf("it stopped at %v, and then reported %+v", stoppedState.AGVPosition, s)
		}
	}
	for _, message := range env.ListMessages(startIndex, topicPrefix) {
		if message.Topic == topicPrefix+"order" || message.Topic == topicPrefix+"instantActions" && strings.Contains(message.Payload, "stopPause") {
			env.t.Fatalf("a halted vehicle was sent %s", message.Payload)
		}
	}
}

func (env *fixture) restartBroker() {
	env.broker.Kill()
	time.Sleep(1500 * time.Millisecond)
	env.broker.Start()
	env.Reconnect()
	env.WaitForMessage(env.CountMessages(), "bridle/status/", "online")
}

func isPaused(s state) bool        { return s.Paused && !s.Driving }
func isDrivingLoaded(s state) bool { return s.Driving && len(s.Loads) == 1 }
func hasDelivered(s state) bool    { return s.LastNodeID == "dock" && len(s.Loads) == 0 }

func TestTheVehicleFinishesItsJobThroughHaltsAndCrashes(t *testing.T) {
	env := newFixture(t)
	env.startServer()
	env.waitForState("sets off with a pallet", isDrivingLoaded)
	env.requireAcceptedOrder("1", "halt")
	halted := env.waitForState("pauses", isPaused)
	startIndex := env.CountMessages()

	// The halt persists through a restart of the broker, and then of Bridle.
	env.restartBroker()
	env.requireStationary(startIndex, halted)
	env.bridle.Kill()
	env.WaitForMessage(startIndex, "bridle/status/1of1", "offline")
	env.Publish("bridle/orders/agv1", `{"id":"2","text":"keep under 1.2"}`)
	env.startServer()
	env.WaitForMessage(startIndex, "bridle/answers/agv1", `"standing":["halt","keep under 1.2"]`)
	env.requireStationary(startIndex, halted)
	env.requireAcceptedOrder("3", "cancel halt")
	if s := env.waitForState("goes on", isDrivingLoaded); s.Velocity.VX > 1.2 {
		t.Fatalf("it drives at %v", s.Velocity)
	}

	// Without Bridle, the vehicle stops at the end of its base, before the dock.
	env.bridle.Kill()
	stoppedState := env.waitForState("runs out of released route", func(s state) bool { return len(s.NodeStates) > 0 && !s.NodeStates[0].Released })
	if stoppedState.Driving || len(stoppedState.Loads) != 1 {
		t.Fatalf("%+v", stoppedState)
	}
	env.startServer()
	env.waitForState("goes on", isDrivingLoaded)
	env.requireAcceptedOrder("4", "cancel all")
	env.restartBroker()
	env.waitForState("delivers", hasDelivered)

	chargingState := env.waitForState("charges", func(s state) bool { return s.BatteryState.Charging })
	chargedState := env.waitForState("fetches the next pallet", isDrivingLoaded)
	if chargingState.LastNodeID != "charger" || chargingState.BatteryState.BatteryCharge >= 35 || chargedState.BatteryState.BatteryCharge < 80 {
		t.Fatalf("it began to charge with %+v, and went back to work with %+v", chargingState, chargedState)
	}
	startIndex = env.CountMessages()
	requireNoError(t, env.bridle.Interrupt())
	env.WaitForMessage(startIndex, topicPrefix+"state", `"paused":true`)
	env.checkMessages()
	env.checkRecordings("000001-cut.replay", "000002-cut.replay", "000003.replay")
}

func TestARestartPollsAVehicleThatHasNoRetainedConnection(t *testing.T) {
	t.Parallel()
	env := &fixture{t: t, broker: mqtttest.NewBroker(t), bridlePath: mqtttest.BuildBridle(t), stateDirectory: t.TempDir()}
	env.Client = env.broker.NewClient()
	env.startServer()
	env.Publish(topicPrefix+"state", "{}")
	env.WaitForMessage(0, topicPrefix+"instantActions", "stateRequest")
	env.bridle.Kill()
	env.WaitForMessage(0, "bridle/status/1of1", "offline")
	startIndex := env.CountMessages()
	env.startServer()
	env.WaitForMessage(startIndex, topicPrefix+"instantActions", "stateRequest")
}

func TestTheVehicleAvoidsAClosedNodeAndObeysASpeedCap(t *testing.T) {
	env := newFixture(t)
	env.startServer()
	env.requireAcceptedOrder("1", "keep under 0.4")
	env.waitForState("has left the store", func(s state) bool { return isDrivingLoaded(s) && s.AGVPosition.X > 6.5 })
	env.requireAcceptedOrder("2", "stay out of aisle")
	env.waitForState("turns back", func(s state) bool { return s.Velocity.VX < 0 })
	for _, s := range env.listStates(0) {
		if s.Velocity.VX > 0.4 && len(s.Loads) == 1 {
			t.Fatalf("it drove at %v", s.Velocity)
		}
	}
	env.requireAcceptedOrder("3", "cancel keep under 0.4")
	env.waitForState("delivers", hasDelivered)
	hasVisited := func(node string) bool {
		return slices.ContainsFunc(env.listStates(0), func(s state) bool { return s.LastNodeID == node })
	}
	if hasVisited("aisle") || !hasVisited("bypass") {
		t.Fatal("it did not take the bypass")
	}
	env.checkMessages()
}

// checkMessages checks Bridle's messages against the schemas, their timestamps and the vehicle's errors.
func (env *fixture) checkMessages() {
	env.t.Helper()
	for _, s := range env.listStates(0) {
		for _, e := range s.Errors {
			// A pause is sent to a vehicle whose state is unknown, and it may be paused already.
			if e.ErrorDescription != "already paused" {
				env.t.Fatalf("the vehicle reported an error: %+v", e)
			}
		}
	}
	for _, topic := range []string{"order", "instantActions"} {
		for _, message := range env.ListMessages(0, topicPrefix+topic) {
			var header struct{ Timestamp time.Time }
			// The outages last longer than this, so this detects a message that was queued during one.
			requireNoError(env.t, json.Unmarshal([]byte(message.Payload), &header))
			if message.ArrivalTime.Sub(header.Timestamp) > 1400*time.Millisecond {
				env.t.Fatalf("at %v came %s", message.ArrivalTime, message.Payload)
			}
		}
		env.t.Run(topic+" fits the schema", func(t *testing.T) {
			compiler := jsonschema.NewCompiler()
			compiler.AssertFormat()
			schema, err := compiler.Compile(need.Data(t, "vda5050/"+topic+".schema"))
			requireNoError(t, err)
			for _, message := range env.ListMessages(0, topicPrefix+topic) {
				requireNoError(t, schema.Validate(runtime.Must(jsonschema.UnmarshalJSON(strings.NewReader(message.Payload)))))
			}
		})
	}
}

func (env *fixture) checkRecordings(names ...string) {
	env.t.Helper()
	for _, name := range names {
		if output, err := mqtttest.NewCommand(env.t, env.bridlePath, "verify", filepath.Join(env.stateDirectory, "recordings", "agv1", name)).CombinedOutput(); err != nil {
			env.t.Errorf("%v: %s", err, output)
		}
	}
}
