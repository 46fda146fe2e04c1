package prove

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// activeCap is a cap of one instance of an order, with its limit at the scale of its parameter.
type activeCap struct {
	*core.Cap
	isActive aig.Wire
	limit    number
}

// listCappedParams returns the parameters that limit applies to.
func listCappedParams(limit *core.Cap) []*core.Field {
	if limit.Norm != nil {
		return limit.Norm
	}
	return []*core.Field{limit.Param}
}

// getCapRange returns a value, at the scale of limit.Param, from which on limit has no effect.
func getCapRange(limit *core.Cap) (total int64) {
	for _, param := range listCappedParams(limit) {
		total += fixed.Rescale(max(param.Type.Max, -param.Type.Min), param.Type.Scale, limit.Param.Type.Scale)
	}
	return total
}

func (r *rulesEncoder) encodeCap(limit *core.Cap, instance orderInstance) activeCap {
	from, to := limit.At.Type.Scale, limit.Param.Type.Scale
	n := scaleUp(r.encode(limit.At, instance.scope).number, to-from)
	if from > to {
		n = r.divideNumbers(n, constantNumber(fixed.Unit(from-to)), aig.NewInterval(fixed.Rescale(limit.At.Type.Min, from, to), fixed.Rescale(limit.At.Type.Max, from, to)))
	}
	isActive := instance.isStanding
	if limit.When != nil {
		isActive = r.And(isActive, r.isFalse(r.encode(limit.When, instance.scope)).Not())
	}
	return activeCap{limit, isActive, n}
}

// scaleUp returns n with digitCount more digits after the point, if that is positive.
func scaleUp(n number, digitCount int) number {
	return n.scaleBy(constantNumber(fixed.Unit(max(digitCount, 0))).constant)
}

// encodeArguments returns the scope of option for target, with the arguments that isRead, under the caps of the instances from
// listInstances. It also returns the condition that they are in range.
func (r *rulesEncoder) encodeArguments(option *core.Option, target object, isRead func(*core.Field) bool, listInstances func(*core.Order) []orderInstance) (s *scope, areInRange aig.Wire) {
	var caps []activeCap
	params := option.Action.Params
	hasNorm := slices.ContainsFunc(r.caps[option.Action], func(limit orderCap) bool { return limit.Norm != nil && slices.ContainsFunc(limit.Norm, isRead) })
	for _, limit := range r.caps[option.Action] {
		if hasNorm || limit.Norm == nil && isRead(limit.Param) {
			for _, instance := range listInstances(limit.order) {
				caps = append(caps, r.encodeCap(limit.Cap, instance))
			}
		}
	}
	args := make([]value, len(params))
	for i, param := range params {
		if hasNorm || isRead(param) {
			args[i] = r.encode(option.Args[i], target.scope)
		}
	}
	if hasNorm {
		args = r.applyNormCaps(option.Action, args, caps)
	} else {
		args = r.applyScalarCaps(params, args, caps)
	}
	s, areInRange = target.scope, aig.True
	for i, param := range params {
		if slices.ContainsFunc(caps, func(c activeCap) bool { return slices.Contains(listCappedParams(c.Cap), param) }) && !param.Type.Holds(0) {
			areInRange = r.And(areInRange, r.isInRange(args[i].number, param.Type.Min, param.Type.Max))
		}
		if isRead(param) {
			s = s.withSlots(param.Slot, args[i])
		}
	}
	return s, areInRange
}

// applyScalarCaps returns args, the arguments for params, under those of caps that are not on a vector.
func (r *rulesEncoder) applyScalarCaps(params []*core.Field, args []value, caps []activeCap) []value {
	args = slices.Clone(args)
	for _, c := range caps {
		if i := slices.Index(params, c.Param); i >= 0 {
			args[i].number = r.selectNumber(c.isActive, r.minimum(r.maximum(args[i].number, c.limit.negated()), c.limit), args[i].number)
		}
	}
	return args
}

// applyNormCaps returns args under caps, of which some are on a vector. Where one of those scales the arguments, the result depends
// on the sequence of the orders. It is then any vector within all the limits whose components have moved toward zero.
func (r *rulesEncoder) applyNormCaps(action *core.Action, args []value, caps []activeCap) []value {
	key, isScaled := action.Name, aig.False
	for _, c := range caps {
		key += fmt.Sprint(" ", c.isActive, c.limit.formatKey(), c.Param.Name)
		isScaled = r.Or(isScaled, r.exceedsNorm(action, args, c))
	}
	for _, arg := range args {
		if arg.constant != nil {
			key += " " + arg.formatKey()
		}
	}
	r.approximateWires = append(r.approximateWires, isScaled)
	clamped := r.applyScalarCaps(action.Params, args, caps)
	scaled, isTooLong := slices.Clone(clamped), aig.False
	var components []int
	for i, param := range action.Params {
		if slices.ContainsFunc(caps, func(c activeCap) bool { return slices.Contains(c.Norm, param) }) {
			limit := r.getSharedInput(key+param.Name, func() value { return value{number: r.newVariable(0, max(param.Type.Max, -param.Type.Min))} }).number
			scaled[i].number, components = r.minimum(r.maximum(clamped[i].number, limit.negated()), limit), append(components, i)
		}
	}
	for _, c := range caps {
		isTooLong = r.Or(isTooLong, r.exceedsNorm(action, scaled, c))
	}
	for _, i := range components {
		clamped[i].number = r.selectNumber(isScaled, r.selectNumber(isTooLong, constantNumber(0), scaled[i].number), clamped[i].number)
	}
	return clamped
}

// exceedsNorm returns the condition that c is an active cap on a vector, and that args make that too long.
func (r *rulesEncoder) exceedsNorm(action *core.Action, args []value, c activeCap) aig.Wire {
	if c.Norm == nil {
		return aig.False
	}
	var squares []number
	for _, param := range c.Norm {
		component := scaleUp(args[slices.Index(action.Params, param)].number, c.Param.Type.Scale-param.Type.Scale)
		squares = append(squares, r.multiplyNumbers(component, component))
	}
	return r.And(c.isActive, r.isLess(r.multiplyNumbers(c.limit, c.limit), sumNumbers(squares...)))
}

// listCapInstances returns an instance of order, which has a cap. Several issuers can give different hole values, so each use gets a
// new instance, unless one value minimises all of the order's caps.
func (r *rulesEncoder) listCapInstances(order *core.Order) []orderInstance {
	hasOneLowest := len(order.Holes) == 0 || len(order.Holes) == 1 && !slices.ContainsFunc(order.Caps, func(c *core.Cap) bool {
		return c.At.Op != core.Slot || c.When != nil && c.When.Scopes != 0
	})
	if i := slices.IndexFunc(r.givenOrders, func(given *givenOrder) bool { return given.members[0].Order == order }); i >= 0 && hasOneLowest {
		return r.givenOrders[i].instances
	}
	return []orderInstance{r.newInstance(order)}
}
