package vda5050

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/runtime"
)

const firstOrder = "a N-2 c (d)"

var pollingTable = strings.Replace(ringTable, `poll = "1h"`, `poll = "1s"`, 1)

// reportLastAction reports a state in which the last instant action has the given status.
func (env *fixture) reportLastAction(status string) {
	env.reportState(jsonObject{"actionStates": []actionState{{env.lastAction.ID, status}}})
}

// startDriving sends the first order, and reports it as accepted.
func (env *fixture) startDriving() {
	env.t.Helper()
	env.expectTick(tickPeriod, firstOrder)
	env.acceptOrder(1)
}

// simulatedVehicle accepts every message and never arrives. It reports on each message, and otherwise every 30 s.
type simulatedVehicle struct {
	*fixture
	// keepsActionStates selects a vehicle that keeps instant actions across orders, with one entry for each ID.
	// Otherwise each action adds an entry, and each order clears the list.
	keepsActionStates bool
	actionStates      []actionState
	lastReportTime    time.Time
}

func (v *simulatedVehicle) handleMessage(_ string, payload []byte) {
	var message struct {
		orderMessage
		Actions []action
	}
	if err := json.Unmarshal(payload, &message); err != nil {
		v.t.Fatal(err)
	}
	v.lastReportTime = time.Time{}
	if message.Actions == nil {
		v.state["orderId"], v.state["nodeStates"] = message.OrderID, message.Nodes[1:]
		if !v.keepsActionStates {
			v.actionStates = []actionState{}
		}
		return
	}
	received := message.Actions[0]
	if entry := (actionState{received.ID, statusFinished}); !v.keepsActionStates || !slices.Contains(v.actionStates, entry) {
		v.actionStates = append(v.actionStates, entry)
	}
	switch received.Type {
	case startPause, stopPause:
		v.state["paused"] = received.Type == startPause
	case cancelOrder:
		v.state["nodeStates"] = []any{}
	}
}

// runFor ticks once a second for duration. It fails if the action states exceed maxCount or the vehicle would time out.
func (v *simulatedVehicle) runFor(duration time.Duration, maxCount int) {
	v.t.Helper()
	for range int(duration / time.Second) {
		v.now = v.now.Add(time.Second)
		if silence := v.now.Sub(v.lastReportTime); silence > max(3*time.Second, v.adapter.GetMinSilenceTimeout()) {
			v.t.Fatalf("the vehicle times out after %v of silence", silence)
		}
		v.adapter.SendCommands(mqtt.TickResult{Decision: runtime.Must(v.Tick()), Time: v.now, Publish: v.handleMessage})
		if v.now.Sub(v.lastReportTime) >= 30*time.Second {
			v.lastReportTime = v.now
			v.reportState(jsonObject{"actionStates": v.actionStates})
		}
		if len(v.actionStates) > maxCount {
			v.t.Fatalf("the state lists %d actions, expected at most %d", len(v.actionStates), maxCount)
		}
	}
}

func TestPollingDoesNotFillTheActionStates(t *testing.T) {
	for keepsActionStates, maxCount := range map[bool]int{false: pollBudget + 10, true: pollIDReuseThreshold + 10} {
		t.Run(fmt.Sprint(keepsActionStates), func(t *testing.T) {
			t.Parallel()
			env := newDisconnectedFixture(t, pollingTable, t.TempDir())
			env.reportState(nil)
			v := &simulatedVehicle{fixture: env, keepsActionStates: keepsActionStates, actionStates: []actionState{}, lastReportTime: env.now}
			v.runFor(20*time.Minute, maxCount)
			v.Order("halt")
			v.runFor(2*time.Hour, maxCount)
			v.Order("cancel halt")
			v.runFor(8*time.Second, maxCount)
			if nodes, _ := v.state["nodeStates"].([]orderNode); v.state["paused"] != false || len(nodes) == 0 {
				t.Fatalf("the vehicle did not resume: paused is %v, with %d nodes", v.state["paused"], len(nodes))
			}
		})
	}
}

func buildFinishedActions(count int) []actionState {
	return slices.Repeat([]actionState{{newInstantActionID(), statusFinished}}, count)
}

