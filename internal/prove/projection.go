package prove

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// removals records how orders can remove each option from the projection.
type removals struct {
	// kinds numbers the orders, and gives one number to those that forbid the same targets outright.
	kinds         map[*core.Order]int
	unconditional map[*core.Option][]int
	// mayBeBanned holds the options with a conditional ban. mayBeCappedOut holds the actions for which a cap can leave no valid
	// argument.
	mayBeBanned    map[*core.Option]bool
	mayBeCappedOut map[*core.Action]bool
}

func newRemovals(program *core.Program) *removals {
	r := &removals{map[*core.Order]int{}, map[*core.Option][]int{}, map[*core.Option]bool{}, map[*core.Action]bool{}}
	kinds, conditional := map[string]int{}, map[string]bool{}
	for _, order := range program.Orders {
		var unconditional []*core.Ban
		key := ""
		for _, ban := range order.ListBans() {
			if targets := strings.Join(ban.Targets, " ") + " "; ban.When.IsTrue() && ban != order.DemandBan {
				unconditional, key = append(unconditional, ban), key+targets
			} else if !conditional[targets] {
				conditional[targets] = true
				for option := range ban.Covered {
					r.mayBeBanned[option] = true
				}
			}
		}
		if kinds[key] == 0 {
			kinds[key] = len(kinds) + 1
			for _, ban := range unconditional {
				for option := range ban.Covered {
					r.unconditional[option] = append(r.unconditional[option], kinds[key])
				}
			}
		}
		r.kinds[order] = kinds[key]
		for _, limit := range order.Caps {
			r.mayBeCappedOut[limit.Action] = r.mayBeCappedOut[limit.Action] || slices.ContainsFunc(listCappedParams(limit), func(p *core.Field) bool { return !p.Type.Holds(0) })
		}
	}
	return r
}

// projection over-approximates the admissible set under any orders. Conditional bans and caps are unconstrained, so an
// unsatisfiable query is also impossible at run time.
type projection struct {
	*rulesEncoder
	*removals
	withdrawn map[int]aig.Wire // for each kind of order
	retained  map[*core.Option]aig.Wire
	goals     map[*core.Goal]aig.Wire
}

func newProjection(r *rulesEncoder, removals *removals) *projection {
	return &projection{r, removals, map[int]aig.Wire{}, map[*core.Option]aig.Wire{}, map[*core.Goal]aig.Wire{}}
}

// isOrderStanding returns the condition that an order of kind stands. It defaults to true, which removes most competitors from a
// solution.
func (p *projection) isOrderStanding(kind int) aig.Wire {
	if _, ok := p.withdrawn[kind]; !ok {
		p.withdrawn[kind] = p.NewInput()
	}
	return p.withdrawn[kind].Not()
}

func (p *projection) isInProjection(option *core.Option, target object) aig.Wire {
	retained, ok := p.retained[option]
	if !ok {
		if option.Goal.OnDemand || p.mayBeBanned[option] || p.mayBeCappedOut[option.Action] {
			retained = p.NewInput()
		}
		for _, kind := range p.unconditional[option] {
			retained = p.And(retained, p.isOrderStanding(kind).Not())
		}
		p.retained[option] = retained
	}
	return p.And(p.isOffered(option, target), retained)
}

// hasGoal returns the condition that goal is in the projection.
func (p *projection) hasGoal(goal *core.Goal) aig.Wire {
	if _, ok := p.goals[goal]; !ok {
		p.goals[goal] = p.anyChoice(goal, p.isInProjection)
	}
	return p.goals[goal]
}

// isFirstOption returns the condition that option is in the projection, and no earlier option displaces it. An earlier option does
// not count if the goal learns or has ranks, or if it is on a side lane and has other effects.
func (p *projection) isFirstOption(option *core.Option, target object) aig.Wire {
	first := p.isInProjection(option, target)
	for _, earlier := range option.Goal.Options[:option.Index] {
		if option.Goal.Learn == nil && option.Rank == nil && (option.Goal.Lane == 0 || slices.Equal(earlier.Action.Effects, option.Action.Effects)) {
			first = p.And(first, p.isInProjection(earlier, target).Not())
		}
	}
	return first
}

// isDemandMet returns the condition that order stands, and that its goal is in the projection.
func (p *projection) isDemandMet(order *core.Order) aig.Wire {
	return p.And(p.hasGoal(order.Demands), p.isOrderStanding(p.kinds[order]))
}

// canRankFirst reports whether goal can be in the projection with none of competitors. It adds a competitor to the query only when
// a solution contains it, and returns those that it added.
func (p *projection) canRankFirst(goal *core.Goal, competitors []*core.Goal) (isFirst bool, encountered []*core.Goal) {
	wires := []aig.Wire{p.hasGoal(goal)}
	for p.ResetSolver(); p.IsSatisfiable(wires...); {
		before := len(encountered)
		for i := 0; i < len(competitors) && len(encountered) <= 2*before; i++ {
			if p.ReadWire(p.hasGoal(competitors[i])) {
				encountered, wires = append(encountered, competitors[i]), append(wires, p.hasGoal(competitors[i]).Not())
			}
		}
		if len(encountered) == before {
			return true, encountered
		}
	}
	return false, encountered
}
