package mqtt_test

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/internal/need"
)

// buildVersion311Command returns the command line of a client program that connects to the broker with MQTT 3.1.1.
func (env *fixture) buildVersion311Command(program string, args ...string) []string {
	host, port, _ := net.SplitHostPort(env.broker.Address)
	return append([]string{need.Program(env.t, program), "-V", "mqttv311", "-h", host, "-p", port}, args...)
}

func (env *fixture) runVersion311Client(program string, args ...string) {
	env.t.Helper()
	requireNoError(env.t, mqtttest.StartProcess(env.t, env.buildVersion311Command(program, args...)...).Wait())
}

// createRelease1Session leaves the order session and the retained status of share, as release 1 did.
func (env *fixture) createRelease1Session(share, startTime string) {
	env.t.Helper()
	statusTopic := "bridle/status/" + share
	clientID := fmt.Sprintf("bridle%.8x", sha256.Sum256([]byte(statusTopic)))
	env.runVersion311Client("mosquitto_sub", "-c", "-i", clientID, "-q", "1", "-t", "bridle/orders/+", "-E")
	env.PublishRetained(statusTopic, fmt.Sprintf(`{"state":"offline","share":%q,"process":"old","started":%q}`, share, startTime))
}

func TestARobotAndAnOperatorCanUseMQTT311(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("")
	robot := mqtttest.StartProcess(t, env.buildVersion311Command("mosquitto_sub", "-t", commandTopic)...)
	env.runVersion311Client("mosquitto_pub", "-q", "1", "-t", "bridle/orders/r1", "-m", "keep under 0.5")
	env.runVersion311Client("mosquitto_pub", "-t", factsTopic, "-m", `{"clear":true}`)
	mqtttest.WaitUntil(t, "the robot receives a capped command", func() bool { return robot.Output.Contains(`"speed":0.5`) })
}

func TestOrdersAreNotRedeliveredWhenAShareCountReturns(t *testing.T) {
	t.Parallel()
	for name, deletesStatuses := range map[string]bool{"statuses kept": false, "statuses deleted": true} {
		t.Run(name, func(t *testing.T) {
			env := newFixture(t)
			requireNoError(t, env.serveFleet("").stopAndWait())
			var fleets []*runningFleet
			for index := 1; index <= 2; index++ {
				env.share = mqtt.Share{Index: index, Count: 2}
				fleets = append(fleets, env.serveFleet(""))
			}
			// A redelivery would apply "cancel all" again, and skip "halt" as a duplicate.
			env.SendOrder("r1", "cancel all")
			env.SendOrder("r1", `{"id":1,"text":"halt"}`)
			for index, running := range fleets {
				requireNoError(t, running.stopAndWait())
				if deletesStatuses {
					env.PublishRetained(fmt.Sprintf("bridle/status/%dof2", index+1), "")
				}
			}
			env.share = mqtt.Share{}
			running := env.serveFleet("")
			requireContains(t, env.SendOrder("r1", "keep under 1"), `"standing":["halt","keep under 1"]`)

			// The next restart has the same count, so it keeps the session.
			requireNoError(t, running.stopAndWait())
			env.Publish("bridle/orders/r1", "keep under 0.5")
			env.serveFleet("")
			env.WaitForMessage(0, "bridle/answers/r1", `"standing":["halt","keep under 0.5"]`)
		})
	}
}

func TestAStaleSessionOfRelease1IsDiscarded(t *testing.T) {
	env := newFixture(t)
	env.createRelease1Session("1of1", "2020-01-01T00:00:00Z")
	env.createRelease1Session("1of2", "2021-01-01T00:00:00Z")
	env.Publish("bridle/orders/r1", "keep under 1")
	env.serveFleet("")
	requireContains(t, env.SendOrder("r1", "halt"), `"standing":["halt"]`)
}

func TestACurrentSessionOfRelease1KeepsItsOrdersAndGainsTheRetainFlag(t *testing.T) {
	env := newFixture(t)
	env.createRelease1Session("1of2", "2020-01-01T00:00:00Z")
	env.createRelease1Session("1of1", "2021-01-01T00:00:00Z")
	env.Publish("bridle/orders/r1", "halt")
	env.serveFleet("")
	env.PublishRetained("bridle/orders/r1", "cancel all")
	env.WaitForMessage(0, "bridle/answers/r1", "retain flag")
	requireContains(t, env.SendOrder("r1", "keep under 1"), `"standing":["halt","keep under 1"]`)
}

