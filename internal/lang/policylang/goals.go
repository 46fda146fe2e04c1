package policylang

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// declareGoals declares all goals and options before any guard is checked, to allow forward references.
func (c *policyChecker) declareGoals() {
	p := c.Program
	p.Lanes = []core.Lane{core.Lane(c.AllocateSlots(core.LaneSlots, syntax.FirstLine))}
	var declared []goalDecl
	for _, decl := range c.file.goals {
		if !c.CheckUnique(decl.name, p.Goal(decl.name.Text) != nil) {
			continue
		}
		if len(p.Goals) == core.MaxGoals {
			c.Report(decl.name.Span, "merge goals with for, or with options", "a policy has at most %d goals", core.MaxGoals)
			break
		}
		goal := &core.Goal{Name: decl.name.Text, Index: len(p.Goals), Vital: decl.vital, ByMax: decl.byMax, Span: decl.name.Span}
		if decl.alongside {
			goal.Lane, p.Lanes = len(p.Lanes), append(p.Lanes, core.Lane(c.AllocateSlots(core.LaneSlots, goal.Span)))
		}
		if decl.loop != nil {
			goal.Loop = c.DeclareLoop(*decl.loop, &check.Scope{}, core.ChoiceScope)
		}
		c.declareOptions(goal, decl.options)
		p.AddGoal(goal)
		c.controls = append(c.controls, c.declareControl(goal, decl))
		declared = append(declared, decl)
	}
	c.file.goals = declared
}

func (c *policyChecker) declareOptions(goal *core.Goal, options []optionDecl) {
	if len(options) == 0 {
		c.Report(goal.Span, "name an action between its braces", "%s has no options", goal.Name)
	}
	for i, decl := range options {
		if i == core.MaxOptions {
			c.Report(decl.label.Span, "split the goal in two", "a goal has at most %d options", core.MaxOptions)
			return
		}
		if core.Find(goal.Options, decl.label.Text) != nil {
			c.Report(decl.label.Span, "give each a label of its own, as in slow: "+decl.action.Text, "%s has two options named %s", goal.Name, decl.label.Text)
		}
		goal.Options = append(goal.Options, &core.Option{Name: decl.label.Text, Index: i, Goal: goal, Span: decl.label.Span})
	}
}

func newGoalScope(goal *core.Goal) *check.Scope {
	s := &check.Scope{Lane: goal.Lane}
	if goal.Loop != nil {
		s.Loops = []*core.Loop{goal.Loop}
	}
	return s
}

func (c *policyChecker) checkGoals() {
	for i, goal := range c.Program.Goals {
		decl, s := c.file.goals[i], newGoalScope(goal)
		goal.Guard = c.CheckKind(decl.guard, s, core.Bool)
		if decl.by != nil {
			goal.By = c.BuildSortKey(c.CheckKind(decl.by, s, core.Number))
		}
		for j, option := range goal.Options {
			c.checkOption(option, decl.options[j], s)
		}
		c.checkGoalModifiers(goal, decl)
		if c.controls[i] != nil {
			c.controls[i].lower()
		}
		c.checkRanks(goal, decl, s)
		c.lowerGoal(goal)
	}
}

func (c *policyChecker) checkOption(option *core.Option, decl optionDecl, s *check.Scope) {
	option.Guard = c.CheckKind(decl.guard, s, core.Bool)
	option.Ready = option.Guard
	option.Action = c.Actions[decl.action.Text]
	if option.Action == nil {
		c.ReportUndeclared(decl.action, "action", check.NewNameLister(c.Program.Actions))
		option.Action = &core.Action{}
		return
	}
	c.RecordUse(option.Action, decl.action)
	params, hasUnknownParam := option.Action.Params, false
	option.Args = make([]*core.Expr, len(params))
	ready := []*core.Expr{option.Guard}
	for _, arg := range decl.args {
		param := c.ResolveField(params, arg.Name, "parameter")
		hasUnknownParam = hasUnknownParam || param == nil
		if param == nil {
			continue
		}
		i := slices.Index(params, param)
		if option.Args[i] != nil {
			c.Report(arg.Name.Span, "remove one of the two", "%s is given twice", param.Name)
		}
		option.Args[i] = c.checkArgument(arg.Value, param, s)
		if option.Args[i].Op != core.Const {
			ready = append(ready, core.Logic(core.IsKnown, option.Args[i]))
		}
	}
	for i, param := range params {
		if option.Args[i] == nil && !hasUnknownParam {
			c.Report(decl.action.Span, fmt.Sprintf("write %s(%s: ...)", option.Action.Name, param.Name), "%s needs its argument %s", option.Action.Name, param.Name)
		}
	}
	if len(ready) > 1 || slices.Contains(option.Args, nil) {
		option.Ready, option.Literals = core.Logic(core.And, ready...), -1
		return
	}
	option.Literals = len(c.Program.Literals)
	for _, arg := range option.Args {
		c.Program.Literals = append(c.Program.Literals, arg.Value)
	}
}

