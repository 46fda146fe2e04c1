package mqtt_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/runtime"
)

func TestACleanStopSendsTheFallbackAndThenGoesOffline(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	requireNoError(t, running.stopAndWait())
	env.WaitForMessage(0, "bridle/status/1of1", `"state":"offline"`)
	commands := env.ListMessages(0, commandTopic)
	requireContains(t, commands[len(commands)-1].Payload, stopAction, "the server is stopping")
	requireContains(t, commands[len(commands)-1].Payload, fmt.Sprintf(`{"tick":%d,`, verifyRecording(t, env.listRecordings()[0]).End-1))
}

func TestNothingFromBeforeABrokersRestartMovesTheRobot(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	env.broker.Kill()
	running.waitForLog(t, "no link to the broker")
	env.broker.Start()
	startIndex := env.CountMessages()
	env.Reconnect()
	env.requireOnlyStops(startIndex)
	env.publishAndWait(`{"clear":true}`, driveAction)
}

func TestRecordingsRotateWithNoTickLost(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("[recordings]\nmax_mb = 0.0008")
	env.publishAndWait(`{"clear":true}`, driveAction)
	mqtttest.WaitUntil(t, "the recording has rotated twice", func() bool {
		env.SendOrder("r1", "keep under 1")
		return len(env.listRecordings()) > 2
	})
	requireNoError(t, running.stopAndWait())
	var nextTick int64
	for _, path := range env.listRecordings() {
		track := verifyRecording(t, path)
		if track.First != nextTick {
			t.Fatalf("%s starts at tick %d, and the one before it ends at %d", path, track.First, nextTick)
		}
		nextTick = track.End
	}
	env.WaitForMessage(0, commandTopic, fmt.Sprintf(`{"tick":%d,`, nextTick-1))
}

func TestOnlyTheNewestRecordingsAreKept(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("robots = ['r1']\n[recordings]\nmax_mb = 0.0001\nkeep = 2")
	mqtttest.WaitUntil(t, "there is a fifth recording", func() bool {
		return slices.ContainsFunc(env.listRecordings(), func(path string) bool { return filepath.Base(path) >= "000005" })
	})
	requireNoError(t, running.stopAndWait())
	if remaining := env.listRecordings(); len(remaining) != 2 {
		t.Fatal(remaining)
	}
}

func TestARecordingThatWasTruncatedIsSealedAndMarked(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("robots = ['r1']")
	env.requireOnlyStops(0)
	requireNoError(t, running.stopAndWait())
	first := env.listRecordings()[0]
	original := verifyRecording(t, first)
	requireNoError(t, os.Truncate(first, runtime.Must(os.Stat(first)).Size()-20))
	env.serveFleet("").waitForLog(t, "sealed a recording")
	if sealed := verifyRecording(t, strings.Replace(first, ".replay", "-cut.replay", 1)); sealed != original {
		t.Fatalf("it was %v, and is now %v", original, sealed)
	}
}

