package vda5050

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

const tugPolicy = `agent tug
enum Place { a, d }
fact place: Place held
fact at_place: bool held
fact loaded: bool held
fact reach: int 0..9999 held
action stop
action go(to: Place, speed: decimal 0.0..2.0) uses motion
action drop(to: Place, speed: decimal 0.0..2.0, height: int 0..9) uses motion
action honk(times: int 1..3) uses sound
goal DELIVER when loaded { drop(to: d, speed: 2.0, height: 3) }
goal HOME when not loaded { go(to: a, speed: 1.0) }
alongside WARN when reach < 10 { honk(times: 2) }
fallback stop
order "halt" forbids motion
order "keep under {n}" caps drop.speed at n
`

// a -- b -- c -> d -> a
const ringTable = `manufacturer = "m"
map = "hall"
poll = "1h"
paths = [["a", "b", "c"]]
one_way = [["c", "d", "a"]]
nodes = { a = { x = 0, y = 0 }, b = { x = 5, y = 0, id = "N-2" }, c = { x = 10, y = 0 }, d = { x = 10, y = 5, theta = 1.5 } }
actions = { drop = { type = "drop", parameters = { lhd = "fork" } }, honk = { type = "beep" } }
facts = { reach = "batteryState.reach" }
`

func loadDialect(policy, table string) (*runtime.Policy, mqtt.Dialect, error) {
	var config Config
	if err := toml.Unmarshal([]byte(table), &config); err != nil {
		return nil, nil, err
	}
	p := runtime.Must(runtime.Load("tug.bridle", policy))
	d, err := config.NewDialect(p)
	return p, d, err
}

type jsonObject = map[string]any

// fixture holds a vehicle's adapter, with a clock and a state that the test controls.
type fixture struct {
	*runtime.Agent
	t            *testing.T
	adapter      mqtt.Adapter
	now          time.Time
	state        jsonObject
	sentMessages map[string][]string // by the topic's last level
	lastOrder    orderMessage
	lastAction   action
}

func newPosition(x, y float64) jsonObject {
	return jsonObject{"x": x, "y": y, "mapId": "hall", "positionInitialized": true}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	env := newDisconnectedFixture(t, ringTable, t.TempDir())
	env.reportState(nil)
	return env
}

// newDisconnectedFixture returns a fixture whose adapter has received no state.
func newDisconnectedFixture(t *testing.T, table, stateDirectory string) *fixture {
	t.Helper()
	policy, dialect, err := loadDialect(tugPolicy, table)
	if err != nil {
		t.Fatal(err)
	}
	env := &fixture{Agent: policy.NewAgent(), t: t, now: time.Unix(1e9, 0), sentMessages: map[string][]string{}, state: jsonObject{
		"version": "2.1.0", "serialNumber": "v", "orderId": "", "orderUpdateId": 0, "lastNodeId": "", "lastNodeSequenceId": 0,
		"nodeStates": []any{}, "edgeStates": []any{}, "actionStates": []any{}, "errors": []any{}, "loads": []any{jsonObject{}},
		"driving": false, "paused": false, "operatingMode": "AUTOMATIC", "agvPosition": newPosition(0, 0),
		"batteryState": jsonObject{"batteryCharge": 50, "charging": false, "reach": 99}, "safetyState": jsonObject{"eStop": "NONE", "fieldViolation": false},
	}}
	env.adapter = dialect.NewAdapter(mqtt.RobotContext{Name: "v", Agent: env.Agent, Log: slog.New(slog.DiscardHandler), StatePathPrefix: filepath.Join(stateDirectory, "v")})
	return env
}

func (env *fixture) tryReportState(changes jsonObject) error {
	maps.Copy(env.state, changes)
	return env.adapter.ApplyMessage(stateSource, mustMarshal(env.state), env.now)
}

func (env *fixture) reportState(changes jsonObject) {
	env.t.Helper()
	if err := env.tryReportState(changes); err != nil {
		env.t.Fatal(err)
	}
}

// acceptOrder reports the latest order as the vehicle's, with the nodes from firstIndex on remaining.
func (env *fixture) acceptOrder(firstIndex int) {
	env.reportState(jsonObject{"orderId": env.lastOrder.OrderID, "orderUpdateId": env.lastOrder.OrderUpdateID, "nodeStates": env.lastOrder.Nodes[firstIndex:]})
}

