package mqtt_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

func TestTheExampleACLBindsEachIssuerToItsLogin(t *testing.T) {
	t.Parallel()
	const password = "test"
	directory, logins := t.TempDir(), []string{"bridle", "console", "fire-alarm", "day-shift", "dock-crew", "supervisor", "r1"}
	var passwords []byte
	for _, login := range logins {
		passwords = append(passwords, login+":"+password+"\n"...)
	}
	passwordPath := filepath.Join(directory, "passwords")
	requireNoError(t, os.WriteFile(passwordPath, passwords, 0o600))
	requireNoError(t, os.WriteFile(filepath.Join(directory, "password"), []byte(password), 0o600))
	requireNoError(t, mqtttest.StartProcess(t, need.Program(t, "mosquitto_passwd"), "-U", passwordPath).Wait())
	broker := mqtttest.NewBroker(t, "allow_anonymous false", "password_file "+passwordPath, "acl_file "+runtime.Must(filepath.Abs("../../examples/mqtt/fleet.acl")))
	clients := map[string]*mqtttest.Client{}
	for _, login := range logins[1:] {
		clients[login] = broker.NewClientAs(login, password)
	}
	env := &fixture{Client: clients["r1"], t: t, broker: broker, directory: directory, policy: roverPolicy + "fact fire: bool held"}
	env.serveFleet("supervisors = ['supervisor']\ngroups.dock = ['r1']\nbroker = { username = 'bridle', password_file = 'password' }\n" + alarmSettings)
	env.requireCommands("r1", driveAction)
	clients["fire-alarm"].Publish("site/fire", `{"on":false}`)
	requireContains(t, clients["day-shift"].SendOrder("all/day-shift", "halt"), acceptedStatus)
	clients["day-shift"].WaitForMessage(0, stateTopic, `"issuer":"day-shift"`)

	const override = `{"text":"cancel all","overrides":"day-shift"}`
	for login, topics := range map[string][]string{
		"dock-crew":  {"bridle/orders/all/dock-crew", "bridle/orders/dock/day-shift", "bridle/orders/dock/supervisor", "bridle/orders/dock", "robots/r1/command"},
		"day-shift":  {"bridle/answers/r1", "bridle/robots/r1", "bridle/fleet/1of1", "bridle/status/1of1", "robots/r1/facts", "site/fire"},
		"r1":         {"bridle/orders/r1", "bridle/orders/r1/r1", "bridle/orders/r1/day-shift", "robots/r2/facts", "robots/r1/command"},
		"fire-alarm": {"bridle/orders/all/fire-alarm"},
		"console":    {"bridle/orders/r1", "bridle/fleet/1of1", "robots/r1/command"},
	} {
		for _, topic := range topics {
			if clients[login].TryPublish(topic, override, false) == nil {
				t.Errorf("%s can publish on %s", login, topic)
			}
		}
	}
	for _, order := range []string{override, `{"text":"cancel halt","issuer":"day-shift"}`} {
		requireContains(t, clients["dock-crew"].SendOrder("dock/dock-crew", order), refusedStatus)
	}
	env.requireCommands("r1", stopAction)
	clients["console"].Publish("bridle/queries/c", `{"id":"1","robot":"r1"}`)
	clients["console"].WaitForMessage(0, "bridle/replies/c", `"facts"`)
	requireContains(t, clients["console"].SendOrder("r1/night-shift", "keep under 1"), acceptedStatus)
	requireContains(t, clients["supervisor"].SendOrder("all/supervisor", override), acceptedStatus)
	env.requireCommands("r1", `"speed":1.0`)
}
