package runtime

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
)

// referenceProjection applies standing orders to the reference evaluator's admissible set, as docs/language.md states it.
// It shares no code with the package orders.
type referenceProjection struct {
	evaluator *core.Evaluator
	program   *core.Program
	standing  []orders.Standing
}

// fillHoles writes the holes of a standing order into the evaluator's slots, and returns its declaration.
func (r referenceProjection) fillHoles(s orders.Standing) *core.Order {
	for _, order := range r.program.Orders {
		text := order.Phrases[0].Text
		for i := 0; i < len(order.Holes) && len(order.Holes) == len(s.Holes()); i++ {
			v := facts.FromText(&order.Holes[i].Field, s.Holes()[i].Value)
			r.evaluator.Slots[order.Holes[i].Slot] = v
			if core.Known(v) {
				text = order.Holes[i].Fill(text, v)
			}
		}
		if text == s.Text {
			return order
		}
	}
	panic("no order has the text " + s.Text)
}

// applyOrders returns offer with capped arguments, whether the orders allow it, and whether an order forbids its goal by name.
func (r referenceProjection) applyOrders(offer goals.Offer) (capped goals.Offer, isAllowed, isReleased bool) {
	offer.Args, isAllowed = slices.Clone(offer.Args), true
	for _, s := range r.standing {
		for _, c := range r.fillHoles(s).Caps {
			if i := slices.Index(offer.Option.Action.Params, c.Param); i >= 0 {
				limit := r.evaluator.Value(c.At) / 1_000_000
				offer.Args[i] = min(max(offer.Args[i], -limit), limit)
				isAllowed = isAllowed && c.Param.Type.Holds(offer.Args[i])
			}
		}
	}
	offer.Enter(r.evaluator.Slots)
	for _, s := range r.standing {
		for _, ban := range r.fillHoles(s).Forbids {
			if slices.ContainsFunc(ban.Targets, offer.Option.Matches) {
				isAllowed = isAllowed && r.evaluator.Value(ban.When) == 0
				isReleased = isReleased || slices.Contains(ban.Targets, offer.Option.Goal.Name) && r.evaluator.Value(ban.When) == 1
			}
		}
	}
	return offer, isAllowed, isReleased
}

// projectOffers returns the remaining offers of each goal. chosen holds the option of each lane.
func (r referenceProjection) projectOffers(verdicts []goals.Verdict, chosen []*core.Option) [][]goals.Offer {
	remaining, blocker := make([][]goals.Offer, len(verdicts)), len(verdicts)
	for i, goal := range r.program.Goals {
		isReleased := true
		for _, offer := range verdicts[i].Offers {
			capped, isAllowed, released := r.applyOrders(offer)
			hasConflict := slices.ContainsFunc(chosen[:goal.Lane], func(o *core.Option) bool { return o != nil && o.Action.SharesEffectWith(offer.Option.Action) })
			if isAllowed && !hasConflict {
				remaining[i] = append(remaining[i], capped)
			}
			isReleased = isReleased && released
		}
		if goal.Vital && remaining[i] == nil && !isReleased {
			blocker = min(blocker, i)
		}
	}
	var demand *core.Goal
	for _, s := range r.standing {
		if goal := r.program.Goal(s.Demands()); goal != nil && remaining[goal.Index] != nil {
			demand = goal
		}
	}
	for i, goal := range r.program.Goals {
		if goal.Lane == 0 && (i > blocker || demand != nil && goal != demand && !goal.Vital) {
			remaining[i] = nil
		}
	}
	return remaining
}

func TestCompiledRulesAgreeWithTheReferenceEvaluator(t *testing.T) {
	fateCounts, blockedTicks := map[Fate]int{}, 0
	forEachPolicy(t, func(t *testing.T, rng *rand.Rand, policy *Policy) {
		agent, history := policy.NewAgent(), map[*core.History]int64{}
		for tick := 0; tick < 60 && !t.Failed(); tick++ {
			setRandomInput(rng, agent)
			d := Must(agent.Tick())
			checkHistory(t, d, history)
			checkDecision(t, d, fateCounts)
			if main := d.projection().FindMain(); main.Goal != nil && main.Options == 0 {
				blockedTicks++
			}
		}
	})
	for _, fate := range []Fate{Chosen, Outranked, Dropped, Forbidden, Inadmissible} {
		if fateCounts[fate] < 100 {
			t.Errorf("only %d goals were %s, so the test is too weak", fateCounts[fate], fate)
		}
	}
	if blockedTicks < 50 {
		t.Errorf("a removed vital goal blocked on only %d ticks, so the test is too weak", blockedTicks)
	}
}

