package check

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// CheckExpr type-checks and lowers n. The expected type only resolves enum members, id and date literals and column kinds.
func (c *Checker) CheckExpr(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	if c.depth == core.MaxDepth {
		c.reportDepthExceeded(n.Span)
	}
	if c.depth == core.MaxDepth || c.ShouldStop() {
		return NewInvalid()
	}
	if expected.IDs != nil && getLiteralText(n) != "" {
		return c.checkIDLiteral(n, expected)
	}
	c.depth++
	var e *core.Expr
	switch c.classifyNode(n) {
	case syntax.FlowNode:
		e = c.checkFlowExpr(n, s, expected)
	case syntax.NumberNode:
		e = c.checkNumber(n)
	case syntax.DurationNode:
		e = c.checkDuration(n)
	case syntax.IfNode:
		e = c.RejectWitness(c.checkConditional(n, s, expected), "if", n.Span)
	case syntax.PathNode:
		if n.IsBareName() {
			e = c.resolveName(n.Path.Name, s, expected)
		} else {
			e = c.resolveQualifiedName(n.Path.Name, *n.Path.Part, s)
		}
	case syntax.HistoryNode:
		e = c.checkLaneTest(n, s)
		e.Whole = true
	case syntax.OperatorNode:
		e = c.checkOperator(n, s)
	case syntax.CallNode:
		e = c.checkCall(n, s, expected)
	case syntax.FoldNode:
		e = c.checkFold(folds[n.Text], n, s)
	case syntax.ListNode:
		e = c.checkListProperty(n, s)
		e.Whole = true
	}
	c.depth--
	switch t := e.Type; {
	case exceedsLimit(t):
		c.reportOverflow(n.Span)
	case e.Depth > core.MaxDepth:
		c.reportDepthExceeded(n.Span)
	case e.OperationCount > core.MaxOperations:
		c.Report(n.Span, "nest fewer uses of abs and in", "this takes more than %d operations for one object or choice", core.MaxOperations)
	default:
		e.Span = n.Span
		return e
	}
	return &core.Expr{Span: n.Span}
}

func (c *Checker) reportDepthExceeded(span core.Span) {
	c.Report(span, "group a long chain into shorter ones", "this expression is deeper than %d, through its lets", core.MaxDepth)
}

func (c *Checker) reportOverflow(span core.Span) {
	c.Report(span, "narrow the ranges of its facts, or clamp a part of it", "this could need more than 18 digits")
}

// CheckKind checks that n has the given kind. A nil n is the constant true.
func (c *Checker) CheckKind(n *syntax.Node, s *Scope, kind core.Kind) *core.Expr {
	if n == nil {
		return core.Constant(core.BoolType, 1)
	}
	e := c.CheckExpr(n, s, core.Type{Kind: kind})
	switch {
	case e.Type.Kind == kind || e.Type.Kind == core.Invalid:
		return e
	case kind == core.Bool:
		c.Report(n.Span, "compare it with a value", "%s is %s, but a condition is needed", c.Quote(n.Span), e.Type.Name())
	case kind != core.Number:
		c.Report(n.Span, "text(…) makes a text, and date(…) a date", "%s is %s, but %s is needed", c.Quote(n.Span), e.Type.Name(), GetTypeOfKind(kind).Name())
	default:
		c.Report(n.Span, "only numbers have size and order", "%s is %s, but a number is needed", c.Quote(n.Span), e.Type.Name())
	}
	return NewInvalid()
}

// checkOperands checks operands of one kind, and reports whether they are free of errors.
func (c *Checker) checkOperands(nodes []*syntax.Node, s *Scope, kind core.Kind) (operands []*core.Expr, ok bool) {
	for _, n := range nodes {
		operands = append(operands, c.CheckKind(n, s, kind))
	}
	return operands, !slices.ContainsFunc(operands, IsInvalid)
}

// IsInvalid reports whether e is the result of an error that is already reported.
func IsInvalid(e *core.Expr) bool { return e.Type.Kind == core.Invalid }

func (c *Checker) checkNumber(n *syntax.Node) *core.Expr {
	scale := countFractionDigits(n.Text)
	parsed, _ := fixed.Parse(n.Text, scale)
	return core.Constant(core.Type{Kind: core.Number, Scale: scale}, parsed.Cut)
}

