package runtime

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/sample"
)

func forEachTimedPolicy(t *testing.T, check func(rng *rand.Rand, policy *Policy)) {
	loadedCount, policyCount := 0, *seedCount/4
	for seed := range uint64(policyCount) {
		rng := rand.New(rand.NewPCG(seed, 15))
		source := sample.TimedPolicy(rng, 1)
		if seed%3 == 2 {
			source += sample.TypedGoals(rng)
		}
		policy, err := LoadUnproven("timed", source)
		if err != nil {
			continue
		}
		loadedCount++
		check(rng, policy)
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, source)
		}
	}
	if loadedCount < policyCount*2/3 {
		t.Fatalf("only %d of %d policies loaded", loadedCount, policyCount)
	}
}

func setRandomTimedInput(rng *rand.Rand, agent *Agent) {
	setRandomInput(rng, agent)
	switch rng.IntN(12) {
	case 0, 1:
		agent.Order(sample.TimedOrders[rng.IntN(len(sample.TimedOrders))])
	case 2:
		_ = agent.SetParam("span", rng.IntN(6)) // some values are out of range
	}
}

func TestCompiledStateAgreesWithTheReferenceEvaluator(t *testing.T) {
	forEachTimedPolicy(t, func(rng *rand.Rand, policy *Policy) {
		agent, history := policy.NewAgent(), map[*core.History]int64{}
		for range 60 {
			setRandomTimedInput(rng, agent)
			d := Must(agent.Tick())
			span := policy.program.History("span")
			history[span] = agent.readings.GetHistory(span)
			checkHistory(t, d, history)
			explanation := d.Explain()
			for i, verdict := range goals.Evaluate(policy.program, d.Evaluator(), 0) {
				account := explanation.Goals[i]
				if d.Admitted().Has(i) != (verdict.Offers != nil) || account.Fate != Chosen && account.Fate != Outranked && len(account.Refusals) == 0 {
					t.Errorf("tick %d: %s is admitted: %v, and explained as %+v", d.Tick(), account.Name, d.Admitted().Has(i), account)
				}
			}
		}
	})
}

func TestRestoreAtAnyTickChangesNoLaterTimedDecision(t *testing.T) {
	forEachTimedPolicy(t, func(rng *rand.Rand, policy *Policy) {
		original := policy.NewAgent()
		restored := original.Branch()
		for range 40 {
			seed := rng.Uint64()
			setRandomTimedInput(rand.New(rand.NewPCG(seed, 0)), original)
			setRandomTimedInput(rand.New(rand.NewPCG(seed, 0)), restored)
			if rng.IntN(3) == 0 {
				restored = Must(policy.Restore(restored.Snapshot()))
			}
			expected, actual := Must(original.Tick()), Must(restored.Tick())
			if !slices.Equal(expected.AppendTrace(nil), actual.AppendTrace(nil)) || expected.LastActivation() != actual.LastActivation() ||
				!reflect.DeepEqual(expected.Explain().Standing, actual.Explain().Standing) {
				t.Errorf("tick %d: the restored agent gives %v, expected %v", expected.Tick(), actual.Commands(), expected.Commands())
				return
			}
		}
	})
}

func TestFormattingKeepsTheMeaningOfATimedPolicy(t *testing.T) {
	forEachTimedPolicy(t, func(rng *rand.Rand, policy *Policy) {
		formatted := Must(policylang.Format(policy.program.Source))
		if again := Must(policylang.Format(core.Source{Text: formatted})); again != formatted {
			t.Errorf("formatting twice changes:\n%s", formatted)
		}
		agent := policy.NewAgent()
		for range 10 {
			setRandomTimedInput(rng, agent)
			Must(agent.Tick())
		}
		if changes, err := agent.SwapDiscarding(Must(LoadUnproven("timed", formatted))); err != nil || changes.Names() != nil {
			t.Errorf("a swap to the formatted policy changes %v: %v", changes.Names(), err)
		}
	})
}
