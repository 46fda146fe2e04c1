package syntax

import "github.com/bridle/bridle/internal/lang/core"

// The limits of error recovery, which is active only with a SymbolTable.
const (
	maxRecoveredErrors = 1000
	maxInsertions      = 4 // before one token; this ends each loop that consumes nothing
)

// IsRecovering reports whether incomplete declarations are kept, so that the names in them are still resolved.
// The problems are then not those of a normal check.
func (r *Reporter) IsRecovering() bool { return r.Symbols != nil }

// insertToken returns an empty word to stand for a missing token, and whether the parser may continue with it.
func (p *Parser) insertToken() (Token, bool) {
	if p.insertionIndex != p.Index {
		p.insertionIndex = p.Index
		p.insertionCount = 0
	}
	p.insertionCount++
	start := p.Peek(0).Start
	return Token{Kind: WordToken, Span: core.Span{Start: start, End: start}}, p.IsRecovering() && p.insertionCount <= maxInsertions
}

// IsAtUnclosedEnd reports whether a recovering parser ends a block that lacks its closing bracket: at the end of the text, at a
// declaration, or at one of outerKeywords.
func (p *Parser) IsAtUnclosedEnd(outerKeywords ...string) bool {
	return p.IsRecovering() && (p.Peek(0).Kind == EndToken || p.ShouldStop() || p.IsAtDeclaration() || p.Peek(0).Is(outerKeywords...))
}

// ParseOrSkip runs parseItem. After a syntax error in it, a recovering parser continues at least one token further on.
func (p *Parser) ParseOrSkip(parseItem func()) {
	start := p.Index
	if !p.IsRecovering() {
		parseItem()
		return
	}
	p.TryParse(parseItem)
	if p.Index == start {
		p.Advance()
	}
}
