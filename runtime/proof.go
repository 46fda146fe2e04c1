package runtime

import (
	"fmt"
	"slices"
	"sync"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/prove"
)

const simplifyHint = "narrow the ranges and the lists that it reads, or give the guard and the invariant the same let"

// prove returns the verdict of each invariant. The error has a problem for each that is false, or that it cannot prove.
func (p *Policy) prove(budget prove.Budget) ([]Verdict, error) {
	program := p.program
	if len(program.Invariants)+len(program.Assertions)+len(program.Assumptions) == 0 && !slices.ContainsFunc(program.Facts, func(f *core.Fact) bool { return f.Witness }) {
		return nil, nil
	}
	prover := prove.NewProver(program, budget)
	problems := p.proveWitnesses(prover, budget)
	var verdicts []Verdict
	for _, invariant := range program.Invariants {
		verdict := Verdict{Name: invariant.Name, Kind: "never", Verdict: Unproven, Assumptions: []string{}, span: invariant.Span}
		if invariant.Goal != nil {
			verdict.Kind = "always"
		}
		if !isProofBudgetExhausted(problems, budget) {
			problems = append(problems, p.decideInvariant(prover, invariant, &verdict)...)
		}
		verdicts = append(verdicts, verdict)
	}
	assertionVerdicts, assertionProblems := p.proveAssertions(prover)
	verdicts, problems = append(verdicts, assertionVerdicts...), append(problems, assertionProblems...)
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return a.span.Start - b.span.Start })
	if problems == nil {
		return verdicts, nil
	}
	return verdicts, problems
}

// decideInvariant sets the verdict of invariant, and returns a problem unless that is Proved.
func (p *Policy) decideInvariant(prover *prove.Prover, invariant *core.Invariant, verdict *Verdict) Problems {
	problem, witness, err := p.proveInvariant(prover, invariant)
	switch {
	case err != nil:
		return Problems{p.program.Problem(invariant.Span, fmt.Sprintf("the invariant %s is unproven: %v", invariant.Name, err), simplifyHint)}
	case problem == nil:
		verdict.Verdict = Proved
	case problem.After == nil:
		verdict.setRun(witness.ToRun())
	default:
		run, isUnreachable := prover.SearchRuns(invariant, compileChecking(p.program, []*core.Invariant{invariant}).findViolation)
		verdict.setRun(run)
		if isUnreachable {
			problem.Message += ", though only from a state that no run reaches"
			problem.Hint = verdict.Kind + " is proved from any state, so that it holds after a swap or a restore. " +
				"To claim it only of runs from the start, write it with assert, where \"doing GOAL\" tells what was chosen"
		}
	}
	if problem == nil {
		return nil
	}
	return Problems{*problem}
}

// findViolation is the counterexample.Replay of the policy's never and always.
func (p *Policy) findViolation(run *counterexample.Run) int {
	for decision := range p.replayRun(run) {
		if decision.hasViolation() {
			return int(decision.Tick()) + 1
		}
	}
	return 0
}

func (d Decision) hasViolation() bool { return d.agent.tickEvents.orEmpty().violations != nil }

// isProofBudgetExhausted reports whether to stop proving a policy that has problems. With no budget left, every further invariant would be reported as unproven.
func isProofBudgetExhausted(problems Problems, budget prove.Budget) bool {
	return len(problems) >= core.MaxErrors || problems != nil && budget.GetRemainingSteps() < 0
}

// proveInvariant returns nil if invariant is proved, and else a problem with a witness that a real tick has confirmed.
func (p *Policy) proveInvariant(prover *prove.Prover, invariant *core.Invariant) (*Problem, *prove.Witness, error) {
	const seedCount = 1000
	getCheckingPolicy := sync.OnceValue(func() *Policy { return compileChecking(p.program, []*core.Invariant{invariant}) })
	var decision Decision
	found, err := prover.ProveInvariant(invariant, func(candidate *prove.Counterexample) bool {
		for candidate.HasSeed = p.hasRandomDraws; ; candidate.Seed++ {
			decision = getCheckingPolicy().Enact(&candidate.Witness)
			if decision.hasViolation() || !candidate.HasSeed || candidate.Seed == seedCount {
				return decision.hasViolation()
			}
		}
	})
	if found == nil {
		return nil, nil, err
	}
	return new(p.describeCounterexample(decision, &found.Witness)), &found.Witness, nil
}

