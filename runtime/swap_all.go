package runtime

// SwapAll is Agent.SwapDiscarding for all of agents, or for none. Any agent may hold an order that policy would loosen, so the
// swap is first tried on a copy of each.
func SwapAll(agents []*Agent, policy *Policy, names ...string) (changes StateChanges, err error) {
	for _, agent := range agents {
		clone, err := agent.Policy().Restore(agent.Snapshot())
		if err == nil {
			changes, err = clone.SwapDiscarding(policy, names...)
		}
		if err != nil {
			return changes, err
		}
	}
	for _, agent := range agents {
		if _, err := agent.SwapDiscarding(policy, names...); err != nil {
			return changes, err
		}
	}
	return changes, nil
}