func TestAnUnpolledVehicleIsPolledBeforeItGetsWork(t *testing.T) {
	env := newDisconnectedFixture(t, pollingTable, t.TempDir())
	env.reportState(jsonObject{"actionStates": buildFinishedActions(pollBudget)})
	env.expectTick(20*time.Second, "stateRequest")
	env.reportState(nil)
	env.expectTick(tickPeriod, firstOrder)
	if timeout := env.adapter.GetMinSilenceTimeout(); timeout != 0 {
		t.Fatalf("a vehicle that was sent an order may be silent for %v", timeout)
	}
}

func TestAnInstantActionFailsIfTheActionStatesAreFull(t *testing.T) {
	env := newFixture(t)
	env.reportState(jsonObject{
		"loads": nil, "actionStates": buildFinishedActions(maxInstantActionStates),
		"batteryState": jsonObject{"batteryCharge": 5, "charging": false, "reach": 9},
	})
	env.expectTick(tickPeriod, "")
	env.expectTick(tickPeriod, "failed WARN")
}

func TestRetriesToASilentVehicleKeepTheirIDs(t *testing.T) {
	env := newDisconnectedFixture(t, pollingTable, t.TempDir())
	env.expectTick(tickPeriod, "stateRequest")
	ids := map[string]bool{}
	for range 5 {
		env.expectTick(retryInterval, "startPause stateRequest")
	}
	for _, text := range env.sentMessages[instantActionsTopic] {
		var message instantActionsMessage
		_ = json.Unmarshal([]byte(text), &message)
		ids[message.Actions[0].ID] = true
	}
	if len(ids) != 2 {
		t.Fatalf("the IDs are %v, expected two", ids)
	}
}

func TestAVehicleThatOmitsPausedKeepsItsOrderAndResumes(t *testing.T) {
	env := newFixture(t)
	delete(env.state, "paused")
	env.startDriving()
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause")
	env.reportLastAction(statusFinished)
	for range maxAttempts + 1 {
		env.expectTick(retryInterval, "")
	}
	env.Order("cancel halt")
	env.expectTick(tickPeriod, "stopPause")
	env.reportState(nil)
	env.expectTick(retryInterval, "stopPause") // the first was lost
	env.reportLastAction(statusFinished)
	env.acceptOrder(2)
	env.expectTick(tickPeriod, "c d")
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause")
}

func TestOnlyBridlesOwnPauseIsEnded(t *testing.T) {
	env := newFixture(t)
	env.startDriving()
	env.reportState(jsonObject{"paused": true})
	env.expectTick(retryInterval, "")
	env.adapter.InvalidateState()
	env.expectTick(retryInterval, "startPause stateRequest")
	env.reportState(nil)
	env.expectTick(retryInterval, "")
	env.reportState(jsonObject{"paused": false})
	env.acceptOrder(2)
	env.expectTick(tickPeriod, "c d")
}

func TestPauseOwnershipSurvivesARestart(t *testing.T) {
	directory := t.TempDir()
	restartAdapter := func(paused any) *fixture {
		env := newDisconnectedFixture(t, ringTable, directory)
		env.expectTick(tickPeriod, "stateRequest")
		env.reportState(jsonObject{"paused": paused})
		return env
	}
	restartAdapter(true).expectTick(tickPeriod, "")
	env := restartAdapter(false)
	env.startDriving()
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause")
	restartAdapter(nil).expectTick(tickPeriod, "stopPause")
	env = restartAdapter(true)
	env.expectTick(tickPeriod, "stopPause")
	env.reportState(jsonObject{"paused": false})
	restartAdapter(true).expectTick(tickPeriod, "")
}

func TestARejectionThatDoesNotNameTheOrderFailsTheGoal(t *testing.T) {
	for _, errorType := range rejectionErrorTypes {
		env := newFixture(t)
		env.expectTick(tickPeriod, firstOrder)
		env.reportState(jsonObject{"errors": []vehicleError{{ErrorType: errorType, ErrorLevel: "WARNING", ErrorReferences: []errorReference{{"nodeId", "d"}}}}})
		env.expectTick(tickPeriod, "failed DELIVER")
		// The error stays listed, so it rejects the next order only after every attempt.
		for range maxAttempts {
			env.expectTick(retryInterval, firstOrder)
			env.reportState(nil)
		}
		env.expectTick(tickPeriod, "failed DELIVER")
	}
}

