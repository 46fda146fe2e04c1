package procedurelang

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// convertAssignment converts value to the type of the target artifact, truncating extra digits toward zero.
func (c *stepChecker) convertAssignment(to *Artifact, value *core.Expr, span core.Span) Assignment {
	switch t := value.Type; {
	case to.IsList():
		c.Report(span, "a list comes from the inputs, a tool or a model", "rules do not write the list %s", to.Name)
	case check.IsInvalid(value) || to.Type.Kind == core.Invalid:
	case t.Kind == core.Text && to.Type.Enum != nil:
		c.Report(span, "write one of these, with no quotes: "+strings.Join(to.Type.Enum.Members, ", "), "%s is %s, but this is text", to.Name, to.Type.Name())
	case t.Kind != to.Type.Kind || t.Enum != to.Type.Enum:
		c.Report(span, "give it a value of its type", "%s is %s, but this is %s", to.Name, to.Type.Name(), t.Name())
	default:
		value = c.Rescale(value, to.Type.Scale, span)
		value.Span = span
	}
	return Assignment{to, value}
}

func (c *stepChecker) checkAssignment(to *Artifact, n *syntax.Node) Assignment {
	value := c.CheckExpr(n, &check.Scope{}, to.Type)
	c.checkDeclaredReads(c.procedure.ReadBy(value), n.Span)
	return c.convertAssignment(to, value, n.Span)
}

func (c *stepChecker) recordWrite(a *Artifact, span core.Span) {
	if a.Role == RoleInput || a.Role == RoleFact {
		c.Report(span, "declare an artifact to hold the new value", "the %s %s cannot be written", a.Role, a.Name)
	}
	c.written = append(c.written, a)
	if !slices.Contains(c.step.Writes, a) {
		c.step.Writes = append(c.step.Writes, a)
	}
}

func (c *stepChecker) checkWrites(clause stepClause) (all []Assignment) {
	s := c.step
	for _, item := range clause.items {
		if strings.Contains(item.Name.Text, ".") && s.Lane == ByExternal {
			c.checkFieldPath(item)
			continue
		}
		to := c.resolveArtifact(c.procedure.Artifacts, item.Name, "artifact")
		switch isProvided := s.Lane == ByExternal || s.Lane == ByModel; {
		case to == nil:
			continue
		case s.Callee != nil:
			all = append(all, c.checkCallOutput(to, item)...)
		case s.Lane == ByExternal && item.Value != nil:
			c.checkAnswerPath(&to.Field, item.Value)
		case isProvided && item.Value != nil:
			c.Report(item.Value.Span, "compute it in a task by rules", "the value of %s comes from the %s lane", to.Name, s.Lane)
		case !isProvided && item.Value == nil:
			c.Report(item.Name.Span, "write "+to.Name+" = …", "%s needs a value", to.Name)
		case !isProvided:
			all = append(all, c.checkAssignment(to, item.Value))
		}
		c.recordWrite(to, item.Name.Span)
	}
	return all
}

// checkCallOutput checks "writes artifact = output" in a call.
func (c *stepChecker) checkCallOutput(to *Artifact, item syntax.Argument) []Assignment {
	name := item.Name
	if item.Value != nil && !item.Value.IsBareName() {
		c.Report(item.Value.Span, "compute it in the next task", "a call writes the outputs of %s as they are", c.step.Callee.Name)
		return nil
	} else if item.Value != nil {
		name = item.Value.Path.Name
	}
	from := c.resolveArtifact(c.step.Callee.Role(RoleOutput), name, "output")
	if from != nil && from.IsList() {
		c.Report(name.Span, "return what you need of it", "a call does not return a list")
	}
	if from == nil || from.IsList() {
		return nil
	}
	return []Assignment{c.convertAssignment(to, core.NewSlot(from.Type, from.Slot), name.Span)}
}

func (c *stepChecker) checkPassesClause(clause stepClause) {
	s := c.step
	if s.Callee == nil {
		c.Report(clause.keyword.Span, "add: calls NAME", "%s calls no procedure", s.Name)
		return
	}
	for _, item := range clause.items {
		if item.Value == nil {
			item.Value = &syntax.Node{Kind: syntax.PathNode, Path: syntax.Path{Name: item.Name}, Span: item.Name.Span}
		}
		if to := c.resolveArtifact(s.Callee.Role(RoleInput), item.Name, "input"); to != nil {
			s.Passes = append(s.Passes, c.checkAssignment(to, item.Value))
		}
	}
}

func (c *stepChecker) checkRequiredInputs() {
	if s := c.step; s.Callee != nil {
		for _, input := range s.Callee.Role(RoleInput) {
			if !input.Optional && !slices.ContainsFunc(s.Passes, func(a Assignment) bool { return a.To == input }) {
				c.Report(s.Span, "add: passes "+input.Name+" = …", "%s needs the input %s", s.Callee.Name, input.Name)
			}
		}
	}
}
