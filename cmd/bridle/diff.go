package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/policydiff"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/runfile"
)

type diffFlags struct {
	output
	counterexampleFlags
}

func newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Prove that two policies act alike, or show a run on which they do not",
		Long: "Say whether two policies give the same commands on every run: equivalent, different\n" +
			"or unproven. The exit status is 0 only for equivalent.",
		Example: `  bridle diff courier.bridle edited.bridle
  bridle diff courier.bridle edited.bridle --counterexample difference.replay`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeFilesByExtension([]string{"bridle"}, []string{"bridle"}),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.comparePolicies(cmd.Context(), paths[0], paths[1])
		},
	}
	f.output.addFlags(cmd)
	f.counterexampleFlags.addFlags(cmd, "a run that shows a difference")
	return cmd
}

func (f *diffFlags) comparePolicies(ctx context.Context, oldPath, newPath string) error {
	if err := f.checkPath(oldPath, newPath); err != nil {
		return err
	}
	oldPolicy, oldErr := policyfile.LoadUnproven(oldPath)
	newPolicy, newErr := policyfile.LoadUnproven(newPath)
	if oldErr != nil || newErr != nil {
		return errors.Join(oldErr, newErr)
	}
	var result policydiff.Result
	err := runUntilInterrupted(ctx, func() error {
		result = policydiff.Compare(oldPolicy, newPolicy)
		return nil
	})
	if err == nil {
		err = f.print(result, formatDiffResult(result))
	}
	if err == nil && result.Run != nil {
		err = f.writeRun(ctx, result.Run, runfile.Track{Name: "old", Policy: oldPolicy}, runfile.Track{Name: "new", Policy: newPolicy})
	}
	if err == nil && result.Verdict != policydiff.Equivalent {
		return errReported
	}
	return err
}

func formatDiffResult(result policydiff.Result) string {
	var text textBuilder
	switch result.Verdict {
	case policydiff.Equivalent:
		text.addLinef("equivalent: the two give the same commands on every run")
	case policydiff.Different:
		text.addLinef("different: the commands differ on tick %d of this run", result.Ticks-1)
		for _, line := range result.Table.Format("old", "new") {
			text.addLinef("  %s", line)
		}
	default:
		text.addLinef("unproven: %s", result.Reason)
	}
	return text.String()
}
