package memory_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

var seeds = flag.Int("seeds", 200, "the number of seeds in each statistical test")

const policySource = `agent learner
fact place: int 0..49
fact busy: bool
fact open: bool
action rest
action go uses legs
goal GO when busy {
  first: go
  second: go when open
}
fallback rest
order "not the second" forbids GO.second
learn from bump within %d by place
`

type readings struct {
	Place      int
	Busy, Open bool
}

type testAgent struct {
	*runtime.Agent
	binding runtime.Binding[readings]
}

func loadPolicy(within int) *runtime.Policy {
	return runtime.Must(runtime.Load("learner", fmt.Sprintf(policySource, within)))
}

func newTestAgent(policy *runtime.Policy) testAgent {
	return testAgent{policy.NewAgent(), runtime.Must(runtime.Bind[readings](policy))}
}

func (agent testAgent) tickWith(s readings) string {
	agent.binding.Set(agent.Agent, &s)
	return runtime.Must(agent.Tick()).Command().Option
}

// runTrial runs one trial of length ticks, which then fails with its option's probability in failureRates.
func (agent testAgent) runTrial(rng *rand.Rand, position, length int, failureRates map[string]float64) (option string) {
	for range length {
		option = agent.tickWith(readings{position, true, true})
	}
	if rng.Float64() < failureRates[option] {
		agent.Outcome("bump")
	}
	return option
}

var harmfulRates, equalRates = map[string]float64{"first": 0.3, "second": 0.05}, map[string]float64{"first": 0.05, "second": 0.05}

func TestAHarmfulOptionIsCondemnedOnlyInItsSituation(t *testing.T) {
	for _, length := range []int{1, 10} {
		policy, successCount, otherRuleCount := loadPolicy(length), 0, 0
		var ruleFormations, badTrialCounts []int
		for seed := range uint64(*seeds) {
			rng, agent := rand.New(rand.NewPCG(seed, 1)), newTestAgent(policy)
			var firstOptionTrials []int
			for trial := range 3000 {
				if agent.runTrial(rng, 0, length, harmfulRates) == "first" {
					firstOptionTrials = append(firstOptionTrials, trial)
				}
				if trial%3 == 0 && agent.runTrial(rng, 1, length, nil) != "first" {
					t.Fatalf("seed %d: a situation with no failure left file order", seed)
				} else if trial%3 == 1 {
					agent.runTrial(rng, 2, length, equalRates)
				}
			}
			rules := agent.Memory().Rules()
			lateStart, _ := slices.BinarySearch(firstOptionTrials, 2000)
			if len(rules) > 0 && rules[0].Option == "first" && rules[0].Values[0].Value == "0" && len(firstOptionTrials)-lateStart <= 30 {
				successCount, ruleFormations, badTrialCounts = successCount+1, append(ruleFormations, firstOptionTrials[len(firstOptionTrials)-1]), append(badTrialCounts, len(firstOptionTrials))
			}
			otherRuleCount += max(len(rules)-1, 0)
		}
		slices.Sort(ruleFormations)
		slices.Sort(badTrialCounts)
		t.Logf("%d-tick trials: a rule in %d of %d seeds, at a median of %d trials, %d of them of the bad option; %d rules elsewhere",
			length, successCount, *seeds, ruleFormations[successCount/2], badTrialCounts[successCount/2], otherRuleCount)
		if successCount*100 < *seeds*99 || otherRuleCount*100 > *seeds {
			t.Error("expected a rule in 99% of seeds, and one elsewhere in at most 1%")
		}
	}
}

