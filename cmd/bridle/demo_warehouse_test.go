package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// runFleetDemo runs the demo in this process, and returns its summary.
func runFleetDemo(t *testing.T, args ...string) (summary warehouseSummary, err error) {
	t.Helper()
	stdout, capture := os.Stdout, runtime.Must(os.Create(filepath.Join(t.TempDir(), "stdout")))
	os.Stdout = capture
	defer func() { os.Stdout = stdout }()

	cmd := demoCommand()
	cmd.SetArgs(append([]string{"--world", "warehouse", "--headless", "--json"}, args...))
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	if err := errors.Join(cmd.ExecuteContext(t.Context()), capture.Close()); err != nil {
		return summary, err
	}
	return summary, json.Unmarshal(runtime.Must(os.ReadFile(capture.Name())), &summary)
}

func TestFleetIsRecordedWithATrackAndOrdersForEachRobot(t *testing.T) {
	directory := t.TempDir()
	floor, record := filepath.Join(directory, "hall.map"), filepath.Join(directory, "fleet.replay")
	if err := os.WriteFile(floor, []byte("type octile\nheight 9\nwidth 12\nmap\n"+strings.Repeat("............\n...TTT......\n............\n", 3)), 0o644); err != nil {
		t.Fatal(err)
	}
	summary, err := runFleetDemo(t, "--map", floor, "--robots", "4", "--ticks", "500", "--record", record, "--order", "keep under 1", "--order", "robot 3: halt")
	if err != nil || summary.Outcome != "timeout" || summary.Ticks != 500 || summary.Deliveries == 0 || summary.Collisions > 0 {
		t.Fatalf("%+v, %v", summary, err)
	}
	err = withRecording(record, func(recording *replays.Recording) error {
		if ticks, err := recording.Verify(); err != nil || ticks != 4*500 {
			t.Errorf("%d ticks verified: %v", ticks, err)
		}
		for name, halted := range map[string]bool{"robot 1": false, "robot 3": true} {
			moved := false
			for decision, err := range recording.Decisions(runtime.Must(recording.Find(name))) {
				if err != nil {
					return err
				}
				if command := decision.Command(); command.Has("speed") {
					moved = true
					if command.Float("speed") > 1 {
						t.Fatalf("%s: %v", name, command)
					}
				}
			}
			if moved == halted {
				t.Errorf("%s: halted %v, but moved %v", name, halted, moved)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFleetLearnsThroughTheMemoryFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "fleet.memory")
	runtime.Must(runFleetDemo(t, "--hazard", "centre", "--ticks", "10000", "--memory", file))
	withoutMemory := runtime.Must(runFleetDemo(t, "--hazard", "centre", "--ticks", "300", "--robots", "40", "--seed", "2"))
	withMemory := runtime.Must(runFleetDemo(t, "--hazard", "centre", "--ticks", "300", "--robots", "40", "--seed", "2", "--memory", file))
	if withoutMemory.Drops < 10 || 2*withMemory.Drops > withoutMemory.Drops {
		t.Errorf("%d drops with the file, and %d without", withMemory.Drops, withoutMemory.Drops)
	}
}

func TestInvalidFleetFlagsCreateNoFile(t *testing.T) {
	for expected, args := range map[string][]string{
		"arena or warehouse":      {"--world", "moon"},
		"are for --world":         {"--world", "arena", "--robots", "3"},
		"at least 1":              {"--robots", "0"},
		"from 1 to 303":           {"--robots", "1000"},
		"--ticks is at most":      {"--ticks", "18446744073709551615"},
		"is not a zone":           {"--hazard", "roof"},
		"missing.map":             {"--map", "missing.map"},
		"main.go: line 1":         {"--map", "main.go"},
		"there is no robot 9":     {"--order", "robot 9: halt"},
		"names no standing order": {"--order", "robot 1: halt", "--order", "robot 2: cancel halt"},
		"a robot has no action":   {"--policy", "../../sim/fighter/fighter.bridle"},
	} {
		directory := t.TempDir()
		_, err := runFleetDemo(t, append(args, "--record", filepath.Join(directory, "a"), "--memory", filepath.Join(directory, "b"))...)
		if files := runtime.Must(os.ReadDir(directory)); err == nil || !strings.Contains(err.Error(), expected) || len(files) > 0 {
			t.Errorf("%q: got %v and the files %v, expected %q", args, err, files, expected)
		}
	}
}
