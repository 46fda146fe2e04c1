package goals

import (
	"fmt"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Invariants checks a policy's claims against what a tick is about to do.
type Invariants struct {
	never, always []invariant
	covered       []uint64 // for each goal, the options that some "never" is about
}

type invariant struct {
	*core.Invariant
	// test is that the condition of a never is false, or that of an always true.
	test compiled.Condition
}

// CompileInvariants compiles claims, which are invariants of program.
func CompileInvariants(program *core.Program, claims []*core.Invariant, builder *compiled.Builder) (all Invariants) {
	all.covered = make([]uint64, len(program.Goals))
	for _, claim := range claims {
		for _, goal := range claim.Goals {
			all.covered[goal.Index] |= claim.Options[goal.Index]
		}
		if claim.Goal == nil {
			all.never = append(all.never, invariant{claim, builder.DeferredCondition(core.Logic(core.Not, claim.When))})
		} else {
			all.always = append(all.always, invariant{claim, builder.Condition(claim.When)})
		}
	}
	return all
}

// Covers reports whether any "never" is about option.
func (all *Invariants) Covers(option *core.Option) bool {
	return all.covered[option.Goal.Index]>>(option.Index&63)&1 != 0
}

// HasAlways reports whether there is any "always".
func (all *Invariants) HasAlways() bool { return all.always != nil }

// FindBrokenAlways returns an "always" that the admissible set breaks, or nil.
func (all *Invariants) FindBrokenAlways(admissible Admissible) *core.Invariant {
	for i := range all.always {
		if claim := &all.always[i]; !admissible.Has(claim.Goal) && claim.test.IsTrue(admissible.Frame) {
			return claim.Invariant
		}
	}
	return nil
}

// FindBrokenNever returns a "never" that option breaks, or nil. Its choice must be bound.
func (all *Invariants) FindBrokenNever(admissible Admissible, option *core.Option) *core.Invariant {
	for i := range all.never {
		if claim := &all.never[i]; claim.Covers(option) && !claim.test.IsTrue(admissible.Frame) {
			return claim.Invariant
		}
	}
	return nil
}

// Violation is an invariant that a tick would have broken, and the choice that was dropped for it, if it is a "never".
type Violation struct {
	*core.Invariant
	Offer
}

// Describe returns the refusal for the violation.
func (v Violation) Describe(program *core.Program, evaluator *core.Evaluator) refusals.Refusal {
	var cause string
	if v.Option == nil {
		cause = v.Goal.Name + " is not admissible"
	} else {
		cause = v.Option.Path() + " would run"
		v.Enter(evaluator.Slots)
	}
	return refusals.Refusal{
		Stage: refusals.Action, Reason: refusals.InvariantFailed, Subject: v.Name,
		Detail: fmt.Sprintf("invariant %s fails: %s%s", v.Name, cause, DescribeCondition(program, evaluator, v.When)),
		Rule:   refusals.At(program, v.Span), Values: evaluator.Readings(&program.Source, v.When),
	}
}

// DescribeCondition returns " while C is VALUE" for the condition of a clause, or "" if the clause has none.
func DescribeCondition(program *core.Program, evaluator *core.Evaluator, when *core.Expr) string {
	if text := program.Quote(when.Span); text != "" {
		return " while " + text + " is " + when.Type.Format(evaluator.Value(when))
	}
	return ""
}
