package orders

import (
	"cmp"
	"math/bits"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

type activeCap struct {
	*core.Cap
	limit     int64
	exemption *compiled.Condition // nil for an unconditional cap
	instance  *instance
	order     *Standing
}

// compareCaps sorts the caps on single arguments first, and then those on vectors by ascending limit. Scaling a vector rounds
// it, so the lowest limit must come first for the others to have no effect.
func compareCaps(a, b activeCap) int {
	if a.Norm == nil || b.Norm == nil {
		return cmp.Compare(len(a.Norm), len(b.Norm))
	}
	scaleA, scaleB := a.Param.Type.Scale, b.Param.Type.Scale
	commonScale := min(scaleA, scaleB)
	return cmp.Or(
		cmp.Compare(fixed.Rescale(a.limit, scaleA, commonScale), fixed.Rescale(b.limit, scaleB, commonScale)),
		cmp.Compare(a.limit%fixed.Unit(scaleA-commonScale), b.limit%fixed.Unit(scaleB-commonScale)),
	)
}

// applyCaps limits args, the arguments of option. It returns a cap that leaves no value in range, or nil.
// Only a cap with a condition reads frame, and no option with literal arguments has one.
func (o *Objective) applyCaps(frame compiled.Frame, args []int64, option *core.Option) *activeCap {
	for i := range o.caps {
		c := &o.caps[i]
		if c.Action != option.Action {
			continue
		}
		if c.exemption != nil {
			c.instance.setHoles(frame)
			if c.exemption.IsTrue(frame) {
				continue
			}
		}
		if !c.apply(args) {
			return c
		}
	}
	return nil
}

func (c *activeCap) getArgument(args []int64, param *core.Field) *int64 {
	return &args[param.Slot-c.Action.Params[0].Slot]
}

// apply limits args, and reports whether they stay in range.
func (c *activeCap) apply(args []int64) bool {
	if c.Norm != nil {
		return c.scaleVector(args)
	}
	arg := c.getArgument(args, c.Param)
	*arg = min(max(*arg, -c.limit), c.limit)
	return c.Param.Type.Holds(*arg)
}

// scaleVector multiplies each component by limit / length, rounding toward zero, if the length exceeds the limit.
func (c *activeCap) scaleVector(args []int64) (isInRange bool) {
	square := func(param *core.Field) uint64 {
		component := fixed.Rescale(*c.getArgument(args, param), param.Type.Scale, c.Param.Type.Scale)
		return uint64(component * component)
	}
	var squaredLength uint64
	for _, param := range c.Norm {
		squaredLength += square(param)
	}
	overflow, squaredLimit := bits.Mul64(uint64(c.limit), uint64(c.limit))
	if overflow != 0 || squaredLength <= squaredLimit {
		return true
	}
	isInRange = true
	for _, param := range c.Norm {
		high, low := bits.Mul64(square(param), squaredLimit)
		scaledSquare, _ := bits.Div64(high, low, squaredLength)
		arg := c.getArgument(args, param)
		*arg = fixed.Rescale(int64(floorSquareRoot(scaledSquare)), c.Param.Type.Scale, param.Type.Scale) * (1 - 2*core.Truth(*arg < 0))
		isInRange = isInRange && param.Type.Holds(*arg)
	}
	return isInRange
}

// floorSquareRoot returns the largest integer whose square is at most n.
func floorSquareRoot(n uint64) (root uint64) {
	for bit := uint64(1) << ((bits.Len64(n) + 1) / 2) >> 1; bit != 0; bit >>= 1 {
		if candidate := root | bit; candidate*candidate <= n {
			root = candidate
		}
	}
	return root
}
