package modelcheck

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/sat"
)

const inputCount, latchCount = 2, 6

// randomSystem is a circuit with its inputs and latches, and a claim about it.
type randomSystem struct {
	*aig.System
	inputs  []aig.Wire
	latches []*aig.Latch
	claim   aig.Claim
}

func newRandomSystem(rng *rand.Rand) *randomSystem {
	s := &randomSystem{System: aig.NewSystem(aig.NewCircuit(sat.NewBudget(1 << 40)))}
	var wires []aig.Wire
	for i := range inputCount + latchCount {
		wires = append(wires, s.NewInput())
		if i >= inputCount {
			s.latches = append(s.latches, s.AddLatch("latch", wires[i]))
		}
	}
	s.inputs = slices.Clone(wires[:inputCount])
	pickWire := func() aig.Wire { return wires[rng.IntN(len(wires))].NegateIf(rng.IntN(2) == 0) }
	for range 12 {
		wires = append(wires, s.And(pickWire(), pickWire()), s.Xor(pickWire(), pickWire()))
	}
	for _, latch := range s.latches {
		latch.Next = pickWire()
	}
	s.claim = aig.Claim{Bad: s.And(pickWire(), s.latches[0].Current, s.latches[1].Current), Constraints: []aig.Wire{s.Or(pickWire(), pickWire())}}
	return s
}

// runStep evaluates one tick. The bits of state are the values of the latches.
func (s *randomSystem) runStep(state int, trueInputs []aig.Wire) (next int, isValid, isBad bool) {
	trueInputs = slices.Clone(trueInputs)
	for i, latch := range s.latches {
		if state>>i&1 != 0 {
			trueInputs = append(trueInputs, latch.Current)
		}
	}
	s.SetSolution(trueInputs)
	for i, latch := range s.latches {
		if s.ReadWire(latch.Next) {
			next |= 1 << i
		}
	}
	return next, s.ReadWire(s.claim.Constraints[0]), s.ReadWire(s.claim.Bad)
}

func (s *randomSystem) searchStates() Verdict {
	states := []int{0}
	for i := 0; i < len(states); i++ {
		for _, trueInputs := range [][]aig.Wire{nil, s.inputs[:1], s.inputs[1:], s.inputs} {
			next, isValid, isBad := s.runStep(states[i], trueInputs)
			if isValid && isBad {
				return Refuted
			} else if isValid && !slices.Contains(states, next) {
				states = append(states, next)
			}
		}
	}
	return Proved
}

func (s *randomSystem) isCounterexample(trace Trace) bool {
	state, isValid, isBad := 0, true, false
	for _, segment := range trace {
		for i := 0; i < segment.TickCount && isValid; i++ {
			state, isValid, isBad = s.runStep(state, segment.TrueInputs)
		}
	}
	return isValid && isBad
}

func TestEachEngineAgreesWithExhaustiveSearch(t *testing.T) {
	rng, decidedCounts := rand.New(rand.NewPCG(1, 1)), map[string]*[3]int{"IC3": {}, "unrolling": {}, "simulation": {}}
	for i := range 400 {
		s := newRandomSystem(rng)
		expected, p := s.searchStates(), newProblem(s.System, s.claim, false)
		for name, engine := range map[string]func() Result{
			"IC3":        func() Result { return runIC3(p, true, &usage{}) },
			"unrolling":  p.searchByUnrolling,
			"simulation": p.searchBySimulation,
		} {
			maxSteps := int64(1_000_000)
			if name == "simulation" {
				maxSteps = 10_000
			}
			result := p.runEngine(maxSteps, engine)
			decidedCounts[name][result.Verdict]++
			if result.Verdict != Undecided && result.Verdict != expected || result.Verdict == Refuted && !s.isCounterexample(result.Trace) {
				t.Fatalf("system %d: %s gives %+v, expected the verdict %d", i, name, result, expected)
			}
		}
	}
	if decidedCounts["IC3"][Undecided] > 0 || min(decidedCounts["unrolling"][Proved], decidedCounts["unrolling"][Refuted], decidedCounts["simulation"][Refuted]) < 50 {
		t.Errorf("too few systems were decided: %v, %v, %v", *decidedCounts["IC3"], *decidedCounts["unrolling"], *decidedCounts["simulation"])
	}
}
