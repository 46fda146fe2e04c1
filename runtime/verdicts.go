package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/modelcheck"
	"github.com/bridle/bridle/internal/prove"
)

// The results of a proof. Only a policy whose invariants are all Proved loads.
const (
	Proved   = "proved"
	False    = "false"
	Unproven = "unproven"
)

// Verdict is the result of the proof of one invariant.
type Verdict struct {
	Name string `json:"name"`
	// Kind is "never", "always" or "assert".
	Kind string `json:"kind"`
	// Verdict is Proved, False or Unproven.
	Verdict string `json:"verdict"`
	// Assumptions names those that the proof of an assertion used.
	Assumptions []string `json:"assumptions"`
	// Run, unless it is nil, breaks the invariant on its last tick, and Ticks is its length. Run is for Bridle's own tools.
	Run   *counterexample.Run `json:"-"`
	Ticks int                 `json:"ticks,omitempty"`

	span core.Span
}

func (v *Verdict) setRun(run *counterexample.Run) {
	v.Verdict, v.Run = False, run
	if run != nil {
		v.Ticks = len(run.Ticks)
	}
}

// Prove proves the invariants of a policy from LoadUnproven, as Load does, and returns their verdicts in file order.
// The error is of type Problems.
func (p *Policy) Prove() ([]Verdict, error) { return p.prove(prove.NewBudget(prove.MaxSteps)) }

// ExportAIGER returns the policy as a transition system in the binary AIGER format, for an independent model checker. It has an
// output for each assertion, and then for each never and always, which is true on a tick on which that fails.
func (p *Policy) ExportAIGER() ([]byte, error) {
	data, err := prove.NewProver(p.program, prove.NewBudget(prove.MaxSteps)).ExportAIGER()
	if err != nil {
		return nil, fmt.Errorf("%s cannot be exported: %w", p.File(), err)
	}
	return data, nil
}

func listClaimNames(claims []*core.Claim) []string {
	names := make([]string, len(claims))
	for i, claim := range claims {
		names[i] = claim.Name
	}
	return names
}

// proveAssertions returns the verdict of each assertion, and a problem for each that is not proved.
func (p *Policy) proveAssertions(prover *prove.Prover) (verdicts []Verdict, problems Problems) {
	if p.program.Assertions == nil && p.program.Assumptions == nil {
		return nil, nil
	}
	for _, assertion := range p.program.Assertions {
		verdicts = append(verdicts, Verdict{Name: assertion.Name, Kind: "assert", Verdict: Unproven, Assumptions: []string{}, span: assertion.Span})
	}
	if unmet := prover.FindUnmetAssumptions(); unmet != nil {
		return verdicts, Problems{p.describeUnmetAssumptions(unmet)}
	}
	unchecked := p.WithoutInvariants()
	for i, result := range prover.ProveAssertions(unchecked.newAssertionReplay) {
		switch {
		case result.IsProved():
			verdicts[i].Verdict, verdicts[i].Assumptions = Proved, listClaimNames(result.Assumptions)
		case result.Run != nil:
			verdicts[i].setRun(result.Run)
			problems = append(problems, unchecked.describeFalseAssertion(result))
		default:
			problems = append(problems, p.describeUnprovenAssertion(result))
		}
	}
	return verdicts, problems
}

// newAssertionReplay returns a replay that finds the first tick that breaks assertion, before any that breaks its assumptions.
func (p *Policy) newAssertionReplay(assertion *core.Claim) counterexample.Replay {
	assumptions := prove.ListAssumptions(p.program, assertion)
	return func(run *counterexample.Run) int {
		for decision := range p.replayRun(run) {
			broken := decision.listBrokenClaims()
			if slices.ContainsFunc(broken, func(claim *core.Claim) bool { return slices.Contains(assumptions, claim) }) {
				return 0
			}
			if slices.Contains(broken, assertion) {
				return int(decision.Tick()) + 1
			}
		}
		return 0
	}
}

func (p *Policy) describeUnmetAssumptions(unmet []*core.Claim) Problem {
	message := "no run can meet the assumption " + unmet[0].Name
	if len(unmet) > 1 {
		message = "no run can meet the assumptions " + strings.Join(listClaimNames(unmet), ", ") + " together"
	}
	hint := fmt.Sprintf("every run breaks that within %d ticks, which would make any assertion true: weaken it", prove.AssumptionHorizon)
	return p.program.Problem(unmet[len(unmet)-1].Span, message, hint)
}

func (p *Policy) describeFalseAssertion(result prove.AssertionResult) Problem {
	var table counterexample.Table
	var last Decision
	for last = range p.replayRun(result.Run) {
		table = table.AddTick(result.Run, int(last.Tick()), last.FormatCommands())
	}
	evaluator := last.Evaluator()
	value := evaluator.Value(result.Condition)
	message := fmt.Sprintf("the invariant %s is false: on tick %d its condition is %s", result.Name, last.Tick(), core.BoolType.Format(value))
	var readings []string
	for _, reading := range evaluator.Readings(&p.program.Source, result.Condition) {
		readings = append(readings, reading.Name+" = "+reading.Value)
	}
	if readings != nil {
		message += ", with " + strings.Join(readings, ", ")
	}
	hint := "change the rules or weaken the assertion, or rule this run out with assume"
	if !core.Known(value) {
		hint = "an unknown condition counts against it: use known or default in the assertion, or assume that the facts are known"
	}
	problem := p.program.Problem(result.Span, message, hint)
	problem.Run = table.Format("commands")
	return problem
}

func (p *Policy) describeUnprovenAssertion(result prove.AssertionResult) Problem {
	message := fmt.Sprintf("the invariant %s is unproven: %v", result.Name, result.Err)
	hint := "narrow the ranges and the lists that it reads"
	switch {
	case len(result.Unbounded) > 0:
		message += ", and it could not bound " + result.Unbounded[0]
		hint = "a proved assertion is a lemma for the others, so add one that gives a bound, such as: invariant bounded: assert " + p.suggestBound(result.Unbounded)
	case errors.Is(result.Err, modelcheck.ErrTraceTooLong):
		hint = "bound the counter that it reads, for example with times(C since R) or a state"
	}
	return p.program.Problem(result.Span, message, hint)
}

// suggestBound returns a condition that bounds the first of names, the state variables of a failed proof, that a policy can read.
func (p *Policy) suggestBound(names []string) string {
	var numbers []string
	for _, name := range names {
		history := p.program.History(name)
		switch {
		case history == nil || history.Type.Kind != core.Number:
		case history.Kind == core.Derived || history.Kind == core.State:
			numbers = append(numbers, name)
		case history.Kind == core.Timer:
			_, owner, _ := strings.Cut(name, "(")
			numbers = append(numbers, "duration(doing "+owner)
		}
	}
	switch len(numbers) {
	case 0:
		return "duration(" + names[0] + ") <= N"
	case 1:
		return numbers[0] + " <= N"
	}
	return numbers[0] + " <= " + numbers[1] + " + N"
}
