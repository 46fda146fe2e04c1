package prove

import (
	"errors"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/modelcheck"
)

// ErrNoRealRun is the error of a claim that the model breaks on a run that the runtime does not repeat.
var ErrNoRealRun = errors.New("it rests on how many orders or objects combine, or on a long series of random draws")

// AssertionResult is the verdict of an assertion. It is proved if Run and Err are nil.
type AssertionResult struct {
	*core.Claim
	// Assumptions holds those that its proof used.
	Assumptions []*core.Claim
	// Run breaks the assertion, on its last tick.
	Run *counterexample.Run
	// Err is the cause of an unproven verdict. Unbounded then names the state that the proof could not bound, if it knows any.
	Err       error
	Unbounded []string
}

// IsProved reports whether the assertion holds on every run that meets its assumptions.
func (r AssertionResult) IsProved() bool { return r.Run == nil && r.Err == nil }

// runWithModel runs work on the policy's model with at most maxSteps. A limit may leave a model half built, so it then discards it.
func (p *Prover) runWithModel(maxSteps int64, work func(*model)) error {
	err := p.budget.RunWithin(maxSteps, func() {
		if p.model == nil {
			p.model = p.newModel(p.planModelLists())
		}
		work(p.model)
	})
	if err != nil {
		p.model = nil
	}
	return err
}

// ListAssumptions returns the assumptions that assertion may use.
func ListAssumptions(program *core.Program, assertion *core.Claim) []*core.Claim {
	return slices.DeleteFunc(slices.Clone(program.Assumptions), func(a *core.Claim) bool { return a.Generation > assertion.Generation })
}

// encodeClaim returns the claim that bad is never true on a run that meets assumptions. It finishes the registers.
func (m *model) encodeClaim(name string, bad aig.Wire, assumptions []*core.Claim) aig.Claim {
	claim := aig.Claim{Name: name, Bad: bad}
	for _, assumption := range assumptions {
		claim.Constraints = append(claim.Constraints, m.isFalse(m.source.encode(assumption.Condition, nil)).Not())
	}
	m.finishRegisters()
	return claim
}

func (m *model) encodeTruth(condition *core.Expr) aig.Wire {
	return m.isTrue(m.source.encode(condition, nil))
}

func (m *model) encodeAssertion(assertion *core.Claim, assumptions []*core.Claim) aig.Claim {
	return m.encodeClaim(assertion.Name, m.encodeTruth(assertion.Condition).Not(), assumptions)
}

// isProvable reports whether claim has a proof of at most maxSteps.
func (m *model) isProvable(claim aig.Claim, maxSteps int64) bool {
	return modelcheck.Check(m.system, claim, modelcheck.Options{MaxSteps: maxSteps, IsProofOnly: true}).Verdict == modelcheck.Proved
}

// ProveAssertions decides each assertion of the policy. newReplay returns the replay that confirms a counterexample of one.
// An assertion that stays undecided is tried again with the proved ones as lemmas.
func (p *Prover) ProveAssertions(newReplay func(*core.Claim) counterexample.Replay) []AssertionResult {
	results := make([]AssertionResult, len(p.program.Assertions))
	for i, assertion := range p.program.Assertions {
		// No assertion may use up the budget of those after it.
		results[i] = p.proveAssertion(assertion, p.budget.GetRemainingSteps()/2, newReplay(assertion))
	}
	for i := range results {
		if results[i].Err != nil {
			p.proveWithLemmas(&results[i], results)
		}
	}
	return results
}

func (p *Prover) proveAssertion(assertion *core.Claim, maxSteps int64, replay counterexample.Replay) AssertionResult {
	result := AssertionResult{Claim: assertion}
	err := p.runWithModel(maxSteps, func(m *model) {
		result = m.checkAssertion(assertion, replay)
		if lists := m.source.listSizes; errors.Is(result.Err, ErrNoRealRun) && !maps.Equal(lists.extendRows(), lists) {
			result = p.newModel(lists.extendRows()).checkAssertion(assertion, replay)
		}
	})
	if err != nil {
		result.Err = err
	}
	return result
}

func (m *model) checkAssertion(assertion *core.Claim, replay counterexample.Replay) AssertionResult {
	assumptions := ListAssumptions(m.source.program, assertion)
	claim := m.encodeAssertion(assertion, assumptions)
	stepsBefore := m.Budget.GetRemainingSteps()
	checked := modelcheck.Check(m.system, claim, modelcheck.Options{MaxSteps: stepsBefore - stepsBefore/10})
	result := AssertionResult{Claim: assertion, Err: checked.Err, Unbounded: checked.Unbounded}
	switch checked.Verdict {
	case modelcheck.Proved:
		result.Assumptions = m.minimizeAssumptions(claim, assumptions, stepsBefore-m.Budget.GetRemainingSteps())
	case modelcheck.Refuted:
		result.Run, result.Err = m.findRealRun(claim, checked.Trace, replay)
		if result.Run == nil && result.Err == nil {
			result.Err = ErrNoRealRun
		}
	case modelcheck.Undecided:
	}
	return result
}

// minimizeAssumptions returns assumptions, the first constraints of the proved claim, without each one that a proof of about
// proofSteps does not need.
func (m *model) minimizeAssumptions(claim aig.Claim, assumptions []*core.Claim, proofSteps int64) []*core.Claim {
	const minSteps = 2_000_000
	assumptions = slices.Clone(assumptions)
	for i := len(assumptions) - 1; i >= 0; i-- {
		weaker := claim
		weaker.Constraints = slices.Delete(slices.Clone(claim.Constraints), i, i+1)
		if m.isProvable(weaker, min(minSteps+2*proofSteps, m.Budget.GetRemainingSteps()/4)) {
			claim, assumptions = weaker, slices.Delete(assumptions, i, i+1)
		}
	}
	return assumptions
}

