package compiled

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// maxDeferredSize bounds the nodes that one deferred condition compiles. Deferred code is not shared, so a large
// let that many conditions read goes into the report's code.
const maxDeferredSize = 64

// Condition is a compiled condition that may read a choice. It is evaluated only on request.
type Condition struct {
	code  Code
	truth Register
}

// Condition compiles e. The parts that depend on the report alone are evaluated once a tick.
func (b *Builder) Condition(e *core.Expr) (c Condition) {
	c.code = b.Local(func() { c.truth = b.emitTruth(e) })
	return c
}

// DeferredCondition is Condition for one that is requested seldom: it adds nothing to the ticks that do not request it.
func (b *Builder) DeferredCondition(e *core.Expr) (c Condition) {
	c.code = b.compileDeferred(e, maxDeferredSize, func() { c.truth = b.emitTruth(e) })
	return c
}

// DeferredValues compiles values, which may read a choice, as DeferredCondition does. The registers are valid after the code runs.
func (b *Builder) DeferredValues(values []*core.Expr) (code Code, registers []Register) {
	code = b.compileDeferred(&core.Expr{Args: values}, maxDeferredSize*len(values), func() {
		for _, value := range values {
			registers = append(registers, b.Value(value))
		}
	})
	return code, registers
}

// compileDeferred returns the code that compile adds for e. If e has more than maxSize new nodes, only its local part is returned.
func (b *Builder) compileDeferred(e *core.Expr, maxSize int, compile func()) Code {
	size := 0
	e.Walk(func(part *core.Expr) bool {
		_, isCompiled := b.report.values[part]
		size++
		return !isCompiled && size <= maxSize
	})
	if size > maxSize {
		return b.Local(compile)
	}
	deferred := newScope()
	deferred.parent, b.scopes[0] = b.report, deferred
	local := b.Local(compile)
	b.scopes[0] = b.report
	return slices.Concat(deferred.code, local)
}

// IsTrue reports whether the condition is known to be true, for the object, the arguments and the holes that are in frame.
func (c *Condition) IsTrue(frame Frame) bool {
	c.code.Run(frame)
	return frame.Get(c.truth) != 0
}
