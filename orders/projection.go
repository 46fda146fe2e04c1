package orders

import (
	"math/bits"
	"slices"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Projection is what an objective leaves of an admissible set. It is evaluated only as far as it is read.
type Projection struct {
	Admissible goals.Admissible
	objective  *Objective
}

// Project narrows an admissible set.
func (o *Objective) Project(admissible goals.Admissible) Projection { return Projection{admissible, o} }

// FindMain returns the first main goal of the projection. If it has none, the candidate is empty, and its
// goal is nil unless it is a vital goal that an order has removed, and that blocks those below it.
func (p Projection) FindMain() goals.Candidate {
	o := p.objective
	candidateGoals, committed := o.candidateGoals, goals.Candidate{}
	if o.hasPrecedence {
		candidateGoals, committed = p.findPrecedence()
	}
	for i, word := range candidateGoals {
		for remaining := uint64(word) & p.Admissible.Word(i); remaining != 0; remaining &= remaining - 1 {
			masks := &o.masks[i*64+bits.TrailingZeros64(remaining)]
			if committed.Goal != nil && masks.goal.Index >= committed.Goal.Index {
				return committed
			}
			if masks.alwaysLeft != 0 {
				return goals.Candidate{Goal: masks.goal, Options: masks.alwaysLeft}
			}
			if candidate := p.narrow(masks.goal, goals.AllOptions(masks.goal)); candidate.Options != 0 || p.blocks(masks.goal) {
				return candidate
			}
		}
	}
	return committed
}

// findPrecedence returns the goals that can be chosen under a demand or a commit, and the committed goal if it is in the projection.
func (p Projection) findPrecedence() (goals.Set, goals.Candidate) {
	o := p.objective
	if o.demand != nil && !p.IsDemandUnmet() {
		return o.goalsUnderDemand, goals.Candidate{}
	}
	if goal := p.Admissible.FindCommitted(); goal != nil && p.Admissible.Has(goal) {
		if committed := p.narrow(goal, goals.AllOptions(goal)); committed.Options != 0 {
			return o.goalsUnderDemand, committed
		}
	}
	return o.candidateGoals, goals.Candidate{}
}

// FindAlongside returns what is left of a goal, among its options that share no effect with an earlier lane's.
// getChosen returns the option of a lane, or nil.
func (p Projection) FindAlongside(goal *core.Goal, getChosen func(lane int) *core.Option) goals.Candidate {
	var allowed uint64
	if isWithoutMainGoal(goal, getChosen) {
		return goals.Candidate{Goal: goal}
	}
	for i := 0; p.Admissible.Has(goal) && i < len(goal.Options); i++ {
		if findConflict(goal.Options[i], getChosen) == nil {
			allowed |= 1 << i
		}
	}
	return p.narrow(goal, allowed)
}

// isWithoutMainGoal reports whether goal has "with", and the main choice is none of those goals.
func isWithoutMainGoal(goal *core.Goal, getChosen func(lane int) *core.Option) bool {
	return goal.With != nil && (getChosen(0) == nil || !slices.Contains(goal.With, getChosen(0).Goal))
}

// findConflict returns the option of an earlier lane that shares an effect with option, or nil.
func findConflict(option *core.Option, getChosen func(lane int) *core.Option) *core.Option {
	for lane := range option.Goal.Lane {
		if chosen := getChosen(lane); chosen != nil && chosen.Action.SharesEffectWith(option.Action) {
			return chosen
		}
	}
	return nil
}

// IsDemandUnmet reports whether a goal is demanded, and the forbids and the caps leave it no admissible choice.
func (p Projection) IsDemandUnmet() bool {
	demand := p.objective.demand
	return demand != nil && (!p.Admissible.Has(demand) || p.narrow(demand, goals.AllOptions(demand)).Options == 0)
}

// narrow applies the forbids and the caps to the options in allowed of an admissible goal.
func (p Projection) narrow(goal *core.Goal, allowed uint64) goals.Candidate {
	o := p.objective
	masks := &o.masks[goal.Index]
	allowed &^= masks.forbidden
	for i := 0; allowed&masks.byReport != 0 && i < len(o.bans); i++ {
		if ban := &o.bans[i]; ban.When.Scopes == 0 && allowed&ban.Options[goal.Index] != 0 && ban.applies(p.Admissible.Frame) {
			allowed &^= ban.Options[goal.Index]
		}
	}
	if allowed == 0 {
		return goals.Candidate{Goal: goal}
	}
	return p.Admissible.FindBest(goal, allowed, masks.byChoice, choiceFilter{o})
}

// applies reports whether the ban's condition is not known to be false, for the choice that is bound.
func (b *activeBan) applies(frame compiled.Frame) bool {
	if b.condition == nil {
		return true
	}
	b.instance.setHoles(frame)
	return !b.condition.isFalse.IsTrue(frame)
}

func (i *instance) setHoles(frame compiled.Frame) {
	for index, hole := range i.order.Holes {
		frame.Set(hole.Slot, i.values[index])
	}
}

// Bind puts a choice in focus, and returns its capped arguments. They are valid until the next Bind.
func (p Projection) Bind(choice goals.Choice) []int64 {
	args := p.Admissible.Bind(choice)
	p.objective.applyCaps(p.Admissible.Frame, args, choice.Option)
	return args
}

// choiceFilter applies the caps, and the bans that read a choice.
type choiceFilter struct{ *Objective }

func (f choiceFilter) KeepOptions(admissible goals.Admissible, goal *core.Goal, row int, options uint64) uint64 {
	for remaining := options; remaining != 0; remaining &= remaining - 1 {
		option := goal.Options[bits.TrailingZeros64(remaining)]
		if f.applyCaps(admissible.Frame, admissible.Bind(goals.Choice{Option: option, Row: row}), option) != nil || f.findChoiceBan(admissible.Frame, option) != nil {
			options &^= 1 << option.Index
		}
	}
	return options
}

// findChoiceBan returns a ban that reads the bound choice of option, and forbids it. It returns nil if there is none.
func (o *Objective) findChoiceBan(frame compiled.Frame, option *core.Option) *activeBan {
	for i := range o.bans {
		if ban := &o.bans[i]; ban.When.Scopes != 0 && ban.Covers(option) && ban.applies(frame) {
			return ban
		}
	}
	return nil
}

// blocks reports whether an admissible goal that the orders have removed keeps the goals below it from being chosen.
func (p Projection) blocks(goal *core.Goal) bool {
	return goal.BlocksWhenRemoved && p.findUnreleased(goal).Options != 0
}

// findUnreleased returns the best choices of a vital goal that no order forbids by the goal's name.
func (p Projection) findUnreleased(goal *core.Goal) goals.Candidate {
	return p.Admissible.FindBest(goal, goals.AllOptions(goal), goals.AllOptions(goal), releaseFilter{p.objective})
}

// releaseFilter removes the choices that a ban forbids by the goal's name, under a condition that is known to be true.
type releaseFilter struct{ *Objective }

func (f releaseFilter) KeepOptions(admissible goals.Admissible, goal *core.Goal, row int, options uint64) uint64 {
	for i := range f.bans {
		ban := &f.bans[i]
		if !ban.Names(goal) {
			continue
		}
		if ban.condition == nil {
			return 0
		}
		ban.instance.setHoles(admissible.Frame)
		for remaining := options; remaining != 0; remaining &= remaining - 1 {
			option := goal.Options[bits.TrailingZeros64(remaining)]
			// A cap that leaves an argument out of range leaves a condition on the choice with no value.
			isInRange := f.applyCaps(admissible.Frame, admissible.Bind(goals.Choice{Option: option, Row: row}), option) == nil
			if (isInRange || ban.When.Scopes == 0) && ban.condition.isTrue.IsTrue(admissible.Frame) {
				options &^= 1 << option.Index
			}
		}
	}
	return options
}
