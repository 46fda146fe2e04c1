package mqtt

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

var stateHashSeed = maphash.MakeSeed()

const (
	// stateInterval is the shortest interval between two messages with one robot's state.
	stateInterval = 50 * time.Millisecond
	// fallbackCheckInterval is how often the cause of a lasting fallback is determined again. The
	// first check is delayed by the same time, so that readings can arrive on all of a robot's topics.
	fallbackCheckInterval = 2 * time.Second
)

// A Diagnoser is an Adapter that knows why its robot is not executing its goal. Both methods return a sentence, or "".
type Diagnoser interface {
	// GetAlert describes a condition that needs an operator, such as a deadlock.
	GetAlert() string
	// GetWaitReason describes a wait that is expected to end by itself.
	GetWaitReason() string
}

// stateTracker detects the changes of a robot's published state. The agent's lock guards it.
type stateTracker struct {
	decision    runtime.Decision // valid if hasDecision is set
	hasDecision bool
	tickTime    time.Time
	isSilent    bool
	signature   stateSignature
	refusals    []refusals.Refusal // reused between ticks

	fallbackStartTime time.Time // the first fallback tick since the last goal or check
	isCheckDue        bool
	loggedReason      string

	publishedHash uint64
	publishedLink *link
}

// stateSignature holds the inexpensive values on which a robot's state depends.
type stateSignature struct {
	goal, action, silenceReason, alert, waitReason string
	refusalHash                                    uint64
}

// observeDecision marks the robot's state as changed if decision, which was made at now, may have changed it.
func (r *robot) observeDecision(decision runtime.Decision, now time.Time) {
	t := &r.state
	t.decision, t.hasDecision, t.tickTime, t.isSilent = decision, true, now, !r.isReporting.Load()
	t.refusals = decision.AppendRefusals(t.refusals[:0])
	signature := stateSignature{goal: decision.Goal(), action: decision.Command().Action, refusalHash: hashRefusals(t.refusals)}
	if t.isSilent {
		signature.silenceReason = r.silenceReason
	}
	if diagnoser, ok := r.adapter.(Diagnoser); ok {
		signature.alert, signature.waitReason = diagnoser.GetAlert(), diagnoser.GetWaitReason()
	}
	switch {
	case !fleetapi.IsStopped(decision) || t.isSilent:
		t.fallbackStartTime, t.loggedReason = time.Time{}, ""
	case t.fallbackStartTime.IsZero():
		t.fallbackStartTime = now
	case now.Sub(t.fallbackStartTime) > fallbackCheckInterval:
		t.fallbackStartTime, t.isCheckDue = now, true
	}
	if slices.ContainsFunc(decision.Orders(), func(answer orders.Answer) bool { return answer.LapsesAfter > 0 }) {
		t.publishedLink = nil // a renewed order changes only its time left, which hashState ignores
	}
	if signature != t.signature || t.isCheckDue || len(decision.Orders()) > 0 {
		t.signature = signature
		r.isStateChanged.Store(true)
	}
}

// hashRefusals ignores the details, because those that cite a value or an age change on every tick.
func hashRefusals(all []refusals.Refusal) (hash uint64) {
	for _, refusal := range all {
		hash = hash*31 + maphash.Comparable(stateHashSeed, [3]string{string(refusal.Stage), string(refusal.Reason), refusal.Subject})
	}
	return hash
}

// buildState returns the state after the robot's last tick. The caller must hold the agent's lock.
func (r *robot) buildState() fleetapi.RobotState {
	f, t := r.fleet, &r.state
	if !t.hasDecision {
		state := f.newSilentState()
		state.Standing = fleetapi.ConvertStanding(r.Agent.Standing(), f.config.Tick.Duration, state.Time)
		return state
	}
	state := fleetapi.NewRobotState(t.decision, r.Agent.Standing(), f.config.Tick.Duration, t.tickTime)
	state.IsSilent, state.Share, state.Alert = t.isSilent, f.config.Share.String(), t.signature.alert
	if state.Cause == "" && t.signature.waitReason != "" {
		state.Cause, state.Reason = fleetapi.WaitCause, t.signature.waitReason
	}
	return state
}

