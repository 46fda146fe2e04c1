//go:build unix

package procedure

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
)

// supervisorScript kills its own process group when its standard input closes. It ignores the signals that a tool may
// send to the group, and prints a line once it does.
const supervisorScript = `trap '' HUP INT QUIT TERM; echo; read -r line; kill -s KILL 0`

func newShellCommand(ctx context.Context, commandLine string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", commandLine)
}

// runInProcessGroup runs cmd in a new process group, and kills the group when cmd exits or is cancelled.
// The group's leader is a supervisor that reads a pipe from this process. The kernel closes that pipe when this process
// dies, so the group is also killed after a SIGKILL.
func runInProcessGroup(cmd *exec.Cmd) error {
	supervisor, err := startSupervisor()
	if err != nil {
		return fmt.Errorf("cannot start the tool's supervisor: %w", err)
	}
	groupID := supervisor.Process.Pid
	killGroup := func() error { return syscall.Kill(-groupID, syscall.SIGKILL) }
	cmd.SysProcAttr, cmd.Cancel = &syscall.SysProcAttr{Setpgid: true, Pgid: groupID}, killGroup
	err = cmd.Run()
	_ = killGroup()       // the group may be dead already
	_ = supervisor.Wait() // it always ends by SIGKILL
	return err
}

// startSupervisor starts supervisorScript as the leader of a new process group. Its input stays open until Wait.
func startSupervisor() (*exec.Cmd, error) {
	supervisor := exec.Command("/bin/sh", "-c", supervisorScript)
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := supervisor.StdinPipe(); err != nil {
		return nil, err
	}
	ready, err := supervisor.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := supervisor.Start(); err != nil {
		return nil, err
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("it exited early: %w", supervisor.Wait())
	}
	return supervisor, nil
}

// getLockPath returns the file to lock for the log at logPath.
func getLockPath(logPath string) string { return logPath }
