package policylang

import (
	"errors"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

// ParentReader returns the policy that the file called child names as path after "extends".
type ParentReader func(child, path string) (core.Source, error)

// ReadInTurn returns a reader for one check, which gives parents in turn, whatever the paths.
func ReadInTurn(parents []core.Source) ParentReader {
	return func(string, string) (core.Source, error) {
		if len(parents) == 0 {
			return core.Source{}, errors.New("it is not among the policy's stored files")
		}
		parent := parents[0]
		parents = parents[1:]
		return parent, nil
	}
}

// parsePolicy parses a policy and merges it with those that it extends. If readParent is nil, it parses only the policy's own file.
func parsePolicy(r *syntax.Reporter, readParent ParentReader) *file {
	f, _ := parseFile(r, 0, readParent)
	return f
}

// parseFile parses the file that starts at the byte offset start of the source.
func parseFile(r *syntax.Reporter, start int, readParent ParentReader) (*file, *policyParser) {
	p, f := &policyParser{syntax.NewParserAt(r, start)}, &file{Declarations: syntax.Declarations{UnparsedNames: map[string]bool{}}}
	var parent *file
	if path := p.scanNames(); path != nil && readParent != nil {
		parent = p.parseParent(*path, readParent)
	}
	if parent != nil {
		f.generation = parent.generation + 1
	}
	p.parseDeclarations(f)
	if parent != nil {
		return merger{r, parent}.addChild(f), p
	}
	if readParent != nil {
		merger{r, f}.rejectInheritanceForms()
	}
	return f, p
}

// scanNames collects the names that change how words parse, and returns the path after "extends", or nil.
func (p *policyParser) scanNames() (path *syntax.Token) {
	p.Actions, p.Values = map[string]bool{}, map[string]bool{}
	for i, braceDepth := 0, 0; i < len(p.Tokens); i++ {
		switch keyword, name := p.Peek(i), p.Peek(i+1); {
		case keyword.Is("{"):
			braceDepth++
		case keyword.Is("}"):
			braceDepth--
		case braceDepth > 0 && !keyword.StartsLine || !name.IsName():
		case keyword.Is("action"):
			p.Actions[name.Text] = true
		case keyword.Is("fact", "let"):
			p.Values[name.Text] = true
		case keyword.Is("agent") && p.Peek(i+2).Is("extends") && p.Peek(i+3).Kind == syntax.StringToken:
			path = p.Peek(i + 3)
		}
	}
	return path
}

// parseParent parses the policy at path. It returns nil after a fatal problem.
func (p *policyParser) parseParent(path syntax.Token, readParent ParentReader) *file {
	source, err := readParent(p.GetFileName(path.Span), path.Text)
	switch {
	case err != nil:
		p.ReportFatal(path.Span, "give its path from this file's directory, with / between the parts; in Go, use runtime.LoadFS", "%s cannot be read: %v", path.Text, err)
	case slices.ContainsFunc(p.ListFiles(), func(file core.Source) bool { return file.File == source.File }):
		p.ReportFatal(path.Span, "break the cycle", "%s extends itself", source.File)
	case len(p.Parents) == core.MaxAncestors:
		p.ReportFatal(path.Span, "merge some of them", "a policy extends at most %d others, directly or not", core.MaxAncestors)
	default:
		parent, parser := parseFile(p.Reporter, p.AppendParent(source), readParent)
		maps.Copy(p.Actions, parser.Actions)
		maps.Copy(p.Values, parser.Values)
		return parent
	}
	return nil
}

// merger adds the declarations of a child to those that it inherits.
type merger struct {
	*syntax.Reporter
	*file
}

func (m merger) rejectInheritanceForms() {
	const hint = `name the parent, as in: agent sniper extends "guard.bridle"`
	for _, decl := range slices.Concat(m.overrides.params, m.overrides.lets) {
		m.Report(decl.Name.Span, hint, "there is no inherited %s to override", decl.Name.Text)
	}
	for _, goal := range m.overrides.goals {
		m.Report(goal.name.Span, hint, "there is no inherited %s to override", goal.name.Text)
	}
	for _, goal := range m.goals {
		if goal.placement != nil {
			m.Report(goal.placement.Span, "move the goal in the file, or "+hint, "%s is for a policy that extends another", goal.placement.Text)
		}
	}
}

// addChild returns the merged declarations.
func (m merger) addChild(child *file) *file {
	m.rejectRedeclarations(child)
	m.applyOverrides(child.overrides)
	m.insertGoals(child.goals)
	maps.Copy(m.UnparsedNames, child.UnparsedNames)
	m.agents, m.generation = child.agents, child.generation
	m.Enums, m.Lets, m.facts = append(m.Enums, child.Enums...), append(m.Lets, child.Lets...), append(m.facts, child.facts...)
	m.actions, m.fallbacks, m.orders = append(m.actions, child.actions...), append(m.fallbacks, child.fallbacks...), append(m.orders, child.orders...)
	m.invariants, m.learns = append(m.invariants, child.invariants...), append(m.learns, child.learns...)
	m.periods, m.variables = append(m.periods, child.periods...), append(m.variables, child.variables...)
	return m.file
}

func getGoalName(goal goalDecl) syntax.Token                 { return goal.name }
func getLetName(let syntax.LetDecl) syntax.Token             { return let.Name }
func getVariableName(variable syntax.StateDecl) syntax.Token { return variable.Name }

func findIndex[T any](all []T, getName func(T) syntax.Token, name string) int {
	return slices.IndexFunc(all, func(decl T) bool { return getName(decl).Text == name })
}

// findInherited returns the index of the declaration called name, or reports a problem and returns -1.
func findInherited[T any](m merger, all []T, getName func(T) syntax.Token, name syntax.Token, description string) int {
	index := findIndex(all, getName, name.Text)
	if index < 0 && !m.UnparsedNames[name.Text] {
		var names []string
		for _, decl := range all {
			names = append(names, getName(decl).Text)
		}
		m.RecordCandidates(name, description, func() []string { return names })
		m.Report(name.Span, spell.Hint(name.Text, names), "there is no inherited %s %s", description, name.Text)
	}
	if index >= 0 {
		m.RecordInheritedUse(description, name, getName(all[index]))
	}
	return index
}

func (m merger) rejectRedeclarations(child *file) {
	for _, goal := range child.goals {
		if findIndex(m.goals, getGoalName, goal.name.Text) >= 0 {
			m.Report(goal.name.Span, "write override before it, or rename it", "the goal %s is inherited", goal.name.Text)
		}
	}
	for _, let := range child.Lets {
		if findIndex(m.Lets, getLetName, let.Name.Text) >= 0 {
			m.Report(let.Name.Span, "write override before it, or rename it", "the let %s is inherited", let.Name.Text)
		}
	}
	for _, variable := range child.variables {
		if variable.Next == nil && findIndex(m.variables, getVariableName, variable.Name.Text) >= 0 {
			m.Report(variable.Name.Span, "write: override param "+variable.Name.Text+" = ...", "%s is inherited", variable.Name.Text)
		}
	}
}

func (m merger) applyOverrides(all overrides) {
	readers, isOverridden := findProtectedNames(m.file), map[string]bool{}
	markOverridden := func(name syntax.Token) {
		if isOverridden[name.Text] {
			m.Report(name.Span, "remove one of the two", "%s is overridden twice", name.Text)
		}
		isOverridden[name.Text] = true
	}
	for _, param := range all.params {
		markOverridden(param.Name)
		switch index := findInherited(m, m.variables, getVariableName, param.Name, "param"); {
		case index < 0:
		case m.variables[index].Next != nil:
			m.Report(param.Name.Span, "override a param, a goal or a let", "%s is a state, which cannot be replaced", param.Name.Text)
		default:
			m.variables[index].Initial = param.Value
		}
	}
	for _, let := range all.lets {
		markOverridden(let.Name)
		switch index := findInherited(m, m.Lets, getLetName, let.Name, "let"); {
		case index < 0:
		case readers[let.Name.Text] != "":
			m.Report(let.Name.Span, "make it a param in the parent, whose proofs then cover its range", "%s cannot be replaced, because %s reads it", let.Name.Text, readers[let.Name.Text])
		default:
			m.Lets[index] = let
		}
	}
	clear(isOverridden)
	for _, goal := range all.goals {
		markOverridden(goal.name)
		m.overrideGoal(goal)
	}
}

func (m merger) overrideGoal(goal goalDecl) {
	switch index := findInherited(m, m.goals, getGoalName, goal.name, "goal"); {
	case index < 0:
	case m.goals[index].vital:
		m.Report(goal.name.Span, "add a vital goal before it", "the vital goal %s cannot be replaced", goal.name.Text)
	case goal.vital || goal.alongside != m.goals[index].alongside:
		m.Report(goal.name.Span, "declare a new goal", "override cannot change whether %s is vital, or runs alongside", goal.name.Text)
	case goal.placement != nil:
		m.Report(goal.placement.Span, "remove it", "an overridden goal keeps its rank")
	default:
		m.goals[index] = goal
	}
}

// insertGoals adds each goal at its rank. Goals that go after the same one keep their order.
func (m merger) insertGoals(added []goalDecl) {
	var lastVital string
	for _, goal := range m.goals {
		if goal.vital {
			lastVital = goal.name.Text
		}
	}
	lastFollowers := map[string]string{}
	for _, goal := range added {
		if findIndex(m.goals, getGoalName, goal.name.Text) >= 0 && len(m.Problems) > 0 {
			continue
		}
		index := len(m.goals)
		if goal.placement != nil && findInherited(m, m.goals, getGoalName, *goal.neighbor, "goal") >= 0 {
			index = findIndex(m.goals, getGoalName, goal.neighbor.Text)
			if goal.placement.Is("after") {
				index = max(index, findIndex(m.goals, getGoalName, lastFollowers[goal.neighbor.Text])) + 1
				lastFollowers[goal.neighbor.Text] = goal.name.Text
			}
			if !goal.vital && index <= findIndex(m.goals, getGoalName, lastVital) {
				m.Report(goal.neighbor.Span, "put it after "+lastVital+", or make it vital", "only a vital goal may go before the inherited vital goal %s", lastVital)
			}
		}
		m.goals = slices.Insert(m.goals, index, goal)
	}
}