func checkDecision(t *testing.T, d Decision, fateCounts map[Fate]int) {
	program, evaluator, explanation := d.Policy().program, d.Evaluator(), d.Explain()
	var chosen []*core.Option
	for _, l := range d.agent.lanes {
		chosen = append(chosen, l.Option)
	}
	verdicts := goals.Evaluate(program, evaluator, 0)
	projected := referenceProjection{evaluator, program, d.agent.Standing()}.projectOffers(verdicts, chosen)
	isFirstMain := true
	for i, goal := range program.Goals {
		account := explanation.Goals[i]
		fateCounts[account.Fate]++
		var expected []Choice
		for _, offer := range projected[i] {
			expected = append(expected, describeChoice(evaluator, offer))
		}
		switch {
		case d.Admitted().Has(i) != (verdicts[i].Offers != nil):
			t.Errorf("tick %d: the evaluators disagree on whether %s is admissible: %+v", d.Tick(), goal.Name, account)
		case !reflect.DeepEqual(account.Projection, expected):
			t.Errorf("tick %d: the projection of %s is %v, expected %v", d.Tick(), goal.Name, account.Projection, expected)
		case account.Fate != Chosen && account.Fate != Outranked && len(account.Refusals) == 0:
			t.Errorf("tick %d: %s is %s with no refusal", d.Tick(), goal.Name, account.Fate)
		case account.Fate == Chosen && (expected == nil || goal.Lane == 0 && !isFirstMain):
			t.Errorf("tick %d: %s was chosen, and is not first in the projection", d.Tick(), goal.Name)
		case account.Fate == Chosen:
			checkChoice(t, d, evaluator, verdicts, projected[i])
		case expected != nil && (goal.Lane != 0 || isFirstMain) && d.listViolations() == nil:
			t.Errorf("tick %d: %s is first in its lane, and was not chosen", d.Tick(), goal.Name)
		}
		isFirstMain = isFirstMain && (goal.Lane != 0 || expected == nil)
	}
	if d.Goal() != "" && explanation.Goal(d.Goal()).Fate != Chosen {
		t.Errorf("tick %d: %s was chosen, and is %s", d.Tick(), d.Goal(), explanation.Goal(d.Goal()).Fate)
	}
}

func checkHistory(t *testing.T, d Decision, model map[*core.History]int64) {
	evaluator := d.Evaluator()
	for _, h := range d.agent.policy.program.Histories {
		expected, ok := model[h]
		if !ok {
			expected = h.Initial
		}
		switch isTrue := evaluator.Value(h.When) == 1; {
		case h.Value != nil && isTrue:
			expected = evaluator.Value(h.Value)
		case h.Value != nil:
		case isTrue:
			expected = 0
		default:
			expected = min(expected+1, core.MaxTicks)
		}
		model[h] = expected
		if h.Type.Format(evaluator.Slots[h.Slot]) != h.Type.Format(expected) {
			t.Errorf("tick %d: %s is %d, expected %d", d.Tick(), h.Name, evaluator.Slots[h.Slot], expected)
		}
	}
}

// checkChoice checks a lane against projected, the remaining offers of its goal.
func checkChoice(t *testing.T, d Decision, evaluator *core.Evaluator, verdicts []goals.Verdict, projected []goals.Offer) {
	best := slices.MinFunc(projected, func(a, b goals.Offer) int { return int(core.Truth(a.Rank > b.Rank) - core.Truth(a.Rank < b.Rank)) })
	goal := best.Option.Goal
	l := &d.agent.lanes[goal.Lane]
	var available uint64
	for _, offer := range projected {
		if offer.Row == best.Row {
			available |= 1 << offer.Option.Index
		}
	}
	index := slices.IndexFunc(projected, func(offer goals.Offer) bool { return offer.Choice == l.Choice })
	if index < 0 || l.Row != best.Row || l.available != available || goal.Learn == nil && l.Option != best.Option ||
		!slices.Equal(d.agent.getArguments(l), projected[index].Args) {
		t.Errorf("tick %d: %v is not the best choice of %s", d.Tick(), d.agent.getCommand(goal.Lane), goal.Name)
		return
	}
	projected[index].Enter(evaluator.Slots)
	for _, invariant := range d.Policy().program.Invariants {
		isViolated := invariant.Goal == nil && invariant.Covers(l.Option) && evaluator.Value(invariant.When) != 0 ||
			invariant.Goal != nil && goal.Lane == 0 && evaluator.Value(invariant.When) == 1 && verdicts[invariant.Goal.Index].Offers == nil
		if isViolated {
			t.Errorf("tick %d: %s violates the invariant %s", d.Tick(), l.Option.Path(), invariant.Name)
		}
	}
}
