package memory

import (
	"math/bits"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
)

// exploitationRatio is the number of trials of the safest option per trial of the others. Without that exploration, one failure
// would exclude a good option forever, and no rule could collect evidence.
const exploitationRatio = 15

// selection is the option that Choose selected, with its context.
type selection struct {
	option    int
	table     *evidenceTable
	situation int
	available uint64
	object    int64
}

// Choose picks one of a candidate's options: the first, unless its goal learns. The choice is empty if the candidate is.
// The memory of a policy that does not learn is nil.
func (m *Memory) Choose(admissible goals.Admissible, candidate goals.Candidate) goals.Choice {
	if candidate.Options == 0 {
		return goals.Choice{}
	}
	index := bits.TrailingZeros64(candidate.Options)
	if candidate.Goal.Learn != nil {
		index = m.chooseLearnedOption(admissible, candidate)
	}
	return goals.Choice{Option: candidate.Goal.Options[index], Row: candidate.Row}
}

// Prefer makes the memory pick option wherever it is available, as some evidence could. It is for replaying counterexamples.
func (m *Memory) Prefer(option *core.Option) {
	m.tables[option.Goal.Index].preferredMask = 1 << option.Index
}

func (m *Memory) chooseLearnedOption(admissible goals.Admissible, candidate goals.Candidate) (option int) {
	table, available, object := m.tables[candidate.Goal.Index], candidate.Options, admissible.Object(candidate.Goal, candidate.Row)
	if table.Loop != nil {
		admissible.Frame.Focus(table.Loop, candidate.Row)
	}
	table.code.Run(admissible.Frame)
	situation, current := table.resolveSituation(admissible.Frame), &m.trials[table.streamIndex]
	m.lastSelection.table, m.lastSelection.situation, m.lastSelection.available, m.lastSelection.object = table, situation, available, object
	switch {
	case available&table.preferredMask != 0:
		option = bits.TrailingZeros64(table.preferredMask)
	case situation == untracked:
		copy(table.untrackedKey, table.scratchKey)
		option = bits.TrailingZeros64(available)
	case current.isContinuedBy(&m.lastSelection) && current.offered == available:
		option = current.option
	case available&table.condemnedMasks[situation] != 0:
		option = table.selectOption(situation, table.removeCondemned(situation, available))
	default:
		option = table.selectOption(situation, available)
	}
	m.lastSelection.option = option
	return option
}

// findDominatingOption returns an available option that a rule prefers to option, or -1.
func (table *evidenceTable) findDominatingOption(situation, option int, available uint64) int {
	for alternative := range iterateSet(available) {
		if table.getPair(situation, option, alternative).isCondemned {
			return alternative
		}
	}
	return -1
}

// removeCondemned returns available without its condemned options. If cyclic rules condemn all of them, it returns available.
func (table *evidenceTable) removeCondemned(situation int, available uint64) uint64 {
	remaining := available
	for option := range iterateSet(available) {
		if table.findDominatingOption(situation, option, available) >= 0 {
			remaining &^= 1 << option
		}
	}
	if remaining == 0 {
		return available
	}
	return remaining
}

// findSafestOption returns the member of options with the fewest failures per tick, and the first on a tie.
func (table *evidenceTable) findSafestOption(situation int, options uint64) int {
	safest, pairs := bits.TrailingZeros64(options), table.getPairMatrix(situation)
	for rest := options & (options - 1); rest != 0; rest &= rest - 1 {
		// Branch-free, since a branch would be mispredicted whenever the situation changes.
		alternative := bits.TrailingZeros64(rest)
		safest += (alternative - safest) * int(core.Truth(pairs[safest*table.optionCount+alternative].isRiskierThan(&pairs[alternative*table.optionCount+safest].Counts)))
	}
	return safest
}

func (table *evidenceTable) selectOption(situation int, options uint64) int {
	safest, pairs := table.findSafestOption(situation, options), table.getPairMatrix(situation)
	others := options &^ (1 << (safest & 63))
	ratio := exploitationRatio * int64(bits.OnesCount64(others))
	for ; others != 0; others &= others - 1 {
		alternative := bits.TrailingZeros64(others)
		safestPair, otherPair := &pairs[safest*table.optionCount+alternative], &pairs[alternative*table.optionCount+safest]
		if otherPair.Trials*ratio < safestPair.Trials && safestPair.Failures+otherPair.Failures > 0 {
			return alternative
		}
	}
	return safest
}
