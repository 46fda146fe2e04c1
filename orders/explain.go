package orders

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// GoalProjection holds one goal's choices in the projection, and the refusals of the removed ones.
type GoalProjection struct {
	Offers   []goals.Offer // with capped arguments
	Best     goals.Candidate
	Refusals []refusals.Refusal
}

// explainer builds the refusals of the choices that a projection removed. It uses the reference evaluator only to report values.
type explainer struct {
	Projection
	program   *core.Program
	evaluator *core.Evaluator
	// reportBans caches, for each option, the first active ban that does not depend on the object or the arguments.
	reportBans map[*core.Option]*activeBan
}

func (p Projection) newExplainer(evaluator *core.Evaluator) *explainer {
	return &explainer{p, p.objective.book.program, evaluator, map[*core.Option]*activeBan{}}
}

// Explain evaluates the whole projection. verdicts holds each goal's admissible choices, and getChosen is as in FindAlongside.
func (p Projection) Explain(evaluator *core.Evaluator, verdicts []goals.Verdict, getChosen func(lane int) *core.Option) []GoalProjection {
	e, projections := p.newExplainer(evaluator), make([]GoalProjection, len(verdicts))
	hasMetDemand := p.objective.demand != nil && !p.IsDemandUnmet()
	var blocker *core.Goal
	for i, goal := range e.program.Goals {
		if verdicts[i].Offers == nil {
			continue
		}
		result := e.explainGoal(goal, verdicts[i].Offers, getChosen)
		switch {
		case goal.Lane != 0:
		case result.Offers == nil && blocker == nil && p.blocks(goal):
			blocker = goal
		case result.Offers != nil && blocker != nil:
			detail := "the vital goal " + blocker.Name + " is admissible, and an order has removed it"
			result = GoalProjection{Refusals: append(result.Refusals, e.newForbiddenRefusal(goal.Name, blocker.Span, detail))}
		case result.Offers != nil && hasMetDemand && !p.objective.goalsUnderDemand.Has(i):
			demandingOrder := p.objective.demandingOrder
			detail := demandingOrder.describe() + " demands " + demandingOrder.Demands()
			result = GoalProjection{Refusals: append(result.Refusals, e.newForbiddenRefusal(goal.Name, demandingOrder.instances[0].order.Span, detail))}
		}
		projections[i] = result
	}
	return projections
}

func (e *explainer) explainGoal(goal *core.Goal, offers []goals.Offer, getChosen func(lane int) *core.Option) (result GoalProjection) {
	switch {
	case e.objective.isAwaitingDemand(goal):
		return GoalProjection{Refusals: []refusals.Refusal{e.newForbiddenRefusal(goal.Name, goal.Span, goal.Name+" is on demand, and no order demands it")}}
	case isWithoutMainGoal(goal, getChosen):
		detail := goal.Name + " runs only with " + strings.Join(core.Names(goal.With), " or ") + ", which is not the main choice"
		return GoalProjection{Refusals: []refusals.Refusal{e.newForbiddenRefusal(goal.Name, goal.Span, detail)}}
	}
	seen := map[[2]string]bool{}
	for _, offer := range offers {
		args, refusal := e.explainChoice(offer.Choice)
		if conflict := findConflict(offer.Option, getChosen); refusal == nil && conflict != nil {
			detail := fmt.Sprintf("%s shares an effect with %s, which is already chosen", offer.Option.Action.Name, conflict.Path())
			refusal = new(e.newForbiddenRefusal(offer.Option.Path(), offer.Option.Span, detail))
		}
		if refusal == nil {
			offer.Args = args
			result.Offers = append(result.Offers, offer)
		} else if key := [2]string{refusal.Subject, refusal.Cited()}; !seen[key] {
			seen[key], result.Refusals = true, append(result.Refusals, *refusal)
		}
	}
	result.Best = e.FindAlongside(goal, getChosen)
	return result
}

func (e *explainer) newForbiddenRefusal(subject string, rule core.Span, detail string) refusals.Refusal {
	return refusals.Refusal{Stage: refusals.Projection, Reason: refusals.Forbidden, Subject: subject, Detail: detail, Rule: refusals.At(e.program, rule)}
}

// explainChoice returns the capped arguments of an admissible choice, or the refusal of the order that removes it.
func (e *explainer) explainChoice(choice goals.Choice) ([]int64, *refusals.Refusal) {
	option, args := choice.Option, e.Admissible.Bind(choice)
	if c := e.objective.applyCaps(e.Admissible.Frame, args, option); c != nil {
		t := c.Param.Type
		detail := fmt.Sprintf("%s caps %s at %s, and its range is %s", c.order.describe(), c.Param.Name, t.Format(c.limit), t.Range())
		if c.Norm != nil {
			detail = fmt.Sprintf("%s caps %s at %s, which leaves an argument out of its range", c.order.describe(), c.Param.Name, t.FormatShortest(c.limit))
		}
		return nil, new(e.newForbiddenRefusal(option.Path(), c.Span, detail))
	}
	ban := e.findReportBan(option)
	if ban == nil {
		ban = e.objective.findChoiceBan(e.Admissible.Frame, option)
	}
	if ban == nil {
		return slices.Clone(args), nil
	}
	goals.Offer{Choice: choice, Args: args}.Enter(e.evaluator.Slots)
	ban.instance.fillHoles(e.evaluator.Slots)
	if ban.Ban == ban.instance.order.DemandBan {
		return nil, new(e.newForbiddenRefusal(option.Path(), ban.Span, ban.order.describe()+" names another object of "+option.Goal.Loop.List.Name))
	}
	target := ban.Targets[slices.IndexFunc(ban.Targets, option.Matches)]
	refusal := e.newForbiddenRefusal(option.Path(), ban.Span, ban.order.describe()+" forbids "+target+goals.DescribeCondition(e.program, e.evaluator, ban.When))
	refusal.Values = e.evaluator.Readings(&e.program.Source, ban.When)
	return nil, &refusal
}

