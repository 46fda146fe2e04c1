package check

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// findObjectLet returns the let called name if its value is "best ...", and else nil.
func (c *Checker) findObjectLet(name string) *LetState {
	if let := c.Lets[name]; let != nil && let.decl.Value.Kind == syntax.BestNode {
		return let
	}
	return nil
}

// checkBest returns the fold for the best object's key, or for its first field if the list has no key.
func (c *Checker) checkBest(n *syntax.Node) *core.Expr {
	loop := c.DeclareLoop(*n.Loop, &Scope{}, 1)
	s := &Scope{Loops: []*core.Loop{loop}, foldDepth: 1}
	rank, condition := c.BuildSortKey(c.CheckKind(n.Args[0], s, core.Number)), c.CheckKind(n.Args[1], s, core.Bool)
	if loop.List == nil || len(loop.List.Fields) == 0 || IsInvalid(rank) || IsInvalid(condition) {
		return NewInvalid()
	}
	field := loop.List.Key
	if field == nil {
		field = loop.List.Fields[0]
	}
	e := NewFold(core.Best, loop, condition, rank, core.NewObjectField(loop, field))
	e.Value = core.Truth(n.Text == "max")
	return c.RejectWitness(c.CheckVisitLimit(e, n.Span), "best", n.Span)
}

// readBestField returns the field called name of the object that let is.
func (c *Checker) readBestField(let *LetState, name syntax.Token) *core.Expr {
	best := c.resolveLet(let, name.Span)
	if IsInvalid(best) {
		if list := c.Program.Fact(let.decl.Value.Loop.List.Text); list != nil && c.IsRecovering() {
			c.ResolveField(list.Fields, name, "field")
		}
		return NewInvalid()
	}
	field := c.ResolveField(best.Loop.List.Fields, name, "field")
	if field == nil {
		return NewInvalid()
	}
	if let.bestFields == nil {
		let.bestFields = map[*core.Field]*core.Expr{best.Args[2].Field: best}
	}
	if let.bestFields[field] == nil {
		let.bestFields[field] = core.SelectBestField(best, field)
	}
	return core.NewCompound(core.Let, field.Type, let.bestFields[field])
}
