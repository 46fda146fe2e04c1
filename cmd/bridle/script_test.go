package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bridle/bridle/runtime"
)

func TestMain(m *testing.M) { testscript.Main(testSuite{m}, map[string]func(){"bridle": main}) }

// minParallelTests exceeds a small machine's processor count, because most tests wait for a child process.
const minParallelTests = 4

type testSuite struct{ *testing.M }

// Run runs the tests with a private directory for the order sockets of their child processes.
func (s testSuite) Run() int {
	directory := runtime.Must(os.MkdirTemp("", "b"))
	defer os.RemoveAll(directory) //nolint:errcheck // it is temporary
	parallelCount := strconv.Itoa(max(minParallelTests, goruntime.GOMAXPROCS(0)))
	if err := errors.Join(os.Setenv("XDG_RUNTIME_DIR", directory), flag.Set("test.parallel", parallelCount)); err != nil {
		panic(err)
	}
	return s.M.Run() // parses the command line, whose -parallel replaces that default
}

// Each script runs the real command in a directory that holds the courier's files.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
			env.Setenv("EXAMPLES", runtime.Must(filepath.Abs("../../examples")))
			return os.CopyFS(env.WorkDir, os.DirFS("../../examples/courier"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "corrupt": corruptFile},
	})
}

// shortTempDir creates a temporary directory whose path is short enough for a Unix socket.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "b") //nolint:usetesting // t.TempDir's path is too long
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// expectStatus is "status N ARGS...": it runs bridle, which must exit with N.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	exit, failed := errors.AsType[*exec.ExitError](ts.Exec("bridle", args[1:]...))
	if !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, expected the status %s", exit, args[0])
	}
}

// corruptFile is "corrupt flip|cut FROM TO": it copies a file with a bit of its middle byte flipped, or without its last 20 bytes.
func corruptFile(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[1]))
	if args[0] == "flip" {
		data[len(data)/2] ^= 4
	} else {
		data = data[:len(data)-20]
	}
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), args[2]), data, 0o666))
}
