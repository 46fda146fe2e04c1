package runtime_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// loadRover loads a policy with the actions stop, drive and beep, the fallback stop, and the given declarations.
func loadRover(declarations ...string) *runtime.Policy {
	return runtime.Must(runtime.Load("rover.bridle", `agent rover
action stop
action drive(speed: decimal 0.0..2.0) uses motion
action beep uses sound
fallback stop
`+strings.Join(declarations, "\n")))
}

// tickWithJSON gives the agent one line of JSON input, and ticks.
func tickWithJSON(t *testing.T, agent *runtime.Agent, line string) runtime.Decision {
	t.Helper()
	if err := wire.NewFeeder(agent, func(string) {}).Feed([]byte(line)); err != nil {
		t.Fatal(err)
	}
	return runtime.Must(agent.Tick())
}

// checkAction ticks with the JSON input line, and fails unless the main action is expected.
func checkAction(t *testing.T, agent *runtime.Agent, line, expected string) runtime.Decision {
	t.Helper()
	decision := tickWithJSON(t, agent, line)
	if actual := decision.Command().Action; actual != expected {
		t.Fatalf("tick %d, on %s: the action is %s, expected %s", decision.Tick(), line, actual, expected)
	}
	return decision
}

func checkRefusal(t *testing.T, decision runtime.Decision, expected string) {
	t.Helper()
	if actual := fmt.Sprint(decision.Refusals()); !strings.Contains(actual, expected) {
		t.Errorf("tick %d: the refusals are %s, expected %q among them", decision.Tick(), actual, expected)
	}
}
