//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/displaytest"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer"
)

// virtualDisplay is a display on which bridle runs, in a directory of its own.
type virtualDisplay struct{ displaytest.Display }

func newVirtualDisplay(t *testing.T) virtualDisplay {
	d := virtualDisplay{displaytest.Start(t)}
	t.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
	t.Chdir(d.Directory)
	return d
}

// openWindow starts bridle with args, and focuses its window.
func (d virtualDisplay) openWindow(args ...string) (window string, stop func() error) {
	bridle := exec.Command("bridle", args...)
	bridle.Stderr = d.Output()
	stop = d.StartProcess(bridle)
	waitUntilTrue(d.T, "the window", func() bool {
		out, _ := exec.Command("xdotool", "search", "--onlyvisible", "--name", "^Bridle: ").Output() // it fails until there is one
		window = strings.TrimSpace(string(out))
		return window != ""
	})
	d.RunProgram("xdotool", "windowmove", window, "0", "0", "windowfocus", "--sync", window, "mousemove", "1", "1")
	return window, stop
}

// panelsMatchPNG reports whether the panels on the screen equal those of "view --png" at tick.
func (d virtualDisplay) panelsMatchPNG(tick int64, width, height int) bool {
	d.RunProgram("bridle", "view", "run.replay", "--tick", fmt.Sprint(tick), "--png", "frame.png", "--size", fmt.Sprint(width, "x", height), "--force")
	frame := runtime.Must(png.Decode(bytes.NewReader(runtime.Must(os.ReadFile("frame.png")))))
	screen, c := d.CaptureScreen(), viewer.NewCanvas(width, height, 1)
	for _, box := range viewer.ComputeLayout(c.Bounds(), 8).Panels {
		area := c.PixelBounds(box)
		for i := range area.Dx() * area.Dy() {
			p := area.Min.Add(image.Pt(i%area.Dx(), i/area.Dx()))
			if frame.At(p.X, p.Y) != screen.At(p.X, p.Y) {
				return false
			}
		}
	}
	return true
}

// readActions returns the main action of each recorded tick, and the tick of the first order, or -1.
func (d virtualDisplay) readActions() (actions []string, orderTick int) {
	orderTick = -1
	_ = withRecording("run.replay", func(r *replays.Recording) error { // it is unfinished
		if len(r.Tracks()) == 0 {
			return nil
		}
		for decision, err := range r.Decisions(0) {
			if err != nil {
				return err
			}
			if len(decision.Orders()) > 0 && orderTick < 0 {
				orderTick = len(actions)
			}
			actions = append(actions, decision.Command().Action)
		}
		return nil
	})
	return actions, orderTick
}

func TestAnOrderTypedIntoTheWindowActsAndItsReplayLooksTheSame(t *testing.T) {
	d := newVirtualDisplay(t)
	_, stop := d.openWindow("demo", "--world", "warehouse", "--robots", "1", "--record", "run.replay")
	var actions []string
	var orderTick int
	refreshActions := func() int {
		actions, orderTick = d.readActions()
		return len(actions)
	}
	waitUntilTrue(d.T, "the robot to drive", func() bool { return refreshActions() > 2 && actions[len(actions)-1] == "drive" })
	d.RunProgram("xdotool", "type", "hal")
	d.RunProgram("xdotool", "key", "Tab", "Return")
	waitUntilTrue(d.T, "the order", func() bool { return refreshActions() > orderTick+5 && orderTick > 0 })
	for tick, action := range actions[orderTick:] {
		if action != "stop" {
			t.Fatalf("%d ticks after the order, the action is %s", tick, action)
		}
	}

	d.RunProgram("xdotool", "key", "space")
	var paused int64
	waitUntilTrue(d.T, "the live panels to match a frame of the recording", func() bool {
		paused = int64(refreshActions() - 1)
		return d.panelsMatchPNG(paused, 1280, 720) && int64(refreshActions()-1) == paused
	})
	if d.panelsMatchPNG(1, 1280, 720) {
		t.Error("the panels look as they did before the order")
	}
	if err := stop(); err != nil {
		t.Fatal(err)
	}
	d.RunProgram("bridle", "verify", "run.replay")

	window, stop := d.openWindow("view", "run.replay", "--tick", fmt.Sprint(paused))
	waitUntilTrue(d.T, "the replay's panels to match that frame", func() bool { return d.panelsMatchPNG(paused, 1280, 720) })
	d.RunProgram("xdotool", "mousemove", "21", "695", "sleep", "0.3", "click", "1", "sleep", "0.3", "windowsize", window, "1000", "600")
	waitUntilTrue(d.T, "a click on the timeline, and a smaller window", func() bool { return d.panelsMatchPNG(0, 1000, 600) })
	if err := stop(); err != nil {
		t.Fatal(err)
	}
}

// Each case terminates a run in the window that has a recording and a memory file.
func TestHoweverTheWindowEndsNothingIsLost(t *testing.T) {
	for name, testCase := range map[string]struct {
		terminate      func(d virtualDisplay, bridle *exec.Cmd)
		status         int
		expectedOutput string
		expectedErr    error
	}{
		"interrupt":   {func(_ virtualDisplay, bridle *exec.Cmd) { _ = bridle.Process.Signal(os.Interrupt) }, 0, `"outcome":"stopped"`, nil},
		"dead server": {func(d virtualDisplay, _ *exec.Cmd) { _ = d.Server.Process.Signal(syscall.SIGTERM) }, 1, "the display went away", nil},
		"destroyed window": {func(d virtualDisplay, _ *exec.Cmd) {
			d.RunProgram("xdotool", "search", "--sync", "--name", "^Bridle: ", "windowclose")
		}, 1, "window that was destroyed", nil},
		"kill": {func(_ virtualDisplay, bridle *exec.Cmd) { _ = bridle.Process.Kill() }, -1, "", replays.ErrCut},
		"full disk": {func(d virtualDisplay, bridle *exec.Cmd) {
			d.RunProgram(need.Program(d.T, "prlimit"), "--fsize=1000", "--pid", fmt.Sprint(bridle.Process.Pid))
		}, 1, "run.replay: file too large", replays.ErrCut},
	} {
		t.Run(name, func(t *testing.T) {
			d := newVirtualDisplay(t)
			var output bytes.Buffer
			bridle := exec.Command("bridle", "demo", "--hazard", "centre", "--record", "run.replay", "--memory", "run.memory", "--json")
			bridle.Stdout, bridle.Stderr = &output, &output
			d.StartProcess(bridle)
			var actionsBefore []string
			waitUntilTrue(d.T, "some ticks", func() bool { actionsBefore, _ = d.readActions(); return len(actionsBefore) > 3 })
			testCase.terminate(d, bridle)
			defer time.AfterFunc(time.Minute, func() { _ = bridle.Process.Kill() }).Stop()
			_ = bridle.Wait()
			if bridle.ProcessState.ExitCode() != testCase.status || !strings.Contains(output.String(), testCase.expectedOutput) {
				t.Errorf("%v, and it says %q", bridle.ProcessState, &output)
			}
			err := withRecording("run.replay", func(r *replays.Recording) error { _, err := r.Verify(); return err })
			if actionsAfter, _ := d.readActions(); !errors.Is(err, testCase.expectedErr) || len(actionsAfter) < len(actionsBefore) {
				t.Errorf("%d ticks are left of %d: %v", len(actionsAfter), len(actionsBefore), err)
			}
			if _, err := os.Stat("run.memory"); err != nil && testCase.expectedErr == nil {
				t.Error(err)
			}
		})
	}
}
