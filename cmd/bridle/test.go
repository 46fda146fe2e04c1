package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/scenario"
)

type testFlags struct {
	output
	generate bool
}

func newTestCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test POLICY [SCENARIOS...]",
		Short: "Run a policy's scenarios, and report which guards they cover",
		Long:  "Run a policy's scenarios. Those of courier.bridle are in courier.scenarios, unless other files are named.",
		Example: `  bridle test courier.bridle
  bridle test courier.bridle --generate >> courier.scenarios`,
		Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			return []string{[]string{"bridle", "scenarios"}[min(len(args), 1)]}, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUntilInterrupted(cmd.Context(), func() error { return f.runScenarios(args[0], args[1:]) })
		},
	}
	f.addFlags(cmd)
	cmd.Flags().BoolVar(&f.generate, "generate", false, "print a scenario for each case that is not covered")
	return cmd
}

type testResult struct {
	Passed    int               `json:"passed"`
	Failed    int               `json:"failed"`
	Scenarios []scenario.Result `json:"scenarios"`
	Coverage  []scenario.Case   `json:"coverage"`
	Generated string            `json:"generated,omitempty"`
}

func (f *testFlags) runScenarios(policyFile string, files []string) error {
	policy, err := loadPolicy(policyFile)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		files = []string{strings.TrimSuffix(policyFile, filepath.Ext(policyFile)) + ".scenarios"}
		if _, err := os.Stat(files[0]); errors.Is(err, fs.ErrNotExist) && f.generate {
			files = nil
		}
	}
	coverage, result := scenario.NewCoverage(policy), testResult{Scenarios: []scenario.Result{}}
	for _, file := range files {
		data, err := policyfile.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; --generate writes a first set of scenarios", err)
		} else if err != nil {
			return err
		}
		results, err := scenario.Run(policy, core.Decode(file, data), coverage)
		if err != nil {
			return err
		}
		result.Scenarios = append(result.Scenarios, results...)
	}
	if len(result.Scenarios) == 0 && !f.generate {
		return errors.New("there is no scenario to run; --generate writes a first set")
	}
	text := result.summarizeResults(coverage)
	if f.generate {
		fmt.Fprint(os.Stderr, text)
		result.Generated, err = scenario.Generate(policy, coverage)
		if err != nil {
			return err
		}
		for _, guardCase := range coverage.ListUncovered() {
			warn(fmt.Sprintf("the guard of %s cannot be %v", guardCase.Subject, guardCase.Value))
		}
		text = result.Generated
	}
	if err := f.print(result, text); err != nil || result.Failed == 0 {
		return err
	}
	return errReported
}

func (r *testResult) summarizeResults(coverage *scenario.Coverage) string {
	var text textBuilder
	for _, s := range r.Scenarios {
		if s.Passed {
			r.Passed++
			continue
		}
		r.Failed++
		text.addLinef("FAIL %q\n%v\n", s.Name, s.Failure)
	}
	uncovered := coverage.ListUncovered()
	r.Coverage = nonNilSlice(coverage.Cases)
	text.addLinef("%s passed, and %d failed.", formatCount(r.Passed, "scenario"), r.Failed)
	otherKinds := ""
	if slices.ContainsFunc(coverage.Cases, func(c scenario.Case) bool { return c.Kind != scenario.GuardCase }) {
		otherKinds = ", each step, and each timeout"
	}
	text.addLinef("They cover %d of %s: each guard true, and each false%s.", len(r.Coverage)-len(uncovered), formatCount(len(r.Coverage), "case"), otherKinds)
	for _, guardCase := range uncovered {
		text.addLinef("  %s: %s", coverage.FormatPosition(guardCase), guardCase.DescribeAbsence())
	}
	return text.String()
}