var (
	connectives   = map[string]core.Op{"and": core.And, "or": core.Or, "not": core.Not}
	arithmeticOps = map[string]core.Op{"+": core.Add, "-": core.Sub, "*": core.Mul, "/": core.Div, "%": core.Mod, "min": core.Min, "max": core.Max}
	folds         = map[string]core.Op{"any": core.Any, "count": core.Count, "min": core.Least, "max": core.Most, "sum": core.Sum}
	arities       = map[string]int{"known": 1, "abs": 1, "since": 1, "last": 2, "clamp": 3, "default": 2, "div": 2, "previous": 1, "changed": 1, "duration": 1}
)

func (c *Checker) checkOperator(n *syntax.Node, s *Scope) *core.Expr {
	if op, ok := connectives[n.Text]; ok {
		operands, _ := c.checkOperands(n.Args, s, core.Bool)
		return core.Logic(op, operands...)
	}
	if op, ok := arithmeticOps[n.Text]; ok {
		return c.reduceOperands(op, n, s)
	}
	e := c.checkComparison(n, s)
	e.Whole = true
	return e
}

func (c *Checker) checkComparison(n *syntax.Node, s *Scope) *core.Expr {
	switch n.Text {
	case "in":
		left := c.CheckExpr(n.Args[0], s, core.Type{})
		if left.Type.Scale > 0 {
			c.RejectDecimalCommas(n.Args[1:])
		}
		var tests []*core.Expr
		for _, item := range n.Args[1:] {
			tests = append(tests, c.BuildEqual(left, c.CheckExpr(item, s, left.Type), item.Span))
		}
		return core.Logic(core.Or, tests...)
	case "==", "!=":
		first, second := n.Args[0], n.Args[1]
		if first.IsBareName() && (!second.IsBareName() || !c.isInScope(first.Path.Name.Text, s)) && c.Members[first.Path.Name.Text] != nil || c.isTypedByOperand(first, second) {
			first, second = second, first
		}
		left := c.CheckExpr(first, s, core.Type{})
		return negateIf(n.Text == "!=", c.BuildEqual(left, c.CheckExpr(second, s, left.Type), n.Span))
	}
	operands, ok := c.checkOperands(n.Args, s, core.Number)
	if !ok {
		return NewInvalid()
	}
	if n.Text == ">" || n.Text == "<=" {
		slices.Reverse(operands)
	}
	return negateIf(len(n.Text) == 2, c.buildLess(operands[0], operands[1], n.Span))
}

func negateIf(negate bool, e *core.Expr) *core.Expr {
	if negate {
		return core.Logic(core.Not, e)
	}
	return e
}

// haveSameType reports whether a and b are valid and have one type, and reports a problem if their types differ.
func (c *Checker) haveSameType(a, b *core.Expr, span core.Span) bool {
	if IsInvalid(a) || IsInvalid(b) {
		return false
	}
	if a.Type.Kind != b.Type.Kind || a.Type.Enum != b.Type.Enum {
		c.Report(span, "compare values of one type", "%s is %s, but %s is %s", c.Quote(a.Span), a.Type.Name(), c.Quote(b.Span), b.Type.Name())
		return false
	}
	return true
}

// BuildEqual builds a == b.
func (c *Checker) BuildEqual(a, b *core.Expr, span core.Span) *core.Expr {
	const position = "with ==, != or in"
	switch {
	case !c.haveSameType(a, b, span) || c.RejectQuotient(a, position) || c.RejectQuotient(b, position):
		return NewInvalid()
	case a.Interval != nil || b.Interval != nil:
		return core.SetOperands(core.Logic(core.Not, core.Logic(core.Or, c.buildLess(a, b, span), c.buildLess(b, a, span))), a, b)
	}
	a, b = c.alignScales(a, b, span)
	return core.Logic(core.Equal, a, b)
}

// reduceOperands applies op to the operands of n, left-associatively.
func (c *Checker) reduceOperands(op core.Op, n *syntax.Node, s *Scope) *core.Expr {
	operands, ok := c.checkOperands(n.Args, s, core.Number)
	if !ok {
		return NewInvalid()
	}
	result := operands[0]
	for _, operand := range operands[1:] {
		result = c.buildArithmetic(op, result, operand, n.Span)
	}
	return result
}

