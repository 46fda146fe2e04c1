package mqtt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/mqtttest"
)

const stateTopic = "bridle/robots/r1"

// listAuditEntries returns the issuer, target, text, status and kind of each entry in the audit log.
func (env *fixture) listAuditEntries() (entries []string) {
	for entry, err := range auditlog.Read(filepath.Join(env.directory, "fleet.state")) {
		requireNoError(env.t, err)
		entries = append(entries, fmt.Sprintf("%s|%s|%s|%s|%s", entry.Issuer, entry.Target, entry.Text, entry.Status, entry.Kind))
	}
	return entries
}

func TestTheStateIsRetainedAndPublishedOnlyOnChange(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.Publish(factsTopic, `{"clear":true}`)
	env.WaitForMessage(0, stateTopic, `{"goal":"GO","action":"drive","silent":false,"refusals":[],"standing":[],"share":"1of1"`)
	env.SendOrder("r1/day", "halt")
	const halted = `"goal":null,"action":"stop","silent":false,"reason":"an order stops it: \"halt\" from \"day\" forbids motion","cause":"order",` +
		`"refusals":[],"standing":[{"text":"halt","issuer":"day"}]`
	env.WaitForMessage(0, stateTopic, halted)
	startIndex := env.CountMessages()
	env.requireOnlyStops(startIndex)
	if states := env.ListMessages(startIndex, stateTopic); states != nil {
		t.Fatal(states)
	}
	env.broker.NewClient().WaitForMessage(0, stateTopic, halted)

	env.broker.Kill()
	env.broker.Start()
	client := env.broker.NewClient()
	requireContains(t, client.WaitForMessage(0, stateTopic, `"silent":true`).Payload, "the link to the broker was lost", `"text":"halt"`)
	requireNoError(t, running.stopAndWait())
}

func TestTheLogNamesTheRealCauseOfAStop(t *testing.T) {
	t.Parallel()
	policy := strings.Replace(roverPolicy, "goal GO", `fact low: bool held
		fact door: bool held
		goal PAUSE when low { stop }
		goal GO`, 1) + "goal ENTER when door and clear { drive(speed: 0.5) }"
	for reading, expected := range map[string]string{
		`{"clear":true}`:              `an order stops it: \"halt\" forbids motion`,
		`{"clear":false,"low":false}`: "no goal applies",
		`{"low":false}`:               "a value that it needs is unknown: clear",
		`{"clear":true,"low":true}`:   "the goal PAUSE chose stop, because low",
	} {
		t.Run(expected, func(t *testing.T) {
			env := newFixture(t)
			env.policy = policy
			running := env.serveFleet("")
			env.SendOrder("r1", "halt")
			env.Publish(factsTopic, reading)
			running.waitForLog(t, `cause="`+expected)
			if running.log.Contains("unknown facts") != strings.Contains(expected, "unknown") {
				t.Fatal("the log names the wrong cause")
			}
		})
	}
}

func TestEachOrderIsInTheAuditLogBeforeItsAnswer(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet(groupSettings)
	var expected []string
	for i, step := range [][3]string{
		{"r1", "halt", "|r1|halt|accepted|order"},
		{"dock/day", `{"id":1,"text":"halt"}`, "day|dock|halt|accepted|order"},
		{"dock/day", `{"id":1,"text":"halt"}`, ""},
		{"r1/day", "dance", "day|r1|dance|refused|order"},
		{"r1/day", `{"txt":"halt"}`, `day|r1|{"txt":"halt"}|refused|order`},
		{"r1/night", "cancel halt", "night|r1|cancel halt|refused|cancellation"},
		{"all/night", `{"text":"cancel all","overrides":"day"}`, "night|all|cancel all|refused|override"},
		{"all/lead", `{"text":"cancel all","overrides":"day"}`, "lead|all|cancel all|accepted|override"},
		{"r1", "cancel halt", "|r1|cancel halt|accepted|cancellation"},
	} {
		if i == 4 {
			requireNoError(t, running.stopAndWait())
			env.serveFleet(groupSettings)
		}
		env.SendOrder(step[0], step[1])
		if step[2] != "" {
			expected = append(expected, step[2])
		}
		if actual := env.listAuditEntries(); !slices.Equal(actual, expected) {
			t.Fatalf("the audit log has %q, expected %q", actual, expected)
		}
	}
	env.WaitForMessage(0, "bridle/audit/1of1", `"kind":"override"`)
	env.Publish("bridle/queries/me", `{"id":"q","audit":{"limit":1}}`)
	if reply := env.WaitForMessage(0, "bridle/replies/me", `"id":"q"`).Payload; strings.Count(reply, `"kind"`) != 1 || !strings.Contains(reply, "cancellation") {
		t.Fatal(reply)
	}
}

func TestAnOrderOfTheCommandLineIsAudited(t *testing.T) {
	env := newFixture(t)
	env.initialOrders = []string{"halt"}
	env.serveFleet("")
	requireContains(t, env.listAuditEntries(), "[|all|halt|accepted|order]")
}

func TestAnOrderThatCannotBeAuditedIsNotAnswered(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"r1", "all"} {
		t.Run(target, func(t *testing.T) {
			env := newFixture(t)
			running := env.serveFleet("")
			env.publishAndWait(`{"clear":true}`, driveAction) // its final tick saves the order's ID
			path := filepath.Join(env.directory, "fleet.state", "audit", "1of1.audit")
			requireNoError(t, os.Remove(path))
			requireNoError(t, os.MkdirAll(filepath.Join(path, "child"), 0o700))
			env.Publish("bridle/orders/"+target, `{"id":1,"text":"halt"}`)
			requireContains(t, running.waitForExit(), "audit log")
			env.WaitForMessage(0, "bridle/status/", "offline")
			if answers := env.ListMessages(0, "bridle/answers/"); answers != nil {
				t.Fatal(answers)
			}
			requireNoError(t, os.RemoveAll(path))
			env.serveFleet("")
			env.WaitForMessage(0, "bridle/answers/"+target, acceptedStatus)
			requireContains(t, env.SendOrder(target, `{"id":1,"text":"halt"}`), `"repeated":true`)
			requireContains(t, env.listAuditEntries(), "[|"+target+"|halt|accepted|order]")
		})
	}
}