func TestEquallyRiskyOptionsFormNoRule(t *testing.T) {
	for name, world := range map[string]struct {
		lengths                  map[string]int
		positionCount, idleTicks int
		idleFailureRate          float64 // the failure probability on a tick between trials
	}{
		"of one length":               {lengths: map[string]int{"first": 5, "second": 5}, positionCount: 1},
		"the first is longer":         {lengths: map[string]int{"first": 20, "second": 2}, positionCount: 1},
		"the second is longer":        {lengths: map[string]int{"first": 1, "second": 10}, positionCount: 1},
		"in many situations":          {lengths: map[string]int{"first": 8, "second": 2}, positionCount: 50},
		"with safe rests in between":  {lengths: map[string]int{"first": 10, "second": 1}, positionCount: 1, idleTicks: 5},
		"with risky rests in between": {lengths: map[string]int{"first": 1, "second": 10}, positionCount: 1, idleTicks: 5, idleFailureRate: 0.02},
	} {
		policy, ruleFormations := loadPolicy(20), 0
		for seed := range uint64(*seeds) {
			rng, agent, hasRule := rand.New(rand.NewPCG(seed, 2)), newTestAgent(policy), false
			for trial := 1; trial <= 3000 && !hasRule; trial++ {
				s := readings{rng.IntN(world.positionCount), true, true}
				for ticks := 1; ; ticks++ {
					if option := agent.tickWith(s); rng.Float64() < 0.02 {
						agent.Outcome("bump")
						break
					} else if ticks == world.lengths[option] {
						agent.Outcome("done")
						break
					}
				}
				for range world.idleTicks {
					if agent.tickWith(readings{}); rng.Float64() < world.idleFailureRate {
						agent.Outcome("bump")
					}
				}
				hasRule = trial%500 == 0 && agent.Memory().Rules() != nil
			}
			if hasRule {
				ruleFormations++
			}
		}
		if t.Logf("%s: a rule in %d of %d seeds", name, ruleFormations, *seeds); ruleFormations*100 > *seeds {
			t.Errorf("%s: expected at most 1%%", name)
		}
	}
}

func TestOneFailureDoesNotExcludeAGoodOption(t *testing.T) {
	rng, agent := rand.New(rand.NewPCG(3, 3)), newTestAgent(loadPolicy(1))
	agent.runTrial(rng, 0, 1, map[string]float64{"first": 1})
	if actual := agent.runTrial(rng, 0, 1, nil); actual != "second" {
		t.Errorf("after a failure it chose %s", actual)
	}
	firstOptionTrials := 0
	for trial := range 2000 {
		if agent.runTrial(rng, 0, 1, map[string]float64{"second": 0.1}) == "first" && trial >= 1000 {
			firstOptionTrials++
		}
	}
	if firstOptionTrials < 900 {
		t.Errorf("the good option got %d of the last 1000 trials", firstOptionTrials)
	}
}

func trainAgent(t *testing.T) (testAgent, memory.Rule) {
	rng, agent := rand.New(rand.NewPCG(4, 4)), newTestAgent(loadPolicy(1))
	agent.Remember(memory.Saved{}, "lesson.replay")
	for range 600 {
		agent.runTrial(rng, 7, 1, map[string]float64{"first": 1})
	}
	rules := agent.Memory().Rules()
	if len(rules) != 1 {
		t.Fatalf("got the rules %v", rules)
	}
	return agent, rules[0]
}

func TestARuleReadsAsASentenceAndCitesItsFailures(t *testing.T) {
	agent, rule := trainAgent(t)
	expected := fmt.Sprintf("In GO where place = 7, do not choose first while second is available: it failed in %d of %[1]d trials, and second in 0 of %d.", rule.Counts.Trials, 600-rule.Counts.Trials)
	if rule.Sentence != expected || rule.Cited[0] != (memory.Citation{Run: "lesson.replay", Began: 0, Failed: 1}) || len(rule.Cited) != int(rule.Counts.Failures) {
		t.Errorf("got %+v", rule)
	}
	agent.binding.Set(agent.Agent, &readings{7, true, true})
	if refusal := runtime.Must(agent.Tick()).Explain().Goal("GO").Refusals[0]; refusal.Reason != refusals.Condemned || !strings.Contains(refusal.Detail, rule.ID) {
		t.Errorf("got %v", refusal)
	}
}

func TestARuleStrikesOnlyWhileTheBetterOptionIsInTheProjection(t *testing.T) {
	agent, _ := trainAgent(t)
	if actual := agent.tickWith(readings{7, true, false}); actual != "first" {
		t.Errorf("with the better option inadmissible, it chose %q", actual)
	}
	agent.Order("not the second")
	if actual := agent.tickWith(readings{7, true, true}); actual != "first" {
		t.Errorf("with the better option forbidden, it chose %q", actual)
	}
}

