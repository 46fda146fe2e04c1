package mqtt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
)

// A share receives every group order through its session at the broker. A share that has no session, because it is new or the
// broker has lost it, adopts the standing orders of another share: from the retained fleet states, or from the state directory.

// publishFleetState publishes the share's retained FleetState. The caller must hold f.orderMutex.
func (f *Fleet) publishFleetState(conn *connection) {
	now := time.Now()
	state := fleetapi.FleetState{
		Share: f.config.Share.String(), Policy: f.policy.Name(), TickSeconds: f.config.Tick.Seconds(),
		Phrases: append([]string{}, f.policy.Phrases()...), Groups: f.config.Groups, Supervisors: append([]string{}, f.config.Supervisors...),
		Standing: []fleetapi.GroupOrder{}, Sequence: f.groupJournal.Sequence, Time: now.UTC(),
	}
	for _, order := range f.groupJournal.Standing {
		standing := fleetapi.StandingOrder{Text: f.getCanonicalText(order), Issuer: order.Issuer}
		if order.EndUnixMicro != 0 {
			standing.EndTime = time.UnixMicro(order.EndUnixMicro).UTC()
			timeLeft := max(standing.EndTime.Sub(now), 0)
			standing.TicksLeft, standing.SecondsLeft = int64(timeLeft/f.config.Tick.Duration), timeLeft.Round(time.Millisecond).Seconds()
		}
		state.Standing = append(state.Standing, fleetapi.GroupOrder{
			StandingOrder: standing, SentText: order.Text, Target: order.Target, ExceptGroups: order.ExceptGroups, Sequence: order.Sequence,
		})
	}
	// The next link publishes it again.
	_ = conn.publishAsync(&paho.Publish{Topic: f.getShareTopic(fleetapi.FleetTopic), QoS: 1, Retain: true, Payload: mustMarshal(state)})
}

// getCanonicalText returns the text of order as the policy spells it, or "" if the policy refuses it.
func (f *Fleet) getCanonicalText(order groupOrder) string {
	agent := f.policy.NewAgent()
	agent.OrderFrom(order.Issuer, order.Text)
	for _, standing := range agent.Standing() {
		return standing.Text
	}
	return ""
}

func convertFleetState(state fleetapi.FleetState) *groupJournal {
	journal := &groupJournal{Sequence: state.Sequence}
	for _, order := range state.Standing {
		converted := groupOrder{Sequence: order.Sequence, Target: order.Target, Text: order.SentText, Issuer: order.Issuer, ExceptGroups: order.ExceptGroups}
		if !order.EndTime.IsZero() {
			converted.EndUnixMicro = order.EndTime.UnixMicro()
		}
		journal.Standing = append(journal.Standing, converted)
	}
	return journal
}

// readPeerJournals returns the newest known group orders of each share. It also accepts those that are published within wait.
func (f *Fleet) readPeerJournals(ctx context.Context, wait time.Duration) (map[Share]*groupJournal, error) {
	journals, err := f.readGroupJournals()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errMissingOrder, err)
	}
	onMessage := func(message *paho.Publish) {
		var state fleetapi.FleetState
		var share Share
		if json.Unmarshal(message.Payload, &state) != nil || share.UnmarshalText([]byte(state.Share)) != nil {
			return
		}
		if known := journals[share]; known == nil || known.Sequence < state.Sequence {
			journals[share] = convertFleetState(state)
		}
	}
	return journals, f.readRetainedMessages(ctx, f.config.getTopic(fleetapi.FleetTopic).Expand("+"), onMessage, func() { sleep(ctx, wait) })
}

// findNewestJournal returns the journal with the latest change after sequence, among the shares that isCandidate accepts, or nil.
func findNewestJournal(journals map[Share]*groupJournal, sequence int64, isCandidate func(Share) bool) (newestShare Share, newest *groupJournal) {
	for share, journal := range journals {
		if journal.Sequence > sequence && isCandidate(share) {
			newestShare, newest, sequence = share, journal, journal.Sequence
		}
	}
	return newestShare, newest
}

