package procedure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// Script holds the external data of one run: its inputs, and for each step the answer to each visit.
type Script struct {
	Inputs  json.RawMessage     `json:"inputs"`
	Answers map[string][]Answer `json:"answers,omitempty"`
}

// Answer implements Environment. A retry gets the same answer as the first attempt.
func (s Script) Answer(_ context.Context, request *Request) (Answer, error) {
	if request.Lane == procedurelang.ByRules {
		return Answer{}, nil
	}
	if request.Visit > len(s.Answers[request.Step]) || request.AwaitsInput && request.Attempt > 1 {
		return Answer{}, ErrWaiting
	}
	return s.Answers[request.Step][request.Visit-1], nil
}

// Scenario is a script with its expected result.
type Scenario struct {
	Name string `json:"name"`
	Script
	// Expect is filled in from the prose alone, without reading the procedure.
	Expect *Expectation `json:"expect"`
}

// ParseScenarios parses source as a JSON array of scenarios.
func ParseScenarios(source Source) (scenarios []Scenario, err error) {
	decoder := json.NewDecoder(strings.NewReader(source.Text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&scenarios)
	if err == nil && decoder.More() {
		err = errors.New("there is trailing data after the list")
	} else if len(scenarios) == 0 && (err == nil || errors.Is(err, io.EOF)) {
		err = errors.New("it is empty")
	}
	if err == nil {
		return scenarios, nil
	}
	location := source.File
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		location += fmt.Sprint(":", 1+strings.Count(source.Text[:min(int(syntax.Offset), len(source.Text))], "\n"))
	}
	return nil, fmt.Errorf("%s is not a list of scenarios as flow scenarios writes them: %s", location, strings.TrimPrefix(err.Error(), "json: "))
}

// Expectation is the expected result of a run. An omitted output may have any value.
type Expectation struct {
	Status  Status                     `json:"status"`
	Failure string                     `json:"failure,omitempty"`
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
}

// choice is a branch that a run took.
type choice struct {
	step, name   string
	alternatives []string // the other branches that the rules could have taken
	guards       []Predicate
}

func (c choice) String() string { return c.step + ": " + c.name }

// Predicate is an evaluated guard or assignment that contributed to a result.
type Predicate struct {
	Step   string `json:"step"`
	Line   int    `json:"line"`
	Rule   string `json:"rule"`
	Value  string `json:"value"`
	Values string `json:"values,omitempty"` // the values that it read

	arm     string
	sources *[]Predicate // the assignments that wrote those values
}

func (p Predicate) String() string {
	return fmt.Sprintf("line %d, in %s: %s is %s (%s)", p.Line, p.Step, p.Rule, p.Value, p.Values)
}

// Verdict is the result of running a scenario.
type Verdict struct {
	Scenario    string   `json:"scenario"`
	Differences []string `json:"differences,omitempty"`
	// Suspects holds each guard whose negation gives the expected result, and the assignments that wrote its operands. If there is
	// none, it holds the assignments of the outputs that differ, and then every evaluated guard.
	Suspects []Predicate `json:"suspects,omitempty"`
}

// branchOverride forces a dry run to take the branch called name at one choice.
type branchOverride struct {
	choiceIndex int
	name        string
}

func (p *Procedure) executeDryRun(ctx context.Context, s Script, d *branchOverride) (*Result, error) {
	r := p.newRun(ctx, s, discardWriter{})
	r.branchOverride, r.tracing = d, true
	return r.executeFromHeader(logHeader{ID: "scenario", Inputs: s.Inputs})
}

// RunScenarios returns the verdict of each of scenarios.
func (p *Procedure) RunScenarios(ctx context.Context, scenarios []Scenario) (verdicts []Verdict, err error) {
	for _, scenario := range scenarios {
		verdict, err := p.RunScenario(ctx, scenario)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}

// RunScenario runs scenario with no tool, model, human or agent, and finds the predicates that explain any difference.
func (p *Procedure) RunScenario(ctx context.Context, scenario Scenario) (Verdict, error) {
	verdict := Verdict{Scenario: scenario.Name}
	if scenario.Expect == nil {
		return verdict, fmt.Errorf("%s has no expectation: fill in \"expect\" from the prose", scenario.Name)
	}
	result, err := p.executeDryRun(ctx, scenario.Script, nil)
	if err != nil {
		return verdict, err
	}
	differences, outputs := scenario.Expect.compareResult(result)
	verdict.Differences = differences
	if differences == nil {
		return verdict, nil
	}
	var allGuards []Predicate
	for index, c := range result.choices {
		allGuards = append(allGuards, c.guards...)
		for _, name := range c.alternatives {
			if ctx.Err() != nil {
				return verdict, ctx.Err()
			}
			other, err := p.executeDryRun(ctx, scenario.Script, &branchOverride{index, name})
			if remainingDifferences, _ := scenario.Expect.compareResult(other); err == nil && remainingDifferences == nil {
				// An earlier arm was skipped because of its own guard, and a later arm because of the guard that was true.
				i := slices.IndexFunc(c.guards, func(predicate Predicate) bool { return predicate.arm == name })
				suspect := c.guards[(i+len(c.guards))%len(c.guards)]
				verdict.Suspects = append(append(verdict.Suspects, suspect), *suspect.sources...)
			}
		}
	}
	if verdict.Suspects == nil {
		for _, name := range outputs {
			verdict.Suspects = append(verdict.Suspects, result.writers[name]...)
		}
		verdict.Suspects = append(verdict.Suspects, allGuards...)
	}
	verdict.Suspects = slices.CompactFunc(verdict.Suspects, func(a, b Predicate) bool { return a == b })
	return verdict, nil
}

func (e *Expectation) compareResult(result *Result) (differences, outputs []string) {
	if result.Status != e.Status || e.Failure != "" && e.Failure != result.Failure {
		return []string{strings.Join(strings.Fields(fmt.Sprintf("expected %s %s but got %s %s %s", e.Status, e.Failure, result.Status, result.Failure, result.Detail)), " ")}, nil
	}
	actual, _ := parseObject(result.Outputs) // a run's outputs are always a valid object
	for _, name := range slices.Sorted(maps.Keys(e.Outputs)) {
		if !isSameValue(extractText(e.Outputs[name]), extractText(actual.findField(name))) {
			differences, outputs = append(differences, fmt.Sprintf("expected %s = %s, but got %s", name, e.Outputs[name], actual.findField(name))), append(outputs, name)
		}
	}
	return differences, outputs
}

func isSameValue(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, isNumeric := fixed.ParseDecimal(*a)
	y, isOtherNumeric := fixed.ParseDecimal(*b)
	return *a == *b || isNumeric && isOtherNumeric && x.Cmp(y) == 0
}
