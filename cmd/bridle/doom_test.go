//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/internal/need"
)

func TestDoomScripts(t *testing.T) {
	t.Parallel()
	iwad, freedoom := doomtest.RequireShareware(t), doomtest.RequireFreedoom(t, "1")
	locked := doomtest.BuildCorridorWAD("PWAD",
		doomtest.Room{Length: 128, Ceiling: 128},
		doomtest.Room{Length: 16, Entry: doomtest.Line{Special: 26}},
		doomtest.Room{Length: 128, Ceiling: 128, Wall: doomtest.Line{Special: 11}})
	testscript.Run(t, testscript.Params{
		Dir: "testdata/doom",
		Setup: func(env *testscript.Env) error {
			env.Setenv("IWAD", iwad)
			env.Setenv("FREEDOOM", freedoom)
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, "a cache"))
			env.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
			return os.WriteFile(filepath.Join(env.WorkDir, "locked.wad"), locked, 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "corrupt": corruptFile},
	})
}

// An idleGame is a command whose fighter is halted, so that its game does not end.
type idleGame struct {
	*exec.Cmd
	output        bytes.Buffer
	tempDirectory string
}

func startIdleGame(t *testing.T, args ...string) *idleGame {
	s := &idleGame{Cmd: exec.CommandContext(t.Context(), "bridle", append(args, "--order", "halt", "--ticks", "100000000")...), tempDirectory: t.TempDir()}
	s.Dir, s.Stdout, s.Stderr, s.SysProcAttr = t.TempDir(), &s.output, &s.output, &syscall.SysProcAttr{Setpgid: true}
	s.Env = append(os.Environ(), "TMPDIR="+s.tempDirectory, "XDG_RUNTIME_DIR="+shortTempDir(t))
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	return s
}

// findEnginePID returns the PID of the process whose working directory is in the command's temporary directory, or 0.
func (s *idleGame) findEnginePID() int {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if directory, _ := os.Readlink(link); strings.HasPrefix(directory, s.tempDirectory) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			return pid
		}
	}
	return 0
}

// signalAndCheck sends signal to the engine, or else to the command's process group as a terminal does. It checks the exit
// status and the output, and that nothing remains.
func (s *idleGame) signalAndCheck(t *testing.T, toEngine bool, signal syscall.Signal, status int, expectedOutput string) {
	target := -s.Process.Pid
	waitUntilTrue(t, "an engine", func() bool { return s.findEnginePID() != 0 })
	if toEngine {
		target = s.findEnginePID()
	}
	if err := syscall.Kill(target, signal); err != nil {
		t.Fatal(err)
	}
	_ = s.Wait()
	if s.ProcessState.ExitCode() != status || !strings.Contains(s.output.String(), expectedOutput) {
		t.Errorf("%s, after: %s", s.ProcessState, &s.output)
	}
	waitUntilTrue(t, "the removal of the engine and its directory", func() bool {
		remaining, _ := os.ReadDir(s.tempDirectory)
		return s.findEnginePID() == 0 && len(remaining) == 0
	})
}

func TestATerminatedGameKeepsItsFiles(t *testing.T) {
	t.Parallel()
	need.Program(t, "wolf4sdl-wl1")
	doom, wolf := []string{"doom", "--iwad", doomtest.RequireShareware(t), "--lmp", "run.lmp"}, []string{"wolf3d", "--data", need.Data(t, "wolf3d")}
	for name, c := range map[string]struct {
		game           []string
		toEngine       bool
		signal         syscall.Signal
		status         int
		expectedOutput string
	}{
		"DOOM is killed":        {doom, true, syscall.SIGKILL, 1, "dsda-doom was terminated by a signal: killed"},
		"DOOM is suspended":     {doom, true, syscall.SIGSTOP, 1, "dsda-doom did not reply for 10s"},
		"Wolfenstein is killed": {wolf, true, syscall.SIGKILL, 1, "wolf4sdl-wl1 was terminated by a signal: killed"},
		"Ctrl-C":                {doom, false, syscall.SIGINT, 0, "stopped after"},
		"SIGTERM":               {wolf, false, syscall.SIGTERM, 0, "stopped after"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startIdleGame(t, slices.Concat(c.game, []string{"--headless", "--record", "run.replay", "--memory", "run.memory"})...)
			succeeds := func(args ...string) bool {
				cmd := exec.CommandContext(t.Context(), "bridle", args...)
				cmd.Dir = s.Dir
				return cmd.Run() == nil
			}
			waitUntilTrue(t, "some recorded ticks", func() bool { return succeeds("why", "run.replay", "--tick", "50") })
			s.signalAndCheck(t, c.toEngine, c.signal, c.status, c.expectedOutput)
			if !succeeds("verify", "run.replay") || !succeeds("memory", "run.memory") {
				t.Error("the recording or the memory does not open")
			}
			if demo, _ := os.ReadFile(filepath.Join(s.Dir, "run.lmp")); c.game[0] == "doom" && (len(demo) < 4*50 || demo[len(demo)-1] != 0x80) {
				t.Errorf("the demo has %d bytes, and no end", len(demo))
			}
		})
	}
}

func TestAKillLeavesNoEngineAndNoDirectory(t *testing.T) {
	t.Parallel()
	startIdleGame(t, "doom", "--iwad", doomtest.RequireShareware(t), "--attempts", "2").signalAndCheck(t, false, syscall.SIGKILL, -1, "")
}

func TestAnInterruptedSweepReportsItsProgress(t *testing.T) {
	t.Parallel()
	startIdleGame(t, "sweep", "--iwad", doomtest.RequireShareware(t), "--jobs", "1").signalAndCheck(t, false, syscall.SIGINT, 1, "interrupted after 0 of 180 games")
}
