package memory

import (
	"slices"

	"github.com/bridle/bridle/internal/fixed"
)

// Learn processes an outcome that was reported before tick. For a failure, it counts it and tests the failed option against each
// alternative, which may add or remove rules.
func (m *Memory) Learn(outcome string, tick int64) {
	attributed, ok := m.attributeFailure(outcome, tick)
	if !ok {
		return
	}
	if attributed.trial.situation == untracked {
		m.admitUntracked(attributed.trial.table)
		return
	}
	observed := m.countFailure(attributed)
	for alternative := range iterateSet(observed.alternatives) {
		// A failure can add a rule against the option, or remove a rule in its favour.
		for _, c := range [2]comparison{{observed.situationRef, observed.option, alternative}, {observed.situationRef, alternative, observed.option}} {
			c.applyVerdict(verifyRule(buildRule(m.computeTestResult(c))))
		}
	}
}

// failure is the tick of a failure outcome, and the trial that it is attributed to.
type failure struct {
	trial *trial
	tick  int64
}

// attributeFailure returns the latest trial whose window includes tick. On a tie, the lowest lane wins.
func (m *Memory) attributeFailure(outcome string, tick int64) (failure, bool) {
	var latest *trial
	for i, stream := range m.plan.streams {
		current := &m.trials[i]
		if current.table == nil || tick-current.lastTick > stream.learn.Within || !slices.Contains(stream.learn.Outcomes, outcome) {
			continue
		}
		if latest == nil || current.lastTick > latest.lastTick || current.lastTick == latest.lastTick && stream.lane < latest.table.Lane {
			latest = current
		}
	}
	return failure{latest, tick}, latest != nil && latest.isAttributable
}

// situationRef identifies one situation in a goal's table.
type situationRef struct {
	*evidenceTable
	situation int
}

// observation is a counted failure: its situation, its option, and the set of available alternatives.
type observation struct {
	situationRef
	option       int
	alternatives uint64
}

func (m *Memory) countFailure(f failure) observation {
	current, table := f.trial, f.trial.table
	current.endAttribution(f.tick)
	table.getCitations(current.situation, current.option)[table.getPair(current.situation, current.option, current.option).Failures%maxCitations] = failureCitation{len(m.runNames) - 1, current.startTick, f.tick}
	current.addCounts(Counts{Failures: 1})
	return observation{situationRef{table, current.situation}, current.option, current.available &^ (1 << current.option)}
}

// comparison is the hypothesis that the option worse fails more often than the option better.
type comparison struct {
	situationRef
	worse, better int
}

func (c comparison) getPairs() (worse, better *pairEvidence) {
	return c.getPair(c.situation, c.worse, c.better), c.getPair(c.situation, c.better, c.worse)
}

// testResult holds the log e-value of a comparison, and the threshold for a rule.
type testResult struct {
	comparison
	logEValue, threshold fixed.Nat
}

func (m *Memory) computeTestResult(c comparison) testResult {
	worse, better := c.getPairs()
	if worse.ordinal <= 0 {
		m.comparisonCount++
		worse.ordinal, better.ordinal = m.comparisonCount, m.comparisonCount
	}
	e := testResult{comparison: c, threshold: ComputeThreshold(worse.ordinal)}
	if worse.isRiskierThan(&better.Counts) {
		e.logEValue = ComputeEvidence(worse.Counts, better.Counts, c.Learn.Within)
	}
	return e
}

// ruleCandidate is a rule that has not been verified.
type ruleCandidate struct {
	comparison
	isSignificant bool
}

// buildRule marks the candidate as significant if its e-value reaches the threshold, or if the rule already exists.
func buildRule(e testResult) ruleCandidate {
	worse, _ := e.getPairs()
	return ruleCandidate{e.comparison, e.logEValue >= e.threshold || worse.isCondemned}
}

// verdict is whether a rule is active.
type verdict bool

// verifyRule accepts a significant candidate if the better option has fewer failures both per tick and per trial.
func verifyRule(d ruleCandidate) verdict {
	worse, better := d.getPairs()
	return verdict(d.isSignificant && d.worse != d.better && better.Trials > 0 &&
		worse.isRiskierThan(&better.Counts) && worse.Failures*better.Trials > better.Failures*worse.Trials)
}

// applyVerdict adds or removes the rule. The failed trial is closed, so the next tick selects an option again.
func (c comparison) applyVerdict(isActive verdict) {
	c.setRule(c.situation, c.worse, c.better, bool(isActive))
}