// expectTick ticks after elapsed, and compares the tick's outcomes and messages with expected. Horizon nodes are in parentheses.
func (env *fixture) expectTick(elapsed time.Duration, expected string) {
	env.t.Helper()
	env.now = env.now.Add(elapsed)
	d := runtime.Must(env.Tick())
	var actual []string
	for _, event := range d.Events() {
		actual = append(actual, event.Outcome())
	}
	env.adapter.SendCommands(mqtt.TickResult{Decision: d, Time: env.now, Publish: func(topic string, payload []byte) {
		env.sentMessages[path.Base(topic)] = append(env.sentMessages[path.Base(topic)], string(payload))
		var instant instantActionsMessage
		_ = json.Unmarshal(payload, &instant)
		if instant.Actions != nil {
			env.lastAction = instant.Actions[0]
			actual = append(actual, instant.Actions[0].Type)
			return
		}
		env.lastOrder = orderMessage{}
		_ = json.Unmarshal(payload, &env.lastOrder)
		for _, n := range env.lastOrder.Nodes {
			actual = append(actual, map[bool]string{true: n.NodeID, false: "(" + n.NodeID + ")"}[n.Released])
		}
	}})
	if actual := strings.Join(strings.Fields(strings.Join(actual, " ")), " "); actual != expected {
		env.t.Fatalf("got %q, expected %q", actual, expected)
	}
}

const tickPeriod, retryInterval = 100 * time.Millisecond, time.Second

func TestARouteIsReleasedIncrementallyAndItsEndIsReported(t *testing.T) {
	env := newFixture(t)
	env.expectTick(tickPeriod, "a N-2 c (d)")
	env.acceptOrder(1)
	env.expectTick(tickPeriod, "")
	env.acceptOrder(2)
	env.expectTick(tickPeriod, "c d")
	drop := env.lastOrder.Nodes[1].Actions[0]
	if actual := fmt.Sprint(env.lastOrder.OrderUpdateID, env.lastOrder.Nodes[0].SequenceID, drop.Parameters); actual != "1 4 [{height 3} {lhd fork}]" {
		t.Fatal(actual)
	}
	env.expectTick(tickPeriod, "")
	env.expectTick(retryInterval, "c d") // the update was lost
	env.reportState(jsonObject{"nodeStates": []any{}, "lastNodeId": "d", "agvPosition": newPosition(10, 5), "loads": []any{}, "actionStates": []actionState{{drop.ID, statusFinished}}})
	env.expectTick(tickPeriod, "done DELIVER d a")

	env.reportState(jsonObject{"batteryState": jsonObject{"batteryCharge": 5, "charging": false, "reach": 9}})
	env.expectTick(tickPeriod, "beep")
	for topic, messages := range env.sentMessages {
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		schema := runtime.Must(compiler.Compile(need.Data(t, "vda5050/"+topic+".schema")))
		for _, m := range messages {
			if err := schema.Validate(runtime.Must(jsonschema.UnmarshalJSON(strings.NewReader(m)))); err != nil || strings.Contains(m, `Xy"`) || strings.Contains(m, `"instantActions"`) {
				t.Fatal(err, m)
			}
		}
	}
}

func TestALostOrderIsResentUnderItsIDAndARejectedOneFails(t *testing.T) {
	env := newFixture(t)
	env.expectTick(tickPeriod, "a N-2 c (d)")
	first := env.lastOrder.OrderID
	env.expectTick(tickPeriod, "")
	env.expectTick(retryInterval, "a N-2 c (d)")
	if env.lastOrder.OrderID != first {
		t.Fatal(first, env.lastOrder.OrderID)
	}
	env.reportState(jsonObject{"errors": []vehicleError{{ErrorLevel: "WARNING", ErrorReferences: []errorReference{{"orderId", first}}}}})
	env.expectTick(tickPeriod, "failed DELIVER")
	env.expectTick(retryInterval, "a N-2 c (d)")
	if env.lastOrder.OrderID == first {
		t.Fatal("the rejected ID was used again")
	}
}

func TestAHaltKeepsTheOrderAndALowerSpeedCancelsItBeforeThePauseEnds(t *testing.T) {
	env := newFixture(t)
	env.expectTick(tickPeriod, "a N-2 c (d)")
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause") // although the vehicle has yet to report the order
	env.state["paused"] = true
	env.acceptOrder(1)
	env.expectTick(retryInterval, "")
	env.Order("cancel halt")
	env.expectTick(tickPeriod, "stopPause")
	env.Order("keep under 0.5")
	env.expectTick(tickPeriod, "cancelOrder")
	env.reportState(jsonObject{"nodeStates": []any{}, "agvPosition": newPosition(2, 0.1)})
	env.expectTick(tickPeriod, "stopPause")
	env.reportState(jsonObject{"paused": false})
	env.expectTick(tickPeriod, "bridle-here N-2 c (d)")
	if env.lastOrder.Edges[0].MaxSpeed != 0.5 {
		t.Fatal(env.lastOrder.Edges)
	}
	env.Order("keep under 0")
	env.expectTick(tickPeriod, "startPause")
}

