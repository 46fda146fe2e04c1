//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// serveFixture is a broker and the files of a fleet, for tests of the real command.
type serveFixture struct {
	*mqtttest.Client
	t         *testing.T
	directory string
}

func newServeFixture(t *testing.T) *serveFixture {
	t.Parallel()
	broker := mqtttest.NewBroker(t)
	env := &serveFixture{broker.NewClient(), t, t.TempDir()}
	for name, text := range map[string]string{
		"fleet.toml": fmt.Sprintf("policy = 'rover.bridle'\nrobots = ['r1', 'r2']\ntick = '20ms'\nsilence = '1h'\nmemory = 'memory'\nmetrics = 'off'\n"+
			"[broker]\nurl = %q\nmax_delay = '20s'", broker.URL()),
		"rover.bridle": `agent rover fact clear: bool held action stop action drive(speed: int 0..9999) uses motion fallback stop
			goal GO when clear { fast: drive(speed: 9999), slow: drive(speed: 9998) }
			order "keep under {n}" caps drive.speed at n
			learn from bump within 5000`,
	} {
		mqtttest.RequireNoError(t, os.WriteFile(filepath.Join(env.directory, name), []byte(text), 0o600))
	}
	return env
}

// startServer runs the shell command shellPrefix and then bridle serve.
func (env *serveFixture) startServer(shellPrefix string) *mqtttest.Process {
	return mqtttest.StartProcess(env.t, need.Program(env.t, "sh"), "-c", shellPrefix+`; exec bridle serve "$0"`, filepath.Join(env.directory, "fleet.toml"))
}

// waitForDriveCommand publishes a reading, and returns the first drive command for r1.
func (env *serveFixture) waitForDriveCommand(server *mqtttest.Process) string {
	mqtttest.WaitUntil(env.t, "Bridle serves", func() bool { return server.Output.Contains("msg=serving") })
	startIndex := env.CountMessages()
	env.Publish("robots/r1/facts", `{"clear":true}`)
	return env.WaitForMessage(startIndex, "robots/r1/command", `"action":"drive"`).Payload
}

// requireCleanShutdown interrupts the command. It must send the fallback, and every recording must verify.
func (env *serveFixture) requireCleanShutdown(server *mqtttest.Process) {
	mqtttest.WaitUntil(env.t, "earlier recordings are sealed", func() bool { return server.Output.Contains("earlier recordings are checked") })
	startIndex := env.CountMessages()
	mqtttest.RequireNoError(env.t, server.Interrupt())
	env.WaitForMessage(startIndex, "robots/r1/command", "the server is stopping")
	for _, path := range runtime.Must(filepath.Glob(filepath.Join(env.directory, "fleet.state/recordings/*/*"))) {
		recording := runtime.Must(replays.Open(path))
		if _, err := recording.Verify(); err != nil || recording.Close() != nil {
			env.t.Errorf("%s: %v", path, err)
		}
	}
}

func TestServeLosesNoOrderAndNoSavedFailureToKills(t *testing.T) {
	env := newServeFixture(t)
	memoryPath, server := filepath.Join(env.directory, "memory"), env.startServer(":")
	env.waitForDriveCommand(server)
	env.Publish("robots/r1/facts", `{"outcome":"bump"}`)
	mqtttest.WaitUntil(t, "the failure is saved", func() bool { return mqtttest.CountFailures(t, memoryPath) == 1 })
	// The kills occur during startup, while it applies queued orders, and while it applies new ones.
	rng, speed := rand.New(rand.NewPCG(9, 1)), 0
	for round := range 12 {
		if round%2 == 1 {
			mqtttest.WaitUntil(t, "Bridle serves", func() bool { return server.Output.Contains("msg=serving") })
		}
		for range 1 + rng.IntN(20) {
			speed++
			env.Publish("bridle/orders/r1", fmt.Sprintf(`{"id":%d,"text":"keep under %[1]d"}`, speed))
			time.Sleep(time.Duration(rng.IntN(30_000)) * time.Microsecond >> (round % 2 * 4))
		}
		server.Kill()
		server = env.startServer(":")
	}
	if command := env.waitForDriveCommand(server); !strings.Contains(command, fmt.Sprintf(`"speed":%d}`, speed)) {
		t.Errorf("the last order was to keep under %d, and the first command is %s", speed, command)
	}
	env.requireCleanShutdown(server)
	if failureCount := mqtttest.CountFailures(t, memoryPath); failureCount != 1 {
		t.Errorf("the memory has %d failures, expected 1", failureCount)
	}
}

func TestServeSendsTheFallbackWhenItsDiskIsFull(t *testing.T) {
	env := newServeFixture(t)
	server := env.startServer("ulimit -f 16")
	env.waitForDriveCommand(server)
	env.SendOrder("r1", "keep under 7")
	if err := server.Wait(); server.ProcessState.ExitCode() != exitFailed || strings.Count(server.Output.String(), "file too large") != 1 {
		t.Fatalf("it ends with %v, and must name the cause once", err)
	}
	env.WaitForMessage(0, "robots/r1/command", "the server is stopping")
	env.WaitForMessage(0, "robots/r2/command", "the server is stopping")
	server = env.startServer(":")
	if command := env.waitForDriveCommand(server); !strings.Contains(command, `"speed":7}`) {
		t.Errorf("the order is lost: %s", command)
	}
	env.requireCleanShutdown(server)
}

func TestServeLogsTheVersionOfAVDA5050Version3Vehicle(t *testing.T) {
	t.Parallel()
	broker := mqtttest.NewBroker(t)
	server := mqtttest.StartProcess(t, "bridle", "serve", "../../examples/vda5050/carrier.toml", "--broker", broker.URL(), "--state", t.TempDir(), "--metrics", "off")
	client := broker.NewClient()
	mqtttest.WaitUntil(t, "the log has the refusal", func() bool {
		client.Publish("vda5050/v3/example/agv1/state", `{"version":"3.0.0"}`)
		return server.Output.Contains("VDA 5050 3.x topic, and Bridle supports only VDA 5050 2.x")
	})
}
