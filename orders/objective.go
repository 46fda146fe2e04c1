package orders

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Objective holds the bans, caps and demand of the standing orders. It is immutable,
// so any goroutine may read it: applying an order returns a new Objective.
type Objective struct {
	book     *Book
	standing standingOrders
	masks    []optionMasks // for each goal
	bans     []activeBan
	caps     []activeCap
	literals []int64 // the program's literal arguments, with the caps applied

	// demand is the goal of the newest demand, or nil, and demander the order that makes it.
	demand         *core.Goal
	demandingOrder Standing
	hasEndings     bool       // an order can lapse, or the policy can end an activation
	hasPrecedence  bool       // there is a demand, or a goal with a commit
	lifetimes      *lifetimes // nil if no order can lapse
	// candidateGoals holds the main goals that the projection must evaluate, and goalsUnderDemand the subset that remains when the demand is met.
	candidateGoals, goalsUnderDemand goals.Set
}

// optionMasks classifies the options of one goal by how the orders restrict them.
type optionMasks struct {
	goal      *core.Goal
	forbidden uint64 // the unconditionally forbidden options
	// byReport holds the options whose restriction reads only the report, and byChoice those where it also reads the object or the arguments.
	byReport, byChoice uint64
	// alwaysLeft holds the options that remain whenever the goal is admissible, or zero if that depends on other conditions.
	alwaysLeft uint64
}

type activeBan struct {
	*core.Ban
	condition *banCondition // nil for an unconditional ban
	instance  *instance
	order     *Standing
}

// findObjective returns the cached objective for standing, so that agents with the same orders share its memory.
func (b *Book) findObjective(standing standingOrders) *Objective {
	if standing.Len() > maxCachedOrders {
		return b.newObjective(standing)
	}
	var key strings.Builder
	for _, s := range standing.all() {
		fmt.Fprintf(&key, "%q %q %t %v\n", s.Issuer, s.normalizedText, s.isDemandReplaced, s.lifetime)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	o := b.objectives[key.String()]
	if o == nil {
		if len(b.objectives) == maxCachedObjectives {
			clear(b.objectives)
			clear(b.transitions)
		}
		o = b.newObjective(standing)
		b.objectives[key.String()] = o
	}
	return o
}

func (b *Book) newObjective(standing standingOrders) *Objective {
	goalCount := len(b.program.Goals)
	o := &Objective{book: b, standing: standing, masks: make([]optionMasks, goalCount), candidateGoals: goals.NewSet(goalCount), goalsUnderDemand: goals.NewSet(goalCount)}
	for _, s := range standing.all() {
		o.addClauses(&s)
	}
	slices.SortStableFunc(o.caps, compareCaps)
	o.addDemandBan()
	o.literals = b.program.Literals
	if o.caps != nil {
		o.literals = slices.Clone(o.literals)
	}
	for i, goal := range b.program.Goals {
		o.masks[i] = o.classifyOptions(goal)
		o.hasPrecedence = o.hasPrecedence || o.demand != nil || goal.Committed != nil
		o.hasEndings = o.hasEndings || goal.Ends != nil
		if goal.Lane != 0 || o.masks[i].forbidden == goals.AllOptions(goal) && !goal.BlocksWhenRemoved {
			continue
		}
		o.candidateGoals.Add(i)
		if goal.Vital || goal == o.demand || o.demand != nil && slices.Contains(o.demandingOrder.findDemander().order.Except, goal) {
			o.goalsUnderDemand.Add(i)
		}
	}
	return o
}

func (o *Objective) addClauses(s *Standing) {
	if goal := s.findDemand(); goal != nil {
		o.demand, o.demandingOrder = goal, *s
	}
	o.addLifetime(s)
	for i := range s.instances {
		orderInstance := &s.instances[i]
		for _, ban := range orderInstance.order.Forbids {
			o.bans = append(o.bans, activeBan{ban, o.book.conditions[ban], orderInstance, s})
		}
		for j, limit := range orderInstance.order.Caps {
			o.caps = append(o.caps, activeCap{limit, orderInstance.caps[j], o.book.capExemptions[limit], orderInstance, s})
		}
	}
}

// addDemandBan removes the objects that the demand in force does not name. It is the last of the bans.
func (o *Objective) addDemandBan() {
	if demander := o.demandingOrder.findDemander(); demander != nil && demander.order.DemandBan != nil {
		ban := demander.order.DemandBan
		o.bans = append(o.bans, activeBan{ban, o.book.conditions[ban], demander, &o.demandingOrder})
	}
}

// isAwaitingDemand reports whether goal is "on demand", and not demanded.
func (o *Objective) isAwaitingDemand(goal *core.Goal) bool { return goal.OnDemand && goal != o.demand }

func (o *Objective) classifyOptions(goal *core.Goal) optionMasks {
	m := optionMasks{goal: goal}
	if o.isAwaitingDemand(goal) {
		m.forbidden = goals.AllOptions(goal)
	}
	for _, ban := range o.bans {
		switch covered := ban.Options[goal.Index]; {
		case ban.condition == nil:
			m.forbidden |= covered
		case ban.When.Scopes == 0:
			m.byReport |= covered
		default:
			m.byChoice |= covered
		}
	}
	for _, option := range goal.Options {
		switch {
		case option.Literals < 0 && slices.ContainsFunc(o.caps, func(c activeCap) bool { return c.Action == option.Action }):
			m.byChoice |= 1 << option.Index
		case option.Literals >= 0 && o.applyCaps(compiled.Frame{}, option.LiteralArgs(o.literals), option) != nil:
			m.forbidden |= 1 << option.Index
		}
	}
	if m.byReport|m.byChoice == 0 && o.book.rules.IsUnconditional(goal) {
		m.alwaysLeft = goals.AllOptions(goal) &^ m.forbidden
	}
	return m
}

// Standing lists the active orders, oldest first, with the ticks that they have left from tick on.
func (o *Objective) Standing(tick int64) []Standing {
	var all []Standing
	for _, s := range o.standing.all() {
		// An issuer has at most one demand, so this hides all but the newest.
		s.isDemandReplaced = s.isDemandReplaced || s.Issuer != o.demandingOrder.Issuer
		s.TicksLeft = s.countTicksLeft(tick)
		all = append(all, s)
	}
	return all
}

// Len is the number of standing orders.
func (o *Objective) Len() int { return o.standing.Len() }

// LiteralArgs returns the capped arguments of an option that has only literals. They must not be changed.
func (o *Objective) LiteralArgs(option *core.Option) []int64 { return option.LiteralArgs(o.literals) }
