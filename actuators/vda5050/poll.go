package vda5050

import (
	"cmp"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
)

// A vehicle lists each instant action in its state until its next order. These limits keep that list, and so the message, small.
const (
	// pollBudget is the count at which a stationary vehicle is no longer polled, and a moving one gets a new order.
	pollBudget = 500
	// pollIDReuseThreshold is the count at which polls reuse one ID. Only a vehicle that keeps the list across orders reaches it.
	pollIDReuseThreshold = 2 * pollBudget
	// maxInstantActionStates is the count at which the policy's instant actions fail.
	maxInstantActionStates = 2000
)

// unpolledSilenceTimeout exceeds the 30 s within which the standard requires a state without any request.
const unpolledSilenceTimeout = 35 * time.Second

// poller holds the state of the stateRequest actions.
type poller struct {
	lastTime time.Time
	lastID   string
	// pendingID is the ID of an unanswered request, which a retry reuses.
	pendingID string
	// isStateRequired is set when a command waits for a recent state.
	isStateRequired bool
}

// isPollingSuspended reports whether the vehicle is stationary and has used up pollBudget.
func (v *vehicle) isPollingSuspended() bool {
	s := v.state
	return s != nil && s.instantActionCount >= pollBudget && !s.Driving && (v.isPaused() || len(s.NodeStates) == 0)
}

func (v *vehicle) GetMinSilenceTimeout() time.Duration {
	if v.isPollingSuspended() && !v.lastMotionRequestTime.After(v.stateTime) {
		return unpolledSilenceTimeout
	}
	return 0
}

// requireRecentState reports whether the state is recent enough to start work. If it is not, the vehicle is polled.
func (v *vehicle) requireRecentState(tick mqtt.TickResult) bool {
	isStale := v.isPollingSuspended() && tick.Time.Sub(v.stateTime) > v.PollInterval.Duration
	v.poller.isStateRequired = v.poller.isStateRequired || isStale
	return !isStale
}

// pollIfDue sends a stateRequest if neither a state nor a request is more recent than the poll interval.
func (v *vehicle) pollIfDue(tick mqtt.TickResult) {
	p, interval := &v.poller, v.PollInterval.Duration
	isNeeded := p.isStateRequired || !v.isPollingSuspended()
	p.isStateRequired = false
	if !isNeeded || tick.IsFinal || tick.Time.Sub(v.stateTime) < interval || tick.Time.Sub(p.lastTime) < interval {
		return
	}
	if s := v.lastKnownState; s != nil && s.instantActionCount >= pollIDReuseThreshold {
		p.pendingID = p.lastID
	}
	p.pendingID = cmp.Or(p.pendingID, newInstantActionID())
	p.lastID, p.lastTime = p.pendingID, tick.Time
	v.sendStandardAction(tick, stateRequest, p.pendingID)
}