// newResumingFixture returns a fixture whose vehicle was paused during an order, and has just been sent stopPause.
func newResumingFixture(t *testing.T) *fixture {
	t.Helper()
	env := newFixture(t)
	env.expectTick(tickPeriod, "a N-2 c (d)")
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause")
	env.state["paused"] = true
	env.acceptOrder(1)
	env.Order("cancel halt")
	env.expectTick(tickPeriod, "stopPause")
	return env
}

func TestTheOutcomeOfAPausedJobCitesTheActivationThatResumedIt(t *testing.T) {
	env := newResumingFixture(t)
	env.reportState(jsonObject{"paused": false, "nodeStates": []any{}})
	events := runtime.Must(env.Tick()).Events()
	if len(events) != 1 || events[0].Outcome() != "failed DELIVER" || events[0].Activation != 3 || events[0].IsRefused {
		t.Fatalf("the events are %+v, expected the failure of activation 3", events)
	}
}

func TestAMappedEventMergesTheStatesBetweenTwoTicks(t *testing.T) {
	policy, dialect, err := loadDialect(strings.NewReplacer("reach: int 0..9999 held", "reach: bool event", "reach < 10", "reach").Replace(tugPolicy), ringTable)
	if err != nil {
		t.Fatal(err)
	}
	env := newDisconnectedFixture(t, ringTable, t.TempDir())
	env.Agent = policy.NewAgent()
	env.adapter = dialect.NewAdapter(mqtt.RobotContext{Name: "v", Agent: env.Agent, Log: slog.New(slog.DiscardHandler), StatePathPrefix: filepath.Join(t.TempDir(), "v")})
	for expected, readings := range [][]bool{{false, false}, {true, false}} {
		for _, reading := range readings {
			env.reportState(jsonObject{"batteryState": jsonObject{"batteryCharge": 50, "charging": false, "reach": reading}})
		}
		if actual := runtime.Must(env.Tick()).Report()[policy.Program().Fact("reach").Slot]; actual != int64(expected) {
			t.Errorf("the readings %v give %d, expected %d", readings, actual, expected)
		}
	}
}

func TestAHaltConcurrentWithStopPauseStillStopsTheVehicle(t *testing.T) {
	env := newResumingFixture(t)
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause")
	env.reportState(jsonObject{"paused": false}) // the vehicle rejected that startPause, because it was still paused
	env.expectTick(tickPeriod, "startPause")
}

func TestAVehicleThatWillNotPauseLosesItsOrder(t *testing.T) {
	env := newFixture(t)
	env.expectTick(tickPeriod, "a N-2 c (d)")
	env.acceptOrder(1)
	env.Order("halt")
	for range maxAttempts {
		env.expectTick(retryInterval, "startPause")
	}
	env.expectTick(retryInterval, "startPause cancelOrder")
}

func TestALaterProcessLetsTheLastActionFinishAndCancelsAnyOtherOrder(t *testing.T) {
	previous := newFixture(t)
	previous.expectTick(tickPeriod, "a N-2 c (d)")
	drop := previous.lastOrder.Nodes[3].Actions[0].ID

	env := newFixture(t)
	env.reportState(jsonObject{"orderId": previous.lastOrder.OrderID, "lastNodeId": "d", "agvPosition": newPosition(10, 5), "actionStates": []actionState{{drop, "RUNNING"}}})
	env.expectTick(tickPeriod, "")
	env.reportState(jsonObject{"actionStates": []actionState{{drop, statusFailed}}})
	env.expectTick(tickPeriod, "failed DELIVER")
	env.reportState(jsonObject{"orderId": "someone else's", "actionStates": []actionState{{"x", "RUNNING"}}})
	env.expectTick(tickPeriod, "cancelOrder")
}

