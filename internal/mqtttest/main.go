package mqtttest

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// parallelTestCount is the default of -test.parallel. These tests mostly wait for timers, so it exceeds the number of cores.
const parallelTestCount = "8"

var (
	buildDirectory string // set by RunTests
	buildMutex     sync.Mutex
	bridlePath     string // guarded by buildMutex
)

// RunTests is the body of TestMain. It raises the default parallelism, and removes the command that BuildBridle compiled.
func RunTests(m *testing.M) {
	err := flag.Set("test.parallel", parallelTestCount)
	if err == nil {
		buildDirectory, err = os.MkdirTemp("", "mqtttest")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(buildDirectory) //nolint:errcheck // it is among the temporary files
	m.Run()
}

// BuildBridle returns the path of the command, which it compiles once for all tests. It requires RunTests.
func BuildBridle(t testing.TB) string {
	t.Helper()
	if buildDirectory == "" {
		t.Fatal("TestMain must call mqtttest.RunTests")
	}
	buildMutex.Lock()
	defer buildMutex.Unlock()
	if bridlePath == "" {
		path := filepath.Join(buildDirectory, "bridle.exe")
		// Omitting the debug information shortens the link.
		if output, err := NewCommand(t, "go", "build", "-ldflags=-w", "-o", path, "github.com/bridle/bridle/cmd/bridle").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		bridlePath = path
	}
	return bridlePath
}
