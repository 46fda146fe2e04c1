package runtime

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

// Explanation is a decision, stage by stage. It shares nothing with the agent, so it may be retained.
type Explanation struct {
	Tick  int64         `json:"tick"`
	Facts []facts.State `json:"facts"`
	// State and Params hold the declared ones, in the order in which they are updated.
	State    []refusals.Reading `json:"state,omitempty"`
	Params   []refusals.Reading `json:"params,omitempty"`
	Goals    []GoalAccount      `json:"goals"`
	Standing []StandingOrder    `json:"standing"`
	Orders   []orders.Answer    `json:"orders"` // those that arrived for this tick
	// Actions holds the main action, then those alongside it.
	Actions  []Choice           `json:"actions"`
	Refusals []refusals.Refusal `json:"refusals"` // as Decision.Refusals
}

// Fate is the result of a tick for one goal.
type Fate string

// The fates, from best to worst.
const (
	Chosen       Fate = "chosen"
	Outranked    Fate = "outranked"    // in the projection, with lower priority than the chosen goal
	Dropped      Fate = "dropped"      // first in the projection, but an invariant failed
	Forbidden    Fate = "forbidden"    // admissible, but not in the projection
	Inadmissible Fate = "inadmissible" // the rules do not admit it
)

// GoalAccount explains the result of each stage for one goal.
type GoalAccount struct {
	Name      string `json:"name"`
	Vital     bool   `json:"vital,omitempty"`
	Alongside bool   `json:"alongside,omitempty"`
	Fate      Fate   `json:"fate"`
	// Progress is the state of a sequence, a rotation or a timer. IsCommitted is true while the goal is chosen within its commit.
	Progress    *goals.Progress `json:"progress,omitempty"`
	IsCommitted bool            `json:"committed,omitempty"`
	// Guard is the goal's condition. Values holds its inputs, for the chosen or best object if the goal has one.
	Guard      string             `json:"guard,omitempty"`
	Values     []refusals.Reading `json:"values,omitempty"`
	Admissible []Choice           `json:"admissible,omitempty"`
	Projection []Choice           `json:"projection,omitempty"`
	Memory     *memory.Advice     `json:"memory,omitempty"`
	// Refusals holds every refusal that removed the goal or any of its objects and options, in stage order.
	Refusals []refusals.Refusal `json:"refusals,omitempty"`
	// NearestMiss is set if the goal is inadmissible.
	NearestMiss *goals.NearestMiss `json:"nearest_miss,omitempty"`
}

// Choice is a goal, an option and an object, with the action that they lead to.
type Choice struct {
	Goal   string             `json:"goal,omitempty"` // empty for the fallback
	Option string             `json:"option,omitempty"`
	Object string             `json:"object,omitempty"`
	Action string             `json:"action"`
	Args   []refusals.Reading `json:"args,omitempty"`
}

func (c Choice) String() string {
	text := "the fallback"
	if c.Goal != "" {
		text = c.Goal + "." + c.Option
	}
	if c.Object != "" {
		text += " for " + c.Object
	}
	return text + " → " + c.Call()
}

// Call returns the action with its arguments in policy syntax: drive(speed: 2.0, to: dock).
func (c Choice) Call() string {
	if len(c.Args) == 0 {
		return c.Action
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.Name + ": " + arg.Value
	}
	return c.Action + "(" + strings.Join(args, ", ") + ")"
}

// StandingOrder is an order that is active on a tick.
type StandingOrder struct {
	Text   string `json:"text"`
	Issuer string `json:"issuer,omitempty"`
	Unmet  bool   `json:"unmet,omitempty"`
	// TicksLeft is the number of ticks, this one included, for which a timed order stands.
	TicksLeft int64 `json:"ticks_left,omitempty"`
}

