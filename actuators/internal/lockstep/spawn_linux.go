package lockstep

import (
	"os/exec"
	"runtime"
	"syscall"
)

// startProcess starts cmd such that the kernel kills it when this process exits for any reason. It closes exited after
// cmd exits.
func startProcess(cmd *exec.Cmd, exited chan<- struct{}) error {
	// A separate process group keeps the terminal's SIGINT from the child, so that the parent can shut down cleanly.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	started := make(chan error)
	go func() {
		// Pdeathsig is sent when the creating thread exits, so that thread stays locked until the child exits.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // callers read the result from cmd.ProcessState
	}()
	return <-started
}
