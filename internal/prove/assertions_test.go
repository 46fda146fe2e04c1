package prove_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

const timerPolicy = `agent timed
tick 100 ms
fact seen: bool
fact near: bool
action wait
action chase uses legs
action look uses eyes
state sightings: int 0..10000 = 0 next if default(seen, false) then sightings + 1 else sightings
state suspicion: int 0..100 = 0 next if default(seen, false) then suspicion + 10 else suspicion - 1
goal CHASE when since(seen) < 10 min and not default(seen, true) { chase }
goal SEARCH when near sequence {
  approach: chase timeout 10 min retry 2
  scan: look for 20 s
  linger: look for 40 s
}
fallback wait
order "halt" forbids legs
`

const roverPolicy = `agent rover
tick 100 ms
param reserve: int 10..40 = 30
fact battery: int 0..100
fact estop: bool
fact reset: bool
action stop
action drive uses motion
action dock uses motion
action beep uses sound
vital goal HOLD when since(estop) < since(reset and not estop) { stop }
vital goal CHARGE when battery < reserve or doing CHARGE and battery < 90 { dock }
goal WORK { drive }
alongside WARN when doing HOLD { beep }
fallback stop
`

const drainAssumptions = `
assume sensed: known(battery) and known(estop) and known(reset)
assume starts_full: default(previous(true), false) or battery == 100
assume drain: battery >= previous(battery) - (if doing WORK then 1 else 0)
assume unrelated: times(true) > 0
`

func proveSource(t *testing.T, source string) ([]runtime.Verdict, error) {
	t.Helper()
	policy, err := runtime.LoadUnproven("test.bridle", source)
	if err != nil {
		t.Fatal(err)
	}
	return policy.Prove()
}

func TestAssertionVerdicts(t *testing.T) {
	for _, test := range []struct {
		name, policy, condition, expected string
		tickCount                         int // of the counterexample, unless it is zero
		assumptions                       []string
	}{
		{name: "bound of ten minutes", policy: timerPolicy, condition: "duration(doing CHASE) <= 10 min", expected: runtime.Proved},
		{name: "tightest bound", policy: timerPolicy, condition: "duration(doing CHASE) <= 5999", expected: runtime.Proved},
		{name: "one below the tightest bound", policy: timerPolicy, condition: "duration(doing CHASE) <= 5998", expected: runtime.False, tickCount: 6001},
		{name: "state that counts", policy: timerPolicy, condition: "sightings < 600", expected: runtime.False, tickCount: 600},
		{name: "decay", policy: timerPolicy, condition: "since(default(seen, false)) < 10 s or suspicion == 0", expected: runtime.Proved},
		{name: "decay too soon", policy: timerPolicy, condition: "since(default(seen, false)) < 99 or suspicion == 0", expected: runtime.False},
		{name: "step timer", policy: timerPolicy, condition: "duration(doing SEARCH.scan) <= 20 s", expected: runtime.Proved},
		{name: "retries", policy: timerPolicy, condition: "duration(doing SEARCH.approach and not failed SEARCH) <= 30 min", expected: runtime.Proved},
		{name: "whole sequence", policy: timerPolicy, condition: "times(doing SEARCH since done SEARCH or failed SEARCH) < 31 min", expected: runtime.Proved},
		{name: "whole sequence too soon", policy: timerPolicy, condition: "times(doing SEARCH since done SEARCH or failed SEARCH) < 31 min - 1", expected: runtime.False},
		{name: "two counters", policy: timerPolicy, condition: "sightings <= times(default(seen, false))", expected: runtime.Proved},
		{name: "alternating input", policy: timerPolicy, condition: "times(default(seen and not previous(seen), false)) < 300", expected: runtime.False},
		{name: "unknown condition", policy: timerPolicy, condition: "seen or not seen", expected: runtime.False, tickCount: 1},
		{name: "run beyond the limit", policy: timerPolicy, condition: "times(true) < 2000000", expected: runtime.Unproven},
		{name: "latch", policy: roverPolicy, condition: "not doing WORK or not default(previous(previous(doing HOLD)), false) or since(default(reset, true)) <= 3", expected: runtime.Proved},
		{name: "drain", policy: roverPolicy + drainAssumptions, condition: "battery >= 9", expected: runtime.Proved, assumptions: []string{"sensed", "starts_full", "drain"}},
		{name: "drain under the lowest param", policy: roverPolicy + drainAssumptions, condition: "battery >= 10", expected: runtime.False, tickCount: 92},
		{name: "no assumption needed", policy: roverPolicy + drainAssumptions, condition: "not (doing WORK and doing CHARGE)", expected: runtime.Proved},
	} {
		t.Run(test.name, func(t *testing.T) {
			verdicts, err := proveSource(t, test.policy+"invariant i: assert "+test.condition)
			actual := verdicts[0]
			if actual.Verdict != test.expected || test.tickCount != 0 && actual.Ticks != test.tickCount || !slices.Equal(actual.Assumptions, test.assumptions) {
				t.Errorf("got %s with %d ticks under %v, expected %s with %d under %v\n%v", actual.Verdict, actual.Ticks, actual.Assumptions, test.expected, test.tickCount, test.assumptions, err)
			}
			if (err == nil) != (test.expected == runtime.Proved) {
				t.Errorf("the error is %v", err)
			}
		})
	}
}

