package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/replays"
)

const (
	courierPolicy = "../../examples/courier/courier.bridle"
	courierLine   = `{"battery":80,"carrying":true,"zone":"floor","person":4.2,"parcels":[]}`
)

// pipedRun is "bridle run" at the other end of two pipes.
type pipedRun struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func startPiped(t *testing.T, args ...string) *pipedRun {
	p := &pipedRun{Cmd: exec.CommandContext(t.Context(), "bridle", append([]string{"run", courierPolicy}, args...)...)}
	p.in, _ = p.StdinPipe()
	out, _ := p.StdoutPipe()
	p.out = bufio.NewScanner(out)
	if p.Start() != nil {
		t.Fatal("bridle did not start")
	}
	// A run that keeps an answer back would hang the test.
	timer := time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() })
	t.Cleanup(func() { timer.Stop() })
	return p
}

func (p *pipedRun) assertAnswer(t *testing.T, text, expected string) {
	t.Helper()
	if _, err := fmt.Fprint(p.in, text); err != nil || !p.out.Scan() || !strings.Contains(p.out.Text(), expected) {
		t.Fatalf("%q was answered %q, expected %q in it", text, p.out.Text(), expected)
	}
}

func TestEachLineIsAnsweredBeforeTheNextIsAwaited(t *testing.T) {
	for header, line := range map[string]string{"": courierLine, "battery,carrying,zone,person,parcels\n": "80,true,floor,4.2,[]"} {
		p := startPiped(t)
		p.assertAnswer(t, header+line+"\n", `"goal":"DELIVER"`)
		p.assertAnswer(t, "\nnonsense\r", `"goal":null`)
		p.assertAnswer(t, "\n"+line+"\r\n", `"tick":2`)
		_ = p.in.Close()
		if p.Wait() == nil || p.ProcessState.ExitCode() != 1 {
			t.Errorf("it ended with %v", p.ProcessState)
		}
	}
}

func TestAnOrderFromAnotherTerminalReachesARunThatEndsCleanlyOnInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	sockets, path := shortTempDir(t), filepath.Join(t.TempDir(), "run.replay")
	t.Setenv("XDG_RUNTIME_DIR", sockets)
	p := startPiped(t, "--record", path)
	p.assertAnswer(t, courierLine+"\n", `"goal":"DELIVER"`)
	for order, expected := range map[string]string{"halt": "accepted", "dance": "refused it: unmappable"} {
		if out, err := exec.Command("bridle", "order", order).Output(); !strings.Contains(string(out), expected) || (err == nil) != (expected == "accepted") {
			t.Errorf("%s: got %q, %v", order, out, err)
		}
	}
	p.assertAnswer(t, courierLine+"\n", `"goal":null`)
	if exec.Command("bridle", "order", "--issuer", "night", "cancel halt").Run() == nil {
		t.Error("an issuer cancelled another's order")
	}
	if out, err := exec.Command("bridle", "order", "--issuer", "night", "--overrides", "", "cancel halt").Output(); err != nil {
		t.Errorf("the override failed with %q, %v", out, err)
	}
	p.assertAnswer(t, courierLine+"\n", `"issuer":"night","overrides":"","status":"accepted"`)
	_ = p.Process.Signal(os.Interrupt)
	if p.Wait() != nil {
		t.Errorf("it ended with %v", p.ProcessState)
	}
	err := withRecording(path, func(r *replays.Recording) error { _, err := r.Verify(); return err })
	if remaining, _ := os.ReadDir(filepath.Join(sockets, "bridle")); err != nil || len(remaining) > 0 {
		t.Errorf("it left %v, and a recording that is %v", remaining, err)
	}
}
