package modelcheck

import "github.com/bridle/bridle/internal/aig"

// allLanes is the value of a wire that is true in each of a simulator's runs.
const allLanes = ^uint64(0)

// simulator evaluates a cone for 64 runs at once. Each run has one bit of every value, its lane.
type simulator struct {
	*problem
	values     []uint64 // by gate
	operations []operation
	nextState  []uint64
}

type operation struct{ output, a, b aig.Wire }

func (p *problem) newSimulator() *simulator {
	s := &simulator{problem: p, values: make([]uint64, p.GetGateCount()), nextState: make([]uint64, len(p.Latches))}
	p.Budget.ConsumeSteps(len(s.values)/8 + len(p.Gates))
	s.values[0] = allLanes
	for _, output := range p.Gates {
		a, b, _ := p.GetOperands(output)
		s.operations = append(s.operations, operation{output, a, b})
	}
	return s
}

func getSignMask(w aig.Wire) uint64 { return -uint64(w & 1) }

func (s *simulator) getLanes(w aig.Wire) uint64 { return s.values[w.GetGateIndex()] ^ getSignMask(w) }

// setLanes gives the input w the bits of value in the lanes of mask. It ignores a constant.
func (s *simulator) setLanes(w aig.Wire, value, mask uint64) {
	if index := w.GetGateIndex(); index != 0 {
		s.values[index] = s.values[index]&^mask | (value^getSignMask(w))&mask
	}
}

// readWord returns the value of word in lane.
func (s *simulator) readWord(word *aig.Word, lane int) (value int64) {
	for i, bit := range word.Bits {
		value |= int64(s.getLanes(bit)>>lane&1) << i
	}
	unusedBitCount := 64 - len(word.Bits)
	return value << unusedBitCount >> unusedBitCount
}

// evaluate computes every gate, and returns the lanes in which the constraints hold.
func (s *simulator) evaluate() (validLanes uint64) {
	const operationsPerStep = 6
	s.Budget.ConsumeSteps(1 + (len(s.operations)+len(s.Latches))/operationsPerStep)
	for _, op := range s.operations {
		s.values[op.output.GetGateIndex()] = s.getLanes(op.a) & s.getLanes(op.b)
	}
	validLanes = allLanes
	for _, constraints := range [][]aig.Wire{s.constraints, s.Constraints} {
		for _, constraint := range constraints {
			validLanes &= s.getLanes(constraint)
		}
	}
	return validLanes
}

// advance moves the lanes of mask to their next state.
func (s *simulator) advance(mask uint64) {
	for i, latch := range s.Latches {
		s.nextState[i] = s.getLanes(latch.Next)
	}
	for i, latch := range s.Latches {
		s.setLanes(latch.Current, s.nextState[i], mask)
	}
}
