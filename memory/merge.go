package memory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bridle/bridle/refusals"
)

// MaxSaved is the maximum number of situations in merged evidence. Those with the lowest retention priority are dropped.
const MaxSaved = 1 << 16

// Merge adds what one run learned, from before to after, to evidence that other runs may have added to meanwhile.
// It does not change its arguments.
func Merge(shared, before, after Saved) Saved {
	merged := Saved{Comparisons: shared.Comparisons + max(after.Comparisons-before.Comparisons, 0)}
	outcomesByGoal := map[string][]string{}
	for _, s := range after.Situations {
		outcomesByGoal[s.Goal] = s.Outcomes
	}
	getOutcomes := func(s Situation) []string { return outcomesByGoal[s.Goal] }
	shared.Situations, before.Situations = extendOutcomes(shared.Situations, getOutcomes), extendOutcomes(before.Situations, getOutcomes)
	merged.Situations = mergeByName(shared.Situations, before.Situations, after.Situations, Situation.getMergeKey, mergeSituation)
	merged.Situations = slices.DeleteFunc(merged.Situations, func(s Situation) bool { return len(s.Options) == 0 })
	if len(merged.Situations) > MaxSaved {
		merged.Situations = sortByRetentionPriority(merged.Situations)[:MaxSaved]
	}
	return merged
}

// getMergeKey does not depend on the order of the values after "by".
func (s Situation) getMergeKey() string {
	s.Values = slices.Clone(s.Values)
	slices.SortFunc(s.Values, func(a, b refusals.Reading) int { return cmp.Compare(a.Name, b.Name) })
	return s.Name() + " from " + strings.Join(s.Outcomes, ", ")
}

// mergeByName is a three-way merge of lists by getName. An item that a list lacks is passed to merge as the zero value.
func mergeByName[T any](shared, before, after []T, getName func(T) string, merge func(shared, before, after T) T) []T {
	merged, indexByName, beforeByName := slices.Clone(shared), map[string]int{}, map[string]T{}
	for i, item := range shared {
		indexByName[getName(item)] = i
	}
	for _, item := range before {
		beforeByName[getName(item)] = item
	}
	for _, item := range after {
		i, ok := indexByName[getName(item)]
		if !ok {
			i, merged = len(merged), append(merged, *new(T))
		}
		merged[i] = merge(merged[i], beforeByName[getName(item)], item)
	}
	return merged
}

func mergeSituation(shared, before, after Situation) Situation {
	if total := before.sumCounts(); total.Failures == 0 && after.sumCounts().Trials < total.Trials {
		before = Situation{} // it was evicted, and its counts restarted from zero
	}
	after.Options = mergeByName(shared.Options, before.Options, after.Options, func(evidence OptionEvidence) string { return evidence.Option }, mergeOptionEvidence)
	return after
}

func mergeOptionEvidence(shared, before, after OptionEvidence) OptionEvidence {
	newCount := min(max(after.Failures-before.Failures, 0), int64(len(after.Cited)))
	citations := slices.Concat(shared.Cited, after.Cited[int64(len(after.Cited))-newCount:])
	if after.Failures < before.Failures {
		citations = after.Cited // a rule was struck
	}
	return OptionEvidence{
		after.Option, mergeCounts(shared.Counts, before.Counts, after.Counts),
		mergeByName(shared.Rivals, before.Rivals, after.Rivals, func(compared Comparison) string { return compared.Rival }, mergeComparison),
		citations[max(len(citations)-maxCitations, 0):],
	}
}

func mergeComparison(shared, before, after Comparison) Comparison {
	if after.Condemned == before.Condemned {
		after.Condemned = shared.Condemned
	}
	after.Counts, after.Ordinal = mergeCounts(shared.Counts, before.Counts, after.Counts), max(shared.Ordinal, after.Ordinal)
	return after
}

func mergeCounts(shared, before, after Counts) Counts {
	return Counts{
		shared.Trials + after.Trials - before.Trials, shared.Failures + after.Failures - before.Failures,
		shared.Ticks + after.Ticks - before.Ticks, shared.Exposure + after.Exposure - before.Exposure,
	}.clamp()
}
