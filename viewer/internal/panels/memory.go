package panels

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// maxSituations bounds the situations listed after those of the current tick.
const maxSituations = 64

// MemorySummary is an agent's whole memory as rows. For a large memory, it costs far more to build than the rest of a Sheet.
type MemorySummary struct {
	Tick           int64 // the tick after which it was built
	SituationCount int

	rules      []Row
	situations []namedRows
}

type namedRows struct {
	name string
	rows []Row
}

// SummariseMemory returns the rows of agent's memory, as if its run ended now.
func SummariseMemory(agent *runtime.Agent) *MemorySummary {
	saved, policy := agent.Memory(), agent.Policy()
	l := &MemorySummary{Tick: agent.Ticks() - 1, SituationCount: len(saved.Situations)}
	for _, rule := range saved.Rules() {
		l.rules = append(l.rules, Row{
			Mark: Removed, Goal: GoalIndex(policy, rule.Goal), Label: "Rule: not " + rule.Option, RuleID: rule.ID,
			Detail: formatSituation(rule.Values) + ", while " + rule.Better + " is left", Lines: []Line{newTextLine("Rule " + rule.ID + ". " + rule.Sentence)},
		})
	}
	for _, situation := range saved.Situations[:min(l.SituationCount, maxSituations)] {
		if len(situation.Options) > 0 {
			l.situations = append(l.situations, namedRows{situation.Name(), buildCountRows(policy, situation, Admitted, "")})
		}
	}
	return l
}

// buildMemoryPanel lists the learned rules, then the counts of this tick's situations, then the other counts.
func (b sheetBuilder) buildMemoryPanel() Panel {
	p := Panel{EmptyText: "No trial has ended yet.", Rows: slices.Clone(b.memorySummary.rules)}
	if len(b.decision.Policy().Program().Learns) == 0 {
		p.EmptyText = "This policy has no learn line, so options rank in file order."
	}
	var currentSituations []string
	for _, goal := range b.explanation.Goals {
		if advice := goal.Memory; advice != nil && len(advice.Options) > 0 {
			currentSituations = append(currentSituations, advice.Name())
			p.Rows = append(p.Rows, buildCountRows(b.decision.Policy(), advice.Situation, Chosen, advice.Leader)...)
		}
	}
	if b.memorySummary.Tick != b.decision.Tick() {
		p.Rows = append(p.Rows, Row{Goal: NoGoal, Note: fmt.Sprint("Rules and other counts are of tick ", b.memorySummary.Tick)})
	}
	for _, situation := range b.memorySummary.situations {
		if !slices.Contains(currentSituations, situation.name) {
			p.Rows = append(p.Rows, situation.rows...)
		}
	}
	if omittedCount := b.memorySummary.SituationCount - maxSituations; omittedCount > 0 {
		p.Rows = append(p.Rows, Row{Goal: NoGoal, Label: "and " + formatCount(omittedCount, "more situation")})
	}
	return p
}

func buildCountRows(policy *runtime.Policy, situation memory.Situation, mark Mark, leader string) []Row {
	rows := []Row{{Mark: mark, Goal: GoalIndex(policy, situation.Goal), Label: situation.Goal, Note: refusals.Join(situation.Values)}}
	for _, counts := range situation.Options {
		row := Row{Goal: NoGoal, Label: counts.Option, Value: fmt.Sprintf("%d of %d failed", counts.Failures, counts.Trials)}
		if counts.Option == leader {
			row.Note = "leads"
		}
		for _, c := range counts.Cited {
			row.Lines = append(row.Lines, newTextLine(strings.TrimSuffix(fmt.Sprintf("failed on tick %d of %s", c.Failed, c.Run), " of ")))
		}
		rows = append(rows, row)
	}
	return rows
}

func formatSituation(values []refusals.Reading) string {
	if len(values) == 0 {
		return "anywhere"
	}
	return "where " + refusals.Join(values)
}