func TestARejectedUpdateFailsTheGoalAndUnrelatedErrorsDoNot(t *testing.T) {
	env := newFixture(t)
	env.expectTick(tickPeriod, firstOrder)
	env.reportState(jsonObject{"errors": []vehicleError{
		{ErrorType: "maintenanceDue"},
		{ErrorType: "orderError", ErrorReferences: []errorReference{{"orderId", "another"}}},
		{ErrorType: "validationError", ErrorReferences: []errorReference{{"topic", instantActionsTopic}}},
	}})
	env.expectTick(tickPeriod, "")
	env.acceptOrder(2)
	env.expectTick(tickPeriod, "c d")
	env.reportState(jsonObject{"errors": []vehicleError{{ErrorType: "orderUpdateError"}}})
	env.expectTick(tickPeriod, "failed DELIVER cancelOrder")
}

func TestNothingIsSentOutsideTheAutomaticModes(t *testing.T) {
	for _, mode := range []string{"MANUAL", "SERVICE", "TEACHIN"} {
		env := newDisconnectedFixture(t, pollingTable, t.TempDir())
		env.reportState(jsonObject{"operatingMode": mode, "driving": true})
		env.Order("halt")
		env.expectTick(2*retryInterval, "")
		env.adapter.InvalidateState()
		env.expectTick(2*retryInterval, "")
		env.reportState(jsonObject{"operatingMode": "AUTOMATIC"})
		env.expectTick(tickPeriod, "startPause")
	}
}

func TestAVersion20VehicleIsSentEveryFieldName(t *testing.T) {
	env := newFixture(t)
	env.reportState(jsonObject{"version": "2.0.0"})
	env.startDriving()
	env.Order("halt")
	env.expectTick(tickPeriod, "startPause")
	for _, name := range []string{"actions", "instantActions", "actionType", "actionName", "allowedDeviationXY", "allowedDeviationXy"} {
		if !strings.Contains(fmt.Sprint(env.sentMessages), `"`+name+`":`) {
			t.Errorf("no message has the field %s", name)
		}
	}
}

func TestAVersion3VehicleIsRefusedByItsVersion(t *testing.T) {
	_, dialect, _ := loadDialect(tugPolicy, ringTable)
	for _, topic := range []mqtt.Topic{"uagv/v2/m/{robot}/state", "uagv/v3/m/{robot}/state", "vda5050/v3/m/{robot}/state"} {
		index := slices.IndexFunc(dialect.ListSources(), func(source mqtt.Source) bool { return source.Topic == topic })
		env := newDisconnectedFixture(t, ringTable, t.TempDir())
		err := env.adapter.ApplyMessage(index, []byte(`{"version":"3.0.0","powerSupply":{}}`), env.now)
		if index < 0 || !strings.Contains(fmt.Sprint(err), "supports only VDA 5050 2.x") {
			t.Errorf("%s: source %d gives %v", topic, index, err)
		}
	}
}

func TestQueuedStatesAreLateAndAClockStepIsAccepted(t *testing.T) {
	env := newFixture(t)
	for i, step := range []struct {
		elapsed, clockOffset time.Duration
		isLate               bool
	}{
		{0, time.Hour, false},
		{time.Minute, time.Hour + 50*time.Second, true}, {0, time.Hour + 20*time.Second, true}, {0, time.Hour, false},
		{time.Second, 2 * time.Hour, true}, {time.Second, 2 * time.Hour, false}, {time.Second, 0, false},
	} {
		env.now = env.now.Add(step.elapsed)
		err := env.tryReportState(jsonObject{"timestamp": env.now.Add(-step.clockOffset).Format(time.RFC3339)})
		if errors.Is(err, mqtt.ErrLate) != step.isLate {
			t.Fatalf("step %d gives %v", i, err)
		}
	}
}

func TestADrivingVehicleWithoutAPositionIsNotAtItsLastNode(t *testing.T) {
	env := newFixture(t)
	for isDriving, expected := range map[bool]string{false: "[0 1 1 99]", true: "[0 0 1 99]"} {
		env.reportState(jsonObject{"agvPosition": nil, "lastNodeId": "a", "driving": isDriving})
		if actual := fmt.Sprint(runtime.Must(env.Tick()).Report()); actual != expected {
			t.Errorf("with driving %t, the report is %s, expected %s", isDriving, actual, expected)
		}
	}
}
