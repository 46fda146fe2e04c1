package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

var (
	// DeclarationKeywords lists the keywords that start a declaration of a policy.
	DeclarationKeywords = []string{
		"agent", "enum", "fact", "let", "action", "vital", "goal", "alongside", "fallback", "order", "invariant", "learn",
		"tick", "param", "state", "override", "assume",
	}
	// ReservedWords cannot be names. All other keywords can.
	ReservedWords = []string{"and", "or", "not", "in", "when", "for", "by", "true", "false"}
)

// Parser is a cursor over tokens.
type Parser struct {
	*Reporter
	Tokens       []Token
	Index        int
	nestingDepth int
	// Actions holds the names of a policy's actions, and Values those of its facts and lets. They decide what a word that is not reserved means.
	Actions, Values map[string]bool
	// IsInGoal is true where an action's name may follow an expression.
	IsInGoal bool
	// insertionCount is the number of tokens that error recovery has inserted before the one with insertionIndex.
	insertionIndex, insertionCount int
}

// ErrorPanic is the panic value that unwinds the parser from a syntax error to the enclosing TryParse.
type ErrorPanic struct{}

// NewParser tokenizes the source of r, and returns a parser over its tokens without the comments.
func NewParser(r *Reporter) *Parser { return NewParserAt(r, 0) }

// NewParserAt is NewParser for the file that starts at the byte offset start of the source, and runs to its end.
func NewParserAt(r *Reporter, start int) *Parser {
	tokens := slices.DeleteFunc(tokenize(r, start), func(t Token) bool { return t.Kind == commentToken })
	return &Parser{Reporter: r, Tokens: tokens}
}

// TryParse runs a step of parsing, and reports whether it was free of syntax errors.
func (p *Parser) TryParse(step func()) (ok bool) {
	defer func() {
		if ok {
			return
		}
		if cause := recover(); cause != (ErrorPanic{}) {
			panic(cause)
		}
		p.nestingDepth = 0
	}()
	step()
	return true
}

// Fail reports a problem and unwinds to the enclosing TryParse.
func (p *Parser) Fail(span core.Span, hint, format string, args ...any) {
	p.Report(span, hint, format, args...)
	panic(ErrorPanic{})
}

// FailExpected fails because the next token does not match description.
func (p *Parser) FailExpected(description, hint string) {
	t := p.Peek(0)
	hint = cmp.Or(p.getTypoHint(), hint)
	switch {
	case t.Kind == invalidToken:
		panic(ErrorPanic{})
	case p.Index > 0 && (t.Kind == EndToken || p.IsAtDeclaration()):
		p.Fail(p.GetPreviousToken().Span, hint, "expected %s after %s", description, p.Quote(p.GetPreviousToken().Span))
	}
	p.Fail(t.Span, hint, "expected %s, found %s", description, strconv.Quote(t.Text))
}

// Peek returns the token at offset from the next one, or the EndToken.
func (p *Parser) Peek(offset int) *Token { return &p.Tokens[min(p.Index+offset, len(p.Tokens)-1)] }

// GetPreviousToken returns the last consumed token.
func (p *Parser) GetPreviousToken() Token { return p.Tokens[p.Index-1] }

// Advance consumes and returns the next token. It never moves past the EndToken.
func (p *Parser) Advance() Token {
	t := p.Peek(0)
	if t.Kind != EndToken {
		p.Index++
	}
	return *t
}

// Is reports whether t is a word or a symbol equal to one of texts.
func (t *Token) Is(texts ...string) bool {
	return (t.Kind == WordToken || t.Kind == symbolToken) && slices.Contains(texts, t.Text)
}

// IsName reports whether t is a word that is not reserved.
func (t *Token) IsName() bool { return t.Kind == WordToken && !t.Is(ReservedWords...) }

// IsAt reports whether the next token is one of texts.
func (p *Parser) IsAt(texts ...string) bool {
	p.RecordWords("keyword", texts...)
	return p.Peek(0).Is(texts...)
}

// Accept consumes the next token if it is one of texts, and reports whether it did.
func (p *Parser) Accept(texts ...string) bool {
	if !p.IsAt(texts...) {
		return false
	}
	p.Advance()
	return true
}

