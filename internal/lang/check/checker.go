package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

// Checker resolves names and types, and builds the program.
type Checker struct {
	*syntax.Reporter
	SharedDecls *syntax.Declarations
	Program     *core.Program

	Enums         map[string]*core.Enum
	Members       map[string][]*core.Enum
	Lets          map[string]*LetState
	resolving     []string // the stack of lets being checked, for reporting a cycle
	Actions       map[string]*core.Action
	histories     map[historyIdentity]*core.History
	hasher        *core.Fingerprinter
	Release1      bool // selects the semantics of release 1
	listGoalTests map[laneList]*core.Expr
	cursors       map[listLevel]int
	depth         int
	store         *core.Store          // nil in a policy
	Columns       ColumnResolver       // nil except in a query
	States        map[string]*Variable // the states and the params
	// ResolveEnding returns "done" or "failed" for a goal, or for its option if that is not nil.
	// It returns nil where only the action's outcome ends an option.
	ResolveEnding func(goal *core.Goal, option *core.Option, isFailure bool) *core.Expr
}

// LetState holds a let's declaration and its memoized value.
type LetState struct {
	decl        syntax.LetDecl
	value       *core.Expr
	isResolving bool
	bestFields  map[*core.Field]*core.Expr // for a let that is an object, its fields so far
}

// NewChecker returns a checker that adds declarations to program and reports problems to r.
func NewChecker(r *syntax.Reporter, shared *syntax.Declarations, program *core.Program) *Checker {
	return &Checker{
		Reporter: r, SharedDecls: shared, Program: program,
		Enums: map[string]*core.Enum{}, Members: map[string][]*core.Enum{}, Lets: map[string]*LetState{}, Actions: map[string]*core.Action{},
		cursors: map[listLevel]int{}, States: map[string]*Variable{},
		histories: map[historyIdentity]*core.History{}, hasher: core.NewFingerprinter(nil), listGoalTests: map[laneList]*core.Expr{},
	}
}

// ReportUndeclared reports a name that is not declared, unless its declaration failed to parse.
func (c *Checker) ReportUndeclared(name syntax.Token, description string, list func() []string) {
	c.RecordCandidates(name, description, list)
	if c.SharedDecls.UnparsedNames[name.Text] || c.ShouldStop() {
		return
	}
	candidates := list()
	hint := spell.Hint(name.Text, candidates)
	if len(candidates) == 0 {
		hint = "declare it first"
	}
	c.Report(name.Span, cmp.Or(syntax.GetCaseHint(&name, syntax.ReservedWords), hint), "there is no %s %s", description, name.Text)
}

// NewNameLister returns a function that lists the names in list, for ReportUndeclared.
func NewNameLister[T core.Named](list []T) func() []string {
	return func() []string { return core.Names(list) }
}

// CheckUnique reports name as a duplicate if isDeclared is true, and returns !isDeclared.
func (c *Checker) CheckUnique(name syntax.Token, isDeclared bool) bool {
	if isDeclared {
		c.Report(name.Span, "rename or remove one of the two", "%s is declared twice", name.Text)
	}
	return !isDeclared
}

// AllocateSlots reserves count consecutive slots, and returns the index of the first.
func (c *Checker) AllocateSlots(count int, span core.Span) int {
	first := c.Program.Slots
	c.Program.Slots += min(count, core.MaxSlots+1)
	if c.Program.Slots > core.MaxSlots && first <= core.MaxSlots {
		c.Report(span, "shorten the lists", "the policy holds more than %d values", core.MaxSlots)
	}
	return first
}

var builtInTypes = []string{"bool", "int", "decimal", "list"}

// DeclareEnums declares all enums and their members.
func (c *Checker) DeclareEnums() {
	for _, decl := range c.SharedDecls.Enums {
		if !c.CheckUnique(decl.Name, c.Enums[decl.Name.Text] != nil || decl.Name.Is(builtInTypes...)) {
			continue
		}
		enum := &core.Enum{Name: decl.Name.Text}
		for _, member := range decl.Members {
			if c.CheckUnique(member.Token, !enum.AddMember(member.Text)) {
				c.Members[member.Text] = append(c.Members[member.Text], enum)
			}
		}
		if len(enum.Members) == 0 {
			c.Report(decl.Name.Span, "as in: enum Zone { floor, dock }", "%s has no members", enum.Name)
			enum.Members = []string{""}
		}
		c.declareExternalValues(enum, decl)
		c.Enums[enum.Name] = enum
	}
}

