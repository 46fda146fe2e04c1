package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/modelcheck"
)

// maxSeeds is the number of seeds with which a run is replayed, if it depends on the draws of a random goal.
const maxSeeds = 20_000

// readRun returns the inputs of the policies on trace.
func (m *model) readRun(trace modelcheck.Trace) *counterexample.Run {
	run := &counterexample.Run{Facts: m.source.program.Facts}
	run.RepeatsOrders = slices.ContainsFunc(m.policies, func(policy *laneRegisters) bool {
		return slices.ContainsFunc(policy.program.Orders, func(o *core.Order) bool { return o.Until != nil })
	})
	for i, segment := range trace {
		m.SetSolution(segment.TrueInputs)
		for _, param := range m.params {
			if v := m.source.readValue(param.value); i == 0 && core.Known(v) {
				run.Params = append(run.Params, counterexample.Param{Name: param.Name, Type: param.Type, Value: v})
			}
		}
		run.Ticks = append(run.Ticks, slices.Repeat([]counterexample.Tick{m.readTick()}, segment.TickCount)...)
	}
	return run
}

func (m *model) isFlagSet(name string) bool {
	flag, exists := m.namedInputs[name]
	return exists && m.ReadWire(flag.truth)
}

// readTick returns the inputs in the last solution.
func (m *model) readTick() (tick counterexample.Tick) {
	tick.Readings, _ = m.source.readFacts()
	for _, fact := range m.source.program.Facts {
		if m.isFlagSet("omitted " + fact.Name) {
			tick.Readings[fact.Slot] = counterexample.Omitted
		}
	}
	tick.Standing = m.policies[0].listOrders()
	for _, policy := range m.policies {
		for lane := range policy.program.Lanes {
			outcome := "done" + policy.getOutcomeSuffix(lane)
			if !m.isFlagSet(outcome) {
				outcome = "failed" + policy.getOutcomeSuffix(lane)
			}
			if m.isFlagSet(outcome) && !slices.Contains(tick.Outcomes, outcome) {
				tick.Outcomes = append(tick.Outcomes, outcome)
			}
		}
		for _, p := range policy.preferences {
			if !p.option.Goal.IsRandom && m.ReadWire(p.isPreferred) && !slices.Contains(tick.Preferred, p.option.Path()) {
				tick.Preferred = append(tick.Preferred, p.option.Path())
			}
		}
	}
	return tick
}

// confirmRun returns a simplified form of the run of trace if replay shows its fault, and else nil. If allowsMemory is false, the
// run starts with an empty memory, which then learns by itself.
func (m *model) confirmRun(trace modelcheck.Trace, allowsMemory bool, replay counterexample.Replay) *counterexample.Run {
	run := m.readRun(trace)
	if !run.NeedsMemory() {
		return m.replayWithSeeds(run, replay)
	}
	for _, failureCount := range []int{0, 1, 2, 4, 16} {
		if confirmed := m.replayWithSeeds(m.replaceMemory(run, failureCount), replay); confirmed != nil {
			return confirmed
		}
	}
	if !allowsMemory {
		return nil
	}
	return m.replayWithSeeds(run, replay)
}

// replaceMemory returns run with no preferences. Before the first tick with each of them, it repeats that tick failureCount times,
// each followed by an outcome from which memory learns to pick another option.
func (m *model) replaceMemory(run *counterexample.Run, failureCount int) *counterexample.Run {
	failures := map[string]string{} // by the path of an option
	for _, policy := range m.policies {
		for _, p := range policy.preferences {
			if learn := p.option.Goal.Learn; learn != nil {
				failures[p.option.Path()] = learn.Outcomes[0]
			}
		}
	}
	trained := *run
	trained.Ticks = nil
	for _, tick := range run.Ticks {
		preferred := tick.Preferred
		tick.Preferred = nil
		trained.Ticks = append(trained.Ticks, tick)
		for _, path := range preferred {
			if outcome, isUntrained := failures[path]; isUntrained {
				delete(failures, path)
				tick.Outcomes = []string{outcome}
				trained.Ticks = append(trained.Ticks, slices.Repeat([]counterexample.Tick{tick}, failureCount)...)
			}
		}
	}
	return &trained
}

// replayWithSeeds returns a simplified form of run if replay shows its fault under some seed, and else nil.
func (m *model) replayWithSeeds(run *counterexample.Run, replay counterexample.Replay) *counterexample.Run {
	seedCount := 1
	for _, policy := range m.policies {
		if slices.ContainsFunc(policy.program.Goals, func(goal *core.Goal) bool { return goal.IsRandom }) {
			const maxTicksOfAllSeeds = 60_000
			seedCount, run.HasSeed = min(maxSeeds, 1+maxTicksOfAllSeeds/len(run.Ticks)), true
		}
	}
	for _, repeatsOrders := range slices.Compact([]bool{run.RepeatsOrders, false}) {
		run.RepeatsOrders = repeatsOrders
		for run.Seed = 0; run.Seed < uint64(seedCount); run.Seed++ {
			if replay(run) > 0 {
				m.SetSolution(nil)
				return counterexample.Simplify(run, m.readTick().Readings, replay)
			}
		}
	}
	return nil
}

// findRealRun returns a run that breaks claim in the real runtime, or nil. trace breaks it in the model. The error is a limit's.
func (m *model) findRealRun(claim aig.Claim, trace modelcheck.Trace, replay counterexample.Replay) (run *counterexample.Run, err error) {
	err = RunWithinLimits(func() {
		run = m.confirmRun(trace, false, replay)
		if run != nil {
			return
		}
		avoidsDraws := m.avoidsDraws()
		m.finishRegisters()
		for _, allowsMemory := range []bool{false, true} {
			for _, restriction := range slices.Compact([]aig.Wire{avoidsDraws, aig.True}) {
				exact := claim
				exact.Constraints = append(slices.Clip(claim.Constraints), restriction, m.isExactTick(allowsMemory))
				result := modelcheck.Check(m.system, exact, modelcheck.Options{MaxSteps: m.Budget.GetRemainingSteps() / 4})
				if result.Verdict == modelcheck.Refuted {
					run = m.confirmRun(result.Trace, allowsMemory, replay)
				}
				if run != nil {
					return
				}
			}
		}
		run = m.confirmRun(trace, true, replay)
	})
	return run, err
}
