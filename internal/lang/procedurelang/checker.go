package procedurelang

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Finder returns the source of a procedure that another calls.
type Finder func(name string) (core.Source, error)

// callGraph holds the state shared by a procedure and its transitive callees.
type callGraph struct {
	release1       bool // selects the semantics of release 1
	find           Finder
	store          *core.Store
	slots          int
	enums          map[string]*core.Enum // by name and members, so that values can be passed
	callStack      []string
	procedures     []*Procedure
	calleeProblems core.Problems       // the problems in the callees' sources
	invalidCallees map[string]bool     // the callees that did not load, which are not checked again
	symbols        *syntax.SymbolTable // nil except for an editor
}

// procedureChecker checks one procedure of a call graph.
type procedureChecker struct {
	*check.Checker
	graph     *callGraph
	procedure *Procedure
	steps     map[string]bool
}

// Check parses and checks a procedure and its transitive callees. Its error is of type core.Problems.
func Check(source core.Source, find Finder) (*Procedure, error) {
	return checkProcedure(source, find, false)
}

func newCallGraph(find Finder) *callGraph {
	return &callGraph{find: find, store: core.NewStore(), enums: map[string]*core.Enum{}, invalidCallees: map[string]bool{}}
}

func checkProcedure(source core.Source, find Finder, release1 bool) (*Procedure, error) {
	f := newCallGraph(find)
	f.release1 = release1
	p, problems := f.checkSource(source)
	problems = append(problems.Sorted(), f.calleeProblems...)
	if len(problems) > 0 {
		return nil, problems
	}
	p.Store, p.Slots, p.All = f.store, f.slots, f.procedures
	return p, nil
}

func (f *callGraph) checkSource(source core.Source) (*Procedure, core.Problems) {
	p := &Procedure{Source: source}
	r := &syntax.Reporter{Source: &p.Source, Dialect: syntax.ProcedureDialect, Symbols: f.symbols}
	if len(source.Text) > MaxSource {
		r.Report(syntax.FirstLine, "split it into procedures that call each other", "the procedure is larger than %d MiB", MaxSource>>20)
		return nil, r.Problems
	}
	decl := parseProcedure(r)
	if r.Problems != nil && !r.IsRecovering() {
		return nil, r.Problems
	}
	p.Name, p.Description, p.Span = decl.name.Text, decl.description.Text, decl.name.Span
	c := &procedureChecker{check.NewFlowChecker(r, &decl.Declarations, f.store, f.slots), f, p, map[string]bool{}}
	c.Release1 = f.release1
	f.callStack = append(f.callStack, p.Name)
	c.checkDeclarations(decl)
	p.Requires = c.checkContract(decl.requires, "an input", RoleInput)
	p.Ensures = c.checkContract(decl.ensures, "an input or an output", RoleInput, RoleOutput)
	p.Body = c.checkBlock(decl.body)
	if len(p.Body) == 0 {
		c.Report(p.Span, "add a step, such as: task total { writes sum = 1 }", "%s has no steps", p.Name)
	}
	f.callStack, f.slots = f.callStack[:len(f.callStack)-1], c.Program.Slots
	if r.IsRecovering() {
		c.recordDeclarations(decl)
		p.Failures = listFailures(p.Body)
		f.procedures = append(f.procedures, p)
		return p, nil
	}
	if r.Problems != nil {
		return nil, r.Problems
	}
	c.checkTaint()
	p.Failures, f.procedures = listFailures(p.Body), append(f.procedures, p)
	return p, r.Problems
}

func (c *procedureChecker) checkDeclarations(decl *procedureSyntax) {
	c.DeclareEnums()
	for _, name := range slices.Sorted(maps.Keys(c.Enums)) {
		enum := c.Enums[name]
		key := name + ":" + enum.FormatMembers()
		if c.graph.enums[key] == nil {
			c.graph.enums[key] = enum
		}
		c.Enums[name] = c.graph.enums[key]
		for _, member := range enum.Members {
			if index := slices.Index(c.Members[member], enum); index >= 0 { // an empty enum has only a placeholder member
				c.Members[member][index] = c.Enums[name]
			}
		}
	}
	for _, a := range decl.artifacts {
		if c.CheckUnique(a.Name, c.IsValue(a.Name.Text) || a.Name.Is("if", AnyFailure)) {
			c.procedure.Artifacts = append(c.procedure.Artifacts, c.declareArtifact(a))
		}
	}
	c.DeclareLets()
	c.CheckLets()
}

