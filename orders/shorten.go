package orders

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// IsPermission reports whether the order can make an agent do what it otherwise would not: it demands a goal, or forbids a vital one by name.
func (s Standing) IsPermission() bool {
	releasesVitalGoal := func(ban *core.Ban) bool {
		return slices.ContainsFunc(ban.Goals, func(goal *core.Goal) bool { return goal.Vital && ban.Names(goal) })
	}
	return s.hasDemandClause() || slices.ContainsFunc(s.instances, func(i instance) bool { return slices.ContainsFunc(i.order.Forbids, releasesVitalGoal) })
}

// Shorten returns the objective in which a timed order has at most ticksLeft ticks left from tick on.
// The order is the newest one with text and issuer that has oldTicksLeft. If there is none, the result is o.
func (o *Objective) Shorten(text, issuer string, oldTicksLeft, ticksLeft, tick int64) *Objective {
	standing := o.standing
	for key, s := range o.standing.all() {
		if s.IsTimed() && s.Text == text && s.Issuer == issuer && s.countTicksLeft(tick) == oldTicksLeft {
			s.hasActed, s.endTick = true, tick+min(max(ticksLeft, 0), oldTicksLeft)
			standing.SortedMap = o.standing.Set(key, s)
		}
	}
	return o.book.findObjective(standing)
}
