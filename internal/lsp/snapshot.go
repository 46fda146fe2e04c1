package lsp

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/policyfile"
)

// maxDirectoryEntries bounds the search of a workspace for source files.
const maxDirectoryEntries = 500_000

// snapshot is a consistent view of the files for one request. An open buffer takes precedence over its file.
type snapshot struct {
	documents map[string]*document // by real path: the open buffers, and the files read so far
	readPaths map[string]bool      // the real paths that were requested, whether or not they exist
}

// withDocuments returns a snapshot in which changed replace their other versions.
func (s *snapshot) withDocuments(changed ...*document) *snapshot {
	other := &snapshot{documents: map[string]*document{}, readPaths: map[string]bool{}}
	maps.Copy(other.documents, s.documents)
	for _, d := range changed {
		other.documents[d.realPath] = d
	}
	return other
}

func (s *snapshot) readDocument(path string) (*document, error) {
	realPath := resolveRealPath(path)
	s.readPaths[realPath] = true
	if d := s.documents[realPath]; d != nil {
		return d, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // reading a pipe would block the server
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := policyfile.Read(path)
	if err != nil {
		return nil, err
	}
	s.documents[realPath] = document{uri: uri.File(path), path: path, realPath: realPath, language: getLanguage(path)}.withText(core.Decode(path, data).Text)
	return s.documents[realPath], nil
}

func (s *snapshot) readSource(path string) (core.Source, error) {
	d, err := s.readDocument(path)
	if err != nil {
		return core.Source{}, err
	}
	return core.Source{File: path, Text: d.text}, nil
}

// readParent is a policylang.ParentReader.
func (s *snapshot) readParent(child, path string) (core.Source, error) {
	return s.readSource(policyfile.ResolveParentPath(child, path))
}

// newCalleeFinder returns a finder of the procedures in the directory of caller.
func (s *snapshot) newCalleeFinder(caller *document) procedure.Finder {
	return func(name string) (core.Source, error) {
		return s.readSource(filepath.Join(filepath.Dir(caller.path), name+procedure.Extension))
	}
}

// readPolicyOf returns the policy that has the same base name as a file of scenarios.
func (s *snapshot) readPolicyOf(scenarios *document) (*document, error) {
	return s.readDocument(strings.TrimSuffix(scenarios.path, filepath.Ext(scenarios.path)) + string(policyLanguage))
}

// listDocuments returns the documents read so far, the source files beside them, and all those under roots.
// It skips hidden directories and node_modules.
func (s *snapshot) listDocuments(roots []string) ([]*document, error) {
	isRecursive := map[string]bool{}
	for _, d := range s.documents {
		if d.uri.IsFile() {
			isRecursive[filepath.Dir(d.path)] = false
		}
	}
	for _, root := range roots {
		isRecursive[root] = true
	}
	entryCount := 0
	for _, root := range slices.Sorted(maps.Keys(isRecursive)) {
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			entryCount++
			switch {
			case entryCount > maxDirectoryEntries:
				return fmt.Errorf("the workspace has more than %d directory entries: open a smaller directory than %s", maxDirectoryEntries, root)
			case err != nil, entry.IsDir() && path != "." && (!isRecursive[root] || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				return fs.SkipDir
			case !entry.IsDir() && getLanguage(path) != "":
				_, _ = s.readDocument(filepath.Join(root, path)) // a file that cannot be read is loaded by nothing
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(s.documents), func(a, b *document) int { return strings.Compare(a.path, b.path) }), nil
}