// Explain re-evaluates the decision with the reference evaluator, and records every reason. It adds no cost to other ticks.
func (d Decision) Explain() *Explanation {
	a, evaluator, projection := d.agent, d.Evaluator(), d.projection()
	e := &Explanation{Tick: d.Tick(), Facts: a.readings.Explain(), Orders: slices.Clone(d.Orders()), Refusals: d.Refusals()}
	for _, s := range d.Standing() {
		e.Standing = append(e.Standing, StandingOrder{s.Text, s.Issuer, s.Demands() != "" && projection.IsDemandUnmet(), s.TicksLeft})
	}
	for _, h := range a.policy.program.Histories {
		reading := refusals.Reading{Name: h.Name, Value: h.Type.Format(evaluator.Slots[h.Slot])}
		switch h.Kind {
		case core.State:
			e.State = append(e.State, reading)
		case core.Param:
			e.Params = append(e.Params, reading)
		default:
		}
	}
	for i := range a.lanes {
		if l := &a.lanes[i]; l.Option != nil {
			e.Actions = append(e.Actions, describeChoice(evaluator, goals.Offer{Choice: l.Choice, Args: a.getArguments(l)}))
		}
	}
	verdicts := goals.Evaluate(a.policy.program, evaluator, goals.NoLimit)
	for i := range verdicts {
		if a.isAbstention {
			verdicts[i] = goals.Verdict{Refusals: d.listAbstentions()}
		} else if a.lanes[0].Option == nil {
			verdicts[i].Offers = nil // no tick has run under this policy
		}
	}
	var firstGoal *core.Goal
	if a.lanes[0].Option != nil {
		firstGoal = projection.FindMain().Goal
	}
	for i, projected := range projection.Explain(evaluator, verdicts, a.getChosen) {
		goal := a.policy.program.Goals[i]
		account := d.explainGoal(evaluator, goal, verdicts[i], projected)
		if account.Fate == Outranked && (goal.Lane != 0 || goal == firstGoal) {
			account.Fate, account.Refusals = Dropped, append(account.Refusals, d.listViolations()...)
		}
		e.Goals = append(e.Goals, account)
	}
	return e
}

// Goal returns the account of the goal with the given name, or nil.
func (e *Explanation) Goal(name string) *GoalAccount {
	return e.findGoal(func(g GoalAccount) bool { return g.Name == name })
}

// First returns the main goal of the projection that outranks the others, or nil.
func (e *Explanation) First() *GoalAccount {
	return e.findGoal(func(g GoalAccount) bool { return !g.Alongside && (g.Fate == Chosen || g.Fate == Dropped) })
}

func (e *Explanation) findGoal(matches func(GoalAccount) bool) *GoalAccount {
	if i := slices.IndexFunc(e.Goals, matches); i >= 0 {
		return &e.Goals[i]
	}
	return nil
}

func (d Decision) explainGoal(evaluator *core.Evaluator, goal *core.Goal, verdict goals.Verdict, projected orders.GoalProjection) GoalAccount {
	program := d.agent.policy.program
	account := GoalAccount{
		Name: goal.Name, Vital: goal.Vital, Alongside: goal.Lane != 0, Fate: Inadmissible, Guard: program.Quote(goal.Guard.Span),
		Refusals: slices.Concat(verdict.Refusals, projected.Refusals),
	}
	for _, offer := range verdict.Offers {
		account.Fate, account.Admissible = Forbidden, append(account.Admissible, describeChoice(evaluator, offer))
	}
	for _, offer := range projected.Offers {
		account.Fate, account.Projection = Outranked, append(account.Projection, describeChoice(evaluator, offer))
	}
	if account.Fate == Inadmissible {
		account.NearestMiss = goals.FindNearestMiss(program, evaluator, goal, verdict.Refusals)
	}
	if account.Projection == nil {
		account.Progress = goals.DescribeProgress(evaluator, goal, nil)
		return account
	}
	if goal.Loop != nil {
		goal.Loop.Focus(evaluator.Slots, projected.Best.Row)
	}
	account.Memory = d.agent.memory.Advise(evaluator, goal, projected.Best.Options)
	if account.Memory != nil {
		account.Refusals = append(account.Refusals, account.Memory.Struck...)
	}
	account.Values = evaluator.Readings(&program.Source, goal.Guard)
	chosen := d.agent.lanes[goal.Lane].Option
	if chosen != nil && chosen.Goal == goal {
		account.Fate, account.IsCommitted = Chosen, goal.Committed != nil && evaluator.Value(goal.Committed) == 1
	} else {
		chosen = nil
	}
	account.Progress = goals.DescribeProgress(evaluator, goal, chosen)
	return account
}

func describeChoice(evaluator *core.Evaluator, offer goals.Offer) Choice {
	option := offer.Option
	c := Choice{Action: option.Action.Name, Args: facts.Describe(option.Action.Params, offer.Args)}
	if goal := option.Goal; goal != nil {
		c.Goal, c.Option = goal.Name, option.Name
		if goal.Loop != nil {
			c.Object = goals.ObjectName(goal.Loop.List, evaluator.Slots, offer.Row)
		}
	}
	return c
}
