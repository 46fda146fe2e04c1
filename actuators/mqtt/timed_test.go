package mqtt_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/fleetapi"
)

const (
	lapsedStatus = `"status":"lapsed"`
	timedPolicy  = `agent rover
tick 30 ms
param speed: decimal 0.0..2.0 = 2.0
fact clear: bool held
fact docked: bool held
action stop
action drive(speed: decimal 0.0..2.0) uses motion
vital goal YIELD when not clear { stop }
goal DOCK on demand { drive(speed: 0.1) }
goal GO { drive(speed: speed) }
fallback stop
order "halt" forbids motion
order "dock" demands DOCK until docked
order "ignore obstacles" forbids YIELD
`
)

func newTimedFixture(t *testing.T) *fixture {
	t.Helper()
	env := newFixture(t)
	env.policy = timedPolicy
	return env
}

// waitForStanding returns the orders of the first state of robotName from startIndex on in which it is reporting.
func (env *fixture) waitForStanding(startIndex int, robotName string) []fleetapi.StandingOrder {
	env.t.Helper()
	var state fleetapi.RobotState
	requireNoError(env.t, json.Unmarshal([]byte(env.WaitForMessage(startIndex, "bridle/robots/"+robotName, `"silent":false`).Payload), &state))
	return state.Standing
}

func (env *fixture) verifyRecordings() {
	env.t.Helper()
	for _, path := range env.listRecordings() {
		verifyRecording(env.t, path)
	}
}

func TestALapseIsAuditedAndAnswered(t *testing.T) {
	env := newTimedFixture(t)
	running := env.serveFleet("")
	// The robot is silent, so only the order keeps it ticking.
	requireContains(t, env.SendOrder("r1/day", "halt for 0.3 seconds"), acceptedStatus, `"lapses_after":10`)
	requireContains(t, env.WaitForMessage(0, "bridle/answers/r1", lapsedStatus).Payload, `"text":"halt","issuer":"day"`, `"standing":[]`)
	requireContains(t, env.listAuditEntries(), "day|r1|halt|lapsed|lapse")
	env.SendOrder("all/night", "halt for 3 ticks")
	env.WaitForMessage(0, "bridle/answers/all", lapsedStatus)
	requireContains(t, env.listAuditEntries(), "night|all|halt|lapsed|lapse")
	env.requireCommands("r2", driveAction)

	env.SendOrder("r2/day", "dock")
	env.Publish("robots/r2/facts", `{"docked":true}`)
	env.WaitForMessage(0, "bridle/answers/r2", lapsedStatus)
	requireNoError(t, running.stopAndWait())
	env.serveFleet("")
	env.requireCommands("r2", `"goal":"GO"`)
	if count := strings.Count(strings.Join(env.listAuditEntries(), " "), "dock|lapsed"); count != 1 {
		t.Fatalf("the audit log has the lapse %d times", count)
	}
}

func TestALateJoinerIsBoundForTheTimeThatIsLeft(t *testing.T) {
	env := newTimedFixture(t)
	running := env.serveFleet("")
	const tickCount, delayTicks = 20_000, 20
	startTime := time.Now()
	env.SendOrder("all/day", "halt for 10 minutes")
	time.Sleep(delayTicks * 30 * time.Millisecond)
	env.requireCommands("r1", stopAction)
	order := env.waitForStanding(0, "r1")[0]
	if order.Text != "halt" || order.TicksLeft > tickCount-delayTicks || order.SecondsLeft == 0 || order.EndTime.Before(startTime.Add(10*time.Minute-time.Second)) {
		t.Fatalf("the order is %+v", order)
	}
	requireContains(t, env.SendOrder("all/day", "cancel halt for 10 minutes"), acceptedStatus, `"refused":[]`)
	env.requireCommands("r1", driveAction)
	requireNoError(t, running.stopAndWait())
	env.verifyRecordings()
}

func TestAShareAdoptsOnlyTheTimeThatIsLeft(t *testing.T) {
	env := newTimedFixture(t)
	env.share = mqtt.Share{Index: 1, Count: 2}
	env.serveFleet("state = 'first'")
	env.SendOrder("all", "dock for 10 minutes")
	latestEndTime := time.Now().Add(10*time.Minute + 100*time.Millisecond)
	env.share.Index = 2
	env.serveFleet("state = 'second'") // takes more than 500 ms
	name := findRobotOfShare(env.share)
	env.requireCommands(name, `"goal":"DOCK"`)
	if standing := env.waitForStanding(0, name); standing[0].EndTime.After(latestEndTime) {
		t.Fatalf("the order is %+v, expected to end by %v", standing, latestEndTime)
	}
}

