package policylang

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Condition is a boolean expression in the scope of a policy that it is no part of.
type Condition struct {
	Expr *core.Expr
	// Program has the policy's slots followed by the condition's own, and declares only the history that the policy does not keep.
	Program *core.Program
	// InputSlots and InputLists are all that the condition reads from the policy's report.
	InputSlots []int
	InputLists []*core.Fact
	// NeedsDecisions is false if the condition depends only on the facts, and on the goals and options that were chosen.
	NeedsDecisions bool
}

// CheckCondition parses and checks source in the scope of policy. Its error is of type core.Problems.
func CheckCondition(policy *core.Program, source core.Source) (*Condition, error) {
	files := policy.ListFiles()
	c, err := checkDeclarations(files[0], ReadInTurn(files[1:]), policy.Release1)
	if err != nil {
		return nil, err
	}
	policySlotCount, policyHistoryCount := c.Program.Slots, len(c.Program.Histories)
	c.Reporter = &syntax.Reporter{Source: &source}
	c.Release1 = false
	node := parseCondition(c.Reporter)
	if err := c.Err(); err != nil {
		return nil, err
	}
	condition := &Condition{Expr: c.CheckKind(node, &check.Scope{}, core.Bool)}
	if err := c.Err(); err != nil {
		return nil, err
	}
	check.WalkThroughHistories([]*core.Expr{condition.Expr}, func(e *core.Expr) {
		condition.NeedsDecisions = condition.NeedsDecisions || needsDecisions(e, policy)
	})
	mirrors := map[*core.History]*core.History{}
	check.WalkThroughHistories([]*core.Expr{condition.Expr}, func(e *core.Expr) {
		// The policy keeps the previous value of a state only if it reads that itself.
		if state := e.Previous; state != nil && state.Slot < policySlotCount && state.PreviousSlot >= policySlotCount {
			if mirrors[state] == nil {
				mirrors[state] = c.declareMirror(state)
			}
			e.Previous = mirrors[state]
		}
		condition.addInputs(e, policySlotCount)
	})
	condition.Program = &core.Program{Source: source, Slots: c.Program.Slots, Histories: c.Program.Histories[policyHistoryCount:]}
	return condition, nil
}

// declareMirror declares a history that copies state on each tick, and takes over its PreviousSlot.
func (c *policyChecker) declareMirror(state *core.History) *core.History {
	mirror := &core.History{
		Field: state.Field, When: core.Constant(core.BoolType, 1), Value: core.NewSlot(state.Type, state.Slot), PreviousSlot: state.PreviousSlot,
		Initial: core.Unknown, AfterGap: core.Unknown, Key: core.HashValues("mirror", state.Key),
	}
	mirror.Slot = c.AllocateSlots(1, syntax.FirstLine)
	c.Program.Histories = append(c.Program.Histories, mirror)
	return mirror
}

func parseCondition(r *syntax.Reporter) (node *syntax.Node) {
	const example = "battery < 20 and not doing CHARGE"
	p := syntax.NewParser(r)
	p.TryParse(func() {
		if p.Peek(0).Kind == syntax.EndToken {
			p.Fail(syntax.FirstLine, "as in: "+example, "the condition is empty")
		}
		node = p.ParseExpression(example)
		if p.Peek(0).Kind != syntax.EndToken {
			p.FailExpected("an operator, or the end of the condition", "as in: "+example)
		}
	})
	return node
}

// needsDecisions reports whether e reads a slot that is not a fact, a history, or the goal or the option of a lane.
func needsDecisions(e *core.Expr, policy *core.Program) bool {
	slot := int(e.Value)
	if e.Op != core.Slot || e.Scopes != 0 || e.History != nil || e.Previous != nil || slot < policy.ReportSlots {
		return false
	}
	return !slices.Contains(policy.Lanes, core.Lane(slot-core.LaneGoal)) && !slices.Contains(policy.Lanes, core.Lane(slot-core.LaneOption))
}

// addInputs records what e reads from the policy's slots. It detaches e from the policy's history, which the policy updates itself.
func (c *Condition) addInputs(e *core.Expr, policySlotCount int) {
	list := e.List
	if e.Loop != nil {
		list = e.Loop.List
	}
	if list != nil && !slices.Contains(c.InputLists, list) {
		c.InputLists = append(c.InputLists, list)
	}
	if slot := int(e.Value); e.Op == core.Slot && e.Scopes == 0 && slot < policySlotCount {
		e.History = nil
		e.Previous = nil
		if !slices.Contains(c.InputSlots, slot) {
			c.InputSlots = append(c.InputSlots, slot)
		}
	}
}
