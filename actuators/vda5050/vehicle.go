package vda5050

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/wire"
)

// maxAttempts is how often a pause or an order is sent before the vehicle is assumed to reject it.
const maxAttempts = 3

// vehicle is the adapter for one vehicle. On each tick it compares the decision with the latest state, and sends
// the message that reconciles them. A lost message is therefore rebuilt from the current state, never replayed.
type vehicle struct {
	*dialect
	mqtt.RobotContext
	feeder          *wire.Feeder
	mapper          *mapping.Mapper // nil until the first state
	protocolVersion string
	headerIDs       map[string]uint32 // keyed by the last topic level

	state          *state // nil while the vehicle's state is unknown
	lastKnownState *state // nil until the first state arrives
	stateTime      time.Time
	firstTickTime  time.Time
	delayDetector  delayDetector
	poller         poller
	pause          pauseTracker
	job            *job
	reservations   reservationTracker
	trafficStatus  trafficStatus
	instantActions []*instantAction

	// step is the last message that was sent to change the vehicle's state.
	step struct {
		name         string
		sendTime     time.Time
		attemptCount int
	}
	// lastMotionRequestTime is when the last step other than a pause was sent.
	lastMotionRequestTime time.Time
	// lastFailureTime delays the next job, so that a vehicle is not sent a rejected order on every tick.
	lastFailureTime time.Time
}

func (v *vehicle) ApplyMessage(sourceIndex int, payload []byte, now time.Time) error {
	switch {
	case sourceIndex == stateSource:
		return v.applyState(payload, now)
	case sourceIndex == connectionSource:
		var notification struct{ ConnectionState string }
		if err := json.Unmarshal(payload, &notification); err != nil || notification.ConnectionState == "ONLINE" {
			return err
		}
		return mqtt.ErrOffline
	case v.state == nil:
		return errors.New("the vehicle publishes on a VDA 5050 3.x topic, " + supportedVersionsHint)
	}
	return nil // the vehicle also publishes 2.x states
}

func (v *vehicle) applyState(payload []byte, now time.Time) error {
	s, err := parseState(payload, v.Name)
	if err != nil {
		return err
	}
	if v.delayDetector.isDelayed(s.Timestamp, now) {
		return mqtt.ErrLate
	}
	previous := v.state
	wasPaused := previous != nil && v.isPaused()
	v.state, v.lastKnownState, v.stateTime, v.protocolVersion = s, s, now, s.Version
	v.poller.pendingID = ""
	v.updateReservation()
	v.updatePause(now)
	if previous == nil || wasPaused != v.isPaused() {
		v.step.name = ""
	}
	if err := v.setFacts(payload); err != nil {
		return err
	}
	v.updateJob(now)
	v.updateInstantActions(now)
	return nil
}

func (v *vehicle) InvalidateState() {
	if v.state != nil {
		v.state, v.stateTime, v.step.name = nil, time.Time{}, ""
	}
}

func (v *vehicle) SendCommands(tick mqtt.TickResult) {
	if v.firstTickTime.IsZero() {
		v.firstTickTime = tick.Time
	}
	defer v.updateTrafficStatus(tick.Time)
	if command := tick.Command(); v.job != nil && v.job.commandKey == getCommandKey(command) {
		v.job.activation = command.Activation
	}
	// The standard forbids all orders and actions in these modes. The vehicle publishes a state when its mode changes.
	if s := v.lastKnownState; s != nil && !s.isAutomatic() {
		v.Log.Warn("the vehicle is not in an automatic mode, so it is sent nothing", "mode", s.OperatingMode)
		v.instantActions = nil
		return
	}
	var instantCommands []actuators.Command
	switch command := tick.Command(); {
	case v.state == nil || v.isPauseCommand(command):
		v.ensurePaused(tick)
	case !v.prepareForCommand(tick, command):
		v.trafficStatus.isRouting = !v.needsResume()
	case command.Has(toParam):
		v.trafficStatus.isRouting = true
		v.advanceJob(tick, command)
	default:
		instantCommands = append(instantCommands, command)
	}
	if v.state != nil {
		for command := range tick.Alongside() {
			instantCommands = append(instantCommands, command)
		}
	}
	v.startInstantActions(tick, instantCommands)
	v.pollIfDue(tick)
	v.probeUnconfirmedOrder(tick)
}

func (d *dialect) isPauseCommand(command actuators.Command) bool {
	return d.Actions[command.Action].Type == startPause || command.Has(toParam) && command.Has(speedParam) && command.Float(speedParam) <= 0
}

// beginStep records an attempt at the step stepName, and reports whether to send it now.
// It is false within the retry interval of the last attempt, or if the step needs a newer state.
func (v *vehicle) beginStep(tick mqtt.TickResult, stepName string) bool {
	switch {
	case stepName != startPause && !v.requireRecentState(tick):
		return false
	case v.step.name != stepName:
		v.step.attemptCount = 0
	case tick.Time.Sub(v.step.sendTime) < v.RetryInterval.Duration && !tick.IsFinal:
		return false
	}
	v.step.name, v.step.sendTime = stepName, tick.Time
	v.step.attemptCount++
	if stepName != startPause {
		v.lastMotionRequestTime = tick.Time
	}
	return true
}

// sendStep sends the standard action actionType if beginStep allows it.
func (v *vehicle) sendStep(tick mqtt.TickResult, actionType string) {
	if v.beginStep(tick, actionType) {
		v.sendStandardAction(tick, actionType, newInstantActionID())
	}
}

// prepareForCommand cancels an obsolete order and ends a pause, and reports whether command can start.
// The cancellation comes first, so that the vehicle does not resume the obsolete order.
func (v *vehicle) prepareForCommand(tick mqtt.TickResult, command actuators.Command) bool {
	switch {
	case v.job != nil && !v.job.isAccepted && tick.Time.Sub(v.job.sendTime) < v.RetryInterval.Duration:
	case v.state.isBusy() && !v.canKeepJob(command):
		v.job = nil
		v.sendStep(tick, cancelOrder)
	case v.needsResume():
		v.resumeOwnPause(tick)
	default:
		return true
	}
	return false
}

// reportOutcome gives the agent the outcome of an activation of goal: done if failure is nil, and otherwise failed.
func (v *vehicle) reportOutcome(goal string, activation int64, failure error) {
	if failure == nil {
		v.Agent.OutcomeOf(activation, "done "+goal)
		return
	}
	v.Agent.OutcomeOf(activation, "failed "+goal)
	v.Log.Warn("the action of "+goal+" failed", "error", failure)
}
