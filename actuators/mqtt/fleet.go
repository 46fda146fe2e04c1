// Package mqtt runs a fleet's agents on a real-time clock, behind an MQTT 5 broker. See docs/mqtt.md.
package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// MaxPayloadSize is the size limit of a reading or an order, in bytes.
const MaxPayloadSize = 1 << 20

const (
	minReconnectDelay = 100 * time.Millisecond
	maxReconnectDelay = 2 * time.Second
)

// Fleet is the set of robots that one process serves.
type Fleet struct {
	config   Config
	policy   *runtime.Policy
	dialect  Dialect
	sources  []Source
	endpoint *endpoint
	log      *slog.Logger
	metrics  *metrics

	processID          string
	startTime          time.Time
	epoch              atomic.Int64 // see status.Epoch
	hasClaimedLayout   bool         // used only by the goroutine of maintainLink
	statusPrefix       string
	activeLink         atomic.Pointer[link] // nil while commands cannot be sent
	orderQueue         chan orderMessage
	queryTopic         Topic
	queryQueue         chan queryMessage
	positionFacts      []*core.Fact    // x and y, or nil
	broadcasts         *broadcastCache // nil if every source has {robot}
	existingRecordings []recordingFile // found at startup

	ctx     context.Context // cancelled to stop the robots
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup
	// recordingStartMutex serialises the creation of recordings. A whole fleet at once would delay the heartbeat.
	recordingStartMutex sync.Mutex
	// journalSemaphore limits the concurrent writes of journals, for the same reason.
	journalSemaphore chan struct{}

	// orderMutex serialises the changes to the robots' orders. Lock it before a robot, and a robot before mutex.
	orderMutex            sync.Mutex
	lastSequence          int64 // see takeSequence
	auditLog              *auditlog.Log
	checkpointSignal      chan struct{}
	restoredGroupJournals map[Share]*groupJournal // as read at startup

	mutex        sync.Mutex
	groupJournal *groupJournal     // see commitGroupJournal
	robots       map[string]*robot // keyed by lower-case name, because some file systems ignore case
	// inactiveJournals holds, by lower-case name, the journals without orders. Their robots do not count toward max_robots until they return.
	inactiveJournals map[string]journal
	memoryGroups     []*memoryGroup
}

// New validates config against policy and dialect. It accesses neither the state directory nor the network.
func New(config Config, policy *runtime.Policy, dialect Dialect, log *slog.Logger) (*Fleet, error) {
	tickErr := config.adoptTickPeriod(policy)
	config.applyDefaults()
	if err := errors.Join(tickErr, config.validate(), config.validateParams(policy)); err != nil {
		return nil, err
	}
	silenceTimeout := max(dialect.GetSilenceTimeout(), wire.GetMinSilenceTimeout(policy, config.Tick.Duration))
	config.Silence.Duration = config.Silence.OrDefault(silenceTimeout)
	endpoint, err := config.Broker.resolveEndpoint()
	f := &Fleet{
		config: config, policy: policy, dialect: dialect, sources: dialect.ListSources(), endpoint: endpoint,
		log: slog.New(newWarningLimiter(log.Handler())), metrics: newMetrics(),
		processID: rand.Text()[:16], startTime: time.Now(), statusPrefix: config.getTopic(fleetapi.StatusTopic).Expand(""),
		orderQueue: make(chan orderMessage, orderQueueSize), robots: map[string]*robot{}, inactiveJournals: map[string]journal{},
		journalSemaphore: make(chan struct{}, maxConcurrentJournalWrites), groupJournal: &groupJournal{}, checkpointSignal: make(chan struct{}, 1),
		queryTopic: config.getTopic(fleetapi.QueriesTopic), queryQueue: make(chan queryMessage, queryQueueSize),
	}
	assignSoleRobot(f.sources, config.Robots)
	f.broadcasts = f.newBroadcastCache()
	var positionErr error
	f.positionFacts, positionErr = config.Position.findFacts(policy.Program())
	err = errors.Join(err, positionErr)
	agent := policy.NewAgent()
	for _, order := range config.InitialOrders {
		if refusal := agent.Order(order).Err(); refusal != nil {
			err = errors.Join(err, fmt.Errorf("the order for every robot: %w", refusal))
		}
	}
	return f, errors.Join(err, f.validateTopics(), f.validateLayoutShare())
}

