package check

import (
	"fmt"
	"regexp"
	regexpsyntax "regexp/syntax"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// ColumnResolver resolves the names in a query's expressions to columns.
type ColumnResolver interface {
	// ResolveColumn returns the expression that reads the named column as the expected kind, or reports a problem at span.
	ResolveColumn(name string, span core.Span, expected core.Kind) *core.Expr
	// GetMajorityKind returns the kind of at least half of the named column's cells, or Invalid.
	GetMajorityKind(name string) core.Kind
	// IsTableColumn reports whether name is a column of an input table, and not the result of a reducer.
	IsTableColumn(name string) bool
	// IsQueryOperation reports whether n operates on times, or calls a function that only queries have.
	IsQueryOperation(n *syntax.Node) bool
	// CheckQueryOperation type-checks and lowers a node for which IsQueryOperation is true.
	CheckQueryOperation(n *syntax.Node) *core.Expr
}

// NewFlowChecker returns a checker for a query or a procedure, which allocates slots from firstSlot on.
func NewFlowChecker(r *syntax.Reporter, shared *syntax.Declarations, store *core.Store, firstSlot int) *Checker {
	c := NewChecker(r, shared, &core.Program{Source: *r.Source, Slots: firstSlot})
	c.store = store
	return c
}

// classifyNode returns the kind of n, or FlowNode if checkFlowExpr handles it.
func (c *Checker) classifyNode(n *syntax.Node) syntax.NodeKind {
	switch {
	case c.Dialect == syntax.PolicyDialect:
	case n.Kind >= syntax.TextNode, n.Kind == syntax.OperatorNode && slices.Contains(syntax.Comparisons, n.Text):
		return syntax.FlowNode
	case c.Columns != nil && (n.Kind == syntax.NumberNode || n.Kind == syntax.PathNode && !n.Path.Name.Is("true", "false")):
		return syntax.FlowNode
	case n.Kind == syntax.OperatorNode && n.Text == "in", c.Columns != nil && c.Columns.IsQueryOperation(n):
		return syntax.FlowNode
	}
	return n.Kind
}

func (c *Checker) checkFlowExpr(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	if c.Columns != nil && c.Columns.IsQueryOperation(n) {
		return c.Columns.CheckQueryOperation(n)
	}
	switch n.Kind {
	case syntax.TextNode:
		return c.checkTextLiteral(n, expected)
	case syntax.NumberNode:
		number, ok := fixed.ParseDecimal(n.Text)
		if !ok {
			c.Report(n.Span, "shorten it", "this number has more than %d digits", fixed.MaxDigits)
		}
		return c.newLiteral(core.ExactType, c.store.Box(&core.ExactType, core.NewNumberDatum(number)))
	case syntax.PathNode:
		return c.Columns.ResolveColumn(n.Path.String(), n.Span, expected.Kind)
	case syntax.IfNode:
		return c.checkConditional(n, s, expected)
	case syntax.FlowCallNode:
		return c.checkFlowCall(n, s, expected)
	default:
		e := c.checkFlowComparison(n, s)
		e.Whole = true
		return e
	}
}

// newLiteral returns a constant. In a query it has row scope, because boxed values derived from it are freed after each row.
func (c *Checker) newLiteral(t core.Type, v int64) *core.Expr {
	e := core.Constant(t, v)
	if c.Columns != nil {
		e.Scopes = 1 << core.ChoiceScope
	}
	return e
}

func (c *Checker) newIntegerLiteral(v int64) *core.Expr {
	if c.Columns != nil {
		return c.newLiteral(core.ExactType, c.store.Box(&core.ExactType, core.NewIntegerDatum(v)))
	}
	return core.Constant(core.Type{Kind: core.Number}, v)
}

// checkTextLiteral returns a text constant, or a date constant if expected is a date.
func (c *Checker) checkTextLiteral(n *syntax.Node, expected core.Type) *core.Expr {
	if expected.Kind != core.Date {
		return c.newLiteral(core.TextType, c.store.Intern(n.Text))
	}
	date, rest, ok := calendar.ParseDate(n.Text)
	if !ok || rest != "" {
		c.Report(n.Span, `write the year, the month and the day, as in "2027-01-31"`, "%q is not a date", n.Text)
		return NewInvalid()
	}
	return c.newLiteral(core.DateType, date)
}

// rankTypeFlexibility returns a higher rank the more the type of n depends on the other operand.
func (c *Checker) rankTypeFlexibility(n *syntax.Node, s *Scope) int {
	switch {
	case n.Kind == syntax.TextNode, n.IsBareName() && !c.isInScope(n.Path.Name.Text, s) && c.Members[n.Path.Name.Text] != nil:
		return 2
	case c.Columns != nil && GetColumnName(n) != "":
		return 1
	}
	return 0
}

// checkOperandPair checks two operands that must have the same type. The less flexible one determines it.
func (c *Checker) checkOperandPair(left, right *syntax.Node, s *Scope, expected core.Type) (a, b *core.Expr) {
	if c.rankTypeFlexibility(left, s) > c.rankTypeFlexibility(right, s) || c.isTypedByOperand(left, right) && c.rankTypeFlexibility(right, s) == 0 {
		b, a = c.checkOperandPair(right, left, s, expected)
		return a, b
	}
	if q := c.Columns; q != nil && right.Kind == syntax.TextNode && GetColumnName(left) != "" {
		_, rest, isDate := calendar.ParseDate(right.Text)
		if isDate && rest == "" && (expected.Kind == OrderedKind || q.GetMajorityKind(GetColumnName(left)) == core.Date) {
			expected = core.DateType
		} else {
			expected = core.TextType
		}
	}
	a = c.CheckExpr(left, s, expected)
	return a, c.CheckExpr(right, s, a.Type)
}

func (c *Checker) checkFlowComparison(n *syntax.Node, s *Scope) *core.Expr {
	if n.Text == "==" && c.Columns != nil && GetColumnName(n.Args[0]) != "" && n.Args[1].Kind == syntax.TextNode && n.Args[1].Text == "" {
		c.Report(n.Span, MissingHint, "an empty cell is missing, so this is never true")
	}
	if n.Text == "in" || n.Text == "==" || n.Text == "!=" {
		var tests []*core.Expr
		for _, item := range n.Args[1:] {
			a, b := c.checkOperandPair(n.Args[0], item, s, core.Type{})
			tests = append(tests, c.BuildEqual(a, b, n.Span))
		}
		if n.Text == "in" {
			return core.Logic(core.Or, tests...)
		}
		return negateIf(n.Text == "!=", tests[0])
	}
	a, b := c.checkOperandPair(n.Args[0], n.Args[1], s, core.Type{Kind: OrderedKind})
	if !c.haveSameType(a, b, n.Span) {
		return NewInvalid()
	}
	if a.Type.Kind != core.Number && a.Type.Kind != core.Date {
		c.Report(n.Span, "only numbers and dates have an order: write a number with no quotes, and a date as \"2027-01-31\"", "%s is %s", c.Quote(a.Span), a.Type.Name())
		return NewInvalid()
	}
	if n.Text == ">" || n.Text == "<=" {
		a, b = b, a
	}
	less := c.buildLess(a, b, n.Span)
	if c.Columns == nil && !c.Release1 {
		CollectThresholds([]*core.Expr{less})
	}
	return negateIf(len(n.Text) == 2, less)
}

// BuildCall returns a call of apply, a pure function of known values whose result has type t.
func (c *Checker) BuildCall(name string, t core.Type, apply func([]core.Datum) core.Datum, args ...*core.Expr) *core.Expr {
	if slices.ContainsFunc(args, IsInvalid) {
		return NewInvalid()
	}
	store := c.store
	e := core.NewCompound(core.Call, t, args...)
	e.Value, store.Functions = int64(len(store.Functions)), append(store.Functions, &core.Function{Name: name, Partial: name == "date" || strings.HasPrefix(name, "extract"), Apply: apply})
	return e
}

var flowArity = map[string]int{"matches": 2, "extract": 2, "date": 1, "days": 2, "default": 2, "round": 2, "column": 1}

func (c *Checker) checkFlowCall(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	sig, hasSignature := signatures[n.Text]
	if arity := flowArity[n.Text] + len(sig.params); len(n.Args) == 0 || arity != 0 && arity != len(n.Args) {
		c.Report(n.Span, "as in: "+syntax.FlowFunctions[n.Text], "%s has the wrong number of arguments", n.Text)
		return NewInvalid()
	}
	switch {
	case hasSignature:
		args, _ := c.checkOperands(n.Args, s, sig.params[0])
		result := map[core.Kind]core.Type{core.Bool: core.BoolType, core.Text: core.TextType, core.Number: {Kind: core.Number, Max: sig.maxResult}}[sig.result]
		if sig.result == core.Number && c.Columns != nil {
			result = core.ExactType
		}
		return c.BuildCall(n.Text, result, sig.apply, args...)
	case n.Text == "matches", n.Text == "extract":
		return c.checkPatternCall(n, s)
	case n.Text == "text":
		return c.checkTextCall(n, s)
	case n.Text == "date":
		return c.checkDateCall(n.Args[0], s)
	case n.Text == "days":
		return c.checkDaysCall(n, s)
	case n.Text == "tally":
		return c.checkTallyCall(n, s)
	case n.Text == "round":
		return c.checkRoundCall(n, s)
	case n.Text == "default":
		a, b := c.checkOperandPair(n.Args[0], n.Args[1], s, expected)
		return c.buildConditional(core.Logic(core.IsKnown, a), a, b, n.Span)
	case c.Columns == nil || GetColumnName(n) == "":
		c.Report(n.Span, `as in: column("Unit price (net)")`, "column takes the name of a query's column, in quotes")
		return NewInvalid()
	}
	return c.Columns.ResolveColumn(GetColumnName(n), n.Span, expected.Kind)
}

func (c *Checker) checkPatternCall(n *syntax.Node, s *Scope) *core.Expr {
	subject, source := c.CheckKind(n.Args[0], s, core.Text), n.Args[1]
	tree, err := regexpsyntax.Parse(source.Text, regexpsyntax.Perl)
	var pattern *regexp.Regexp
	if err == nil && n.Text == "matches" {
		pattern, err = regexp.Compile(`\A(?:` + source.Text + `)\z`)
	} else if err == nil {
		pattern, err = regexp.Compile(source.Text)
	}
	if source.Kind != syntax.TextNode || err != nil {
		c.Report(source.Span, "as in: "+syntax.FlowFunctions[n.Text], "this is not a regular expression in quotes, in RE2's syntax")
		return NewInvalid()
	}
	// Counterexamples and scenarios take their texts from the store.
	for variant := range 3 {
		c.store.Intern(generateMatchingText(tree, variant))
	}
	if n.Text == "extract" {
		return c.BuildCall("extract "+source.Text, core.TextType, newExtractor(pattern), subject)
	}
	return c.BuildCall("matches "+source.Text, core.BoolType, func(a []core.Datum) core.Datum {
		return core.NewIntegerDatum(core.Truth(pattern.MatchString(a[0].Text)))
	}, subject)
}

func (c *Checker) checkTextCall(n *syntax.Node, s *Scope) *core.Expr {
	parts, name := make([]*core.Expr, len(n.Args)), "text"
	for i, arg := range n.Args {
		parts[i] = c.CheckExpr(arg, s, core.TextType)
		name += fmt.Sprint(" ", parts[i].Type.Name(), parts[i].Type.Scale)
	}
	return c.BuildCall(name, core.TextType, newConcatenator(parts), parts...)
}

func (c *Checker) checkDateCall(arg *syntax.Node, s *Scope) *core.Expr {
	if c.Columns != nil && c.Columns.IsTableColumn(GetColumnName(arg)) {
		return c.Columns.ResolveColumn(GetColumnName(arg), arg.Span, TimestampDateKind)
	}
	if q := c.Columns; arg.Kind == syntax.TextNode || q != nil && q.GetMajorityKind(GetColumnName(arg)) == core.Date {
		return c.CheckExpr(arg, s, core.DateType)
	}
	return c.BuildCall("date", core.DateType, parseDateText, c.CheckKind(arg, s, core.Text))
}

func (c *Checker) checkDaysCall(n *syntax.Node, s *Scope) *core.Expr {
	args, ok := c.checkOperands(n.Args, s, core.Date)
	if ok && c.Columns == nil {
		return NewOperation(core.Sub, 0, args[1], args[0])
	}
	return c.BuildCall("days", core.ExactType, func(a []core.Datum) core.Datum { return core.NewNumberDatum(a[1].Number.Sub(a[0].Number)) }, args...)
}

func (c *Checker) checkTallyCall(n *syntax.Node, s *Scope) *core.Expr {
	conditions, _ := c.checkOperands(n.Args, s, core.Bool)
	sum := c.newIntegerLiteral(0)
	for _, condition := range conditions {
		sum = c.buildArithmetic(core.Add, sum, c.buildConditional(condition, c.newIntegerLiteral(1), c.newIntegerLiteral(0), n.Span), n.Span)
	}
	return sum
}

// checkRoundCall builds round(x, digits), which rounds half away from zero.
func (c *Checker) checkRoundCall(n *syntax.Node, s *Scope) *core.Expr {
	x := c.CheckKind(n.Args[0], s, core.Number)
	if n.Args[1].Kind != syntax.NumberNode {
		c.Report(n.Args[1].Span, "as in: "+syntax.FlowFunctions["round"], "the digits to keep are a whole number, written out")
		return NewInvalid()
	}
	digits := int(c.ParseInteger(syntax.Token{Text: n.Args[1].Text, Span: n.Args[1].Span}, 0, fixed.MaxScale))
	if x.Type.Boxed {
		return c.BuildCall(fmt.Sprint("round ", digits), core.ExactType, func(a []core.Datum) core.Datum { return core.NewNumberDatum(a[0].Number.Round(digits)) }, x)
	}
	if x.Ratio != nil {
		x = c.Rescale(x, min(digits+1, fixed.MaxScale), n.Span)
	}
	if x.Type.Scale <= digits {
		return x
	}
	half := core.Constant(x.Type, fixed.Unit(x.Type.Scale-digits)/2)
	offsetValue := c.buildConditional(core.Logic(core.Less, x, core.Constant(x.Type, 0)), c.buildArithmetic(core.Sub, x, half, n.Span), c.buildArithmetic(core.Add, x, half, n.Span), n.Span)
	return c.Rescale(offsetValue, digits, n.Span)
}

// The pseudo-kinds, which occur only as expected kinds.
const (
	OrderedKind       = core.Date + 1 // the expected kind where a number or a date is valid
	TimestampDateKind = core.Date + 2 // the expected kind for the date part of a timestamp
)

// GetColumnName returns the column name that n refers to, or "" if n is not a column reference.
func GetColumnName(n *syntax.Node) string {
	switch {
	case n.Kind == syntax.PathNode && !n.Path.Name.Is("true", "false"):
		return n.Path.String()
	case n.Kind == syntax.FlowCallNode && n.Text == "column" && len(n.Args) == 1 && n.Args[0].Kind == syntax.TextNode:
		return n.Args[0].Text
	}
	return ""
}

// MissingHint is the hint for a comparison with null or the empty text.
const MissingHint = "test for an empty cell with known(x), or not known(x)"

// GetTypeOfKind returns the type that queries use for kind.
func GetTypeOfKind(kind core.Kind) core.Type {
	return map[core.Kind]core.Type{core.Bool: core.BoolType, core.Number: core.ExactType, core.Text: core.TextType, core.Date: core.DateType}[kind]
}
