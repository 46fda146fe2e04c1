package mqtt_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

func TestASilentRobotGetsTheFallbackAndLosesItsHeldFacts(t *testing.T) {
	env := newFixture(t)
	env.serveFleet(`silence = "1s"`)
	env.publishAndWait(`{"clear":true}`, driveAction)
	requireContains(t, env.WaitForMessage(0, commandTopic, "silent for more than 1s").Payload, stopAction)
	requireContains(t, env.publishAndWait(`{"seq":1}`, `"seq":1`), stopAction, `"subject":"clear"`)
}

func TestARetainedReadingIsRejected(t *testing.T) {
	env := newFixture(t)
	env.PublishRetained(factsTopic, `{"clear":true}`)
	env.serveFleet("").waitForLog(t, "rejected as retained")
	env.requireOnlyStops(0)
}

func TestARepeatedReadingIsRejected(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.publishAndWait(`{"seq":7,"clear":true}`, driveAction)
	env.publishAndWait(`{"seq":8,"clear":false}`, `"seq":8`)
	startIndex := env.CountMessages()
	env.Publish(factsTopic, `{"seq":7,"clear":true}`)
	env.Publish(factsTopic, `{"seq":8,"clear":true}`)
	running.waitForLog(t, "rejected as repeated")
	env.requireOnlyStops(startIndex)
}

func TestARobotThatRestartsItsSequenceIsAcceptedOnceItIncreases(t *testing.T) {
	env := newFixture(t)
	env.serveFleet(`silence = "1s"`)
	env.publishAndWait(`{"seq":900,"clear":true}`, driveAction)
	env.WaitForMessage(0, commandTopic, "silent")
	startIndex := env.CountMessages()
	env.Publish(factsTopic, `{"seq":0,"clear":true}`)
	env.requireOnlyStops(startIndex)
	requireContains(t, env.publishAndWait(`{"seq":1,"clear":true}`, driveAction), `"seq":1`)
}

func TestAReadingWithAnOldTimestampIsRejected(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\ntime = 'at'")
	env.Publish(factsTopic, fmt.Sprintf(`{"at":%d,"clear":true}`, time.Now().Add(-2*time.Hour).Unix()))
	running.waitForLog(t, "rejected as old")
	env.requireOnlyStops(0)
	env.publishAndWait(fmt.Sprintf(`{"at":%q,"clear":true}`, time.Now().Format(time.RFC3339)), driveAction)
}

func TestAnUnreadableReadingMakesHeldFactsUnknownAndGivesTheCause(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("tick = '200ms'")
	env.publishAndWait("\ufeff{\"clear\":true}\x00", driveAction)
	for reading, expectedCause := range map[string]string{
		`{"clear":tr`: "invalid character", `[1]`: "not a JSON object", " ": "unexpected end",
		strings.Repeat(" ", mqtt.MaxPayloadSize+1): "larger than 1 MiB",
	} {
		requireContains(t, env.publishAndWait(reading, expectedCause), stopAction, factsTopic)
	}
	requireContains(t, env.publishAndWait(`{"seq":1}`, `"seq":1`), stopAction, `"subject":"clear"`)
	env.publishAndWait(`{"clear":true}`, driveAction)
}

func TestAMappedKeyThatIsGivenTwiceMakesItsFactUnknown(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\nfacts.clear = 'lidar.clear'")
	env.publishAndWait(`{"seq":1,"lidar":{"clear":true,"clear":true}}`, driveAction)
	requireContains(t, env.publishAndWait(`{"seq":2,"lidar":{"clear":false},"lidar":{"clear":true}}`, `"seq":2`), stopAction, "twice")
}

func TestLiteralTopicsBelongToTheOnlyRobot(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("robots = ['r1']\n[[readings]]\ntopic = '/lidar'\nfacts.clear = 'is_clear'")
	env.Publish("/lidar", `{"is_clear":true}`)
	env.WaitForMessage(0, commandTopic, driveAction)
}

func TestAPayloadCanBePlainText(t *testing.T) {
	env := newFixture(t)
	env.policy = "agent cart\nenum Door { open, closed }\nfact door: Door held\naction stop\naction enter uses motion\ngoal ENTER when door == open { enter }\nfallback stop\n"
	env.serveFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\nfacts = { door = '.' }")
	env.publishAndWait("open", `"action":"enter"`)
	requireContains(t, env.publishAndWait(`{"open`, "cannot be read"), stopAction)
	env.publishAndWait("OPEN\r\n", `"action":"enter"`)
	env.publishAndWait("closed", `"admissible":[],`)
}

func TestARobotCannotGiveItselfOrders(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("")
	env.SendOrder("r1", "halt")
	requireContains(t, env.publishAndWait(`{"seq":1,"clear":true,"orders":["cancel all"]}`, `"seq":1`), stopAction)
}

func TestTheExampleMapsFieldsToFactsAndActionsToTopics(t *testing.T) {
	env := newFixture(t)
	env.policy = string(runtime.Must(os.ReadFile("../../examples/courier/courier.bridle")))
	example := string(runtime.Must(os.ReadFile("../../examples/mqtt/fleet.toml")))
	env.serveFleet(strings.Replace(example, "mqtt://127.0.0.1:1883", env.broker.URL(), 1))
	env.Publish("robots/r1/battery", "80")
	env.WaitForMessage(0, "robots/r1/drive", `{"speed": 0}`)
	env.Publish("robots/r1/state", `{"seq":1,"gripper":{"closed":true},"zone":"floor","lidar":{"nearest_person":4.2},"parcels":[],"event":"bump"}`)
	env.WaitForMessage(0, "robots/r1/drive", `{"speed": 2.0, "to": "dock", "until": `)
	requireContains(t, env.WaitForMessage(0, commandTopic, `"goal":"DELIVER"`).Payload, `"outcomes":["bump"]`)
}

func scrapeMetrics(t testing.TB, log *mqtttest.LogBuffer) string {
	t.Helper()
	response, err := (&http.Client{Timeout: mqtttest.Timeout}).Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(log.String()))
	requireNoError(t, err)
	text, err := io.ReadAll(response.Body)
	requireNoError(t, err)
	requireNoError(t, response.Body.Close())
	return string(text)
}

func TestMetricsAreOnLoopback(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.publishAndWait(`{"clear":true}`, driveAction)
	env.SendOrder("r1", "dance")
	requireContains(t, scrapeMetrics(t, &running.log), "bridle_broker_connected 1\n", "bridle_robots_reporting 1\n",
		`bridle_readings_total{result="taken"} 1`, `bridle_orders_total{status="refused"} 1`)
}

func TestTheLogGivesTheCauseOfAFallback(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("[[readings]]\ntopic = 'robots/{robot}/facts'\nsequence = 'n'\nfacts.clear = 'lidar.clear'")
	running.waitForLog(t, "readings=robots/{robot}/facts")
	env.Publish(factsTopic, `{}`)
	running.waitForLog(t, "it has no field n, for its sequence")
	env.Publish(factsTopic, `{"n":1,"lidar":{"free":true}}`)
	running.waitForLog(t, "lidar.clear for clear")
	running.waitForLog(t, `has unknown facts" robot=r1 cause="a value that it needs is unknown: clear could have been in a message that could not be read"`)
	env.SendOrder("r1", "hlat")
	running.waitForLog(t, "is not an order of this policy")
}
