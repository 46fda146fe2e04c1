package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/fleetapi"
)

// status is the retained message that reports whether a process serves a share, with that share parsed.
type status struct {
	fleetapi.Status
	Share Share
}

const (
	stateStarting = fleetapi.Starting
	stateOnline   = fleetapi.Online
	stateOffline  = fleetapi.Offline

	maxHeartbeatInterval = fleetapi.HeartbeatInterval
)

func (f *Fleet) getStatusTopic(share Share) string { return f.statusPrefix + share.String() }

// getShareTopic returns this share's topic of kind.
func (f *Fleet) getShareTopic(kind fleetapi.Kind) string {
	return f.config.getTopic(kind).Expand(f.config.Share.String())
}

func (f *Fleet) encodeStatus(state string, uptime time.Duration) []byte {
	return mustMarshal(fleetapi.Status{
		State: state, Share: f.config.Share.String(), ProcessID: f.processID, StartTime: f.startTime.UTC(), Uptime: uptime, Epoch: f.epoch.Load(),
	})
}

func mustMarshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // every caller passes a struct of encodable fields
	}
	return text
}

func parseStatus(payload []byte) (parsed status, ok bool) {
	err := json.Unmarshal(payload, &parsed.Status)
	return parsed, err == nil && parsed.Share.UnmarshalText([]byte(parsed.Status.Share)) == nil
}

// conflictsWith reports whether other is the status of a running process that claims any of this fleet's robots.
func (f *Fleet) conflictsWith(other status) bool {
	return other.ProcessID != f.processID && other.State != stateOffline && other.Share.overlaps(f.config.Share)
}

var errShareConflict = errors.New("another process already serves these robots")

func newConflictError(share Share) error {
	return fmt.Errorf("%w, as share %v: give each process its own --share of one count, or each fleet its own prefix", errShareConflict, share)
}

// claimShare verifies that no other process serves this share's robots, and discards stale order sessions.
func (f *Fleet) claimShare(ctx context.Context) error {
	statuses, err := f.readStatuses(ctx)
	if err != nil {
		return err
	}
	if err := f.inheritGroupOrders(ctx); err != nil {
		return err
	}
	return f.discardStaleSessions(ctx, statuses)
}

// readStatuses returns the status of each share, or errShareConflict if a conflicting process sends a heartbeat.
// It publishes nothing and has no last will, so it does not affect that process.
func (f *Fleet) readStatuses(ctx context.Context) (map[Share]status, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	statuses := map[Share]status{}
	var hasRetainedConflict atomic.Bool // a broker can retain "online" for a process that has exited
	onMessage := func(message *paho.Publish) {
		received, ok := parseStatus(message.Payload)
		if !ok {
			return
		}
		statuses[received.Share] = received
		switch {
		case !f.conflictsWith(received):
		case message.Retain:
			hasRetainedConflict.Store(true)
		default:
			cancel(newConflictError(received.Share))
		}
	}
	waitForHeartbeats := func() {
		if sleep(ctx, maxHeartbeatInterval) && hasRetainedConflict.Load() {
			sleep(ctx, 6*maxHeartbeatInterval)
		}
	}
	return statuses, f.readRetainedMessages(ctx, f.statusPrefix+"+", onMessage, waitForHeartbeats)
}

// readRetainedMessages subscribes to filter on a temporary connection. It calls onMessage for
// each retained message, and for each new one that arrives before waitForMore returns.
func (f *Fleet) readRetainedMessages(ctx context.Context, filter string, onMessage func(*paho.Publish), waitForMore func()) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	conn, err := f.endpoint.connect(ctx, connectOptions{
		request:   paho.Connect{ClientID: "bridle" + f.processID + "0", CleanStart: true},
		onMessage: func(_ *connection, message *paho.Publish) { onMessage(message) },
		onClose:   cancel,
	})
	if err != nil {
		return err
	}
	if err := conn.subscribe(paho.SubscribeOptions{Topic: filter}); err != nil {
		return err
	}
	waitForMore()
	// The response follows the retained messages, so a slow broker cannot hide one.
	err = conn.unsubscribe(filter)
	conn.disconnect()
	return cmp.Or(context.Cause(ctx), err)
}
