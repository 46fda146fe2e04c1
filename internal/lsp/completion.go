package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/chars"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Completion replaces the word at the cursor with a placeholder, and lists what the parser and the checker would accept in its place.
func (s *server) Completion(_ context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	files, d, err := s.readRequestDocument(params.TextDocument)
	if err != nil {
		return nil, err
	}
	offset := d.toOffset(params.Position)
	start, end := d.findWord(offset)
	probe := d.applyEdits(edit{start, end, syntax.CursorName})
	x := files.withDocuments(probe).buildIndex(probe)
	candidates := x.Candidates
	if slices.ContainsFunc(candidates, func(c syntax.Candidate) bool { return c.Kind == "procedure" }) {
		candidates = append(candidates, files.listProcedures(d)...)
	}
	// An unindented word starts a declaration, although the grammar would let it continue the one before.
	if d.language == policyLanguage && start == d.lineStarts[d.findLine(start)] && slices.Contains(candidates, syntax.Candidate{Kind: "keyword", Name: "invariant"}) {
		candidates = slices.DeleteFunc(candidates, func(c syntax.Candidate) bool { return !slices.Contains(syntax.DeclarationKeywords, c.Name) })
	}
	symbolsByName := map[string][]*syntax.Symbol{}
	for _, symbol := range x.Symbols {
		symbolsByName[symbol.Name] = append(symbolsByName[symbol.Name], symbol)
	}
	// Names rank before functions and keywords, and each group keeps the checker's order.
	slices.SortStableFunc(candidates, func(a, b syntax.Candidate) int { return rankCandidate(a) - rankCandidate(b) })
	items := []protocol.CompletionItem{}
	isListed := map[string]bool{"": true, syntax.CursorName: true}
	for _, candidate := range candidates {
		if isListed[candidate.Name] || chars.MeasurePrefix(candidate.Name, chars.IsWordChar) == 0 {
			continue
		}
		isListed[candidate.Name] = true
		item := newCompletionItem(candidate, symbolsByName[candidate.Name])
		item.SortText = protocol.NewOptional(fmt.Sprintf("%05d", len(items)))
		item.TextEdit = &protocol.TextEdit{Range: d.toRange(start, offset), NewText: candidate.Name}
		items = append(items, item)
	}
	return &protocol.CompletionList{Items: items}, nil
}

func rankCandidate(candidate syntax.Candidate) int {
	return slices.Index([]string{"function", "keyword"}, candidate.Kind)
}

// newCompletionItem describes candidate by the one of namesakes, the symbols with its name, that fits its kind.
func newCompletionItem(candidate syntax.Candidate, namesakes []*syntax.Symbol) protocol.CompletionItem {
	item := protocol.CompletionItem{Label: candidate.Name, Kind: getPresentation(candidate.Kind).completionKind}
	if candidate.Kind == "function" {
		item.Detail = protocol.NewOptional(getFunctionUsage(candidate.Name))
	}
	if rankCandidate(candidate) >= 0 {
		return item
	}
	isMemberKind := func(kind string) bool { return kind == "field" || kind == "parameter" || kind == "option" }
	namesakes = slices.DeleteFunc(slices.Clone(namesakes), func(symbol *syntax.Symbol) bool {
		return symbol.Kind != candidate.Kind && (isMemberKind(symbol.Kind) || isMemberKind(candidate.Kind))
	})
	switch {
	case len(namesakes) == 1:
		item.Kind = getPresentation(namesakes[0].Kind).completionKind
		item.Detail = protocol.NewOptional(formatSignature(namesakes[0]))
	case len(namesakes) > 1 && namesakes[0].Type.Kind != core.Invalid &&
		!slices.ContainsFunc(namesakes, func(symbol *syntax.Symbol) bool { return symbol.Type != namesakes[0].Type }):
		item.Detail = protocol.NewOptional(formatType(namesakes[0].Type))
	}
	return item
}

// listProcedures returns the other procedures in the directory of caller.
func (s *snapshot) listProcedures(caller *document) (candidates []syntax.Candidate) {
	documents, _ := s.listDocuments(nil) // past the limit on entries, there are no candidates
	for _, d := range documents {
		if d != caller && d.language == procedureLanguage && filepath.Dir(d.path) == filepath.Dir(caller.path) {
			candidates = append(candidates, syntax.Candidate{Kind: "procedure", Name: strings.TrimSuffix(filepath.Base(d.path), filepath.Ext(d.path))})
		}
	}
	return candidates
}
