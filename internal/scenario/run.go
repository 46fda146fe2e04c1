// Package scenario runs a policy's scenarios, measures which guards they cover, and writes more for the rest.
package scenario

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/scenariolang"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// Result is the outcome of one scenario, which stops at its first failure.
type Result struct {
	Name    string           `json:"name"`
	Passed  bool             `json:"passed"`
	Failure *runtime.Problem `json:"failure,omitempty"`
}

// Run runs the scenarios of a file, and adds what they cover. The error is of type Problems.
func Run(policy *runtime.Policy, source core.Source, coverage *Coverage) (results []Result, err error) {
	scenarios, err := Parse(source, policy.Program())
	for i := 0; err == nil && i < len(scenarios); i++ {
		r := newRunner(policy, coverage)
		failure := r.runScenario(&source, scenarios[i])
		results = append(results, Result{scenarios[i].Name, failure == nil, failure})
	}
	return results, err
}

// ListReasons returns the reasons that "expect refusal" accepts.
func ListReasons() (reasons []string) {
	for _, reason := range refusals.Reasons {
		reasons = append(reasons, string(reason))
	}
	return reasons
}

// Parse reads a file of scenarios for program. The error is of type Problems.
func Parse(source core.Source, program *core.Program) ([]*scenariolang.Scenario, error) {
	return scenariolang.Parse(source, program, ListReasons())
}

// RunUntilCancelled runs the scenarios of source, and returns its errors, or else the failure of each scenario that has one.
// Once isCancelled is set, it skips the remaining ticks, and its result is meaningless.
func RunUntilCancelled(policy *runtime.Policy, source core.Source, isCancelled *atomic.Bool) error {
	scenarios, err := Parse(source, policy.Program())
	if err != nil {
		return err
	}
	var failures core.Problems
	coverage := NewCoverage(policy)
	for _, s := range scenarios {
		r := newRunner(policy, coverage)
		r.isCancelled = isCancelled
		if failure := r.runScenario(&source, s); failure != nil {
			failures = append(failures, *failure)
		}
	}
	if failures == nil {
		return nil
	}
	return failures
}

type runner struct {
	isCancelled *atomic.Bool
	agent       *runtime.Agent
	coverage    *Coverage
	inputs      []factInput // for each fact
	decision    runtime.Decision
	isUpToDate  bool // the decision has seen all the input so far
}

// factInput is the input for one fact on every tick: a reading, or a list's objects.
type factInput struct {
	fact    *core.Fact // nil if it is not given
	reading int64
	objects [][]int64
}

func newRunner(policy *runtime.Policy, coverage *Coverage) *runner {
	agent := policy.NewAgent()
	agent.SetSeed(1, policy.Name()) // as "bridle run" does, so that no scenario depends on those before it
	return &runner{isCancelled: new(atomic.Bool), agent: agent, coverage: coverage, inputs: make([]factInput, len(policy.Program().Facts))}
}

func (r *runner) runScenario(source *core.Source, s *scenariolang.Scenario) *runtime.Problem {
	if !slices.ContainsFunc(s.Steps, func(step scenariolang.Step) bool { return step.Verb == "expect" || step.Verb == "order" }) {
		return new(source.Problem(s.Span, "this scenario expects nothing", "add a line such as: expect fallback"))
	}
	r.agent.Suppose(s.History, s.Lanes)
	for _, step := range s.Steps {
		if message, hint := r.runStep(step); message != "" {
			return new(source.Problem(step.Span, message, hint))
		}
	}
	return nil
}

// runStep runs step, and returns a message and a hint if it fails.
func (r *runner) runStep(step scenariolang.Step) (message, hint string) {
	switch step.Verb {
	case "expect":
		if !r.isUpToDate {
			r.tickAgent()
		}
		if expectation := step.Expect; isExpectationMet(r.decision, expectation) == expectation.Not {
			return describeMismatch(r.decision, expectation)
		}
		return "", ""
	case "tick":
		for range step.Ticks {
			r.tickAgent()
			if r.isCancelled.Load() {
				break
			}
		}
		return "", ""
	case "order":
		if err := r.agent.Order(step.Text).Err(); err != nil && !step.Refused {
			return "the order is refused: " + err.Error(), "write refused after it, if that is meant"
		} else if err == nil && step.Refused {
			return "the order is accepted", "remove the word refused, if that is meant"
		}
	case "outcome":
		if known := r.agent.Policy().Outcomes(); !slices.Contains(known, step.Text) {
			return "the policy has no outcome " + step.Text, spell.Hint(step.Text, known)
		}
		r.agent.Outcome(step.Text)
	}
	for _, param := range step.Params {
		if err := r.agent.SetParam(param.Name, param.Type.Format(param.Value)); err != nil {
			return err.Error(), "use a value that it can have"
		}
	}
	for _, setting := range step.Settings {
		for _, s := range slices.Concat(append(setting.Objects, []scenariolang.Setting{setting})...) {
			if s.Text != "" && !core.Known(parseReading(s)) {
				return fmt.Sprintf("%s is outside %s's range %s", s.Text, s.Name, s.Type.Range()), "write unknown, if that is meant"
			}
		}
		r.inputs[setting.Fact.Index] = parseFactInput(setting)
	}
	r.isUpToDate = false
	return "", ""
}

