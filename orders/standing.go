package orders

import (
	"iter"
	"slices"

	"github.com/benbjohnson/immutable"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Standing is an active order.
type Standing struct {
	// Text is the phrase as the policy spells it, with its holes filled.
	Text string
	// Issuer is the sender's name, or empty.
	Issuer string
	// TicksLeft is the number of ticks for which an order that IsTimed still stands.
	TicksLeft int64

	lifetime
	normalizedText string     // the normalised input words, which always parse to the same instances
	instances      []instance // more than one if several orders share the phrase
	// isDemandReplaced is true if a newer demand replaced this order's demand. Its other clauses still apply.
	isDemandReplaced bool
}

// instance is an order with its holes filled.
type instance struct {
	order    *core.Order
	values   []int64
	caps     []int64     // each at its parameter's scale
	idHolder *ids.Holder // keeps the codes of the ids among values
}

func (i *instance) fillHoles(slots []int64) {
	for index, hole := range i.order.Holes {
		slots[hole.Slot] = i.values[index]
	}
}

// Holes returns the name and value of each hole in the phrase, such as the zone in "stay out of {zone}".
func (s Standing) Holes() []refusals.Reading {
	fields := make([]*core.Field, len(s.instances[0].values))
	for i, hole := range s.instances[0].order.Holes {
		fields[i] = &hole.Field
	}
	return facts.Describe(fields, s.instances[0].values)
}

// Forbids lists the effects, actions and goals that the order forbids, always or under a condition.
func (s Standing) Forbids() (targets []string) {
	for _, i := range s.instances {
		for _, ban := range i.order.Forbids {
			targets = append(targets, ban.Targets...)
		}
	}
	return targets
}

// Demands is the name of the goal that the order demands. It is empty if there is none, or if a newer demand is active.
func (s Standing) Demands() string {
	if goal := s.findDemand(); goal != nil {
		return goal.Name
	}
	return ""
}

func (s Standing) findDemand() *core.Goal {
	if demander := s.findDemander(); demander != nil {
		return demander.order.Demands
	}
	return nil
}

// findDemander returns the instance that makes the order's demand, or nil.
func (s Standing) findDemander() (demander *instance) {
	for i := range s.instances {
		if s.instances[i].order.Demands != nil && !s.isDemandReplaced {
			demander = &s.instances[i]
		}
	}
	return demander
}

func (s Standing) hasDemandClause() bool {
	return slices.ContainsFunc(s.instances, func(i instance) bool { return i.order.Demands != nil })
}

// isReplacedBy reports whether added, a newer order of the same issuer, ends all of s.
func (s Standing) isReplacedBy(added Standing) bool {
	switch {
	case s.IsTimed() && !s.hasDemandClause():
		// A timed restriction stands until it lapses. The same one again covers all of its remaining ticks.
		return s.duration == added.duration && s.countMatches(added, instance.equals) == len(s.instances)
	case added.IsTimed() && added.isRestriction() && (!added.hasDemandClause() || !s.hasDemandClause()):
		return false
	}
	return s.countMatches(added, instance.replaces) == len(s.instances)
}

func (s Standing) isRestriction() bool {
	return slices.ContainsFunc(s.instances, func(i instance) bool { return i.order.Forbids != nil || i.order.Caps != nil })
}

func (i instance) equals(other instance) bool {
	return i.order == other.order && slices.Equal(i.values, other.values)
}

// replaces reports whether i supersedes other: the same order, with equal values in all non-cap holes unless ReplacesItself is set,
// or any order of its group.
func (i instance) replaces(other instance) bool {
	if i.order.Group != "" || i.order != other.order {
		return i.order.Group != "" && i.order.Group == other.order.Group
	}
	for index, hole := range i.order.Holes {
		if !i.order.ReplacesItself && !hole.IsCapLimit && i.values[index] != other.values[index] {
			return false
		}
	}
	return true
}

// countMatches counts the instances of s that match an instance of other.
func (s Standing) countMatches(other Standing, matches func(instance, instance) bool) (count int) {
	for _, own := range s.instances {
		if slices.ContainsFunc(other.instances, func(candidate instance) bool { return matches(candidate, own) }) {
			count++
		}
	}
	return count
}

// standingOrders is a persistent collection, keyed by order of arrival. Objectives share it with each other, and across goroutines.
type standingOrders struct {
	*immutable.SortedMap[int, Standing]
}

func newStandingOrders() standingOrders {
	return standingOrders{immutable.NewSortedMap[int, Standing](nil)}
}

// all yields the orders with their keys, oldest first.
func (s standingOrders) all() iter.Seq2[int, Standing] {
	return func(yield func(int, Standing) bool) {
		for iterator := s.Iterator(); !iterator.Done(); {
			if key, order, _ := iterator.Next(); !yield(key, order) {
				return
			}
		}
	}
}

func (s standingOrders) appendOrder(order Standing) standingOrders {
	iterator := s.Iterator()
	iterator.Last()
	lastKey, _, _ := iterator.Prev()
	return standingOrders{s.Set(lastKey+1, order)}
}
