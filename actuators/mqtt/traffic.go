package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/paho"
)

// A TrafficDialect is a Dialect whose robots share the nodes of a layout, which only one process may release.
type TrafficDialect interface {
	Dialect
	// GetLayout returns the ID of the map, and the sorted IDs of the nodes that the dialect can release.
	GetLayout() (mapID string, nodeIDs []string)
	// RestoreReservations reads the reservations that the adapters saved in directory. It is called before NewAdapter.
	RestoreReservations(directory string) error
}

// layoutTopic carries the heartbeats of the processes that release nodes. It ignores the prefix, so that it is common to all fleets.
const layoutTopic = "bridle/layouts"

// layoutClaim is the message on layoutTopic.
type layoutClaim struct {
	ProcessID string    `json:"process"`
	StartTime time.Time `json:"started"`
	Prefix    string    `json:"prefix"`
	MapID     string    `json:"map"`
	NodeIDs   []string  `json:"nodes"`
}

// getLayoutClaim returns this process's claim, which has no NodeIDs if it releases no nodes.
func (f *Fleet) getLayoutClaim() layoutClaim {
	claim := layoutClaim{ProcessID: f.processID, StartTime: f.startTime.UTC(), Prefix: f.config.Prefix}
	if dialect, ok := f.dialect.(TrafficDialect); ok {
		claim.MapID, claim.NodeIDs = dialect.GetLayout()
	}
	return claim
}

// maxLayoutShares is the number of processes that may serve one layout, since reservations are local to a process.
const maxLayoutShares = 1

// validateLayoutShare refuses to divide the robots of one layout among processes.
func (f *Fleet) validateLayoutShare() error {
	if claim := f.getLayoutClaim(); len(claim.NodeIDs) > 0 && f.config.Share.Count > maxLayoutShares {
		return fmt.Errorf("with --share %d/%d, two processes could release the same node of the map %q: serve all its vehicles from one process",
			f.config.Share.Index, f.config.Share.Count, claim.MapID)
	}
	return nil
}

func (f *Fleet) restoreReservations() error {
	if dialect, ok := f.dialect.(TrafficDialect); ok {
		return dialect.RestoreReservations(f.getOrdersDirectory())
	}
	return nil
}

// listRestoredVehicles returns the names of the robots that have a journal, if the fleet has a layout. They must tick
// from the start, and so be polled: a stationary vehicle reports only every 30 s, and blocks its nodes until then.
func (f *Fleet) listRestoredVehicles() (names []string) {
	if _, hasLayout := f.dialect.(TrafficDialect); !hasLayout {
		return nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, r := range f.robots {
		names = append(names, r.Name)
	}
	for _, j := range f.inactiveJournals {
		names = append(names, j.RobotName)
	}
	return names
}

// findLayoutConflict returns an error if message is the claim of another process to a node of this one, and whether that process started first.
func (f *Fleet) findLayoutConflict(message *paho.Publish) (isOlder bool, err error) {
	var other layoutClaim
	own := f.getLayoutClaim()
	isValid := !message.Retain && json.Unmarshal(message.Payload, &other) == nil
	if !isValid || other.ProcessID == own.ProcessID || other.MapID != own.MapID {
		return false, nil
	}
	for _, id := range other.NodeIDs {
		if _, isShared := slices.BinarySearch(own.NodeIDs, id); isShared {
			isOlder = cmp.Or(other.StartTime.Compare(own.StartTime), cmp.Compare(other.ProcessID, own.ProcessID)) < 0
			return isOlder, layoutConflictError{id, own.MapID, other.Prefix}
		}
	}
	return false, nil
}

type layoutConflictError struct{ nodeID, mapID, prefix string }

func (e layoutConflictError) Error() string {
	return fmt.Sprintf("another process, with the prefix %.80q, already releases the node %q of the map %q: serve all vehicles of a layout from one process", e.prefix, e.nodeID, e.mapID)
}

// Unwrap makes the conflict fatal, like a conflict of shares.
func (layoutConflictError) Unwrap() error { return errShareConflict }

// claimLayout fails if another process claims a node of the layout. It then publishes this process's claim until l closes.
func (l *link) claimLayout() error {
	f := l.fleet
	claim := f.getLayoutClaim()
	if len(claim.NodeIDs) == 0 {
		return nil
	}
	if !f.hasClaimedLayout {
		ctx, cancel := context.WithCancelCause(l.ctx)
		defer cancel(nil)
		onMessage := func(message *paho.Publish) {
			if _, err := f.findLayoutConflict(message); err != nil {
				cancel(err)
			}
		}
		if err := f.readRetainedMessages(ctx, layoutTopic, onMessage, func() { sleep(ctx, 2*maxHeartbeatInterval) }); err != nil {
			return err
		}
	}
	if err := l.dataConn.subscribe(paho.SubscribeOptions{Topic: layoutTopic, NoLocal: true}); err != nil {
		return err
	}
	payload := mustMarshal(claim)
	// At QoS 1, the broker reports a refusal, without which a conflict would go undetected.
	if err := l.dataConn.publish(&paho.Publish{Topic: layoutTopic, QoS: 1, Payload: payload}); err != nil {
		return err
	}
	f.hasClaimedLayout = true
	go func() {
		for sleep(l.ctx, maxHeartbeatInterval) {
			_ = l.dataConn.publish(&paho.Publish{Topic: layoutTopic, Payload: payload}) // monitorHeartbeats detects a failure
		}
	}()
	return nil
}

// handleLayoutClaim closes l if message shows a conflict with a process that started earlier.
func (l *link) handleLayoutClaim(message *paho.Publish) {
	if isOlder, err := l.fleet.findLayoutConflict(message); isOlder {
		l.cancel(err)
	}
}
