package check

import (
	"strconv"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// declareExternalValues gives enum, which has all its members, the values and the "else" member of decl.
func (c *Checker) declareExternalValues(enum *core.Enum, decl syntax.EnumDecl) {
	for _, member := range decl.Members {
		index := enum.Index(member.Text)
		if index < 0 {
			continue
		}
		if previous, hasElse := enum.GetElseMember(); member.IsElse && hasElse {
			c.Report(member.Span, "remove one else", "%s already stands for every other value of %s", enum.Members[previous], enum.Name)
		} else if member.IsElse {
			enum.SetElseMember(index)
		}
		if member.Value != nil {
			c.declareExternalValue(enum, index, *member.Value)
		}
	}
}

func (c *Checker) declareExternalValue(enum *core.Enum, member int, token syntax.Token) {
	value := core.ExternalValue{Text: token.Text, IsNumber: token.Kind == syntax.NumberToken}
	if value.IsNumber {
		number, _ := fixed.Parse(token.Text, 0)
		if !number.IsExact() || max(number.Cut, -number.Cut) > fixed.Limit {
			c.Report(token.Span, "use a whole number of at most 18 digits, or a text in quotes", "%s cannot be the value of a member", token.Text)
			return
		}
		value.Text = strconv.FormatInt(number.Cut, 10)
	}
	if other, ok := core.FindMember(enum, value.Text); ok && other != member {
		c.Report(token.Span, "give each member a value of its own", "%s already stands for %s", c.Quote(token.Span), enum.Members[other])
		return
	}
	enum.SetExternalValue(member, value)
}