func (c *Checker) checkCall(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	arity := arities[n.Text]
	if arity != 0 && len(n.Args) != arity || arity == 0 && len(n.Args) < 2 && n.Text != "times" {
		if list := c.Program.Fact(n.Args[0].Path.Name.Text); arity == 0 && list != nil && list.IsList() {
			c.Report(n.Span, "write "+n.Text+"(x for x in "+list.Name+"), with the field after x if it has any", "%s takes the values of a list with for", n.Text)
		} else if !c.RejectDecimalCommas(n.Args) {
			c.Report(n.Span, "as in: "+syntax.FunctionUsage[n.Text], "%s has the wrong number of arguments", n.Text)
		}
		return NewInvalid()
	}
	switch n.Text {
	case "min", "max":
		c.RejectDecimalCommas(n.Args)
		return c.reduceOperands(arithmeticOps[n.Text], n, s)
	case "since", "last":
		return c.checkHistory(n, s, expected)
	case "previous", "changed":
		return c.RejectWitness(c.checkPrevious(n, s, expected), n.Text, n.Span)
	case "duration", "times":
		return c.RejectWitness(c.checkCounter(n, s), n.Text, n.Span)
	case "known":
		return c.checkKnown(n.Args[0], s)
	case "default":
		value := c.CheckExpr(n.Args[0], s, expected)
		return c.RejectWitness(c.buildConditional(core.Logic(core.IsKnown, value), value, c.CheckExpr(n.Args[1], s, value.Type), n.Span), n.Text, n.Span)
	}
	args, ok := c.checkOperands(n.Args, s, core.Number)
	if !ok {
		return NewInvalid()
	}
	switch n.Text {
	case "clamp":
		return c.buildArithmetic(core.Min, c.buildArithmetic(core.Max, args[0], args[1], n.Span), args[2], n.Span)
	case "div":
		return c.divideRoundingDown(args[0], args[1], n.Span)
	}
	return c.buildAbsolute(args[0], n.Span)
}

// checkListProperty checks truncated(list) and unique(list).
func (c *Checker) checkListProperty(n *syntax.Node, s *Scope) *core.Expr {
	loop := c.DeclareLoop(*n.Loop, s, 1)
	switch {
	case loop.List == nil:
		return NewInvalid()
	case n.Text == "truncated":
		return core.Logic(core.Less, NewInteger(loop.List.Type.Max), core.NewListLength(loop.List))
	case loop.List.Key == nil:
		c.Report(n.Span, "declare a key, as in: list 16 key id", "%s has no key to be unique", loop.List.Name)
		return NewInvalid()
	}
	return core.Logic(core.Not, NewFold(core.Any, loop, NewSharedKeyTest(loop)))
}

func (c *Checker) checkKnown(n *syntax.Node, s *Scope) *core.Expr {
	if fact := c.Program.Fact(n.Path.Name.Text); n.IsBareName() && fact != nil && fact.IsList() {
		c.RecordUse(&fact.Field, n.Path.Name)
		length := core.NewListLength(fact)
		length.Span = n.Span
		return core.Logic(core.IsKnown, length)
	}
	if let := c.findObjectLet(n.Path.Name.Text); n.IsBareName() && let != nil {
		c.RecordUse(let, n.Path.Name)
		return core.Logic(core.IsKnown, c.resolveLet(let, n.Span))
	}
	return core.Logic(core.IsKnown, c.CheckExpr(n, s, core.Type{}))
}

func (c *Checker) checkConditional(n *syntax.Node, s *Scope, expected core.Type) *core.Expr {
	a, b := c.checkOperandPair(n.Args[1], n.Args[2], s, expected)
	return c.buildConditional(c.CheckKind(n.Args[0], s, core.Bool), a, b, n.Span)
}