func TestMessagesOfClaimsOverTime(t *testing.T) {
	const sequence = "agent a\nfact x: bool\naction wait\naction work uses hands\nfallback wait\nstate n: int 0..9 = 0 next min(n + 1, 5)\n"
	for _, test := range []struct{ name, source, expected string }{
		{"contradictory assumptions", roverPolicy + "assume a: known(battery) and battery > 5\nassume b: known(estop)\nassume c: battery < 3", "no run can meet the assumptions a, c together"},
		{"assumption that every run breaks later", roverPolicy + "assume a: times(true) < 500", "no run can meet the assumption a"},
		{"never from an unreachable state", sequence + "goal G when doing G { work }\ninvariant i: never hands", "only from a state that no run reaches"},
		{"never from a reachable state", sequence + "goal G when n > 4 { work }\ninvariant i: never hands when x", "G.work can be chosen while x is true\n"},
		{"assumption and never", roverPolicy + "assume a: default(estop, false)\ninvariant i: never drive", "the invariant i is false"},
		{"premise", roverPolicy + "invariant i: assert not (doing WORK and doing HOLD) or battery > 5", "its premise never happens: no run makes (doing WORK and doing HOLD) true"},
		{"premise under an assumption", roverPolicy + "assume a: not default(estop, true)\ninvariant i: assert duration(doing HOLD) < 5", "no run makes duration(doing HOLD) more than 0"},
		{"unreachable goal", sequence + "goal G when doing G or done G { work }", "no run reaches G\n"},
		{"unreachable step", sequence + "state m: int 0..9 = 0 next if doing G.b then m + 1 else m\ngoal G sequence {\n a: work\n b: work when m > 0\n c: work }", "no run reaches G.c"},
		{"undemanded goal", sequence + "goal G on demand when x { work }", "no order demands it"},
	} {
		t.Run(test.name, func(t *testing.T) {
			policy, err := runtime.Load("test.bridle", test.source)
			if err == nil {
				err = policy.Warnings()
			}
			if !strings.Contains(err.Error(), test.expected) {
				t.Errorf("expected %q in:\n%v", test.expected, err)
			}
		})
	}
}

func TestReachablePoliciesHaveNoWarning(t *testing.T) {
	source := timerPolicy + "invariant a: assert duration(doing SEARCH.linger) <= 40 s\ninvariant b: assert sightings < 5000 or sightings > 10"
	if warnings := runtime.Must(runtime.Load("test.bridle", source)).Warnings(); warnings != nil {
		t.Error(warnings)
	}
}

func TestAnUnprovenVerdictNamesTheUnboundedState(t *testing.T) {
	// No inequality describes the values of a linear congruential generator.
	source := timerPolicy + `state a: int 0..99999989 = 1 next (a * 31 + 7) % 99999989
invariant i: assert a != 12345`
	program := runtime.Must(runtime.LoadUnproven("test.bridle", source)).Program()
	result := prove.NewProver(program, prove.NewBudget(10_000_000)).ProveAssertions(func(*core.Claim) counterexample.Replay { return nil })[0]
	if result.Err == nil || len(result.Unbounded) == 0 || result.Unbounded[0] != "a" {
		t.Errorf("got the error %v, and the state %v", result.Err, result.Unbounded)
	}
}

func TestAChildsAssumptionDoesNotHelpAnInheritedAssertion(t *testing.T) {
	files := fstest.MapFS{
		"parent.bridle": {Data: []byte(roverPolicy + "invariant inherited: assert known(battery)")},
		"child.bridle":  {Data: []byte("agent child extends \"parent.bridle\"\nassume sensed: known(battery)\ninvariant own: assert known(battery)")},
	}
	_, err := runtime.LoadFS(files, "child.bridle")
	if problems, _ := errors.AsType[runtime.Problems](err); len(problems) != 1 || !strings.Contains(problems[0].Message, "inherited is false") {
		t.Errorf("got %v", err)
	}
}

func TestATickThatBreaksAClaimHasARefusal(t *testing.T) {
	policy := runtime.Must(runtime.Load("test.bridle", roverPolicy+"assume charged: default(battery, 0) > 5\nassume calm: not estop\ninvariant alive: assert battery > 2"))
	agent := policy.NewAgent()
	for battery, expected := range map[int64][]string{50: nil, 4: {"charged"}, 1: {"charged", "alive"}} {
		agent.Readings().Set(policy.Program().Fact("battery"), battery)
		var actual []string
		for _, refusal := range runtime.Must(agent.Tick()).Refusals() {
			if refusal.Reason == refusals.InvariantFailed {
				actual = append(actual, refusal.Subject)
			}
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("with battery %d, got refusals for %v, expected %v", battery, actual, expected)
		}
	}
}

