package policylang

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// goalControl lowers a goal's ordering, timers and endings to state variables and conditions.
// Its expressions are checked on first use, because "done" and "failed" may be read before the goal is checked.
type goalControl struct {
	*policyChecker
	goal *core.Goal
	decl goalDecl

	position, attempt *core.History   // nil where the goal has none
	timers            []*core.History // for each option, or nil. The steps of a sequence share one.
	repeats           []*core.History // for each repeat block, its completed repetitions
	expressions       map[*syntax.Node]*lazyExpr
}

type lazyExpr struct {
	value       *core.Expr
	isResolving bool
}

// declareControl allocates the state of a goal. It returns nil if the goal needs none, and only outcomes end its options.
func (c *policyChecker) declareControl(goal *core.Goal, decl goalDecl) *goalControl {
	decl.options = decl.options[:len(goal.Options)]
	hasEndings := slices.ContainsFunc(decl.options, func(option optionDecl) bool { return option.until != nil || option.hasTimer() })
	if !hasEndings && decl.ordering == core.FileOrder || len(goal.Options) == 0 {
		return nil
	}
	control := &goalControl{policyChecker: c, goal: goal, decl: decl, timers: make([]*core.History, len(goal.Options)), expressions: map[*syntax.Node]*lazyExpr{}}
	switch decl.ordering {
	case core.Sequence:
		control.declareSequence()
		return control
	case core.Rotate:
		control.position = c.newControlHistory(core.Control, "turn("+goal.Name+")", newPositionType(goal), goal.Span)
	default:
	}
	for i, option := range goal.Options {
		if decl.options[i].hasTimer() {
			control.timers[i] = control.newCounter(core.Timer, "elapsed("+option.Path()+")")
		}
	}
	return control
}

func (o *optionDecl) hasTimer() bool { return o.duration != nil || o.timeout != nil }

// newPositionType returns an enum of the goal's options, so that a position is saved by name.
func newPositionType(goal *core.Goal) core.Type {
	enum := &core.Enum{Name: goal.Name}
	for _, option := range goal.Options {
		for name := option.Name; !enum.AddMember(name); {
			name += "'"
		}
	}
	return core.Type{Kind: core.Member, Max: int64(len(goal.Options) - 1), Enum: enum}
}

// newControlHistory returns a state variable that starts at zero. A saved value above its range is restored as the maximum.
func (c *policyChecker) newControlHistory(kind core.HistoryKind, name string, t core.Type, span core.Span) *core.History {
	h := &core.History{Field: core.Field{Name: name, Type: t, OrMore: true, Slot: c.AllocateSlots(1, span), Span: span}, Kind: kind, Key: core.HashValues("control", name)}
	c.Program.IndexHistory(name, h)
	return h
}

func (c *policyChecker) defineHistory(h *core.History, when, value *core.Expr) {
	h.When, h.Value, h.IsTotal = when, value, value != nil
	c.Program.Histories = append(c.Program.Histories, h)
}

// newCounter returns a counter whose range setMaximum gives, once its limits are checked.
func (g *goalControl) newCounter(kind core.HistoryKind, name string) *core.History {
	h := g.newControlHistory(kind, name, core.Type{Kind: core.Number, Max: core.MaxTicks}, g.goal.Span)
	if g.decl.ordering == core.Sequence {
		h.Owner = g.position
	}
	return h
}

// setMaximum narrows the range of a counter to the highest of limits, which may be nil, and at least 1.
func setMaximum(h *core.History, limits ...*core.Expr) {
	h.Type.Max = 1
	for _, limit := range limits {
		if limit != nil {
			h.Type.Max = max(h.Type.Max, limit.Type.Max)
		}
	}
}

// resolveOnce returns the checked form of n, or nil if n is nil. After a cycle it returns substitute.
func (g *goalControl) resolveOnce(n *syntax.Node, substitute *core.Expr, checkNode func() *core.Expr) *core.Expr {
	if n == nil {
		return nil
	}
	if g.expressions[n] == nil {
		g.expressions[n] = &lazyExpr{}
	}
	lazy := g.expressions[n]
	if lazy.value == nil && !g.Resolve("the ending of "+g.goal.Name, &lazy.isResolving, n.Span, func() { lazy.value = checkNode() }) {
		return substitute
	}
	return lazy.value
}

