package compiled

import (
	"github.com/bridle/bridle/internal/lang/core"
)

// CopyPreviousValues adds the code that keeps each history's value of the previous tick. It must precede all other code.
func (b *Builder) CopyPreviousValues(histories []*core.History) {
	for _, h := range histories {
		if h.PreviousSlot != 0 {
			b.Preset(h.PreviousSlot, h.Initial)
			b.emitBranches(func(steps *branchBuilder) int32 {
				return steps.addStep(step{kind: stepCopy, dst: int32(h.PreviousSlot), a: int32(h.Slot)})
			})
		}
	}
}

// Track adds the update of a history's slot to the report's code, unless that has it.
func (b *Builder) Track(h *core.History) {
	if b.tracked[h] {
		return
	}
	b.tracked[h] = true
	b.Preset(h.Slot, h.Initial)
	switch {
	case h.Kind == core.Param:
	case h.Value == nil && h.Upper != nil:
		b.Track(h.Upper) // which updates both bounds
	default:
		b.emitBranches(func(steps *branchBuilder) int32 { return steps.update(h) })
	}
}

// update returns the steps that update h.
func (b *branchBuilder) update(h *core.History) int32 {
	const end = 0
	countUp := func(slot Register, next int32) int32 {
		return b.addStep(step{kind: stepIncrement, dst: int32(slot), a: int32(slot), low: core.MaxTicks, next: next})
	}
	switch {
	case h.Value == nil && h.Lower != nil:
		lower := h.Lower.Slot
		return b.branch(h.When, 0, b.addSet(h.Slot, 0, b.addSet(lower, 0, end)), countUp(h.Slot, countUp(lower, end)), countUp(h.Slot, b.addSet(lower, 0, end)))
	case h.Value == nil:
		return b.test(h.When, true, 0, b.addSet(h.Slot, 0, end), countUp(h.Slot, end))
	case h.Kind == core.State && h.Type.Kind == core.Bool:
		return b.branch(h.Value, 0, b.addSet(h.Slot, 1, end), b.addSet(h.Slot, 0, end), end)
	case h.Kind == core.State:
		return b.withOperand(removeClamps(h), 0, func(value Register) int32 {
			return b.addStep(step{kind: stepClamp, dst: int32(h.Slot), a: int32(value), low: h.Type.Min, width: uint64(h.Type.Max - h.Type.Min)})
		})
	}
	return b.test(h.When, true, 0, b.assign(h.Slot, h.Value, 0, end), end)
}

// removeClamps returns the value of a state without the bounds that stepClamp applies.
func removeClamps(h *core.History) *core.Expr {
	value := h.Value
	for value.Op == core.Min && core.IsConstant(value.Args[1], h.Type.Max) || value.Op == core.Max && core.IsConstant(value.Args[1], h.Type.Min) {
		value = value.Args[0]
	}
	return value
}

// emitConditional compiles an If that reads only the report, and returns its register.
func (b *Builder) emitConditional(e *core.Expr) Register {
	result := b.Allocate(1)
	b.emitBranches(func(steps *branchBuilder) int32 { return steps.assign(result, e, 0, 0) })
	return result
}

// canBranch reports whether e, in the scope s, is small enough for emitConditional.
func (b *Builder) canBranch(s *scope, e *core.Expr) bool {
	return s == b.report && e.Op == core.If && b.countInlinedNodes(e) <= maxBranchedSize
}