// proveWithLemmas tries to prove an undecided assertion, given those of results that are proved under assumptions that it may use.
func (p *Prover) proveWithLemmas(undecided *AssertionResult, results []AssertionResult) {
	assumptions := ListAssumptions(p.program, undecided.Claim)
	lemmas := slices.DeleteFunc(slices.Clone(results), func(r AssertionResult) bool {
		return !r.IsProved() || slices.ContainsFunc(r.Assumptions, func(a *core.Claim) bool { return !slices.Contains(assumptions, a) })
	})
	if len(lemmas) == 0 {
		return
	}
	_ = p.runWithModel(p.budget.GetRemainingSteps()/2, func(m *model) { // on a limit, the first error stands
		claim := m.encodeAssertion(undecided.Claim, assumptions)
		for _, lemma := range lemmas {
			claim.Constraints = append(claim.Constraints, m.encodeAssertion(lemma.Claim, nil).Bad.Not())
		}
		stepsBefore := m.Budget.GetRemainingSteps()
		if !m.isProvable(claim, stepsBefore-stepsBefore/10) {
			return
		}
		used := m.minimizeAssumptions(claim, assumptions, stepsBefore-m.Budget.GetRemainingSteps())
		for _, lemma := range lemmas {
			used = append(used, lemma.Assumptions...)
		}
		*undecided = AssertionResult{Claim: undecided.Claim, Assumptions: slices.DeleteFunc(assumptions, func(a *core.Claim) bool { return !slices.Contains(used, a) })}
	})
}

// AssumptionHorizon is the number of ticks for which some run must meet all assumptions.
const AssumptionHorizon = 1_000_000

// FindUnmetAssumptions returns a subset of the assumptions that every run breaks within AssumptionHorizon ticks, or nil if it finds
// no proof of that.
func (p *Prover) FindUnmetAssumptions() (unmet []*core.Claim) {
	const maxSteps = 10_000_000
	if p.program.Assumptions == nil {
		return nil
	}
	_ = p.runWithModel(p.budget.GetRemainingSteps()/2, func(m *model) { // the assertions report a limit
		var age value
		spec := registerSpec{key: "age", name: "the number of ticks", valueType: core.Type{Kind: core.Number, Max: AssumptionHorizon}, isTotal: true}
		age = m.source.addRegister(spec, func() value {
			return value{number: m.minimum(age.plus(constantNumber(1)), constantNumber(AssumptionHorizon))}
		})
		claim := m.encodeClaim("", m.isLess(age.number, constantNumber(AssumptionHorizon)).Not(), p.program.Assumptions)
		if m.isProvable(claim, maxSteps) {
			unmet = m.minimizeAssumptions(claim, p.program.Assumptions, maxSteps)
		}
	})
	return unmet
}

// encodeInvariant returns the claim that no run breaks invariant.
func (m *model) encodeInvariant(invariant *core.Invariant) aig.Claim {
	policy, isViolated := m.policies[0], aig.False
	if invariant.Goal != nil {
		isViolated = m.And(m.encodeTruth(invariant.When), policy.isAdmissible(invariant.Goal).Not())
	}
	for i := 0; invariant.Goal == nil && i < len(invariant.Goals); i++ {
		for _, option := range invariant.Goals[i].Options {
			if invariant.Covers(option) {
				isViolated = m.Or(isViolated, policy.encodeViolation(invariant, option))
			}
		}
	}
	return m.encodeClaim(invariant.Name, isViolated, nil)
}

// SearchRuns searches for a run from the start that breaks invariant, which replay confirms. isUnreachable reports a proof that there
// is none.
func (p *Prover) SearchRuns(invariant *core.Invariant, replay counterexample.Replay) (run *counterexample.Run, isUnreachable bool) {
	const maxSteps = 40_000_000
	_ = p.runWithModel(min(maxSteps, p.budget.GetRemainingSteps()/4), func(m *model) { // on a limit, there is neither
		claim := m.encodeInvariant(invariant)
		result := modelcheck.Check(m.system, claim, modelcheck.Options{MaxSteps: m.Budget.GetRemainingSteps() / 2})
		isUnreachable = result.Verdict == modelcheck.Proved
		if result.Verdict == modelcheck.Refuted {
			run, _ = m.findRealRun(claim, result.Trace, replay)
		}
	})
	return run, isUnreachable
}

// ExportAIGER returns the policy's model in the AIGER format, with an output for each assertion, and then for each never and always.
// The error is a limit's.
func (p *Prover) ExportAIGER() (data []byte, err error) {
	err = p.runWithModel(p.budget.GetRemainingSteps(), func(m *model) {
		var claims []aig.Claim
		for _, assertion := range p.program.Assertions {
			claims = append(claims, m.encodeAssertion(assertion, ListAssumptions(p.program, assertion)))
		}
		for _, invariant := range p.program.Invariants {
			claims = append(claims, m.encodeInvariant(invariant))
		}
		data = m.system.EncodeAIGER(claims, "The policy "+p.program.Name+". A step is a tick, and an output is true when its claim fails.")
	})
	p.model = nil // the export has added latches
	return data, err
}
