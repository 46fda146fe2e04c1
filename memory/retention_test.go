package memory_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/runtime"
)

func loadEditedPolicy(pattern, replacement string) *runtime.Policy {
	return runtime.Must(runtime.Load("edited", strings.Replace(fmt.Sprintf(policySource, 1), pattern, replacement, 1)))
}

// failFirstOption runs trialCount trials at position, in which the first option always fails.
func (agent testAgent) failFirstOption(position, trialCount int) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range trialCount {
		agent.runTrial(rng, position, 1, map[string]float64{"first": 1})
	}
}

// fillMemory returns an agent whose table is full of situations with no failure.
func fillMemory(policy *runtime.Policy) testAgent {
	agent := newTestAgent(policy)
	for position := range memory.MaxSituations {
		agent.tickWith(readings{position, true, true})
	}
	return agent
}

func TestAFullMemoryStillLearnsWhereAFailureOccurs(t *testing.T) {
	agent := fillMemory(loadEditedPolicy("0..49", "0..4999"))
	agent.tickWith(readings{4999, true, true})
	branch := testAgent{agent.Branch(), agent.binding}
	for _, current := range []testAgent{agent, branch} {
		current.Outcome("bump")
		current.failFirstOption(4999, 600)
		for position := range memory.MaxSituations {
			current.tickWith(readings{position, true, true})
		}
	}
	saved := agent.Memory()
	if rules := saved.Rules(); len(rules) != 1 || rules[0].Values[0].Value != "4999" || rules[0].Counts.Trials+rules[0].Against.Trials != 600 {
		t.Errorf("got the rules %v", rules)
	}
	if !reflect.DeepEqual(saved, branch.Memory()) {
		t.Error("the restored agent has other evidence")
	}
}

func TestARuleLoadsAheadOfSituationsWithNoFailure(t *testing.T) {
	policy := loadEditedPolicy("0..49", "0..4999")
	trained, agent := newTestAgent(policy), newTestAgent(policy)
	trained.failFirstOption(4999, 600)
	unused := agent.Remember(memory.Merge(fillMemory(policy).Memory(), memory.Saved{}, trained.Memory()), "")
	if actual := agent.tickWith(readings{4999, true, true}); actual != "second" || len(unused) != 1 {
		t.Errorf("it chose %q, with the unused evidence %v", actual, unused)
	}
}

func TestEvidenceAppliesOnlyWhileItsOutcomesAreFailures(t *testing.T) {
	trained, _ := trainAgent(t)
	for outcomes, expected := range map[string]struct {
		option         string
		situationCount int
	}{"bump": {"second", 1}, "spill, bump": {"second", 1}, "spill": {"first", 2}} {
		agent := newTestAgent(loadEditedPolicy("from bump", "from "+outcomes))
		unused := agent.Remember(trained.Memory(), "")
		before := agent.Memory()
		option := agent.tickWith(readings{7, true, true})
		merged := memory.Merge(trained.Memory(), before, agent.Memory())
		if option != expected.option || len(unused) != expected.situationCount-1 || len(merged.Situations) != expected.situationCount || len(merged.Rules()) != 1 {
			t.Errorf("from %s: it chose %q, with the unused evidence %v, and merged to %+v", outcomes, option, unused, merged)
		}
	}
}

func TestRuleSetsArePersistentAndShared(t *testing.T) {
	agent, rule := trainAgent(t)
	agent.failFirstOption(9, 1) // ends the attribution window at position 7
	ruleSet := agent.Rules()
	expected := slices.Collect(ruleSet.All())
	if len(expected) != 1 || expected[0].Sentence != rule.Sentence {
		t.Fatalf("got %+v, expected %+v", expected, rule)
	}
	concurrentResult := make(chan []memory.Rule)
	go func() { concurrentResult <- slices.Collect(ruleSet.All()) }()
	branch := testAgent{agent.Branch(), agent.binding}
	branch.failFirstOption(8, 600)
	if rules := slices.Collect(branch.Rules().All()); len(rules) != 2 || &rules[0].Cited[0] != &expected[0].Cited[0] {
		t.Errorf("the branch does not share the first of the rules %v", rules)
	}
	agent.failFirstOption(7, 10)
	if rules := slices.Collect(agent.Rules().All()); len(rules) != 1 || rules[0].Against.Trials != rule.Against.Trials+10 {
		t.Errorf("got the rules %+v", rules)
	}
	if err := agent.Strike(rule.ID); err != nil || slices.Collect(agent.Rules().All()) != nil {
		t.Errorf("the rule was not struck: %v", err)
	}
	if !reflect.DeepEqual(<-concurrentResult, expected) || !reflect.DeepEqual(slices.Collect(ruleSet.All()), expected) {
		t.Error("an earlier set has changed")
	}
}

func TestLearningARuleDoesNotAllocate(t *testing.T) {
	agent, input := newTestAgent(loadPolicy(1)), &readings{Busy: true, Open: true}
	allocationCount := testing.AllocsPerRun(10, func() {
		input.Place++
		for range 600 {
			agent.binding.Set(agent.Agent, input)
			if runtime.Must(agent.Tick()).Command().Option == "first" {
				agent.Outcome("bump")
			}
		}
	})
	if ruleCount := len(slices.Collect(agent.Rules().All())); allocationCount != 0 || ruleCount != 11 {
		t.Errorf("got %v allocations per rule, and %d rules", allocationCount, ruleCount)
	}
}
