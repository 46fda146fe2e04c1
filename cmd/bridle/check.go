package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/runfile"
	"github.com/bridle/bridle/runtime"
)

type checkFlags struct {
	output
	counterexampleFlags
	aigerPath string
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check POLICY...",
		Short: "Admit or refuse a policy",
		Long:  "Report every error of a policy, prove its invariants, and warn of rules that can have no effect.",
		Example: `  bridle check courier.bridle
  bridle check --json *.bridle
  bridle check courier.bridle --counterexample fault.replay`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"bridle"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, paths []string) error { return f.checkPolicies(cmd.Context(), paths) },
	}
	f.output.addFlags(cmd)
	f.counterexampleFlags.addFlags(cmd, "a run that breaks the first false invariant")
	cmd.Flags().StringVar(&f.aigerPath, "export-aiger", "", "write the model and its claims to `FILE`, for another model checker")
	cobra.CheckErr(cmd.MarkFlagFilename("export-aiger", "aig"))
	return cmd
}

func (f *checkFlags) checkOutputPaths(paths []string) error {
	switch {
	case len(paths) > 1 && f.path+f.aigerPath != "":
		return usagef("--counterexample and --export-aiger take one policy")
	case f.aigerPath == "":
		return f.checkPath(paths...)
	case filepath.Clean(f.aigerPath) == filepath.Clean(f.path):
		return usagef("--counterexample and --export-aiger each need a file of their own")
	}
	return errors.Join(f.checkPath(paths...), checkOutputPath(f.aigerPath, f.force, paths...))
}

// checkPolicies continues after a policy that is refused or cannot be read.
func (f *checkFlags) checkPolicies(ctx context.Context, paths []string) (failure error) {
	if err := f.checkOutputPaths(paths); err != nil {
		return err
	}
	for _, path := range paths {
		var result checkResult
		err := runUntilInterrupted(ctx, func() (err error) {
			result, err = checkPolicy(path)
			return err
		})
		switch {
		case errors.Is(err, errInterrupted):
			return err
		case err != nil:
			fmt.Fprintln(os.Stderr, "bridle:", err)
		default:
			if err := f.reportResult(ctx, result); err != nil {
				return err
			}
		}
		if !result.OK {
			failure = errReported
		}
	}
	return failure
}

type checkResult struct {
	File     string            `json:"file"`
	OK       bool              `json:"ok"`
	Errors   []runtime.Problem `json:"errors"`
	Warnings []runtime.Problem `json:"warnings"`
	Verdicts []runtime.Verdict `json:"verdicts"`

	policy *runtime.Policy // nil if it has errors other than those of its proofs
}

// checkPolicy returns an error only if the file at path cannot be read.
func checkPolicy(path string) (checkResult, error) {
	result := checkResult{File: path}
	policy, err := policyfile.LoadUnproven(path)
	if err == nil {
		result.policy = policy
		result.Verdicts, err = policy.Prove()
	}
	problems, isRefused := errors.AsType[runtime.Problems](err)
	if err != nil && !isRefused {
		return result, err
	}
	result.OK = !isRefused
	if result.OK {
		result.Warnings = policy.Warnings()
	}
	result.Errors, result.Warnings, result.Verdicts = nonNilSlice(problems), nonNilSlice(result.Warnings), nonNilSlice(result.Verdicts)
	return result, nil
}

// reportResult prints result, and writes the files that the flags name.
func (f *checkFlags) reportResult(ctx context.Context, result checkResult) error {
	if !f.json {
		for _, problem := range result.Errors {
			fmt.Fprintln(os.Stderr, problem)
		}
		for _, warning := range result.Warnings {
			warning.Message = "warning: " + warning.Message
			fmt.Fprintln(os.Stderr, warning)
		}
	}
	err := f.print(result, formatCheckResult(result))
	if err == nil && f.aigerPath != "" && result.policy != nil {
		err = writeAtomically(ctx, f.aigerPath, f.force, result.File, func(out io.Writer) error {
			data, err := result.policy.ExportAIGER()
			if err == nil {
				_, err = out.Write(data)
			}
			return err
		})
	}
	if i := slices.IndexFunc(result.Verdicts, func(v runtime.Verdict) bool { return v.Run != nil }); err == nil && i >= 0 {
		err = f.writeRun(ctx, result.Verdicts[i].Run, runfile.Track{Name: result.policy.Name(), Policy: result.policy})
	}
	return err
}

func formatCheckResult(result checkResult) string {
	if !result.OK {
		return fmt.Sprintf("%s is refused: %s\n", result.File, formatCount(len(result.Errors), "error"))
	}
	var text textBuilder
	p := result.policy.Program()
	text.addLinef("%s is admitted: %s, %s, %s, %s proved, %s", result.File,
		formatCount(len(p.Facts), "fact"), formatCount(len(p.Goals), "goal"), formatCount(len(p.Orders), "order"), formatCount(len(result.Verdicts), "invariant"),
		formatCount(len(result.Warnings), "warning"))
	for _, verdict := range result.Verdicts {
		if len(verdict.Assumptions) > 0 {
			text.addLinef("  %s is proved assuming %s", verdict.Name, strings.Join(verdict.Assumptions, ", "))
		}
	}
	return text.String()
}
