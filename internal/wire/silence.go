package wire

import (
	"slices"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/runtime"
)

// DefaultSilenceTimeout is how long a robot may send no reading, unless its policy needs longer.
const DefaultSilenceTimeout = 2 * time.Second

// maxFreshDuration keeps the product of a fact's ticks and their period from overflowing.
const maxFreshDuration = 24 * time.Hour

// GetMinSilenceTimeout returns the shortest silence timeout that outlasts three ticks and each fresh fact of policy.
func GetMinSilenceTimeout(policy *runtime.Policy, tickPeriod time.Duration) time.Duration {
	tickCount := int64(3)
	for _, fact := range policy.Program().Facts {
		tickCount = max(tickCount, min(fact.Fresh+2, int64(maxFreshDuration/tickPeriod)))
	}
	return time.Duration(tickCount) * tickPeriod
}

// InvalidateFacts makes the facts in factNames unknown, or all facts if it is empty. An event that is already true stays true.
func InvalidateFacts(agent *runtime.Agent, factNames []string, cause facts.Cause) {
	for _, fact := range agent.Policy().Program().Facts {
		if len(factNames) > 0 && !slices.Contains(factNames, fact.Name) {
			continue
		}
		reading := facts.Unknown(cause)
		if fact.Fresh > 0 && cause == facts.NotGiven {
			reading = facts.Unknown(facts.Null) // with NotGiven, a fresh fact keeps its previous value
		}
		agent.Readings().Set(fact, reading)
	}
}