// inheritGroupOrders replaces the standing group orders if another share count, or this share with another
// state directory, has changed them since this process last did. It must precede the first order.
func (f *Fleet) inheritGroupOrders(ctx context.Context) error {
	journals, err := f.readPeerJournals(ctx, 0)
	if err != nil {
		return err
	}
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	share, newest := findNewestJournal(journals, f.groupJournal.Sequence, func(share Share) bool { return share.overlaps(f.config.Share) })
	if newest == nil {
		return nil
	}
	next := &groupJournal{Pending: f.groupJournal.Pending, Answered: newest.Answered, Sequence: newest.Sequence}
	var entries []fleetapi.AuditEntry
	for _, order := range newest.Standing {
		if order.hasEnded(time.Now()) {
			continue
		}
		if err := f.validateAdoptedOrder(order, share); err != nil {
			return err
		}
		f.describeEffect(&order)
		next.Standing, entries = append(next.Standing, order), append(entries, f.newAdoptionEntry(order, share))
	}
	f.lastSequence = max(f.lastSequence, next.Sequence)
	if err := f.appendAuditEntries(nil, entries); err != nil {
		return f.stopWithError(err)
	}
	robots, err := f.commitGroupJournal(next)
	for _, r := range robots {
		r.lockAgent()
		f.bindGroupOrders(r.Agent, &r.journal, r.groups)
		r.noteOrder(0)
		r.unlockAgent()
	}
	return f.stopWithError(err)
}

// adoptMissedOrders applies the standing group orders that this share lacks, and that a share of the same count has.
// It cancels nothing, so a missed cancellation leaves its order in force.
func (f *Fleet) adoptMissedOrders(ctx context.Context, conn *connection, sequence int64) error {
	// The wait covers an order that was sent just before the subscription, and that the other share has yet to publish.
	journals, err := f.readPeerJournals(ctx, maxHeartbeatInterval)
	if err != nil {
		return err
	}
	share, newest := findNewestJournal(journals, sequence, func(share Share) bool { return !share.overlaps(f.config.Share) })
	if newest == nil {
		return nil
	}
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	ownJournal := f.groupJournal
	for _, order := range newest.Standing {
		isKnown := slices.ContainsFunc(ownJournal.Standing, func(own groupOrder) bool { return f.isSameOrder(own, order) })
		// The new session may already have delivered a later order, which the other share has yet to publish.
		isOutdated := slices.ContainsFunc(ownJournal.Pending, func(own groupOrder) bool {
			_, isCovered := f.config.compareMembers(order.Target, own.Target)
			return own.Sequence > sequence && isCovered && f.isSuperseded(order, own)
		})
		if isKnown || isOutdated || order.hasEnded(time.Now()) {
			continue
		}
		if err := f.validateAdoptedOrder(order, share); err != nil {
			return err
		}
		if err := f.appendAuditEntries(conn, []fleetapi.AuditEntry{f.newAdoptionEntry(order, share)}); err != nil {
			return f.stopWithError(err)
		}
		if err := f.applyGroupOrder(order, f.newGroupAnswer(orderRequest{})); err != nil {
			return f.stopWithError(err)
		}
	}
	return nil
}

func (f *Fleet) isSameOrder(a, b groupOrder) bool {
	// Two shares receive one timed order at slightly different times.
	hasSameEnd := (time.Duration(a.EndUnixMicro-b.EndUnixMicro) * time.Microsecond).Abs() < f.endpoint.maxDelay
	return a.Target == b.Target && a.Issuer == b.Issuer && hasSameEnd && f.getCanonicalText(a) == f.getCanonicalText(b)
}

// validateAdoptedOrder returns errMissingOrder if the policy refuses or loosens order, which stands in share.
func (f *Fleet) validateAdoptedOrder(order groupOrder, share Share) error {
	if _, err := f.policy.NewAgentUnder(order.Saved); err == nil && f.getCanonicalText(order) != "" {
		return nil
	}
	return fmt.Errorf("%w: %q stands for %s in share %v, and this policy does not enforce it: cancel it under the old policy, or delete %s and the retained message on %s",
		errMissingOrder, order.Text, order.Target, share, f.getGroupJournalPath(share), f.config.getTopic(fleetapi.FleetTopic).Expand(share.String()))
}

func (f *Fleet) newAdoptionEntry(order groupOrder, share Share) fleetapi.AuditEntry {
	return fleetapi.AuditEntry{
		Time: time.Now().UTC(), Issuer: order.Issuer, Target: order.Target, Text: order.Text, Status: orders.Accepted,
		Kind: fleetapi.OrderEntry, Share: f.config.Share.String(), Cause: "adopted from share " + share.String(),
	}
}

// stopWithError stops the fleet unless err is nil, and returns err.
func (f *Fleet) stopWithError(err error) error {
	if err != nil {
		f.cancel(err)
	}
	return err
}

// synchroniseGroupOrders adopts what a new order session has missed, and publishes the fleet state.
// sequence is that of the group journal before the session was opened.
func (l *link) synchroniseGroupOrders(sequence int64) error {
	f := l.fleet
	if !l.orderConn.hasResumedSession && f.config.Share.Count > 1 {
		if err := f.adoptMissedOrders(l.ctx, l.orderConn, sequence); err != nil {
			return err
		}
	}
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	f.publishFleetState(l.orderConn)
	return nil
}
