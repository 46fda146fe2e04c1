// Package modelcheck decides whether a transition system can reach a bad state, within a budget of steps.
//
// It reduces the system to the cone of influence of the claim, and then runs IC3 with lemmas over integers, bounded model
// checking with k-induction, and random simulation. IC3 accelerates loops, so the length of a timer does not affect its cost.
package modelcheck

import (
	"errors"
	"fmt"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/sat"
)

// MaxTraceTicks is the maximum length of a counterexample.
const MaxTraceTicks = 1_000_000

// minAbstractedSize is the size of a cone below which it is checked without an abstraction.
const minAbstractedSize = 5000

// The errors of a search that found no proof, and no trace that reaches the bad state.
var (
	ErrTraceTooLong = fmt.Errorf("a run that breaks it has more than %d ticks", MaxTraceTicks)
	errInvalidTrace = errors.New("its counterexample could not be reproduced")
)

// Verdict is the result of a check.
type Verdict uint8

// The verdicts.
const (
	Undecided Verdict = iota
	Proved
	Refuted
)

// Result is a verdict with its evidence.
type Result struct {
	Verdict Verdict
	Trace   Trace // of a refuted claim
	// Err is the limit that left a claim undecided. Unbounded names the state that most of its lemmas were about, the commonest
	// first.
	Err       error
	Unbounded []string
}

// Options adjusts a check.
type Options struct {
	MaxSteps int64
	// IsProofOnly is for a caller that treats a refuted claim like an undecided one. The result then has no trace, and a large
	// cone is checked only under its abstraction.
	IsProofOnly bool
}

// problem is a claim with its cone.
type problem struct {
	*aig.System
	*aig.Cone
	bad         aig.Wire
	constraints []aig.Wire
}

// Check decides claim. It leaves the gates of system as they were, and resets its solver.
func Check(system *aig.System, claim aig.Claim, options Options) (result Result) {
	if claim.Bad == aig.False {
		return Result{Verdict: Proved}
	}
	err := system.Budget.RunWithin(options.MaxSteps, func() {
		abstract := newProblem(system, claim, true)
		// Each cut stands for at least this many gates.
		const gatesPerCut = 20
		if len(abstract.Cuts) > 0 && abstract.GetSize()+gatesPerCut*len(abstract.Cuts) > minAbstractedSize {
			result = abstract.runEngine(system.Budget.GetRemainingSteps()/2, func() Result { return runIC3(abstract, false, &usage{}) })
			if result.Verdict == Proved || options.IsProofOnly {
				return
			}
		}
		concrete := abstract
		if len(abstract.Cuts) > 0 {
			concrete = newProblem(system, claim, false)
		}
		result = concrete.runPortfolio(!options.IsProofOnly)
	})
	if err != nil {
		return Result{Err: err}
	}
	return result
}

// FindReached reports, for each of targets, whether a quick search finds a run that makes it true. Each of its two parts, the
// first tick and random runs, takes at most maxSteps.
func FindReached(system *aig.System, targets []aig.Wire, maxSteps int64) []bool {
	p, isReached := &problem{System: system, Cone: system.FindCone(false, targets...)}, make([]bool, len(targets))
	for _, markReached := range []func([]aig.Wire, []bool){p.markReachedOnFirstTick, p.markReachedAtRandom} {
		p.runEngine(maxSteps, func() Result {
			markReached(targets, isReached)
			return Result{}
		})
	}
	return isReached
}

func newProblem(system *aig.System, claim aig.Claim, isAbstract bool) *problem {
	cone := system.FindCone(isAbstract, append([]aig.Wire{claim.Bad}, claim.Constraints...)...)
	return &problem{System: system, Cone: cone, bad: claim.Bad, constraints: claim.Constraints}
}

// runPortfolio gives each engine a small share of the budget, and then gives IC3 the rest.
func (p *problem) runPortfolio(needsTrace bool) Result {
	const baseSteps, stepsPerGate = 10_000_000, 300
	share := min(p.Budget.GetRemainingSteps()/8, baseSteps+stepsPerGate*int64(p.GetSize()))
	counts := &usage{}
	searchByIC3 := func() Result { return runIC3(p, needsTrace, counts) }
	engines := []func() Result{searchByIC3, p.searchByUnrolling, p.searchBySimulation}
	for i := 0; needsTrace && i < len(engines); i++ {
		if result := p.runEngine(share, engines[i]); result.Verdict != Undecided || errors.Is(result.Err, ErrTraceTooLong) {
			return result
		}
	}
	result := p.runEngine(p.Budget.GetRemainingSteps(), searchByIC3)
	if errors.Is(result.Err, sat.ErrTooLong) || errors.Is(result.Err, sat.ErrTooLarge) {
		counts.countWords(p.Words)
		result.Unbounded = counts.listCommonest()
	}
	return result
}

// runEngine runs engine with at most maxSteps, and removes the gates that it added.
func (p *problem) runEngine(maxSteps int64, engine func() Result) (result Result) {
	gateCount := p.GetGateCount()
	p.ResetSolver()
	for _, cut := range p.Cuts {
		p.SetCut(cut, true)
	}
	err := p.Budget.RunWithin(maxSteps, func() { result = engine() })
	for _, cut := range p.Cuts {
		p.SetCut(cut, false)
	}
	p.Truncate(gateCount)
	if err != nil {
		return Result{Err: err}
	}
	return result
}
