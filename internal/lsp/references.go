package lsp

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/core"
)

func (s *server) Definition(_ context.Context, params *protocol.DefinitionParams) (protocol.DefinitionResult, error) {
	c, err := s.resolveCursor(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	if len(c.matches) > 0 {
		return protocol.LocationSlice{c.matches[0].declaration.toProtocol()}, nil
	}
	if span := findImportSpan(c.document, ""); span.Start <= c.offset && c.offset < span.End {
		parent, err := c.files.readParent(c.document.path, strings.Trim(c.document.text[span.Start:span.End], `"“”„`))
		if d := c.files.documents[resolveRealPath(parent.File)]; err == nil && d != nil {
			return protocol.LocationSlice{location{document: d}.toProtocol()}, nil
		}
	}
	return protocol.LocationSlice{}, nil
}

func (s *server) References(_ context.Context, params *protocol.ReferenceParams) ([]protocol.Location, error) {
	c, err := s.resolveCursor(params.TextDocumentPositionParams)
	if err != nil || len(c.matches) == 0 {
		return nil, err
	}
	documents, err := c.listMentioningDocuments(s.roots)
	if err != nil {
		return nil, err
	}
	bindings := c.files.collectBindings(documents)
	occurrences := findOccurrences(bindings, c.matches[0].location)
	if !params.Context.IncludeDeclaration {
		isUse := map[location]bool{}
		for _, b := range bindings {
			isUse[b.location] = isUse[b.location] || b.location != b.declaration
		}
		occurrences = slices.DeleteFunc(occurrences, func(l location) bool { return !isUse[l] })
	}
	var locations []protocol.Location
	for _, l := range occurrences {
		locations = append(locations, l.toProtocol())
	}
	return locations, nil
}

func (s *server) DocumentHighlight(_ context.Context, params *protocol.DocumentHighlightParams) (highlights []protocol.DocumentHighlight, err error) {
	c, err := s.resolveCursor(params.TextDocumentPositionParams)
	if err != nil || len(c.matches) == 0 {
		return nil, err
	}
	for _, l := range findOccurrences(c.bindings, c.matches[0].location) {
		if l.document == c.document {
			highlights = append(highlights, protocol.DocumentHighlight{Range: l.toRange(), Kind: protocol.DocumentHighlightKindText})
		}
	}
	return highlights, nil
}

// listMentioningDocuments returns the documents that can have an occurrence of the name at the cursor.
func (c *cursor) listMentioningDocuments(roots []string) ([]*document, error) {
	documents, err := c.files.listDocuments(roots)
	return slices.DeleteFunc(documents, func(d *document) bool {
		// An order in a scenario may spell a member with spaces, or in another letter case.
		symbol := c.matches[0].symbol
		return !strings.Contains(norm.NFC.String(d.text), symbol.Name) && (d.language != scenarioLanguage || symbol.Kind != "member") || len(d.text) > core.MaxSource
	}), err
}

func (s *snapshot) collectBindings(documents []*document) (bindings []binding) {
	for _, d := range documents {
		bindings = append(bindings, s.buildIndex(d).bindings...)
	}
	return bindings
}

// findOccurrences returns, sorted, the locations that bindings connect to start. They must all have one name: a declaration, its uses,
// the overrides of it in any child, and their uses.
func findOccurrences(bindings []binding, start location) []location {
	neighbors := map[location][]location{}
	for _, b := range bindings {
		neighbors[b.location] = append(neighbors[b.location], b.declaration)
		neighbors[b.declaration] = append(neighbors[b.declaration], b.location)
	}
	isVisited := map[location]bool{}
	for queue := []location{start}; len(queue) > 0; queue = queue[1:] {
		if !isVisited[queue[0]] {
			isVisited[queue[0]] = true
			queue = append(queue, neighbors[queue[0]]...)
		}
	}
	return slices.SortedFunc(maps.Keys(isVisited), compareLocations)
}
