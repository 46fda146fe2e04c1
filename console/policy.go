package console

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// ApplyPolicy sets the members of c that depend on policy. c.HaltPhrase is the requested phrase, if any.
func (c *Config) ApplyPolicy(policy *runtime.Policy) (err error) {
	c.HasTickPeriod = policy.TickPeriod() != 0
	c.HaltPhrase, err = selectHaltPhrase(policy, c.HaltPhrase)
	return err
}

// selectHaltPhrase returns the phrase for the button "Halt all", as the policy spells it. That is requested, unless it is empty.
// Otherwise it is "halt" or "stop", or else a phrase of an order that always forbids the effect motion or every action but
// the fallback's. The result is empty if the policy has none of those.
func selectHaltPhrase(policy *runtime.Policy, requested string) (string, error) {
	if requested != "" {
		phrase, err := canonicalisePhrase(policy, requested)
		if err != nil {
			return "", fmt.Errorf("--halt: %w", err)
		}
		return phrase, nil
	}
	candidates := []string{"halt", "stop"}
	for _, order := range policy.Program().Orders {
		if len(order.Holes) == 0 && isHaltOrder(policy, order) {
			candidates = append(candidates, order.Phrases[0].Text)
		}
	}
	for _, candidate := range candidates {
		if phrase, err := canonicalisePhrase(policy, candidate); err == nil {
			return phrase, nil
		}
	}
	return "", nil
}

// canonicalisePhrase returns the text under which the order text stands.
func canonicalisePhrase(policy *runtime.Policy, text string) (string, error) {
	agent := policy.NewAgent()
	if err := agent.Order(text).Err(); err != nil {
		return "", err
	}
	standing := agent.Standing()
	if len(standing) == 0 {
		return "", fmt.Errorf("%q is a cancellation, not an order", text)
	}
	return standing[0].Text, nil
}

func isHaltOrder(policy *runtime.Policy, order *core.Order) bool {
	bans := slices.DeleteFunc(slices.Clone(order.Forbids), func(ban *core.Ban) bool { return !ban.When.IsTrue() })
	if slices.ContainsFunc(bans, func(ban *core.Ban) bool { return slices.Contains(ban.Targets, "motion") }) {
		return true
	}
	for _, goal := range policy.Program().Goals {
		for _, option := range goal.Options {
			isCovered := slices.ContainsFunc(bans, func(ban *core.Ban) bool { return ban.Covers(option) })
			if !isCovered && goal.Lane == 0 && option.Action.Name != policy.Fallback().Action {
				return false
			}
		}
	}
	return len(bans) > 0
}
