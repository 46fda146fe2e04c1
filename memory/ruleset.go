package memory

import (
	"iter"
	"slices"

	"github.com/benbjohnson/immutable"
)

// RuleSet is a persistent collection of learned rules. It never changes, so any goroutine may read it while the agent ticks.
// Successive sets, and those of an agent's branches, share their unchanged entries. The zero value is empty.
type RuleSet struct {
	entries *immutable.SortedMap[int, *ruleEntry] // by goal index * MaxSituations + situation index
}

// ruleEntry holds the rules of one situation, and the evidence that they were built from.
type ruleEntry struct {
	pairs []pairEvidence
	rules []Rule
}

// All yields the rules, ordered by goal. Callers must not modify the slices in a Rule.
func (s RuleSet) All() iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		if s.entries == nil {
			return
		}
		for iterator := s.entries.Iterator(); !iterator.Done(); {
			_, entry, _ := iterator.Next()
			for _, rule := range entry.rules {
				if !yield(rule) {
					return
				}
			}
		}
	}
}

// Rules returns the rules in force, with the counts of all closed trials. m may be nil.
//
// A tick only updates the preallocated tables. The set is updated here, so that learning a rule does not allocate.
func (m *Memory) Rules() RuleSet {
	if m == nil {
		return RuleSet{}
	}
	for _, table := range m.tables {
		for situation := 0; table != nil && situation < table.situationCount; situation++ {
			if table.condemnedMasks[situation] != 0 {
				m.refreshRules(situationRef{table, situation})
			}
		}
	}
	return m.rules
}

// ShareRules makes m share the rule set of original. m must have been restored from the current state of original.
func (m *Memory) ShareRules(original *Memory) {
	if m != nil {
		m.rules = original.Rules()
	}
}

// refreshRules returns the rules of ref, and replaces its entry in m.rules if the counts have changed.
func (m *Memory) refreshRules(ref situationRef) []Rule {
	if m.rules.entries == nil {
		m.rules.entries = immutable.NewSortedMap[int, *ruleEntry](nil)
	}
	key, pairs := ref.Index*MaxSituations+ref.situation, ref.getSituationPairs(ref.situation)
	entry, ok := m.rules.entries.Get(key)
	if !ok || !slices.Equal(entry.pairs, pairs) {
		entry = &ruleEntry{slices.Clone(pairs), m.saveSituation(ref).Rules()}
		m.rules.entries = m.rules.entries.Set(key, entry)
	}
	return entry.rules
}
