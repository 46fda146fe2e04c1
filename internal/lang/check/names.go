package check

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Scope holds the bindings that an expression may read in addition to facts and lets.
type Scope struct {
	Loops     []*core.Loop
	foldDepth int
	Lane      int // the lane that "doing p" tests, where p is the goal's loop variable
	Holes     []*core.Hole
	Actions   []*core.Action // the actions that the enclosing clause targets
	ownState  *Variable      // the state whose "next" this is
}

func (s *Scope) findLoop(name string) *core.Loop {
	for _, loop := range slices.Backward(s.Loops) {
		if loop.Variable == name {
			return loop
		}
	}
	return nil
}

// NewInvalid returns the placeholder for an expression whose error is already reported.
func NewInvalid() *core.Expr { return &core.Expr{} }

func (c *Checker) isInScope(name string, s *Scope) bool {
	return c.IsValue(name) || s.findLoop(name) != nil || core.Find(s.Holes, name) != nil
}

// resolveName resolves an unqualified name. If expected is an enum, its members shadow other declarations.
func (c *Checker) resolveName(name syntax.Token, s *Scope, expected core.Type) *core.Expr {
	fact, hole := c.Program.Fact(name.Text), core.Find(s.Holes, name.Text)
	c.recordValueCandidates(name, s, expected)
	if name.Is("true", "false") {
		return core.Constant(core.BoolType, core.Truth(name.Is("true")))
	}
	if expected.Kind == core.Member && expected.Enum != nil && expected.Enum.Index(name.Text) >= 0 {
		if fact != nil && fact.Type.Enum == expected.Enum {
			c.Report(name.Span, "rename the fact or the member", "%s is both a fact and a member of %s", name.Text, expected.Name())
		} else if state := c.States[name.Text]; state != nil && state.Type.Enum == expected.Enum {
			c.Report(name.Span, "rename one of the two", "%s is both a state or a param and a member of %s", name.Text, expected.Name())
		}
		return c.useMember(expected.Enum, name)
	}
	c.recordValueUse(name, s)
	if loop := s.findLoop(name.Text); loop != nil && loop.List == nil {
		return NewInvalid()
	} else if loop != nil && loop.List.Element != nil {
		return core.NewObjectField(loop, loop.List.Element)
	}
	switch enums := c.Members[name.Text]; {
	case hole != nil:
		e := core.NewScopedSlot(hole.Type, hole.Slot, core.ChoiceScope)
		e.Symbol = "{}"
		return e
	case s.findLoop(name.Text) != nil, c.findObjectLet(name.Text) != nil:
		c.Report(name.Span, "read one of its fields, as in "+name.Text+".id", "%s is an object", name.Text)
	case fact != nil && fact.Element != nil:
		c.Report(name.Span, "as in: min(v for v in "+name.Text+"), or count(v in "+name.Text+" when …)", "%s is a list", name.Text)
	case fact != nil && fact.IsList():
		c.Report(name.Span, "as in: "+syntax.FunctionUsage["any"], "%s is a list", name.Text)
	case fact != nil:
		return core.NewFieldSlot(&fact.Field)
	case c.States[name.Text] != nil:
		return c.readVariable(c.States[name.Text], s, name.Span)
	case c.Lets[name.Text] != nil:
		value := c.resolveLet(c.Lets[name.Text], name.Span)
		e := core.NewCompound(core.Let, value.Type, value)
		e.Ratio, e.Interval = value.Ratio, value.Interval
		return e
	case name.Is("unknown", "null", "nil", "none") && enums == nil:
		c.Report(name.Span, "write known(x), or not known(x)", "%s is not a value to compare with", name.Text)
	case len(s.Actions) > 0 && core.Find(s.Actions[0].Params, name.Text) != nil && enums == nil:
		c.Report(name.Span, "write "+s.Actions[0].Name+"."+name.Text, "there is no fact or let %s", name.Text)
	case expected.Kind == core.Member:
		c.reportUnknownMember(name, expected.Enum)
	case len(enums) == 1:
		return c.useMember(enums[0], name)
	case len(enums) > 1:
		c.Report(name.Span, "write "+enums[0].Name+"."+name.Text, "%s is a member of several enums", name.Text)
	case c.Program.Goal(name.Text) != nil:
		c.Report(name.Span, "write doing "+name.Text, "%s is a goal, not a value", name.Text)
	default:
		c.ReportUndeclared(name, "fact or let", func() []string {
			return slices.Concat(core.Names(s.Holes), core.Names(c.Program.Facts), slices.Sorted(maps.Keys(c.Lets)), slices.Sorted(maps.Keys(c.States)), slices.Sorted(maps.Keys(c.Members)), []string{"true", "false"})
		})
	}
	return NewInvalid()
}

