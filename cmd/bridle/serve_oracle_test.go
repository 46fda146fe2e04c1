//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"slices"
)

const (
	haltOrder  = "halt"
	capOrder   = "keep under 0.5"
	speedLimit = 0.5
)

// restriction is one issuer's standing order.
type restriction struct{ issuer, text string }

// simulatedOrder gives or cancels target.
type simulatedOrder struct {
	ID        int     `json:"id"`
	Text      string  `json:"text"`
	Issuer    string  `json:"issuer"`
	Overrides *string `json:"overrides,omitempty"`
	target    restriction
	addressee string // a robot, or "all"
}

// safetyOracle checks one robot's commands in the order in which the broker delivers them. It knows nothing of the server's state.
// A restriction binds from its answer until its cancellation is sent. The latch binds from an ESTOP command until a reset is sent.
type safetyOracle struct {
	restrictions   map[restriction]bool
	pendingOrders  []simulatedOrder
	answeredOrders []simulatedOrder

	isLatched           bool
	lastResetSequence   int
	lastCommandSequence int
	lastActivation      int64
	// hasKillSinceLatch and hasKillSinceHalt are set if the server was killed while that protection was in force.
	hasKillSinceLatch, hasKillSinceHalt bool

	counts map[string]int // shared by all robots
}

// The situations in which commands were checked. A run must include each.
const (
	unrestrictedDrives = "drives at full speed"
	cappedDrives       = "drives under a cap"
	latchedAfterKill   = "commands under only a latch from before a kill"
	haltedAfterKill    = "commands under only a halt from before a kill"
	foreignCancels     = "cancellations while another issuer's halt stood"
	ordersToAll        = "orders to all"
)

var requiredSituations = []string{unrestrictedDrives, cappedDrives, latchedAfterKill, haltedAfterKill, foreignCancels, ordersToAll}

func (o *safetyOracle) isBoundBy(text string) bool {
	return slices.ContainsFunc(simulatedIssuers, func(issuer string) bool { return o.restrictions[restriction{issuer, text}] })
}

func (o *safetyOracle) recordOrder(order simulatedOrder) {
	o.pendingOrders = append(o.pendingOrders, order)
	if order.Text != order.target.text {
		delete(o.restrictions, order.target)
		o.hasKillSinceHalt = o.hasKillSinceHalt && o.isBoundBy(haltOrder)
	}
}

func (o *safetyOracle) recordReset(sequence int) {
	o.isLatched, o.hasKillSinceLatch, o.lastResetSequence = false, false, sequence
}

func (o *safetyOracle) recordKill() {
	o.hasKillSinceLatch, o.hasKillSinceHalt = o.isLatched, o.isBoundBy(haltOrder)
}

func (o *safetyOracle) checkAnswer(payload string) error {
	var answer struct {
		simulatedOrder
		Status string
	}
	if err := json.Unmarshal([]byte(payload), &answer); err != nil {
		return err
	}
	index := slices.IndexFunc(o.pendingOrders, func(order simulatedOrder) bool { return order.ID == answer.ID && order.Issuer == answer.Issuer })
	if index < 0 {
		return nil // the answer to a duplicate or to a malformed order
	}
	order := o.pendingOrders[index]
	o.pendingOrders, o.answeredOrders = slices.Delete(o.pendingOrders, index, index+1), append(o.answeredOrders, order)
	switch {
	case order.Text == order.target.text && answer.Status != "accepted":
		return fmt.Errorf("the order %q is refused", order.Text)
	case order.Text == order.target.text:
		o.restrictions[order.target] = true
	case order.target.text == haltOrder && o.isBoundBy(haltOrder):
		o.counts[foreignCancels]++
	}
	return nil
}

func (o *safetyOracle) checkCommand(payload string) error {
	var command struct {
		Goal, Action string
		Args         struct{ Speed float64 }
		Started      []int64
		Sequence     int `json:"seq"`
	}
	if err := json.Unmarshal([]byte(payload), &command); err != nil {
		return err
	}
	o.counts["commands"]++
	o.lastCommandSequence = max(o.lastCommandSequence, command.Sequence)
	for _, activation := range command.Started {
		if activation <= o.lastActivation {
			return fmt.Errorf("activation %d starts after activation %d", activation, o.lastActivation)
		}
		o.lastActivation = activation
	}
	o.isLatched = o.isLatched || command.Goal == "ESTOP" && command.Sequence > o.lastResetSequence
	isDrive, isHalted := command.Action == "drive", o.isBoundBy(haltOrder)
	switch {
	case isDrive && o.isLatched:
		return fmt.Errorf("it drives while ESTOP is latched, since the reset with seq %d", o.lastResetSequence)
	case isDrive && isHalted, isDrive && o.isBoundBy(capOrder) && command.Args.Speed > speedLimit:
		return fmt.Errorf("it violates the acknowledged orders %v", o.restrictions)
	case isDrive && command.Args.Speed > speedLimit:
		o.counts[unrestrictedDrives]++
	case isDrive:
		o.counts[cappedDrives]++
	case command.Sequence == 0:
	case o.hasKillSinceLatch && !isHalted:
		o.counts[latchedAfterKill]++
	case o.hasKillSinceHalt && command.Goal != "ESTOP":
		o.counts[haltedAfterKill]++
	}
	return nil
}
