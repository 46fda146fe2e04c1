package policylang

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// ResolveSymbols records the declarations and the uses of a policy in symbols, whatever its errors.
// The result is only for resolving more names: it may be incomplete, and must not be compiled.
func ResolveSymbols(source core.Source, readParent ParentReader, symbols *syntax.SymbolTable) *core.Program {
	c := runChecker(source, readParent, false, symbols)
	c.recordDeclarations()
	return c.Program
}

func (c *policyChecker) recordDeclarations() {
	declare := func(key any, kind, name string, span core.Span, owner *syntax.Symbol) *syntax.Symbol {
		return c.RecordDeclaration(key, kind, syntax.Token{Text: name, Span: span}, core.Type{}, owner)
	}
	for i, name := range c.file.agents {
		declare(&c.file.agents[i], "agent", name.Text, name.Span, nil)
	}
	c.RecordSharedDeclarations()
	for _, fact := range c.Program.Facts {
		c.RecordFact(fact, "fact")
	}
	for _, action := range c.Program.Actions {
		owner := declare(action, "action", action.Name, action.Span, nil)
		for _, param := range action.Params {
			c.RecordField(param, "parameter", owner)
		}
	}
	for _, decl := range c.file.actions {
		for _, effect := range decl.effects {
			declare(syntax.EffectKey(effect.Text), "effect", effect.Text, effect.Span, nil)
		}
	}
	for _, goal := range c.Program.Goals {
		owner := declare(goal, "goal", goal.Name, goal.Span, nil)
		for _, option := range goal.Options {
			declare(option, "option", option.Name, option.Span, owner)
		}
	}
	for _, order := range c.Program.Orders {
		owner := declare(order, "order", c.Text[order.Span.Start:order.Span.End], order.Span, nil)
		for _, hole := range order.Holes {
			c.RecordField(&hole.Field, "hole", owner)
			for _, phrase := range order.Phrases[1:] {
				c.RecordUse(&hole.Field, syntax.Token{Text: hole.Name, Span: phrase.Span})
			}
		}
	}
	for i, decl := range c.file.invariants {
		declare(&c.file.invariants[i], "invariant", decl.name.Text, decl.name.Span, nil)
	}
}

// recordTarget records an unqualified target, which stands for each goal, action and effect with its name.
func (c *policyChecker) recordTarget(name syntax.Token) {
	if c.Symbols == nil {
		return
	}
	c.RecordUse(c.Program.Goal(name.Text), name)
	c.RecordUse(c.Actions[name.Text], name)
	c.RecordUse(syntax.EffectKey(name.Text), name)
}
