package runtime_test

import (
	"slices"
	"testing"
)

// A host that saves only on a new signature must not bring an expired permission back after a restart.
func TestTheStateSignatureChangesWhenACountPassesAConstant(t *testing.T) {
	for guard, expected := range map[string][]int64{"since(permit) < 4": {1, 4}, "since(permit) <= 4": {1, 5}, "age == 4": {1, 4, 5}} {
		agent := loadRover("fact permit: bool\nfact ready: bool\nlet age = since(permit)", "goal GO when ready and "+guard+" { drive(speed: 2.0) }").NewAgent()
		previous, changes := tickWithJSON(t, agent, `{"permit":true,"ready":false}`).StateSignature(), []int64{}
		for range 9 {
			decision := tickWithJSON(t, agent, `{"permit":false,"ready":false}`)
			if decision.StateSignature() != previous {
				previous, changes = decision.StateSignature(), append(changes, decision.Tick())
			}
		}
		if !slices.Equal(changes, expected) {
			t.Errorf("under %s, the signature changes on the ticks %v, expected %v", guard, changes, expected)
		}
	}
}
