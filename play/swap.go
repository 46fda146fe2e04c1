package play

import (
	"github.com/bridle/bridle/runtime"
)

// SwapPolicy swaps policy into all of the game's agents, or into none.
func (g *Game) SwapPolicy(policy *runtime.Policy) error {
	_, err := g.SwapPolicyDiscarding(policy)
	return err
}

// SwapPolicyDiscarding is SwapPolicy on the terms of runtime.Agent.SwapDiscarding.
func (g *Game) SwapPolicyDiscarding(policy *runtime.Policy, names ...string) (changes runtime.StateChanges, err error) {
	if err := g.world.checkPolicy(policy); err != nil {
		return changes, err
	}
	// A swap drops the evidence that policy has no choice for, so that evidence must be in the file first.
	if err := g.session.saveMemory(&g.agentMutex); err != nil {
		return changes, err
	}
	err = g.changeAgents(func() error {
		changes, err = runtime.SwapAll(g.Agents, policy, names...)
		return err
	})
	return changes, err
}

func cloneAgent(agent *runtime.Agent) (*runtime.Agent, error) {
	return agent.Policy().Restore(agent.Snapshot())
}
