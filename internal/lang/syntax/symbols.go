package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/lang/chars"
	"github.com/bridle/bridle/internal/lang/core"
)

// CursorName is the identifier that an editor puts at its cursor, to collect the words that are valid there.
const CursorName = "cursor_0b5e"

// Location is a span of a source.
type Location struct {
	Source *core.Source
	core.Span
}

// Symbol is a declared name.
type Symbol struct {
	Location
	Name string
	// Kind is the declaration's keyword, or member, field, parameter, effect, option, variable or hole.
	Kind  string
	Type  core.Type // of the kind Invalid if the symbol is not a value
	Owner *Symbol
}

// Use is an occurrence of the symbol that is declared under Key.
type Use struct {
	Location
	Key any
}

// InheritedUse is a name after override, before or after, with the inherited declaration that it resolves to.
type InheritedUse struct {
	Location
	Declaration core.Span
	Kind, Name  string
}

// Candidate is a word that is valid at CursorName. Kind is "keyword", "function", or the checker's description of a name.
type Candidate struct{ Kind, Name string }

// SymbolTable records what the parser and the checker resolve, for editors. A Reporter that has one continues after errors.
type SymbolTable struct {
	Symbols       []*Symbol
	ByKey         map[any]*Symbol
	Uses          []Use
	InheritedUses []InheritedUse
	Extents       []Location // of whole declarations and steps
	Candidates    []Candidate
}

// NewSymbolTable returns an empty table.
func NewSymbolTable() *SymbolTable { return &SymbolTable{ByKey: map[any]*Symbol{}} }

// MemberKey is the key of an enum's member.
type MemberKey struct {
	Enum *core.Enum
	Name string
}

// EffectKey is the key of an effect.
type EffectKey string

// RecordDeclaration records that name declares the symbol identified by key, and returns it. A second declaration of key counts as a use.
func (r *Reporter) RecordDeclaration(key any, kind string, name Token, valueType core.Type, owner *Symbol) *Symbol {
	if r.Symbols == nil || name.Text == "" {
		return nil
	}
	if r.Symbols.ByKey[key] == nil {
		location := Location{r.Source, name.Span}
		if spans := r.findNameSpans(name); spans != nil {
			location.Span = spans[0]
		}
		symbol := &Symbol{location, name.Text, kind, valueType, owner}
		r.Symbols.Symbols = append(r.Symbols.Symbols, symbol)
		r.Symbols.ByKey[key] = symbol
	}
	r.RecordUse(key, name)
	return r.Symbols.ByKey[key]
}

// RecordUse records that name resolves to the symbol identified by key, which may be declared later.
func (r *Reporter) RecordUse(key any, name Token) {
	if r.Symbols == nil {
		return
	}
	for _, span := range r.findNameSpans(name) {
		r.Symbols.Uses = append(r.Symbols.Uses, Use{Location{r.Source, span}, key})
	}
}

// findNameSpans returns the exact spans of name. The span of a name in a phrase's hole, or in a path, covers the whole phrase or path.
func (r *Reporter) findNameSpans(name Token) (spans []core.Span) {
	text := r.Text[name.Start:name.End]
	if text == name.Text && text != "" {
		return []core.Span{name.Span}
	}
	regions := [][]int{{0, len(text)}}
	if first, _ := utf8.DecodeRuneInString(text); chars.IsQuote(first) {
		regions = core.HolePattern.FindAllStringIndex(text, -1)
	}
	for _, region := range regions {
		for _, t := range ListTokens(text[region[0]:region[1]]) {
			if offset := name.Start + region[0]; t.Kind == WordToken && t.Text == name.Text {
				spans = append(spans, core.Span{Start: offset + t.Start, End: offset + t.End})
			}
		}
	}
	return spans
}

// RecordInheritedUse records that name refers to the inherited declaration of the given kind.
func (r *Reporter) RecordInheritedUse(kind string, name, declaration Token) {
	if r.Symbols != nil {
		r.Symbols.InheritedUses = append(r.Symbols.InheritedUses, InheritedUse{Location{r.Source, name.Span}, declaration.Span, kind, name.Text})
	}
}

// RecordCandidates records the result of listNames as the valid words of the given kind, if name is the cursor.
func (r *Reporter) RecordCandidates(name Token, kind string, listNames func() []string) {
	if r.Symbols == nil || name.Text != CursorName {
		return
	}
	for _, candidate := range listNames() {
		r.Symbols.Candidates = append(r.Symbols.Candidates, Candidate{kind, candidate})
	}
}

// RecordWords records words as candidates of the given kind, if the next token is the cursor.
func (p *Parser) RecordWords(kind string, words ...string) {
	if p.Symbols != nil && p.Peek(0).Text == CursorName {
		for _, word := range words {
			p.Symbols.Candidates = append(p.Symbols.Candidates, Candidate{kind, strings.Clone(word)}) // the copy keeps words on the caller's stack
		}
	}
}

// RecordExtent records the span from the token with the index start to the last consumed one.
func (p *Parser) RecordExtent(start int) {
	if p.Symbols != nil && p.Index > start {
		p.Symbols.Extents = append(p.Symbols.Extents, Location{p.Source, p.Tokens[start].ExtendTo(p.GetPreviousToken().Span)})
	}
}

// ListTokens returns all tokens of a text in any dialect, with the comments, and with no EndToken.
func ListTokens(text string) []Token {
	tokens := tokenize(&Reporter{Source: &core.Source{Text: text}, Dialect: ProcedureDialect, Symbols: &SymbolTable{}}, 0)
	return tokens[:len(tokens)-1]
}

// IsComment reports whether t is a comment.
func (t *Token) IsComment() bool { return t.Kind == commentToken }

// ListKeywords returns the keywords of policies and scenarios.
func ListKeywords() []string { return keywords }
