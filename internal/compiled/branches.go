package compiled

import "github.com/bridle/bridle/internal/lang/core"

type stepKind uint8

const (
	stepEnd       stepKind = iota
	stepTest               // goes to next if a is in low..low+width, and else to otherwise
	stepSet                // dst = low
	stepCopy               // dst = a
	stepIncrement          // dst = a + 1, up to low
	stepClamp              // dst = a, within low..low+width, unless a is unknown
	stepCalculate          // dst = a op b
	stepConstant           // dst = a op low
)

// step is a node of a branch program. next and otherwise are indices of steps.
type step struct {
	kind            stepKind
	op              opcode
	dst, a, b       int32
	next, otherwise int32
	low             int64
	width           uint64
}

// branchProgram evaluates expressions with short circuits, and with no register for a constant or a truth value. It suits the updates
// of state, most of which a first test rules out. A run starts at the first step.
type branchProgram struct {
	steps []step
	end   int32 // the index of the stepEnd
}

func (p *branchProgram) run(frame Frame) {
	steps := p.steps
	for s := &steps[0]; ; {
		v := frame.Get(int(s.a))
		for s.kind == stepTest {
			if uint64(v-s.low) <= s.width {
				s = &steps[s.next]
			} else {
				s = &steps[s.otherwise]
			}
			v = frame.Get(int(s.a))
		}
		switch s.kind {
		case stepEnd:
			return
		case stepSet:
			v = s.low
		case stepIncrement:
			v = min(v+1, s.low)
		case stepClamp:
			if core.Known(v) {
				v = min(max(v, s.low), s.low+int64(s.width))
			} else {
				v = frame.Get(int(s.dst))
			}
		case stepCalculate:
			v = calculate(s.op, v, frame.Get(int(s.b)))
		case stepConstant:
			v = calculate(s.op, v, s.low)
		default:
		}
		frame.Set(int(s.dst), v)
		s = &steps[s.next]
	}
}
