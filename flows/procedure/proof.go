package procedure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/refusals"
)

// prover proves one procedure, using the contracts of its callees.
type prover struct {
	tracer
	root, definition *procedurelang.Procedure
	theory           *prove.Theory
	initialPath      *prove.Path
	current          claim
	resultsByClaim   map[string]bool // whether each claim has been true on every path so far
	problems         Problems
}

func (p *Procedure) newProver(definition *procedurelang.Procedure, budget prove.Budget) *prover {
	return &prover{tracer: newTracer(), root: p.program, definition: definition, theory: prove.NewTheory(p.program.Store, budget), resultsByClaim: map[string]bool{}}
}

// ProveWithin returns the problems of the contracts of program, under a budget that the caller can cancel. It is for Bridle's own tools.
func ProveWithin(program *procedurelang.Procedure, budget prove.Budget) Problems {
	return (&Procedure{program: program}).proveContracts(budget)
}

func (p *Procedure) proveContracts(budget prove.Budget) (problems Problems) {
	for _, definition := range p.program.All {
		r := p.newProver(definition, budget)
		r.checkClaim = r.proveClaim
		if err := prove.RunWithinLimits(r.tracePaths); err != nil {
			r.problems = append(r.problems, definition.Problem(cmp.Or(r.current.span, definition.Span),
				fmt.Sprintf("%s is unproven: %v", cmp.Or(r.current.subject, definition.Name), err),
				"clamp the value or widen the range that it must fit, narrow the ranges that it reads, or give each long loop an invariant"))
		}
		problems = append(problems, r.problems.Sorted()...)
		p.Proved += len(r.resultsByClaim)
		p.listAssumptions(definition)
	}
	return problems
}

func (r *prover) tracePaths() {
	r.initialPath = newInitialPath(r.theory, r.root, r.definition)
	if !r.initialPath.IsFeasible() {
		r.problems = append(r.problems, r.definition.Problem(r.definition.Span, "no inputs meet what "+r.definition.Name+" requires", "loosen it"))
		return
	}
	r.traceProcedure(r.initialPath, r.definition, "")
}

func (r *prover) proveClaim(path *prove.Path, c claim) (isProved bool) {
	key := fmt.Sprint(c.span.Start, c.subject)
	if wasProved, exists := r.resultsByClaim[key]; exists && !wasProved {
		return false
	}
	r.current = c
	r.resultsByClaim[key] = !path.AssumeNotTrue(c.Expr).FindExample()
	if !r.resultsByClaim[key] {
		r.problems = append(r.problems, r.buildCounterexample(path, c))
	}
	return r.resultsByClaim[key]
}

// buildCounterexample returns the diagnostic for a failed claim. It includes a counterexample only if the reference evaluator
// confirms it.
func (r *prover) buildCounterexample(path *prove.Path, c claim) core.Problem {
	values := newValueSet(r.root, r.theory.Store)
	for _, member := range r.root.All {
		path.ReadValues(values.slots, extractFacts(member.Artifacts)...)
	}
	if values.evaluate(c.Expr) == 1 || !r.theory.IsExampleConcrete() {
		return r.definition.Problem(c.span, "it is unproven that "+c.subject, "the prover does not relate one pattern, or one part of a date, to another: use the same test in both places")
	}
	message := "it is false that " + c.subject
	if c.explanation != nil {
		readings := values.newEvaluator().Readings(&r.definition.Source, c.explanation)
		for _, artifact := range r.definition.ReadBy(c.Expr) {
			if reading := (refusals.Reading{Name: artifact.Name, Value: values.store.Format(artifact.Type, values.slots[artifact.Slot])}); !artifact.IsList() && !slices.Contains(readings, reading) {
				readings = append(readings, reading)
			}
		}
		message = refusals.Refusal{Detail: message, Values: readings}.Cited()
	}
	problem, s := r.definition.Problem(c.span, message, c.hint), r.extractScript(r.initialPath, r.definition, values)
	problem.Example = s.Inputs
	if len(s.Answers) > 0 {
		problem.Example = mustMarshal(s)
	}
	return problem
}

// FindWarnings reports the unreachable branches. It can take longer than the proofs, so Load does not call it.
func (p *Procedure) FindWarnings() (warnings Problems) {
	budget := prove.NewBudget(prove.MaxSteps)
	for _, definition := range p.program.All {
		r := p.newProver(definition, budget)
		r.checkClaim = func(*prove.Path, claim) bool { return true }
		// If the budget is exhausted, some unreachable branches are not reported.
		_ = prove.RunWithinLimits(func() { r.tracePaths(); r.appendDeadBranchWarnings(&warnings) })
	}
	return warnings
}

func (r *prover) appendDeadBranchWarnings(warnings *Problems) {
	for _, b := range r.branches {
		if b.span.Line != 0 && !slices.ContainsFunc(b.paths, (*prove.Path).IsFeasible) {
			*warnings = append(*warnings, r.definition.Problem(b.span, fmt.Sprintf("no run of %s takes the branch %q", b.step, b.name), "an earlier branch, a gate or a range rules it out"))
		}
	}
}
