package prove

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// Above these bounds, a part of the encoding is unconstrained. That is sound, but a true claim may remain unproven.
const (
	maxRankedObjects  = 64 // of a list whose objects are compared with each other
	maxOrderInstances = 16 // of one order with holes
)

// choiceEncoder encodes the later stages of a tick: what is chosen, under any standing orders and any memory.
type choiceEncoder struct {
	*rulesEncoder
	instances map[*core.Order][]orderInstance
	// isIncomplete marks the orders that may need more instances than they have.
	isIncomplete map[*core.Order]bool
	demands      []orderInstance // those whose demand can be in force
	// isAnyDemandReplaced is true if a demanding order stands, and no demand is in force.
	isAnyDemandReplaced aig.Wire
	// ignoresCompetitors lets selection reach any goal, so that the cone of a goal holds no other.
	ignoresCompetitors bool
	priorities         *priorities // nil until it is needed
	choices            map[choiceKey]boundChoice
	goals              map[*core.Goal]*goalChoice
	mainPrefix         []aig.Wire // entry n is true if none of the first n main goals is chosen or blocks
	preferences        []preference
}

type choiceKey struct {
	option *core.Option
	row    int
}

// boundChoice is a choice with its capped arguments.
type boundChoice struct {
	*scope
	admissible, isProjected, isReleased aig.Wire
}

// preference holds the condition that memory, or a random draw, prefers an option to the earlier ones.
type preference struct {
	option      *core.Option
	isPreferred aig.Wire
}

// goalChoice holds, for each row and option, the condition that the goal selects it if selection reaches the goal.
type goalChoice struct {
	isProjected aig.Wire
	picked      [][]aig.Wire
	// hasDraw is true if the goal is random, and some object has several options to draw from.
	hasDraw aig.Wire
}

// newChoiceEncoder returns an encoder with no orders. encodeOrders must add them before any choice is encoded.
func newChoiceEncoder(r *rulesEncoder) *choiceEncoder {
	return &choiceEncoder{
		rulesEncoder: r, instances: map[*core.Order][]orderInstance{}, isIncomplete: map[*core.Order]bool{},
		choices: map[choiceKey]boundChoice{}, goals: map[*core.Goal]*goalChoice{}, mainPrefix: []aig.Wire{aig.True},
	}
}

func (c *choiceEncoder) addInstance(instance orderInstance) {
	c.instances[instance.Order] = append(c.instances[instance.Order], instance)
	if instance.isInForce != aig.False {
		c.demands = append(c.demands, instance)
	}
}

func (c *choiceEncoder) bindChoice(option *core.Option, row int) boundChoice {
	if bound, ok := c.choices[choiceKey{option, row}]; ok {
		return bound
	}
	target := c.getObjects(option.Goal)[row]
	s, inRange := c.encodeArguments(option, target, func(*core.Field) bool { return true }, func(order *core.Order) []orderInstance { return c.instances[order] })
	bound := boundChoice{scope: s, admissible: c.isOffered(option, target), isReleased: aig.False}
	bound.isProjected = c.And(bound.admissible, inRange)
	if option.Goal.OnDemand {
		bound.isProjected = c.And(bound.isProjected, c.isDemanded(option.Goal, false))
	}
	for _, order := range c.program.Orders {
		for _, ban := range order.Forbids {
			if ban.Covers(option) {
				c.applyBan(&bound, order, ban, ban.Names(option.Goal), c.Or(inRange, aig.NewConstant(ban.When.Scopes == 0)))
			}
		}
	}
	for _, demand := range c.demands {
		if ban := demand.DemandBan; ban != nil && ban.Covers(option) {
			bound.isProjected = c.And(bound.isProjected, c.Or(demand.isInForce.Not(), c.isFalse(c.encodeBanCondition(bound.scope, ban, demand))))
		}
	}
	c.choices[choiceKey{option, row}] = bound
	return bound
}

