package world

import (
	"fmt"
	"io/fs"

	"github.com/bridle/bridle/runtime"
)

// Policies holds the policy of each role, with its binding. Any number of worlds may share it.
type Policies struct {
	byRole        map[Role]*runtime.Policy
	guardBindings map[Role]runtime.Binding[GuardFacts]
	allyBindings  map[Role]runtime.Binding[allyFacts]
}

// LoadPolicies loads ROLE.bridle from files, for each role.
func LoadPolicies(files fs.FS) (*Policies, error) {
	p := &Policies{map[Role]*runtime.Policy{}, map[Role]runtime.Binding[GuardFacts]{}, map[Role]runtime.Binding[allyFacts]{}}
	for _, role := range []Role{Guard, Sniper, Captain, Ally, Raider} {
		policy, err := runtime.LoadFS(files, string(role)+".bridle")
		if err != nil {
			return nil, err
		}
		if policy.TickPeriod() != TickPeriod {
			return nil, fmt.Errorf("%s has a tick of %v, but the game ticks every %v", policy.File(), policy.TickPeriod(), TickPeriod)
		}
		p.byRole[role] = policy
		if role.IsGuard() {
			p.guardBindings[role], err = runtime.Bind[GuardFacts](policy)
		} else {
			p.allyBindings[role], err = runtime.Bind[allyFacts](policy)
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}