func (c *procedureChecker) declareArtifact(decl artifactDecl) *Artifact {
	a := &Artifact{Fact: &core.Fact{}, Role: decl.role, Optional: decl.optional || decl.role == RoleFact, Declared: c.Quote(decl.declared)}
	if decl.Capacity != nil {
		c.DeclareList(a.Fact, decl.FactDecl)
	} else {
		a.Field = c.DeclareField(decl.FieldDecl, c.AllocateSlots(1, decl.Name.Span))
	}
	c.Program.AddFact(a.Fact)
	value := core.NewSlot(a.Type, a.Slot)
	a.Validity = core.Logic(core.IsKnown, value)
	if a.Type.Kind == core.Number {
		a.Validity = core.Logic(core.And, a.Validity, core.Logic(core.Not, core.Logic(core.Or, core.Logic(core.Less, value, core.Constant(a.Type, a.Type.Min)), core.Logic(core.Less, core.Constant(a.Type, a.Type.Max), value))))
	}
	if a.Optional {
		a.Validity = core.Logic(core.Or, core.Logic(core.Not, core.Logic(core.IsKnown, value)), a.Validity)
	}
	return a
}

func (c *procedureChecker) checkContract(nodes []*syntax.Node, description string, roles ...string) (assertions []*core.Expr) {
	for _, n := range nodes {
		assertion := c.CheckKind(n, &check.Scope{}, core.Bool)
		for _, a := range c.procedure.ReadBy(assertion) {
			if !slices.Contains(roles, a.Role) {
				c.Report(n.Span, "move it to a requires or an ensures of a step", "this part of the contract may read only %s, and %s is not one", description, a.Name)
			}
		}
		assertions = append(assertions, assertion)
	}
	return assertions
}

// resolveCallee returns the named procedure, which is checked once per call graph, or nil on error.
func (c *procedureChecker) resolveCallee(name syntax.Token) *Procedure {
	f := c.graph
	c.RecordUse(procedureKey(name.Text), name)
	c.RecordCandidates(name, "procedure", func() []string { return []string{""} }) // the editor lists the files
	if i := slices.IndexFunc(f.procedures, func(p *Procedure) bool { return p.Name == name.Text }); i >= 0 {
		return f.procedures[i]
	}
	if slices.Contains(f.callStack, name.Text) || len(f.callStack) > MaxCalls {
		c.Report(name.Span, "use a bounded loop", "calls are recursive, or nest deeper than %d: %s → %s", MaxCalls, strings.Join(f.callStack, " → "), name.Text)
		return nil
	}
	if f.invalidCallees[name.Text] {
		c.Report(name.Span, "fix its errors first", "%s does not load", name.Text)
		return nil
	}
	source, err := core.Source{}, errors.New("there are no others")
	if f.find != nil {
		source, err = f.find(name.Text)
	}
	if err != nil {
		c.Report(name.Span, "write it first; a step by external calls a tool", "there is no procedure %s: %v", name.Text, err)
		return nil
	}
	f.slots = c.Program.Slots
	p, problems := f.checkSource(source)
	c.Program.Slots = f.slots
	switch {
	case problems != nil:
		f.calleeProblems = append(f.calleeProblems, problems.Sorted()...)
		c.Report(name.Span, "fix its errors first", "%s does not load", name.Text)
	case p.Name != name.Text:
		c.Report(name.Span, "give the file and the procedure one name", "%s holds the procedure %s", source.File, p.Name)
	default:
		return p
	}
	f.invalidCallees[name.Text] = true
	return nil
}

func listFailures(body []*Statement) (names []string) {
	for s := range Statements(body) {
		if s.Kind == FailStep {
			names = append(names, s.Name)
		}
		for _, name := range s.Failures() {
			if s.Handler(name) == nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckRelease1 is Check for the sources in a run log of format version 1.
func CheckRelease1(source core.Source, find Finder) (*Procedure, error) {
	return checkProcedure(source, find, true)
}