// validateTopics verifies that no topic matches a subscription with another purpose.
func (f *Fleet) validateTopics() (err error) {
	reserved := []Topic{f.config.getTopic(fleetapi.OrdersTopic) + "/" + robotLevel}
	for _, kind := range fleetapi.Kinds {
		reserved = append(reserved, f.config.getTopic(kind))
	}
	validateTopic := func(topic Topic, validate func(Topic) error) {
		if i := slices.IndexFunc(reserved, topic.overlaps); i >= 0 {
			err = errors.Join(err, fmt.Errorf("the topic %s overlaps %s, which has another use", topic, reserved[i]))
		}
		err = errors.Join(err, validate(topic))
	}
	// A message on a topic without {robot} names no robot, so it cannot be the only kind, unless only one robot is listed.
	hasRobotSource := slices.ContainsFunc(f.sources, func(source Source) bool { return !source.isBroadcast() })
	for _, source := range f.sources {
		if source.Topic.isBroadcast() && hasRobotSource {
			validateTopic(source.Topic, Topic.validateCharacters)
		} else {
			validateTopic(source.Topic, Topic.validate)
		}
		reserved = append(reserved, source.Topic)
	}
	for _, topic := range f.dialect.ListCommandTopics() {
		validateTopic(topic, Topic.validate)
	}
	return err
}

// Serve runs until ctx ends or a fatal error occurs, and then sends each robot the fallback. Call it once.
func (f *Fleet) Serve(ctx context.Context) (err error) {
	unlock, err := f.lockDirectories()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	stopMetrics, err := f.serveMetrics()
	if err != nil {
		return err
	}
	defer stopMetrics()
	f.ctx, f.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { f.cancel(nil) })()
	if err := f.restoreState(); err != nil {
		f.cancel(err)
	} else {
		f.workers.Go(f.processOrders)
		f.workers.Go(f.checkpointPeriodically)
		f.workers.Go(f.processQueries)
		f.workers.Go(f.reportLapsesPeriodically)
		f.workers.Go(f.publishStatesPeriodically)
		f.workers.Go(f.saveMemoryPeriodically)
		f.maintainLink()
	}
	return f.shutDown()
}

func (f *Fleet) shutDown() error {
	// Taking the mutex waits for any call of addRobot that began before the cancellation.
	f.mutex.Lock()
	err := context.Cause(f.ctx)
	f.mutex.Unlock()
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	f.workers.Wait()
	if l := f.activeLink.Load(); l != nil {
		publishChangedStates(l, f.listRobots(), false)
	}
	// Before the first link, some robots may not have been restored, so the pending orders must stay.
	if err == nil && f.activeLink.Load() != nil {
		err = errors.Join(f.reportLapses(), f.checkpointGroupOrders())
	}
	if l := f.activeLink.Load(); l == nil {
		f.log.Info("stopped with no link to the broker, so the fallback was not sent")
	} else if closeErr := l.close(); closeErr != nil {
		f.log.Warn("stopped, but the fallback may not have reached the broker", "error", closeErr)
	} else {
		f.log.Info("stopped, and sent the fallback")
	}
	// A full disk causes the same error for every robot, so only the first error is returned.
	for _, r := range f.robots {
		err = cmp.Or(err, r.recorder.waitUntilClosed())
	}
	if saveErr := f.saveMemory(); saveErr != nil && (err == nil || err.Error() != saveErr.Error()) {
		err = errors.Join(err, saveErr)
	}
	return err
}

// maintainLink connects, and reconnects with exponential backoff, until the fleet stops. It leaves the active link open.
func (f *Fleet) maintainLink() {
	isFirstLink := true
	for delay := minReconnectDelay; ; delay = min(2*delay, maxReconnectDelay) {
		l := f.newLink()
		detach := context.AfterFunc(f.ctx, func() { l.cancel(nil) })
		err := l.open(isFirstLink)
		if detach() && err == nil {
			openTime := time.Now()
			err = f.serveLink(l, isFirstLink)
			if err == nil {
				return
			}
			isFirstLink = false
			if time.Since(openTime) > maxReconnectDelay {
				delay = minReconnectDelay
			}
		}
		l.cancel(err)
		if errors.Is(err, errShareConflict) || errors.Is(err, errMissingOrder) || isFirstLink && isPermanentError(err) {
			f.cancel(fmt.Errorf("the broker at %s: %w", f.endpoint.address, err))
		}
		if f.ctx.Err() == nil {
			f.log.Warn("no link to the broker; trying again", "broker", f.endpoint.address, "error", err)
		}
		if !sleep(f.ctx, delay/2+mathrand.N(delay/2)) {
			return
		}
	}
}

