package mqtt_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/mqtttest"
)

const groupSettings = "supervisors = ['lead']\n[groups]\ndock = ['r1', 'r2', 'r3']\nyard = ['r3', 'r4']\n"

// requireCommands makes robotName report, and fails unless its first command on that reading and all later ones contain expected.
func (env *fixture) requireCommands(robotName, expected string) {
	env.t.Helper()
	startIndex, topic := env.CountMessages(), "robots/"+robotName+"/command"
	env.Publish("robots/"+robotName+"/facts", fmt.Sprintf(`{"seq":%d,"clear":true}`, startIndex))
	sequence := fmt.Sprintf(`"seq":%d`, startIndex)
	env.WaitForMessage(startIndex, topic, sequence)
	for _, message := range env.ListMessages(startIndex, topic) {
		if strings.Contains(message.Payload, sequence) {
			requireContains(env.t, message.Payload, expected)
		}
	}
}

// findRobotOfShare returns a robot name that is in share.
func findRobotOfShare(share mqtt.Share) string {
	for i := 0; ; i++ {
		if name := fmt.Sprint("a", i); share.Contains(name) {
			return name
		}
	}
}

func TestAnOrderToAllBindsPresentAndLaterRobots(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.requireCommands("r1", driveAction)
	requireContains(t, env.SendOrder("all/day", `{"id":1,"text":"Halt!"}`), acceptedStatus, `"standing":["halt"],"issuers":["day"],"share":"1of1","robots":1,"refused":[]`)
	env.requireCommands("r1", stopAction)
	env.requireCommands("r2", stopAction)
	requireContains(t, env.SendOrder("r2/day", "cancel halt"), acceptedStatus)
	requireNoError(t, running.stopAndWait())

	env.serveFleet("")
	requireContains(t, env.SendOrder("all/day", `{"id":1,"text":"Halt!"}`), acceptedStatus, `"repeated":true`)
	env.requireCommands("r1", stopAction)
	env.requireCommands("r2", driveAction)
	env.requireCommands("r3", stopAction)
	requireContains(t, env.SendOrder("all/night", "cancel halt"), refusedStatus, "only its issuer", `"refused":["r1","r2","r3"]`)
	requireContains(t, env.SendOrder("all/day", "hlat"), refusedStatus, `"suggestions":["halt"`, `"refused":["r1","r2","r3"]`)
	requireContains(t, env.SendOrder("all/day", "cancel halt"), acceptedStatus, `"standing":[]`, `"robots":3,"refused":["r2"]`)
	for _, name := range []string{"r1", "r3", "r4"} {
		env.requireCommands(name, driveAction)
	}
}

func TestALateJoinerHasTheOrdersThatItWouldHaveHad(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		orders   []string
		expected [5]string // for r1 to r5
	}{
		"one group":              {[]string{"dock/a halt"}, [5]string{"halt", "halt", "halt", "", ""}},
		"cancelled for all":      {[]string{"dock/a halt", "all/a cancel halt"}, [5]string{}},
		"cancelled for a group":  {[]string{"all/a halt", "dock/a cancel all"}, [5]string{"", "", "", "halt", "halt"}},
		"overlapping groups":     {[]string{"dock/a halt", "yard/a cancel halt"}, [5]string{"halt", "halt", "", "", ""}},
		"another issuer":         {[]string{"all/a halt", "all/b halt", "all/a cancel halt", "dock/c cancel all"}, [5]string{"halt", "halt", "halt", "halt", "halt"}},
		"override":               {[]string{"all/a halt", `yard/lead {"text":"cancel halt","overrides":"a"}`, `dock/b {"text":"cancel halt","overrides":"a"}`}, [5]string{"halt", "halt", "", "", "halt"}},
		"replaced and cancelled": {[]string{"all/a keep under 1", "yard/a keep under 0.5", "dock/a cancel keep under 0.5"}, [5]string{"keep under 1", "keep under 1", "", "keep under 0.5", "keep under 1"}},
	} {
		for _, isLate := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " late=", isLate), func(t *testing.T) {
				env := newFixture(t)
				env.serveFleet(groupSettings)
				for i := 0; i < len(test.expected) && !isLate; i++ {
					env.SendOrder(fmt.Sprint("r", i+1), "cancel all")
				}
				for _, order := range test.orders {
					levels, payload, _ := strings.Cut(order, " ")
					env.SendOrder(levels, payload)
				}
				for i, expected := range test.expected {
					if expected != "" {
						expected = `"` + expected + `"`
					}
					requireContains(t, env.SendOrder(fmt.Sprint("r", i+1), "cancel all"), `"standing":[`+expected+"]")
				}
			})
		}
	}
}

// A kill left these files after orders to r1 and r4, "halt" to dock and "cancel halt" to yard. Never regenerate them.
func TestGroupOrdersThatNoRobotHasSavedSurviveAKill(t *testing.T) {
	env := newFixture(t)
	requireNoError(t, os.CopyFS(env.getJournalPath(""), os.DirFS("testdata/pending_group_orders")))
	env.serveFleet(groupSettings)
	requireContains(t, env.SendOrder("r1", "cancel all"), `"standing":["keep under 1","halt"]`)
	requireContains(t, env.SendOrder("r2", "cancel all"), `"standing":["halt"]`)
	requireContains(t, env.SendOrder("r3", "cancel all"), `"standing":[]`)
	requireContains(t, env.SendOrder("r4", "cancel all"), `"standing":[]`)
	requireContains(t, env.SendOrder("dock/a", `{"id":1,"text":"halt"}`), `"repeated":true`)
}

func TestARobotThatIsAddedToAGroupGetsItsOrders(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet(groupSettings)
	env.SendOrder("dock", "halt")
	env.SendOrder("r4", "keep under 1")
	requireNoError(t, running.stopAndWait())
	env.serveFleet("groups.dock = ['r4']")
	env.requireCommands("r4", stopAction)
}