// getCondition returns an until or a restart, or nil.
func (g *goalControl) getCondition(n *syntax.Node, keyword string) *core.Expr {
	return g.resolveOnce(n, newBoolean(false), func() *core.Expr {
		condition := g.RejectWitness(g.CheckKind(n, newGoalScope(g.goal), core.Bool), keyword, n.Span)
		if condition.Scopes != 0 {
			g.Report(n.Span, "use any(...), or put the condition in when", "%s cannot read the goal's object", keyword)
			return newBoolean(false)
		}
		return condition
	})
}

func (g *goalControl) getCount(n *syntax.Node, keyword string, minimum int64) *core.Expr {
	return g.resolveOnce(n, check.NewInteger(minimum), func() *core.Expr { return g.checkCount(n, keyword, minimum) })
}

// isTrue returns the condition that an until or a restart is present, and known to be true.
func (g *goalControl) isTrue(n *syntax.Node, keyword string) *core.Expr {
	if n == nil {
		return newBoolean(false)
	}
	return check.NewTrueTest(g.getCondition(n, keyword))
}

func (g *goalControl) isRestarted() *core.Expr { return g.isTrue(g.decl.restart, "restart") }

// isLastCount returns the condition that counter, with one more, reaches limit. It is false if limit is nil.
func (g *goalControl) isLastCount(counter *core.History, limit *core.Expr) *core.Expr {
	if limit == nil {
		return newBoolean(false)
	}
	return core.Logic(core.Less, check.NewOperation(core.Sub, 0, limit, check.NewInteger(2)), g.ReadPrevious(counter))
}

// hasRun returns the condition that the option at index ran on the previous tick.
func (g *goalControl) hasRun(index int) *core.Expr {
	return g.BuildOptionTest(g.goal, g.goal.Options[index], core.LaneGoal)
}

func (g *goalControl) hasOutcome(field int) *core.Expr { return g.BuildOptionTest(g.goal, nil, field) }

// The next four are about the option at index, and assume that it ran on the previous tick.

func (g *goalControl) isFinished(index int) *core.Expr {
	option := g.decl.options[index]
	return newOr(g.isTrue(option.until, "until"), g.isLastCount(g.timers[index], g.getCount(option.duration, "for", 1)))
}

func (g *goalControl) isTimedOut(index int) *core.Expr {
	return g.isLastCount(g.timers[index], g.getCount(g.decl.options[index].timeout, "timeout", 1))
}

func (g *goalControl) isSuccess(index int) *core.Expr {
	return newOr(g.hasOutcome(core.LaneDone), g.isFinished(index))
}

func (g *goalControl) isEnded(index int) *core.Expr {
	return newOr(g.hasOutcome(core.LaneDone), g.hasOutcome(core.LaneFailed), g.isFinished(index), g.isTimedOut(index))
}

// buildOptionEnding returns "done" or "failed" for the option at index. A restart wins, then success, then failure.
func (g *goalControl) buildOptionEnding(index int, isFailure bool) *core.Expr {
	result := g.isSuccess(index)
	if isFailure {
		result = newAnd(newNot(result), newOr(g.hasOutcome(core.LaneFailed), g.isTimedOut(index)))
	}
	return newAnd(g.hasRun(index), newNot(g.isRestarted()), result)
}

// buildForAny returns the disjunction of build over the goal's options.
func (g *goalControl) buildForAny(build func(index int) *core.Expr) *core.Expr {
	conditions := make([]*core.Expr, len(g.goal.Options))
	for i := range conditions {
		conditions[i] = build(i)
	}
	return newOr(conditions...)
}

// buildEndedByPolicy returns the condition that an until, a for or a timeout ends the option that ran.
func (g *goalControl) buildEndedByPolicy() *core.Expr {
	return g.buildForAny(func(i int) *core.Expr { return newAnd(g.hasRun(i), newOr(g.isFinished(i), g.isTimedOut(i))) })
}

