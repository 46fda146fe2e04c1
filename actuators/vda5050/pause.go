package vda5050

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
)

// pauseMarkerExtension names the empty file that stores pauseTracker.isOwned across a restart.
const pauseMarkerExtension = ".paused"

// pauseTracker records Bridle's own pause requests. Bridle ends only a pause that it requested.
type pauseTracker struct {
	// isOwned is set from a startPause until the vehicle is known to have resumed.
	isOwned bool
	// isConfirmed is set when a startPause has finished. It substitutes for the optional field "paused".
	isConfirmed bool
	// requestType is the type of the last request, and requestIDs holds the IDs of its recent attempts.
	requestType string
	requestIDs  []string
	requestTime time.Time
}

func (v *vehicle) loadPauseMarker() {
	_, err := os.Stat(v.StatePathPrefix + pauseMarkerExtension)
	v.pause.isOwned = err == nil
}

func (v *vehicle) setPauseOwned(isOwned bool) {
	if v.pause.isOwned == isOwned {
		return
	}
	v.pause.isOwned = isOwned
	path := v.StatePathPrefix + pauseMarkerExtension
	var err error
	if isOwned {
		err = os.WriteFile(path, nil, 0o666)
	} else {
		err = os.Remove(path)
	}
	if err != nil && (isOwned || !errors.Is(err, fs.ErrNotExist)) {
		v.Log.Warn("the pause marker could not be updated", "error", err)
	}
}

// isPaused reports whether the vehicle is known to be paused. v.state must not be nil.
func (v *vehicle) isPaused() bool {
	if v.state.Paused != nil {
		return *v.state.Paused
	}
	return v.pause.isConfirmed && !v.state.Driving
}

// needsResume reports whether the vehicle is paused or, if it omits "paused", may be.
func (v *vehicle) needsResume() bool {
	return v.isPaused() || v.state.Paused == nil && v.pause.isOwned
}

// updatePause applies the current state to the pause tracker.
func (v *vehicle) updatePause(now time.Time) {
	s, pause := v.state, &v.pause
	hasFinished := slices.ContainsFunc(pause.requestIDs, func(id string) bool { return s.getActionStatus(id) == statusFinished })
	hasFailed := slices.ContainsFunc(pause.requestIDs, func(id string) bool {
		return s.getActionStatus(id) == statusFailed || s.findError("actionId", id) != nil
	})
	isRunning := slices.ContainsFunc(pause.requestIDs, func(id string) bool { return isActiveStatus(s.getActionStatus(id)) })
	switch {
	case s.Paused != nil:
		isPausePending := pause.requestType == startPause && (isRunning || now.Sub(pause.requestTime) <= maxAttempts*v.RetryInterval.Duration)
		if !*s.Paused && !isPausePending {
			v.setPauseOwned(false)
		}
	case pause.requestType == startPause:
		pause.isConfirmed = pause.isConfirmed || hasFinished
	case pause.requestType == stopPause && (hasFinished || hasFailed || s.Driving):
		// A vehicle that is not paused may reject stopPause.
		v.setPauseOwned(false)
		v.step.name, pause.requestType, pause.requestIDs = "", "", nil
	}
}

// ensurePaused sends startPause unless the vehicle is known to be stationary with no motion pending. The vehicle keeps its order.
func (v *vehicle) ensurePaused(tick mqtt.TickResult) {
	s := v.state
	// The first state shows whether another party has paused the vehicle, so it gets one retry interval to arrive.
	if v.lastKnownState == nil && !tick.IsFinal && tick.Time.Sub(v.firstTickTime) < v.RetryInterval.Duration {
		return
	}
	if s != nil {
		isStateConclusive := tick.Time.Sub(v.lastMotionRequestTime) >= v.RetryInterval.Duration || v.step.name == startPause || v.step.name == "" && v.isPaused()
		if isStateConclusive && (v.isPaused() || !s.Driving && !s.isBusy()) {
			return
		}
	}
	if !v.beginStep(tick, startPause) {
		return
	}
	if last := v.lastKnownState; last == nil || last.Paused == nil || !*last.Paused {
		v.setPauseOwned(true)
	}
	v.sendPauseRequest(tick, startPause)
	if s != nil && s.isBusy() && v.step.attemptCount > maxAttempts {
		v.Log.Warn("the vehicle does not pause, so its order is cancelled")
		v.job = nil
		v.sendStandardAction(tick, cancelOrder, newInstantActionID())
	}
}

// resumeOwnPause sends stopPause, unless another party paused the vehicle.
func (v *vehicle) resumeOwnPause(tick mqtt.TickResult) {
	if !v.pause.isOwned {
		v.Log.Warn("Bridle did not pause the vehicle, so it waits until the pause is ended on the vehicle or with stopPause")
	} else if v.beginStep(tick, stopPause) {
		v.pause.isConfirmed = false
		v.sendPauseRequest(tick, stopPause)
	}
}

// sendPauseRequest sends startPause or stopPause. While the state is unknown, a retry keeps its ID, so it adds no action state.
func (v *vehicle) sendPauseRequest(tick mqtt.TickResult, requestType string) {
	pause := &v.pause
	if pause.requestType != requestType {
		pause.requestIDs = nil
	}
	if v.state != nil || v.step.attemptCount == 1 || len(pause.requestIDs) == 0 {
		pause.requestIDs = append(pause.requestIDs[max(len(pause.requestIDs)-maxAttempts, 0):], newInstantActionID())
	}
	pause.requestType, pause.requestTime = requestType, tick.Time
	v.sendStandardAction(tick, requestType, pause.requestIDs[len(pause.requestIDs)-1])
}
