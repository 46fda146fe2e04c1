package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/procedure"
)

func newFlowResumeCommand() *cobra.Command {
	var f hostFlags
	cmd := &cobra.Command{
		Use:   "resume LOG|DIRECTORY",
		Short: "Resume a run after a wait or a crash",
		Long:  "Resume a run after a wait or a crash. Given a directory, resume each run in it that has not ended.",
		Example: `  bridle flow run care_pathway.flow --input patient=P-000123 --log patient.log --tool '*=python3 clinic.py'
  bridle flow resume patient.log --signal '{"screening": 21}' --say assess --tool '*=python3 clinic.py'`,
		ValidArgsFunction: completeFilesByExtension(logExtensions),
		Args:              cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				return f.resumeDirectory(cmd.Context(), args[0])
			}
			return f.executeRun(cmd.Context(), args[0], func(ctx context.Context, host *procedure.Host) (*procedure.Result, error) {
				return procedure.Resume(ctx, args[0], host)
			})
		},
	}
	f.addFlags(cmd)
	return cmd
}

func (f *hostFlags) resumeDirectory(ctx context.Context, directory string) error {
	host, err := f.newSharedHost()
	if err != nil {
		return err
	}
	waitingPaths, logCount, readErr := procedure.ListWaitingLogs(directory)
	if logCount == 0 {
		return readErr
	}
	fmt.Fprintf(os.Stderr, "Resuming %d of %s\n", len(waitingPaths), formatCount(logCount, "run"))
	err = f.executeRuns(waitingPaths, func(i int) (*procedure.Result, error) { return procedure.Resume(ctx, waitingPaths[i], host) })
	if errors.Is(err, errReported) && readErr != nil {
		return readErr
	}
	return errors.Join(err, readErr)
}
