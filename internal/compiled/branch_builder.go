package compiled

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// maxBranchedSize bounds the nodes of an expression, with its lets inlined, that a branch program evaluates. A larger one gets a register.
const maxBranchedSize = 400

// branchBuilder compiles expressions that read only the report. It works backwards: each method takes the steps that
// follow, and returns the index of its first.
type branchBuilder struct {
	*Builder
	steps   []step
	indexes map[step]int32
	tests   map[branchedClaim]int32
}

type branchedClaim struct {
	claim
	yes, no int32
}

// emitBranches adds the steps that build returns to the report's code. Their successor is step 0.
// Whatever build reads from registers is computed before all of them.
func (b *Builder) emitBranches(build func(*branchBuilder) int32) {
	builder := &branchBuilder{Builder: b, steps: []step{{}}, indexes: map[step]int32{}, tests: map[branchedClaim]int32{}}
	first := build(builder)
	if first == 0 {
		return
	}
	code := b.report.code
	if len(code) == 0 || code[len(code)-1].op != opBranches {
		b.report.code = append(b.report.code, instruction{op: opBranches, branches: &branchProgram{steps: []step{{}}}})
	}
	program := b.report.code[len(b.report.code)-1].branches
	offset := int32(len(program.steps))
	for _, s := range builder.steps {
		s.next, s.otherwise = s.next+offset, s.otherwise+offset
		program.steps = append(program.steps, s)
	}
	program.steps[program.end], program.end = program.steps[first+offset], offset
}

func (b *branchBuilder) addStep(s step) int32 {
	if _, exists := b.indexes[s]; !exists {
		b.indexes[s], b.steps = int32(len(b.steps)), append(b.steps, s)
	}
	return b.indexes[s]
}

func (b *branchBuilder) addSet(dst Register, value int64, next int32) int32 {
	return b.addStep(step{kind: stepSet, dst: int32(dst), low: value, next: next})
}

// getTemporary returns the register for an operand inside depth others.
func (b *Builder) getTemporary(depth int) Register {
	for len(b.temporaries) <= depth {
		b.temporaries = append(b.temporaries, b.Allocate(1))
	}
	return b.temporaries[depth]
}

// countInlinedNodes returns the size of e as a tree, up to just above maxBranchedSize.
func (b *Builder) countInlinedNodes(e *core.Expr) int {
	if b.inlinedSizes[e] == 0 {
		size := 1
		for i := 0; e.Loop == nil && i < len(e.Args); i++ {
			size = min(size+b.countInlinedNodes(e.Args[i]), maxBranchedSize+1)
		}
		b.inlinedSizes[e] = size
	}
	return b.inlinedSizes[e]
}

// isInRegister reports whether e is read from a register, and not evaluated by steps.
func (b *branchBuilder) isInRegister(e *core.Expr) bool {
	_, isCompiled := b.report.values[e]
	return e.Op != core.Const && e.Op != core.Missing && (isCompiled || e.Op == core.Slot || e.Loop != nil || e.Op == core.SharedKey || b.countInlinedNodes(e) > maxBranchedSize)
}

// withOperand returns steps that put e in a register, and then go to those that use returns.
func (b *branchBuilder) withOperand(e *core.Expr, depth int, use func(Register) int32) int32 {
	for e.Op == core.Let && !b.isInRegister(e) {
		e = e.Args[0]
	}
	if b.isInRegister(e) {
		return use(b.Value(e))
	}
	return b.assign(b.getTemporary(depth), e, depth+1, use(b.getTemporary(depth)))
}

// assign returns steps that set dst to e. Only the last one writes dst. They use the temporaries from depth on.
func (b *branchBuilder) assign(dst Register, e *core.Expr, depth int, next int32) int32 {
	op, isArithmetic := arithmeticOpcodes[e.Op]
	switch {
	case e.Op == core.Const:
		return b.addSet(dst, e.Value, next)
	case e.Op == core.Missing:
		return b.addSet(dst, core.Unknown, next)
	case b.isInRegister(e):
		return b.addStep(step{kind: stepCopy, dst: int32(dst), a: int32(b.Value(e)), next: next})
	case e.Op == core.Let:
		return b.assign(dst, e.Args[0], depth, next)
	case isArithmetic:
		return b.calculate(step{op: op, dst: int32(dst), next: next}, e.Args[0], e.Args[1], depth)
	case e.Op == core.If && e.Type.Kind != core.Bool:
		return b.branch(e.Args[0], depth, b.assign(dst, e.Args[1], depth, next), b.assign(dst, e.Args[2], depth, next), b.addSet(dst, core.Unknown, next))
	}
	return b.branch(e, depth, b.addSet(dst, 1, next), b.addSet(dst, 0, next), b.addSet(dst, core.Unknown, next))
}

// calculate completes s, which has an operator and a destination, with its operands.
func (b *branchBuilder) calculate(s step, left, right *core.Expr, depth int) int32 {
	s.kind = stepCalculate
	if right.Op == core.Const {
		s.kind, s.low = stepConstant, right.Value
		if s.op == opMin && left.Op == core.Add && isAlwaysKnown(left.Args[0]) && core.IsConstant(left.Args[1], 1) {
			s.kind, left = stepIncrement, left.Args[0]
		}
	}
	return b.withOperand(left, depth, func(a Register) int32 {
		s.a = int32(a)
		if s.kind != stepCalculate {
			return b.addStep(s)
		}
		return b.withOperand(right, depth+1, func(operand Register) int32 {
			s.b = int32(operand)
			return b.addStep(s)
		})
	})
}

