//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/internal/need"
)

// idleFighter never moves, so its game does not end, and it completes a trial every five ticks.
const idleFighter = `agent idler
action wait
action stand uses legs
goal IDLE { first: stand, second: stand }
fallback wait
learn from died within 5
`

func TestAKilledGameKeepsWhatItLearned(t *testing.T) {
	t.Parallel()
	policyPath := filepath.Join(t.TempDir(), "idler.bridle")
	if err := os.WriteFile(policyPath, []byte(idleFighter), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, getArgs := range map[string]func(*testing.T) []string{
		"arena":     func(*testing.T) []string { return []string{"demo", "--policy", policyPath} },
		"warehouse": func(*testing.T) []string { return []string{"demo", "--hazard", "centre"} },
		"doom": func(t *testing.T) []string {
			return []string{"doom", "--iwad", doomtest.RequireShareware(t), "--policy", policyPath}
		},
		"wolf3d": func(t *testing.T) []string {
			need.Program(t, engine.Program)
			return []string{"wolf3d", "--data", need.Data(t, "wolf3d"), "--policy", policyPath}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := newRunFiles(t)
			cmd := exec.CommandContext(t.Context(), "bridle", append(getArgs(t), "--headless", "--json", "--ticks", "100000000", "--memory", files.memory)...)
			cmd.Stderr = t.Output()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			waitUntilTrue(t, "a saved trial", func() bool {
				_, err := os.Stat(files.memory)
				return err == nil && files.countTrials(t) > 0
			})
			savedCount := files.countTrials(t)
			_, _ = cmd.Process.Kill(), cmd.Wait()
			if keptCount := files.countTrials(t); cmd.ProcessState.Exited() || keptCount < savedCount {
				t.Errorf("%v: %d trials were saved before the kill, and %d are kept", cmd.ProcessState, savedCount, keptCount)
			}
		})
	}
}
