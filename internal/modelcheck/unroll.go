package modelcheck

import "github.com/bridle/bridle/internal/aig"

// maxUnrolledTicks bounds the depth of bounded model checking and of k-induction.
const maxUnrolledTicks = 24

// unrolling is a copy of a cone for each of some consecutive ticks.
type unrolling struct {
	*problem
	copies []aig.Wire // of the last tick, by gate
	state  []aig.Wire // the value of each latch after the last tick
	inputs [][]aig.Wire
	// isValid is the condition that the constraints hold on every tick, and that the claim holds on all but the last.
	isValid, isBad aig.Wire
}

// newUnrolling returns an unrolling of no ticks, from the state in which each latch has the value that getState returns.
func (p *problem) newUnrolling(gateCount int, getState func(*aig.Latch) aig.Wire) *unrolling {
	u := &unrolling{problem: p, copies: make([]aig.Wire, gateCount), isValid: aig.True, isBad: aig.False}
	for _, latch := range p.Latches {
		u.state = append(u.state, getState(latch))
	}
	return u
}

func (u *unrolling) getCopy(w aig.Wire) aig.Wire {
	return u.copies[w.GetGateIndex()].NegateIf(w.IsNegated())
}

func (u *unrolling) addTick() {
	u.Budget.ConsumeSteps(u.GetSize())
	inputs := make([]aig.Wire, len(u.Inputs))
	for i, input := range u.Inputs {
		inputs[i] = u.NewInput()
		u.copies[input.GetGateIndex()] = inputs[i]
	}
	u.inputs = append(u.inputs, inputs)
	for i, latch := range u.Latches {
		u.copies[latch.Current.GetGateIndex()] = u.state[i]
	}
	for _, output := range u.Gates {
		a, b, _ := u.GetOperands(output)
		u.copies[output.GetGateIndex()] = u.And(u.getCopy(a), u.getCopy(b))
	}
	for i, latch := range u.Latches {
		u.state[i] = u.getCopy(latch.Next)
	}
	for i, input := range u.Inputs {
		u.Constrain(inputs[i:i+1], u.getCopy(u.GetConstraint(input)))
	}
	u.isValid = u.And(u.isValid, u.isBad.Not())
	for _, constraint := range u.constraints {
		u.isValid = u.And(u.isValid, u.getCopy(constraint))
	}
	u.isBad = u.getCopy(u.bad)
}

func (u *unrolling) readTrace() (trace Trace) {
	for _, inputs := range u.inputs {
		for i, input := range u.Inputs {
			u.copies[input.GetGateIndex()] = inputs[i]
		}
		trace = trace.appendTick(u.Inputs, func(input aig.Wire) bool { return u.ReadWire(u.getCopy(input)) })
	}
	return trace
}

// searchByUnrolling alternates bounded model checking, which finds a shortest counterexample, and the step of k-induction.
func (p *problem) searchByUnrolling() Result {
	gateCount := p.GetGateCount()
	base := p.newUnrolling(gateCount, func(*aig.Latch) aig.Wire { return aig.False })
	step := p.newUnrolling(gateCount, func(latch *aig.Latch) aig.Wire { return latch.Current })
	for range maxUnrolledTicks {
		base.addTick()
		if p.IsSatisfiable(base.isValid, base.isBad) {
			return Result{Verdict: Refuted, Trace: base.readTrace()}
		}
		step.addTick()
		if !p.IsSatisfiable(step.isValid, step.isBad) {
			return Result{Verdict: Proved}
		}
	}
	return Result{}
}

// markReachedOnFirstTick sets isReached for each of targets that some inputs make true in the initial state.
func (p *problem) markReachedOnFirstTick(targets []aig.Wire, isReached []bool) {
	u := p.newUnrolling(p.GetGateCount(), func(*aig.Latch) aig.Wire { return aig.False })
	u.addTick()
	for i, target := range targets {
		if !isReached[i] {
			p.ResetSolver()
			isReached[i] = p.IsSatisfiable(u.getCopy(target))
		}
	}
}
