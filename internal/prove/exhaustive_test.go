package prove_test

import (
	"encoding/binary"
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/policydiff"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/runtime"
)

var smallPolicyCount = flag.Int("small-policies", 40, "the number of random policies on which verdicts are compared with an exhaustive search")

// maxSearchTicks bounds the exhaustive search of one policy. A policy with more states is passed over, whatever its verdicts.
const maxSearchTicks = 20_000

// agentState is all that an agent keeps between two ticks, but for its orders and its memory.
type agentState struct {
	history []int64
	lanes   [][core.LaneSlots]int64
}

// tickInput is one combination of readings and outcomes, and of what memory prefers.
type tickInput struct {
	readings            []int64
	outcomes, preferred []string
}

// explorer visits every state that the real runtime reaches. Its policies have the same facts, orders and lanes.
type explorer struct {
	policies  []*runtime.Policy
	inputs    []tickInput
	orderSets [][]string
	agents    [][]*runtime.Agent // for each set of orders, one for each policy
}

func listReadings(program *core.Program) [][]int64 {
	all := [][]int64{make([]int64, program.ReportSlots)}
	extend := func(slot int, values []int64, isUsed func([]int64) bool) {
		for _, readings := range all {
			readings[slot] = values[0]
			for i := 1; i < len(values) && isUsed(readings); i++ {
				all = append(all, slices.Clone(readings))
				all[len(all)-1][slot] = values[i]
			}
		}
	}
	listValues := func(t core.Type) (values []int64) {
		for v := t.Min; v <= t.Max; v++ {
			values = append(values, v)
		}
		return values
	}
	for _, fact := range program.Facts {
		extend(fact.Slot, append(listValues(fact.Type), facts.Unknown(facts.Null)), func([]int64) bool { return true })
		for i := range fact.Capacity() * len(fact.Fields) {
			extend(fact.Slot+1+i, listValues(fact.Fields[i%len(fact.Fields)].Type), func(readings []int64) bool { return i < len(fact.Live(readings))-1 })
		}
	}
	return all
}

// combine returns each of sets, and each of those with one of additions.
func combine(sets [][]string, additions ...string) [][]string {
	for _, set := range sets {
		for _, addition := range additions {
			sets = append(sets, append(slices.Clip(set), addition))
		}
	}
	return sets
}

func newExplorer(policies ...*runtime.Policy) *explorer {
	e, program := &explorer{policies: policies, orderSets: [][]string{nil}}, policies[0].Program()
	outcomeSets, preferences := combine([][]string{nil}, "done", "failed"), [][]string{nil}
	for _, goal := range program.Goals {
		if goal.Lane != 0 && goal.Ends != nil {
			outcomeSets = combine(outcomeSets, "done "+goal.Name)
		}
		if goal.Learn != nil {
			preferences = combine(preferences, goal.Options[1].Path())
		}
	}
	for _, readings := range listReadings(program) {
		for _, outcomes := range outcomeSets {
			for _, preferred := range preferences {
				e.inputs = append(e.inputs, tickInput{readings, outcomes, preferred})
			}
		}
	}
	for _, phrase := range policies[0].Phrases() {
		e.orderSets = combine(e.orderSets, phrase)
	}
	for range e.orderSets {
		var agents []*runtime.Agent
		for _, policy := range policies {
			agents = append(agents, policy.NewAgent())
			agents[len(agents)-1].SetSeed(1, "")
		}
		e.agents = append(e.agents, agents)
	}
	return e
}

// listInitialStates returns the states of new agents whose param the host has set to each value, or has not set.
func (e *explorer) listInitialStates() (all [][]agentState) {
	for setting := range int64(1 + 2*len(e.policies[0].Params())) {
		var states []agentState
		for _, policy := range e.policies {
			state := agentState{lanes: make([][core.LaneSlots]int64, len(policy.Program().Lanes))}
			for _, history := range policy.Program().Histories {
				state.history = append(state.history, history.Initial)
				if history.Kind == core.Param && setting > 0 {
					state.history[len(state.history)-1] = setting
				}
			}
			states = append(states, state)
		}
		all = append(all, states)
	}
	return all
}