// selectByOption returns build for the option that ran, or otherwise if none did.
func (g *goalControl) selectByOption(build func(index int) *core.Expr, otherwise *core.Expr) *core.Expr {
	for i := range slices.Backward(g.goal.Options) {
		otherwise = newIf(g.hasRun(i), build(i), otherwise)
	}
	return otherwise
}

func (c *policyChecker) resolveEnding(goal *core.Goal, option *core.Option, isFailure bool) *core.Expr {
	switch g := c.controls[goal.Index]; {
	case g == nil:
		return nil
	case option != nil:
		return g.buildOptionEnding(option.Index, isFailure)
	case g.decl.ordering == core.Sequence:
		return g.buildSequenceEnding(isFailure)
	default:
		return g.buildForAny(func(i int) *core.Expr { return g.buildOptionEnding(i, isFailure) })
	}
}

// lower defines the goal's state variables, and completes its options.
func (g *goalControl) lower() {
	goal := g.goal
	goal.Progress = &core.Progress{Ordering: g.decl.ordering}
	for i, option := range goal.Options {
		written := g.decl.options[i]
		for _, condition := range []*core.Expr{g.getCondition(written.until, "until"), g.getCondition(g.decl.restart, "restart")} {
			if condition != nil {
				option.Required, option.Ready = append(option.Required, condition), newAnd(option.Ready, core.Logic(core.IsKnown, condition))
			}
		}
		goal.Progress.Options = append(goal.Progress.Options, core.OptionProgress{
			Duration: g.getCount(written.duration, "for", 1), Timeout: g.getCount(written.timeout, "timeout", 1), Retries: g.getCount(written.retries, "retry", 0),
			Guard: option.Guard,
		})
	}
	if g.decl.ordering == core.Sequence {
		g.lowerSequence()
	} else {
		g.lowerAlternatives()
	}
	for i := range goal.Options {
		goal.Progress.Options[i].TimesOut = newAnd(g.isTimedOut(i), g.buildOptionEnding(i, true))
	}
	if timesOut := g.buildForAny(func(i int) *core.Expr { return goal.Progress.Options[i].TimesOut }); timesOut.Op != core.Const {
		goal.TimesOut = timesOut
	}
}

// lowerAlternatives lowers a goal that is not a sequence. Each option has its own timer.
func (g *goalControl) lowerAlternatives() {
	goal, isRestarted := g.goal, g.isRestarted()
	for i, timer := range g.timers {
		if progress := &goal.Progress.Options[i]; timer != nil {
			setMaximum(timer, progress.Duration, progress.Timeout)
			g.defineHistory(timer, newOr(g.hasRun(i), isRestarted), newIf(newOr(isRestarted, g.isEnded(i)), check.NewInteger(0), g.BuildIncrement(timer)))
			progress.Elapsed = check.NewHistorySlot(timer)
		}
	}
	if ends := newOr(isRestarted, g.buildEndedByPolicy()); !core.IsConstant(ends, 0) {
		goal.Ends = ends
	}
	if g.position != nil {
		next := g.selectByOption(func(i int) *core.Expr {
			return newIf(g.isEnded(i), g.newPosition((i+1)%len(goal.Options)), g.newPosition(i))
		}, g.newPosition(0))
		g.defineHistory(g.position, newOr(g.hasOutcome(core.LaneGoal), isRestarted), newIf(isRestarted, g.newPosition(0), next))
		goal.Progress.Position = check.NewHistorySlot(g.position)
	}
	for i, option := range goal.Options {
		switch g.decl.ordering {
		case core.Rotate:
			option.Rank = newIndicator(newNot(core.Logic(core.Less, g.newPosition(i), goal.Progress.Position)))
		case core.Random:
			option.Rank = newIndicator(newAnd(g.hasRun(i), newNot(g.isEnded(i))))
		default:
		}
	}
}

func (g *goalControl) newPosition(index int) *core.Expr {
	return core.Constant(g.position.Type, int64(index))
}