func parseFactInput(s scenariolang.Setting) (input factInput) {
	if s.Field == nil {
		return input
	}
	input = (factInput{fact: s.Fact, reading: parseReading(s)})
	if s.Objects != nil {
		input.objects = make([][]int64, len(s.Objects))
	}
	for row, object := range s.Objects {
		input.objects[row] = make([]int64, len(object))
		for _, field := range object {
			input.objects[row][field.Slot] = parseReading(field)
		}
	}
	return input
}

func parseReading(s scenariolang.Setting) int64 {
	if s.Text == "" {
		return facts.Unknown(facts.Null)
	}
	return facts.FromText(s.Field, s.Text)
}

func (r *runner) tickAgent() {
	readings := r.agent.Readings()
	for _, input := range r.inputs {
		switch {
		case input.fact == nil:
		case input.objects == nil:
			readings.Set(input.fact, input.reading)
		default:
			list := readings.List(input.fact)
			for _, object := range input.objects {
				list.Add(object)
			}
		}
	}
	r.decision, r.isUpToDate = runtime.Must(r.agent.Tick()), true
	r.coverage.markCovered(r.decision)
}

func isExpectationMet(decision runtime.Decision, expectation scenariolang.Expectation) bool {
	switch expectation.Kind {
	case "fallback":
		return decision.Goal() == ""
	case "value":
		value, _ := decision.Value(expectation.Names[0])
		return value == expectation.Object
	case "admissible":
		isAdmitted := func(goal string) bool { return decision.Admitted().Has(decision.Policy().Program().Goal(goal).Index) }
		// After "not", the claim is that none of them is.
		return expectation.Not && slices.ContainsFunc(expectation.Names, isAdmitted) || !slices.ContainsFunc(expectation.Names, func(goal string) bool { return !isAdmitted(goal) })
	case "refusal":
		return slices.ContainsFunc(decision.Refusals(), func(r refusals.Refusal) bool {
			return expectation.Names == nil || string(r.Reason) == expectation.Names[0]
		})
	}
	for _, command := range decision.Commands() {
		matches := command.Action == expectation.Names[0]
		if expectation.Kind == "goal" {
			matches = slices.Equal([]string{command.Goal, command.Option}[:len(expectation.Names)], expectation.Names) &&
				(expectation.Object == "" || command.List.Key.Type.Format(facts.FromText(command.List.Key, expectation.Object)) == command.ObjectName())
		}
		for _, arg := range expectation.Args {
			matches = matches && parseReading(arg) == command.Values[slices.Index(command.Params, arg.Field)]
		}
		if matches {
			return true
		}
	}
	return false
}

// describeMismatch returns how decision differs from expected, and the causes as a hint.
func describeMismatch(decision runtime.Decision, expected scenariolang.Expectation) (message, hint string) {
	if value, isValue := decision.Value(append(expected.Names, "")[0]); isValue && expected.Kind == "value" {
		return fmt.Sprintf("on tick %d, %s is %s", decision.Tick(), expected.Names[0], value), "a state is updated on each tick, the first included"
	}
	explanation := decision.Explain()
	var actions, causes []string
	for _, action := range explanation.Actions {
		actions = append(actions, action.String())
	}
	message = fmt.Sprintf("tick %d chose %s", explanation.Tick, strings.Join(actions, ", and "))
	relevantRefusals := explanation.Refusals
	if goal := explanation.Goal(append(expected.Names, "")[0]); goal != nil && expected.Kind != "action" {
		causes, relevantRefusals = []string{fmt.Sprintf("%s is %s", goal.Name, goal.Fate)}, goal.Refusals
		if goal.Progress != nil {
			causes[0] += ", at " + goal.Progress.Option + " (" + goal.Progress.Text + ")"
		}
	}
	if expected.Kind == "admissible" {
		message = fmt.Sprintf("tick %d admitted %v", explanation.Tick, decision.Admissible())
	}
	for _, refusal := range relevantRefusals[:min(len(relevantRefusals), 3)] {
		causes = append(causes, refusal.Error())
	}
	if causes == nil {
		return message, "the tick had no refusals"
	}
	return message, strings.Join(causes, "; ")
}