func runTick(agent *runtime.Agent, state agentState, orders []string, input tickInput) runtime.Decision {
	program := agent.Policy().Program()
	for i, history := range program.Histories {
		if history.Upper == nil {
			agent.Readings().SetHistory(core.HistoryValue{History: history, Value: state.history[i]})
		} else {
			agent.Readings().SetHistory(core.HistoryValue{History: history.Upper, Value: agent.Readings().GetHistory(history.Upper), Lowest: state.history[i]})
		}
	}
	agent.Suppose(nil, state.lanes)
	for _, order := range orders {
		agent.Order(order)
	}
	for _, outcome := range input.outcomes {
		agent.Outcome(outcome)
	}
	agent.PreferOptions(input.preferred)
	copy(agent.Readings().Values(), input.readings)
	return runtime.Must(agent.Tick())
}

// readState returns the state of agent after decision. Of the counts above sample.MaxTinyCount it keeps only what a policy can
// observe, which is the order of those of since.
func readState(agent *runtime.Agent, decision runtime.Decision) (state agentState) {
	const firstLargeCount = sample.MaxTinyCount + 1
	program := agent.Policy().Program()
	var largeCounts []int64
	for _, history := range program.Histories {
		v := agent.Readings().GetHistory(history)
		switch {
		case history.Type.Max != core.MaxTicks || v < firstLargeCount || v == core.MaxTicks:
		case history.Initial == core.MaxTicks && history.Upper == nil:
			largeCounts = append(largeCounts, v)
		default:
			v = firstLargeCount
		}
		state.history = append(state.history, max(v, -1<<62-1))
	}
	slices.Sort(largeCounts)
	largeCounts = slices.Compact(largeCounts)
	for i, history := range program.Histories {
		if rank := slices.Index(largeCounts, state.history[i]); rank >= 0 && history.Initial == core.MaxTicks && history.Upper == nil {
			state.history[i] = firstLargeCount + int64(rank)
		}
	}
	state.lanes = make([][core.LaneSlots]int64, len(program.Lanes))
	for lane := range state.lanes {
		if option, object, _ := decision.Lane(lane); option != nil && option.Goal != nil {
			state.lanes[lane] = [core.LaneSlots]int64{core.LaneGoal: int64(option.Goal.Index + 1), core.LaneOption: int64(option.Index + 1), core.LaneObject: object}
		}
	}
	return state
}

func appendStateKey(key []byte, state agentState) []byte {
	for _, v := range state.history {
		key = binary.AppendVarint(key, v)
	}
	for _, lane := range state.lanes {
		key = append(key, byte(lane[core.LaneGoal]), byte(lane[core.LaneOption]), byte(lane[core.LaneObject]))
	}
	return key
}

// visitTicks calls visit with the decisions of each tick from each reachable state. A run ends on a tick for which visit returns
// false, and the search ends when isFinished returns true. It returns false if the policies need more than maxSearchTicks.
func (e *explorer) visitTicks(visit func([]runtime.Decision) bool, isFinished func() bool) (isComplete bool) {
	const drawCount = 12 // of a tick that chooses a random goal
	tickCount := 0
	queue, isSeen := e.listInitialStates(), map[string]bool{}
	decisions := make([]runtime.Decision, len(e.policies))
	for ; len(queue) > 0 && !isFinished(); queue = queue[1:] {
		if tickCount+len(queue)*len(e.orderSets)*len(e.inputs) > maxSearchTicks {
			return false
		}
		for i := range len(e.orderSets) * len(e.inputs) {
			agents, orders, input := e.agents[i/len(e.inputs)], e.orderSets[i/len(e.inputs)], e.inputs[i%len(e.inputs)]
			for draw, isRandom := 0, true; draw < drawCount && isRandom; draw++ {
				tickCount++
				var key []byte
				next := make([]agentState, len(agents))
				for k, agent := range agents {
					decisions[k] = runTick(agent, queue[0][k], orders, input)
					next[k] = readState(agent, decisions[k])
					key = appendStateKey(key, next[k])
				}
				option, _, _ := decisions[0].Lane(0)
				isRandom = option.Goal != nil && option.Goal.IsRandom
				if visit(decisions) && !isSeen[string(key)] {
					isSeen[string(key)], queue = true, append(queue, next)
				}
			}
		}
	}
	return true
}

