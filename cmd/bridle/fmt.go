package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/replace"
)

type fmtFlags struct {
	output
	check, stdout bool
}

func newFmtCommand() *cobra.Command {
	var f fmtFlags
	cmd := &cobra.Command{
		Use:   "fmt POLICY...",
		Short: "Format policies in place, keeping their comments",
		Example: `  bridle fmt courier.bridle
  bridle fmt --check *.bridle`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"bridle"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(_ *cobra.Command, paths []string) error { return f.formatAll(paths) },
	}
	f.addFlags(cmd)
	cmd.Flags().BoolVar(&f.check, "check", false, "change nothing, and fail if a file is not formatted")
	cmd.Flags().BoolVar(&f.stdout, "stdout", false, "change nothing, and print the formatted text")
	cmd.MarkFlagsMutuallyExclusive("check", "stdout")
	cmd.MarkFlagsMutuallyExclusive("json", "stdout")
	return cmd
}

func (f *fmtFlags) formatAll(paths []string) (err error) {
	var text textBuilder
	changed, statusText := []string{}, map[bool]string{true: "is not formatted", false: "is now formatted"}[f.check]
	for _, path := range paths {
		isChanged, formatErr := f.formatFile(path)
		err = errors.Join(err, formatErr)
		if isChanged && formatErr == nil {
			changed = append(changed, path)
			text.addLinef("%s %s", path, statusText)
		}
	}
	if f.stdout {
		return err
	}
	err = errors.Join(err, f.print(map[string][]string{"changed": changed}, text.String()))
	if err == nil && f.check && len(changed) > 0 {
		return errReported
	}
	return err
}

func (f *fmtFlags) formatFile(path string) (isChanged bool, err error) {
	data, err := policyfile.Read(path)
	if err != nil {
		return false, err
	}
	formatted, err := policylang.Format(core.Decode(path, data))
	isChanged = formatted != string(data)
	switch {
	case err != nil:
	case f.stdout:
		_, err = io.WriteString(os.Stdout, formatted)
	case isChanged && !f.check:
		err = replace.File(path, []byte(formatted))
		if err != nil {
			err = fmt.Errorf("%s is left as it was: %w", path, err)
		}
	}
	return isChanged, err
}
