package mqtt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

const acceptedStatus, refusedStatus = `"status":"accepted"`, `"status":"refused"`

func (env *fixture) getJournalPath(name string) string {
	return filepath.Join(env.directory, "fleet.state", "orders", name)
}

// installJournal copies the file at path into the state directory, as the journal of r1.
func (env *fixture) installJournal(path string) {
	env.t.Helper()
	requireNoError(env.t, os.MkdirAll(env.getJournalPath(""), 0o700))
	requireNoError(env.t, os.WriteFile(env.getJournalPath("r1.orders"), runtime.Must(os.ReadFile(path)), 0o600))
}

func TestOrdersAreAnsweredAndObeyed(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("")
	requireContains(t, env.SendOrder("r1", "Keep under 0.5!"), acceptedStatus, `"standing":["keep under 0.5"]`, `"silent":true`)
	requireContains(t, env.publishAndWait(`{"clear":true}`, driveAction), `"speed":0.5`)
	requireContains(t, env.SendOrder("r1", `{"id":4,"text":"halt"}`), acceptedStatus, `"id":4`)
	requireContains(t, env.WaitForMessage(0, commandTopic, `"text":"halt"`).Payload, stopAction)
	for order, expectedCause := range map[string]string{
		"hlat": `"suggestions":["halt"`, `{"text":`: "must be a phrase", `{"order":"cancel all"}`: "must be a phrase",
		`{"id":4,"text":"cancel all"}`: "another order", `{"text":"cancel all","expires":"2020-01-01T00:00:00Z"}`: "has expired",
		`{"text":"cancel all","id":"` + strings.Repeat("x", 200) + `"}`: "128 bytes",
	} {
		requireContains(t, env.SendOrder("r1", order), refusedStatus, expectedCause, `"standing":["keep under 0.5","halt"]`)
	}
}

func TestARepeatedOrderIsNotAppliedAgainEvenAfterARestart(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	const cancel = `{"id":"b","text":"cancel halt"}`
	for _, order := range []string{`{"id":"a","text":"halt"}`, cancel, `{"id":"c","text":"halt"}`} {
		requireContains(t, env.SendOrder("r1", order), acceptedStatus)
	}
	requireNoError(t, running.stopAndWait())
	env.serveFleet("")
	requireContains(t, env.SendOrder("r1", cancel), acceptedStatus, `"repeated":true`, `"standing":["halt"]`)
	requireContains(t, env.publishAndWait(`{"seq":1,"clear":true}`, `"seq":1`), stopAction)
}

func TestARetainedOrderIsRefusedLiveAndAfterARestart(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", "halt")
	env.PublishRetained("bridle/orders/r1", "cancel all")
	requireContains(t, env.WaitForMessage(0, "bridle/answers/r1", "retain flag").Payload, refusedStatus, `"standing":["halt"]`)
	requireNoError(t, running.stopAndWait())
	startIndex := env.CountMessages()
	env.serveFleet("")
	requireContains(t, env.WaitForMessage(startIndex, "bridle/answers/r1", "retain flag").Payload, refusedStatus, `"standing":["halt"]`)
}

func TestAnOrderSentWhileTheProcessIsDownAppliesToItsFirstCommand(t *testing.T) {
	env := newFixture(t)
	requireNoError(t, env.serveFleet("").stopAndWait())
	for range 100 {
		env.Publish("bridle/orders/r1", "keep under 1")
	}
	env.Publish("bridle/orders/r1", "halt")
	running := env.startFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\nticks = true")
	mqtttest.WaitUntil(t, "the robot reports", func() bool {
		env.Publish(factsTopic, `{"clear":true}`)
		return running.log.Contains("the robot is reporting")
	})
	env.requireOnlyStops(0)
	env.WaitForMessage(0, "bridle/answers/r1", `"text":"halt"`)
}

func TestAnOrderThatCannotBeSavedIsNotAcknowledged(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	// Replacing the directory with a file makes every write in it fail.
	requireNoError(t, os.RemoveAll(env.getJournalPath("")))
	requireNoError(t, os.WriteFile(env.getJournalPath(""), nil, 0o600))
	env.Publish("bridle/orders/r1", "keep under 1")
	requireContains(t, running.waitForExit(), "saving the orders and the state of r1")
	env.WaitForMessage(0, "bridle/status/", "offline")
	if answers := env.ListMessages(0, "bridle/answers/"); answers != nil {
		t.Fatal(answers)
	}
	requireContains(t, env.WaitForMessage(0, commandTopic, "the server is stopping").Payload, stopAction)

	requireNoError(t, os.Remove(env.getJournalPath("")))
	env.serveFleet("")
	requireContains(t, env.WaitForMessage(0, "bridle/answers/r1", "").Payload, acceptedStatus, `"standing":["keep under 1"]`)
}

func TestNoRobotIsServedIfItsOrdersWouldBeLost(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", "halt")
	requireNoError(t, running.stopAndWait())
	env.policy = strings.Replace(roverPolicy, `"halt"`, `"freeze"`, 1)
	requireContains(t, env.startFleet("").waitForExit(), "r1.orders", `"halt" would be lost`)
	env.policy = roverPolicy
	requireNoError(t, os.Truncate(env.getJournalPath("r1.orders"), 40))
	requireContains(t, env.startFleet("").waitForExit(), "r1.orders", "damaged")
}

