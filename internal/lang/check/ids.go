package check

import (
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

func (c *Checker) resolveIDType(decl syntax.FieldDecl) core.Type {
	switch {
	case c.Dialect != syntax.PolicyDialect:
		c.Report(decl.Kind.Span, "use text", "only a policy has the type id")
		return core.Type{}
	case decl.Low != nil || decl.OrMore || decl.OrLess:
		c.Report(decl.Kind.Span, "remove the range", "an id is any 64-bit integer, and has no range")
		return core.Type{}
	case c.Program.IDs == nil:
		c.Program.IDs = &ids.Table{}
	}
	return core.Type{Kind: core.ID, Min: ids.MinCode, Max: ids.MaxCode, IDs: c.Program.IDs}
}

// getLiteralText returns the text of n if it is a number with an optional minus sign, and else "".
func getLiteralText(n *syntax.Node) string {
	switch {
	case n.Kind == syntax.NumberNode:
		return n.Text
	case n.Kind == syntax.OperatorNode && n.Text == "-" && n.Args[0].Kind == syntax.NumberNode && n.Args[0].Text == "0" && n.Args[1].Kind == syntax.NumberNode:
		return "-" + n.Args[1].Text
	}
	return ""
}

// checkIDLiteral returns the number n as a constant of idType.
func (c *Checker) checkIDLiteral(n *syntax.Node, idType core.Type) *core.Expr {
	id, ok := ids.Parse(getLiteralText(n))
	if !ok {
		c.Report(n.Span, "write a signed or unsigned 64-bit integer", "%s is not an id", c.Quote(n.Span))
		return NewInvalid()
	}
	e := core.Constant(idType, idType.IDs.Intern(id))
	e.Span = n.Span
	return e
}

// isTypedByOperand reports whether n is a literal that must be checked after other, in case that is an id.
func (c *Checker) isTypedByOperand(n, other *syntax.Node) bool {
	return c.Program.IDs != nil && getLiteralText(n) != "" && getLiteralText(other) == ""
}
