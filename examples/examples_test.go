// Package examples holds the tests that check the examples and the manual against the code.
package examples

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
)

// readShippedFiles returns the project's files with extension, by path, without those that only tests use.
func readShippedFiles(t *testing.T, extension string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if name := filepath.Base(path); name == "testdata" || name == "node_modules" || name[0] == '.' && name != ".." && entry.IsDir() {
			return filepath.SkipDir
		}
		if err == nil && filepath.Ext(path) == extension {
			files[path] = strings.ReplaceAll(string(runtime.Must(os.ReadFile(path))), "\r\n", "\n")
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}

func TestShippedPoliciesAreProvedFormattedAndFreeOfWarnings(t *testing.T) {
	for path, source := range readShippedFiles(t, ".bridle") {
		policy, err := policyfile.Load(path)
		if err != nil {
			t.Error(err)
			continue
		}
		if warnings := policy.Warnings(); warnings != nil {
			t.Error(warnings)
		}
		if runtime.Must(policylang.Format(core.Decode(path, source))) != source {
			t.Errorf("%s needs bridle fmt", path)
		}
	}
}

var (
	policyBlockPattern = regexp.MustCompile("(?s)```bridle\n(agent \\w+\n.*?)```")
	linkPattern        = regexp.MustCompile(`(?:^|[\s!(])\[[^]]+\]\(([^):#]*)#?([^):]*)\)`)
	headingPattern     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	nonAnchorPattern   = regexp.MustCompile(`[^\w -]`)
)

func TestTheManualsPoliciesLoadAndItsLinksResolve(t *testing.T) {
	for path, text := range readShippedFiles(t, ".md") {
		for _, block := range policyBlockPattern.FindAllStringSubmatch(text, -1) {
			if _, err := runtime.Load(path, block[1]); err != nil {
				t.Error(err)
			}
		}
		for _, target := range linkPattern.FindAllStringSubmatch(text, -1) {
			file := filepath.Join(filepath.Dir(path), cmp.Or(target[1], filepath.Base(path)))
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if target[2] != "" && !slices.Contains(listAnchors(string(runtime.Must(os.ReadFile(file)))), target[2]) {
				t.Errorf("%s: %s has no section %s", path, file, target[2])
			}
		}
	}
}

func listAnchors(page string) (all []string) {
	for _, match := range headingPattern.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(strings.ToLower(nonAnchorPattern.ReplaceAllString(match[1], "")), " ", "-"))
	}
	return all
}

func TestTheFirstAgentRunsAsTheManualShowsIt(t *testing.T) {
	_, program, _ := strings.Cut(readShippedFiles(t, ".go")[filepath.Join("..", "examples", "first", "main.go")], "\n")
	if !strings.Contains(readShippedFiles(t, ".md")[filepath.Join("..", "docs", "embedding.md")], program) {
		t.Error("docs/embedding.md does not contain examples/first/main.go")
	}
	out, err := exec.Command(need.Program(t, "go"), "run", "./first").Output()
	if err != nil || !strings.Contains(program, "// "+string(out)) {
		t.Errorf("it printed %q: %v", out, err)
	}
}