func (c *Checker) reportUnknownMember(name syntax.Token, enum *core.Enum) {
	c.ReportUndeclared(name, enum.Name, func() []string { return enum.Members })
}

// resolveQualifiedName resolves an object's field, an action's argument or an enum's member.
func (c *Checker) resolveQualifiedName(name, part syntax.Token, s *Scope) *core.Expr {
	loop, enum, action := s.findLoop(name.Text), c.Enums[name.Text], c.Actions[name.Text]
	switch {
	case loop != nil, c.findObjectLet(name.Text) != nil:
		c.recordValueUse(name, s)
	case enum != nil:
		c.RecordUse(enum, name)
	default:
		c.RecordUse(action, name)
	}
	switch {
	case loop != nil && loop.List == nil:
	case loop != nil && loop.List.Element != nil:
		c.Report(part.Span, "write "+name.Text+" alone", "%s is a plain value, and has no fields", name.Text)
	case loop != nil:
		if field := c.ResolveField(loop.List.Fields, part, "field"); field != nil {
			return core.NewObjectField(loop, field)
		}
	case c.findObjectLet(name.Text) != nil:
		return c.readBestField(c.Lets[name.Text], part)
	case enum != nil && enum.Index(part.Text) >= 0:
		return c.useMember(enum, part)
	case enum != nil:
		c.reportUnknownMember(part, enum)
	case action != nil && s.Actions == nil:
		c.Report(name.Span, "read arguments after forbids or never", "the arguments of %s are not known here", action.Name)
	case action != nil:
		if i := slices.IndexFunc(s.Actions, func(a *core.Action) bool { return a != action }); i >= 0 {
			c.Report(name.Span, "name "+action.Name+" as the target, in a clause of its own",
				"this clause also covers %s, which has no %s.%s", s.Actions[i].Name, action.Name, part.Text)
		} else if param := c.ResolveField(action.Params, part, "parameter"); param != nil {
			e := core.NewScopedSlot(param.Type, param.Slot, core.ChoiceScope)
			e.Symbol = action.Name + "." + param.Name
			return e
		}
	case c.Program.Fact(name.Text) != nil:
		c.Report(name.Span, "only a list's objects have fields, as in: min(p."+part.Text+" for p in "+name.Text+")", "%s is not an object", name.Text)
	default:
		c.ReportUndeclared(name, "object", func() []string {
			candidates := core.Names(s.Actions)
			for _, loop := range s.Loops {
				candidates = append(candidates, loop.Variable)
			}
			return candidates
		})
	}
	return NewInvalid()
}

// listLevel is a list, and the scope of a loop over it.
type listLevel struct {
	list  *core.Fact
	level int
}

// DeclareLoop declares a loop variable. The result's List is nil if the list name is invalid.
func (c *Checker) DeclareLoop(decl syntax.LoopClause, s *Scope, level int) *core.Loop {
	loop := &core.Loop{Variable: decl.Variable.Text, Scope: level}
	if c.IsValue(loop.Variable) || core.Find(s.Holes, loop.Variable) != nil {
		c.Report(decl.Variable.Span, "choose another name", "%s already has a meaning here", loop.Variable)
	}
	switch fact := c.Program.Fact(decl.List.Text); {
	case fact == nil:
		c.ReportUndeclared(decl.List, "list", func() []string {
			return core.Names(slices.DeleteFunc(slices.Clone(c.Program.Facts), func(f *core.Fact) bool { return !f.IsList() }))
		})
	case !fact.IsList():
		c.Report(decl.List.Span, "name a fact that is declared as a list", "%s is not a list", fact.Name)
	default:
		// Loops over one list at one level share a cursor, since no expression reads the objects of both.
		key := listLevel{fact, level}
		if c.cursors[key] == 0 {
			c.cursors[key] = c.AllocateSlots(len(fact.Fields), decl.List.Span)
		}
		loop.List, loop.Cursor = fact, c.cursors[key]
	}
	c.recordLoop(loop, decl)
	return loop
}

// ResolveGoal returns the named goal, or reports a problem and returns nil.
func (c *Checker) ResolveGoal(name syntax.Token) *core.Goal {
	goal := c.Program.Goal(name.Text)
	if goal == nil {
		c.ReportUndeclared(name, "goal", NewNameLister(c.Program.Goals))
	}
	c.RecordUse(goal, name)
	return goal
}

// ResolveOption returns the named option of goal, or reports a problem and returns nil.
func (c *Checker) ResolveOption(goal *core.Goal, name syntax.Token) *core.Option {
	option := core.Find(goal.Options, name.Text)
	if option == nil {
		c.ReportUndeclared(name, "option", NewNameLister(goal.Options))
	}
	c.RecordUse(option, name)
	return option
}