// newSilentState returns the state of a robot that has not ticked since the process started.
func (f *Fleet) newSilentState() fleetapi.RobotState {
	return fleetapi.RobotState{
		Action: f.policy.Fallback().Action, IsSilent: true, Cause: fleetapi.SilentCause, Reason: noReadingReason,
		Refusals: []refusals.Refusal{}, Standing: []fleetapi.StandingOrder{}, Share: f.config.Share.String(), Time: time.Now().UTC(),
	}
}

// hashState ignores the members that change as time passes.
func hashState(state fleetapi.RobotState) uint64 {
	refusalHash := hashRefusals(state.Refusals)
	state.Time, state.Refusals, state.Standing = time.Time{}, nil, slices.Clone(state.Standing)
	for i, order := range state.Standing {
		state.Standing[i] = fleetapi.StandingOrder{Text: order.Text, Issuer: order.Issuer}
	}
	return refusalHash ^ maphash.Bytes(stateHashSeed, mustMarshal(state))
}

// publishState logs the cause of a lasting fallback, and publishes the robot's state on l unless l has already carried it.
func (r *robot) publishState(l *link) {
	r.lockAgent()
	defer r.unlockAgent()
	t, state := &r.state, r.buildState()
	if t.isCheckDue {
		t.isCheckDue = false
		r.logFallback(state)
	}
	hash := hashState(state)
	switch {
	case hash == t.publishedHash && l == t.publishedLink:
	case l.enqueueRetained(r.fleet.config.getTopic(fleetapi.RobotsTopic).Expand(r.Name), mustMarshal(state)):
		t.publishedHash, t.publishedLink = hash, l
	default:
		r.isStateChanged.Store(true)
	}
}

// logFallback warns of a fault on each call, and logs an intended fallback once.
func (r *robot) logFallback(state fleetapi.RobotState) {
	switch {
	case state.Cause == fleetapi.UnknownCause:
		r.Log.Warn("the robot gets the fallback, and has unknown facts", "cause", state.Reason)
	case state.Cause == fleetapi.InvariantCause:
		r.Log.Warn("the robot gets the fallback, because of an invariant", "cause", state.Reason)
	case state.Reason != "" && state.Reason != r.state.loggedReason:
		r.Log.Info("the robot stands still", "cause", state.Reason)
	}
	r.state.loggedReason = state.Reason
}

// publishStatesPeriodically publishes the robots' states and positions until the fleet stops. No tick waits for an explanation.
func (f *Fleet) publishStatesPeriodically() {
	var lastLink *link
	var positions positionPublisher
	for sleep(f.ctx, stateInterval) {
		l := f.activeLink.Load()
		if l == nil {
			continue
		}
		if l != lastLink {
			f.publishInactiveStates(l)
		}
		robots := f.listRobots()
		publishChangedStates(l, robots, l != lastLink)
		positions.publishIfDue(l, robots)
		lastLink = l
	}
}

// publishChangedStates publishes every state if isNewLink is set, because a broker can lose its retained messages.
func publishChangedStates(l *link, robots []*robot, isNewLink bool) {
	for _, r := range robots {
		if r.isStateChanged.Swap(false) || isNewLink {
			r.publishState(l)
		}
	}
}

// publishInactiveStates replaces the states that an earlier process retained for the robots that have not returned.
func (f *Fleet) publishInactiveStates(l *link) {
	payload := mustMarshal(f.newSilentState())
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, j := range f.inactiveJournals {
		l.enqueueRetained(f.config.getTopic(fleetapi.RobotsTopic).Expand(j.RobotName), payload)
	}
}

// deleteObsoleteStates deletes each retained state that has a name of this share, but no robot. An earlier process
// left it, and clients would treat it as current, because the share is online.
func (f *Fleet) deleteObsoleteStates(l *link) {
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	topic := f.config.getTopic(fleetapi.RobotsTopic)
	onMessage := func(message *paho.Publish) {
		name, matches := topic.matchRobot(message.Topic)
		if !matches || !message.Retain || !f.config.Share.Contains(name) {
			return
		}
		// The mutex puts the deletion before the first state of a robot that joins now.
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if !f.isKnownRobotLocked(name) {
			l.enqueueRetained(message.Topic, nil)
		}
	}
	if err := f.readRetainedMessages(ctx, topic.Expand("+"), onMessage, func() {}); err != nil && ctx.Err() == nil {
		f.log.Warn("the retained states of removed robots could not be read", "error", err)
	}
}
