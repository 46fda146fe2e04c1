package memory

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Rule condemns an option in a situation, while a better one is in the projection.
type Rule struct {
	// ID names the rule to an operator. It stays the same from run to run.
	ID       string             `json:"id"`
	Sentence string             `json:"sentence"`
	Goal     string             `json:"goal"`
	Values   []refusals.Reading `json:"values"`
	Option   string             `json:"option"`
	Counts   Counts             `json:"counts"`
	Better   string             `json:"better"`
	Against  Counts             `json:"better_counts"`
	Cited    []Citation         `json:"cited"`
}

// Rules lists the learned rules.
func (s Saved) Rules() (rules []Rule) {
	for _, situation := range s.Situations {
		rules = append(rules, situation.Rules()...)
	}
	return rules
}

func (s Situation) findComparison(option, alternative string) *Comparison {
	for _, evidence := range s.Options {
		if index := slices.IndexFunc(evidence.Rivals, func(compared Comparison) bool { return compared.Rival == alternative }); index >= 0 && evidence.Option == option {
			return &evidence.Rivals[index]
		}
	}
	return &Comparison{}
}

// Rules lists the rules of one situation.
func (s Situation) Rules() (rules []Rule) {
	for _, evidence := range s.Options {
		for _, compared := range evidence.Rivals {
			if !compared.Condemned {
				continue
			}
			better := s.findComparison(compared.Rival, evidence.Option).Counts
			statement := fmt.Sprintf("In %s, do not choose %s while %s is available", s.Name(), evidence.Option, compared.Rival)
			rules = append(rules, Rule{
				ID:       fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(statement))),
				Sentence: fmt.Sprintf("%s: it failed in %d of %d trials, and %s in %d of %d.", statement, compared.Failures, compared.Trials, compared.Rival, better.Failures, better.Trials),
				Goal:     s.Goal, Values: s.Values, Option: evidence.Option, Counts: compared.Counts, Better: compared.Rival, Against: better, Cited: evidence.Cited,
			})
		}
	}
	return rules
}

// Strike removes the rule with id and resets the counts of its two options. It returns the rule, and whether it existed.
func (s Saved) Strike(id string) (struck Rule, isFound bool) {
	// Evidence for different outcomes can hold the same rule.
	for _, situation := range s.Situations {
		for _, rule := range situation.Rules() {
			if rule.ID == id {
				situation.resetComparison(rule.Option, rule.Better)
				situation.resetComparison(rule.Better, rule.Option)
				struck, isFound = rule, true
			}
		}
	}
	return struck, isFound
}

func (s Situation) resetComparison(option, alternative string) {
	compared := s.findComparison(option, alternative)
	for i := range s.Options {
		if evidence := &s.Options[i]; evidence.Option == option {
			evidence.Counts, evidence.Cited = mergeCounts(evidence.Counts, compared.Counts, Counts{}), nil
		}
	}
	*compared = Comparison{Rival: alternative, Ordinal: struckOrdinal}
}

// Advice is what memory holds for one goal on one tick.
type Advice struct {
	Situation
	// Leader is the option with the lowest failure rate. The others are chosen only for exploration.
	Leader string `json:"leader"`
	// Struck holds a refusal for each option that a rule strikes.
	Struck []refusals.Refusal `json:"struck,omitempty"`
}

// Advise returns the evidence for goal in the situation that evaluator holds, or nil if there is none.
func (m *Memory) Advise(evaluator *core.Evaluator, goal *core.Goal, available uint64) *Advice {
	if m == nil || goal.Learn == nil {
		return nil
	}
	key := make([]int64, len(goal.Situation))
	for i, expr := range goal.Situation {
		key[i] = evaluator.Value(expr)
	}
	table := m.tables[goal.Index]
	ref := situationRef{table, table.findSituation(key, false)}
	if ref.situation == untracked {
		return nil
	}
	remaining := table.removeCondemned(ref.situation, available)
	advice := &Advice{Situation: m.saveSituation(ref), Leader: goal.Options[table.findSafestOption(ref.situation, remaining)].Name}
	for excluded := range iterateSet(available &^ remaining) {
		option, better := goal.Options[excluded], goal.Options[table.findDominatingOption(ref.situation, excluded, available)]
		rules := m.refreshRules(ref)
		rule := rules[slices.IndexFunc(rules, func(r Rule) bool { return r.Option == option.Name && r.Better == better.Name })]
		advice.Struck = append(advice.Struck, refusals.Refusal{
			Stage: refusals.Memory, Reason: refusals.Condemned, Subject: option.Path(),
			Detail: "rule " + rule.ID + ": " + rule.Sentence, Rule: refusals.At(m.plan.program, goal.Learn.Span),
		})
	}
	return advice
}