func (c *policyChecker) checkArgument(n *syntax.Node, param *core.Field, s *check.Scope) *core.Expr {
	e, expected := c.CheckExpr(n, s, param.Type), param.Type
	switch actual := e.Type; {
	case actual.Kind == core.Invalid || expected.Kind == core.Invalid:
		return check.NewInvalid()
	case actual.Kind != expected.Kind || actual.Enum != expected.Enum:
		c.Report(n.Span, "pass a value of type "+expected.Name(), "%s is %s, but %s is %s", c.Quote(n.Span), actual.Name(), param.Name, expected.Name())
		return check.NewInvalid()
	case n.Kind == syntax.NumberNode && actual.Scale > expected.Scale && e.Value%fixed.Unit(actual.Scale-expected.Scale) != 0:
		c.Report(n.Span, "write more digits in the parameter's range", "%s has more fraction digits than %s, which is %s", n.Text, param.Name, expected.Range())
		return check.NewInvalid()
	}
	e = c.Rescale(e, expected.Scale, n.Span)
	e.Span = n.Span
	switch {
	case check.IsInvalid(e) || expected.Holds(e.Type.Min) && expected.Holds(e.Type.Max):
	case e.Op == core.Const:
		c.Report(n.Span, "use a value in range, or widen the parameter", "%s is outside %s's range %s", c.Quote(n.Span), param.Name, expected.Range())
	default:
		c.Report(n.Span, fmt.Sprintf("write clamp(%s, %s, %s)", c.Quote(n.Span), expected.Format(expected.Min), expected.Format(expected.Max)),
			"%s can be %s, which leaves %s's range %s", c.Quote(n.Span), e.Type.Range(), param.Name, expected.Range())
	}
	return e
}

func (c *policyChecker) checkFallback() {
	fallback := &core.Option{Action: &core.Action{}}
	c.Program.Fallback = fallback
	var found []core.Span
	for _, decl := range c.file.fallbacks {
		found = append(found, decl.action.Span)
		fallback.Name, fallback.Span = decl.label.Text, decl.action.Span
		c.checkOption(fallback, decl, &check.Scope{})
		isVariable := func(arg *core.Expr) bool { return arg != nil && !check.IsInvalid(arg) && arg.Op != core.Const }
		if decl.guard != nil || slices.ContainsFunc(fallback.Args, isVariable) {
			c.Report(fallback.Span, "give it no condition, and only literal arguments", "the fallback must work when no fact is known")
		}
	}
	c.checkExactlyOne("fallback", "fallback stop", found)
	for _, action := range c.Program.Actions {
		if action.Effects == nil && action != fallback.Action && fallback.Action.Name != "" {
			c.Report(action.Span, "add what it affects, as in: action "+action.Name+" uses motion", "%s declares no effects, so no order could forbid it by one", action.Name)
		}
	}
}

func (c *policyChecker) checkLearns() {
	for _, decl := range c.file.learns {
		learn := &core.Learn{Within: c.ParseTicks(decl.within, 1), Span: decl.keyword.Span}
		c.RejectDecimalCommas(decl.by)
		for _, outcome := range decl.outcomes {
			learn.Outcomes = append(learn.Outcomes, outcome.Text)
		}
		for _, goal := range c.resolveLearningGoals(decl) {
			if c.file.goals[goal.Index].ordering != core.FileOrder {
				continue
			}
			if goal.Learn != nil {
				c.Report(learn.Span, "name different goals after in", "%s learns from two lines", goal.Name)
			}
			goal.Learn, goal.Situation = learn, nil
			for _, by := range decl.by {
				value := c.CheckExpr(by, newGoalScope(goal), core.Type{})
				c.RejectQuotient(value, "after learn … by")
				if value.Type.Kind == core.ID {
					c.Report(by.Span, "learn by the kind of the object", "%s is an id, so the memory would grow with every new one", c.Quote(by.Span))
				}
				goal.Situation = append(goal.Situation, value)
			}
		}
		c.Program.Learns = append(c.Program.Learns, learn)
	}
}

func (c *policyChecker) resolveLearningGoals(decl learnDecl) (goals []*core.Goal) {
	if decl.goals == nil {
		return slices.DeleteFunc(slices.Clone(c.Program.Goals), func(g *core.Goal) bool { return g.Vital })
	}
	for _, name := range decl.goals {
		switch goal := c.ResolveGoal(name); {
		case goal == nil:
		case goal.Vital:
			c.Report(name.Span, "remove it from this line", "memory may not reorder the vital goal %s", goal.Name)
		default:
			goals = append(goals, goal)
		}
	}
	return goals
}