func (e *explainer) findReportBan(option *core.Option) *activeBan {
	found, ok := e.reportBans[option]
	for i := 0; !ok && found == nil && i < len(e.objective.bans); i++ {
		if ban := &e.objective.bans[i]; ban.When.Scopes == 0 && ban.Covers(option) && ban.applies(e.Admissible.Frame) {
			found = ban
		}
	}
	e.reportBans[option] = found
	return found
}

// explainRemoval returns the refusal of the first option of a candidate that the orders have removed.
func (e *explainer) explainRemoval(removed goals.Candidate) refusals.Refusal {
	_, refusal := e.explainChoice(goals.Choice{Option: removed.Goal.Options[bits.TrailingZeros64(removed.Options)], Row: removed.Row})
	return *refusal
}

// RefuseDemand returns the refusal of a demand that is unmet. abstention is the cause if the tick had no report, and else nil.
func (p Projection) RefuseDemand(evaluator *core.Evaluator, abstention *refusals.Refusal) refusals.Refusal {
	demand, demandingOrder := p.objective.demand, p.objective.demandingOrder
	var cause refusals.Refusal
	switch {
	case abstention != nil:
		cause = *abstention
	case p.Admissible.Has(demand) && p.isDemandedObjectAbsent():
		detail := fmt.Sprintf("no admissible object of %s has that %s", demand.Loop.List.Name, demand.Loop.List.Key.Name)
		cause = refusals.Refusal{Detail: detail, Rule: refusals.At(p.objective.book.program, demand.Span)}
	case p.Admissible.Has(demand):
		cause = p.newExplainer(evaluator).explainRemoval(p.Admissible.FindBest(demand, goals.AllOptions(demand), 0, nil))
	default:
		cause = p.Admissible.ExplainAbsence(evaluator, demand)
	}
	return refusals.Refusal{
		Stage: refusals.Projection, Reason: refusals.Unsatisfiable, Subject: demandingOrder.Text,
		Detail: fmt.Sprintf("%s demands %s, but %s", demandingOrder.describe(), demand.Name, cause.Detail), Rule: cause.Rule, Values: cause.Values,
	}
}

// isDemandedObjectAbsent reports whether the demand names an object, and none of the goal's admissible ones is it.
func (p Projection) isDemandedObjectAbsent() bool {
	o := p.objective
	if o.demandingOrder.findDemander().order.DemandBan == nil {
		return false
	}
	onlyDemand := &Objective{bans: o.bans[len(o.bans)-1:]}
	return p.Admissible.FindBest(o.demand, goals.AllOptions(o.demand), goals.AllOptions(o.demand), choiceFilter{onlyDemand}).Options == 0
}

// RefuseBlocker returns the refusal for blocker, a vital goal that FindMain found to block lower-priority goals.
func (p Projection) RefuseBlocker(evaluator *core.Evaluator, blocker *core.Goal) refusals.Refusal {
	refusal := p.newExplainer(evaluator).explainRemoval(p.findUnreleased(blocker))
	refusal.Subject = blocker.Name
	refusal.Detail = fmt.Sprintf("the vital goal %s is admissible, so no goal below it is chosen, but %s", blocker.Name, refusal.Detail)
	return refusal
}

// AppendPauses adds a refusal for each sequence whose current step is admissible, and removed by an order.
// It leaves out the demanded goal and the vital goals, which have refusals of their own.
func (p Projection) AppendPauses(result []refusals.Refusal, newEvaluator func() *core.Evaluator) []refusals.Refusal {
	o := p.objective
	for i := 0; len(o.bans)+len(o.caps) > 0 && i < len(o.masks); i++ {
		goal := o.masks[i].goal
		if goal.Progress == nil || goal.Progress.Ordering != core.Sequence || goal == o.demand || o.isAwaitingDemand(goal) || !p.Admissible.Has(goal) ||
			p.narrow(goal, goals.AllOptions(goal)).Options != 0 || goal.Lane == 0 && p.blocks(goal) {
			continue
		}
		refusal := p.newExplainer(newEvaluator()).explainRemoval(p.Admissible.FindBest(goal, goals.AllOptions(goal), 0, nil))
		refusal.Detail = fmt.Sprintf("the sequence %s is paused at %s: %s", goal.Name, refusal.Subject, refusal.Detail)
		result = append(result, refusal)
	}
	return result
}
