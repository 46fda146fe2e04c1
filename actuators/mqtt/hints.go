package mqtt

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/orders"
)

// suggestOverride returns the message with which a supervisor can cancel another issuer's order that their cancellation left standing, or "".
func (f *Fleet) suggestOverride(answer *orderAnswer) string {
	if answer.Overrides != nil || !slices.Contains(f.config.Supervisors, answer.Issuer) || !orders.IsCancellation(answer.Text) {
		return ""
	}
	for _, order := range f.listRemainingOrders(answer) {
		standing := groupOrder{Text: order.text, Issuer: order.issuer}
		override := groupOrder{Text: answer.Text, Issuer: answer.Issuer, Overrides: &standing.Issuer}
		if standing.Issuer != answer.Issuer && f.isSuperseded(standing, override) {
			return fmt.Sprintf("to cancel another issuer's order, send %s", mustMarshal(fleetapi.Order{Text: override.Text, Overrides: override.Overrides}))
		}
	}
	return ""
}

// listRemainingOrders returns the distinct orders that stand for the target of answer, or for a robot that refused it.
func (f *Fleet) listRemainingOrders(answer *orderAnswer) (remaining []retainedOrder) {
	for i, text := range answer.Standing {
		remaining = append(remaining, retainedOrder{text: text})
		if answer.Issuers != nil {
			remaining[i].issuer = answer.Issuers[i]
		}
	}
	if answer.GroupResult == nil {
		return remaining
	}
	for _, name := range answer.RefusedRobots {
		r := f.findRobot(name)
		r.lockAgent()
		for _, standing := range r.Agent.Standing() {
			if order := (retainedOrder{standing.Text, standing.Issuer}); !slices.Contains(remaining, order) {
				remaining = append(remaining, order)
			}
		}
		r.unlockAgent()
	}
	return remaining
}

// suggestGroup names the group that the target of answer resembles, if that target is a robot that is not reporting. Otherwise it returns "".
func (f *Fleet) suggestGroup(answer *orderAnswer) string {
	if !answer.IsSilent || len(f.config.Robots) > 0 || len(f.config.listGroups(answer.target)) > 1 {
		return ""
	}
	if group, isLikely := spell.Likely(answer.target, append(slices.Sorted(maps.Keys(f.config.Groups)), fleetapi.All)); isLikely {
		return fmt.Sprintf("no robot %q is reporting, and no group has that name; did you mean %s?", answer.target, group)
	}
	return ""
}
