// Package langtest holds the helpers that the fuzz targets of the language packages share.
package langtest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
)

// AddSeedFiles adds each file that matches a glob pattern to the seed corpus of f, with an empty list of edits.
func AddSeedFiles(f *testing.F, patterns ...string) {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			f.Fatalf("no file matches %s", pattern)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(string(data), []byte{})
		}
	}
}

// RequirePositions fails the test unless err is a core.Problems in which each problem has a position and a hint.
func RequirePositions(t *testing.T, err error) {
	problems, _ := errors.AsType[core.Problems](err)
	if len(problems) == 0 || slices.ContainsFunc(problems, func(p core.Problem) bool { return p.Line < 1 || p.Column < 1 || p.Hint == "" }) {
		t.Fatalf("a problem has no position or no hint: %v", err)
	}
}
