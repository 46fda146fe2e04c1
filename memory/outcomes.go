package memory

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// listOutcomes returns the sorted failure outcomes of goal. It returns nil for a policy of release 1, which stored none.
func (p *Plan) listOutcomes(goal *core.Goal) []string {
	if goal == nil || goal.Learn == nil || p.program.Release1 {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(goal.Learn.Outcomes)))
}

// extendOutcomes returns situations with the outcomes from getOutcomes, where those include all of a situation's own, so that its
// failures are still failures. It skips a situation if another has the evidence for those outcomes, and does not modify its argument.
func extendOutcomes(situations []Situation, getOutcomes func(Situation) []string) []Situation {
	if !slices.ContainsFunc(situations, func(s Situation) bool { return len(s.Outcomes) < len(getOutcomes(s)) }) {
		return situations
	}
	extended, hasKey := slices.Clone(situations), map[string]bool{}
	for _, s := range situations {
		hasKey[s.getMergeKey()] = true
	}
	for i, s := range situations {
		s.Outcomes = getOutcomes(s)
		isSubset := !slices.ContainsFunc(situations[i].Outcomes, func(outcome string) bool { return !slices.Contains(s.Outcomes, outcome) })
		if key := s.getMergeKey(); isSubset && !hasKey[key] {
			extended[i], hasKey[key] = s, true
		}
	}
	return extended
}