// encodeBanCondition encodes the condition of ban for the choice in s, and the holes of instance.
func (c *choiceEncoder) encodeBanCondition(s *scope, ban *core.Ban, instance orderInstance) value {
	if ban.When.Scopes == 0 {
		return c.encode(ban.When, nil)
	}
	s = s.withSlots(0)
	for i, hole := range instance.Holes {
		s.slots[hole.Slot] = instance.holes[i]
	}
	return c.encode(ban.When, s)
}

func (c *choiceEncoder) applyBan(bound *boundChoice, order *core.Order, ban *core.Ban, namesGoal bool, hasValue aig.Wire) {
	forbidden, certain := aig.False, aig.False
	for i, instance := range c.instances[order] {
		condition := c.encodeBanCondition(bound.scope, ban, instance)
		forbidden = c.Or(forbidden, c.And(instance.isStanding, c.isFalse(condition).Not()))
		certain = c.Or(certain, c.And(instance.isStanding, c.isTrue(condition), hasValue))
		if i == 0 && c.isIncomplete[order] {
			// The instances that are not encoded may forbid it too. They treat choices with one condition alike.
			name := fmt.Sprint("ban ", instance.isStanding, condition.known, condition.truth)
			isForbidden := c.getSharedFlag(name)
			c.approximateWires = append(c.approximateWires, isForbidden)
			forbidden, certain = c.Or(forbidden, isForbidden), c.Or(certain, c.And(isForbidden, c.getSharedFlag("certain "+name)))
		}
	}
	bound.isProjected = c.And(bound.isProjected, forbidden.Not())
	bound.isReleased = c.Or(bound.isReleased, c.And(aig.NewConstant(namesGoal), certain))
}

// encodeGoalChoice encodes the best object of goal, and the option that memory selects for it.
func (c *choiceEncoder) encodeGoalChoice(goal *core.Goal) *goalChoice {
	if c.goals[goal] != nil {
		return c.goals[goal]
	}
	objects := c.getObjects(goal)
	decided := &goalChoice{isProjected: aig.False, hasDraw: aig.False, picked: make([][]aig.Wire, len(objects))}
	freeOptions, becomesBest := c.listFreeOptions(goal), make([]aig.Wire, len(objects))
	var best value
	for row, target := range objects {
		hasOption := aig.False
		decided.picked[row] = make([]aig.Wire, len(goal.Options))
		for i, option := range goal.Options {
			available := c.And(c.bindChoice(option, row).isProjected, freeOptions[i])
			decided.picked[row][i], hasOption = available, c.Or(hasOption, available)
		}
		c.keepHighestRanked(goal, target, decided.picked[row])
		for i := 1; goal.IsRandom && i < len(goal.Options); i++ {
			decided.hasDraw = c.Or(decided.hasDraw, c.And(decided.picked[row][i], c.Or(decided.picked[row][:i]...)))
		}
		c.pickOption(goal, decided.picked[row])
		isBetter := aig.False
		if goal.By != nil && len(objects) > maxRankedObjects {
			rank := c.encode(goal.By, target.scope)
			isBetter = c.getSharedFlag(fmt.Sprint("rank ", goal.Name, goal.ByMax, rank.known, rank.formatKey(), row))
		} else if goal.By != nil {
			rank := c.encode(goal.By, target.scope)
			if goal.ByMax {
				rank.number = rank.negated()
			}
			if row == 0 {
				best = rank
			}
			isBetter = c.And(rank.known, c.Or(best.known.Not(), c.isLess(rank.number, best.number)))
			best = c.selectValue(c.And(hasOption, c.Or(decided.isProjected.Not(), isBetter)), rank, best)
		}
		becomesBest[row] = c.And(hasOption, c.Or(decided.isProjected.Not(), isBetter))
		decided.isProjected = c.Or(decided.isProjected, hasOption)
	}
	isSuperseded := aig.False
	for row := len(objects) - 1; row >= 0; row-- {
		for i, picked := range decided.picked[row] {
			decided.picked[row][i] = c.And(picked, becomesBest[row], isSuperseded.Not())
		}
		isSuperseded = c.Or(isSuperseded, becomesBest[row])
	}
	c.goals[goal] = decided
	return decided
}

