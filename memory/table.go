package memory

import (
	"math/bits"
	"slices"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Counts is the evidence on an option.
type Counts struct {
	Trials   int64 `json:"trials" msgpack:"trials"`
	Failures int64 `json:"failures" msgpack:"failures"`
	Ticks    int64 `json:"ticks" msgpack:"ticks"` // on which the option was active
	// Exposure is Ticks plus the ticks after each trial on which a failure would still be attributed to it.
	Exposure int64 `json:"exposure" msgpack:"exposure"`
}

// Counting stops here, which keeps the fixed-point statistics from overflowing.
const (
	maxFailures = 1 << 20
	maxTicks    = 1 << 40
)

func (c *Counts) add(delta Counts) {
	if c.Failures < maxFailures && c.Ticks|c.Exposure|c.Trials < maxTicks {
		c.Trials, c.Ticks, c.Exposure, c.Failures = c.Trials+delta.Trials, c.Ticks+delta.Ticks, c.Exposure+delta.Exposure, c.Failures+delta.Failures
	}
}

// isRiskierThan reports whether c has more failures per tick than other. An option with no trials has a rate of zero.
func (c *Counts) isRiskierThan(other *Counts) bool {
	return c.Failures*max(other.Ticks, 1) > other.Failures*max(c.Ticks, 1)
}

// pairEvidence holds an option's counts from the trials that began while a given alternative was available. The pair of an option
// with itself holds all of its trials.
type pairEvidence struct {
	Counts
	ordinal     int64 // the 1-based index among the tested comparisons
	isCondemned bool  // a rule prefers the alternative
}

// struckOrdinal marks a pair whose rule was struck. It keeps the empty pair in the saved data, so that Merge removes the rule.
const struckOrdinal = -1

type failureCitation struct {
	runIndex               int
	startTick, failureTick int64
}

// evidenceTable holds the evidence of one goal, in preallocated arrays.
type evidenceTable struct {
	goalPlan
	optionCount    int
	hashIndex      []int32 // open addressing; each entry is a situation index plus one
	situationCount int
	keys           []int64
	pairs          []pairEvidence
	citations      []failureCitation
	condemnedMasks []uint64 // for each situation, a superset of the condemned options
	// directIndex maps a situation's values directly to its index plus one. It is nil if the domain is too large.
	directIndex []int32
	scratchKey  []int64 // reused by resolveSituation
	// preferredMask has the bit of the option that was passed to Prefer.
	preferredMask uint64
	// untrackedKey holds the values of the latest selection in an untracked situation.
	untrackedKey []int64
}

func newEvidenceTable(plan *goalPlan) *evidenceTable {
	options, width := len(plan.Options), len(plan.Situation)
	table := &evidenceTable{
		goalPlan: *plan, optionCount: options, condemnedMasks: make([]uint64, plan.capacity), hashIndex: make([]int32, 2<<bits.Len(uint(plan.capacity))),
		scratchKey: make([]int64, width), untrackedKey: slices.Repeat([]int64{core.Unknown}, width),
		keys: make([]int64, plan.capacity*width), pairs: make([]pairEvidence, plan.capacity*options*options), citations: make([]failureCitation, plan.capacity*options*maxCitations),
	}
	if plan.domainSize <= len(table.hashIndex) {
		table.directIndex = make([]int32, plan.domainSize)
	}
	return table
}

// untracked is the index of a situation that is not counted, because a value is unknown or the table is full.
const untracked = -1

func (table *evidenceTable) getKey(situation int) []int64 {
	return table.keys[situation*len(table.scratchKey):][:len(table.scratchKey)]
}

// getPairMatrix returns the pairs of situation in row-major order: a row per option, and a column per alternative.
func (table *evidenceTable) getPairMatrix(situation int) []pairEvidence {
	return table.pairs[situation*table.optionCount*table.optionCount:]
}

// getSituationPairs is getPairMatrix, with its length limited to situation.
func (table *evidenceTable) getSituationPairs(situation int) []pairEvidence {
	return table.getPairMatrix(situation)[:table.optionCount*table.optionCount]
}

func (table *evidenceTable) getPair(situation, option, alternative int) *pairEvidence {
	return &table.getPairMatrix(situation)[option*table.optionCount+alternative]
}

// setRule adds or removes the rule that prefers alternative to option.
func (table *evidenceTable) setRule(situation, option, alternative int, isActive bool) {
	table.getPair(situation, option, alternative).isCondemned = isActive
	table.condemnedMasks[situation] |= uint64(core.Truth(isActive)) << option
}

// getCitations returns the ring buffer of option, which has its n-th failure at n % maxCitations.
func (table *evidenceTable) getCitations(situation, option int) []failureCitation {
	return table.citations[(situation*len(table.Options)+option)*maxCitations:][:maxCitations]
}

// resolveSituation returns the index of the situation whose values are in frame, and inserts it if it is new.
func (table *evidenceTable) resolveSituation(frame compiled.Frame) int {
	var offset, lowest int64
	for _, axis := range table.dimensions {
		offset, lowest = offset*axis.valueCount+frame.Get(axis.register)-axis.low, min(lowest, frame.Get(axis.register))
	}
	isIndexed := core.Known(lowest) && uint64(offset) < uint64(len(table.directIndex))
	if isIndexed && table.directIndex[offset] != 0 {
		return int(table.directIndex[offset] - 1)
	}
	for i, axis := range table.dimensions {
		table.scratchKey[i] = frame.Get(axis.register)
	}
	situation := table.findSituation(table.scratchKey, true)
	if isIndexed {
		table.directIndex[offset] = int32(situation + 1)
	}
	return situation
}

// findSituation returns the index of the situation with key, or untracked. With shouldCreate, it inserts a new key.
func (table *evidenceTable) findSituation(key []int64, shouldCreate bool) int {
	var hash uint64
	for _, v := range key {
		if !core.Known(v) {
			return untracked
		}
		hash = (hash ^ uint64(v)) * 0x9E3779B97F4A7C15
	}
	for probe := uint32(hash >> 32); ; probe++ {
		entry := &table.hashIndex[probe&uint32(len(table.hashIndex)-1)]
		switch {
		case *entry != 0:
			if situation := int(*entry - 1); slices.Equal(table.getKey(situation), key) {
				return situation
			}
		case !shouldCreate || table.situationCount == table.capacity:
			return untracked
		default:
			copy(table.getKey(table.situationCount), key)
			table.situationCount++
			*entry = int32(table.situationCount)
			return table.situationCount - 1
		}
	}
}

// iterateSet yields the options of a set, in file order.
func iterateSet(set uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for rest := set; rest != 0 && yield(bits.TrailingZeros64(rest)); rest &= rest - 1 {
			continue
		}
	}
}