// Expect consumes the next token, and fails unless it is one of texts.
func (p *Parser) Expect(example string, texts ...string) Token {
	if !p.IsAt(texts...) {
		if inserted, ok := p.insertToken(); ok {
			inserted.Text = strings.Clone(texts[0])
			return inserted
		}
		hint := "as in: " + example
		if suggestion, ok := spell.Likely(p.Peek(0).Text, texts); ok && p.Peek(0).Kind == WordToken && len(suggestion) > 2 {
			hint = "did you mean " + suggestion + "?"
		}
		p.FailExpected(strings.Join(texts, " or "), hint)
	}
	return p.Advance()
}

// IsAtDeclaration reports whether the next token is a keyword that starts a declaration, and not a name with that spelling.
func (p *Parser) IsAtDeclaration() bool {
	after := p.Peek(1)
	switch {
	case p.Dialect != PolicyDialect || !p.Peek(0).StartsLine || !p.Peek(0).Is(DeclarationKeywords...) || after.StartsLine:
		return false
	case p.IsAt("tick"):
		return after.Kind == NumberToken
	case p.IsAt("override"):
		return after.Is(DeclarationKeywords...)
	case p.IsAt("param", "state", "assume"):
		return after.IsName() && p.Peek(2).Is(":", "=") && !p.Actions[p.Peek(0).Text]
	}
	return after.IsName() || after.Kind == StringToken
}

// ParseName parses an identifier.
func (p *Parser) ParseName(example string) Token {
	if p.IsRecovering() && (!p.Peek(0).IsName() || p.IsAtDeclaration()) {
		if inserted, ok := p.insertToken(); ok {
			return inserted
		}
	}
	if t := p.Peek(0); t.Is(ReservedWords...) {
		p.FailExpected("a name", t.Text+" is a reserved word; as in: "+example)
	} else if t.Kind != WordToken || p.IsAtDeclaration() {
		p.FailExpected("a name", "as in: "+example)
	}
	return p.Advance()
}

// ParsePath parses "name" or "name.part".
func (p *Parser) ParsePath(example string) Path {
	path := Path{Name: p.ParseName(example)}
	if p.Accept(".") {
		path.Part = new(p.ParseName(example))
	}
	return path
}

// ParseNumber parses a number with its sign.
func (p *Parser) ParseNumber(example string) Token {
	start, sign := p.Peek(0), ""
	if p.Accept("-") {
		sign = "-"
	}
	if p.Peek(0).Kind != NumberToken {
		p.FailExpected("a number", "as in: "+example)
	}
	t := p.Advance()
	t.Text, t.Span = sign+t.Text, start.ExtendTo(t.Span)
	return t
}

// ParseString parses a string literal.
func (p *Parser) ParseString(example string) Token {
	if p.Peek(0).Kind != StringToken {
		p.FailExpected("a text in quotes", "as in: "+example)
	}
	return p.Advance()
}

// ParseCommaList parses one or more items with commas between them.
func ParseCommaList[T any](p *Parser, example string, item func(string) T) []T {
	items := []T{item(example)}
	for p.Accept(",") {
		items = append(items, item(example))
	}
	return items
}

// ParseBracketedList parses items up to a closing bracket, with commas or line breaks between them.
func ParseBracketedList[T any](p *Parser, example, closing string, item func(string) T) (items []T) {
	for !p.Accept(closing) {
		items = append(items, item(example))
		if p.IsAtUnclosedEnd() || p.IsRecovering() && closing == ")" && p.Peek(0).Is("}", "when") {
			break
		}
		if !p.Accept(",") && (!p.Peek(0).StartsLine || p.IsAtDeclaration()) && !p.IsAt(closing) {
			p.FailExpected(", or "+closing, "as in: "+example)
		}
	}
	return items
}

// ParseInteger parses a count or a number of ticks.
func (r *Reporter) ParseInteger(t Token, minimum, maximum int64) int64 {
	n, _ := fixed.Parse(t.Text, 0)
	if !n.IsExact() || n.Cut < minimum || n.Cut > maximum {
		r.Report(t.Span, fmt.Sprintf("use a whole number from %d to %d", minimum, maximum), "%s is not allowed here", t.Text)
		return minimum
	}
	return n.Cut
}
