package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
)

// ValidateAblations returns an error if an item of ablatedGoals is not a goal of policy, or if repeating gameCount games
// for each of them exceeds maxGames.
func ValidateAblations(gameCount int, policy *runtime.Policy, ablatedGoals []string) error {
	for _, goal := range ablatedGoals {
		if !slices.Contains(policy.Goals(), goal) {
			return fmt.Errorf("--without takes goals among %s, not %q", strings.Join(policy.Goals(), ", "), goal)
		}
	}
	return checkGameCount(gameCount * (1 + len(ablatedGoals)))
}

// AssignAgents returns games with agents that run policy under orders, followed by a copy of games for each of
// ablatedGoals, in which that goal is forbidden.
func AssignAgents(games []Game, policy *runtime.Policy, orders, ablatedGoals []string) ([]Game, error) {
	var assigned []Game
	for _, goal := range append([]string{""}, ablatedGoals...) {
		newAgent, err := newAgentFactory(policy, orders, goal)
		if err != nil {
			return nil, err
		}
		for _, game := range games {
			game.newAgent = newAgent
			if goal != "" {
				game.Label = "Without " + goal
			} else if len(ablatedGoals) > 0 {
				game.Label = "Every goal"
			}
			assigned = append(assigned, game)
		}
	}
	return assigned, nil
}

// agentFactory creates an agent with its standing orders.
type agentFactory func() (*runtime.Agent, error)

// newAgentFactory adds an order that forbids forbiddenGoal, unless that is empty. It fails if policy refuses an order.
func newAgentFactory(policy *runtime.Policy, orders []string, forbiddenGoal string) (factory agentFactory, err error) {
	if forbiddenGoal != "" {
		const phrase = "sweep without this goal"
		orders = append(slices.Clip(orders), phrase)
		files := policy.Sources()
		files[0].Text += fmt.Sprintf("\norder %q forbids %s\n", phrase, forbiddenGoal)
		policy, err = runtime.LoadSources(files)
		if err != nil {
			return nil, err
		}
	}
	factory = func() (*runtime.Agent, error) { return play.NewAgentWithOrders(policy, orders) }
	_, err = factory()
	return factory, err
}