func TestStrikingARuleResetsItsEvidence(t *testing.T) {
	agent, rule := trainAgent(t)
	if agent.Strike("nonsense") == nil || agent.Strike(rule.ID) != nil {
		t.Fatal("only the real rule can be struck")
	}
	if actual := agent.tickWith(readings{7, true, true}); actual != "first" || agent.Memory().Rules() != nil {
		t.Errorf("it chose %q", actual)
	}
	if remaining := agent.Memory().Situations[0].Options[0]; remaining.Failures != 0 || remaining.Cited != nil {
		t.Errorf("the evidence is still there: %+v", remaining)
	}
}

func TestTrialsWithoutAnAlternativeAreNotCompared(t *testing.T) {
	agent := newTestAgent(loadPolicy(1))
	for range 500 {
		agent.tickWith(readings{0, true, false})
		agent.Outcome("bump")
	}
	if actual := agent.tickWith(readings{0, true, true}); actual != "first" || agent.Memory().Rules() != nil {
		t.Errorf("it chose %q", actual)
	}
}

func TestAFailureIsAttributedOnceToTheLatestTrialInItsWindow(t *testing.T) {
	for _, c := range []struct {
		script   string // a digit is a tick at that position, ? a tick at an unknown position, . an idle tick, and ! a failure
		expected string
	}{
		{"00!", "0:1/1"}, {"0000000", "0:0/3"}, {"01!", "0:0/1 1:1/1"}, {"0..!", "0:1/1"}, {"0...!", "0:0/1"},
		{"0!!.!", "0:1/1"}, {"0!0!", "0:2/2"}, {"0?!", "0:0/1"}, {"!0", "0:0/1"}, {"0.0", "0:0/2"},
	} {
		agent := newTestAgent(loadPolicy(3))
		for _, step := range c.script {
			if step == '!' {
				agent.Outcome("bump")
			} else {
				agent.tickWith(readings{map[rune]int{'1': 1, '?': -1}[step], step != '.', false})
			}
		}
		var actual []string
		for _, s := range agent.Memory().Situations {
			actual = append(actual, fmt.Sprintf("%s:%d/%d", s.Values[0].Value, s.Options[0].Failures, s.Options[0].Trials))
		}
		if strings.Join(actual, " ") != c.expected {
			t.Errorf("%s: got %v, expected %s", c.script, actual, c.expected)
		}
	}
}

func TestMemorySurvivesAnEditAndReportsUnusedEvidence(t *testing.T) {
	agent, rule := trainAgent(t)
	reordered := strings.Replace(fmt.Sprintf(policySource, 5), "  first: go\n", "  third: go when not busy\n  first: go\n", 1)
	reorderedAgent := runtime.Must(runtime.Load("edited", reordered)).NewAgent()
	if unused := reorderedAgent.Remember(agent.Memory(), ""); unused != nil || reorderedAgent.Memory().Rules()[0].ID != rule.ID {
		t.Errorf("unused evidence: %v", unused)
	}
	renamed := runtime.Must(runtime.Load("edited", strings.Replace(reordered, "first:", "quick:", 1))).NewAgent()
	if unused := renamed.Remember(agent.Memory(), ""); fmt.Sprint(unused) != "[first in GO where place = 7: the goal has no such option]" {
		t.Errorf("unused evidence: %v", unused)
	}
}

func TestAFullMemoryTracksNoFurtherSituations(t *testing.T) {
	agent := newTestAgent(runtime.Must(runtime.Load("wide", strings.Replace(fmt.Sprintf(policySource, 1), "0..49", "0..999999", 1))))
	for position := range 2 * memory.MaxSituations {
		if actual := agent.tickWith(readings{position, true, true}); actual != "first" {
			t.Fatalf("it chose %q", actual)
		}
		agent.Outcome("bump")
	}
	if actual := len(agent.Memory().Situations); actual != memory.MaxSituations {
		t.Errorf("it holds %d situations", actual)
	}
}
