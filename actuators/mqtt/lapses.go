package mqtt

import (
	"slices"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

// lapse is the end of a robot's order, which its journal keeps until it is in the audit log.
type lapse struct {
	Text      string `msgpack:"text"`
	Issuer    string `msgpack:"issuer,omitempty"`
	UnixMicro int64  `msgpack:"unix_us"`
}

// collectLapses adds the lapses of decision, which was made at now, to the journal, and reports whether there are any.
func (r *robot) collectLapses(decision runtime.Decision, now time.Time) (hasLapse bool) {
	for _, answer := range decision.Orders() {
		if answer.Status == orders.Lapsed {
			hasLapse = true
			// A recording has the tick's time in whole milliseconds.
			r.journal.Lapses = append(r.journal.Lapses, lapse{answer.Text, answer.Issuer, now.Truncate(time.Millisecond).UnixMicro()})
			r.hasLapses.Store(true)
		}
	}
	return hasLapse
}

func (f *Fleet) reportLapsesPeriodically() {
	for sleep(f.ctx, stateInterval) {
		if err := f.reportLapses(); err != nil {
			f.cancel(err)
		}
	}
}

// reportLapses audits and then answers the lapses of robots' and groups' orders. Without a link, it leaves them for a later call.
func (f *Fleet) reportLapses() error {
	l, now := f.activeLink.Load(), time.Now()
	robots := slices.DeleteFunc(f.listRobots(), func(r *robot) bool { return !r.hasLapses.Load() })
	hasEnded := func(order groupOrder) bool { return order.hasEnded(now) }
	if l == nil || len(robots) == 0 && !slices.ContainsFunc(f.getGroupJournal().Standing, hasEnded) {
		return nil
	}
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	answers := f.listGroupLapses(now)
	hasGroupLapse, lapseCounts := len(answers) > 0, make([]int, len(robots))
	for i, r := range robots {
		robotAnswers := r.listLapses()
		answers, lapseCounts[i] = append(answers, robotAnswers...), len(robotAnswers)
	}
	slices.SortStableFunc(answers, func(a, b *orderAnswer) int { return a.time.Compare(b.time) })
	if err := f.auditAnswers(l.orderConn, answers...); err != nil {
		return err
	}
	for i, r := range robots {
		if err := r.discardLapses(lapseCounts[i]); err != nil {
			return err
		}
	}
	if hasGroupLapse {
		next := *f.groupJournal
		next.Standing = slices.DeleteFunc(slices.Clone(next.Standing), hasEnded)
		if _, err := f.commitGroupJournal(&next); err != nil {
			return err
		}
		f.publishFleetState(l.orderConn)
	}
	for _, answer := range answers {
		f.publishAnswer(l.orderConn, answer)
	}
	trySignal(f.checkpointSignal)
	return nil
}

func (f *Fleet) listGroupLapses(now time.Time) (answers []*orderAnswer) {
	for _, order := range f.groupJournal.Standing {
		if order.hasEnded(now) {
			answer := f.newGroupAnswer(orderRequest{Order: fleetapi.Order{Text: f.getCanonicalText(order), Issuer: order.Issuer}, target: order.Target})
			answer.Status, answer.time = orders.Lapsed, time.UnixMicro(order.EndUnixMicro)
			answer.RobotCount = len(order.selectRobots(f.listRobots()))
			answer.setStanding(f.newModelAgent(order.Target).Standing())
			answers = append(answers, answer)
		}
	}
	return answers
}

func (r *robot) listLapses() (answers []*orderAnswer) {
	r.lockAgent()
	defer r.unlockAgent()
	for _, ended := range r.journal.Lapses {
		answer := orderRequest{Order: fleetapi.Order{Text: ended.Text, Issuer: ended.Issuer}, target: r.Name}.newAnswer()
		answer.Status, answer.time, answer.IsSilent = orders.Lapsed, time.UnixMicro(ended.UnixMicro), !r.isReporting.Load()
		answer.setStanding(r.Agent.Standing())
		answers = append(answers, answer)
	}
	return answers
}

// discardLapses removes the oldest count lapses from the journal, and saves that.
func (r *robot) discardLapses(count int) error {
	r.lockAgent()
	defer r.unlockAgent()
	r.journal.Lapses = r.journal.Lapses[count:]
	r.hasLapses.Store(len(r.journal.Lapses) > 0)
	r.hasUnsavedOrders.Store(true) // the checkpoint also updates the retained standing orders
	return r.journal.saveRevision(r.fleet.getOrdersDirectory(), r.Agent, false)
}