// branch returns steps that go to one of three, by the value of condition.
func (b *branchBuilder) branch(condition *core.Expr, depth int, ifTrue, ifFalse, ifUnknown int32) int32 {
	if b.isNeverUnknown(condition) {
		return b.test(condition, true, depth, ifTrue, ifFalse)
	}
	return b.test(condition, false, depth, ifFalse, b.test(condition, true, depth, ifTrue, ifUnknown))
}

// test returns steps that go to yes if e is known to have the value expected, and else to no.
func (b *branchBuilder) test(e *core.Expr, expected bool, depth int, yes, no int32) int32 {
	key := branchedClaim{claim{e, expected}, yes, no}
	if _, exists := b.tests[key]; !exists {
		b.tests[key] = yes
		if yes != no {
			b.tests[key] = b.expandTest(e, expected, depth, yes, no)
		}
	}
	return b.tests[key]
}

func (b *branchBuilder) expandTest(e *core.Expr, expected bool, depth int, yes, no int32) int32 {
	switch operand, substitute, isDefault := splitDefault(e); {
	case e.Op == core.Const && (e.Value == 1) == expected:
		return yes
	case e.Op == core.Const, e.Op == core.Missing:
		return no
	case b.isInRegister(e):
		return b.testRange(b.Value(e), e.Type, 1, 1, expected, yes, no)
	case isDefault && substitute == expected:
		return b.test(operand, !expected, depth, no, yes)
	case isDefault:
		return b.test(operand, expected, depth, yes, no)
	case e.Op == core.Let, e.Op == core.Not:
		return b.test(e.Args[0], expected != (e.Op == core.Not), depth, yes, no)
	case e.Op == core.If:
		return b.branch(e.Args[0], depth, b.test(e.Args[1], expected, depth, yes, no), b.test(e.Args[2], expected, depth, yes, no), no)
	case e.Op == core.IsKnown && !expected:
		return b.testKnown(e.Args[0], depth, no, yes)
	case e.Op == core.IsKnown:
		return b.testKnown(e.Args[0], depth, yes, no)
	case e.Op == core.Equal, e.Op == core.Less:
		return b.testComparison(e, expected, depth, yes, no)
	case (e.Op == core.And) == expected:
		for _, arg := range slices.Backward(e.Args) {
			yes = b.test(arg, expected, depth, yes, no)
		}
		return yes
	}
	for _, arg := range slices.Backward(e.Args) {
		no = b.test(arg, expected, depth, yes, no)
	}
	return no
}

func (b *branchBuilder) testKnown(e *core.Expr, depth int, yes, no int32) int32 {
	switch {
	case b.isNeverUnknown(e):
		return yes
	case e.Type.Kind == core.Bool && !b.isInRegister(e):
		return b.branch(e, depth, yes, yes, no)
	}
	return b.withOperand(e, depth, func(r Register) int32 { return b.testRange(r, e.Type, e.Type.Min, e.Type.Max, true, yes, no) })
}

func (b *branchBuilder) testComparison(e *core.Expr, expected bool, depth int, yes, no int32) int32 {
	if value, low, high, ok := splitConstantComparison(e); ok {
		if !expected && b.isNeverUnknown(value) {
			expected, yes, no = true, no, yes
		}
		return b.withOperand(value, depth, func(r Register) int32 { return b.testRange(r, value.Type, low, high, expected, yes, no) })
	}
	difference, low, high := differenceRange(e)
	result := b.getTemporary(depth)
	return b.calculate(step{op: opSub, dst: int32(result), next: b.testRange(result, difference, low, high, expected, yes, no)}, e.Args[0], e.Args[1], depth)
}

// testRange goes to yes if r is known, and is in low..high if inside is true, or outside it otherwise.
func (b *branchBuilder) testRange(r Register, t core.Type, low, high int64, inside bool, yes, no int32) int32 {
	terms := rangeFormula(r, span{t.Min, t.Max}, low, high, inside)
	if terms == nil {
		return no
	}
	for _, l := range terms[0] {
		yes = b.addStep(step{kind: stepTest, a: int32(r), low: l.low, width: l.width, next: yes, otherwise: no})
	}
	return yes
}

// splitDefault recognises the lowered forms of default(operand, substitute) for a constant boolean.
func splitDefault(e *core.Expr) (operand *core.Expr, substitute, ok bool) {
	isKnownTestOf := func(test, operand *core.Expr) bool { return test.Op == core.IsKnown && test.Args[0] == operand }
	switch {
	case e.Op == core.If && e.Type.Kind == core.Bool && isKnownTestOf(e.Args[0], e.Args[1]) && e.Args[2].Op == core.Const:
		return e.Args[1], e.Args[2].Value == 1, true
	case e.Op == core.And && len(e.Args) == 2 && isKnownTestOf(e.Args[0], e.Args[1]):
		return e.Args[1], false, true
	case e.Op == core.Or && len(e.Args) == 2 && e.Args[1].Op == core.Not && isKnownTestOf(e.Args[1].Args[0], e.Args[0]):
		return e.Args[0], true, true
	}
	return nil, false, false
}

// isNeverUnknown reports whether the form of e shows that it is always known.
func (b *Builder) isNeverUnknown(e *core.Expr) bool {
	result, isCached := b.totals[e]
	if isCached {
		return result
	}
	_, _, isDefault := splitDefault(e)
	switch {
	case isDefault, e.Op == core.IsKnown:
		result = true
	case len(e.Args) == 0:
		result = isAlwaysKnown(e)
	case e.Loop == nil && e.Op != core.Div && e.Op != core.Mod:
		result = !slices.ContainsFunc(e.Args, func(arg *core.Expr) bool { return !b.isNeverUnknown(arg) })
	}
	b.totals[e] = result
	return result
}
