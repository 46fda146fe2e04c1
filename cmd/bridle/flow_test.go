package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

const flowExamples = "../../examples/flows"

// runFlowScripts runs the real command in a copy of the examples.
func runFlowScripts(t *testing.T, names ...string) {
	for i, name := range names {
		names[i] = "testdata/flows/" + name + ".txtar"
	}
	testscript.Run(t, testscript.Params{
		Files: names,
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
			env.Setenv("BRIDLE_LIBRARY", filepath.Join(env.WorkDir, "config", "bridle", "library"))
			env.Setenv("BRIDLE_KEY_FILE", filepath.Join(env.WorkDir, "config", "bridle", "signing.key"))
			return os.CopyFS(env.WorkDir, os.DirFS(flowExamples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "corrupt": corruptFile},
	})
}

func TestFlowScripts(t *testing.T) { runFlowScripts(t, "query", "round", "library", "faults", "tools") }

func TestFlowScriptsWithTools(t *testing.T) {
	t.Parallel()
	need.Program(t, "python3")
	runFlowScripts(t, "rows")
}

func TestTheReferenceMCPClientProposesCorrectsAndCalls(t *testing.T) {
	t.Parallel()
	node, directory := need.Program(t, "node"), t.TempDir()
	if _, err := os.Stat("testdata/mcp/node_modules"); err != nil {
		need.Missing(t, "run npm install in cmd/bridle/testdata/mcp to run this test")
	}
	client := exec.CommandContext(t.Context(), node, runtime.Must(filepath.Abs("testdata/mcp/client.js")))
	client.Dir = directory
	if os.CopyFS(directory, os.DirFS(flowExamples)) != nil {
		t.Fatal("the examples cannot be copied")
	}
	if out, err := client.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
