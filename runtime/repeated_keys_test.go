package runtime_test

import "testing"

func TestAKeyWithTwoValuesInOneMessageIsUnknown(t *testing.T) {
	agent := loadRover("fact estop: bool held\nfact people: list 4 { near: bool }", "vital goal HOLD when estop or any(p in people when p.near) { stop }", alwaysDrive).NewAgent()
	for _, line := range []string{
		`{"estop":true,"estop":false,"people":[]}`,
		`{"estop":null,"people":[],"estop":false,"estop":false}`,
		`{"estop":false,"people":[{"near":true}],"people":[]}`,
		`{"estop":false,"people":[{"near":true,"near":false}]}`,
	} {
		checkRefusal(t, checkAction(t, agent, line, "stop"), "twice")
		checkAction(t, agent, `{"estop":false,"estop":false,"people":[{"near":false,"near":false}]}`, "drive")
	}
}
