package policylang

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
)

func (g *goalControl) declareSequence() {
	goal := g.goal
	if g.decl.loop != nil {
		g.Report(g.decl.loop.Variable.Span, "choose the object with a let, as in: let target = best p in parcels by min p.distance", "a sequence takes no for")
	}
	g.position = g.newControlHistory(core.Control, "step("+goal.Name+")", newPositionType(goal), goal.Span)
	g.timers = slices.Repeat([]*core.History{g.newCounter(core.Timer, "elapsed("+goal.Name+")")}, len(goal.Options))
	if slices.ContainsFunc(g.decl.options, func(option optionDecl) bool { return option.retries != nil }) {
		g.attempt = g.newCounter(core.Control, "retries("+goal.Name+")")
	}
	g.decl.repeats = slices.DeleteFunc(slices.Clone(g.decl.repeats), func(repeat repeatDecl) bool { return repeat.last >= len(goal.Options) })
	innerCounts := map[int]int{}
	for _, repeat := range g.decl.repeats {
		name := goal.Options[repeat.first].Path()
		if innerCounts[repeat.first] > 0 {
			name = fmt.Sprintf("%s, %d", name, innerCounts[repeat.first]+1)
		}
		innerCounts[repeat.first]++
		g.repeats = append(g.repeats, g.newCounter(core.Control, "repeats("+name+")"))
	}
}

func (g *goalControl) isLastRepetition(repeatIndex int) *core.Expr {
	return g.isLastCount(g.repeats[repeatIndex], g.getCount(g.decl.repeats[repeatIndex].count, "repeat", 1))
}

// buildRepeatsComplete returns the condition that each of the first repeatCount blocks that ends with the step at index is in its last repetition.
func (g *goalControl) buildRepeatsComplete(index, repeatCount int) *core.Expr {
	var conditions []*core.Expr
	for i, repeat := range g.decl.repeats[:repeatCount] {
		if repeat.last == index {
			conditions = append(conditions, g.isLastRepetition(i))
		}
	}
	return newAnd(conditions...)
}

func (g *goalControl) canRetry(index int) *core.Expr {
	retries := g.getCount(g.decl.options[index].retries, "retry", 0)
	if retries == nil {
		return newBoolean(false)
	}
	return core.Logic(core.Less, g.ReadPrevious(g.attempt), retries)
}

func (g *goalControl) buildSequenceEnding(isFailure bool) *core.Expr {
	if isFailure {
		return g.buildForAny(func(i int) *core.Expr { return newAnd(g.buildOptionEnding(i, true), newNot(g.canRetry(i))) })
	}
	last := len(g.goal.Options) - 1
	return newAnd(g.buildOptionEnding(last, false), g.buildRepeatsComplete(last, len(g.repeats)))
}

// buildNextStep returns the step that follows the success of the step at index.
func (g *goalControl) buildNextStep(index int) *core.Expr {
	next := g.newPosition((index + 1) % len(g.goal.Options))
	for i, repeat := range slices.Backward(g.decl.repeats) {
		if repeat.last == index {
			next = newIf(g.isLastRepetition(i), next, g.newPosition(repeat.first))
		}
	}
	return next
}

// lowerSequence defines the timer, which is zero exactly when a step ends or the sequence restarts. The other variables change only then.
func (g *goalControl) lowerSequence() {
	goal, progress, timer := g.goal, g.goal.Progress, g.timers[0]
	zero, isRestarted, isRunning := check.NewInteger(0), g.isRestarted(), g.hasOutcome(core.LaneGoal)
	var timeLimits, retryLimits []*core.Expr
	for _, option := range progress.Options {
		timeLimits, retryLimits = append(timeLimits, option.Duration, option.Timeout), append(retryLimits, option.Retries)
	}
	setMaximum(timer, timeLimits...)
	isEnded := newOr(isRestarted, g.hasOutcome(core.LaneDone), g.hasOutcome(core.LaneFailed), g.buildEndedByPolicy())
	g.defineHistory(timer, newOr(isRunning, isRestarted), newIf(isEnded, zero, g.BuildIncrement(timer)))
	goal.Ends = core.Logic(core.Equal, check.NewHistorySlot(timer), zero)
	isTransition := newOr(isRestarted, newAnd(isRunning, goal.Ends))

	if g.attempt != nil {
		setMaximum(g.attempt, retryLimits...)
	}
	next := g.selectByOption(func(i int) *core.Expr {
		return newIf(g.isSuccess(i), g.buildNextStep(i), newIf(g.canRetry(i), g.newPosition(i), g.newPosition(0)))
	}, g.newPosition(0))
	g.defineHistory(g.position, isTransition, newIf(isRestarted, g.newPosition(0), next))
	if g.attempt != nil {
		isRetry := g.buildForAny(func(i int) *core.Expr { return newAnd(g.canRetry(i), g.buildOptionEnding(i, true)) })
		g.defineHistory(g.attempt, isTransition, newIf(isRetry, g.BuildIncrement(g.attempt), zero))
		progress.Attempt = check.NewHistorySlot(g.attempt)
	}
	g.lowerRepeats(isTransition)

	progress.Position = check.NewHistorySlot(g.position)
	for i, option := range goal.Options {
		progress.Options[i].IsCurrent = core.Logic(core.Equal, progress.Position, g.newPosition(i))
		restrictOption(option, progress.Options[i].IsCurrent)
		progress.Options[i].Elapsed = check.NewHistorySlot(timer)
	}
}

func (g *goalControl) lowerRepeats(isTransition *core.Expr) {
	if g.repeats == nil {
		return
	}
	zero, isReset := check.NewInteger(0), newOr(g.isRestarted(), g.buildSequenceEnding(true))
	for i, repeat := range slices.Backward(g.decl.repeats) {
		counter, count := g.repeats[i], g.getCount(repeat.count, "repeat", 1)
		setMaximum(counter, count)
		isRepeated := newAnd(g.buildOptionEnding(repeat.last, false), g.buildRepeatsComplete(repeat.last, i))
		afterRepetition := newIf(g.isLastRepetition(i), zero, g.BuildIncrement(counter))
		g.defineHistory(counter, isTransition, newIf(isReset, zero, newIf(isRepeated, afterRepetition, g.ReadPrevious(counter))))
		for index := repeat.first; index <= repeat.last; index++ {
			progress := &g.goal.Progress.Options[index]
			progress.Repeats = append(progress.Repeats, core.Repeat{Completed: check.NewHistorySlot(counter), Count: count})
		}
	}
}
