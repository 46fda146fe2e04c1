package lsp

import (
	"cmp"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/scenariolang"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/scenario"
)

// location is a range of bytes in a document of a snapshot.
type location struct {
	document   *document
	start, end int
}

func (l location) toRange() protocol.Range { return l.document.toRange(l.start, l.end) }

func (l location) toProtocol() protocol.Location {
	return protocol.Location{URI: l.document.uri, Range: l.toRange()}
}

func (l location) getText() string { return l.document.text[l.start:l.end] }

func (l location) contains(other location) bool {
	return l.document == other.document && l.start <= other.start && other.end <= l.end
}

func compareLocations(a, b location) int {
	return cmp.Or(cmp.Compare(a.document.path, b.document.path), a.start-b.start)
}

// binding is an occurrence of a symbol. One location can have several: an option with no label is also a use of its action.
type binding struct {
	location
	declaration location
	symbol      *syntax.Symbol
}

// index holds the names that the checker resolved in a document, and in the files that it reads.
type index struct {
	*syntax.SymbolTable
	files     *snapshot
	documents map[string]*document // by the name of a source's file
	bindings  []binding
}

func (s *snapshot) buildIndex(d *document) *index {
	x := &index{SymbolTable: syntax.NewSymbolTable(), files: s, documents: map[string]*document{d.path: d}}
	switch d.language {
	case procedureLanguage:
		procedurelang.ResolveSymbols(d.getSource(), s.newCalleeFinder(d), x.SymbolTable)
	case scenarioLanguage:
		program := &core.Program{}
		if policy, err := s.readPolicyOf(d); err == nil {
			program = policylang.ResolveSymbols(policy.getSource(), s.readParent, x.SymbolTable)
		}
		scenariolang.ResolveSymbols(d.getSource(), program, scenario.ListReasons(), x.SymbolTable)
	default:
		policylang.ResolveSymbols(d.getSource(), s.readParent, x.SymbolTable)
	}
	for _, use := range x.Uses {
		if symbol := x.ByKey[use.Key]; symbol != nil {
			x.bindings = append(x.bindings, binding{x.locate(use.Location), x.locate(symbol.Location), symbol})
		}
	}
	for _, use := range x.InheritedUses {
		i := slices.IndexFunc(x.Symbols, func(symbol *syntax.Symbol) bool { return symbol.Name == use.Name && symbol.Kind == use.Kind })
		if i >= 0 {
			x.bindings = append(x.bindings, binding{x.locate(use.Location), x.locate(syntax.Location{Source: use.Source, Span: use.Declaration}), x.Symbols[i]})
		}
	}
	return x
}

// locate converts a span of a source, which may hold several files.
func (x *index) locate(l syntax.Location) location {
	file := l.Source.FindFile(l.Span)
	if x.documents[file.Name] == nil {
		x.documents[file.Name], _ = x.files.readDocument(file.Name) // the check has read it into the snapshot
	}
	return location{x.documents[file.Name], l.Start - file.Start, l.End - file.Start}
}

// findBindings returns the bindings of the name that touches offset in d, with uses before declarations.
func (x *index) findBindings(d *document, offset int) (found []binding) {
	for _, b := range x.bindings {
		if b.contains(location{d, offset, offset}) && !isQuotedKind(b.symbol.Kind) {
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, func(a, b binding) int {
		return int(core.Truth(a.location == a.declaration) - core.Truth(b.location == b.declaration))
	})
	return found
}

// isQuotedKind reports whether the symbols of kind have a text in quotes in place of a name.
func isQuotedKind(kind string) bool { return kind == "order" || kind == "scenario" }

// findExtent returns the innermost declaration or step that contains name, or else name.
func (x *index) findExtent(name location) location {
	for _, extent := range x.Extents { // each follows those inside it
		if l := x.locate(extent); l.contains(name) {
			return l
		}
	}
	return name
}

// cursor is the position of a request, with the names at it.
type cursor struct {
	*index
	document *document
	offset   int
	matches  []binding
}

func (s *server) resolveCursor(params protocol.TextDocumentPositionParams) (*cursor, error) {
	files, d, err := s.readRequestDocument(params.TextDocument)
	if err != nil {
		return nil, err
	}
	c := &cursor{index: files.buildIndex(d), document: d, offset: d.toOffset(params.Position)}
	c.matches = c.findBindings(d, c.offset)
	return c, nil
}
