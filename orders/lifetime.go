package orders

import (
	"math"
	"slices"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// lifetime is when a standing order lapses by itself.
type lifetime struct {
	// duration is the number of ticks for which a timed order stands, and zero for any other.
	duration int64
	// hasActed is true once a tick has decided under an order that can lapse. A timed order then lapses on endTick.
	hasActed bool
	endTick  int64
}

func (l lifetime) countTicksLeft(tick int64) int64 {
	if l.duration == 0 || !l.hasActed {
		return l.duration
	}
	return max(l.endTick-tick, 0)
}

// IsTimed reports whether the order was given with a duration, so that TicksLeft applies.
func (s Standing) IsTimed() bool { return s.duration != 0 }

func (s Standing) canLapse() bool {
	return s.IsTimed() || slices.ContainsFunc(s.instances, func(i instance) bool { return i.order.Until != nil })
}

// lifetimes holds what a tick tests to learn whether an objective changes.
type lifetimes struct {
	nextChangeTick int64 // on which an order first acts, or a timed one lapses
	untilOrders    []*Standing
}

func (o *Objective) addLifetime(s *Standing) {
	if !s.canLapse() {
		return
	}
	if o.lifetimes == nil {
		o.lifetimes, o.hasEndings = &lifetimes{nextChangeTick: math.MaxInt64}, true
	}
	switch {
	case !s.hasActed:
		o.lifetimes.nextChangeTick = 0
	case s.IsTimed():
		o.lifetimes.nextChangeTick = min(o.lifetimes.nextChangeTick, s.endTick)
	}
	if !slices.ContainsFunc(s.instances, func(i instance) bool { return i.order.Until == nil }) {
		o.lifetimes.untilOrders = append(o.lifetimes.untilOrders, s)
	}
}

// HasEndings reports whether a report can end an order or an activation. It is one test, so that other policies pay nothing.
func (o *Objective) HasEndings() bool { return o.hasEndings }

// HasLifetimes reports whether some order can lapse.
func (o *Objective) HasLifetimes() bool { return o.lifetimes != nil }

// isUntilTrue reports whether each order that shares the phrase of s has an until that is known to be true.
func (b *Book) isUntilTrue(s *Standing, frame compiled.Frame) bool {
	for i := range s.instances {
		condition := b.untilConditions[s.instances[i].order]
		s.instances[i].setHoles(frame)
		if condition == nil || !condition.IsTrue(frame) {
			return false
		}
	}
	return true
}

// IsChangedBy reports whether Advance would change an objective that HasLifetimes. It allocates nothing.
func (o *Objective) IsChangedBy(tick int64, report compiled.Frame) bool {
	return tick >= o.lifetimes.nextChangeTick || slices.ContainsFunc(o.lifetimes.untilOrders, func(s *Standing) bool { return o.book.isUntilTrue(s, report) })
}

// Advance returns the objective of a tick, and an answer for each order that lapses on it. The new orders start their lifetimes.
func (o *Objective) Advance(tick int64, report compiled.Frame) (next *Objective, lapses []Answer) {
	standing := o.standing
	for key, s := range o.standing.all() {
		switch {
		case !s.canLapse():
		case !s.hasActed:
			s.hasActed, s.endTick = true, (tick+s.duration)*core.Truth(s.IsTimed())
			standing.SortedMap = standing.Set(key, s)
		case s.IsTimed() && tick >= s.endTick || o.book.isUntilTrue(&s, report):
			standing.SortedMap = standing.Delete(key)
			lapses = append(lapses, Answer{Text: s.Text, Issuer: s.Issuer, Status: Lapsed})
		}
	}
	return o.book.findObjective(standing), lapses
}