func newEnumType(enum *core.Enum) core.Type {
	return core.Type{Kind: core.Member, Max: int64(len(enum.Members) - 1), Enum: enum}
}

// ResolveType returns the type of decl, which has the kind Invalid on error.
func (c *Checker) ResolveType(decl syntax.FieldDecl) core.Type {
	kind, enum := decl.Kind, c.Enums[decl.Kind.Text]
	switch {
	case kind.Is("int", "decimal"):
		return c.resolveNumberType(decl)
	case c.Dialect != syntax.PolicyDialect && kind.Is("text", "date") && decl.Low == nil:
		return map[string]core.Type{"text": core.TextType, "date": core.DateType}[kind.Text]
	case kind.Is("id") && enum == nil:
		return c.resolveIDType(decl)
	case kind.Is("list"):
		c.Report(kind.Span, "make it a fact of its own", "only a fact can be a list")
	case enum == nil && !kind.Is("bool"):
		if replacement, ok := map[string]string{"float": "decimal", "double": "decimal", "number": "decimal", "integer": "int", "boolean": "bool", "int64": "id", "uint64": "id", "string": "an enum"}[kind.Text]; ok {
			if c.Dialect != syntax.PolicyDialect && kind.Is("string") {
				replacement = "text"
			}
			c.Report(kind.Span, "use "+replacement, "there is no type %s", kind.Text)
		} else {
			c.ReportUndeclared(kind, "type", func() []string { return append(slices.Sorted(maps.Keys(c.Enums)), builtInTypes...) })
		}
	case decl.Low != nil || decl.OrMore || decl.OrLess:
		c.Report(kind.Span, "remove the range", "only a number has a range")
	case enum != nil:
		c.RecordUse(enum, kind)
		return newEnumType(enum)
	default:
		return core.BoolType
	}
	return core.Type{}
}

func countFractionDigits(number string) int {
	_, fraction, _ := strings.Cut(number, ".")
	return len(fraction)
}

func (c *Checker) resolveNumberType(decl syntax.FieldDecl) core.Type {
	if decl.Low == nil {
		c.Report(decl.Kind.Span, "as in: int 0..100, or decimal 0.00..50.00", "%s needs a range", decl.Name.Text)
		return core.Type{}
	}
	span := decl.Low.ExtendTo(decl.High.Span)
	scale := max(countFractionDigits(decl.Low.Text), countFractionDigits(decl.High.Text))
	low, _ := fixed.Parse(decl.Low.Text, scale)
	high, _ := fixed.Parse(decl.High.Text, scale)
	switch {
	case decl.Kind.Is("int") && scale > 0:
		c.Report(span, "declare it as decimal", "the range of an int has no point")
	case decl.Kind.Is("decimal") && scale == 0:
		c.Report(span, fmt.Sprintf("write the digits that matter, as in %s.00..%s.00", decl.Low.Text, decl.High.Text), "a decimal takes its precision from its range")
	case scale > fixed.MaxScale || max(-low.Cut, high.Cut, low.Cut, -high.Cut) > fixed.Limit:
		hint := "use at most 18 digits"
		if scale == 0 && c.Dialect == syntax.PolicyDialect {
			hint += ", or for a 64-bit handle write " + decl.Name.Text + ": id"
		}
		c.Report(span, hint, "this range is too wide")
	case low.Cut > high.Cut:
		c.Report(span, "write the lower end first", "this range is empty")
	default:
		return core.Type{Kind: core.Number, Scale: scale, Min: low.Cut, Max: high.Cut}
	}
	return core.Type{}
}

// DeclareField returns the field that decl declares in slot.
func (c *Checker) DeclareField(decl syntax.FieldDecl, slot int) core.Field {
	return core.Field{Name: decl.Name.Text, Type: c.ResolveType(decl), OrMore: decl.OrMore, OrLess: decl.OrLess, Slot: slot, Span: decl.Name.Span}
}

// DeclareFields declares the fields of list in consecutive slots, starting at first.
func (c *Checker) DeclareFields(list []syntax.FieldDecl, first int) []*core.Field {
	fields, isDeclared := []*core.Field{}, map[string]bool{}
	for _, decl := range list {
		if c.CheckUnique(decl.Name, isDeclared[decl.Name.Text]) {
			isDeclared[decl.Name.Text] = true
			fields = append(fields, new(c.DeclareField(decl, first+len(fields))))
		}
	}
	return fields
}

