package procedure

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

func newShellCommand(ctx context.Context, commandLine string) *exec.Cmd {
	return exec.CommandContext(ctx, "cmd", "/C", commandLine)
}

// runInProcessGroup runs cmd in a job object. Windows kills the job's processes when its handle closes, which happens
// when cmd exits or this process dies.
func runInProcessGroup(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return fmt.Errorf("cannot create the tool's job object: %w", err)
	}
	defer windows.CloseHandle(job) //nolint:errcheck // the handle is valid
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return fmt.Errorf("cannot configure the tool's job object: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err != nil || assignErr != nil {
		return errors.Join(err, assignErr, cmd.Process.Kill(), cmd.Wait())
	}
	return cmd.Wait()
}

// getLockPath returns the file to lock for the log at logPath. On Windows, a lock on the log itself would block writes to it.
func getLockPath(logPath string) string { return logPath + ".lock" }