func (c *Checker) checkFold(op core.Op, n *syntax.Node, outer *Scope) *core.Expr {
	if outer.foldDepth == core.MaxLoops {
		c.Report(n.Span, "name the inner part with let", "loops nest deeper than %d", core.MaxLoops)
		return NewInvalid()
	}
	inner := *outer
	inner.foldDepth++
	loop := c.DeclareLoop(*n.Loop, outer, inner.foldDepth)
	inner.Loops = append(slices.Clip(outer.Loops), loop)
	args := []*core.Expr{c.CheckKind(n.Args[1], &inner, core.Bool)}
	if n.Args[0] != nil {
		args = append(args, c.CheckKind(n.Args[0], &inner, core.Number))
	}
	if loop.List == nil || slices.ContainsFunc(args, IsInvalid) {
		return NewInvalid()
	}
	if len(args) == 1 {
		return c.CheckVisitLimit(NewFold(op, loop, args...), n.Span)
	}
	e := c.foldValues(op, loop, args[0], args[1], n.Span)
	if op == core.Sum {
		return c.RejectWitness(e, n.Text, n.Span)
	}
	return e
}

// foldValues applies Least, Most or Sum to value, over the objects for which condition is true.
func (c *Checker) foldValues(op core.Op, loop *core.Loop, condition, value *core.Expr, span core.Span) *core.Expr {
	switch {
	case value.Interval != nil:
		foldEnd := func(end *core.Expr) *core.Expr { return c.foldValues(op, loop, condition, end, span) }
		e := c.newIntervalExpr(&core.Interval{Low: foldEnd(value.Interval.Low), High: foldEnd(value.Interval.High), Observed: foldEnd(value.Interval.Observed), IsCount: value.Interval.IsCount}, span, []*core.Expr{}...)
		e.Named = true
		return e
	case value.Ratio != nil:
		return c.CheckVisitLimit(c.foldRatio(op, loop, condition, value, span), span)
	}
	return c.CheckVisitLimit(NewFold(op, loop, condition, value), span)
}

// NewFold returns a fold over loop. The args are a condition and, for Least, Most and Sum, a value.
func NewFold(op core.Op, loop *core.Loop, args ...*core.Expr) *core.Expr {
	t := args[len(args)-1].Type
	switch op {
	case core.Any:
		t = core.BoolType
	case core.Count:
		t = loop.List.Type
	case core.Sum:
		t.Min, t.Max = fixed.Mul(min(t.Min, 0), loop.List.Type.Max), fixed.Mul(max(t.Max, 0), loop.List.Type.Max)
	default:
	}
	e := core.NewCompound(op, t, args...)
	e.Loop, e.Scopes, e.VisitCount = loop, e.Scopes&^(1<<loop.Scope), loop.List.Type.Max
	for _, arg := range args {
		// A subexpression that does not read the object is evaluated once, before the loop.
		arg.Walk(func(part *core.Expr) bool {
			inside := part.Scopes>>loop.Scope&1 != 0
			if inside && part.Loop != nil {
				e.VisitCount = max(e.VisitCount, part.VisitCount*loop.List.Type.Max)
			}
			return inside
		})
	}
	return e
}

// CheckVisitLimit returns e, or reports a problem if e could visit more than MaxWork objects.
func (c *Checker) CheckVisitLimit(e *core.Expr, span core.Span) *core.Expr {
	if e.VisitCount > core.MaxWork {
		c.Report(span, "shorten the lists, or nest fewer loops", "this could visit more than %d objects in one tick", core.MaxWork)
		return NewInvalid()
	}
	return e
}

// NewSharedKeyTest returns the condition that another object in the list has the same key as the current object of loop.
func NewSharedKeyTest(loop *core.Loop) *core.Expr {
	e := core.Logic(core.SharedKey, core.NewObjectField(loop, loop.List.Key))
	e.List = loop.List
	return e
}

// RejectDecimalCommas reports adjacent items such as 1,5, which could be one number with a decimal comma.
func (c *Checker) RejectDecimalCommas(items []*syntax.Node) (found bool) {
	for i := 1; i < len(items); i++ {
		if a, b := items[i-1], items[i]; endsInInteger(a) && c.HasCommaBetweenDigits(a.Span, b.Span) {
			c.Report(a.ExtendTo(b.Span), syntax.CommaHint+", or put a space after the comma", "%s could be one number or two", c.Quote(a.ExtendTo(b.Span)))
			found = true
		}
	}
	return found
}

func endsInInteger(n *syntax.Node) bool {
	for n.Kind == syntax.OperatorNode {
		n = n.Args[len(n.Args)-1]
	}
	return n.Kind == syntax.NumberNode && !strings.Contains(n.Text, ".")
}
