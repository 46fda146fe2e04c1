package policylang

import (
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// checkGoalModifiers checks "on demand", "with" and "commit".
func (c *policyChecker) checkGoalModifiers(goal *core.Goal, decl goalDecl) {
	goal.OnDemand, goal.With = decl.onDemand != nil, c.resolveMainGoals(decl.with, "with")
	if decl.with != nil && !decl.alongside {
		c.Report(decl.with[0].Span, "write alongside "+goal.Name+" with ...", "only a goal that runs alongside takes with")
	}
	kind := "the vital goal"
	if decl.alongside {
		kind = "the alongside goal"
	}
	if decl.onDemand != nil && (decl.vital || decl.alongside) {
		c.Report(decl.onDemand.Span, "remove on demand", "%s %s runs whenever it can, so it cannot wait for a demand", kind, goal.Name)
	}
	switch {
	case decl.commit == nil:
	case decl.vital || decl.alongside:
		c.Report(decl.commit.Span, "remove it, and keep the guard true with since or doing", "%s %s takes no commit", kind, goal.Name)
	default:
		isRunning := c.BuildOptionTest(goal, nil, core.LaneGoal)
		limit := c.checkCount(decl.commit, "commit", 0)
		ticks := c.newControlHistory(core.Timer, "committed("+goal.Name+")", core.Type{Kind: core.Number, Max: core.MaxTicks}, goal.Span)
		c.defineHistory(ticks, newNot(isRunning), nil)
		goal.Committed = newAnd(isRunning, core.Logic(core.Less, check.NewHistorySlot(ticks), limit))
	}
}

// checkCount checks a number of ticks or of repetitions that follows keyword. After a problem it returns minimum.
func (c *policyChecker) checkCount(n *syntax.Node, keyword string, minimum int64) *core.Expr {
	e, problemCount := c.RejectWitness(c.CheckKind(n, &check.Scope{}, core.Number), keyword, n.Span), len(c.Problems)
	switch {
	case check.IsInvalid(e):
		return check.NewInteger(minimum)
	case e.Type.Scale != 0 || e.Ratio != nil:
		c.Report(n.Span, "write a whole number, or a time such as 1.5 s", "%s takes a whole number, and %s is not one", keyword, c.Quote(n.Span))
	case n.Kind == syntax.DurationNode && (keyword == "retry" || keyword == "repeat"):
		c.Report(n.Span, "remove the unit", "%s takes a count, not a time", keyword)
	case e.Op == core.Const && e.Value < minimum:
		c.Report(n.Span, "remove "+keyword+", or raise the number", "%s takes at least %d", keyword, minimum)
	case e.Type.Min < minimum || e.Type.Max > core.MaxTicks:
		c.Report(n.Span, "use a value in range, or clamp it", "%s takes %d..%d, and %s can be %s", keyword, minimum, core.MaxTicks, c.Quote(n.Span), e.Type.Range())
	case !c.RequireKnown(e, "the number after "+keyword):
		e = core.NewConditional(core.Logic(core.IsKnown, e), e, check.NewInteger(e.Type.Min))
	}
	if len(c.Problems) > problemCount {
		return check.NewInteger(minimum)
	}
	return e
}

// checkRanks checks the scores and the weights of a goal's options.
func (c *policyChecker) checkRanks(goal *core.Goal, decl goalDecl, s *check.Scope) {
	var values []*core.Expr
	for i, option := range goal.Options {
		written := decl.options[i]
		c.rejectSuffix(written.score, "score", decl.ordering == core.ByScore, "by score")
		c.rejectSuffix(written.weight, "weight", decl.ordering == core.Random, "random")
		c.rejectSuffix(written.retries, "retry", decl.ordering == core.Sequence, "sequence")
		switch {
		case decl.ordering == core.ByScore && written.score == nil:
			c.Report(option.Span, "as in: "+option.Name+" score 10", "%s has no score", option.Path())
			return
		case decl.ordering == core.ByScore:
			values = append(values, c.RejectWitness(c.CheckKind(written.score, s, core.Number), "a score", written.score.Span))
		case decl.ordering == core.Random:
			values = append(values, c.checkWeight(written.weight, s))
		}
	}
	goal.IsRandom = decl.ordering == core.Random
	for i, value := range c.BuildComparableKeys(values, goal.Span) {
		option := goal.Options[i]
		goal.Progress.Options[i].Score = values[i]
		if !goal.IsRandom {
			option.Rank = value
			continue
		}
		if value.Type.Max > maxWeight {
			c.Report(option.Span, "scale the weights down", "the weight of %s has more than 15 digits", option.Path())
		}
		option.Weight = value
		if value.Op != core.Const || value.Value == 0 {
			isPositive := core.SetOperands(core.Logic(core.Less, check.NewInteger(0), value), values[i])
			isPositive.Whole, isPositive.Span = true, values[i].Span
			restrictOption(option, isPositive)
		}
	}
}

// maxWeight keeps the sum of a goal's weights within 64 bits.
const maxWeight = 1_000_000_000_000_000

func (c *policyChecker) checkWeight(n *syntax.Node, s *check.Scope) *core.Expr {
	if n == nil {
		return check.NewInteger(1)
	}
	weight := c.RejectWitness(c.CheckKind(n, s, core.Number), "a weight", n.Span)
	if weight.Type.Max < 0 {
		c.Report(n.Span, "use zero or more", "a weight cannot be negative")
	}
	if weight.Ratio != nil {
		const digits = 6
		return c.Rescale(weight, max(weight.Type.Scale, digits), n.Span)
	}
	return weight
}

func (c *policyChecker) rejectSuffix(n *syntax.Node, keyword string, isAllowed bool, ordering string) {
	if n != nil && !isAllowed {
		c.Report(n.Span, "write "+ordering+" before the goal's {", "%s needs a goal that has %s", keyword, ordering)
	}
}

// restrictOption adds condition to the option's guard.
func restrictOption(option *core.Option, condition *core.Expr) {
	span := option.Guard.Span
	option.Guard, option.Ready = newAnd(condition, option.Guard), newAnd(condition, option.Ready)
	option.Guard.Span = span
}