// DeclareList initialises fact as the list that decl declares, and allocates its slots.
func (c *Checker) DeclareList(fact *core.Fact, decl syntax.FactDecl) {
	fact.Name, fact.Span, fact.KeepMax = decl.Name.Text, decl.Name.Span, decl.KeepMax
	fact.Type = core.Type{Kind: core.Number, Max: c.ParseInteger(*decl.Capacity, 1, core.MaxObjects)}
	fact.Fields = c.DeclareFields(decl.Fields, 0)
	if len(fact.Fields) == 0 {
		c.Report(fact.Span, "as in: list 16 { id: int 0..99 }", "the objects of %s have no fields", fact.Name)
	}
	fact.Slot = c.AllocateSlots(1+fact.Capacity()*min(len(fact.Fields), core.MaxSlots/fact.Capacity()+1), fact.Span)
	if decl.IsPlain {
		fact.Element = fact.Fields[0]
		if name := cmp.Or(decl.Key, decl.Keep); name != nil {
			c.Report(name.Span, "remove key and keep, or declare objects, as in: list 16 key id { id: int 0..99 }", "the values of %s have no fields", fact.Name)
		}
		return
	}
	if decl.Key != nil {
		fact.Key = c.ResolveField(fact.Fields, *decl.Key, "field")
	}
	if decl.Keep != nil {
		fact.Keep = c.ResolveField(fact.Fields, *decl.Keep, "field")
	}
	if fact.Keep != nil && fact.Keep.Type.Kind == core.ID {
		c.Report(decl.Keep.Span, "keep by a number, such as a distance", "%s is an id, which has no order", fact.Keep.Name)
	}
}

// ResolveField returns the named field, or reports a problem and returns nil.
func (c *Checker) ResolveField(fields []*core.Field, name syntax.Token, description string) *core.Field {
	field := core.Find(fields, name.Text)
	if field == nil {
		c.ReportUndeclared(name, description, NewNameLister(fields))
	}
	c.RecordUse(field, name)
	return field
}

// DeclareLets declares the names of all lets, without checking their values.
func (c *Checker) DeclareLets() {
	for _, decl := range c.SharedDecls.Lets {
		if c.CheckUnique(decl.Name, c.IsValue(decl.Name.Text)) {
			c.Lets[decl.Name.Text] = &LetState{decl: decl}
		}
	}
}

// IsValue reports whether name is a fact, a let, a state or a param.
func (c *Checker) IsValue(name string) bool {
	return c.Program.Fact(name) != nil || c.Lets[name] != nil || c.States[name] != nil
}

// CheckLets checks the value of every let.
func (c *Checker) CheckLets() {
	for _, decl := range c.SharedDecls.Lets {
		if let := c.Lets[decl.Name.Text]; let != nil {
			value := c.resolveLet(let, decl.Name.Span)
			c.Program.Lets = append(c.Program.Lets, &core.NamedValue{Name: decl.Name.Text, Value: value, Span: decl.Name.Span})
		}
	}
}

func (c *Checker) resolveLet(let *LetState, use core.Span) *core.Expr {
	if let.value == nil && !c.Resolve(let.decl.Name.Text, &let.isResolving, use, func() { let.value = c.checkLetValue(let.decl.Value) }) {
		return NewInvalid()
	}
	return let.value
}

func (c *Checker) checkLetValue(n *syntax.Node) *core.Expr {
	if n.Kind == syntax.BestNode {
		return c.checkBest(n)
	}
	return c.CheckExpr(n, &Scope{}, core.Type{})
}

// Resolve runs checkDefinition for name. If that is already running, as isResolving tells, it reports a cycle at use and returns false.
func (c *Checker) Resolve(name string, isResolving *bool, use core.Span, checkDefinition func()) bool {
	if *isResolving {
		cycle := append(slices.Clone(c.resolving[slices.Index(c.resolving, name):]), name)
		c.Report(use, "break the cycle; read the previous tick with doing, or with previous(a_state)", "%s depends on itself: %s", name, strings.Join(cycle, " → "))
		return false
	}
	*isResolving, c.resolving = true, append(c.resolving, name)
	checkDefinition()
	*isResolving, c.resolving = false, c.resolving[:len(c.resolving)-1]
	return true
}
