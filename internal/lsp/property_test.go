package lsp

import (
	"flag"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/syntax"
)

var mutationCount = flag.Int("mutations", 15, "the number of random edits of each file in TestRandomEditsNeverPanic")

func newSnapshotOf(files map[string]string) *snapshot {
	var documents []*document
	for name, text := range files {
		path := filepath.Join("/nonexistent", name)
		documents = append(documents, document{path: path, realPath: path, language: getLanguage(name)}.withText(text))
	}
	return new(snapshot).withDocuments(documents...)
}

// A word that the index misses would be skipped by a rename, so a new form of a language must record its names.
func TestEveryNameInTheExamplesResolves(t *testing.T) {
	files := newSnapshotOf(readExamples(t))
	for _, d := range files.documents {
		x := files.buildIndex(d)
		tokens := syntax.ListTokens(d.text)
		for i, token := range tokens {
			isDeclared := slices.ContainsFunc(x.Symbols, func(symbol *syntax.Symbol) bool { return symbol.Name == token.Text })
			// These keywords precede names that have no declaration.
			isUndeclaredKind := i > 0 && tokens[i-1].Is("from", "outcome", "group", "on", "fail", "option", "external", "human", "model", "refusal")
			if token.IsName() && isDeclared && !isUndeclaredKind && !isKeyword(token.Text) && x.findBindings(d, token.Start) == nil && d.text[token.End] != '(' {
				t.Errorf("%s:%d: %s does not resolve", d.path, token.Line, token.Text)
			}
		}
	}
}

// analyseText runs on text all that a request can, and checks that each location lies in its document.
func analyseText(t *testing.T, files *snapshot, original *document, text string) {
	d := original.withText(text)
	files = files.withDocuments(d)
	err := capturePanic(func() {
		for _, problem := range files.checkDocument(d).errors {
			if problem.File == d.path {
				for _, f := range proposeFixes(d, problem) {
					d.applyEdits(f.edit)
				}
			}
		}
		for _, b := range files.buildIndex(d).bindings {
			if b.getText() == "" || b.declaration.getText() == "" {
				t.Errorf("a binding of %s is empty in:\n%s", b.symbol.Name, text)
			}
		}
		indented := d.withText(indentLines(d))
		expectEqual(t, strings.Join(strings.Fields(indented.text), " "), strings.Join(strings.Fields(text), " "))
		expectEqual(t, d.applyEdits(diffLines(d, indented)...).text, indented.text)
	})
	if err != nil {
		t.Errorf("%v, for %s with the text:\n%s", err, d.path, text)
	}
}

func TestRandomEditsNeverPanic(t *testing.T) {
	texts := readExamples(t)
	maps.Copy(texts, newWorkspaceFiles())
	files := newSnapshotOf(texts)
	rng := rand.New(rand.NewPCG(1, 2))
	for _, path := range slices.Sorted(maps.Keys(files.documents)) {
		d := files.documents[path]
		tokens := syntax.ListTokens(d.text)
		for range *mutationCount {
			first := rng.IntN(len(tokens))
			last := min(first+[]int{0, 0, 1, 3, len(tokens)}[rng.IntN(5)], len(tokens)-1)
			other := tokens[rng.IntN(len(tokens))]
			replacement := []string{"", syntax.CursorName, d.text[other.Start:other.End]}[rng.IntN(3)]
			edited := d.applyEdits(edit{tokens[first].Start, tokens[last].End, replacement})
			analyseText(t, files, d, edited.text)
			if scenarios := files.documents[strings.TrimSuffix(path, string(policyLanguage))+string(scenarioLanguage)]; scenarios != nil {
				analyseText(t, files.withDocuments(edited), scenarios, scenarios.text)
			}
		}
	}
}

func FuzzAnalysis(f *testing.F) {
	files := newSnapshotOf(newWorkspaceFiles())
	paths := slices.Sorted(maps.Keys(files.documents))
	for i, path := range paths {
		f.Add(uint8(i), files.documents[path].text)
	}
	f.Fuzz(func(t *testing.T, fileIndex uint8, text string) {
		analyseText(t, files, files.documents[paths[int(fileIndex)%len(paths)]], strings.ToValidUTF8(text, "\ufffd"))
	})
}
