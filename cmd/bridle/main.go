// Bridle checks policies, runs agents, and explains their recordings.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/runtime"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// errReported is a failure that the command's output has already described.
var errReported = errors.New("failed")

func main() { os.Exit(execute()) }

func execute() int {
	// The first interrupt lets a run end cleanly, and the second kills it.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)
	// A closed pipe becomes an error from Write, so that recordings are still closed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root, hasStarted := rootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		hasStarted = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	_, isUsageError := errors.AsType[usageError](err)
	_, isWriteError := errors.AsType[*fs.PathError](err) // --version is printed before any command starts
	_, hasPositions := errors.AsType[runtime.Problems](err)
	switch {
	case err == nil:
		return 0
	case isUsageError || !hasStarted && !isWriteError:
		fmt.Fprintf(os.Stderr, "bridle: %s\nRun '%s --help' for usage.\n", formatUsageError(cmd, err), cmd.CommandPath())
		return exitUsage
	case hasPositions:
		fmt.Fprintln(os.Stderr, err)
	case !errors.Is(err, errReported) && !errors.Is(err, syscall.EPIPE):
		fmt.Fprintln(os.Stderr, "bridle:", err)
	}
	return exitFailed
}
