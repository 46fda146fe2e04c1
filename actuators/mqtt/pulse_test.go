package mqtt_test

import (
	"fmt"
	"strings"
	"testing"
)

const cartPolicy = `agent cart
fact bumper: bool held
action stop
action reverse uses motion
action drive uses motion
vital goal RETREAT when since(bumper) < 3 { reverse }
goal CRUISE { drive }
fallback stop
`

// manualTickSettings makes only a message on clockTopic cause a tick.
const manualTickSettings = `tick = '10m'
[[readings]]
topic = 'robots/{robot}/facts'
[[readings]]
topic = 'robots/{robot}/clock'
ticks = true
facts = { outcome = 'outcome' }
`

const clockTopic = "robots/r1/clock"

// runTick publishes readings for r1, causes one tick, and returns its command. It needs manualTickSettings.
func (env *fixture) runTick(readings ...string) string {
	env.t.Helper()
	for _, reading := range readings {
		env.Publish(factsTopic, reading)
	}
	return env.publishAndWaitOn(clockTopic, "{}")
}

func TestNoPulseBetweenTwoTicksIsLost(t *testing.T) {
	t.Parallel()
	for qualifier, expected := range map[string][]string{
		"held":     {stopAction, `declare it as \"bool event\"`},
		"fresh 20": {stopAction, `declare it as \"bool event\"`},
		"event":    {`"action":"reverse"`, `"refusals":[]`},
	} {
		t.Run(qualifier, func(t *testing.T) {
			env := newFixture(t)
			env.policy = strings.Replace(cartPolicy, "held", qualifier, 1)
			env.serveFleet(manualTickSettings)
			requireContains(t, env.runTick(`{"bumper":false}`, `{"bumper":false}`), driveAction)
			for range 10 {
				requireContains(t, env.runTick(`{"bumper":true}`, `{"bumper":false}`), expected...)
				env.runTick()
				env.runTick()
				requireContains(t, env.runTick(), driveAction)
			}
			requireContains(t, env.runTick(`{"bumper":false}`, `{"bumper":true}`, `{"bumper":true}`), `"action":"reverse"`)
		})
	}
}

func TestARejectedMessageErasesNoEvent(t *testing.T) {
	env := newFixture(t)
	env.policy = strings.Replace(cartPolicy, "held", "event", 1)
	env.serveFleet(manualTickSettings)
	requireContains(t, env.runTick(`{"seq":5,"bumper":true}`, `{"seq":4}`), `"action":"reverse"`)
	for range 3 {
		env.runTick()
	}
	requireContains(t, env.runTick(`{"bumper":true}`, `{"bumper":`), stopAction, "cannot be read")
	requireContains(t, env.runTick(), `"action":"reverse"`)
}

func TestAMalformedMessageMakesItsFactsUnreadableUntilTheyAreGiven(t *testing.T) {
	t.Parallel()
	for _, qualifier := range []string{"held", "fresh 20"} {
		t.Run(qualifier, func(t *testing.T) {
			env := newFixture(t)
			env.policy = strings.Replace(roverPolicy, "held", qualifier, 1)
			env.serveFleet(manualTickSettings)
			requireContains(t, env.runTick(`{"clear":true}`), driveAction)
			requireContains(t, env.runTick(`{"clear":false,"load":1.2.3}`), stopAction, "cannot be read")
			if command := env.runTick(); qualifier == "held" {
				requireContains(t, command, "a message that could not be read")
			}
			requireContains(t, env.runTick("{}"), stopAction)
			requireContains(t, env.runTick(`{"clear":true}`), driveAction)
		})
	}
}

func TestAnOutcomeEndsOnlyTheActivationThatItCites(t *testing.T) {
	env := newFixture(t)
	env.serveFleet(manualTickSettings + "[actions.stop]\ntopic = 'robots/{robot}/motor'\n[actions.drive]\ntopic = 'robots/{robot}/motor'\npayload = 'drive {activation}'")
	formatDone := func(activation int) string {
		return fmt.Sprintf(`{"outcome":{"name":"done","activation":%d}}`, activation)
	}
	requireContains(t, env.runTick(`{"clear":false}`), `"activation":1,"started":[1]`)
	requireContains(t, env.runTick(`{"clear":true}`), `"activation":2,"started":[2],"halted":[1]`)
	env.WaitForMessage(0, "robots/r1/motor", "drive 2")
	requireContains(t, env.runTick(formatDone(1)), "activation 1 is not running", `"activation":2,"started":[]`)
	requireContains(t, env.publishAndWaitOn(clockTopic, formatDone(2)), `"refusals":[],"activation":3,"started":[3],"halted":[]`)
}

// publishAndWaitOn publishes reading on topic, and returns the next command for r1.
func (env *fixture) publishAndWaitOn(topic, reading string) string {
	env.t.Helper()
	startIndex := env.CountMessages()
	env.Publish(topic, reading)
	return env.WaitForMessage(startIndex, commandTopic, "").Payload
}
