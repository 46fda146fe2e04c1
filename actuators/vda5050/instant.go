package vda5050

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/actuators/mqtt"
)

var errActionFailed = errors.New("the vehicle reports that its action failed")

// instantAction is a command that was sent as an instant action. It is never resent, because it may not be idempotent.
type instantAction struct {
	commandKey, goal, id string
	activation           int64
	updateTime           time.Time // when it was sent, or when it ended
	wasListed, hasEnded  bool
}

// startInstantActions sends each of commands that is not running, and stops tracking all other actions.
func (v *vehicle) startInstantActions(tick mqtt.TickResult, commands []actuators.Command) {
	var tracked []*instantAction
	for _, command := range commands {
		key := getCommandKey(command)
		index := slices.IndexFunc(v.instantActions, func(a *instantAction) bool {
			return a.commandKey == key && (!a.hasEnded || tick.Time.Sub(a.updateTime) < v.RetryInterval.Duration)
		})
		if index >= 0 {
			v.instantActions[index].activation = command.Activation
			tracked = append(tracked, v.instantActions[index])
			continue
		}
		if !v.requireRecentState(tick) {
			continue
		}
		started := &instantAction{commandKey: key, goal: command.Goal, activation: command.Activation, id: newInstantActionID(), updateTime: tick.Time}
		tracked = append(tracked, started)
		if count := v.state.instantActionCount; count >= maxInstantActionStates {
			started.hasEnded = true
			v.reportOutcome(command.Goal, command.Activation, fmt.Errorf("the vehicle's state already lists %d instant actions", count))
		} else {
			v.sendInstantAction(tick, v.buildAction(command, started.id, blockingNone))
		}
	}
	v.instantActions = tracked
}

// updateInstantActions reports the outcome of each action that has ended in the current state.
func (v *vehicle) updateInstantActions(now time.Time) {
	for _, a := range v.instantActions {
		status, failure := v.state.getActionStatus(a.id), v.state.findError("actionId", a.id)
		a.wasListed = a.wasListed || status != ""
		switch {
		case a.hasEnded:
			continue
		case status == statusFinished:
			failure = nil
		case failure != nil:
		case status == statusFailed:
			failure = errActionFailed
		case status == "" && (a.wasListed || now.Sub(a.updateTime) > maxAttempts*v.RetryInterval.Duration):
			failure = errors.New("the vehicle's state does not list the action")
		default:
			continue
		}
		a.hasEnded, a.updateTime = true, now
		v.reportOutcome(a.goal, a.activation, failure)
	}
}
