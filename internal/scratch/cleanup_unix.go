//go:build unix

package scratch

import (
	"os/exec"
	"syscall"
)

// startCleanupProcess starts a shell that removes the directory at path at the end of its standard input, which occurs when this process exits.
// Without a shell, only a kill leaves the directory behind.
func startCleanupProcess(path string) (stopCleanupProcess func()) {
	cmd := exec.Command("/bin/sh", "-c", `read -r _; command -p rm -rf -- "$0"`, path) //nolint:noctx // it must outlive any context
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}                              // so that a signal to this process group does not reach it
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}
