// Package goals is the second stage of a tick. It finds the admissible set:
// every choice of a goal, an option and an object whose guards are true.
package goals

import (
	"slices"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Rules is a policy's goals, compiled. The results of a tick lie in the agent's frame.
type Rules struct {
	program *core.Program
	goals   []rule
	vitals  []vital
	// gates holds a bit for each goal's gate, then those of the vital goals. set holds the admissible goals.
	gates, set compiled.Register
	blocker    compiled.Register // the index, plus one, of the vital goal that blocks those below it
	all        Set
	dependent  Set  // the goals with no list that their gate alone does not decide
	isGateOnly bool // the gates are the set
	hasCommit  bool
	keyedLists []keyedList
	groups     []*objectGroup
	openGroups map[*core.Fact]*objectGroup // for each list, the group that takes its next goal
}

type rule struct {
	*core.Goal
	// isUnconditional is true if every option is admissible whenever the gate is true.
	isUnconditional bool
	// For a goal with no list, optionsCode computes the set of admissible options into options.
	optionsCode compiled.Code
	options     compiled.Register
	objects     *objectRule // nil for a goal with no list
	argsCode    compiled.Code
	args        [][]compiled.Register // for each option that has more than literals
	control     *controlRule          // nil for a goal in file order with no timer and no commit
}

// vital holds what shows that a vital goal does not apply.
type vital struct {
	goal int
	// excludedBit is the bit among the gates that is set if a cheap part of Applies is false.
	excludedBit int
	excluded    *compiled.Condition // all of Applies is false; nil if the bit covers all of it
}

type keyedList struct {
	*core.Fact
	sharedKeys *compiled.SharedKeys
}

// Compile compiles the guards and the arguments of every goal.
func Compile(program *core.Program, builder *compiled.Builder) *Rules {
	count := len(program.Goals)
	r := &Rules{program: program, goals: make([]rule, count), all: NewSet(count), dependent: NewSet(count), openGroups: map[*core.Fact]*objectGroup{}}
	gates := make([]*core.Expr, count)
	for i, goal := range program.Goals {
		gates[i], r.goals[i] = goal.Gate, r.compileRule(goal, builder)
		r.goals[i].control, r.hasCommit = compileControl(goal, builder), r.hasCommit || goal.Committed != nil
		r.all.Add(i)
		if !r.goals[i].isUnconditional && goal.Loop == nil {
			r.dependent.Add(i)
		}
		if !goal.Unique.IsTrue() && !slices.ContainsFunc(r.keyedLists, func(l keyedList) bool { return l.Fact == goal.Loop.List }) {
			r.keyedLists = append(r.keyedLists, keyedList{goal.Loop.List, builder.SharedKeys(goal.Loop.List)})
		}
		if goal.Vital {
			r.vitals = append(r.vitals, vital{goal: i, excludedBit: len(gates)})
			gates = append(gates, core.Logic(core.Not, findCheapConjunct(goal)))
		}
	}
	for _, group := range r.groups {
		group.finish()
	}
	r.isGateOnly = r.vitals == nil && !slices.ContainsFunc(r.goals, func(g rule) bool { return !g.isUnconditional })
	r.gates = builder.Truths(gates...)
	r.set, r.blocker = r.gates, builder.Constant(0)
	if !r.isGateOnly {
		r.set, r.blocker = builder.Allocate(len(r.all)), builder.Allocate(1)
	}
	for i := range r.vitals {
		if goal := program.Goals[r.vitals[i].goal]; findCheapConjunct(goal) != goal.Applies {
			r.vitals[i].excluded = new(builder.DeferredCondition(core.Logic(core.Not, goal.Applies)))
		}
	}
	return r
}

// findCheapConjunct returns the gate of a vital goal if its Applies implies that, and else Applies.
func findCheapConjunct(goal *core.Goal) *core.Expr {
	if goal.Applies.Op == core.And && slices.Contains(goal.Applies.Args, goal.Gate) {
		return goal.Gate
	}
	return goal.Applies
}

func (r *Rules) compileRule(goal *core.Goal, builder *compiled.Builder) rule {
	compiledRule := rule{Goal: goal, args: make([][]compiled.Register, len(goal.Options))}
	conditions := make([]*core.Expr, len(goal.Options))
	compiledRule.argsCode = builder.Local(func() {
		for i, option := range goal.Options {
			conditions[i] = option.Ready
			for j := 0; option.Literals < 0 && j < len(option.Args); j++ {
				compiledRule.args[i] = append(compiledRule.args[i], builder.Value(option.Args[j]))
			}
		}
	})
	switch {
	case goal.Loop != nil:
		compiledRule.objects = r.compileObjectRule(goal, conditions, builder)
	case slices.ContainsFunc(conditions, func(e *core.Expr) bool { return !e.IsTrue() }):
		compiledRule.optionsCode = builder.Local(func() { compiledRule.options = builder.Truths(conditions...) })
	default:
		compiledRule.isUnconditional, compiledRule.options = true, builder.Constant(int64(AllOptions(goal)))
	}
	return compiledRule
}

// AllOptions returns the set of all of a goal's options.
func AllOptions(goal *core.Goal) uint64 { return 1<<len(goal.Options) - 1 }

// IsUnconditional reports whether all of a goal's options are admissible whenever the goal is.
func (r *Rules) IsUnconditional(goal *core.Goal) bool { return r.goals[goal.Index].isUnconditional }
