package policylang

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// countClause increments the clause count, and reports whether it is within MaxClauses.
func (c *policyChecker) countClause(span core.Span) bool {
	c.clauseCount++
	if c.clauseCount == core.MaxClauses+1 {
		c.Report(span, "merge orders with holes, as in \"stay out of {z: Zone}\"", "a policy has at most %d clauses of orders and invariants", core.MaxClauses)
	}
	return c.clauseCount <= core.MaxClauses
}

// indexTargets lists the options that each effect, action, goal and path names.
func (c *policyChecker) indexTargets() {
	c.targets = map[string][]*core.Option{}
	for _, action := range c.Program.Actions {
		for _, name := range action.ListTargets() {
			c.targets[name] = nil
		}
	}
	for option := range c.Program.Options {
		for _, name := range option.ListTargets() {
			c.targets[name] = append(c.targets[name], option)
		}
	}
}

// targetSet holds the goals, options and actions that a list of targets resolves to.
type targetSet struct {
	goals   []*core.Goal
	options []uint64
	actions []*core.Action
}

func (c *policyChecker) resolveTargets(targets []string) *targetSet {
	key := strings.Join(targets, " ")
	if c.targetSets[key] != nil {
		return c.targetSets[key]
	}
	var options []*core.Option
	for _, target := range slices.Compact(slices.Sorted(slices.Values(targets))) {
		options = append(options, c.targets[target]...)
	}
	slices.SortFunc(options, func(a, b *core.Option) int { return cmp.Or(a.Goal.Index-b.Goal.Index, a.Index-b.Index) })
	covered, masks, seen := &targetSet{actions: []*core.Action{}}, map[*core.Goal]uint64{}, map[*core.Action]bool{}
	for _, option := range options {
		if masks[option.Goal] == 0 {
			covered.goals = append(covered.goals, option.Goal)
		}
		masks[option.Goal] |= 1 << option.Index
		if !seen[option.Action] && option.Action.Name != "" {
			seen[option.Action], covered.actions = true, append(covered.actions, option.Action)
		}
	}
	covered.options, c.targetSets[key] = c.buildOptionMasks(covered.goals, masks), covered
	return covered
}

// buildOptionMasks returns one option mask per goal of the policy. For a single goal the result is a slice of a
// shared buffer, so that one order per goal does not need quadratic memory.
func (c *policyChecker) buildOptionMasks(goals []*core.Goal, masks map[*core.Goal]uint64) []uint64 {
	count := len(c.Program.Goals)
	if len(goals) != 1 {
		sets := make([]uint64, count)
		for _, goal := range goals {
			sets[goal.Index] = masks[goal]
		}
		return sets
	}
	mask := masks[goals[0]]
	if c.maskBuffers[mask] == nil {
		c.maskBuffers[mask] = make([]uint64, 2*count)
		c.maskBuffers[mask][count] = mask
	}
	return c.maskBuffers[mask][count-goals[0].Index:][:count:count]
}

// checkBan checks a forbids or a never.
func (c *policyChecker) checkBan(decl clauseDecl, holes []*core.Hole) *core.Ban {
	ban := &core.Ban{Span: decl.verb.Span}
	for _, path := range decl.targets {
		if c.checkTarget(path) {
			ban.Targets = append(ban.Targets, path.String())
		}
	}
	covered := c.resolveTargets(ban.Targets)
	s := &check.Scope{Holes: holes, Actions: covered.actions}
	ban.Goals, ban.Options = covered.goals, covered.options
	if len(ban.Goals) == 1 {
		s.Loops, s.Lane = newGoalScope(ban.Goals[0]).Loops, ban.Goals[0].Lane
	}
	ban.When = c.CheckKind(decl.value, s, core.Bool)
	return ban
}

func (c *policyChecker) checkTarget(path syntax.Path) bool {
	_, declared := c.targets[path.Name.Text]
	if path.Part == nil {
		c.recordTarget(path.Name)
	}
	switch {
	case path.Part != nil:
		goal := c.ResolveGoal(path.Name)
		return goal != nil && c.ResolveOption(goal, *path.Part) != nil
	case c.Program.Fallback.Matches(path.Name.Text):
		c.reportFallbackTarget(path.Name.Span)
	case declared || c.Program.Goal(path.Name.Text) != nil:
		return true
	default:
		c.ReportUndeclared(path.Name, "effect, action or goal", func() []string {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(c.targets)), func(name string) bool { return strings.Contains(name, ".") })
		})
	}
	return false
}

func (c *policyChecker) reportFallbackTarget(span core.Span) {
	c.Report(span, "give the fallback an action of its own, with no effects", "this would bind the fallback %s, which must always be allowed", c.Program.Fallback.Action.Name)
}

// resolveSingleGoal checks the target of a demands or an always.
func (c *policyChecker) resolveSingleGoal(decl clauseDecl) *core.Goal {
	if path := decl.targets[0]; len(decl.targets) > 1 || path.Part != nil {
		c.Report(path.Name.Span, "name one goal", "%s takes a single goal", decl.verb.Text)
		return nil
	}
	return c.ResolveGoal(decl.targets[0].Name)
}

func (c *policyChecker) checkInvariants() {
	isDeclared := map[string]bool{}
	for _, decl := range c.file.invariants {
		if !c.CheckUnique(decl.name, isDeclared[decl.name.Text]) || !c.countClause(decl.name.Span) {
			continue
		}
		isDeclared[decl.name.Text] = true
		if decl.verb.Is("assert", "assume") {
			c.checkClaim(decl)
			continue
		}
		invariant := &core.Invariant{Name: decl.name.Text}
		if decl.verb.Is("never") {
			invariant.Ban = *c.checkBan(decl.clauseDecl, nil)
		} else {
			invariant.When = c.CheckKind(decl.value, &check.Scope{}, core.Bool)
			invariant.Goal = c.resolveSingleGoal(decl.clauseDecl)
			if invariant.Goal != nil && !invariant.Goal.Vital {
				c.Report(decl.targets[0].Name.Span, "declare it as: vital goal "+invariant.Goal.Name, "always needs a vital goal, since a demand removes any other")
			}
		}
		invariant.Span = decl.name.Span
		c.Program.Invariants = append(c.Program.Invariants, invariant)
	}
}

func (c *policyChecker) checkClaim(decl invariantDecl) {
	claim := &core.Claim{Name: decl.name.Text, Condition: c.CheckKind(decl.value, &check.Scope{}, core.Bool), Span: decl.name.Span, Generation: decl.generation}
	if decl.verb.Is("assert") {
		c.Program.Assertions = append(c.Program.Assertions, claim)
	} else {
		c.Program.Assumptions = append(c.Program.Assumptions, claim)
	}
}
