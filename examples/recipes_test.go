package examples

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/scenario"
	"github.com/bridle/bridle/runtime"
)

var (
	recipeBlockPattern = regexp.MustCompile("(?s)```(bridle|scenarios)\n(.*?)```")
	codeLinePattern    = regexp.MustCompile(`(?m)^[ \t]*[^#\s]`)
)

func checkScenarios(t *testing.T, policy *runtime.Policy, source core.Source) *scenario.Coverage {
	t.Helper()
	coverage := scenario.NewCoverage(policy)
	results, err := scenario.Run(policy, source, coverage)
	if err != nil || len(results) == 0 {
		t.Errorf("%s has %d scenarios: %v", source.File, len(results), err)
	}
	for _, result := range results {
		if !result.Passed {
			t.Errorf("%s: %v", result.Name, result.Failure)
		}
	}
	return coverage
}

func TestEachRecipePassesItsScenario(t *testing.T) {
	page := strings.ReplaceAll(string(runtime.Must(os.ReadFile("../docs/recipes.md"))), "\r\n", "\n")
	for _, section := range strings.Split(page, "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			files, policyName, scenarios := fstest.MapFS{}, "", ""
			for _, block := range recipeBlockPattern.FindAllStringSubmatch(section, -1) {
				if block[1] == "scenarios" {
					scenarios = block[2]
					continue
				}
				policyName = strings.Fields(block[2])[1] + ".bridle"
				files[policyName] = &fstest.MapFile{Data: []byte(block[2])}
			}
			policy, err := runtime.LoadFS(files, policyName)
			if err != nil {
				t.Fatal(err)
			}
			if warnings := policy.Warnings(); warnings != nil {
				t.Error(warnings)
			}
			checkScenarios(t, policy, core.Source{File: title, Text: scenarios})
		})
	}
}

func TestTheWorkerAndTheNavigatorAreShortAndFullyCovered(t *testing.T) {
	for name, maxLineCount := range map[string]int{"worker/worker": 15, "navigator/navigator": 65} {
		policy := runtime.Must(policyfile.Load(name + ".bridle"))
		if lineCount := len(codeLinePattern.FindAllString(policy.Source(), -1)); lineCount > maxLineCount {
			t.Errorf("%s has %d lines of code, expected at most %d", name, lineCount, maxLineCount)
		}
		coverage := checkScenarios(t, policy, core.Decode(name+".scenarios", runtime.Must(os.ReadFile(name+".scenarios"))))
		for _, uncovered := range coverage.ListUncovered() {
			t.Errorf("%s: %s", name, uncovered.DescribeAbsence())
		}
	}
}
