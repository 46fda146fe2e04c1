package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/bridle/bridle/internal/lang/syntax"
)

func (s *server) resolveRenameCursor(params protocol.TextDocumentPositionParams) (*cursor, error) {
	c, err := s.resolveCursor(params)
	switch {
	case err != nil:
		return nil, err
	case len(c.matches) == 0:
		return nil, newRequestError("there is no declared name at the cursor")
	case c.matches[0].symbol.Kind == "procedure":
		return nil, newRequestError("a procedure has the name of its file: rename the file, its first line and its calls together")
	}
	return c, nil
}

func (s *server) PrepareRename(_ context.Context, params *protocol.PrepareRenameParams) (protocol.PrepareRenameResult, error) {
	c, err := s.resolveRenameCursor(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	return &protocol.PrepareRenamePlaceholder{Range: c.matches[0].toRange(), Placeholder: c.matches[0].symbol.Name}, nil
}

func (s *server) Rename(_ context.Context, params *protocol.RenameParams) (*protocol.WorkspaceEdit, error) {
	c, err := s.resolveRenameCursor(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	if tokens := syntax.ListTokens(params.NewName); len(tokens) != 1 || !tokens[0].IsName() || tokens[0].End-tokens[0].Start != len(params.NewName) {
		return nil, newRequestError("%q is not a name: use letters, digits and underscores, and no reserved word", params.NewName)
	}
	documents, err := c.listMentioningDocuments(s.roots)
	if err != nil {
		return nil, err
	}
	r := renaming{files: c.files, oldName: c.matches[0].symbol.Name, newName: params.NewName, edits: map[*document][]edit{}}
	for _, l := range findOccurrences(c.files.collectBindings(documents), c.matches[0].location) {
		r.edits[l.document] = append(r.edits[l.document], edit{l.start, l.end, params.NewName})
	}
	if err := r.verify(s.roots); err != nil {
		return nil, err
	}
	changes := map[uri.URI][]protocol.TextEdit{}
	for d, edits := range r.edits {
		changes[d.uri] = d.toTextEdits(edits...)
	}
	return &protocol.WorkspaceEdit{Changes: changes}, nil
}

// renaming is a planned change of a name.
type renaming struct {
	files            *snapshot
	oldName, newName string
	edits            map[*document][]edit
}

// verify checks each affected document as it would be after the edits. It returns an error if one would gain an error, or if a name
// would resolve to another declaration.
func (r *renaming) verify(roots []string) error {
	var edited []*document
	for d, edits := range r.edits {
		edited = append(edited, d.applyEdits(edits...))
	}
	documents, err := r.files.listDocuments(roots)
	if err != nil {
		return err
	}
	after := r.files.withDocuments(edited...)
	for _, d := range documents {
		before := r.files.withDocuments()
		before.readPaths[d.realPath] = true
		oldErrors := before.checkDocument(d).errors
		if !slices.ContainsFunc(edited, func(e *document) bool { return before.readPaths[e.realPath] }) {
			continue
		}
		newDocument := after.documents[d.realPath]
		if newErrors := after.checkDocument(newDocument).errors; len(newErrors) > len(oldErrors) {
			problem := newErrors[0]
			for i := len(newErrors) - 1; i >= 0; i-- {
				if strings.Contains(newErrors[i].Message, r.newName) {
					problem = newErrors[i]
				}
			}
			return newRequestError("renaming %s to %s would cause an error: %s:%d: %s", r.oldName, r.newName, filepath.Base(problem.File), problem.Line, problem.Message)
		}
		oldIndex := r.files.buildIndex(d)
		if err := r.compareBindings(oldIndex, after.buildIndex(newDocument)); err != nil {
			return err
		}
		if oldErrors != nil {
			if err := r.checkUnresolvedNames(d, oldIndex); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareBindings returns an error if a name that resolves in oldIndex does not resolve to the same declaration in newIndex.
func (r *renaming) compareBindings(oldIndex, newIndex *index) error {
	type bindingKey struct {
		path, declarationPath   string
		start, declarationStart int
	}
	exists := map[bindingKey]bool{}
	for _, b := range newIndex.bindings {
		exists[bindingKey{b.document.realPath, b.declaration.document.realPath, b.start, b.declaration.start}] = true
	}
	for _, b := range oldIndex.bindings {
		if !exists[bindingKey{b.document.realPath, b.declaration.document.realPath, r.shiftOffset(b.location), r.shiftOffset(b.declaration)}] {
			return newRequestError("renaming %s to %s would change the meaning of %s at %s:%d",
				r.oldName, r.newName, b.getText(), filepath.Base(b.document.path), b.document.findLine(b.start)+1)
		}
	}
	return nil
}

// shiftOffset returns the start of l after the edits.
func (r *renaming) shiftOffset(l location) int {
	offset := l.start
	for _, e := range r.edits[l.document] {
		if e.end <= l.start {
			offset += len(e.text) - (e.end - e.start)
		}
	}
	return offset
}

// checkUnresolvedNames returns an error if the errors of d hide the meaning of a word that is spelled as the old name.
func (r *renaming) checkUnresolvedNames(d *document, x *index) error {
	for _, t := range syntax.ListTokens(d.text) {
		if t.Is(r.oldName) && x.findBindings(d, t.Start) == nil && !isKeyword(t.Text) {
			return newRequestError("an error hides what %s means at %s:%d: fix it before renaming", r.oldName, filepath.Base(d.path), t.Line)
		}
	}
	return nil
}
