package mqtt_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mqtttest"
)

const (
	batteryTopic = "robots/r1/battery"
	// Only a battery reading triggers a tick, so each test controls the ticks.
	twoTopicSettings = `tick = '10m'
[[readings]]
topic = 'robots/{robot}/facts'
facts = { clear = 'ranges[0]', ready = 'arm.ready' }
[[readings]]
topic = 'robots/{robot}/battery'
ticks = true
facts = { battery = 'level' }
`
	validReading = `{"seq":5,"ranges":[true],"arm":{"ready":true}}`
)

var twoTopicPolicy = strings.Replace(roverPolicy, "when clear", "when clear and ready and battery > 0", 1) +
	"fact ready: bool fresh 100\nfact battery: int 0..100 held\n"

// triggerTick publishes reading on batteryTopic, and returns the command of the tick that it triggers.
func (env *fixture) triggerTick(reading string) string {
	env.t.Helper()
	startIndex := env.CountMessages()
	env.Publish(batteryTopic, reading)
	return env.WaitForMessage(startIndex, commandTopic, "").Payload
}

func TestARejectedMessageMakesOnlyItsTopicsFactsUnknown(t *testing.T) {
	t.Parallel()
	for name, payload := range map[string]string{
		"malformed": `{"ranges":[fal`, "empty": "", "oversized": strings.Repeat(" ", mqtt.MaxPayloadSize+1),
		"lower sequence": `{"seq":0,"ranges":[false]}`, "equal sequence": `{"seq":5,"ranges":[false]}`, "retained": `{"seq":6,"ranges":[true]}`,
		"null parents": `{"ranges":null,"arm":null}`, "wrong parents": `{"ranges":[],"arm":"fault"}`, "not an object": "7",
	} {
		t.Run(name, func(t *testing.T) {
			env := newFixture(t)
			env.policy = twoTopicPolicy
			env.serveFleet(twoTopicSettings)
			env.Publish(factsTopic, validReading)
			requireContains(t, env.triggerTick(`{"level":80}`), driveAction)
			if name == "retained" {
				env.PublishRetained(factsTopic, payload)
			} else {
				env.Publish(factsTopic, payload)
			}
			requireContains(t, env.triggerTick("{}"), stopAction)
			requireContains(t, env.triggerTick("{}"), stopAction, `"subject":"clear"`, `"subject":"ready"`)
			env.Publish(factsTopic, strings.Replace(validReading, "5", "7", 1))
			requireContains(t, env.triggerTick("{}"), driveAction)
		})
	}
}

func TestADuplicateOrAPartialMessageKeepsTheFacts(t *testing.T) {
	env := newFixture(t)
	env.policy = twoTopicPolicy
	env.serveFleet(twoTopicSettings)
	for _, payload := range []string{validReading, validReading, `{"arm":{}}`} {
		env.Publish(factsTopic, payload)
		requireContains(t, env.triggerTick(`{"level":80}`), driveAction)
	}
}

func TestOneTopicsSequenceCanRestartWhileAnotherTopicReports(t *testing.T) {
	env := newFixture(t)
	env.policy = twoTopicPolicy
	env.serveFleet(strings.Replace(twoTopicSettings, "tick = '10m'", "silence = '1s'", 1))
	env.Publish(factsTopic, `{"seq":1e9}`)
	sequence := 0
	mqtttest.WaitUntil(t, "the restarted sequence is accepted", func() bool {
		sequence++
		env.Publish(factsTopic, strings.Replace(validReading, "5", fmt.Sprint(sequence), 1))
		return strings.Contains(env.triggerTick(`{"level":80}`), driveAction)
	})
}

func TestARetainedReadingIsAcceptedIfItsTimeIsCurrent(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\ntime = 'at'")
	env.PublishRetained(factsTopic, fmt.Sprintf(`{"at":%d,"clear":true}`, time.Now().Unix()))
	env.WaitForMessage(0, commandTopic, driveAction)
}

// blockingDialect is a dialect whose adapters wait for unblocked to close before they apply a message.
type blockingDialect struct {
	mqtt.Dialect
	unblocked chan struct{}
}

type blockingAdapter struct {
	mqtt.Adapter
	unblocked chan struct{}
}

func (d blockingDialect) NewAdapter(robot mqtt.RobotContext) mqtt.Adapter {
	return blockingAdapter{d.Dialect.NewAdapter(robot), d.unblocked}
}

func (a blockingAdapter) ApplyMessage(sourceIndex int, payload []byte, now time.Time) error {
	select {
	case <-a.unblocked:
	case <-time.After(mqtttest.Timeout):
	}
	return a.Adapter.ApplyMessage(sourceIndex, payload, now)
}

func TestReadingsQueuedBeforeAnOverflowDoNotRestoreFacts(t *testing.T) {
	env, unblocked := newFixture(t), make(chan struct{})
	env.wrapDialect = func(dialect mqtt.Dialect) mqtt.Dialect { return blockingDialect{dialect, unblocked} }
	running := env.serveFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\nticks = true")
	for range 70 {
		env.Publish(factsTopic, `{"clear":true}`)
	}
	mqtttest.WaitUntil(t, "the inbox overflows", func() bool {
		metrics := scrapeMetrics(t, &running.log)
		return strings.Contains(metrics, `result="overflow"} 5`) || strings.Contains(metrics, `result="overflow"} 6`)
	})
	close(unblocked)
	env.requireOnlyStops(0)
}
