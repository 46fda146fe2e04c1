package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// listOutlineSymbols returns the symbols that d declares, in file order, without loop variables and effects.
func (x *index) listOutlineSymbols(d *document) []*syntax.Symbol {
	symbols := slices.DeleteFunc(slices.Clone(x.Symbols), func(symbol *syntax.Symbol) bool {
		return x.locate(symbol.Location).document != d || symbol.Kind == "variable" || symbol.Kind == "effect"
	})
	slices.SortStableFunc(symbols, func(a, b *syntax.Symbol) int { return a.Start - b.Start })
	return symbols
}

func (s *server) DocumentSymbol(_ context.Context, params *protocol.DocumentSymbolParams) (protocol.DocumentSymbolResult, error) {
	files, d, err := s.readRequestDocument(params.TextDocument)
	if err != nil {
		return nil, err
	}
	x := files.buildIndex(d)
	symbolsByOwner := map[*syntax.Symbol][]*syntax.Symbol{}
	for _, symbol := range x.listOutlineSymbols(d) {
		symbolsByOwner[symbol.Owner] = append(symbolsByOwner[symbol.Owner], symbol)
	}
	return protocol.DocumentSymbolSlice(x.buildOutline(symbolsByOwner, nil, location{})), nil
}

func (x *index) buildOutline(symbolsByOwner map[*syntax.Symbol][]*syntax.Symbol, owner *syntax.Symbol, ownerExtent location) []protocol.DocumentSymbol {
	outline := []protocol.DocumentSymbol{}
	for _, symbol := range symbolsByOwner[owner] {
		name := x.locate(symbol.Location)
		extent := x.findExtent(name)
		if extent == ownerExtent {
			extent = name
		}
		detail := symbol.Kind
		if symbol.Type.Kind != core.Invalid && symbol.Kind != "enum" && symbol.Kind != "member" {
			detail += ": " + formatType(symbol.Type)
		}
		outline = append(outline, protocol.DocumentSymbol{
			Name: symbol.Name, Detail: &detail, Kind: getPresentation(symbol.Kind).symbolKind, Range: extent.toRange(), SelectionRange: name.toRange(),
			Children: x.buildOutline(symbolsByOwner, symbol, extent),
		})
	}
	return outline
}

func (s *server) Symbols(_ context.Context, params *protocol.WorkspaceSymbolParams) (protocol.WorkspaceSymbolResult, error) {
	files := s.takeSnapshot()
	documents, err := files.listDocuments(s.roots)
	found := protocol.SymbolInformationSlice{}
	for _, d := range documents {
		x := files.buildIndex(d)
		for _, symbol := range x.listOutlineSymbols(d) {
			if !strings.Contains(strings.ToLower(symbol.Name), strings.ToLower(params.Query)) {
				continue
			}
			information := protocol.BaseSymbolInformation{Name: symbol.Name, Kind: getPresentation(symbol.Kind).symbolKind}
			if symbol.Owner != nil {
				information.ContainerName = &symbol.Owner.Name
			}
			found = append(found, protocol.SymbolInformation{BaseSymbolInformation: information, Location: x.locate(symbol.Location).toProtocol()})
		}
	}
	return found, err
}
