package compiled

import "github.com/bridle/bridle/internal/lang/core"

type opcode uint8

const (
	opTable       opcode = iota // dst = the conditions that have a true term
	opNarrowTable               // the same, for a narrow table
	opVectorTable               // the same, by the kernel
	opMoreTerms                 // dst |= the same
	opKleene                    // dst = true if a has a bit of b, false if it has another bit, else unknown
	opIf                        // dst = b if a is true, c if it is false, else unknown
	opBranches                  // runs branches, which have their own results
	opFolds                     // runs folds, which have their own results
	opSharedKeys                // dst = whether keys finds a shared key
	opAdd
	opSub
	opMul
	opDiv
	opMod
	opMin
	opMax
)

type instruction struct {
	op           opcode
	dst, a, b, c Register
	table        *table
	vectors      *[]checkVector // a pointer keeps the instruction small and comparable
	folds        *foldGroup
	keys         *SharedKeys
	branches     *branchProgram
}

// Code is a sequence of instructions with no jumps.
type Code []instruction

// Run executes the code. It allocates nothing.
func (code Code) Run(frame Frame) {
	if len(code) > 0 {
		code.run(frame)
	}
}

func (code Code) run(frame Frame) {
	for i := range code {
		in := &code[i]
		var v int64
		switch in.op {
		case opNarrowTable:
			v = int64(runChecks(in.table.checks[0], in.table.present[0], frame))
		case opVectorTable:
			v = int64(in.table.present[0] &^ findFailedTerms(*in.vectors, frame))
		case opTable:
			v = in.table.evaluate(frame)
		case opMoreTerms:
			v = in.table.evaluate(frame) | frame.Get(in.dst)
		case opKleene:
			trueTerms := frame.Get(in.a)
			v = core.Truth(trueTerms&frame.Get(in.b) != 0)
			if trueTerms == 0 {
				v = core.Unknown
			}
		case opBranches:
			in.branches.run(frame)
			continue
		case opIf:
			switch frame.Get(in.a) {
			case 1:
				v = frame.Get(in.b)
			case 0:
				v = frame.Get(in.c)
			default:
				v = core.Unknown
			}
		case opFolds:
			in.folds.evaluate(frame)
			continue
		case opSharedKeys:
			if frame.Get(in.dst) != 0 || frame.Get(in.keys.length) > 1 {
				v = in.keys.update(frame)
			}
		default:
			v = calculate(in.op, frame.Get(in.a), frame.Get(in.b))
		}
		frame.Set(in.dst, v)
	}
}

// calculate applies an arithmetic opcode.
func calculate(op opcode, a, b int64) int64 {
	switch {
	case !core.Known(min(a, b)):
		return core.Unknown
	case op == opSub:
		return a - b
	case op == opAdd:
		return a + b
	case op == opMul:
		return a * b
	case op == opMin:
		return min(a, b)
	case op == opMax:
		return max(a, b)
	case b == 0:
		return core.Unknown
	case op == opDiv:
		return a / b
	}
	return core.FloorMod(a, b)
}

func newTableInstruction(t *table) instruction {
	if t.isNarrow() && hasCheckKernel && len(t.checks[0]) >= minVectorChecks {
		return instruction{op: opVectorTable, table: t, vectors: new(newCheckVectors(t.checks[0]))}
	}
	if t.isNarrow() {
		return instruction{op: opNarrowTable, table: t}
	}
	return instruction{op: opTable, table: t}
}
