package mqtt_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const roverPolicy = `agent rover
fact clear: bool held
action stop
action drive(speed: decimal 0.0..2.0) uses motion
goal GO when clear { drive(speed: 2.0) }
fallback stop
order "halt" forbids motion
order "keep under {n}" caps drive.speed at n
`

const (
	factsTopic   = "robots/r1/facts"
	commandTopic = "robots/r1/command"
	driveAction  = `"action":"drive"`
	stopAction   = `"action":"stop"`
)

var requireNoError = mqtttest.RequireNoError

func TestMain(m *testing.M) { mqtttest.RunTests(m) }

// fixture is a broker, a client of it, and a directory for a fleet's files.
type fixture struct {
	*mqtttest.Client
	t              *testing.T
	broker         *mqtttest.Broker
	directory      string
	policy         string
	share          mqtt.Share
	discardedState []string
	initialOrders  []string
	// wrapDialect, if not nil, wraps the mapping's dialect.
	wrapDialect func(mqtt.Dialect) mqtt.Dialect
}

func newFixture(t *testing.T, brokerSettings ...string) *fixture {
	t.Helper()
	t.Parallel()
	broker := mqtttest.NewBroker(t, brokerSettings...)
	return &fixture{Client: broker.NewClient(), t: t, broker: broker, directory: t.TempDir(), policy: roverPolicy}
}

// runningFleet is a fleet that runs inside the test.
type runningFleet struct {
	log         mqtttest.LogBuffer
	cancel      func()
	waitForExit func() error
}

func (running *runningFleet) stopAndWait() error {
	running.cancel()
	return running.waitForExit()
}

// startFleet starts a fleet with settings as its mapping file, and does not wait for its link.
func (env *fixture) startFleet(settings string) *runningFleet {
	env.t.Helper()
	path := filepath.Join(env.directory, "fleet.toml")
	requireNoError(env.t, os.WriteFile(path, []byte(settings), 0o600))
	var file struct {
		mqtt.Config
		mqtt.Mapping
	}
	file.Broker.URL, file.MetricsAddress, file.Share = env.broker.URL(), ":0", env.share
	// The long timeouts keep a loaded machine from triggering them. A test of one sets its own.
	file.Tick.Duration, file.Silence.Duration, file.Broker.MaxDelay.Duration = 30*time.Millisecond, time.Hour, 20*time.Second
	requireNoError(env.t, mqtt.DecodeFile(path, &file))
	file.ResolvePaths(path)
	file.DiscardedState, file.InitialOrders = env.discardedState, env.initialOrders
	policy := runtime.Must(runtime.Load("rover.bridle", env.policy))
	dialect, err := file.NewDialect(policy)
	requireNoError(env.t, err)
	if env.wrapDialect != nil {
		dialect = env.wrapDialect(dialect)
	}
	running := &runningFleet{}
	fleet, err := mqtt.New(file.Config, policy, dialect, slog.New(slog.NewTextHandler(&running.log, nil)))
	requireNoError(env.t, err)
	ctx, cancel := context.WithCancel(env.t.Context())
	done := make(chan error, 1)
	go func() { done <- fleet.Serve(ctx) }()
	running.cancel, running.waitForExit = cancel, sync.OnceValue(func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(mqtttest.Timeout):
			env.t.Error("the fleet does not stop")
			return nil
		}
	})
	env.t.Cleanup(func() {
		if err := running.stopAndWait(); env.t.Failed() {
			env.t.Logf("the fleet ended with %v, and logged:\n%s", err, &running.log)
		}
	})
	return running
}

func (env *fixture) serveFleet(settings string) *runningFleet {
	env.t.Helper()
	running := env.startFleet(settings)
	running.waitForLog(env.t, "msg=serving")
	return running
}

func (running *runningFleet) waitForLog(t *testing.T, text string) {
	t.Helper()
	mqtttest.WaitUntil(t, "the log has "+text, func() bool { return running.log.Contains(text) })
}

// publishAndWait publishes reading for r1, and returns the first later command that contains text.
func (env *fixture) publishAndWait(reading, text string) string {
	env.t.Helper()
	startIndex := env.CountMessages()
	env.Publish(factsTopic, reading)
	return env.WaitForMessage(startIndex, commandTopic, text).Payload
}

// requireOnlyStops waits for five more commands, and fails unless every command from startIndex on is a stop.
func (env *fixture) requireOnlyStops(startIndex int) {
	env.t.Helper()
	nextIndex := env.CountMessages()
	mqtttest.WaitUntil(env.t, "five more commands come", func() bool { return len(env.ListMessages(nextIndex, commandTopic)) >= 5 })
	for _, message := range env.ListMessages(startIndex, commandTopic) {
		requireContains(env.t, message.Payload, stopAction)
	}
}

func (env *fixture) listRecordings() []string {
	return runtime.Must(filepath.Glob(filepath.Join(env.directory, "fleet.state", "recordings", "r1", "*.replay")))
}

func verifyRecording(t *testing.T, path string) replays.Track {
	t.Helper()
	r, err := replays.Open(path)
	requireNoError(t, err)
	_, err = r.Verify()
	requireNoError(t, err)
	requireNoError(t, r.Close())
	return r.Tracks()[0]
}

func requireContains(t *testing.T, value any, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(value), text) {
			t.Fatalf("%v\nlacks %s", value, text)
		}
	}
}