// describeCounterexample returns the problem of an invariant that decision violates. decision is witness, run as a real tick.
func (p *Policy) describeCounterexample(decision Decision, witness *prove.Witness) Problem {
	violation, evaluator := decision.agent.tickEvents.violations[0], decision.Evaluator()
	var cause, hint string
	if option := violation.Option; option != nil {
		violation.Enter(evaluator.Slots)
		cause = option.Path() + " can be chosen" + goals.DescribeCondition(p.program, evaluator, violation.When)
		hint = "give " + option.Path() + " a guard that rules this out, put a vital goal above it, or weaken the invariant"
		if witness.Preferred != nil {
			cause += ", once memory prefers " + witness.Preferred[len(witness.Preferred)-1].Path()
		}
		if !core.Known(evaluator.Value(violation.When)) {
			hint += "; an unknown condition counts against it"
		}
	} else {
		goal := violation.Goal
		cause = goal.Name + " is not admissible" + goals.DescribeCondition(p.program, evaluator, violation.When) +
			", since " + decision.agent.lastAdmissible().ExplainAbsence(evaluator, goal).Cited()
		hint = "widen the guard of " + goal.Name + ", or weaken the invariant"
		if !goal.Unique.IsTrue() {
			hint += "; objects that share a key make no choice, which \"and unique(" + goal.Loop.List.Name + ")\" leaves out of the claim"
		}
	}
	return p.addExample(p.program.Problem(violation.Span, fmt.Sprintf("the invariant %s is false: %s", violation.Name, cause), hint), witness)
}

// Enact runs the witness w as a tick of a new agent. It is for Bridle's own tools.
func (p *Policy) Enact(w *prove.Witness) Decision {
	a := p.newUnseededAgent()
	if w.HasSeed {
		a.SetSeed(w.Seed, "")
	}
	a.Suppose(w.History, w.Lanes)
	for _, order := range w.Orders {
		a.OrderFrom(order.Issuer, order.Text)
	}
	for _, option := range w.Preferred {
		a.memory.Prefer(option)
	}
	copy(a.readings.Values(), w.Readings)
	return Must(a.Tick())
}

// Suppose sets the history and lane state of a new agent, as if a previous tick had run. It is for Bridle's own tools.
func (a *Agent) Suppose(history []core.HistoryValue, lanes [][core.LaneSlots]int64) {
	for _, historyValue := range history {
		a.readings.SetHistory(historyValue)
	}
	for i, previous := range lanes {
		l := &a.lanes[i]
		l.previous = previous
		if previous[core.LaneGoal] != 0 && previous[core.LaneDone]|previous[core.LaneFailed] == 0 {
			a.lastActivation++
			l.running = a.lastActivation
		}
	}
}

func (p *Policy) addExample(problem Problem, w *prove.Witness) Problem {
	if w == nil {
		return problem
	}
	problem.Example, problem.After = w.ToRun().AppendLine(nil, 0), p.program.DescribePast(w.History, w.Lanes)
	return problem
}

// Warnings finds the parts of the policy that can have no effect: a goal that is never admissible or never
// first, an option that cannot run, a demand that cannot be met, a phrase of two orders, an unused fact, and a goal, an
// option or an assertion's premise that no run reaches.
func (p *Policy) Warnings() Problems { return p.WarningsWithin(prove.NewBudget(prove.MaxSteps)) }

// ProveWithin is Prove with a budget that the caller can cancel. It is for Bridle's own tools.
func (p *Policy) ProveWithin(budget prove.Budget) ([]Verdict, error) { return p.prove(budget) }

// WarningsWithin is Warnings with a budget that the caller can cancel. It is for Bridle's own tools.
func (p *Policy) WarningsWithin(budget prove.Budget) (warnings Problems) {
	for _, w := range prove.NewProver(p.program, budget).Lint() {
		warnings = append(warnings, p.addExample(p.program.Problem(w.Span, w.Message, w.Hint), w.Witness))
	}
	return warnings.Sorted()
}
