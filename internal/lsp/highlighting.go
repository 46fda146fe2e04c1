package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/syntax"
)

var tokenTypes = []string{
	"comment", "string", "number", "keyword", "namespace", "enum", "enumMember", "property", "parameter", "variable", "function", "class", "method", "event", "interface",
}

// SemanticTokensFull classifies every token, so that an editor with no TextMate support needs no grammar.
func (s *server) SemanticTokensFull(_ context.Context, params *protocol.SemanticTokensParams) (*protocol.SemanticTokens, error) {
	files, d, err := s.readRequestDocument(params.TextDocument)
	if err != nil {
		return nil, err
	}
	kindsByOffset := map[int]string{}
	for _, b := range files.buildIndex(d).bindings {
		if b.document == d && kindsByOffset[b.start] == "" {
			kindsByOffset[b.start] = b.symbol.Kind
		}
	}
	data := []uint32{}
	previous, previousOffset := d.toPosition(0), 0
	var encoded protocol.Position // of the last token in data
	for _, t := range syntax.ListTokens(d.text) {
		tokenType := classifyToken(t, kindsByOffset[t.Start], t.End < len(d.text) && d.text[t.End] == '(')
		if tokenType == "" {
			continue
		}
		// Counting from the previous token keeps a long line linear.
		position := protocol.Position{Line: previous.Line, Character: previous.Character + uint32(countUTF16Units(d.text[previousOffset:t.Start]))}
		deltaCharacter := position.Character - encoded.Character
		if uint32(d.findLine(t.Start)) != previous.Line {
			position = d.toPosition(t.Start)
			deltaCharacter = position.Character
		}
		data = append(data, position.Line-encoded.Line, deltaCharacter, uint32(countUTF16Units(d.text[t.Start:t.End])), uint32(slices.Index(tokenTypes, tokenType)), 0)
		previous, previousOffset, encoded = position, t.Start, position
	}
	return &protocol.SemanticTokens{Data: data}, nil
}

func classifyToken(t syntax.Token, symbolKind string, isCall bool) string {
	switch {
	case t.IsComment():
		return "comment"
	case t.Kind == syntax.StringToken:
		return "string"
	case t.Kind == syntax.NumberToken:
		return "number"
	case t.Kind != syntax.WordToken:
		return ""
	case symbolKind != "":
		return getPresentation(symbolKind).tokenType
	case isCall && t.IsName():
		return "function"
	case isKeyword(t.Text):
		return "keyword"
	}
	return ""
}
