package timespec

import (
	"fmt"
	"slices"
)

// request is an order or a cancellation. A cancellation with no order is "cancel all".
type request struct {
	order          *order
	hole           int64
	issuer         string
	isCancellation bool
	// supervisor is the sender of a cancellation of the orders of issuer, or empty.
	supervisor string
	// lifetime is the suffix of a timed order, and tickCount its length in ticks.
	lifetime  string
	tickCount int64
}

func (r request) formatPhrase() string {
	if r.order == nil {
		return "all"
	}
	if r.order.hasHole {
		return fmt.Sprint(r.order.phrase, " ", r.hole)
	}
	return r.order.phrase
}

// isTimedRestriction is false for a timed order that also demands, which is replaced as any demand is.
func (r request) isTimedRestriction() bool {
	return r.tickCount > 0 && r.order.demanded == ""
}

type standingOrder struct {
	request
	arrivalTick int64
	isDemanding bool
}

// isReplacedBy reports whether next, an order of the same issuer, ends all of s.
func (s *standingOrder) isReplacedBy(next request) bool {
	isSameOrder := s.order == next.order
	if s.isTimedRestriction() || next.isTimedRestriction() {
		return isSameOrder && s.hole == next.hole && s.tickCount == next.tickCount
	}
	if next.tickCount > 0 && next.order.isRestriction() && s.order.demanded == "" {
		// A timed order that demands and restricts must not leave less restriction when it lapses.
		return false
	}
	if isSameOrder && (s.hole == next.hole || s.order.capTarget != "" || s.order.demanded != "") {
		return true
	}
	return s.order.group != "" && s.order.group == next.order.group
}

// submitRequest applies r before the next tick, and reports whether it is accepted.
func (in *interpreter) submitRequest(r request) bool {
	previousCount := len(in.standing)
	in.standing = slices.DeleteFunc(in.standing, func(s *standingOrder) bool {
		if s.issuer != r.issuer {
			in.effects.addIf("order of another issuer stands", s.order == r.order)
			return false
		}
		if r.isCancellation {
			return r.order == nil || s.order == r.order && s.hole == r.hole
		}
		if s.isReplacedBy(r) {
			in.effects.addIf("group", s.order != r.order)
			in.effects.addIf("order replaces itself", s.order == r.order)
			return true
		}
		in.effects.addIf("timed restriction stands beside another", s.order == r.order && r.isTimedRestriction())
		if r.order.demanded == "" {
			return false
		}
		s.isDemanding = false
		return !s.order.isRestriction()
	})
	if r.isCancellation {
		isEffective := len(in.standing) < previousCount
		in.effects.addIf("cancel", isEffective)
		in.effects.addIf("cancel by a supervisor", isEffective && r.supervisor != "")
		return isEffective || r.order == nil
	}
	in.standing = append(in.standing, &standingOrder{r, in.tick, r.order.demanded != ""})
	return true
}

// removeLapsedOrders removes and returns the orders that lapse on this tick.
func (in *interpreter) removeLapsedOrders() (lapsed []*standingOrder) {
	in.standing = slices.DeleteFunc(in.standing, func(s *standingOrder) bool {
		switch {
		case s.tickCount > 0 && in.tick >= s.arrivalTick+s.tickCount:
			in.effects.add("timed order lapses")
		case in.tick > s.arrivalTick && in.frame.evaluateClause(s.order.until).isTrue():
			in.effects.add("order lapses by until")
		default:
			return false
		}
		lapsed = append(lapsed, s)
		return true
	})
	return lapsed
}

// findDemand returns the newest demand that stands, or nil.
func (in *interpreter) findDemand() *standingOrder {
	for _, s := range slices.Backward(in.standing) {
		if s.isDemanding {
			return s
		}
	}
	return nil
}

// applyCaps limits the arguments of c, and reports whether they still fit their parameters.
func (in *interpreter) applyCaps(c *choice) bool {
	called := c.option.action
	for index, parameter := range called.parameters {
		in.limitLength(c.arguments[index:index+1], called.name+"."+parameter)
	}
	if called.name == "drive" {
		in.limitLength(c.arguments, normTarget)
	}
	return called.name != "lift" || c.arguments[0] >= minLiftValue
}

// limitLength scales vector to the lowest cap on target. A single argument is a vector with one component.
func (in *interpreter) limitLength(vector []int64, target string) {
	limit := int64(neverTicks)
	for _, s := range in.standing {
		if s.order.capTarget != target {
			continue
		}
		condition := in.frame.evaluateGuard(s.order.capCondition, bindings{})
		in.effects.addIf("cap with a false condition", condition.isFalse())
		in.effects.addIf("cap with an unknown condition", !condition.isKnown)
		if !condition.isFalse() {
			limit = min(limit, s.hole)
		}
	}
	var squaredLength int64
	for _, argument := range vector {
		squaredLength += argument * argument
	}
	if squaredLength <= limit*limit {
		return
	}
	in.effects.add("caps " + target)
	for index, argument := range vector {
		scaled := argument
		for scaled*scaled*squaredLength > argument*argument*limit*limit {
			scaled -= max(-1, min(1, scaled))
		}
		vector[index] = scaled
	}
}

// isForbidden reports whether a standing order forbids c, whose arguments are capped.
func (in *interpreter) isForbidden(c *choice) bool {
	names := []string{c.goal.name, c.goal.name + "." + c.option.label, c.option.action.name, c.option.action.effect}
	return slices.ContainsFunc(in.standing, func(s *standingOrder) bool {
		if !slices.ContainsFunc(s.order.forbidden, func(target string) bool { return slices.Contains(names, target) }) {
			return false
		}
		locals := map[string]int64{"n": s.hole}
		for index, parameter := range c.option.action.parameters {
			locals[c.option.action.name+"."+parameter] = c.arguments[index]
		}
		return !in.frame.evaluateGuard(s.order.forbidCondition, bindings{locals: locals}).isFalse()
	})
}

func (in *interpreter) isForbiddenByName(g *goal) bool {
	return slices.ContainsFunc(in.standing, func(s *standingOrder) bool {
		return slices.Contains(s.order.forbidden, g.name) && in.frame.evaluateGuard(s.order.forbidCondition, bindings{}).isTrue()
	})
}
