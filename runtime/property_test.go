package runtime

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/refusals"
)

var seedCount = flag.Int("seeds", 300, "the number of random policies in each property test")

// forEachPolicy runs a property on seeded random policies, and fails if too few of them load.
func forEachPolicy(t *testing.T, property func(*testing.T, *rand.Rand, *Policy)) {
	loadedCount := 0
	for seed := range uint64(*seedCount) {
		rng := rand.New(rand.NewPCG(seed, 1))
		source := sample.Policy(rng, sample.Medium, rng.IntN(2))
		policy, err := LoadUnproven("generated", source)
		if err != nil {
			continue
		}
		loadedCount++
		property(t, rng, policy)
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, source)
		}
	}
	if loadedCount < *seedCount*9/10 {
		t.Fatalf("only %d of %d policies loaded", loadedCount, *seedCount)
	}
}

// setRandomInput sets the same random input for one tick on each of agents.
func setRandomInput(rng *rand.Rand, agents ...*Agent) {
	seed := rng.Uint64()
	for _, agent := range agents {
		rng := rand.New(rand.NewPCG(seed, 2))
		sample.Readings(rng, agent.policy.program, agent.Readings())
		if rng.IntN(5) == 0 {
			agent.OrderFrom([]string{"", "", "other"}[rng.IntN(3)], sample.Orders[rng.IntN(len(sample.Orders))])
		}
		if rng.IntN(4) == 0 {
			agent.Outcome([]string{"bump", "bump", "done", "failed", "done G0", "failed G1"}[rng.IntN(6)])
		}
	}
}

// generateCorruptMemory returns evidence that no run could produce: arbitrary counts and cyclic preferences.
func generateCorruptMemory(rng *rand.Rand, program *core.Program) (saved memory.Saved) {
	generateCounts := func() memory.Counts {
		generateCount := func() int64 { return int64(rng.Uint64()) >> rng.IntN(64) }
		return memory.Counts{Trials: generateCount(), Failures: generateCount(), Ticks: generateCount(), Exposure: generateCount()}
	}
	for _, goal := range program.Goals {
		for i := 0; goal.Learn != nil && i < 6; i++ {
			situation := memory.Situation{Goal: goal.Name}
			for j, expr := range goal.Situation {
				situation.Values = append(situation.Values, refusals.Reading{Name: program.Quote(expr.Span), Value: expr.Type.Format(int64(i) % (3 - int64(j)))})
			}
			for _, option := range goal.Options {
				evidence := memory.OptionEvidence{Option: option.Name, Counts: generateCounts()}
				for _, alternative := range goal.Options {
					evidence.Rivals = append(evidence.Rivals, memory.Comparison{Rival: alternative.Name, Counts: generateCounts(), Ordinal: generateCounts().Ticks, Condemned: rng.IntN(3) > 0})
				}
				situation.Options = append(situation.Options, evidence)
			}
			saved.Situations = append(saved.Situations, situation)
		}
	}
	return saved
}

func TestNoOrdersAndNoMemoryWidenTheSet(t *testing.T) {
	removedByOrders, removedByMemory := 0, 0
	forEachPolicy(t, func(t *testing.T, rng *rand.Rand, policy *Policy) {
		agent := policy.NewAgent()
		if rejected := agent.Remember(generateCorruptMemory(rng, policy.program), ""); rejected != nil {
			t.Errorf("the corrupt memory was rejected: %v", rejected)
		}
		for tick := 0; tick < 40 && !t.Failed(); tick++ {
			setRandomInput(rng, agent)
			// referenceAgent has the same report and history, but no orders and no memory.
			referenceAgent := Must(policy.Restore(agent.Snapshot()))
			referenceAgent.Order("cancel all")
			referenceAgent.OrderFrom("other", "cancel all")
			referenceAgent.Remember(memory.Saved{}, "")
			unrestricted, restricted := Must(referenceAgent.Tick()).Explain(), Must(agent.Tick()).Explain()
			for i, account := range restricted.Goals {
				if !reflect.DeepEqual(account.Admissible, unrestricted.Goals[i].Admissible) {
					t.Errorf("tick %d: orders or memory changed the admissible choices of %s", tick, account.Name)
				}
				removedByOrders += len(unrestricted.Goals[i].Projection) - len(account.Projection)
				if account.Memory != nil {
					removedByMemory += len(account.Memory.Struck)
				}
			}
			for _, action := range restricted.Actions {
				if action.Goal != "" && !slices.ContainsFunc(unrestricted.Goal(action.Goal).Admissible, action.isCappedFormOf) {
					t.Errorf("tick %d: %v is outside the admissible set", tick, action)
				}
			}
		}
	})
	if removedByOrders < 100 || removedByMemory < 100 {
		t.Errorf("orders removed %d choices and memory %d, so the test is too weak", removedByOrders, removedByMemory)
	}
}

// isCappedFormOf reports whether c equals unrestricted, except for numeric arguments that are closer to zero.
func (c Choice) isCappedFormOf(unrestricted Choice) bool {
	return c.Option == unrestricted.Option && c.Object == unrestricted.Object && slices.EqualFunc(c.Args, unrestricted.Args, func(capped, arg refusals.Reading) bool {
		var actual, original int
		if _, err := fmt.Sscan(capped.Value+" "+arg.Value, &actual, &original); err != nil {
			return capped == arg
		}
		return min(0, original) <= actual && actual <= max(0, original)
	})
}

func TestARestoredAgentRunsIdentically(t *testing.T) {
	forEachPolicy(t, func(t *testing.T, rng *rand.Rand, policy *Policy) {
		agent, restored := policy.NewAgent(), policy.NewAgent()
		for tick := 0; tick < 40 && !t.Failed(); tick++ {
			setRandomInput(rng, agent, restored)
			if rng.IntN(3) == 0 {
				restored = Must(policy.Restore(restored.Snapshot()))
			}
			expected, actual := Must(agent.Tick()), Must(restored.Tick())
			if !slices.Equal(expected.AppendTrace(nil), actual.AppendTrace(nil)) || !reflect.DeepEqual(expected.Refusals(), actual.Refusals()) ||
				!slices.Equal(slices.Collect(expected.Started()), slices.Collect(actual.Started())) || !slices.Equal(slices.Collect(expected.Halted()), slices.Collect(actual.Halted())) {
				t.Errorf("tick %d: the restored agent chose %v, expected %v", tick, actual.Explain().Actions, expected.Explain().Actions)
			}
			if !bytes.Equal(agent.Snapshot(), restored.Snapshot()) {
				t.Errorf("tick %d: the states differ:\n%+v\n%+v", tick, agent.saveState(agent.inbox.latest), restored.saveState(restored.inbox.latest))
			}
		}
		if err := agent.Swap(Must(LoadUnproven("moved", "goal FIRST when false { rest }\nfact first: bool\n"+policy.Source()))); err != nil {
			t.Errorf("an edit that loosens nothing was refused: %v", err)
		}
	})
}
