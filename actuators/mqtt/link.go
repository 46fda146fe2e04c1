package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/paho"
)

// link is a pair of connections to the broker, which open and close together.
//
// Readings and commands use dataConn, whose session ends with it. Orders use orderConn,
// whose session is persistent, so the broker queues the orders sent while the process is down.
type link struct {
	fleet               *Fleet
	ctx                 context.Context
	cancel              context.CancelCauseFunc
	dataConn, orderConn *connection
	outbox              chan command
	outboxDrained       chan struct{} // closed when sendCommands returns

	// lastEchoUptime is the send time of the latest heartbeat that the broker returned. Every later
	// message passed the broker after that heartbeat, so this also bounds the age of readings.
	lastEchoUptime atomic.Int64
	statusMutex    sync.Mutex
	state          string

	syncToken    string        // published behind the queued orders
	syncReceived chan struct{} // signalled when syncToken returns, after those orders are applied
}

func (f *Fleet) newLink() *link {
	l := &link{
		fleet: f, state: stateStarting, outbox: make(chan command, outboxSize), outboxDrained: make(chan struct{}),
		syncToken: rand.Text(), syncReceived: make(chan struct{}, 1),
	}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	return l
}

// open connects, applies the queued orders, and only then subscribes to readings.
func (l *link) open(isFirstLink bool) (err error) {
	f := l.fleet
	if isFirstLink {
		if err := f.claimShare(l.ctx); err != nil {
			return err
		}
	}
	lastWill := &paho.WillMessage{Topic: f.getStatusTopic(f.config.Share), Payload: f.encodeStatus(stateOffline, 0), QoS: 1, Retain: true}
	l.dataConn, err = f.endpoint.connect(l.ctx, connectOptions{
		request:   paho.Connect{ClientID: "bridle" + f.processID, CleanStart: true, WillMessage: lastWill},
		onMessage: l.handleMessage,
		onClose:   l.cancel,
	})
	if err != nil {
		return err
	}
	if err := l.startHeartbeat(); err != nil {
		return err
	}
	if err := l.claimLayout(); err != nil {
		return err
	}
	go l.sendCommands()
	groupSequence := f.getGroupJournal().Sequence
	if err := l.resumeOrderSession(); err != nil {
		return err
	}
	if err := l.synchroniseGroupOrders(groupSequence); err != nil {
		return err
	}
	if err := l.dataConn.subscribe(paho.SubscribeOptions{Topic: f.queryTopic.Expand("+")}); err != nil {
		return err
	}
	return l.subscribeToSources()
}

// startHeartbeat returns after the first heartbeat has come back from the broker.
func (l *link) startHeartbeat() error {
	startUptime := int64(l.fleet.getUptime())
	l.lastEchoUptime.Store(startUptime)
	if err := l.dataConn.subscribe(paho.SubscribeOptions{Topic: l.fleet.statusPrefix + "+"}); err != nil {
		return err
	}
	// At QoS 1, the broker reports a refusal with a reason code.
	if err := l.publishStatus(stateStarting, 1); err != nil {
		return err
	}
	go l.sendHeartbeats()
	go l.monitorHeartbeats()
	for l.lastEchoUptime.Load() == startUptime {
		if !sleep(l.ctx, 5*time.Millisecond) {
			return context.Cause(l.ctx)
		}
	}
	return nil
}

// subscribeToSources uses each robot's own topics if the robots are listed, so a share receives only its own readings.
func (l *link) subscribeToSources() error {
	config := &l.fleet.config
	names := []string{"+"}
	if len(config.Robots) > 0 {
		names = slices.DeleteFunc(slices.Clone(config.Robots), func(name string) bool { return !config.Share.Contains(name) })
	}
	for _, source := range l.fleet.sources {
		var subscriptions []paho.SubscribeOptions
		for _, name := range names {
			// A notification is retained by design, so its flag must distinguish a new one from a stored one.
			subscriptions = append(subscriptions, paho.SubscribeOptions{Topic: source.Topic.Expand(name), RetainAsPublished: !source.IsNotification})
		}
		if source.isBroadcast() {
			subscriptions = subscriptions[:min(len(subscriptions), 1)]
		}
		if err := l.dataConn.subscribe(subscriptions...); err != nil && (!source.IsOptional || l.ctx.Err() != nil) {
			return err
		}
	}
	return nil
}

// publishStatus publishes the retained status. An empty newState keeps the current state.
func (l *link) publishStatus(newState string, qos byte) error {
	l.statusMutex.Lock()
	defer l.statusMutex.Unlock()
	f := l.fleet
	l.state = cmp.Or(newState, l.state)
	return l.dataConn.publish(&paho.Publish{Topic: f.getStatusTopic(f.config.Share), QoS: qos, Retain: true, Payload: f.encodeStatus(l.state, f.getUptime())})
}

func (l *link) sendHeartbeats() {
	for sleep(l.ctx, min(l.fleet.endpoint.maxDelay/4, maxHeartbeatInterval)) {
		_ = l.publishStatus("", 0) // monitorHeartbeats detects a failure
	}
}

// monitorHeartbeats needs its own goroutine, because a stalled connection blocks sendHeartbeats.
func (l *link) monitorHeartbeats() {
	for sleep(l.ctx, l.fleet.endpoint.maxDelay/8) {
		l.checkHealth()
	}
}

// checkHealth cancels the link if the latest heartbeat is older than broker.max_delay. It reports whether the link is open.
func (l *link) checkHealth() bool {
	f := l.fleet
	if f.getUptime()-time.Duration(l.lastEchoUptime.Load()) > f.endpoint.maxDelay {
		l.cancel(fmt.Errorf("no heartbeat has come back on %s within broker.max_delay (%v)", f.getStatusTopic(f.config.Share), f.endpoint.maxDelay))
	}
	return l.ctx.Err() == nil
}

func (l *link) handleMessage(_ *connection, message *paho.Publish) {
	f := l.fleet
	if !l.checkHealth() {
		return
	}
	if message.Topic == layoutTopic {
		l.handleLayoutClaim(message)
		return
	}
	if f.routeQuery(message) {
		return
	}
	if !strings.HasPrefix(message.Topic, f.statusPrefix) {
		f.routeReading(message, l)
		return
	}
	received, ok := parseStatus(message.Payload)
	switch {
	case !ok || message.Retain:
	case received.ProcessID == f.processID && received.Uptime <= f.getUptime():
		l.lastEchoUptime.Store(max(l.lastEchoUptime.Load(), int64(received.Uptime)))
	case f.conflictsWith(received) && cmp.Or(received.StartTime.Compare(f.startTime), cmp.Compare(received.ProcessID, f.processID)) < 0:
		// Another process claims the same robots. The one with the later start time exits.
		l.cancel(newConflictError(received.Share))
	}
}

// close sends the queued commands and then the offline status, and disconnects.
func (l *link) close() error {
	defer l.cancel(nil)
	close(l.outbox)
	<-l.outboxDrained
	err := l.publishStatus(stateOffline, 1)
	l.orderConn.disconnect()
	l.dataConn.disconnect()
	return err
}

// sleep reports whether the whole duration passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
