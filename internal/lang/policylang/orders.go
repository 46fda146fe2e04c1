package policylang

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

func (c *policyChecker) checkOrders() {
	for _, decl := range c.file.orders {
		order := &core.Order{Span: decl.phrases[0].Span}
		if !c.checkPhrases(order, decl.phrases) {
			continue
		}
		for _, clause := range decl.clauses {
			switch {
			case !c.countClause(clause.verb.Span):
			case clause.verb.Is("forbids"):
				order.Forbids = append(order.Forbids, c.checkBan(clause, order.Holes))
			case clause.verb.Is("caps"):
				c.checkCap(order, clause)
			case clause.verb.Is("group") && order.Group != "", clause.verb.Is("until") && order.Until != nil:
				c.Report(clause.verb.Span, "remove one of the two", "an order has one %s", clause.verb.Text)
			case clause.verb.Is("group"):
				order.Group = clause.targets[0].Name.Text
			case clause.verb.Is("until"):
				order.Until = c.checkOrderCondition(order, clause.value, "until")
			default:
				c.checkDemand(order, clause)
			}
		}
		for _, hole := range order.Holes {
			hole.IsCapLimit = hole.Type.Kind == core.Number &&
				slices.ContainsFunc(order.Caps, func(limit *core.Cap) bool { return limit.At.Reads(hole.Slot) }) &&
				!slices.ContainsFunc(order.ListExpressions(), func(e *core.Expr) bool { return e != nil && e.Reads(hole.Slot) })
		}
		c.Program.Orders = append(c.Program.Orders, order)
	}
}

// checkOrderCondition checks a condition that reads the report and the holes of order. form names its clause.
func (c *policyChecker) checkOrderCondition(order *core.Order, n *syntax.Node, form string) *core.Expr {
	return c.RejectWitness(c.CheckKind(n, &check.Scope{Holes: order.Holes}, core.Bool), form, n.Span)
}

func (c *policyChecker) checkCap(order *core.Order, decl clauseDecl) {
	template := core.Cap{At: c.CheckKind(decl.value, &check.Scope{Holes: order.Holes}, core.Number), Span: decl.verb.Span}
	template.At.Walk(func(part *core.Expr) bool {
		if part.Loop != nil || part.Op == core.Slot && part.Scopes == 0 {
			c.Report(decl.value.Span, "use caps ... when, or forbids ... when, to follow a fact", "a cap is fixed when the order is given, so it cannot read facts, state or params")
		}
		return true
	})
	if template.At.Type.Max < 0 {
		c.Report(template.At.Span, "a cap limits the magnitude: drop the sign", "this cap is negative")
	}
	if decl.condition != nil {
		template.When = c.checkOrderCondition(order, decl.condition, "a cap's condition")
	}
	var caps []*core.Cap
	for _, path := range decl.targets {
		limit := template
		limit.Action, limit.Param = c.resolveCapTarget(path)
		if limit.Param != nil {
			caps = append(caps, &limit)
		}
	}
	if decl.isNorm && caps != nil {
		caps = []*core.Cap{c.mergeIntoNorm(caps)}
	}
	for _, limit := range caps {
		if limit.At.Ratio != nil {
			limit.At = c.Rescale(limit.At, limit.Param.Type.Scale, limit.At.Span)
		}
		// These are applied on each tick, so no option of the action keeps its capped arguments among the literals.
		for _, option := range c.targets[limit.Action.Name] {
			if option.Action == limit.Action && (limit.When != nil || limit.Norm != nil) {
				option.Literals = -1
			}
		}
	}
	order.Caps = append(order.Caps, caps...)
}

// resolveCapTarget returns the action and the parameter that path names. After a problem, param is nil.
func (c *policyChecker) resolveCapTarget(path syntax.Path) (action *core.Action, param *core.Field) {
	action = c.Actions[path.Name.Text]
	c.RecordUse(action, path.Name)
	c.RecordCandidates(path.Name, "action", check.NewNameLister(c.Program.Actions))
	switch {
	case action == nil && path.Part == nil:
		c.Report(path.Name.Span, "as in: caps drive."+path.Name.Text+" at 1.0", "caps needs an action and its parameter")
	case action == nil:
		c.ReportUndeclared(path.Name, "action", check.NewNameLister(c.Program.Actions))
	case action == c.Program.Fallback.Action:
		c.reportFallbackTarget(path.Name.Span)
	case path.Part == nil:
		c.Report(path.Name.Span, "as in: caps drive.speed at 1.0", "caps needs one of %s's parameters", action.Name)
	default:
		param = c.ResolveField(action.Params, *path.Part, "parameter")
	}
	if param != nil && param.Type.Kind != core.Number && param.Type.Kind != core.Invalid {
		c.Report(path.Part.Span, "use forbids ... when", "%s is not a number, so it cannot be capped", param.Name)
	}
	return action, param
}

