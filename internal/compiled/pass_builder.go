package compiled

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// maxInlinedSize is the size up to which a condition that does not read the object is tested part by part.
// A larger one is evaluated once, into a register.
const maxInlinedSize = 8

// PassBuilder compiles conditions on the objects of one list. Equal tests and gates are shared among them.
type PassBuilder struct {
	*ColumnBuilder
	pass  Pass
	tests map[rangeTest]Register
	gates map[gate]Register
	terms map[claim][]conjunction
}

// rangeTest is that a column's value, minus the register origin, is in the range of the literal.
type rangeTest struct {
	column Column
	origin Register
	literal
}

// conjunction is masks that must all have an object's bit. A condition is true if any of its conjunctions is.
type conjunction []Register

var alwaysTrue = []conjunction{nil}

// NewPassBuilder starts a pass over list, with no conditions.
func (b *Builder) NewPassBuilder(list *core.Fact) *PassBuilder {
	return &PassBuilder{
		ColumnBuilder: b.newColumnBuilder(list, b.passDepth), pass: Pass{length: list.Slot, capacity: list.Type.Max},
		tests: map[rangeTest]Register{}, gates: map[gate]Register{}, terms: map[claim][]conjunction{},
	}
}

// Size is the number of tests and gates so far.
func (p *PassBuilder) Size() int { return len(p.tests) + len(p.gates) }

// Build returns a pass for the conditions so far. More may be added afterwards.
func (p *PassBuilder) Build() Pass { return p.buildInto(p.Allocate(p.countOutputRegisters())) }

// buildTransient is Build for a pass whose outputs are read before another pass at its depth runs.
func (p *PassBuilder) buildTransient() Pass {
	return p.buildInto(p.reserveTransient(p.countOutputRegisters()))
}

func (p *PassBuilder) reserveTransient(count int) Register {
	key := scratchKey{depth: p.depth, index: -1}
	if p.transientSizes[p.depth] < count {
		p.scratches[key], p.transientSizes[p.depth] = p.Allocate(count), count
	}
	return p.scratches[key]
}

func (p *PassBuilder) countOutputRegisters() int {
	return len(p.pass.code.outputs) * int((p.pass.capacity+BlockSize-1)/BlockSize)
}

func (p *PassBuilder) buildInto(outputs Register) Pass {
	pass := p.pass
	tests := slices.SortedStableFunc(slices.Values(pass.code.columnTests), func(a, b columnTest) int { return cmp.Compare(a.column, b.column) })
	for i := range tests {
		if i == 0 || tests[i].column != tests[i-1].column {
			tests[i].flags |= loadsColumn
		}
	}
	pass.columns, pass.code.columnTests, pass.code.stride = p.Columns, tests, p.stride
	pass.outputs = outputs
	pass.code.outputs = slices.Clone(pass.code.outputs)
	for i := range pass.code.outputs {
		pass.code.outputs[i].target = int32(pass.outputs + i)
	}
	return pass
}

// AddOutput adds the mask of the objects for which condition, which reads the object of loop, is known to be true.
// It returns the output's index.
func (p *PassBuilder) AddOutput(loop *core.Loop, condition *core.Expr, tag uint64) int {
	p.loop = loop
	p.pass.code.outputs = append(p.pass.code.outputs, maskOutput{mask: int32(p.emitDisjunction(p.lowerCondition(condition, true))), tag: tag})
	return len(p.pass.code.outputs) - 1
}

func (p *PassBuilder) newMask() Register { return p.scratch(scratchKey{index: p.Size()}, 1) }

func (p *PassBuilder) emitGate(operands conjunction, alternative Register) Register {
	operands = append(slices.Sorted(slices.Values(operands)), p.Constant(-1), p.Constant(-1), p.Constant(-1))
	g := gate{a: int32(operands[0]), b: int32(operands[1]), c: int32(operands[2]), d: int32(alternative)}
	if _, ok := p.gates[g]; !ok {
		p.gates[g] = p.newMask()
		p.pass.code.gates = append(p.pass.code.gates, gate{g.a, g.b, g.c, g.d, int32(p.gates[g])})
	}
	return p.gates[g]
}

func (p *PassBuilder) emitDisjunction(terms []conjunction) Register {
	result := p.Constant(0)
	// A term of one mask needs no gate if it comes first.
	for i, term := range slices.SortedStableFunc(slices.Values(terms), func(a, b conjunction) int { return len(a) - len(b) }) {
		for len(term) > 3 {
			term = append(slices.Clone(term[3:]), p.emitGate(term[:3], p.Constant(0)))
		}
		switch {
		case len(term) == 0:
			return p.Constant(-1)
		case len(term) == 1 && i == 0:
			result = term[0]
		default:
			result = p.emitGate(term, result)
		}
	}
	return result
}

// conjoin returns the conjunction of some conditions.
func (p *PassBuilder) conjoin(conditions ...[]conjunction) []conjunction {
	if slices.ContainsFunc(conditions, func(terms []conjunction) bool { return len(terms) == 0 }) {
		return nil
	}
	var all conjunction
	for _, terms := range conditions {
		if len(terms) == 1 && len(terms[0]) <= maxInlinedSize {
			all = append(all, terms[0]...)
		} else if mask := p.emitDisjunction(terms); mask != p.Constant(-1) {
			all = append(all, mask)
		}
	}
	return []conjunction{slices.Compact(slices.Sorted(slices.Values(all)))}
}

func (p *PassBuilder) lowerCondition(e *core.Expr, expected bool) []conjunction {
	terms, ok := p.terms[claim{e, expected}]
	if !ok {
		terms = p.expandCondition(e, expected)
		if len(terms) > maxInlinedSize {
			terms = []conjunction{{p.emitDisjunction(terms)}}
		}
		p.terms[claim{e, expected}] = terms
	}
	return terms
}