func TestTheVehiclesPositionDeterminesTheRoute(t *testing.T) {
	for expected, changes := range map[string]jsonObject{
		"bridle-here d a": {"agvPosition": newPosition(10, 1), "loads": []any{}}, // the route does not reverse along a one-way edge
		"bridle-here a":   {"agvPosition": newPosition(4, 0), "loads": []any{}},
		"N-2 c d":         {"agvPosition": nil, "lastNodeId": "N-2"},
		"stopCharging":    {"batteryState": jsonObject{"batteryCharge": 50, "charging": true}},
		"":                {"operatingMode": "MANUAL"},
	} {
		env := newFixture(t)
		env.reportState(changes)
		env.expectTick(tickPeriod, expected)
	}
	for _, position := range []jsonObject{newPosition(5, -2), {"x": 0, "y": 0, "mapId": "cellar", "positionInitialized": true}, {"x": 0, "y": 0, "mapId": "hall"}} {
		env := newFixture(t)
		env.reportState(jsonObject{"agvPosition": position})
		env.expectTick(tickPeriod, "")
		env.expectTick(tickPeriod, "failed DELIVER")
	}
}

func TestAnInstantActionIsSentOnceAndItsEndIsReported(t *testing.T) {
	env := newFixture(t)
	env.reportState(jsonObject{"loads": nil, "batteryState": jsonObject{"batteryCharge": 5, "charging": false, "reach": 9}})
	env.expectTick(tickPeriod, "beep")
	env.expectTick(2*retryInterval, "")
	var sentMessages instantActionsMessage
	_ = json.Unmarshal([]byte(env.sentMessages["instantActions"][0]), &sentMessages)
	env.reportState(jsonObject{"actionStates": []actionState{{sentMessages.Actions[0].ID, statusFinished}}})
	env.expectTick(tickPeriod, "done WARN")
	env.expectTick(retryInterval, "beep")
	env.expectTick(4*retryInterval, "")
	env.reportState(nil)
	env.expectTick(tickPeriod, "failed WARN")
}

func TestAFieldThatAStateOmitsIsUnknown(t *testing.T) {
	env := newFixture(t)
	env.reportState(jsonObject{"agvPosition": newPosition(9, 5)})
	if actual := fmt.Sprint(runtime.Must(env.Tick()).Report()); actual != "[1 0 1 99]" {
		t.Fatal(actual)
	}
	env.reportState(jsonObject{"loads": nil, "batteryState": jsonObject{"batteryCharge": 5, "charging": false}})
	if refusals := runtime.Must(env.Tick()).Refusals(); len(refusals) != 2 || refusals[0].Subject != "loaded" || refusals[1].Subject != "reach" {
		t.Fatal(refusals)
	}
}

func TestAStateThatIsInvalidIsRefused(t *testing.T) {
	for expected, changes := range map[string]jsonObject{
		"no safetyState.fieldViolation": {"safetyState": jsonObject{"eStop": "NONE"}}, "no nodeStates": {"nodeStates": nil},
		"supports only VDA 5050 2.x": {"version": "1.1.0"}, "serialNumber": {"serialNumber": "other"}, "bool": {"driving": "no"},
	} {
		if err := newFixture(t).tryReportState(changes); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
	if err := newFixture(t).adapter.ApplyMessage(connectionSource, []byte(`{"connectionState":"CONNECTIONBROKEN"}`), time.Time{}); !errors.Is(err, mqtt.ErrOffline) {
		t.Fatal(err)
	}
}

func TestATableThatDoesNotFitItsPolicyIsRefused(t *testing.T) {
	for _, c := range []struct{ old, new, expected string }{
		{`manufacturer = "m"`, `manufacturer = "+"`, "none of / + #"},
		{`map = "hall"`, ``, "mapId"},
		{`["a", "b", "c"]`, `["a", "e"]`, "has no e"},
		{`x = 0, y = 0`, `x = 0`, "needs x and y"},
		{`theta = 1.5`, `theta = 90`, "radians"},
		{`id = "N-2"`, `id = "a"`, "already in use"},
		{`honk = { type = "beep" }`, `hunk = { type = "beep" }`, "did you mean honk?"},
		{`lhd = "fork"`, `lhd = nan`, "cannot be encoded as JSON"},
		{`honk = {`, `stop = { type = "beep" }, honk = {`, "always pauses"},
		{`{ a, d }`, `{ a, d, moon }`, "has no moon"},
		{`fact loaded: bool held`, `fact loaded: bool`, "held or fresh"},
		{`action stop`, "action stop\nfact batery: int 0..100 held", "did you mean battery?"},
		{`action stop`, "action stop\nfact paused: int 0..1 held", "must be a bool"},
		{`honk(times: 2)`, `go(to: a, speed: 1.0)`, "runs alongside"},
	} {
		_, _, err := loadDialect(strings.Replace(tugPolicy, c.old, c.new, 1), strings.Replace(ringTable, c.old, c.new, 1))
		if !strings.Contains(fmt.Sprint(err), c.expected) {
			t.Errorf("with %s: got %v, expected %s", c.new, err, c.expected)
		}
	}
}