func TestAGroupOrderIsNotLostToAChangedPolicyOrADamagedFile(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("all", "halt")
	requireNoError(t, running.stopAndWait())
	env.policy = strings.Replace(roverPolicy, `"halt" forbids motion`, `"halt" caps drive.speed at 1`, 1)
	requireContains(t, env.startFleet("").waitForExit(), "1of1.groups", `"halt" would no longer`)
	env.policy = roverPolicy
	requireNoError(t, os.Truncate(env.getJournalPath("1of1.groups"), 40))
	requireContains(t, env.startFleet("").waitForExit(), "1of1.groups", "damaged")
}

func TestAShareThatStartsLaterAdoptsTheGroupOrders(t *testing.T) {
	env := newFixture(t)
	env.share = mqtt.Share{Index: 1, Count: 2}
	env.serveFleet("state = 'first'")
	env.SendOrder("all/day", "halt")
	env.share.Index = 2
	second := env.serveFleet("state = 'second'")
	env.requireCommands(findRobotOfShare(env.share), stopAction)

	// The broker queues a cancellation for a share that is down.
	requireNoError(t, second.stopAndWait())
	requireContains(t, env.SendOrder("all/day", "cancel halt"), `"share":"1of2"`)
	startIndex := env.CountMessages()
	second = env.serveFleet("state = 'second'")
	env.WaitForMessage(startIndex, "bridle/answers/all", `"share":"2of2"`)
	env.requireCommands(findRobotOfShare(env.share), driveAction)

	// A broker without persistence loses that queue.
	requireNoError(t, second.stopAndWait())
	env.SendOrder("all/night", "keep under 0.5")
	env.broker.Kill()
	env.broker.Start()
	startIndex = env.CountMessages()
	env.Reconnect()
	env.WaitForMessage(startIndex, "bridle/fleet/1of2", "keep under 0.5")
	env.serveFleet("state = 'second'")
	env.requireCommands(findRobotOfShare(env.share), `"speed":0.5`)
}

func TestGroupOrdersFollowAChangeOfTheShareCount(t *testing.T) {
	t.Parallel()
	for _, directory := range []string{"fleet.state", "other.state"} {
		t.Run(directory, func(t *testing.T) {
			env := newFixture(t)
			running := env.serveFleet("")
			env.SendOrder("all/day", "halt")
			requireNoError(t, running.stopAndWait())
			env.share = mqtt.Share{Index: 2, Count: 2}
			running = env.serveFleet("state = '" + directory + "'")
			env.requireCommands(findRobotOfShare(env.share), stopAction)
			env.SendOrder("all/day", "cancel halt")
			env.SendOrder("all/day", "keep under 0.5")
			env.SendOrder("all/day", "cancel all")
			env.SendOrder("all/night", "keep under 1")
			requireNoError(t, running.stopAndWait())
			env.share = mqtt.Share{}
			env.serveFleet("")
			env.requireCommands("b", `"speed":1.0`)
		})
	}
}

func TestNoRobotHasTheNameOfATarget(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet(groupSettings)
	for _, name := range []string{"all", "ALL", "dock"} {
		env.Publish("robots/"+name+"/facts", `{"clear":true}`)
	}
	running.waitForLog(t, "no robot may be called")
	requireContains(t, env.SendOrder("All", "halt"), refusedStatus, "no robot may be called")
	env.requireCommands("r1", driveAction)
	mqtttest.WaitUntil(t, "r1 has a state", func() bool { return env.ListMessages(0, "bridle/robots/r1") != nil })
	if count := len(env.ListMessages(0, "bridle/robots/")) - len(env.ListMessages(0, "bridle/robots/r1")); count > 0 {
		t.Fatalf("%d states belong to other robots", count)
	}
}

func TestAMisspelledTargetGetsAHintAndARefusedOrderAddsNoRobot(t *testing.T) {
	env := newFixture(t)
	env.serveFleet(groupSettings)
	requireContains(t, env.SendOrder("r9", "dance"), refusedStatus, `"suggestions"`, `"silent":true}`)
	requireContains(t, env.SendOrder("all", "cancel all"), `"robots":0`)
	requireContains(t, env.SendOrder("R1", "halt"), refusedStatus, "letter case", "dock")
	requireContains(t, env.SendOrder("dokc", "halt"), acceptedStatus, `"hint":"no robot \"dokc\" is reporting`, "did you mean dock?")
	requireContains(t, env.SendOrder("r1", "halt"), acceptedStatus, `"silent":true}`)
}

func TestASupervisorsPlainCancellationNamesTheOverride(t *testing.T) {
	env := newFixture(t)
	env.serveFleet(groupSettings)
	env.SendOrder("dock/day", "keep under 1")
	env.SendOrder("dock/night", "halt")
	env.SendOrder("r4/night", "halt")
	for _, target := range []string{"r1", "dock", "all"} {
		if answer := env.SendOrder(target+"/day", "cancel halt"); strings.Contains(answer, `"hint"`) {
			t.Fatalf("an issuer who is no supervisor got %s", answer)
		}
		var answer fleetapi.Answer
		requireNoError(t, json.Unmarshal([]byte(env.SendOrder(target+"/lead", "cancel halt")), &answer))
		_, override, _ := strings.Cut(answer.Hint, "send ")
		requireContains(t, env.SendOrder(target+"/lead", override), acceptedStatus, `"overrides":"night"`)
	}
	requireContains(t, env.SendOrder("r1", "cancel all"), `"standing":["keep under 1"]`)
	requireContains(t, env.SendOrder("r4", "cancel all"), `"standing":[]`)
}
