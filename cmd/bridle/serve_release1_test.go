//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

// Release 1 wrote testdata/serve_release1 in two runs. The first stopped normally, after a bump and an order.
// The second was killed after a "halt", so its recording is truncated. Never regenerate these files.
func TestServeOpensAStateDirectoryOfRelease1(t *testing.T) {
	t.Parallel()
	broker := mqtttest.NewBroker(t)
	env := &serveFixture{broker.NewClient(), t, t.TempDir()}
	mqtttest.RequireNoError(t, os.CopyFS(env.directory, os.DirFS("testdata/serve_release1")))
	server := mqtttest.StartProcess(t, "bridle", "serve", filepath.Join(env.directory, "fleet.toml"), "--broker", broker.URL())
	mqtttest.WaitUntil(t, "Bridle serves", func() bool { return server.Output.Contains("msg=serving") })

	const expectedAnswer = `"status":"accepted","repeated":true,"standing":["keep under 1.5","halt"]`
	for _, order := range []string{`{"id":"a","text":"keep under 1.5"}`, `{"id":2,"text":"halt"}`} {
		if answer := env.SendOrder("r1", order); !strings.Contains(answer, expectedAnswer) {
			t.Errorf("the answer is %s, expected %s", answer, expectedAnswer)
		}
	}
	env.SendOrder("r1", "cancel halt")
	if command := env.waitForDriveCommand(server); !strings.Contains(command, `"option":"slow"`) {
		t.Errorf("the saved failure of the option fast has no effect on %s", command)
	}
	env.requireCleanShutdown(server)
	if failureCount := mqtttest.CountFailures(t, filepath.Join(env.directory, "rover.memory")); failureCount != 1 {
		t.Errorf("the memory has %d failures, expected 1", failureCount)
	}
	var names []string
	for _, entry := range runtime.Must(os.ReadDir(filepath.Join(env.directory, "fleet.state/recordings/r1"))) {
		names = append(names, entry.Name())
	}
	if actual := strings.Join(names, " "); actual != "000001.replay 000002-cut.replay 000003.replay" {
		t.Errorf("the recordings are %s", actual)
	}
}
