package wire

import (
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// The names of the groups of variables in an export.
const (
	StateGroup = "state"
	ParamGroup = "params"
	StepGroup  = "steps"
)

// VariableGroup is a policy's declared states, its params, or the current steps of its sequences.
type VariableGroup struct {
	Name string
	// Fields has the name and the type of each. A step is a member of an enum of the sequence's options.
	Fields []*core.Field

	expressions []*core.Expr
	values      []int64
}

// ListVariableGroups returns the groups of program that are not empty.
func ListVariableGroups(program *core.Program) (groups []*VariableGroup) {
	state, params, steps := &VariableGroup{Name: StateGroup}, &VariableGroup{Name: ParamGroup}, &VariableGroup{Name: StepGroup}
	for _, h := range program.Histories {
		if group := map[core.HistoryKind]*VariableGroup{core.State: state, core.Param: params}[h.Kind]; group != nil {
			group.Fields = append(group.Fields, &h.Field)
			group.expressions = append(group.expressions, core.NewSlot(h.Type, h.Slot))
		}
	}
	for _, goal := range program.Goals {
		if goal.Progress == nil || goal.Progress.Ordering != core.Sequence {
			continue
		}
		options := &core.Enum{Name: goal.Name, Members: core.Names(goal.Options)}
		stepType, position := core.Type{Kind: core.Member, Max: int64(len(goal.Options) - 1), Enum: options}, goal.Progress.Position
		if position == nil {
			position = core.Constant(stepType, 0)
		}
		steps.Fields = append(steps.Fields, &core.Field{Name: goal.Name, Type: stepType})
		steps.expressions = append(steps.expressions, position)
	}
	for _, group := range []*VariableGroup{state, params, steps} {
		if group.Fields != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// ReadValues returns the value of each field on the tick of evaluator. It is valid until the next call.
func (g *VariableGroup) ReadValues(evaluator *core.Evaluator) []int64 {
	g.values = g.values[:0]
	for _, e := range g.expressions {
		g.values = append(g.values, evaluator.Value(e))
	}
	return g.values
}

// AppendVariables appends a member for each of groups to an open object that is not empty.
func AppendVariables(line []byte, groups []*VariableGroup, d runtime.Decision) []byte {
	if groups == nil {
		return line
	}
	evaluator := d.Evaluator()
	for _, group := range groups {
		line = jsonline.AppendObject(jsonline.AppendKey(line, group.Name), group.Fields, group.ReadValues(evaluator))
	}
	return line
}