// Release 1 wrote r1.orders, and the first build with format version 2 wrote r1_version2.orders. Never regenerate them.
func TestJournalsOfEachFormatVersionOpenWhole(t *testing.T) {
	t.Parallel()
	for fileName, expected := range map[string]string{
		"r1.orders":          `"repeated":true,"standing":["halt","keep under 1.5"],"silent"`,
		"r1_version2.orders": `"repeated":true,"standing":["halt","keep under 1.5","halt"],"issuers":["","","night-shift"]`,
	} {
		t.Run(fileName, func(t *testing.T) {
			env := newFixture(t)
			env.installJournal("testdata/" + fileName)
			env.serveFleet("")
			requireContains(t, env.SendOrder("r1", `{"id":"a","text":"halt"}`), expected)
			requireContains(t, env.SendOrder("r1", `{"id":2,"text":"keep under 1.5"}`), expected)
			requireContains(t, env.publishAndWait(`{"seq":1,"clear":true}`, `"seq":1`), stopAction)
			env.SendOrder("r1/night-shift", "cancel all")
			env.SendOrder("r1", "cancel halt")
			requireContains(t, env.publishAndWait(`{"clear":true}`, driveAction), `"speed":1.5`)
		})
	}
}

// Release 1 wrote this journal, which has a demand with a conditional ban, a cap and a halt. Never regenerate it.
func TestOrdersOfRelease1BelongToTheUnnamedIssuer(t *testing.T) {
	env := newFixture(t)
	env.policy = string(runtime.Must(os.ReadFile("testdata/release1/dispatch.bridle")))
	env.installJournal("testdata/release1/r1.orders")
	running := env.serveFleet("")
	requireContains(t, env.SendOrder("r1/day", "cancel halt"), refusedStatus, `"standing":["go to b","keep under 0.5","halt"]`)
	requireNoError(t, running.stopAndWait())
	env.serveFleet("")
	requireContains(t, env.SendOrder("r1", `{"id":3,"text":"halt"}`), `"repeated":true`)
	requireContains(t, env.SendOrder("r1", "cancel halt"), acceptedStatus)
	env.publishAndWait("{}", `"args":{"to":"b","speed":0.5}`)
}

func TestAHaltStandsUntilEveryIssuerHasCancelled(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	// The issuers choose their IDs independently.
	env.SendOrder("r1/day", `{"id":1,"text":"halt"}`)
	requireContains(t, env.SendOrder("r1/night", `{"id":1,"text":"halt","issuer":"night"}`),
		`"issuer":"night","status":"accepted","standing":["halt","halt"],"issuers":["day","night"]`)
	env.WaitForMessage(0, "bridle/standing/r1", `{"text":"halt","issuer":"night"}`)
	requireNoError(t, running.stopAndWait())
	env.serveFleet("supervisors = ['lead']")
	requireContains(t, env.SendOrder("r1/day", `{"id":2,"text":"cancel halt"}`), acceptedStatus, `"issuers":["night"]`)
	for _, test := range []struct{ levels, order, expectedCause string }{
		{"r1/day", `{"id":3,"text":"cancel halt"}`, "only its issuer or a supervisor"},
		{"r1/day", `{"id":2,"text":"cancel halt","overrides":"night"}`, "another order"},
		{"r1/day", `{"text":"cancel halt","overrides":"night"}`, "supervisors"},
		{"r1", `{"text":"cancel halt","overrides":"night"}`, "supervisors"},
		{"r1/lead", `{"text":"halt","overrides":"night"}`, "only a cancellation"},
		{"r1/lead", "cancel halt", "only its issuer or a supervisor"},
		{"r1", `{"text":"cancel halt","issuer":7}`, "must be a phrase"},
		{"r1", "cancel halt", "only its issuer or a supervisor"},
		{"r1", `{"text":"cancel halt","issuer":"night"}`, "publish it on bridle/orders/r1/night"},
		{"r1/day", `{"text":"cancel halt","issuer":"night"}`, "publish it on bridle/orders/r1/night"},
		{"r1/night/day", "cancel halt", "issuer is not valid"},
	} {
		requireContains(t, env.SendOrder(test.levels, test.order), refusedStatus, test.expectedCause, `"issuers":["night"]`)
	}
	env.publishAndWait(`{"seq":1,"clear":true}`, `"seq":1`)
	env.requireOnlyStops(0)
	requireContains(t, env.SendOrder("r1/lead", `{"text":"cancel halt","overrides":"night"}`), `"overrides":"night","status":"accepted","standing":[]`)
	env.WaitForMessage(0, commandTopic, driveAction)
}

func TestADemandReplacesTheWholeEarlierOrder(t *testing.T) {
	env := newFixture(t)
	env.policy = `agent dispatch enum Station { a, b } action stop action go(to: Station) uses motion fallback stop
		goal GO { go(to: a), other: go(to: b) }
		order "go to {s: Station}" demands GO forbids go when go.to != s`
	env.serveFleet("")
	env.SendOrder("r1", "go to a")
	env.publishAndWait("{}", `"args":{"to":"a"}`)
	requireContains(t, env.SendOrder("r1", "go to b"), `"standing":["go to b"]`)
	env.publishAndWait("{}", `"args":{"to":"b"}`)
}
