package memory

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// sumCounts returns the total counts of all options in situation.
func (table *evidenceTable) sumCounts(situation int) (total Counts) {
	for option := range table.optionCount {
		counts := &table.getPair(situation, option, option).Counts
		total = Counts{total.Trials + counts.Trials, total.Failures + counts.Failures, total.Ticks + counts.Ticks, total.Exposure + counts.Exposure}
	}
	return total
}

func isKeyKnown(key []int64) bool {
	return !slices.ContainsFunc(key, func(value int64) bool { return !core.Known(value) })
}

// admitUntracked starts to track table.untrackedKey after a failure there, in place of a situation with no failure.
// That failure is not counted: its earlier trials were not, so it would bias the test.
func (m *Memory) admitUntracked(table *evidenceTable) {
	if m.plan.program.Release1 || !isKeyKnown(table.untrackedKey) || table.findSituation(table.untrackedKey, true) != untracked {
		return
	}
	evicted := m.findEvictionCandidate(table)
	if evicted == untracked {
		return
	}
	copy(table.getKey(evicted), table.untrackedKey)
	clear(table.getSituationPairs(evicted))
	clear(table.directIndex)
	clear(table.hashIndex)
	// Inserting the keys in order gives each its former index.
	table.situationCount = 0
	for situation := range table.capacity {
		table.findSituation(table.getKey(situation), true)
	}
}

// findEvictionCandidate returns the situation with the most trials and no failure, rule or current trial, or untracked.
// A newly admitted situation has few trials, so it stays.
func (m *Memory) findEvictionCandidate(table *evidenceTable) int {
	candidate, maxTrials := untracked, int64(-1)
	for situation := range table.situationCount {
		total := table.sumCounts(situation)
		if total.Failures == 0 && total.Trials > maxTrials && !table.hasRule(situation) && !m.hasTrialIn(situationRef{table, situation}) {
			candidate, maxTrials = situation, total.Trials
		}
	}
	return candidate
}

func (table *evidenceTable) hasRule(situation int) bool {
	return slices.ContainsFunc(table.getSituationPairs(situation), func(p pairEvidence) bool { return p.isCondemned })
}

func (m *Memory) hasTrialIn(ref situationRef) bool {
	current := &m.trials[ref.streamIndex]
	return current.table == ref.evidenceTable && current.situation == ref.situation
}

// orderForLoading returns situations by descending retention priority if a goal has more of them than its capacity.
// Otherwise it keeps their order, so that a restored memory has the indices of the original.
func (p *Plan) orderForLoading(situations []Situation) []Situation {
	countByGoal := map[string]int{}
	for _, s := range situations {
		countByGoal[s.Goal]++
	}
	if slices.ContainsFunc(p.goals, func(goal *goalPlan) bool { return goal != nil && countByGoal[goal.Name] > goal.capacity }) {
		return sortByRetentionPriority(situations)
	}
	return situations
}

func sortByRetentionPriority(situations []Situation) []Situation {
	return slices.SortedStableFunc(slices.Values(situations), func(a, b Situation) int { return cmp.Compare(b.getRetentionPriority(), a.getRetentionPriority()) })
}

// getRetentionPriority ranks a situation with a rule first, then one with a failure, and then by the number of trials.
func (s Situation) getRetentionPriority() int64 {
	total := s.sumCounts()
	hasRule := slices.ContainsFunc(s.Options, func(evidence OptionEvidence) bool {
		return slices.ContainsFunc(evidence.Rivals, func(compared Comparison) bool { return compared.Condemned })
	})
	return (2*core.Truth(hasRule)+core.Truth(total.Failures > 0))*maxTicks + min(total.Trials, maxTicks-1)
}

// sumCounts returns the total counts of all options.
func (s Situation) sumCounts() (total Counts) {
	for _, evidence := range s.Options {
		total = mergeCounts(total, Counts{}, evidence.Counts)
	}
	return total
}