// mergeIntoNorm returns one cap on the length of the vector of the arguments that components limit.
func (c *policyChecker) mergeIntoNorm(components []*core.Cap) *core.Cap {
	norm, scale := *components[0], 0
	for _, component := range components {
		if component.Action != norm.Action || slices.Contains(norm.Norm, component.Param) || len(norm.Norm) == core.MaxNormLength {
			c.Report(norm.Span, "as in: caps norm(drive.vx, drive.vy) at n", "a norm takes up to %d different arguments of one action", core.MaxNormLength)
		}
		norm.Norm, scale = append(norm.Norm, component.Param), max(scale, component.Param.Type.Scale)
	}
	fitsAt := func(scale int) bool {
		return !slices.ContainsFunc(norm.Norm, func(param *core.Field) bool {
			return fixed.Rescale(max(param.Type.Max, -param.Type.Min), param.Type.Scale, scale) > core.MaxNormValue
		})
	}
	if !fitsAt(scale) {
		c.Report(norm.Span, "narrow the ranges of its arguments", "each argument of a norm has at most 9 digits")
	}
	for scale < norm.At.Type.Scale && fitsAt(scale+1) {
		scale++
	}
	norm.Param = &core.Field{Name: "norm(" + strings.Join(core.Names(norm.Norm), ", ") + ")", Type: core.Type{Kind: core.Number, Scale: scale, Max: fixed.Limit}}
	return &norm
}

func (c *policyChecker) checkDemand(order *core.Order, decl clauseDecl) {
	goal := c.resolveSingleGoal(decl)
	switch {
	case order.Demands != nil:
		c.Report(decl.verb.Span, "remove one of the two", "an order demands one goal")
	case goal != nil && goal.Lane != 0:
		c.Report(decl.targets[0].Name.Span, "demand a goal that competes", "%s runs alongside whenever it can, so it cannot be demanded", goal.Name)
	case goal != nil && decl.value != nil:
		order.DemandBan = c.checkDemandedObject(order, goal, decl)
	}
	order.Demands, order.ReplacesItself, order.Except = goal, true, c.resolveMainGoals(decl.except, "except")
}

// checkDemandedObject returns the ban on all of the goal's objects but the one that decl names.
func (c *policyChecker) checkDemandedObject(order *core.Order, goal *core.Goal, decl clauseDecl) *core.Ban {
	switch span := decl.value.Span; {
	case goal.Vital:
		c.Report(span, "demand the goal with no object", "an order cannot choose the object of the vital goal %s", goal.Name)
	case goal.Loop == nil:
		c.Report(span, "remove for, or write: goal "+goal.Name+" for p in a_list", "%s has no objects", goal.Name)
	case goal.Loop.List == nil:
	case goal.Loop.List.Key == nil:
		c.Report(span, "declare a key, as in: list 16 key id", "the objects of %s have no key to identify them", goal.Loop.List.Name)
	default:
		key := core.NewObjectField(goal.Loop, goal.Loop.List.Key)
		key.Span = goal.Loop.List.Key.Span
		demanded := c.RejectWitness(c.CheckExpr(decl.value, &check.Scope{Holes: order.Holes}, key.Type), "a demand", span)
		covered := c.resolveTargets([]string{goal.Name})
		return &core.Ban{Targets: []string{goal.Name}, Goals: covered.goals, Options: covered.options, When: core.Logic(core.Not, c.BuildEqual(key, demanded, span)), Span: decl.verb.Span}
	}
	return nil
}

// resolveMainGoals returns the goals that follow keyword, none of which may run alongside.
func (c *policyChecker) resolveMainGoals(names []syntax.Token, keyword string) (goals []*core.Goal) {
	for _, name := range names {
		switch goal := c.ResolveGoal(name); {
		case goal == nil:
		case goal.Lane != 0:
			c.Report(name.Span, "name a goal that competes", "%s runs alongside, so it cannot follow %s", goal.Name, keyword)
		default:
			goals = append(goals, goal)
		}
	}
	return goals
}