func TestAnOrderIsNotRedeliveredAfterACleanStop(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", "cancel all")
	requireNoError(t, running.stopAndWait())
	if running := env.serveFleet(""); running.log.Contains("cancel all") {
		t.Fatal("the order was applied twice")
	}
}

func TestARetainedOrderFromABridgeIsRefused(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("")
	env.SendOrder("r1", "halt")
	remoteBroker := mqtttest.NewBroker(t)
	remoteBroker.NewClient().PublishRetained("bridle/orders/r1", "cancel all")
	mqtttest.NewBroker(t, "allow_anonymous true",
		"connection remote", "address "+remoteBroker.Address, "topic bridle/orders/+ in 1",
		"connection fleet", "address "+env.broker.Address, "topic bridle/orders/+ out 1")
	requireContains(t, env.WaitForMessage(0, "bridle/answers/r1", "cancel all").Payload, refusedStatus, "retain flag", `"standing":["halt"]`)
}

func TestAReusedIDWithAnotherTextIsRefusedAcrossARestart(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", `{"id":1,"text":"keep under 1"}`)
	env.SendOrder("r1", `{"id":2,"text":"dance"}`)
	requireNoError(t, running.stopAndWait())
	env.serveFleet("")
	requireContains(t, env.SendOrder("r1", `{"id":1,"text":"halt"}`), refusedStatus, "another order", `"standing":["keep under 1"]`)
	requireContains(t, env.SendOrder("r1", `{"id":2,"text":"dance"}`), refusedStatus, `"repeated":true`, `"refusal"`)
}

func TestACommandHasAMessageExpiryInterval(t *testing.T) {
	env := newFixture(t)
	env.serveFleet("")
	env.Publish(factsTopic, `{"clear":true}`)
	if expiry := env.WaitForMessage(0, commandTopic, driveAction).ExpirySeconds; expiry == nil || *expiry > 1 {
		t.Fatalf("the expiry interval is %v, expected at most 1 s", expiry)
	}
}

func TestABrokersRefusalIsReportedWithItsReason(t *testing.T) {
	t.Parallel()
	aclPath := filepath.Join(t.TempDir(), "acl")
	requireNoError(t, os.WriteFile(aclPath, []byte("topic read #\n"), 0o600))
	for setting, expected := range map[string]string{
		"acl_file " + aclPath:    "refused a message on bridle/status/1of1 with reason code 0x87 (Not authorized)",
		"retain_available false": "refused the connection with reason code 0x9A (Retain not supported)",
	} {
		t.Run(strings.Fields(setting)[0], func(t *testing.T) {
			requireContains(t, newFixture(t, "allow_anonymous true", setting).startFleet("").waitForExit(), expected)
		})
	}
	t.Run("disconnect", func(t *testing.T) {
		env := newFixture(t, "allow_anonymous true", "max_packet_size 1000")
		running := env.startFleet("robots = ['r1']\n[actions.stop]\ntopic = 'r/{robot}'\npayload = '" + strings.Repeat("x", 1000) + "'")
		running.waitForLog(t, "closed the connection with reason code 0x95 (Packet too large)")
	})
}

func TestABrokerWithoutMQTT5IsNamed(t *testing.T) {
	env := newFixture(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 256))
			_, _ = conn.Write([]byte{0x20, 2, 0, 1}) // the 3.1.1 CONNACK for an unacceptable protocol version
			_ = conn.Close()
		}
	}()
	env.startFleet(fmt.Sprintf("broker.url = %q", listener.Addr())).waitForLog(t, "must support MQTT 5")
}

func TestAShareCountChangeIsRefusedUntilTheJournalIsCopied(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("")
	env.SendOrder("r1", "halt")
	requireNoError(t, running.stopAndWait())
	env.share = mqtt.Share{Index: 1, Count: 2}
	if !env.share.Contains("r1") {
		env.share.Index = 2
	}
	const settings = "state = 'other.state'"
	requireContains(t, env.startFleet(settings).waitForExit(), `r1 was under "halt"`, "r1.orders")
	requireNoError(t, os.CopyFS(filepath.Join(env.directory, "other.state", "orders"), os.DirFS(env.getJournalPath(""))))
	env.serveFleet(settings)
	requireContains(t, env.SendOrder("r1", "keep under 1"), `"standing":["halt","keep under 1"]`)
}
