//go:build !linux

package lockstep

import "os/exec"

// startProcess returns errUnsupported, because only Linux can kill a child when its parent exits.
func startProcess(*exec.Cmd, chan<- struct{}) error { return errUnsupported }
