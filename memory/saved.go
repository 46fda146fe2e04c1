package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Saved is a memory with names in place of indices, so that it survives edits of the policy.
type Saved struct {
	Situations []Situation `json:"situations" msgpack:"situations"`
	// Comparisons is the number of tested comparisons. Each later one has a higher threshold.
	Comparisons int64 `json:"comparisons" msgpack:"comparisons"`
}

// Situation is the evidence on a goal's options, for one combination of the values after "by".
type Situation struct {
	Goal    string             `json:"goal" msgpack:"goal"`
	Values  []refusals.Reading `json:"values" msgpack:"values"`
	Options []OptionEvidence   `json:"options" msgpack:"options"`
	// Outcomes holds the sorted outcomes that were counted as failures. It is nil in format version 1.
	Outcomes []string `json:"-" msgpack:"outcomes,omitempty"`
}

// OptionEvidence is the evidence on one option in one situation.
type OptionEvidence struct {
	Option string `json:"option" msgpack:"option"`
	Counts `msgpack:"counts,noinline"`
	Rivals []Comparison `json:"rivals" msgpack:"rivals"`
	Cited  []Citation   `json:"cited" msgpack:"cited"` // its latest failures, oldest first
}

// Comparison holds an option's counts from the trials that began while the option Rival was also available.
type Comparison struct {
	Rival     string `json:"rival" msgpack:"rival"`
	Counts    `msgpack:"counts,noinline"`
	Ordinal   int64 `json:"-" msgpack:"ordinal"`
	Condemned bool  `json:"condemned" msgpack:"condemned"`
}

// Citation locates a failure. The facts at the decision are those of tick Began in the run's recording.
type Citation struct {
	Run    string `json:"run" msgpack:"run"`
	Began  int64  `json:"began" msgpack:"began"`
	Failed int64  `json:"failed" msgpack:"failed"`
}

// Name returns the goal and the situation's values as text.
func (s Situation) Name() string {
	values := make([]string, len(s.Values))
	for i, v := range s.Values {
		values[i] = v.Name + " = " + v.Value
		if strings.ContainsAny(v.Name, "<>=") || strings.Contains(v.Name, " ") {
			values[i] = "(" + v.Name + ") = " + v.Value
		}
	}
	if len(values) == 0 {
		return s.Goal
	}
	return s.Goal + " where " + strings.Join(values, " and ")
}

// Save returns the evidence of all closed trials.
func (m *Memory) Save() Saved {
	saved := Saved{Comparisons: m.comparisonCount}
	for _, table := range m.tables {
		for situation := 0; table != nil && situation < table.situationCount; situation++ {
			saved.Situations = append(saved.Situations, m.saveSituation(situationRef{table, situation}))
		}
	}
	return saved
}

func (m *Memory) describeValues(goal *core.Goal, key []int64) (values []refusals.Reading) {
	for i, expr := range goal.Situation {
		values = append(values, refusals.Reading{Name: m.plan.program.Quote(expr.Span), Value: expr.Type.Format(key[i])})
	}
	return values
}

func (m *Memory) saveSituation(ref situationRef) Situation {
	s := Situation{Goal: ref.Name, Values: m.describeValues(ref.Goal, ref.getKey(ref.situation)), Outcomes: m.plan.listOutcomes(ref.Goal)}
	for i, option := range ref.Options {
		evidence := OptionEvidence{Option: option.Name, Counts: ref.getPair(ref.situation, i, i).Counts}
		for j, alternative := range ref.Options {
			if counts := ref.getPair(ref.situation, i, j); j != i && *counts != (pairEvidence{}) {
				evidence.Rivals = append(evidence.Rivals, Comparison{alternative.Name, counts.Counts, counts.ordinal, counts.isCondemned})
			}
		}
		for n := max(evidence.Failures-maxCitations, 0); n < evidence.Failures; n++ {
			// A struck rule leaves empty entries if trials against a third option remain in the failure count.
			if c := ref.getCitations(ref.situation, i)[n%maxCitations]; c.failureTick > 0 {
				evidence.Cited = append(evidence.Cited, Citation{m.runNames[c.runIndex], c.startTick, c.failureTick})
			}
		}
		if evidence.Counts != (Counts{}) || evidence.Rivals != nil {
			s.Options = append(s.Options, evidence)
		}
	}
	return s
}

// locateEvidence is locateSituation for s, if s counts the same failure outcomes as the policy.
func (m *Memory) locateEvidence(s Situation) (ref situationRef, reason string) {
	if outcomes := m.plan.listOutcomes(m.plan.program.Goal(s.Goal)); outcomes != nil && !slices.Equal(outcomes, s.Outcomes) {
		return ref, "it was learned from other outcomes: " + strings.Join(s.Outcomes, ", ")
	}
	return m.locateSituation(s.Goal, s.Values)
}

