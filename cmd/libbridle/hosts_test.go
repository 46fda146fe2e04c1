package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var (
	repositoryRoot = runtime.Must(filepath.Abs("../.."))
	// buildDirectory holds the library, which is compiled once for all tests.
	buildDirectory string
)

func TestMain(m *testing.M) {
	buildDirectory = runtime.Must(os.MkdirTemp("", "libbridle"))
	m.Run()
	if err := os.RemoveAll(buildDirectory); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// commandTimeout bounds a subprocess of a test, including a first build on a busy machine.
const commandTimeout = 5 * time.Minute

func newCommand(t testing.TB, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), commandTimeout)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, program, args...)
}

// runCommand returns a command's output, and stops the test if the command fails.
func runCommand(t testing.TB, cmd *exec.Cmd, input string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

var buildLibrary = sync.OnceValues(func() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	// With the wheel's flags, the two builds share Go's cache.
	return exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-o", filepath.Join(buildDirectory, "libbridle.so"), ".").CombinedOutput()
})

func requireCgo(t testing.TB) {
	t.Helper()
	need.Program(t, "cc")
	if goruntime.GOOS == "windows" || runCommand(t, newCommand(t, "go", "env", "CGO_ENABLED"), "") != "1\n" {
		t.Skip("this test builds the library for Unix, and needs CGO_ENABLED=1")
	}
}

func getLibraryPath(t testing.TB) string {
	t.Helper()
	requireCgo(t)
	if out, err := buildLibrary(); err != nil {
		t.Fatalf("building the library: %v\n%s", err, out)
	}
	return filepath.Join(buildDirectory, "libbridle.so")
}

func compileProgram(t testing.TB, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	runCommand(t, newCommand(t, "cc", "-std=gnu99", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-I.", "-o", program, source, getLibraryPath(t)), "")
	return program
}

// newPythonCommand returns a command that runs Python with the package's source and the built library.
func newPythonCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := newCommand(t, need.Program(t, "python3"), append([]string{"-B", "-Werror"}, args...)...)
	cmd.Env = append(os.Environ(), "BRIDLE_LIBRARY="+getLibraryPath(t), "PYTHONPATH="+filepath.Join(repositoryRoot, "python/src"))
	return cmd
}

func TestContract(t *testing.T) {
	cmd := newCommand(t, compileProgram(t, "testdata/contract.c"))
	cmd.Dir = t.TempDir()
	runCommand(t, cmd, "")
	recording := runtime.Must(replays.Open(filepath.Join(cmd.Dir, "run.replay")))
	defer recording.Close() //nolint:errcheck // it is only read
	if ticks, err := recording.Verify(); ticks != 100 || err != nil {
		t.Errorf("the recording verifies for %d ticks, expected 100: %v", ticks, err)
	}
}

func TestHeaderIsStrictCAndCPlusPlus(t *testing.T) {
	for compiler, dialect := range map[string]string{"cc": "-xc -std=c99", "c++": "-xc++ -std=c++11"} {
		flags := strings.Fields(dialect + " -pedantic -Wall -Wextra -Wconversion -Werror -fsyntax-only -I. -")
		runCommand(t, newCommand(t, need.Program(t, compiler), flags...), `#include "bridle.h"`)
	}
}

func TestCExample(t *testing.T) {
	const expected = "CHASE: chase intruder 7 at 4.0\nCHASE: chase intruder 7 at 2.5\nFLEE: flee\n"
	program := compileProgram(t, filepath.Join(repositoryRoot, "examples/c/guard.c"))
	if actual := runCommand(t, newCommand(t, program, filepath.Join(repositoryRoot, "examples/first/guard.bridle")), ""); actual != expected {
		t.Errorf("it prints\n%sexpected\n%s", actual, expected)
	}
}

func TestPythonPackage(t *testing.T) {
	runCommand(t, newPythonCommand(t, "-m", "unittest", "discover", "-s", filepath.Join(repositoryRoot, "python/tests")), "")
}

func TestWheelHoldsTheLibrary(t *testing.T) {
	requireCgo(t)
	directory, interpreter := t.TempDir(), need.Program(t, "python3")
	build := newCommand(t, need.Program(t, "hatchling"), "build", "-t", "wheel", "-d", directory)
	build.Dir, build.Env = filepath.Join(repositoryRoot, "python"), append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
	runCommand(t, build, "")
	wheels := runtime.Must(filepath.Glob(filepath.Join(directory, "bridle-*-py3-none-*.whl")))
	if len(wheels) != 1 || strings.HasSuffix(wheels[0], "-any.whl") {
		t.Fatalf("the wheels are %v, expected one for this platform", wheels)
	}
	runCommand(t, newCommand(t, interpreter, "-m", "zipfile", "-e", wheels[0], directory), "")
	runtime.Must(os.Stat(filepath.Join(directory, "bridle/py.typed")))

	doctest := newCommand(t, interpreter, "-m", "doctest", "-v", "docs/python.md")
	doctest.Dir, doctest.Env = repositoryRoot, append(os.Environ(), "PYTHONPATH="+directory, "BRIDLE_LIBRARY=")
	if out := runCommand(t, doctest, ""); !strings.Contains(out, "agent.tick(") {
		t.Errorf("the guide's example did not run:\n%s", out)
	}
}