func TestAClientGetsFactsPositionsAndPhrases(t *testing.T) {
	env := newFixture(t)
	env.policy = roverPolicy + "fact east: decimal -9.00..9.00 held\nfact y: int 0..9 held"
	env.serveFleet("position.x = 'east'\n" + groupSettings)
	requireContains(t, env.WaitForMessage(0, "bridle/fleet/1of1", "").Payload, `"phrases":["halt","keep under {n}"]`, `"yard":["r3","r4"]`, `"supervisors":["lead"]`)
	env.publishAndWait(`{"clear":true,"east":-1.25,"y":7}`, driveAction)
	env.WaitForMessage(0, "bridle/positions/1of1", `{"r1":{"x":-1.25,"y":7}}`)
	env.Publish("bridle/queries/me", `{"id":"1","robot":"r1"}`)
	requireContains(t, env.WaitForMessage(0, "bridle/replies/me", `"id":"1"`).Payload, `"call":"drive(speed: 2.0)"`, `{"name":"east","value":"-1.25","known":true}`)
	env.Publish("bridle/queries/me", `{"id":"2","robot":"r2"}`)
	requireContains(t, env.WaitForMessage(0, "bridle/replies/me", `"id":"2"`).Payload, `"error"`)
}

const alarmSettings = `[[readings]]
topic = "robots/{robot}/facts"
[[readings]]
topic = "site/fire"
facts = { fire = "on" }
`

func TestATopicWithoutARobotGivesItsFactsToEveryRobot(t *testing.T) {
	env := newFixture(t)
	env.policy = strings.Replace(roverPolicy, "goal GO", "fact fire: bool held\nvital goal FLEE when fire { drive(speed: 0.5) }\ngoal GO", 1)
	env.serveFleet(alarmSettings)
	env.requireCommands("r1", stopAction)
	env.Publish("site/fire", `{"seq":1,"on":false}`)
	env.WaitForMessage(0, commandTopic, `"goal":"GO"`)
	env.requireCommands("r2", `"goal":"GO"`)
	env.Publish("site/fire", `{"seq":3,"on":true}`)
	for _, name := range []string{"r1", "r2"} {
		env.WaitForMessage(0, "robots/"+name+"/command", `"goal":"FLEE"`)
	}
	env.requireCommands("r3", `"goal":"FLEE"`)
	// A robot's own unreadable message does not cost it the alarm.
	env.publishAndWait("{", "cannot be read")
	env.requireCommands("r1", `"goal":"FLEE"`)
	for i, rejected := range []string{`{"seq":2,"on":false}`, `{"on":fal`} {
		env.Publish("site/fire", rejected)
		env.requireCommands("r1", stopAction)
		env.requireCommands(fmt.Sprint("new", i), stopAction)
		env.Publish("site/fire", `{"on":false}`)
		env.publishAndWait("{}", `"goal":"GO"`)
	}
}

func TestATopicWithoutARobotDoesNotEndASilence(t *testing.T) {
	env := newFixture(t)
	env.policy = strings.Replace(roverPolicy, "when clear", "when not fire", 1) + "fact fire: bool held"
	running := env.serveFleet("robots = ['r1']\n" + alarmSettings)
	env.Publish("site/fire", `{"on":false}`)
	env.requireOnlyStops(0)
	if running.log.Contains("the robot is reporting") {
		t.Fatal("the alarm counted as the robot's reading")
	}
	env.requireCommands("r1", driveAction)
	mqtttest.WaitUntil(t, "the robot reports", func() bool { return running.log.Contains("the robot is reporting") })
}

func TestTheReasonNamesOnlyTheUnknownFactsThatAGoalNeeds(t *testing.T) {
	env := newFixture(t)
	env.policy = strings.Replace(roverPolicy, "goal GO when clear", "fact unused: bool\nlet free = clear\ngoal GO when free", 1)
	env.serveFleet("")
	env.Publish(factsTopic, "{}")
	requireContains(t, env.WaitForMessage(0, stateTopic, `"silent":false`).Payload, `"reason":"a value that it needs is unknown: clear was not given"`)
}

func TestTheStateOfARemovedRobotIsDeleted(t *testing.T) {
	env := newFixture(t)
	env.share = mqtt.Share{Index: 1, Count: 2}
	removedName, keptName := findRobotOfShare(env.share), findRobotOfShare(mqtt.Share{Index: 2, Count: 2})
	running := env.serveFleet("")
	env.PublishRetained("bridle/robots/"+keptName, `{"share":"2of2"}`)
	env.SendOrder(removedName, "halt")
	env.WaitForMessage(0, "bridle/robots/"+removedName, "halt")
	requireNoError(t, running.stopAndWait())
	requireNoError(t, os.Remove(env.getJournalPath(removedName+".orders")))
	running = env.serveFleet("")
	isDeletion := func(message mqtttest.Message) bool { return message.Payload == "" }
	mqtttest.WaitUntil(t, "the state is deleted", func() bool { return slices.ContainsFunc(env.ListMessages(0, "bridle/robots/"+removedName), isDeletion) })
	requireNoError(t, running.stopAndWait())
	env.broker.NewClient().WaitForMessage(0, "bridle/robots/"+keptName, "2of2")
}
