package inspector

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/reload"
)

// policyGroup is a policy file, which any number of agents run.
type policyGroup struct {
	*reload.Reloader
	path     string
	reloaded *runtime.Policy // the last version that was swapped in, or nil
}

// joinGroup returns the group of agent's policy file, and gives agent that file's last reloaded version.
func (in *Inspector) joinGroup(agent *runtime.Agent) *policyGroup {
	path := agent.Policy().File()
	if !filepath.IsAbs(path) {
		// A reloaded policy is named by this absolute path. Without a working directory, the relative one is as good.
		path = filepath.Join(in.policyDirectory, path)
		if absolutePath, err := filepath.Abs(path); err == nil {
			path = absolutePath
		}
	}
	index := slices.IndexFunc(in.groups, func(g *policyGroup) bool { return g.path == path })
	if index < 0 {
		index, in.groups = len(in.groups), append(in.groups, &policyGroup{Reloader: reload.New(path, policyfile.Load), path: path})
	}
	group := in.groups[index]
	if group.reloaded != nil && group.reloaded != agent.Policy() {
		if err := agent.Swap(group.reloaded); err != nil {
			group.Err = err
		}
	}
	return group
}

func (in *Inspector) reloadPolicies(elapsed time.Duration) {
	in.swapGroups(func(group *policyGroup) bool { return group.Poll(elapsed) }, false)
}

// swapGroups calls swapGroup for each group that isSelected accepts, and shows one message for all of them.
func (in *Inspector) swapGroups(isSelected func(*policyGroup) bool, isDiscarding bool) {
	var swaps []reload.Result
	for _, group := range in.groups {
		if isSelected(group) {
			swaps = append(swaps, in.swapGroup(group, isDiscarding))
		}
	}
	if message := reload.FormatResults(swaps...); message != "" {
		in.orderBox.ShowMessage(panels.Chosen, message)
	}
}

// swapGroup swaps the saved file into all of the group's agents, or into none. A refusal shows the overlay.
func (in *Inspector) swapGroup(group *policyGroup, isDiscarding bool) reload.Result {
	var agents []*runtime.Agent
	for _, a := range in.agents {
		if a.policy == group {
			agents = append(agents, a.agent)
		}
	}
	if len(agents) == 0 {
		return reload.Result{}
	}
	in.refreshSheet() // a swap invalidates the decision
	result := group.Swap(agents[0].Policy(), func(policy *runtime.Policy, discard ...string) (runtime.StateChanges, error) {
		changes, err := runtime.SwapAll(agents, policy, discard...)
		if err == nil {
			group.reloaded = policy
		}
		return changes, err
	}, isDiscarding)
	if group.Err != nil && in.isHidden {
		in.ToggleHidden()
	}
	in.arePanelsOutdated = true
	return result
}

func (in *Inspector) retrySwapsDiscarding() {
	in.orderBox.ShowMessage(panels.Refused, "No swap is waiting for "+reload.DiscardCommand+".")
	in.swapGroups((*policyGroup).CanDiscard, true)
}

// findReloadError returns why a saved policy was refused, or nil.
func (in *Inspector) findReloadError() error {
	for _, group := range in.groups {
		if group.Err != nil {
			return group.Err
		}
	}
	return nil
}