func (p *PassBuilder) expandCondition(e *core.Expr, expected bool) []conjunction {
	switch {
	case e.Op == core.Const && (e.Value == 1) == expected:
		return alwaysTrue
	case e.Op == core.Const:
		return nil
	case e.Op == core.Missing:
		p.mayBeUnknown = true
		return nil
	case e.Op == core.Let:
		return p.lowerCondition(e.Args[0], expected)
	case e.Op == core.Not:
		return p.lowerCondition(e.Args[0], !expected)
	case !p.readsObject(e) && !isSmall(e):
	case e.Op == core.And, e.Op == core.Or:
		operands := make([][]conjunction, len(e.Args))
		for i, arg := range e.Args {
			operands[i] = p.lowerCondition(arg, expected)
		}
		if (e.Op == core.And) == expected {
			return p.conjoin(operands...)
		}
		return slices.Concat(operands...)
	case e.Op == core.IsKnown:
		return p.lowerIsKnown(e.Args[0], expected)
	case e.Op == core.Equal, e.Op == core.Less:
		return p.lowerComparison(e, expected)
	}
	return p.lowerRange(p.compileColumn(e), e.Type, 1, 1, expected)
}

// isSmall reports whether e has at most maxInlinedSize logical operators and comparisons, with its lets inlined.
func isSmall(e *core.Expr) bool {
	remaining := maxInlinedSize
	var fits func(e *core.Expr) bool
	fits = func(e *core.Expr) bool {
		remaining--
		isLogical := e.Op == core.And || e.Op == core.Or || e.Op == core.Not || e.Op == core.Let
		return remaining >= 0 && (!isLogical || !slices.ContainsFunc(e.Args, func(arg *core.Expr) bool { return !fits(arg) }))
	}
	return fits(e)
}

// emitTest tests that the value of column, minus the register origin, is in r or, unless inside is true, outside it.
func (p *PassBuilder) emitTest(column Column, origin Register, r literal, inside bool) []conjunction {
	if !inside {
		r.low, r.width = r.end(), ^r.width-1
	}
	key := rangeTest{column, origin, r}
	if _, ok := p.tests[key]; !ok {
		p.tests[key] = p.newMask()
		if column.mask == 0 {
			t := registerTest{int32(column.offset / registerSize), int32(p.tests[key]), r.low, r.width + 1}
			p.pass.code.registerTests = append(p.pass.code.registerTests, t)
		} else {
			t := newColumnTest(column, origin, r, p.tests[key])
			t.flags = hasOrigin * core.Truth(origin != p.Constant(0))
			p.pass.code.columnTests = append(p.pass.code.columnTests, t)
		}
	}
	return []conjunction{{p.tests[key]}}
}

func (p *PassBuilder) lowerIsKnown(e *core.Expr, expected bool) []conjunction {
	column := p.compileColumn(e)
	switch {
	case !p.knownColumns[column]:
		return p.emitTest(column, p.Constant(0), between(0, e.Type.Min, e.Type.Max), expected)
	case expected:
		return alwaysTrue
	}
	return nil
}

// lowerRange tests that the column's value, of type t, is known and inside low..high, or known and outside it.
func (p *PassBuilder) lowerRange(column Column, t core.Type, low, high int64, inside bool) []conjunction {
	alternatives := rangeFormula(0, span{t.Min, t.Max}, low, high, inside)
	if alternatives == nil {
		return nil
	}
	var tests [][]conjunction
	for _, r := range alternatives[0] {
		if !p.knownColumns[column] || r != between(0, t.Min, t.Max) {
			tests = append(tests, p.emitTest(column, p.Constant(0), r, true))
		}
	}
	return p.conjoin(tests...)
}

func (p *PassBuilder) lowerComparison(e *core.Expr, expected bool) []conjunction {
	if value, low, high, ok := splitConstantComparison(e); ok {
		return p.lowerRange(p.compileColumn(value), value.Type, low, high, expected)
	}
	// The comparison becomes: both sides are known, and left - right is in a range.
	left, leftAddend := splitAddend(e.Args[0])
	right, rightAddend := splitAddend(e.Args[1])
	r := literal{low: rightAddend - leftAddend}
	if e.Op == core.Less {
		r.low, r.width = r.low-maxDifference-1, maxDifference
	}
	var test []conjunction
	switch {
	case p.readsObject(left) == p.readsObject(right):
		test = p.emitTest(p.subtract(left, right), p.Constant(0), r, expected)
	case p.readsObject(left):
		test = p.emitTest(p.compileColumn(left), p.compileColumn(right).offset/registerSize, r, expected)
	default:
		r.low = -r.low - int64(r.width)
		test = p.emitTest(p.compileColumn(right), p.compileColumn(left).offset/registerSize, r, expected)
	}
	return p.conjoin(p.lowerIsKnown(left, true), p.lowerIsKnown(right, true), test)
}

// maxDifference bounds the magnitude of the difference of two known values.
const maxDifference = 1 << 62

// splitAddend returns e as an expression plus a constant.
func splitAddend(e *core.Expr) (rest *core.Expr, addend int64) {
	switch {
	case e.Op == core.Add && e.Args[0].Op == core.Const:
		return e.Args[1], e.Args[0].Value
	case e.Op == core.Add && e.Args[1].Op == core.Const:
		return e.Args[0], e.Args[1].Value
	case e.Op == core.Sub && e.Args[1].Op == core.Const:
		return e.Args[0], -e.Args[1].Value
	}
	return e, 0
}
