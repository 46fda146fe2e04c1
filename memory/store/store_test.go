package store

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bridle/bridle/runtime"
)

const policySource = "agent a action rest action go uses legs goal GO { quick: go, slow: go } fallback rest learn from bump within 1"

// runAndSave runs an agent from the file at path for tickCount ticks, on which the quick option always fails.
func runAndSave(t *testing.T, path, source string, tickCount int) (unusedCount int) {
	policy := runtime.Must(runtime.Load("p", source))
	file, err := Open(path, policy)
	if err != nil {
		t.Error(err)
		return 0
	}
	agent := policy.NewAgent()
	unusedCount = len(file.Teach(agent, "run.replay"))
	for tick := range tickCount {
		if runtime.Must(agent.Tick()).Command().Option == "quick" {
			agent.Outcome("bump")
		}
		// Saving twice must not count anything twice.
		if (tick == tickCount/2 || tick == tickCount-1) && file.Save() != nil {
			t.Error("saving failed")
		}
	}
	return unusedCount
}

func countTrials(path string) (trialCount int64) {
	for _, counts := range runtime.Must(Read(path)).Evidence.Situations[0].Options {
		trialCount += counts.Trials
	}
	return trialCount
}

func TestRunsAtOnceEachAddWhatTheyLearned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "memory")
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() { runAndSave(t, path, policySource, 100) })
	}
	runs.Wait()
	if countTrials(path) != 800 {
		t.Errorf("the file holds %d of 800 trials", countTrials(path))
	}
}

func TestWhatAnEditSetsAsideStaysInTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "memory")
	runAndSave(t, path, policySource, 300)
	if unused := runAndSave(t, path, strings.Replace(policySource, "quick", "fast", 1), 10); unused != 1 {
		t.Errorf("%d situations were set aside", unused)
	}
	if rules := runtime.Must(Read(path)).Evidence.Rules(); countTrials(path) != 310 || len(rules) != 1 {
		t.Errorf("the file holds %d trials, and the rules %v", countTrials(path), rules)
	}
}

// Release 1 wrote testdata/v1.memory. It must never be regenerated.
func TestTheGoldenFileOpensAndItsRuleCanBeStruck(t *testing.T) {
	const golden = "testdata/v1.memory"
	path := filepath.Join(t.TempDir(), "memory")
	if os.WriteFile(path, runtime.Must(os.ReadFile(golden)), 0o666) != nil {
		t.Fatal("cannot copy")
	}
	rule := runtime.Must(Read(path)).Evidence.Rules()[0]
	if rule.ID != "e02716d5" || len(rule.Cited) != 4 || countTrials(path) != 300 {
		t.Errorf("got the rule %+v, and %d trials", rule, countTrials(path))
	}
	if unusedCount := runAndSave(t, path, policySource, 100); unusedCount != 0 || countTrials(path) != 400 {
		t.Errorf("%d situations are unused, and the file holds %d of 400 trials", unusedCount, countTrials(path))
	}
	if rule.Option != "quick" || runtime.Must(Read(path)).Evidence.Rules()[0].Counts != rule.Counts {
		t.Errorf("the rule %+v did not hold in the next run", rule)
	}
	if _, err := Strike(path, rule.ID); err != nil {
		t.Fatal(err)
	}
	if after := runtime.Must(Read(path)); after.Evidence.Rules() != nil || after.Struck[0].ID != rule.ID {
		t.Errorf("got %+v", after)
	}
}

func TestARuleStruckInARunLeavesTheFile(t *testing.T) {
	path, policy := filepath.Join(t.TempDir(), "memory"), runtime.Must(runtime.Load("p", policySource))
	runAndSave(t, path, policySource, 300)
	file, agent := runtime.Must(Open(path, policy)), policy.NewAgent()
	file.Teach(agent, "")
	if agent.Strike(agent.Memory().Rules()[0].ID) != nil || file.Save() != nil || runtime.Must(Read(path)).Evidence.Rules() != nil || countTrials(path) != 0 {
		t.Errorf("the file holds %+v", runtime.Must(Read(path)))
	}
}

func TestAnotherFileIsRefusedAndLeftAlone(t *testing.T) {
	path, other := filepath.Join(t.TempDir(), "memory"), runtime.Must(runtime.Load("p", strings.Replace(policySource, "agent a", "agent b", 1)))
	runAndSave(t, path, policySource, 10)
	intact := string(runtime.Must(os.ReadFile(path)))
	for contents, expected := range map[string]string{intact: "memory of the agent a", intact[:len(intact)-9]: "damaged", "notes": "not a bridle memory"} {
		_ = os.WriteFile(path, []byte(contents), 0o666)
		if _, err := Open(path, other); err == nil || !strings.Contains(err.Error(), expected) || string(runtime.Must(os.ReadFile(path))) != contents {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