func TestARunTeachesMemoryWhatItMustPrefer(t *testing.T) {
	verdicts, err := proveSource(t, `agent learner
fact busy: bool
action wait
action go(way: int 0..2) uses legs
goal MOVE when busy { first: go(way: 0), second: go(way: 1), third: go(way: 2) }
fallback wait
learn from bump within 3
invariant i: assert not doing MOVE.third`)
	if run := verdicts[0].Run; run == nil || run.NeedsMemory() {
		t.Errorf("expected a run from an empty memory: %v", err)
	}
}

func TestALargePolicyIsProved(t *testing.T) {
	if verdicts, err := proveSource(t, sample.LargeTemporalPolicy(400)); err != nil || len(verdicts) != 4 {
		t.Errorf("got %d verdicts: %v", len(verdicts), err)
	}
}

// TestOneTickProofsAgreeWithExhaustiveSearch checks never against the reachable states, and each counterexample on a real tick.
func TestOneTickProofsAgreeWithExhaustiveSearch(t *testing.T) {
	claims, counts := []string{"legs when flag", "G1 when not flag", "G1.o1 when level > 0", "move when move.y == 1", "G1 when doing G0", "arms when doing G1"}, map[string]int{}
	forEachTemporalPolicy(t, *smallPolicyCount, sample.Tiny, 0, func(seed uint64, generated, _ *runtime.Policy) bool {
		policy, err := runtime.LoadUnproven("generated", generated.Source()+"invariant i: never "+claims[seed%uint64(len(claims))])
		if err != nil || policy.Program().Assumptions != nil {
			return false
		}
		isBroken := false
		isComplete := newExplorer(policy).visitTicks(func(decisions []runtime.Decision) bool {
			isBroken = isBroken || slices.ContainsFunc(decisions[0].Refusals(), func(r refusals.Refusal) bool { return r.Reason == refusals.InvariantFailed })
			return true
		}, func() bool { return isBroken })
		if !isComplete {
			return false
		}
		verdicts, err := policy.Prove()
		counts[verdicts[0].Verdict]++
		if verdicts[0].Verdict == runtime.Unproven || (verdicts[0].Run != nil) != isBroken {
			t.Errorf("seed %d: got %+v, and a run breaks it: %v\n%v\n%s", seed, verdicts[0], isBroken, err, policy.Source())
		}
		return true
	})
	t.Log(counts)
}

func TestReachabilityWarningsAgreeWithExhaustiveSearch(t *testing.T) {
	warningCount := 0
	forEachTemporalPolicy(t, *smallPolicyCount/2, sample.Tiny, 0, func(seed uint64, policy, _ *runtime.Policy) bool {
		isChosen := map[string]bool{}
		isComplete := newExplorer(policy).visitTicks(func(decisions []runtime.Decision) bool {
			for lane := range policy.Program().Lanes {
				if option, _, _ := decisions[0].Lane(lane); option != nil && option.Goal != nil {
					isChosen[option.Goal.Name], isChosen[option.Path()] = true, true
				}
			}
			return true
		}, func() bool { return false })
		hasWarning := map[string]bool{}
		for _, warning := range policy.Warnings() {
			subject := strings.Fields(strings.TrimPrefix(warning.Message, "no run reaches "))[0]
			hasWarning[subject] = true
			warningCount++
			if isChosen[subject] {
				t.Errorf("seed %d: a run reaches it, but: %s\n%s", seed, warning.Message, policy.Source())
			}
		}
		for option := range policy.Program().Options {
			if isComplete && !isChosen[option.Path()] && !hasWarning[option.Path()] && !hasWarning[option.Goal.Name] {
				t.Errorf("seed %d: no run reaches %s, and it has no warning\n%s", seed, option.Path(), policy.Source())
			}
		}
		return isComplete
	})
	if warningCount == 0 {
		t.Error("no policy had a warning")
	}
}

func TestASwapOrANewParamSaysThatAssertionsAreOnlyChecked(t *testing.T) {
	source := roverPolicy + "invariant exclusive: assert not (doing WORK and doing CHARGE)"
	agent := runtime.Must(runtime.Load("test.bridle", source)).NewAgent()
	mentionsAssertion := func(r refusals.Refusal) bool {
		return strings.HasSuffix(r.Detail, "only checked on each tick: exclusive")
	}
	for tick, expected := range []bool{false, true} {
		if err := agent.SetParam("reserve", 20+tick); err != nil {
			t.Fatal(err)
		}
		if actual := slices.ContainsFunc(runtime.Must(agent.Tick()).Refusals(), mentionsAssertion); actual != expected {
			t.Errorf("tick %d has the refusal: %v", tick, actual)
		}
	}
	changes := runtime.Must(agent.SwapDiscarding(runtime.Must(runtime.Load("test.bridle", source+"\n"))))
	if !slices.Equal(changes.OnlyChecked, []string{"exclusive"}) {
		t.Errorf("the swap gives %+v", changes)
	}
}
