package mqtt

import (
	"math"
	"slices"
	"time"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

// An agent counts ticks, and a robot misses some while its process is down or overloaded. That time counts toward
// a timed permission, which must never be lengthened. It does not count toward a restriction, which must not
// depend on a clock that may be wrong after a restart.

// timedSaveInterval bounds the time by which a kill lengthens a timed restriction.
const timedSaveInterval = 2 * time.Second

// describeEffect sets the members of order that depend on the policy. The policy must accept order.
func (f *Fleet) describeEffect(order *groupOrder) {
	agent := f.policy.NewAgent()
	tickCount := agent.OrderFrom(order.Issuer, order.Text).LapsesAfter
	order.Saved = agent.SaveOrders()
	if tickCount > 0 && order.EndUnixMicro == 0 {
		period := f.config.Tick.Microseconds()
		order.EndUnixMicro = time.Now().UnixMicro() + min(tickCount, math.MaxInt64/2/period)*period
	}
}

// submitRemainder gives agent order, for the time that it has left at now.
func (f *Fleet) submitRemainder(agent *runtime.Agent, order groupOrder, now time.Time) orders.Answer {
	answer := agent.Submit(newAgentRequest(order.Text, order.Issuer, order.Overrides))
	if answer.LapsesAfter == 0 {
		return answer
	}
	standing := agent.Standing()
	added, period := standing[len(standing)-1], f.config.Tick.Microseconds()
	timeLeft := order.EndUnixMicro - now.UnixMicro()
	if !added.IsPermission() {
		timeLeft += period - 1 // a restriction is rounded up
	}
	agent.ShortenOrder(added, timeLeft/period)
	return answer
}

// shortenPermissions takes tickCount ticks from each timed permission of agent.
func shortenPermissions(agent *runtime.Agent, tickCount int64) {
	for _, order := range agent.Standing() {
		if order.IsTimed() && order.IsPermission() {
			agent.ShortenOrder(order, max(order.TicksLeft-tickCount, 0))
		}
	}
}

// countDowntimeTicks returns the number of periods since j was saved, rounded up.
// If the clock has been set back or the period has changed, the result ends every permission.
func (f *Fleet) countDowntimeTicks(j *journal) int64 {
	downtime, period := time.Now().UnixMicro()-j.SaveUnixMicro, f.config.Tick.Microseconds()
	if downtime < 0 || j.TickPeriod != f.config.Tick.Duration {
		return math.MaxInt64
	}
	return (downtime + period - 1) / period
}

// updateTimedFlags must follow each tick that changes the robot's orders. The caller must hold the agent's lock.
func (r *robot) updateTimedFlags() {
	timedOrders := slices.DeleteFunc(r.Agent.Standing(), func(order orders.Standing) bool { return !order.IsTimed() })
	r.hasTimedOrder.Store(len(timedOrders) > 0)
	r.hasTimedPermission = slices.ContainsFunc(timedOrders, orders.Standing.IsPermission)
}

// accountForMissedTicks shortens the timed permissions by the whole periods by which a tick at now is late. The caller must hold the agent's lock.
func (r *robot) accountForMissedTicks(now time.Time) {
	period := r.fleet.config.Tick.Duration
	if missedCount := int64(now.Sub(r.tickDueTime) / period); missedCount > 0 && r.hasTimedPermission {
		shortenPermissions(r.Agent, missedCount)
	}
}

// isTimedSaveDue reports whether the saved time left of the robot's orders must be updated at now.
func (r *robot) isTimedSaveDue(now time.Time, isFinal bool) bool {
	// If readings trigger ticks, the downtime does not bound the number of ticks since the last save.
	isUnbounded := r.hasTimedPermission && slices.ContainsFunc(r.fleet.sources, func(source Source) bool { return source.TriggersTick })
	return r.hasTimedOrder.Load() && (isFinal || isUnbounded || now.Sub(r.lastSave.time) > timedSaveInterval)
}
