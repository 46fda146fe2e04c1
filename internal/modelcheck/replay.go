package modelcheck

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// replayObligations simulates the stimuli of first and its successors from the initial state, and returns the trace.
func (p *problem) replayObligations(first *obligation) Result {
	s := p.newSimulator()
	var trace Trace
	tickCount := 0
	for current := first; current.successor != nil; current = current.successor {
		for _, input := range p.Inputs {
			s.setLanes(input, 0, allLanes)
		}
		for _, input := range current.trueInputs {
			s.setLanes(input, allLanes, allLanes)
		}
		if current.isLoop && s.isLoopTooLong(current) {
			return Result{Err: ErrTraceTooLong}
		}
		for isFirstTick := true; isFirstTick || current.isLoop && !s.isInCube(current.successor.cube); isFirstTick = false {
			s.applyFormulas(current.formulas)
			if s.evaluate() == 0 || tickCount == MaxTraceTicks {
				return Result{Err: errInvalidTrace}
			}
			tickCount++
			if isFirstTick || current.formulas != nil {
				p.Budget.ConsumeSteps(len(p.Inputs) / 4)
				trace = trace.appendTick(p.Inputs, func(input aig.Wire) bool { return s.getLanes(input) != 0 })
			} else {
				trace[len(trace)-1].TickCount++
			}
			if s.getLanes(p.bad) != 0 {
				return Result{Verdict: Refuted, Trace: trace}
			}
			s.advance(allLanes)
		}
	}
	return Result{Err: errInvalidTrace}
}

func (s *simulator) readFirstLane(word *aig.Word) int64 { return s.readWord(word, 0) }

func (s *simulator) applyFormulas(formulas []formula) {
	for _, f := range formulas {
		value := f.value.evaluate(s.readFirstLane)
		for i, bit := range f.word.Bits {
			s.setLanes(bit, -uint64(value>>i&1), allLanes)
		}
	}
}

// isInCube reports whether the state of the first lane is in c.
func (s *simulator) isInCube(c cube) bool {
	s.Budget.ConsumeSteps(linearSteps * len(c))
	return !slices.ContainsFunc(c, func(l *literal) bool {
		if len(l.inequality.terms) == 0 {
			return s.getLanes(l.current) == 0
		}
		return l.inequality.evaluate(s.readFirstLane) < 0
	})
}

// isLoopTooLong reports whether loop needs more than MaxTraceTicks steps from the state of the first lane.
func (s *simulator) isLoopTooLong(loop *obligation) bool {
	s.applyFormulas(loop.formulas)
	s.evaluate()
	return slices.ContainsFunc(loop.successor.cube, func(l *literal) bool {
		now := l.inequality.evaluate(s.readFirstLane)
		next := l.inequality.evaluate(func(word *aig.Word) int64 { return s.readWord(&aig.Word{Bits: word.NextBits}, 0) })
		return next > now && -now/(next-now) > MaxTraceTicks
	})
}
