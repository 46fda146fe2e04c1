package mqtt

import (
	"fmt"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

const (
	inboxSize = 64
	// idleTimeout is how long a silent robot is sent the fallback. Its ticks and its recording then stop until its next message.
	idleTimeout = time.Minute
	// commandLifetimeTicks is the number of ticks after which a command expires.
	commandLifetimeTicks = 3
	noReadingReason      = "the robot has sent no reading yet"
)

// robot is one agent with its own tick timer. Only the goroutine of run accesses its fields, unless they are atomic or a comment says otherwise.
type robot struct {
	RobotContext
	fleet       *Fleet
	memoryGroup *memoryGroup
	adapter     Adapter
	recorder    recorder
	groups      []string // immutable

	// mutex guards Agent, adapter, journal, state and trackers, which other goroutines also use. It is held from a tick until its commands are queued.
	mutex    sync.Mutex
	journal  journal
	lastSave savePoint
	state    stateTracker

	inbox          chan readingMessage
	wakeSignal     chan struct{}
	hasOverflowed  atomic.Bool
	isReporting    atomic.Bool
	isStateChanged atomic.Bool
	// hasUnsavedOrders is set if the saved journal may lack a pending group order.
	hasUnsavedOrders   atomic.Bool
	hasLapses          atomic.Bool // in the journal
	hasTimedOrder      atomic.Bool
	hasTimedPermission bool // as of the last tick
	// tickDueTime is the time at which the timer was due to cause the next tick, or at which the robot was added.
	tickDueTime time.Time
	// needsBroadcastFacts is set if facts have become unknown since the last call of copyBroadcastFacts.
	needsBroadcastFacts bool

	trackers          []mapping.FreshnessTracker // one for each source
	pulses            wire.PulseTracker
	lastSequence      string
	lastReadingLink   *link
	lastReadingTime   time.Time
	oldestPendingTime time.Time // the arrival of the oldest reading since the last tick
	idleStartTime     time.Time // the last wake signal or loss of contact
	silenceReason     string    // why isReporting is false
	abstainReason     string    // if not empty, why the next tick takes the fallback
	commandExpiryTime time.Time
}

func (f *Fleet) newRobot(agent *runtime.Agent, j journal, group *memoryGroup) *robot {
	name := j.RobotName
	robotContext := RobotContext{
		Name: name, Agent: agent, Share: f.config.Share, Log: f.log.With("robot", name),
		StatePathPrefix: filepath.Join(f.getOrdersDirectory(), escapeFileName(name)),
	}
	trackers := make([]mapping.FreshnessTracker, len(f.sources))
	for i, source := range f.sources {
		trackers[i].Timestamp = f.findValidTimestamp(&j, source.Topic)
	}
	return &robot{
		RobotContext: robotContext, fleet: f, adapter: f.dialect.NewAdapter(robotContext), journal: j, memoryGroup: group,
		recorder: recorder{
			config: f.config.Recordings, directory: filepath.Join(f.config.Recordings.Directory, escapeFileName(name)),
			robotName: name, agent: agent, onError: f.cancel,
		},
		inbox: make(chan readingMessage, inboxSize), wakeSignal: make(chan struct{}, 1),
		trackers: trackers, pulses: wire.NewPulseTracker(agent), silenceReason: noReadingReason, groups: j.Groups, needsBroadcastFacts: true, tickDueTime: time.Now(),
	}
}

// findValidTimestamp returns the timestamp of topic in j, or the zero time.
// It ignores one in the future, which means that the clock was set back, and would reject every reading.
func (f *Fleet) findValidTimestamp(j *journal, topic Topic) time.Time {
	if timestamp := j.findTimestamp(topic); time.Until(timestamp) < f.config.Silence.Duration {
		return timestamp
	}
	return time.Time{}
}

func (r *robot) lockAgent() {
	r.mutex.Lock()
	r.memoryGroup.agentMutex.RLock()
}

func (r *robot) unlockAgent() {
	r.memoryGroup.agentMutex.RUnlock()
	r.mutex.Unlock()
}

// run is the robot's goroutine. It returns when the fleet stops.
func (r *robot) run() {
	defer func() {
		// The other robots must still get the fallback, because a vehicle may ignore the last will.
		if cause := recover(); cause != nil {
			r.fleet.cancel(fmt.Errorf("a bug in Bridle, with the robot %s: %v\n%s", r.Name, cause, debug.Stack()))
		}
	}()
	if err := r.memoryGroup.loadMemory(r); err != nil {
		r.fleet.cancel(err)
		return
	}
	for {
		select {
		case <-r.fleet.ctx.Done():
			return
		case <-r.wakeSignal:
			r.runTickLoop(false)
		case message := <-r.inbox:
			r.runTickLoop(r.handleReading(message))
		}
	}
}

// runTickLoop ticks until the robot has been silent for idleTimeout and has no timed order, or until the fleet stops. If isTriggered is set, the first tick is immediate.
func (r *robot) runTickLoop(isTriggered bool) {
	f, period := r.fleet, r.fleet.config.Tick.Duration
	f.metrics.activeRobots.Inc()
	defer f.metrics.activeRobots.Dec()
	r.startRecording()
	defer r.finishRecording()
	// An offset of half a period puts ticks midway between the readings of a robot that reports at the tick rate.
	nextTickTime := time.Now().Add(period / 2)
	timer := time.NewTimer(period / 2)
	defer timer.Stop()
	r.idleStartTime = time.Now()
	for r.isReporting.Load() || r.hasTimedOrder.Load() || time.Since(r.idleStartTime) < idleTimeout {
		isTriggered = isTriggered || r.waitForTick(timer.C)
		if f.ctx.Err() != nil {
			r.abstainReason = "the server is stopping"
			r.runTick(true)
			return
		}
		r.handleOverflow()
		r.runTick(false)
		if isTriggered {
			nextTickTime, isTriggered = time.Now().Add(period*3/2), false
		} else {
			missedCount := time.Since(nextTickTime) / period // missed ticks are skipped
			f.metrics.missedTicks.Add(float64(missedCount))
			nextTickTime = nextTickTime.Add((missedCount + 1) * period)
		}
		r.tickDueTime = nextTickTime
		timer.Reset(time.Until(nextTickTime))
	}
}

func (r *robot) startRecording() {
	r.fleet.recordingStartMutex.Lock()
	defer r.fleet.recordingStartMutex.Unlock()
	r.lockAgent()
	defer r.unlockAgent()
	r.recorder.startRecording()
}

func (r *robot) finishRecording() {
	r.lockAgent()
	defer r.unlockAgent()
	r.recorder.finishRecording()
}

// waitForTick handles readings until a tick is due. It reports whether a reading triggered the tick, rather than timer.
func (r *robot) waitForTick(timer <-chan time.Time) (isTriggered bool) {
	for !isTriggered {
		select {
		case message := <-r.inbox:
			isTriggered = r.handleReading(message)
		case <-timer:
			for count := len(r.inbox); count > 0 && !isTriggered; count-- {
				isTriggered = r.handleReading(<-r.inbox)
			}
			return isTriggered
		case <-r.wakeSignal:
			r.idleStartTime = time.Now()
		case <-r.fleet.ctx.Done():
			return false
		}
	}
	return true
}

// runTick ticks the agent and sends its decision. isFinal is set for the last tick before shutdown.
func (r *robot) runTick(isFinal bool) {
	r.lockAgent()
	defer r.unlockAgent()
	r.memoryGroup.isDirty.Store(true)
	f, now := r.fleet, time.Now()
	r.checkSilence(now)
	switch {
	case r.abstainReason != "":
		r.Agent.Abstain(r.abstainReason)
	case !r.isReporting.Load():
		r.Agent.Abstain(r.silenceReason)
	}
	r.abstainReason = ""
	r.accountForMissedTicks(now)
	r.pulses.MaskOverwrittenFacts()
	r.Agent.SetTime(now.Truncate(time.Millisecond)) // whole milliseconds take one byte of a recording
	decision, err := r.Agent.Tick()
	if err != nil {
		f.cancel(err)
	}
	r.pulses.FinishTick(decision)
	if len(decision.Orders()) > 0 {
		r.updateTimedFlags()
	}
	if err := r.saveStateIfDue(decision, now, isFinal); err != nil {
		f.cancel(err)
		if !isFinal {
			return // the decision depends on unsaved state, and the final tick sends the fallback
		}
	}
	r.commandExpiryTime = now.Add(commandLifetimeTicks * f.config.Tick.Duration)
	if isFinal {
		// All robots stop at once, which can delay the outbox, and a late fallback is safe.
		r.commandExpiryTime = r.commandExpiryTime.Add(handshakeTimeout)
	}
	r.adapter.SendCommands(TickResult{Decision: decision, Time: now, ExpiryTime: r.commandExpiryTime, Sequence: r.lastSequence, IsFinal: isFinal, Publish: r.publishCommand})
	f.metrics.ticks.Inc()
	if decision.Goal() == "" {
		f.metrics.fallbacks.Inc()
	}
	r.observeDecision(decision, now)
	if !r.oldestPendingTime.IsZero() {
		f.metrics.latency.Observe(time.Since(r.oldestPendingTime).Seconds())
		r.oldestPendingTime = time.Time{}
	}
	r.recorder.rotateIfFull()
}

// publishCommand drops the command if there is no active link, or if the tick used readings from an earlier link.
func (r *robot) publishCommand(topic string, payload []byte) {
	l := r.fleet.activeLink.Load()
	if l == nil || l != r.lastReadingLink && r.isReporting.Load() || !l.enqueueCommand(command{topic: topic, payload: payload, expiryTime: r.commandExpiryTime}) {
		r.fleet.metrics.droppedCommands.Inc()
	}
}
