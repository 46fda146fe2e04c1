package timespec

import (
	"encoding/json"
	"fmt"
)

// readings holds the facts of one tick. An unknown fact is absent from scalars.
type readings struct {
	scalars     map[string]int64
	items       []object
	isListKnown bool
}

// generateReadings returns facts of which most repeat previous, and gapPercent are unknown.
func (g *generator) generateReadings(previous readings, gapPercent int) readings {
	next := readings{scalars: map[string]int64{}}
	for _, name := range []string{"a", "b", "c", "x", "y"} {
		number, isKnown := previous.scalars[name]
		if !isKnown || g.drawChance(35) {
			number = g.rng.Int64N(10)
			if name < "x" {
				number = min(number/4, 1)
			}
		}
		if !g.drawChance(gapPercent) {
			next.scalars[name] = number
		}
	}
	if g.drawChance(gapPercent) {
		return next
	}
	next.isListKnown = true
	if previous.isListKnown && g.drawChance(65) {
		next.items = previous.items
		return next
	}
	for _, id := range g.rng.Perm(objectCount)[:g.rng.IntN(objectCount+1)] {
		next.items = append(next.items, object{"id": int64(id), "size": g.rng.Int64N(10), "hot": min(g.rng.Int64N(3), 1)})
	}
	return next
}

func encodeReadings(r readings) ([]byte, error) {
	message := map[string]any{}
	for name, number := range r.scalars {
		message[name] = number
		if name < "x" {
			message[name] = number == 1
		}
	}
	if r.isListKnown {
		items := []any{}
		for _, item := range r.items {
			items = append(items, map[string]any{"id": item["id"], "size": item["size"], "hot": item["hot"] == 1})
		}
		message["items"] = items
	}
	return json.Marshal(message)
}

// generateRequest returns an order or a cancellation. Most cancellations name one of standing.
func (g *generator) generateRequest(standing []*standingOrder) request {
	r := request{order: drawElement(g, g.policy.orders...), issuer: drawElement(g, "", "", "day", "night")}
	if r.order.demandsObject {
		r.hole = g.rng.Int64N(objectCount)
	} else if r.order.hasHole {
		r.hole = g.rng.Int64N(7)
	}
	r.isCancellation = g.drawChance(20 + 8*len(standing))
	if r.isCancellation {
		if len(standing) > 0 && g.drawChance(70) {
			existing := drawElement(g, standing...)
			r.order = existing.order
			r.hole = existing.hole
			r.issuer = drawElement(g, existing.issuer, existing.issuer, r.issuer)
		} else if g.drawChance(60) {
			r.order = nil
		}
		r.supervisor = drawElement(g, "", "", "", "supervisor")
		return r
	}
	if g.drawChance(35) {
		period := g.policy.tickMilliseconds
		count := 2 + g.rng.Int64N(5)
		unit := drawElement(g, "ticks", "ticks", "ticks", "ticks", "seconds", "seconds", "minutes", "hours")
		milliseconds := count * map[string]int64{"ticks": period, "seconds": 1000, "minutes": 60000, "hours": 3600000}[unit]
		r.lifetime = fmt.Sprintf(" for %d %s", count, unit)
		r.tickCount = (milliseconds + period - 1) / period
	}
	return r
}
