package mqtt

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

const (
	// maxGroupOrders limits the standing orders to groups and to all. It leaves each robot room for orders of its own.
	maxGroupOrders = 512
	// checkpointDelay keeps the writes of the robots' journals from delaying the ticks that first obey a group order.
	checkpointDelay = time.Second
)

// processGroupOrder saves request, gives it to each robot of its target, and then answers and acknowledges message.
func (f *Fleet) processGroupOrder(request orderRequest, message orderMessage) error {
	answer := f.newGroupAnswer(request)
	isAdmitted := request.admit(f.groupJournal.getHistory(request.target), answer)
	if isAdmitted {
		order := groupOrder{Target: request.target, Text: request.Text, Issuer: request.Issuer, Overrides: request.Overrides}
		if err := f.applyGroupOrder(order, answer); err != nil {
			return err
		}
	}
	if err := f.auditAnswers(message.conn, answer); err != nil {
		return err
	}
	// The ID is saved last, because a redelivered order with a known ID is not audited.
	if isAdmitted && answer.ID != nil {
		if _, err := f.commitGroupJournal(f.groupJournal.withAnswer(answer)); err != nil {
			return err
		}
	}
	if isAdmitted {
		f.publishFleetState(message.conn)
		message.link.flushCommands()
	}
	answer.setStanding(f.newModelAgent(request.target).Standing())
	f.publishAnswer(message.conn, answer)
	message.conn.acknowledge(message.Publish)
	return nil
}

func (f *Fleet) newGroupAnswer(request orderRequest) *orderAnswer {
	answer := request.newAnswer()
	answer.GroupResult = &fleetapi.GroupResult{Share: f.config.Share.String(), RefusedRobots: []string{}}
	return answer
}

// newModelAgent returns an agent that has the orders of a new robot that is in groups.
func (f *Fleet) newModelAgent(groups ...string) *runtime.Agent {
	agent, now := f.policy.NewAgent(), time.Now()
	for _, order := range f.getGroupJournal().Standing {
		if order.appliesTo(append(groups, fleetapi.All)) && !order.hasEnded(now) {
			f.submitRemainder(agent, order, now)
		}
	}
	return agent
}

// applyGroupOrder makes order durable, gives it to the robots of its target, and writes the result to answer.
func (f *Fleet) applyGroupOrder(order groupOrder, answer *orderAnswer) error {
	request := newAgentRequest(order.Text, order.Issuer, order.Overrides)
	result := f.newModelAgent(order.Target).Submit(request)
	answer.setResult(result)
	isCancellation := orders.IsCancellation(order.Text)
	next := *f.groupJournal
	hasSuperseded := f.removeSupersededOrders(&next, order)
	if !isCancellation && result.Refusal == nil && len(next.Standing) >= maxGroupOrders {
		answer.Status, answer.LapsesAfter = orders.Refused, 0
		answer.setRefusal(fmt.Errorf("%d orders to groups already stand: cancel some first", maxGroupOrders))
	}
	if !isCancellation && answer.Refusal != nil {
		for _, r := range order.selectRobots(f.listRobots()) {
			answer.RobotCount, answer.RefusedRobots = answer.RobotCount+1, append(answer.RefusedRobots, r.Name)
		}
		return nil
	}
	order.Sequence = f.takeSequence()
	if !isCancellation {
		f.describeEffect(&order)
		next.Standing = append(next.Standing, order)
	}
	next.Pending, next.Sequence = append(slices.Clip(next.Pending), order), order.Sequence
	robots, err := f.commitGroupJournal(&next)
	if err != nil {
		return err
	}
	if hasSuperseded {
		answer.Status, answer.Refusal = orders.Accepted, nil
	}
	f.submitToRobots(order.selectRobots(robots), order, answer)
	trySignal(f.checkpointSignal)
	return nil
}

// selectRobots returns those of robots that o binds, sorted by name. It modifies robots.
func (o *groupOrder) selectRobots(robots []*robot) []*robot {
	members := slices.DeleteFunc(robots, func(r *robot) bool { return !o.appliesTo(r.groups) })
	slices.SortFunc(members, func(a, b *robot) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

// submitToRobots gives order to each of robots, and adds their results to answer.
func (f *Fleet) submitToRobots(robots []*robot, order groupOrder, answer *orderAnswer) {
	arrivalTime := answer.time // precedes the start of a new timed order, so only an adopted one is shortened
	var firstRefusal *refusals.Refusal
	answer.time = time.Now()
	for _, r := range robots {
		r.lockAgent()
		result := f.submitRemainder(r.Agent, order, arrivalTime)
		r.noteOrder(order.Sequence)
		r.unlockAgent()
		if result.Refusal == nil {
			r.hasUnsavedOrders.Store(true)
			answer.Status = orders.Accepted
			continue
		}
		firstRefusal = cmp.Or(firstRefusal, result.Refusal)
		answer.RefusedRobots = append(answer.RefusedRobots, r.Name)
	}
	answer.RobotCount = len(robots)
	if firstRefusal != nil || answer.Status == orders.Accepted {
		answer.Refusal = firstRefusal
	}
}

// removeSupersededOrders removes from journal.Standing what newOrder cancels or replaces, and reports whether there was any.
// An order stays, with an exception, if newOrder addresses only some of its robots.
func (f *Fleet) removeSupersededOrders(journal *groupJournal, newOrder groupOrder) (hasChanged bool) {
	var standing []groupOrder
	for _, order := range journal.Standing {
		if isOverlapping, _ := f.config.compareMembers(order.Target, newOrder.Target); isOverlapping && f.isSuperseded(order, newOrder) {
			hasChanged = hasChanged || !slices.Contains(order.ExceptGroups, newOrder.Target)
			order.ExceptGroups = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(order.ExceptGroups), newOrder.Target))))
			if _, isCovered := f.config.compareMembers(order.Target, order.ExceptGroups...); isCovered {
				continue
			}
		}
		standing = append(standing, order)
	}
	journal.Standing = standing
	return hasChanged
}

