package panels

import (
	"slices"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

type orderKey struct{ text, issuer string }

// Arrivals holds the tick on which each standing order arrived. It must be given every tick of a track, from the first.
type Arrivals struct {
	ticks     map[orderKey]int64 // -1 for an order that stood before the first tick
	isStarted bool
}

// Add records the orders that arrived for d.
func (a *Arrivals) Add(d runtime.Decision) {
	if a.isStarted && len(d.Orders()) == 0 {
		return
	}
	ticks := map[orderKey]int64{}
	standing := d.Standing()
	acceptedCount := len(slices.DeleteFunc(slices.Clone(d.Orders()), func(answer orders.Answer) bool { return answer.Status != orders.Accepted }))
	for i, order := range standing {
		key := orderKey{order.Text, order.Issuer}
		tick, isKnown := a.ticks[key]
		switch {
		case isKnown:
			ticks[key] = tick
		case i >= len(standing)-acceptedCount: // standing is sorted by arrival
			ticks[key] = d.Tick()
		default:
			ticks[key] = -1
		}
	}
	a.ticks, a.isStarted = ticks, true
}

// findTick returns the tick on which order arrived, or nil if that is not known. A nil receiver knows none.
func (a *Arrivals) findTick(order orders.Standing) *int64 {
	if a == nil {
		return nil
	}
	if tick, isKnown := a.ticks[orderKey{order.Text, order.Issuer}]; isKnown && tick >= 0 {
		return &tick
	}
	return nil
}