func TestDowntimeCountsTowardAPermissionAndNotARestriction(t *testing.T) {
	env := newTimedFixture(t)
	running := env.serveFleet("")
	for _, text := range []string{"halt", "dock", "ignore obstacles"} {
		env.SendOrder("r1", text+" for 10 minutes")
	}
	requireNoError(t, running.stopAndWait())
	const downtimeTicks = 40
	time.Sleep(downtimeTicks * 30 * time.Millisecond)
	startIndex := env.CountMessages()
	running = env.serveFleet("")
	env.requireCommands("r1", stopAction)
	standing := env.waitForStanding(startIndex, "r1")
	// The later orders started later, by far less than the downtime unless the machine stalls, which shortens only them.
	if len(standing) != 3 || max(standing[1].TicksLeft, standing[2].TicksLeft) > standing[0].TicksLeft-downtimeTicks/2 {
		t.Fatalf("the orders are %+v", standing)
	}
	requireNoError(t, running.stopAndWait())
	env.verifyRecordings()
}

func TestAPermissionThatEndedDuringARestartNeverActs(t *testing.T) {
	env := newTimedFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", "dock for 1 second")
	requireNoError(t, running.stopAndWait())
	time.Sleep(time.Second)
	env.serveFleet("")
	env.requireCommands("r1", `"goal":"GO"`)
	env.WaitForMessage(0, "bridle/answers/r1", lapsedStatus)
}

func TestParamsFollowTheMappingFileAcrossARestart(t *testing.T) {
	env := newTimedFixture(t)
	running := env.serveFleet("params.speed = 1.5\nrobot_params.r2.speed = 0.5")
	env.requireCommands("r1", `"speed":1.5`)
	env.requireCommands("r2", `"speed":0.5`)
	requireNoError(t, running.stopAndWait())
	running = env.serveFleet("robot_params.r2.speed = 1")
	env.requireCommands("r1", `"speed":2.0`)
	env.requireCommands("r2", `"speed":1.0`)
	requireNoError(t, running.stopAndWait())
	env.verifyRecordings()
}

func TestAPolicyCanDeclareThePeriodThatItAlreadyHad(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", "halt")
	requireNoError(t, running.stopAndWait())
	env.policy = strings.Replace(roverPolicy, "\n", "\ntick 50 ms\n", 1)
	requireContains(t, env.startFleet("tick = '50ms'").waitForExit(), "the tick would change")
	env.policy = strings.Replace(roverPolicy, "\n", "\ntick 30 ms\n", 1)
	env.serveFleet("")
	env.requireCommands("r1", stopAction)
}

func TestRandomDrawsDependOnTheSeedAndTheRobot(t *testing.T) {
	t.Parallel()
	draws := make([]string, 4)
	t.Run("fleets", func(t *testing.T) {
		for i, test := range [][2]string{{"1", "r1"}, {"1", "r1"}, {"2", "r1"}, {"1", "r2"}} {
			t.Run(test[0]+test[1], func(t *testing.T) {
				env := newFixture(t)
				env.policy = "agent a\nfact go: bool\naction stop\naction left uses motion\naction right uses motion\nfallback stop\ngoal G when go random {\nleft\nright\n}"
				env.serveFleet("tick = '10m'\nseed = " + test[0] + "\n[[readings]]\ntopic = 'robots/{robot}/facts'\nticks = true")
				for range 32 {
					startIndex := env.CountMessages()
					env.Publish("robots/"+test[1]+"/facts", `{"go":true,"outcome":"done"}`)
					_, action, _ := strings.Cut(env.WaitForMessage(startIndex, "robots/"+test[1]+"/command", "").Payload, `"action":"`)
					draws[i] += action[:1]
				}
			})
		}
	})
	if draws[0] != draws[1] || draws[0] == draws[2] || draws[0] == draws[3] {
		t.Fatal(draws)
	}
}

func TestAGoalOnDemandIsNotBlamedOnAnOrder(t *testing.T) {
	env := newFixture(t)
	env.policy = strings.Replace(roverPolicy, "goal GO", "goal DOCK on demand { drive(speed: 0.1) }\ngoal GO", 1) + `order "dock" demands DOCK`
	env.serveFleet("")
	env.Publish(factsTopic, `{"clear":false}`)
	requireContains(t, env.WaitForMessage(0, stateTopic, `"silent":false`).Payload, `"cause":"no_goal"`)
}