// isSuperseded reports whether an agent that has order would lose it through newOrder.
func (f *Fleet) isSuperseded(order, newOrder groupOrder) bool {
	agent := f.policy.NewAgent()
	agent.OrderFrom(order.Issuer, order.Text)
	if agent.Submit(newAgentRequest(newOrder.Text, newOrder.Issuer, newOrder.Overrides)).Refusal != nil {
		return false
	}
	if orders.IsCancellation(newOrder.Text) {
		return len(agent.Standing()) == 0
	}
	return len(agent.Standing()) == 1
}

// noteOrder records that the robot was given the order with sequence, and makes it tick. The caller must hold the agent's lock.
func (r *robot) noteOrder(sequence int64) {
	r.journal.Sequence = max(r.journal.Sequence, sequence)
	trySignal(r.wakeSignal)
}

// bindGroupOrders gives agent the group orders that its journal j lacks. It reports
// whether the saved journal now depends on a pending order. The caller must hold f.mutex or f.orderMutex.
func (f *Fleet) bindGroupOrders(agent *runtime.Agent, j *journal, groups []string) (usesPending bool) {
	var missedOrders []groupOrder
	// A robot without orders has nothing to cancel, so it needs only those that still stand.
	if len(agent.Standing()) > 0 {
		if previous := f.restoredGroupJournals[j.getShare()]; previous != nil && j.getShare() != f.config.Share {
			missedOrders = slices.Clone(previous.Pending)
		}
		missedOrders = append(missedOrders, f.groupJournal.Pending...)
	}
	missedOrders = slices.DeleteFunc(missedOrders, func(order groupOrder) bool { return order.Sequence <= j.Sequence })
	usesPending = len(missedOrders) > 0
	for _, order := range f.groupJournal.Standing {
		isPending := slices.ContainsFunc(missedOrders, func(other groupOrder) bool { return other.Sequence == order.Sequence })
		isNewMember := order.Target != fleetapi.All && !slices.Contains(j.Groups, order.Target)
		if !isPending && (order.Sequence > j.Sequence || isNewMember) {
			missedOrders = append(missedOrders, order)
		}
	}
	slices.SortStableFunc(missedOrders, func(a, b groupOrder) int { return cmp.Compare(a.Sequence, b.Sequence) })
	now := time.Now()
	for _, order := range missedOrders {
		j.Sequence = max(j.Sequence, order.Sequence)
		// A pending order that has ended may still have replaced one of the robot's.
		if order.appliesTo(groups) && (usesPending || !order.hasEnded(now)) {
			f.submitRemainder(agent, order, now)
		}
	}
	j.Groups, j.Share = groups, f.config.Share.String()
	return usesPending
}

// checkpointPeriodically calls checkpointGroupOrders some time after each signal, until the fleet stops.
func (f *Fleet) checkpointPeriodically() {
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-f.checkpointSignal:
		}
		if !sleep(f.ctx, checkpointDelay) {
			return
		}
		if err := f.checkpointGroupOrders(); err != nil {
			f.cancel(err)
		}
	}
}

// checkpointGroupOrders saves the journal of each robot that group orders have changed, and then discards those pending orders.
// It holds f.orderMutex only for a few robots at a time, so that it delays no new order.
func (f *Fleet) checkpointGroupOrders() error {
	f.orderMutex.Lock()
	lastSequence, robots := f.groupJournal.Sequence, f.listRobots()
	f.orderMutex.Unlock()
	robots = slices.DeleteFunc(robots, func(r *robot) bool { return !r.hasUnsavedOrders.Swap(false) })
	for chunk := range slices.Chunk(robots, maxConcurrentJournalWrites) {
		if err := f.checkpointRobots(chunk); err != nil {
			for _, r := range robots {
				r.hasUnsavedOrders.Store(true)
			}
			return err
		}
	}
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	next := *f.groupJournal
	next.Pending = slices.DeleteFunc(slices.Clone(next.Pending), func(order groupOrder) bool { return order.Sequence <= lastSequence })
	if len(next.Pending) == len(f.groupJournal.Pending) {
		return nil
	}
	_, err := f.commitGroupJournal(&next)
	return err
}

func (f *Fleet) checkpointRobots(robots []*robot) error {
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	if err := saveJournals(slices.Values(robots)); err != nil {
		return err
	}
	if l := f.activeLink.Load(); l != nil {
		for _, r := range robots {
			f.publishStanding(l.orderConn, r)
		}
	}
	return nil
}
