package runtime

import "github.com/bridle/bridle/internal/lang/core"

// AppendRefusalIDs appends a number for each of the tick's Refusals, in order, without formatting them. Under one policy, refusals with the
// same number have the same stage, reason and subject. If isComplete is false, the tick has others too. It is for Bridle's own tools.
func (d Decision) AppendRefusalIDs(ids []int) (_ []int, isComplete bool) {
	a, projection := d.agent, d.projection()
	factCount, goalCount := len(a.policy.program.Facts), len(a.policy.program.Goals)
	if batch := a.tickEvents.orEmpty(); a.isAbstention || len(batch.answers)+len(batch.refusals)+len(batch.violations) > 0 {
		return ids, false
	}
	ids = projection.Admissible.AppendRefusalIDs(a.readings.AppendRefusalIDs(ids), factCount)
	if a.objective.Len() == 0 {
		return d.appendClaimIDs(ids), true // all other refusals come from orders
	}
	if projection.IsDemandUnmet() || projection.AppendPauses(nil, d.Evaluator) != nil {
		return ids, false
	}
	if option := a.lanes[0].Option; option == nil || option.Goal == nil {
		if main := projection.FindMain(); main.Options == 0 && main.Goal != nil {
			ids = append(ids, 2*factCount+goalCount+main.Goal.Index)
		}
	}
	return d.appendClaimIDs(ids), true
}

// appendClaimIDs appends the ID of each of listBrokenClaims to ids. Those follow the IDs of the facts and the goals.
func (d Decision) appendClaimIDs(ids []int) []int {
	policy := d.agent.policy
	for i := range policy.claims {
		if d.isClaimBroken(&policy.claims[i]) {
			ids = append(ids, 2*(len(policy.program.Facts)+len(policy.program.Goals))+i)
		}
	}
	return ids
}

// GoalIndex returns the index in the policy of the goal that lane runs, or -1. Lane 0 is the main one. It is for Bridle's own tools.
func (d Decision) GoalIndex(lane int) int {
	return int(d.agent.lanes[lane].previous[core.LaneGoal]) - 1
}
