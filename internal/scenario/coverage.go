package scenario

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// CaseKind is what a Case is about.
type CaseKind string

// The kinds of case.
const (
	GuardCase   CaseKind = "guard"   // the guard of a goal or an option has a value
	StepCase    CaseKind = "step"    // a step of a sequence is reached, and its guards are true
	TimeoutCase CaseKind = "timeout" // an option times out
)

// Case is something that some scenario should make happen.
type Case struct {
	Kind    CaseKind `json:"kind"`
	Subject string   `json:"subject"`
	Guard   string   `json:"guard"`
	Value   bool     `json:"value"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Covered bool     `json:"covered"`

	goal *core.Goal
	// option is nil for a goal's guard, and else a copy whose Guard has the value expected when the case is covered.
	option   *core.Option
	expected bool
}

// Describe returns what the case is, as a clause.
func (c *Case) Describe() string {
	switch c.Kind {
	case StepCase:
		return "the step " + c.Subject + " is reached"
	case TimeoutCase:
		return c.Subject + " times out"
	default:
		return fmt.Sprintf("the guard of %s is %v", c.Subject, c.Value)
	}
}

// DescribeAbsence returns a clause that says that the case is not covered.
func (c *Case) DescribeAbsence() string {
	switch c.Kind {
	case StepCase:
		return "the step " + c.Subject + " was never reached"
	case TimeoutCase:
		return c.Subject + " never timed out"
	default:
		return fmt.Sprintf("%s was never %v: %s", c.Subject, c.Value, c.Guard)
	}
}

// Coverage holds a true and a false case for each non-constant guard of a policy, and a case for each step and each timeout.
type Coverage struct {
	Cases   []Case
	program *core.Program
}

// NewCoverage starts with nothing covered.
func NewCoverage(policy *runtime.Policy) *Coverage {
	c := &Coverage{program: policy.Program()}
	for _, goal := range c.program.Goals {
		for _, value := range []bool{true, false} {
			if goal.Guard.Op != core.Const {
				c.addCase(Case{Kind: GuardCase, Subject: goal.Name, Guard: c.program.Quote(goal.Guard.Span), Value: value, goal: goal, expected: value}, goal.Guard.Span)
			}
		}
		for _, option := range goal.Options {
			c.addOptionCases(option)
		}
	}
	return c
}

func (c *Coverage) addCase(added Case, span core.Span) {
	added.File, added.Line = c.program.GetFileName(span), span.Line
	c.Cases = append(c.Cases, added)
}

func (c *Coverage) addOptionCases(option *core.Option) {
	written := core.OptionProgress{Guard: option.Guard}
	if progress := option.Goal.Progress; progress != nil {
		written = progress.Options[option.Index]
	}
	add := func(kind CaseKind, value bool, condition *core.Expr, expected bool, span core.Span) {
		tested := *option
		tested.Guard = condition
		c.addCase(Case{Kind: kind, Subject: option.Path(), Guard: c.program.Quote(written.Guard.Span), Value: value, goal: option.Goal, option: &tested, expected: expected}, span)
	}
	hasGuard := written.Guard.Op != core.Const
	switch {
	case written.IsCurrent != nil:
		add(StepCase, true, option.Guard, true, option.Span)
		if hasGuard {
			add(GuardCase, false, core.Logic(core.And, written.IsCurrent, core.Logic(core.Not, written.Guard)), true, written.Guard.Span)
		}
	case hasGuard:
		add(GuardCase, true, written.Guard, true, written.Guard.Span)
		add(GuardCase, false, written.Guard, false, written.Guard.Span)
	}
	if written.Timeout != nil {
		add(TimeoutCase, true, written.TimesOut, true, option.Span)
	}
}

// ListUncovered lists the cases that are not covered.
func (c *Coverage) ListUncovered() []Case {
	return slices.DeleteFunc(slices.Clone(c.Cases), func(c Case) bool { return c.Covered })
}

// markCovered marks each guard's value on a tick. An option's counts only while its goal's guard is true.
func (c *Coverage) markCovered(decision runtime.Decision) {
	var evaluator *core.Evaluator
	for i := range c.Cases {
		guardCase := &c.Cases[i]
		if guardCase.Covered {
			continue
		}
		if evaluator == nil {
			evaluator = decision.Evaluator()
		}
		rows, loop := 1, guardCase.goal.Loop
		if loop != nil && guardCase.Kind != TimeoutCase {
			rows = loop.List.Len(evaluator.Slots)
		}
		for row := 0; row < rows && !guardCase.Covered; row++ {
			if loop != nil {
				loop.Focus(evaluator.Slots, row)
			}
			if guardCase.option == nil {
				guardCase.Covered = evaluator.Value(guardCase.goal.Guard) == core.Truth(guardCase.Value)
			} else {
				guardCase.Covered = (guardCase.Kind == TimeoutCase || evaluator.Value(guardCase.goal.Guard) == 1) &&
					evaluator.Value(guardCase.option.Guard) == core.Truth(guardCase.expected)
			}
		}
	}
}

// FormatPosition returns the line of a case, with its file if that is an inherited one.
func (c *Coverage) FormatPosition(located Case) string {
	if located.File == c.program.File {
		return fmt.Sprint("line ", located.Line)
	}
	return fmt.Sprint(located.File, ":", located.Line)
}
