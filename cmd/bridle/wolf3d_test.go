package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

// runGameScript runs script with DATA set to the path of the external test data called data.
func runGameScript(t *testing.T, script, data string) {
	path := runtime.Must(filepath.Abs(need.Data(t, data)))
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "games", script)},
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", path)
			env.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
			env.Setenv("XDG_CACHE_HOME", t.TempDir())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "corrupt": corruptFile},
	})
}

func TestWolfenstein(t *testing.T) {
	t.Parallel()
	need.Program(t, engine.Program)
	runGameScript(t, "wolf3d.txtar", "wolf3d")
}

func TestAFloorInTheArena(t *testing.T) { runGameScript(t, "floors.txtar", "wolf3d") }