// serveLink makes l the active link. It returns the cause when l closes, or nil if the fleet stops first.
func (f *Fleet) serveLink(l *link, isFirstLink bool) error {
	f.activeLink.Store(l)
	f.metrics.brokerConnected.Set(1)
	f.metrics.brokerConnections.Inc()
	if err := l.publishStatus(stateOnline, 0); err != nil {
		l.cancel(err)
	}
	var topics []string
	for _, source := range f.sources {
		topics = append(topics, string(source.Topic))
	}
	f.log.Info("serving", "broker", f.endpoint.address, "share", f.config.Share, "tick", f.config.Tick.String(), "state", f.config.StateDirectory,
		"readings", strings.Join(topics, " "), "orders", fleetapi.FormatOrderTopic(f.config.Prefix, "TARGET", "ISSUER"))
	if isFirstLink {
		f.workers.Go(f.sealExistingRecordings)
		for _, name := range slices.Concat(f.config.Robots, f.listRestoredVehicles()) {
			if r, err := f.getOrAddRobot(name); err == nil {
				trySignal(r.wakeSignal)
			}
		}
	}
	f.workers.Go(func() { f.deleteObsoleteStates(l) })
	select {
	case <-f.ctx.Done():
		return nil
	case <-l.ctx.Done():
		f.activeLink.Store(nil)
		f.metrics.brokerConnected.Set(0)
		return context.Cause(l.ctx)
	}
}

func (f *Fleet) getUptime() time.Duration { return time.Since(f.startTime) }

func (f *Fleet) listRobots() []*robot {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.AppendSeq(make([]*robot, 0, len(f.robots)), maps.Values(f.robots))
}

// findRobot returns the robot with name in any letter case, or nil.
func (f *Fleet) findRobot(name string) *robot {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.robots[strings.ToLower(name)]
}

// isKnownRobot reports whether a robot with name, in any letter case, is running or has a journal.
func (f *Fleet) isKnownRobot(name string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.isKnownRobotLocked(name)
}

func (f *Fleet) isKnownRobotLocked(name string) bool {
	_, isInactive := f.inactiveJournals[strings.ToLower(name)]
	return isInactive || f.robots[strings.ToLower(name)] != nil
}

var errOtherShare = errors.New("the robot is in another share")

func (f *Fleet) getOrAddRobot(name string) (*robot, error) {
	if !f.config.Share.Contains(name) {
		return nil, errOtherShare
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	r := f.robots[strings.ToLower(name)]
	j := f.inactiveJournals[strings.ToLower(name)]
	j.RobotName = cmp.Or(j.RobotName, name)
	if r != nil {
		j.RobotName = r.Name
	}
	switch {
	case j.RobotName != name:
		return nil, fmt.Errorf("the name %q differs only in letter case from the robot %q", name, j.RobotName)
	case r != nil:
		return r, nil
	case !f.config.allowsRobot(name):
		return nil, fmt.Errorf("%.80q is not among the robots of the mapping file", name)
	case len(f.robots) >= f.config.MaxRobots:
		return nil, fmt.Errorf("there are already %d robots, which is max_robots", len(f.robots))
	}
	return f.addRobot(j)
}

// addRobot starts a robot from the state in j. The caller must hold f.mutex.
func (f *Fleet) addRobot(j journal) (*robot, error) {
	agent, err := j.resumeAgent(f.policy)
	if err := errors.Join(err, f.config.validateRobotName(j.RobotName), f.ctx.Err()); err != nil {
		return nil, err
	}
	if err := f.config.configureAgent(agent, j.RobotName); err != nil {
		return nil, err
	}
	shortenPermissions(agent, f.countDowntimeTicks(&j))
	j.TickPeriod = f.config.Tick.Duration
	groups := f.config.listGroups(j.RobotName)
	usesPending := f.bindGroupOrders(agent, &j, groups)
	for _, order := range f.config.InitialOrders {
		agent.Order(order)
	}
	if len(f.robots)%memoryGroupSize == 0 {
		f.memoryGroups = append(f.memoryGroups, &memoryGroup{})
	}
	r := f.newRobot(agent, j, f.memoryGroups[len(f.memoryGroups)-1])
	r.hasUnsavedOrders.Store(usesPending)
	r.isStateChanged.Store(true)
	r.hasLapses.Store(len(j.Lapses) > 0)
	r.updateTimedFlags()
	if r.hasTimedOrder.Load() {
		trySignal(r.wakeSignal) // only ticks make an order lapse
	}
	f.robots[strings.ToLower(j.RobotName)] = r
	delete(f.inactiveJournals, strings.ToLower(j.RobotName))
	f.workers.Go(r.run)
	return r, nil
}

// routeReading queues message, which arrived on l, for its robot. It does not block.
func (f *Fleet) routeReading(message *paho.Publish, l *link) {
	for i := range f.sources {
		name, matches := f.sources[i].matchRobot(message.Topic)
		if !matches {
			continue
		}
		reading := readingMessage{sourceIndex: i, payload: message.Payload, isRetained: message.Retain, arrivalTime: time.Now(), link: l}
		if f.sources[i].isBroadcast() {
			if name == "" {
				f.broadcastReading(reading)
			}
			continue
		}
		if r, err := f.getOrAddRobot(name); err == nil {
			r.enqueueReading(reading)
		} else if !errors.Is(err, errOtherShare) && f.ctx.Err() == nil {
			f.metrics.readings.WithLabelValues("stranger").Inc()
			f.log.Warn("a robot is not served", "error", err)
		}
	}
}