// findFalseAssertions evaluates the claims of policy with the reference evaluator.
func findFalseAssertions(policy *runtime.Policy) (isFalse map[string]bool, isComplete bool) {
	program, isFalse := policy.Program(), map[string]bool{}
	isComplete = newExplorer(policy).visitTicks(func(decisions []runtime.Decision) bool {
		evaluator := decisions[0].Evaluator()
		if slices.ContainsFunc(program.Assumptions, func(claim *core.Claim) bool { return evaluator.Value(claim.Condition) == 0 }) {
			return false
		}
		for _, assertion := range program.Assertions {
			if evaluator.Value(assertion.Condition) != 1 {
				isFalse[assertion.Name] = true
			}
		}
		return true
	}, func() bool { return len(isFalse) == len(program.Assertions) })
	return isFalse, isComplete
}

func hasDifferentRun(a, b *runtime.Policy) (isDifferent, isComplete bool) {
	isComplete = newExplorer(a, b).visitTicks(func(decisions []runtime.Decision) bool {
		for lane := range a.Program().Lanes {
			x, xObject, xArgs := decisions[0].Lane(lane)
			y, yObject, yArgs := decisions[1].Lane(lane)
			isDifferent = isDifferent || (x == nil) != (y == nil) || xObject != yObject || !slices.Equal(xArgs, yArgs) ||
				x != nil && (x.Action.Name != y.Action.Name || hasObject(x) != hasObject(y))
		}
		return true
	}, func() bool { return isDifferent })
	return isDifferent, isComplete
}

func hasObject(option *core.Option) bool { return option.Goal != nil && option.Goal.Loop != nil }

// forEachTemporalPolicy calls visit with random policies that load, each with its variant, until it has returned true count times.
func forEachTemporalPolicy(t *testing.T, count int, size sample.Size, assertionCount int, visit func(seed uint64, policy, variant *runtime.Policy) bool) {
	t.Helper()
	for seed, loadedCount, visitedCount := uint64(0), 0, 0; visitedCount < count; seed++ {
		source, variantSource := sample.TemporalPolicy(seed, size, assertionCount)
		policy, err := runtime.LoadUnproven("generated", source)
		variant, variantErr := runtime.LoadUnproven("variant", variantSource)
		if err == nil && variantErr == nil {
			loadedCount++
			visitedCount += int(core.Truth(visit(seed, policy, variant)))
		} else if seed > uint64(20+2*loadedCount) {
			t.Fatalf("most generated policies do not load, such as seed %d: %v\n%s", seed, errors.Join(err, variantErr), source)
		}
	}
}

func checkBalance(t *testing.T, counts map[string]int, first, second string) {
	t.Helper()
	t.Log(counts)
	if total := counts[first] + counts[second]; total >= 500 && 3*min(counts[first], counts[second]) < total || min(counts[first], counts[second]) == 0 {
		t.Errorf("fewer than a third of the verdicts are %s, or %s", first, second)
	}
}

func TestAssertionsAgreeWithExhaustiveSearch(t *testing.T) {
	counts := map[string]int{}
	forEachTemporalPolicy(t, *smallPolicyCount, sample.Tiny, 2, func(seed uint64, policy, _ *runtime.Policy) bool {
		isFalse, isComplete := findFalseAssertions(policy)
		if !isComplete {
			return false
		}
		verdicts, err := policy.Prove()
		for _, verdict := range verdicts {
			counts[verdict.Verdict]++
			if verdict.Verdict == runtime.Unproven || (verdict.Verdict == runtime.False) != isFalse[verdict.Name] {
				t.Errorf("seed %d: %s is %s, and a run breaks it: %v\n%v\n%s", seed, verdict.Name, verdict.Verdict, isFalse[verdict.Name], err, policy.Source())
			}
		}
		return true
	})
	checkBalance(t, counts, runtime.Proved, runtime.False)
}

func TestDiffAgreesWithExhaustiveSearch(t *testing.T) {
	counts := map[string]int{}
	forEachTemporalPolicy(t, *smallPolicyCount, sample.Tiny, 0, func(seed uint64, policy, variant *runtime.Policy) bool {
		isDifferent, isComplete := hasDifferentRun(policy, variant)
		if !isComplete {
			return false
		}
		result := policydiff.Compare(policy, variant)
		counts[result.Verdict]++
		if result.Verdict == policydiff.Unproven || (result.Verdict == policydiff.Different) != isDifferent {
			t.Errorf("seed %d: the verdict is %+v, and a run differs: %v\n%s\n%s", seed, result, isDifferent, policy.Source(), variant.Source())
		}
		return true
	})
	checkBalance(t, counts, policydiff.Equivalent, policydiff.Different)
}
