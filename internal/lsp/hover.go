package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

func (s *server) Hover(_ context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	c, err := s.resolveCursor(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	start, end := c.document.findWord(c.offset)
	var text string
	if len(c.matches) > 0 {
		start, end = c.matches[0].start, c.matches[0].end
		text = c.describeBinding(c.matches[0])
	} else if usage := getFunctionUsage(c.document.text[start:end]); usage != "" && strings.HasPrefix(c.document.text[end:], "(") {
		text = formatCodeBlock(usage)
	} else {
		return nil, nil
	}
	return &protocol.Hover{Contents: &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text}, Range: new(c.document.toRange(start, end))}, nil
}

func getFunctionUsage(name string) string {
	if usage, exists := syntax.FunctionUsage[name]; exists {
		return usage
	}
	return syntax.ListFunctions(syntax.ProcedureDialect)[name]
}

// describeBinding returns Markdown with the symbol's type, and the source of its declaration.
func (c *cursor) describeBinding(b binding) string {
	const maxLineCount = 12
	d := b.declaration.document
	first, last := d.findLine(b.declaration.start), d.findLine(b.declaration.start)
	if b.symbol.Owner == nil && b.symbol.Kind != "variable" {
		last = min(d.findLine(c.findExtent(b.declaration).end), first+maxLineCount-1)
	}
	for first > 0 && last-first < 2*maxLineCount && strings.HasPrefix(strings.TrimSpace(d.getLineText(first-1)), "#") {
		first--
	}
	var lines []string
	for line := first; line <= last; line++ {
		lines = append(lines, d.getLineText(line))
	}
	source := strings.TrimSpace(strings.Join(lines, "\n"))
	if d != c.document {
		source = fmt.Sprintf("# %s:%d\n%s", filepath.Base(d.path), d.findLine(b.declaration.start)+1, source)
	}
	return formatCodeBlock(formatSignature(b.symbol)) + "\n\n---\n\n" + formatCodeBlock(source)
}

// formatCodeBlock returns code in a fence that no run of backticks in it can close.
func formatCodeBlock(code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + "bridle\n" + code + "\n" + fence
}

// formatSignature returns a symbol's kind, its qualified name and, for a value, its type and range.
func formatSignature(symbol *syntax.Symbol) string {
	name := symbol.Name
	if symbol.Owner != nil && (symbol.Kind == "member" || symbol.Kind == "field" || symbol.Kind == "parameter" || symbol.Kind == "option") {
		name = symbol.Owner.Name + "." + name
	}
	if symbol.Type.Kind == core.Invalid || symbol.Kind == "member" || symbol.Kind == "enum" {
		return symbol.Kind + " " + name
	}
	return symbol.Kind + " " + name + ": " + formatType(symbol.Type)
}

func formatType(t core.Type) string {
	const maxMemberCount = 12
	switch {
	case t.Kind == core.Number && !t.Boxed:
		return t.Name() + " " + t.Range()
	case t.Kind == core.Member && len(t.Enum.Members) > maxMemberCount:
		return t.Name() + " { " + strings.Join(t.Enum.Members[:maxMemberCount], ", ") + ", … }"
	case t.Kind == core.Member:
		return t.Name() + " { " + strings.Join(t.Enum.Members, ", ") + " }"
	}
	return strings.TrimPrefix(t.Name(), "a ")
}
