package mqtt

import (
	"slices"
	"sync"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// broadcastCache validates the readings on the topics without {robot}, once for the whole fleet.
// Its agent keeps their held facts, for the robots that report later.
type broadcastCache struct {
	mutex    sync.Mutex
	agent    *runtime.Agent
	adapter  Adapter
	trackers []mapping.FreshnessTracker // one for each source
	link     *link                      // on which the agent's facts arrived
}

// broadcastResult is the result of validating a reading that is for every robot.
type broadcastResult struct {
	err       error
	timestamp time.Time
}

// newBroadcastCache returns nil if every source has {robot} in its topic.
func (f *Fleet) newBroadcastCache() *broadcastCache {
	if !slices.ContainsFunc(f.sources, func(source Source) bool { return source.isBroadcast() }) {
		return nil
	}
	agent := f.policy.NewAgent()
	adapter := f.dialect.NewAdapter(RobotContext{Name: fleetapi.All, Agent: agent, Share: f.config.Share, Log: f.log})
	return &broadcastCache{agent: agent, adapter: adapter, trackers: make([]mapping.FreshnessTracker, len(f.sources))}
}

// restoreBroadcastTimestamps makes the cache reject the readings that are older than the state in j.
func (f *Fleet) restoreBroadcastTimestamps(j *journal) {
	for i, source := range f.sources {
		if timestamp := f.findValidTimestamp(j, source.Topic); source.isBroadcast() && timestamp.After(f.broadcasts.trackers[i].Timestamp) {
			f.broadcasts.trackers[i].Timestamp = timestamp
		}
	}
}

// broadcastReading validates message, and queues it for each robot that is reporting.
func (f *Fleet) broadcastReading(message readingMessage) {
	c, source := f.broadcasts, &f.sources[message.sourceIndex]
	// The mutex is held until message is queued, so a robot that starts to report either receives it or copies its facts.
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.link != message.link {
		c.link = message.link
		wire.InvalidateFacts(c.agent, nil, facts.NotGiven)
	}
	tracker := &c.trackers[message.sourceIndex]
	payload, err := f.acceptReading(message, source, tracker, false)
	if err == nil {
		err = c.adapter.ApplyMessage(message.sourceIndex, payload, message.arrivalTime)
	}
	f.reportReading(err, source, "", f.log)
	if cause, isInvalidating := mapping.ClassifyRejection(err); isInvalidating {
		wire.InvalidateFacts(c.agent, source.FactNames, cause)
	}
	_, _ = c.agent.Tick() // consumes the events; only an actuator or a recorder can cause an error
	message.payload, message.broadcast = payload, &broadcastResult{err, tracker.Timestamp}
	for _, r := range f.listRobots() {
		if r.isReporting.Load() {
			r.enqueueReading(message)
		}
	}
}

// applyBroadcast gives the robot a reading that broadcastReading has validated. The caller must hold the agent's lock.
func (r *robot) applyBroadcast(message readingMessage) error {
	if err := message.broadcast.err; err != nil {
		return err
	}
	if r.fleet.isLate(message) {
		return ErrLate
	}
	r.trackers[message.sourceIndex].Timestamp = message.broadcast.timestamp
	return r.adapter.ApplyMessage(message.sourceIndex, message.payload, message.arrivalTime)
}

// copyBroadcastFacts sets each held fact that the robot lacks to the cache's value, if that arrived on l.
func (r *robot) copyBroadcastFacts(l *link) {
	c := r.fleet.broadcasts
	if c == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	cached, own := c.agent.Readings().Values(), r.Agent.Readings().Values()
	for _, fact := range r.fleet.policy.Program().Facts {
		if c.link == l && fact.Held && core.Known(cached[fact.Slot]) && !core.Known(own[fact.Slot]) {
			copy(own[fact.Slot:], fact.Live(cached))
		}
	}
}
