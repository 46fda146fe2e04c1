package check

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// RecordSharedDeclarations records the enums, lets, states and params in the symbol table, once they are checked.
func (c *Checker) RecordSharedDeclarations() {
	for _, decl := range c.SharedDecls.Enums {
		enum := c.Enums[decl.Name.Text]
		if enum == nil {
			continue
		}
		owner := c.RecordDeclaration(enum, "enum", decl.Name, newEnumType(enum), nil)
		for _, member := range decl.Members {
			c.RecordDeclaration(syntax.MemberKey{Enum: enum, Name: member.Text}, "member", member.Token, newEnumType(enum), owner)
		}
	}
	for _, decl := range c.SharedDecls.Lets {
		let := c.Lets[decl.Name.Text]
		if let == nil {
			continue
		}
		var valueType core.Type
		if let.value != nil && decl.Value.Kind != syntax.BestNode {
			valueType = let.value.Type
		}
		c.RecordDeclaration(let, "let", decl.Name, valueType, nil)
	}
	for _, name := range slices.Sorted(maps.Keys(c.States)) {
		kind := "state"
		if c.States[name].Kind == core.Param {
			kind = "param"
		}
		c.RecordField(&c.States[name].Field, kind, nil)
	}
}

// RecordField records the declaration of field, and returns its symbol.
func (c *Checker) RecordField(field *core.Field, kind string, owner *syntax.Symbol) *syntax.Symbol {
	return c.RecordDeclaration(field, kind, syntax.Token{Text: field.Name, Span: field.Span}, field.Type, owner)
}

// RecordFact records the declaration of a fact or an artifact, with the fields of its objects.
func (c *Checker) RecordFact(fact *core.Fact, kind string) {
	if !fact.IsList() {
		c.RecordField(&fact.Field, kind, nil)
		return
	}
	owner := c.RecordDeclaration(&fact.Field, kind, syntax.Token{Text: fact.Name, Span: fact.Span}, core.Type{}, nil)
	for _, field := range fact.Fields {
		if field != fact.Element {
			c.RecordField(field, "field", owner)
		}
	}
}

func (c *Checker) recordLoop(loop *core.Loop, decl syntax.LoopClause) {
	if c.Symbols == nil {
		return
	}
	var valueType core.Type
	if fact := c.Program.Fact(decl.List.Text); fact != nil {
		c.RecordUse(&fact.Field, decl.List)
	}
	if loop.List != nil && loop.List.Element != nil {
		valueType = loop.List.Element.Type
	}
	c.RecordDeclaration(loop, "variable", decl.Variable, valueType, nil)
}

// recordValueCandidates records all that can start a value in the scope s, if name is the cursor.
func (c *Checker) recordValueCandidates(name syntax.Token, s *Scope, expected core.Type) {
	c.RecordCandidates(name, "value", func() []string {
		names := slices.Concat(core.Names(s.Holes), core.Names(s.Actions), core.Names(c.Program.Facts), slices.Sorted(maps.Keys(c.Lets)), slices.Sorted(maps.Keys(c.States)))
		for _, loop := range s.Loops {
			names = append(names, loop.Variable)
		}
		if expected.Enum != nil {
			return slices.Concat(expected.Enum.Members, names)
		}
		return names
	})
}

// useMember returns the constant for the member of enum called name, and records the use.
func (c *Checker) useMember(enum *core.Enum, name syntax.Token) *core.Expr {
	if c.Symbols != nil {
		c.RecordUse(syntax.MemberKey{Enum: enum, Name: name.Text}, name)
	}
	return core.Constant(newEnumType(enum), int64(enum.Index(name.Text)))
}

// recordValueUse records an unqualified name that is not a member of the expected enum, with the precedence of resolveName.
func (c *Checker) recordValueUse(name syntax.Token, s *Scope) {
	if c.Symbols == nil {
		return
	}
	switch loop, hole, fact := s.findLoop(name.Text), core.Find(s.Holes, name.Text), c.Program.Fact(name.Text); {
	case loop != nil:
		c.RecordUse(loop, name)
	case hole != nil:
		c.RecordUse(&hole.Field, name)
	case fact != nil:
		c.RecordUse(&fact.Field, name)
	case c.States[name.Text] != nil:
		c.RecordUse(&c.States[name.Text].Field, name)
	case c.Lets[name.Text] != nil:
		c.RecordUse(c.Lets[name.Text], name)
	}
}
