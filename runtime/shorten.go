package runtime

import (
	"fmt"

	"github.com/bridle/bridle/orders"
)

// ShortenOrder leaves order, a timed element of Standing, at most ticksLeft ticks. With zero, it lapses before the next decision.
// It is for a host with a clock, when time has passed without ticks. It never lengthens an order.
func (a *Agent) ShortenOrder(order orders.Standing, ticksLeft int64) {
	if ticksLeft < order.TicksLeft {
		a.applyShorten(Event{Kind: ShortenEvent, Text: order.Text, Issuer: order.Issuer, Data: fmt.Appendf(nil, "%d %d", order.TicksLeft, ticksLeft)})
	}
}

func (a *Agent) applyShorten(event Event) {
	var oldTicksLeft, ticksLeft int64
	_, err := fmt.Sscan(string(event.Data), &oldTicksLeft, &ticksLeft)
	a.inbox.Lock()
	defer a.inbox.Unlock()
	if err == nil {
		a.inbox.latest = a.inbox.latest.Shorten(event.Text, event.Issuer, oldTicksLeft, ticksLeft, a.inbox.nextTick.Load())
	}
	a.enqueue(event)
}
