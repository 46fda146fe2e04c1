package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// priorities holds the conditions under which a demand or a commit changes the order of the main goals.
type priorities struct {
	isDemandMet, isAnyCommitted aig.Wire
}

func (c *choiceEncoder) getPriorities() *priorities {
	if c.priorities != nil {
		return c.priorities
	}
	c.priorities = &priorities{aig.False, aig.False}
	for _, demand := range c.demands {
		isMet := c.And(demand.isInForce, c.encodeGoalChoice(demand.Demands).isProjected)
		c.priorities.isDemandMet = c.Or(c.priorities.isDemandMet, c.markCutpoint(isMet, demand.Demands))
	}
	for _, goal := range c.goalsByLane[0] {
		c.priorities.isAnyCommitted = c.Or(c.priorities.isAnyCommitted, c.isCommitted(goal))
	}
	return c.priorities
}

// markCutpoint returns w. It lets the proof of a claim that does not read the choice of goal treat w as arbitrary.
func (c *choiceEncoder) markCutpoint(w aig.Wire, goal *core.Goal) aig.Wire {
	if c.system != nil && !goal.Vital {
		c.system.Cutpoints[w.StripNegation()] = goal.Index + 1
	}
	return w
}

// isCommitted returns the condition that goal is within its commit, and in the projection.
func (c *choiceEncoder) isCommitted(goal *core.Goal) aig.Wire {
	if goal.Committed == nil {
		return aig.False
	}
	return c.markCutpoint(c.And(c.isTrue(c.encode(goal.Committed, nil)), c.encodeGoalChoice(goal).isProjected), goal)
}

// isDemanded returns the condition that the demand in force is for goal or, with includesExcept, lets goal keep its rank.
func (c *choiceEncoder) isDemanded(goal *core.Goal, includesExcept bool) aig.Wire {
	isDemanded := aig.False
	for _, demand := range c.demands {
		if demand.Demands == goal || includesExcept && slices.Contains(demand.Except, goal) {
			isDemanded = c.Or(isDemanded, demand.isInForce)
		}
	}
	return isDemanded
}

// isEligible returns the condition that no satisfied demand, and no commit of another goal, excludes goal.
func (c *choiceEncoder) isEligible(goal *core.Goal) aig.Wire {
	if goal.Vital {
		return aig.True
	}
	p := c.getPriorities()
	return c.Or(c.isDemanded(goal, true), c.And(p.isDemandMet.Not(), c.Or(p.isAnyCommitted.Not(), c.isCommitted(goal))))
}

// isReached returns the condition that selection reaches goal.
func (c *choiceEncoder) isReached(goal *core.Goal) aig.Wire {
	if goal.Lane != 0 {
		return aig.True
	}
	if c.ignoresCompetitors {
		return c.getSharedFlag("outranked " + goal.Name).Not()
	}
	competitors := listGoalsBefore(c.goalsByLane[0], goal)
	for next := len(c.mainPrefix) - 1; next < len(competitors); next++ {
		competitor := competitors[next]
		stopsSelection := c.And(c.isEligible(competitor), c.encodeGoalChoice(competitor).isProjected)
		for row := 0; competitor.BlocksWhenRemoved && row < len(c.getObjects(competitor)); row++ {
			for _, option := range competitor.Options {
				stopsSelection = c.Or(stopsSelection, c.And(c.bindChoice(option, row).admissible, c.bindChoice(option, row).isReleased.Not()))
			}
		}
		c.mainPrefix = append(c.mainPrefix, c.And(c.mainPrefix[next], c.markCutpoint(stopsSelection, competitor).Not()))
	}
	return c.And(c.mainPrefix[len(competitors)], c.isEligible(goal))
}

func (c *choiceEncoder) isGoalChosen(goal *core.Goal) aig.Wire {
	return c.And(c.isReached(goal), c.encodeGoalChoice(goal).isProjected)
}

func (c *choiceEncoder) runsFallback() aig.Wire {
	runs := aig.True
	for _, goal := range c.goalsByLane[0] {
		runs = c.And(runs, c.isGoalChosen(goal).Not())
	}
	return runs
}

// listFreeOptions returns, for each option of goal, that it can run beside the choices of the earlier lanes.
func (c *choiceEncoder) listFreeOptions(goal *core.Goal) []aig.Wire {
	hasMainGoal := aig.NewConstant(goal.With == nil)
	for _, mainGoal := range goal.With {
		hasMainGoal = c.Or(hasMainGoal, c.isGoalChosen(mainGoal))
	}
	freeOptions := slices.Repeat([]aig.Wire{hasMainGoal}, len(goal.Options))
	if goal.Lane == 0 {
		return freeOptions
	}
	for i, option := range goal.Options {
		if option.Action.SharesEffectWith(c.program.Fallback.Action) {
			freeOptions[i] = c.And(freeOptions[i], c.runsFallback().Not())
		}
		for competitor := range c.program.Options {
			if competitor.Goal.Lane < goal.Lane && option.Action.SharesEffectWith(competitor.Action) {
				freeOptions[i] = c.And(freeOptions[i], c.isEverChosen(competitor).Not())
			}
		}
	}
	return freeOptions
}
