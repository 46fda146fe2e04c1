package mqtt_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

const latchPolicy = `agent amr
fact estop: bool held
fact reset: bool held
action stop
action hold uses brake
action drive uses motion
vital goal ESTOP when estop or since(estop) < since(reset and not estop) { hold }
goal GO { drive }
fallback stop
order "halt" forbids motion
`

const (
	holdAction      = `"action":"hold"`
	pressedReading  = `{"estop":true,"reset":false}`
	releasedReading = `{"estop":false,"reset":false}`
)

// restartFromCrashImage stops running, and starts a fleet from the files that a kill at this moment would leave.
func (env *fixture) restartFromCrashImage(running *runningFleet, settings string) *runningFleet {
	env.t.Helper()
	imageDirectory := env.t.TempDir()
	requireNoError(env.t, os.CopyFS(imageDirectory, os.DirFS(env.getJournalPath(""))))
	requireNoError(env.t, running.stopAndWait())
	requireNoError(env.t, os.RemoveAll(env.getJournalPath("")))
	requireNoError(env.t, os.CopyFS(env.getJournalPath(""), os.DirFS(imageDirectory)))
	return env.serveFleet(settings)
}

func TestALatchAndItsResetSurviveACrash(t *testing.T) {
	env := newFixture(t)
	env.policy = latchPolicy
	running := env.serveFleet(manualTickSettings)
	requireContains(t, env.runTick(releasedReading), driveAction)
	requireContains(t, env.runTick(pressedReading), holdAction, `"activation":2,`)
	running = env.restartFromCrashImage(running, manualTickSettings)
	requireContains(t, env.runTick(), stopAction, `"started":[1000002],"halted":[2]`)
	requireContains(t, env.runTick(releasedReading), holdAction)
	requireContains(t, env.runTick(`{"reset":true}`), driveAction)
	running = env.restartFromCrashImage(running, manualTickSettings)
	requireContains(t, env.runTick(releasedReading), driveAction)
	requireNoError(t, running.stopAndWait())
	for _, path := range env.listRecordings() {
		verifyRecording(t, path)
	}
}

func TestATornRevisionLeavesThePreviousOne(t *testing.T) {
	env := newFixture(t)
	env.policy = latchPolicy
	running := env.serveFleet(manualTickSettings)
	env.runTick(releasedReading)
	env.runTick(pressedReading)
	requireContains(t, env.runTick(`{"estop":false,"reset":true}`), driveAction)
	requireNoError(t, os.Truncate(env.getJournalPath("r1.revision0"), 40))
	running = env.restartFromCrashImage(running, manualTickSettings)
	running.waitForLog(t, "r1.revision0")
	requireContains(t, env.runTick(releasedReading), holdAction)
}

func TestARevisionOfAnEarlierJournalDoesNotUndoAnOrder(t *testing.T) {
	env := newFixture(t)
	env.policy = latchPolicy
	running := env.serveFleet(manualTickSettings)
	env.runTick(pressedReading)
	requireContains(t, env.runTick(`{"estop":false,"reset":true}`), driveAction)
	env.SendOrder("r1", `{"id":1,"text":"halt"}`)
	env.restartFromCrashImage(running, manualTickSettings)
	requireContains(t, env.runTick(releasedReading), stopAction)
}

func TestAnExpiredPermissionDoesNotReturnAfterACrash(t *testing.T) {
	env := newFixture(t)
	env.policy = "agent a fact permit: bool event action stop action drive uses motion goal GO when since(permit) < 6 { drive } fallback stop"
	running := env.serveFleet(manualTickSettings)
	requireContains(t, env.runTick(`{"permit":true}`), driveAction)
	for range 8 {
		env.runTick()
	}
	env.restartFromCrashImage(running, manualTickSettings)
	requireContains(t, env.runTick(), stopAction)
}

func TestAConsumedEventDoesNotReturnAfterACrash(t *testing.T) {
	env := newFixture(t)
	env.policy = strings.NewReplacer("held", "event").Replace(roverPolicy)
	running := env.serveFleet(manualTickSettings)
	env.runTick()
	env.Publish(factsTopic, `{"clear":true}`)
	env.SendOrder("r1", "keep under 1")
	requireContains(t, env.runTick(), driveAction)
	env.restartFromCrashImage(running, manualTickSettings)
	requireContains(t, env.runTick(), stopAction)
}

func TestAResetThatIsOlderThanTheLatchIsRejectedAfterACrash(t *testing.T) {
	env := newFixture(t)
	env.policy = latchPolicy
	settings, now := strings.Replace(manualTickSettings, "facts'\n", "facts'\ntime = 'at'\n", 1), time.Now().Unix()
	formatReading := func(offset int64, isPressed, isReset bool) string {
		return fmt.Sprintf(`{"at":%d,"estop":%t,"reset":%t}`, now+offset, isPressed, isReset)
	}
	running := env.serveFleet(settings)
	requireContains(t, env.runTick(formatReading(1, true, false)), holdAction)
	env.restartFromCrashImage(running, settings)
	requireContains(t, env.runTick(formatReading(0, false, true)), stopAction)
	requireContains(t, env.runTick(formatReading(2, false, false)), holdAction)
}

func TestAPolicyThatWouldLoseALatchStartsOnlyIfItIsDiscarded(t *testing.T) {
	t.Parallel()
	for _, names := range [][]string{{"since(estop)", "since(reset and not estop)"}, {"all"}} {
		t.Run(names[0], func(t *testing.T) {
			env := newFixture(t)
			env.policy = latchPolicy
			running := env.serveFleet(manualTickSettings)
			env.SendOrder("r1", "halt")
			requireContains(t, env.runTick(pressedReading), holdAction)
			requireNoError(t, running.stopAndWait())
			env.policy = strings.Replace(latchPolicy, " or since(estop) < since(reset and not estop)", " or reset", 1)
			requireContains(t, env.startFleet("").waitForExit(), "r1.orders", "since(estop) would be dropped", "--discard")
			env.discardedState = names
			requireNoError(t, env.serveFleet("").stopAndWait())
			env.discardedState = nil
			env.serveFleet(manualTickSettings)
			requireContains(t, env.runTick(releasedReading), stopAction)
			env.SendOrder("r1", "cancel halt")
			requireContains(t, env.runTick(), driveAction)
		})
	}
}

func TestNoCommandIsSentForStateThatCannotBeSaved(t *testing.T) {
	env := newFixture(t)
	env.policy = latchPolicy
	running := env.serveFleet(manualTickSettings)
	requireContains(t, env.runTick(pressedReading), holdAction)
	requireNoError(t, os.RemoveAll(env.getJournalPath("")))
	requireContains(t, env.runTick(`{"estop":false,"reset":true}`), stopAction, "the server is stopping")
	requireContains(t, running.waitForExit(), "saving the orders and the state of r1")
}

func TestARobotWithoutOrdersDoesNotCountTowardMaxRobotsAfterARestart(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("max_robots = 1")
	env.publishAndWait(`{"clear":true}`, driveAction)
	requireNoError(t, running.stopAndWait())
	env.serveFleet("max_robots = 1")
	requireContains(t, env.SendOrder("R1", "halt"), refusedStatus, "letter case")
	requireContains(t, env.SendOrder("r2", "halt"), acceptedStatus)
}