// keepHighestRanked narrows the available options of target to those with the highest rank, if goal has ranks.
func (c *choiceEncoder) keepHighestRanked(goal *core.Goal, target object, options []aig.Wire) {
	if goal.Options[0].Rank == nil {
		return
	}
	ranks, available := make([]value, len(options)), slices.Clone(options)
	for i, option := range goal.Options {
		ranks[i] = c.encode(option.Rank, target.scope)
	}
	for i, rank := range ranks {
		for j, other := range ranks {
			isOutranked := c.And(available[j], other.known, c.Or(rank.known.Not(), c.isLess(rank.number, other.number)))
			options[i] = c.And(options[i], isOutranked.Not())
		}
	}
}

// pickOption turns the available options of one object into the one that is picked.
func (c *choiceEncoder) pickOption(goal *core.Goal, options []aig.Wire) {
	preferred, hasPreferred := make([]aig.Wire, len(options)), aig.False
	for i, option := range goal.Options {
		preferred[i] = aig.False
		if (goal.Learn != nil || goal.IsRandom) && i > 0 {
			preferred[i] = c.And(options[i], c.findPreference(option), hasPreferred.Not())
		}
		hasPreferred = c.Or(hasPreferred, preferred[i])
	}
	isTaken := hasPreferred
	for i, available := range options {
		options[i], isTaken = c.Or(preferred[i], c.And(available, isTaken.Not())), c.Or(isTaken, available)
	}
}

// findPreference returns the condition that memory prefers option. At most one option of a goal is preferred.
func (c *choiceEncoder) findPreference(option *core.Option) aig.Wire {
	others := aig.False
	for _, p := range c.preferences {
		if p.option == option {
			return p.isPreferred
		} else if p.option.Goal == option.Goal {
			others = c.Or(others, p.isPreferred)
		}
	}
	c.preferences = append(c.preferences, preference{option, c.And(c.getSharedFlag(getPreferenceName(option)), others.Not())})
	return c.preferences[len(c.preferences)-1].isPreferred
}

func (c *choiceEncoder) isChosen(option *core.Option, row int) aig.Wire {
	return c.And(c.isReached(option.Goal), c.encodeGoalChoice(option.Goal).picked[row][option.Index])
}

func (c *choiceEncoder) isEverChosen(option *core.Option) aig.Wire {
	chosen := aig.False
	for row := range c.getObjects(option.Goal) {
		chosen = c.Or(chosen, c.isChosen(option, row))
	}
	return chosen
}

// encodeViolation returns the condition that option is chosen while claim.When is not known to be false.
func (c *choiceEncoder) encodeViolation(claim *core.Invariant, option *core.Option) aig.Wire {
	isViolated := aig.False
	for row := range c.getObjects(option.Goal) {
		isViolated = c.Or(isViolated, c.And(c.isChosen(option, row), c.isFalse(c.encode(claim.When, c.bindChoice(option, row).scope)).Not()))
	}
	return isViolated
}

// findExample returns a tick on which condition is true, with the orders in a sequence that gives the demand in force.
func (c *choiceEncoder) findExample(condition aig.Wire) *Witness {
	if !c.IsSatisfiable(condition) {
		return nil
	}
	var softConstraints []aig.Wire
	for _, p := range c.preferences {
		softConstraints = append(softConstraints, p.isPreferred.Not())
	}
	softConstraints = append(softConstraints, c.isAnyDemandReplaced.Not())
	c.minimizeSolution(condition, append(softConstraints, c.listSoftConstraints()...))
	w := c.readWitness()
	for _, p := range c.preferences {
		if c.ReadWire(p.isPreferred) && !p.option.Goal.IsRandom {
			w.Preferred = append(w.Preferred, p.option)
		}
	}
	return w
}