func TestNamesStayInsideTheStateDirectory(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("max_robots = 4")
	for _, name := range []string{"..", `..\x`, "a b", "Rö:1"} {
		requireContains(t, env.SendOrder(name, "halt"), acceptedStatus)
		env.WaitForMessage(0, "robots/"+name+"/command", stopAction)
	}
	requireContains(t, env.SendOrder("rö:1", "halt"), refusedStatus, "letter case")
	requireContains(t, env.SendOrder("fifth", "halt"), refusedStatus, "max_robots")
	requireNoError(t, running.stopAndWait())
	var files []string
	requireNoError(t, fs.WalkDir(os.DirFS(env.directory), ".", func(path string, entry fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(path, "/000001.replay"); ok && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	const prefix = "fleet.state/recordings/"
	if expected := []string{prefix + "%2E%2E", prefix + "%2E%2E%5Cx", prefix + "R%C3%B6%3A1", prefix + "a%20b"}; !slices.Equal(files, expected) {
		t.Fatal(files)
	}
	env.serveFleet("")
	requireContains(t, env.SendOrder("..", "keep under 1"), `"standing":["halt","keep under 1"]`)
	requireContains(t, env.SendOrder("$SYS", "halt"), refusedStatus, "not start with $")
	requireContains(t, env.SendOrder(strings.Repeat("n", 65), "halt"), refusedStatus, "64 bytes")
}

func TestOnlyListedRobotsAreServed(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("robots = ['r1']")
	env.Publish("robots/r2/facts", `{"clear":true}`)
	requireContains(t, env.SendOrder("r2", "halt"), refusedStatus, "not among the robots")
	env.publishAndWait(`{"clear":true}`, driveAction)
	if commands := env.ListMessages(0, "robots/r2/command"); commands != nil {
		t.Fatal(commands)
	}
}

func TestEachRobotIsServedByExactlyOneShare(t *testing.T) {
	env := newFixture(t)
	for index := 1; index <= 3; index++ {
		env.share = mqtt.Share{Index: index, Count: 3}
		env.serveFleet("")
	}
	robots := map[string]int{}
	for i := range 12 {
		name := fmt.Sprintf("r%02d", i)
		env.SendOrder(name, "keep under 1")
		env.Publish("robots/"+name+"/facts", `{"clear":true}`)
		_, share, _ := strings.Cut(env.WaitForMessage(0, "robots/"+name+"/command", `"speed":1.0`).Payload, `"share":`)
		for _, message := range env.ListMessages(0, "robots/"+name+"/command") {
			requireContains(t, message.Payload, share)
		}
		robots[share]++
	}
	if answers := env.ListMessages(0, "bridle/answers/"); len(robots) != 3 || len(answers) != 12 {
		t.Fatal(robots, answers)
	}
}

func TestASecondProcessForTheSameRobotsStops(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	startIndex := env.CountMessages()
	for _, env.share = range []mqtt.Share{{Index: 1, Count: 1}, {Index: 1, Count: 2}} {
		requireContains(t, env.startFleet("").waitForExit(), "another process", "fleet.state")
		requireContains(t, env.startFleet("state = 'elsewhere'\nrobots = ['r1']").waitForExit(), "another process", "the broker")
		requireContains(t, env.startFleet("state = 'elsewhere'\nprefix = 'other'\nrecordings.folder = 'fleet.state/recordings'").waitForExit(), "another process", "recordings")
	}
	env.WaitForMessage(env.CountMessages(), commandTopic, driveAction)
	for _, message := range env.ListMessages(startIndex, commandTopic) {
		requireContains(t, message.Payload, driveAction)
	}
	for _, message := range env.ListMessages(startIndex, "bridle/status/") {
		requireContains(t, message.Payload, `"state":"online"`)
	}
}

func TestOfTwoConflictingProcessesTheLaterStartedStops(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.Publish("bridle/status/1of1", `{"state":"online","share":"1of1","process":"later","started":"2999-01-01T00:00:00Z"}`)
	env.publishAndWait(`{"clear":true}`, driveAction)
	env.Publish("bridle/status/2of2", `{"state":"online","share":"2of2","process":"earlier","started":"2000-01-01T00:00:00Z"}`)
	requireContains(t, running.waitForExit(), "another process", "2of2")
}

// panickingDialect is a dialect whose adapter for r2 panics on any reading.
type (
	panickingDialect struct{ mqtt.Dialect }
	panickingAdapter struct{ mqtt.Adapter }
)

func (b panickingDialect) NewAdapter(robot mqtt.RobotContext) mqtt.Adapter {
	if robot.Name == "r2" {
		return panickingAdapter{b.Dialect.NewAdapter(robot)}
	}
	return b.Dialect.NewAdapter(robot)
}

func (panickingAdapter) ApplyMessage(int, []byte, time.Time) error { panic("injected panic") }

func TestAPanicInOneAdapterStopsTheOthers(t *testing.T) {
	env := newFixture(t)
	env.wrapDialect = func(d mqtt.Dialect) mqtt.Dialect { return panickingDialect{d} }
	running := env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	env.Publish("robots/r2/facts", "{}")
	requireContains(t, running.waitForExit(), "robot r2", "injected panic")
	requireContains(t, env.WaitForMessage(0, commandTopic, "the server is stopping").Payload, stopAction)
	verifyRecording(t, env.listRecordings()[0])
}

func TestAStopDoesNotWaitForAKilledBroker(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	env.broker.Kill()
	running.waitForLog(t, "no link to the broker")
	requireNoError(t, running.stopAndWait())
	requireContains(t, &running.log, "the fallback was not sent")
	verifyRecording(t, env.listRecordings()[0])
}

var learningPolicy = strings.Replace(roverPolicy, "{ drive(speed: 2.0) }", "{ fast: drive(speed: 2.0)\n slow: drive(speed: 1.0) }", 1) + "learn from bump within 5000\n"

func TestEachFailureOfAFleetIsSavedOnceWhileItRuns(t *testing.T) {
	const robots = 40 // more than memoryGroupSize
	env := newFixture(t)
	env.policy = learningPolicy
	running := env.serveFleet("memory = 'rover.memory'\ntick = '250ms'")
	for _, step := range [][2]string{{`{"clear":true}`, driveAction}, {`{"outcome":"bump"}`, "bump"}} {
		for i := range robots {
			env.Publish(fmt.Sprintf("robots/r%d/facts", i), step[0])
		}
		for i := range robots {
			env.WaitForMessage(0, fmt.Sprintf("robots/r%d/command", i), step[1])
		}
	}
	path := filepath.Join(env.directory, "rover.memory")
	mqtttest.WaitUntil(t, "the failures are in the file", func() bool { return mqtttest.CountFailures(t, path) >= robots })
	requireNoError(t, running.stopAndWait())
	if saved := mqtttest.CountFailures(t, path); saved != robots {
		t.Fatalf("%d failures are saved, of %d", saved, robots)
	}
}

func TestMemoryIsSavedAtShutdown(t *testing.T) {
	env := newFixture(t)
	env.policy = learningPolicy
	running := env.serveFleet("memory = 'rover.memory'")
	env.publishAndWait(`{"clear":true}`, driveAction)
	env.publishAndWait(`{"outcome":"bump"}`, "bump")
	requireNoError(t, running.stopAndWait())
	contents, err := store.Read(filepath.Join(env.directory, "rover.memory"))
	requireNoError(t, err)
	requireContains(t, contents.Evidence, "fast", filepath.Join("recordings", "r1"))
	verifyRecording(t, env.listRecordings()[0])
}