// locateSituation finds or inserts a saved situation. It returns a reason if the policy cannot use it.
func (m *Memory) locateSituation(goalName string, values []refusals.Reading) (ref situationRef, reason string) {
	goal := m.plan.program.Goal(goalName)
	if goal == nil || goal.Learn == nil {
		return ref, "the policy does not learn in " + goalName
	}
	key, reason := m.parseKey(goal, values)
	if reason != "" {
		return ref, reason
	}
	ref.evidenceTable = m.tables[goal.Index]
	ref.situation = ref.findSituation(key, true)
	if ref.situation == untracked {
		return ref, "the goal's memory is full"
	}
	return ref, ""
}

// parseKey returns the key of values in the table of goal, or the reason why they have none.
func (m *Memory) parseKey(goal *core.Goal, values []refusals.Reading) (key []int64, reason string) {
	key = make([]int64, len(goal.Situation))
	for i, expr := range goal.Situation {
		index := slices.IndexFunc(values, func(v refusals.Reading) bool { return v.Name == m.plan.program.Quote(expr.Span) })
		if index < 0 || len(values) != len(key) {
			return nil, "the policy now learns by other values"
		}
		key[i] = facts.RestoreValue(&core.Field{Type: expr.Type}, values[index].Value)
		if expr.Type.Format(key[i]) != values[index].Value {
			return nil, values[index].Name + " cannot be " + values[index].Value
		}
	}
	return key, ""
}

// UnusedEvidence is saved evidence that a policy cannot use, with the reason.
type UnusedEvidence struct {
	Situation
	Reason string
}

func (u UnusedEvidence) String() string {
	names := make([]string, len(u.Options))
	for i, evidence := range u.Options {
		names[i] = evidence.Option
	}
	return fmt.Sprintf("%s in %s: %s", strings.Join(names, ", "), u.Name(), u.Reason)
}

// Load builds a memory from saved, matching goals, options and values by name, and returns the unmatched evidence. A nil plan
// returns a nil memory, and all the evidence as unused.
func (p *Plan) Load(saved Saved) (m *Memory, unused []UnusedEvidence) {
	if p != nil {
		m = p.NewMemory()
		m.comparisonCount = min(max(saved.Comparisons, 0), maxTicks)
	}
	if p != nil && !p.program.Release1 {
		saved.Situations = p.orderForLoading(extendOutcomes(saved.Situations, func(s Situation) []string { return p.listOutcomes(p.program.Goal(s.Goal)) }))
	}
	runs := map[string]int{"": 0}
	for _, s := range saved.Situations {
		ref, reason := situationRef{}, "the policy does not learn"
		if m != nil {
			ref, reason = m.locateEvidence(s)
		}
		if reason == "" {
			s.Options = slices.DeleteFunc(slices.Clone(s.Options), func(evidence OptionEvidence) bool { return m.loadOption(ref, evidence, runs) })
		}
		if len(s.Options) > 0 {
			unused = append(unused, UnusedEvidence{s, cmp.Or(reason, "the goal has no such option")})
		}
	}
	if m != nil {
		m.BeginRun("")
	}
	return m, unused
}

func (c Counts) clamp() Counts {
	clampCount := func(n, limit int64) int64 { return min(max(n, 0), limit) }
	return Counts{clampCount(c.Trials, 2*maxTicks), clampCount(c.Failures, maxFailures), clampCount(c.Ticks, 2*maxTicks), clampCount(c.Exposure, 2*maxTicks)}
}

func (m *Memory) loadOption(ref situationRef, evidence OptionEvidence, runs map[string]int) bool {
	option := core.Find(ref.Options, evidence.Option)
	if option == nil {
		return false
	}
	counts := evidence.clamp()
	ref.getPair(ref.situation, option.Index, option.Index).Counts = counts
	for _, compared := range evidence.Rivals {
		if alternative := core.Find(ref.Options, compared.Rival); alternative != nil && alternative != option {
			*ref.getPair(ref.situation, option.Index, alternative.Index) = pairEvidence{compared.clamp(), min(max(compared.Ordinal, struckOrdinal), maxTicks), false}
			ref.setRule(ref.situation, option.Index, alternative.Index, compared.Condemned)
		}
	}
	for i, c := range evidence.Cited {
		if _, ok := runs[c.Run]; !ok {
			runs[c.Run] = len(m.runNames)
			m.BeginRun(c.Run)
		}
		if n := counts.Failures - int64(len(evidence.Cited)-i); n >= 0 {
			ref.getCitations(ref.situation, option.Index)[n%maxCitations] = failureCitation{runs[c.Run], c.Began, c.Failed}
		}
	}
	return true
}
