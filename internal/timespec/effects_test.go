package timespec

import (
	"math"
	"testing"
)

// effectCounts counts the times that each construct had an effect in the interpreter.
type effectCounts map[string]int

func (counts effectCounts) add(name string) {
	counts[name]++
}

func (counts effectCounts) addIf(name string, hasEffect bool) {
	if hasEffect {
		counts.add(name)
	}
}

// Each of requiredEffects must occur in at least one policy of maxPoliciesPerEffect.
const maxPoliciesPerEffect = 100

var requiredEffects = []string{
	"unit", "state changes", "state stops at an end", "param changes", "if", "default", "best", "sum",
	"previous", "changed", "since", "last", "duration", "times", "times since",
	"previous after a gap", "changed after a gap", "since after a gap", "last after a gap",
	"duration after a gap", "times after a gap", "times since after a gap", "latch after a gap",
	"doing is true", "done is true", "failed is true", "outcome done", "outcome failed", "late outcome",
	"until", "for", "timeout", "retry", "retries exhausted", "success wins over failure", "unknown until or restart",
	"sequence done", "sequence failed", "sequence resumes", "timer resumes", "repeat", "nested repeat",
	"restart of a running goal", "restart of an idle goal", "order pauses a sequence",
	"rotate moves on", "rotate skips", "random draws", "random keeps its draw", "by score", "object by rank",
	"commit", "vital goal interrupts a commit", "on demand", "with keeps a goal", "with drops a goal",
	"vital goal blocks by unknown", "vital goal blocks by order", "vital goal forbidden by name",
	"override param", "override let", "override goal", "goal before or after",
	"forbids", "caps move.speed", "caps lift.height", "caps drive.vx", "caps " + normTarget, "cap with a false condition", "cap with an unknown condition",
	"demands", "demands for", "except", "group", "order replaces itself", "order of another issuer stands",
	"timed order lapses", "timed restriction stands beside another", "order lapses by until",
	"cancel", "cancel by a supervisor", "restore", "restore with pending events",
}

// frequency accumulates independent trials that have different probabilities.
type frequency struct {
	observed, expected, variance float64
}

func (f *frequency) addTrial(probability float64, hasOccurred bool) {
	if hasOccurred {
		f.observed++
	}
	f.expected += probability
	f.variance += probability * (1 - probability)
}

func (f *frequency) checkDeviation(t *testing.T, name string) {
	t.Helper()
	t.Logf("%s: %.0f times, expected %.0f", name, f.observed, f.expected)
	if math.Abs(f.observed-f.expected) > 5*math.Sqrt(f.variance) {
		t.Errorf("%s: the count is more than 5 standard deviations from the expected one", name)
	}
}

// statistics is accumulated over all policies.
type statistics struct {
	// policyCounts is the number of policies in which each effect occurred.
	policyCounts effectCounts
	// heaviestDraws tests the weights, and repeatedDraws tests that an ending causes a new draw.
	heaviestDraws, repeatedDraws frequency
}

func (s *statistics) checkCoverage(t *testing.T, policyCount int) {
	t.Helper()
	minCount := policyCount / maxPoliciesPerEffect
	for _, name := range requiredEffects {
		t.Logf("%5d policies: %s", s.policyCounts[name], name)
		if s.policyCounts[name] < minCount {
			t.Errorf("%q had an effect in %d of %d policies, expected at least %d", name, s.policyCounts[name], policyCount, minCount)
		}
	}
	s.heaviestDraws.checkDeviation(t, "draws of the option with the largest weight")
	s.repeatedDraws.checkDeviation(t, "draws of the option that has just ended")
}
