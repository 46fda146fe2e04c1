package mqtt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/fleetapi"
)

const (
	// sessionNeverExpires is the order session's expiry interval. An expiry would discard a queued "halt".
	sessionNeverExpires uint32 = math.MaxUint32
	maxSyncAttempts            = 30
)

// getSessionID returns the client ID of share's order session. A broker need not accept more than 23 letters and digits.
func (f *Fleet) getSessionID(share Share) string {
	return fmt.Sprintf("bridle%.8x", sha256.Sum256([]byte(f.getStatusTopic(share))))
}

// resumeOrderSession opens orderConn, and returns after the orders that the broker had queued are applied.
func (l *link) resumeOrderSession() (err error) {
	f := l.fleet
	l.orderConn, err = f.endpoint.connect(l.ctx, connectOptions{
		request: paho.Connect{
			ClientID:   f.getSessionID(f.config.Share),
			Properties: &paho.ConnectProperties{SessionExpiryInterval: new(sessionNeverExpires), RequestProblemInfo: true},
		},
		onMessage: func(conn *connection, message *paho.Publish) {
			select {
			case f.orderQueue <- orderMessage{message, conn, l}:
			case <-l.ctx.Done():
			}
		},
		onClose: l.cancel,
	})
	if err != nil {
		return err
	}
	orderTopic, syncTopic := f.config.getTopic(fleetapi.OrdersTopic), f.getShareTopic(fleetapi.SyncTopic)
	err = l.orderConn.subscribe(
		paho.SubscribeOptions{Topic: orderTopic.Expand("#"), QoS: 1, RetainAsPublished: true},
		paho.SubscribeOptions{Topic: syncTopic, QoS: 1},
	)
	if err != nil {
		return err
	}
	if err := l.waitForQueuedOrders(syncTopic); err != nil {
		return err
	}
	// A session that release 1 created has this filter without Retain As Published,
	// and some brokers do not update that option on an existing subscription.
	return l.orderConn.unsubscribe(orderTopic.Expand("+"))
}

// waitForQueuedOrders publishes syncToken until it comes back, because a broker with a full queue drops it.
func (l *link) waitForQueuedOrders(syncTopic string) error {
	for range maxSyncAttempts {
		if err := l.orderConn.publish(&paho.Publish{Topic: syncTopic, QoS: 1, Payload: []byte(l.syncToken)}); err != nil && !isQuotaError(err) {
			return err
		}
		select {
		case <-l.syncReceived:
			return nil
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		case <-time.After(time.Second):
		}
	}
	return fmt.Errorf("no message came back on %s: give this user read and write access to it", syncTopic)
}

// discardStaleSessions sets the fleet's epoch from the retained statuses. If another share count has served since this
// share did, it first discards this share's session and those of the other counts: each session receives every order,
// so it would redeliver orders that other processes have already applied.
func (f *Fleet) discardStaleSessions(ctx context.Context, statuses map[Share]status) error {
	ownStatus := statuses[f.config.Share]
	f.epoch.Store(max(ownStatus.Epoch, 1))
	staleShares, isStale := []Share{f.config.Share}, false
	for share, other := range statuses {
		if share.Count == f.config.Share.Count {
			continue
		}
		staleShares = append(staleShares, share)
		f.epoch.Store(max(f.epoch.Load(), other.Epoch+1))
		if cmp.Or(cmp.Compare(other.Epoch, ownStatus.Epoch), other.StartTime.Compare(ownStatus.StartTime)) > 0 {
			isStale = true
		}
	}
	if !isStale {
		return nil
	}
	if err := f.verifyStandingOrders(ctx); err != nil {
		return err
	}
	f.log.Info("the share count has changed, so the orders queued at the broker are discarded")
	for _, share := range staleShares {
		if err := f.discardSession(ctx, share); err != nil {
			return err
		}
	}
	return nil
}

// discardSession replaces share's order session with one that ends at once.
func (f *Fleet) discardSession(ctx context.Context, share Share) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	conn, err := f.endpoint.connect(ctx, connectOptions{
		request:   paho.Connect{ClientID: f.getSessionID(share), CleanStart: true},
		onMessage: func(*connection, *paho.Publish) {},
		onClose:   cancel,
	})
	if err == nil {
		conn.disconnect()
	}
	return err
}
