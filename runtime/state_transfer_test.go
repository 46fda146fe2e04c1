package runtime_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const (
	alwaysDrive        = "goal GO { drive(speed: 2.0) }"
	estopFacts         = "fact estop: bool\nfact reset: bool"
	estopLatch         = "vital goal HOLD when since(estop) < since(reset) { stop }"
	estopReleasedInput = `{"estop":false,"reset":false}`
)

func TestAPendingOrderIsNeverLoosened(t *testing.T) {
	const obstacle = "fact obstacle: int 0..50"
	for _, order := range []string{`order "stop moving" forbids motion`, `order "halt" forbids motion when obstacle < 1`} {
		agent, edited := loadRover(obstacle, alwaysDrive, `order "halt" forbids motion`).NewAgent(), loadRover(obstacle, alwaysDrive, order)
		agent.Order("halt")
		if _, err := edited.Restore(agent.Snapshot()); err == nil {
			t.Errorf("Restore accepted %s", order)
		}
		if agent.Swap(edited) == nil {
			t.Errorf("Swap accepted %s", order)
		}
		checkAction(t, agent, `{"obstacle":5}`, "stop")
	}
}

func TestASwapThatRenamesACappedParameterIsRefused(t *testing.T) {
	const source = "agent rover\naction stop\naction drive(speed: int 0..9, turn: int 0..9) uses motion\ngoal GO { drive(speed: 9, turn: 9) }\nfallback stop\n"
	agent := runtime.Must(runtime.Load("old", source+`order "keep under {n}" caps drive.speed, drive.turn at n`)).NewAgent()
	agent.Order("keep under 1")
	if agent.Swap(runtime.Must(runtime.Load("new", strings.ReplaceAll(source, "speed", "velocity")+`order "keep under {n}" caps drive.turn at n`))) == nil {
		t.Error("the swap left velocity without a cap")
	}
}

func TestAHeldReadingDoesNotBecomeFresh(t *testing.T) {
	const goal = "goal GO when obstacle > 1 { drive(speed: 2.0) }"
	agent := loadRover("fact obstacle: int 0..50 held", goal).NewAgent()
	checkAction(t, agent, `{"obstacle":9}`, "drive")
	for range 10 {
		checkAction(t, agent, `{}`, "drive")
	}
	if err := agent.Swap(loadRover("fact obstacle: int 0..50 fresh 3", goal)); err != nil {
		t.Fatal(err)
	}
	checkAction(t, agent, `{}`, "stop")
}

func TestHistoryIsPreservedForEquivalentExpressions(t *testing.T) {
	const obstacle = "fact obstacle: decimal 0.00..50.00"
	for _, guard := range []string{"since(obstacle < 1.0) > 3", "since(near) > 3", "since(1 > obstacle) > 3"} {
		agent := loadRover(obstacle, "goal GO when since(obstacle < 1) > 3 { drive(speed: 2.0) }").NewAgent()
		checkAction(t, agent, `{"obstacle":0.1}`, "stop")
		changes, err := agent.SwapDiscarding(loadRover(obstacle, "let near = obstacle < 1", "goal GO when "+guard+" { drive(speed: 2.0) }"))
		if err != nil || changes.Dropped != nil || changes.Restarted != nil {
			t.Errorf("%s: the swap gives %+v and %v, expected no change", guard, changes, err)
		}
		for _, expected := range []string{"stop", "stop", "stop", "drive"} {
			checkAction(t, agent, `{"obstacle":5}`, expected)
		}
	}
}

func TestNewHistoryStartsAsAfterAGap(t *testing.T) {
	agent := loadRover("fact near: bool", alwaysDrive).NewAgent()
	checkAction(t, agent, `{"near":true}`, "drive")
	changes, err := agent.SwapDiscarding(loadRover("fact near: bool", "goal GO when since(near) > 2 { drive(speed: 2.0) }"))
	if err != nil || !slices.Equal(changes.Restarted, []string{"since(near)"}) {
		t.Fatalf("the swap gives %+v and %v, expected since(near) to restart", changes, err)
	}
	for _, expected := range []string{"stop", "stop", "drive"} {
		checkAction(t, agent, `{"near":false}`, expected)
	}
}

func TestASwapDropsALatchOnlyIfTheHostNamesIt(t *testing.T) {
	agent, unlatched := loadRover(estopFacts, estopLatch, alwaysDrive).NewAgent(), loadRover(estopFacts, alwaysDrive)
	checkAction(t, agent, `{"estop":true,"reset":false}`, "stop")
	if _, err := unlatched.Restore(agent.Snapshot()); err == nil {
		t.Error("Restore dropped the latch")
	}
	if _, err := agent.SwapDiscarding(unlatched, "since(reset)"); err == nil || !strings.Contains(err.Error(), "since(estop) would be dropped") {
		t.Fatalf("the error is %v, expected it to name since(estop)", err)
	}
	checkAction(t, agent, estopReleasedInput, "stop")
	changes, err := agent.SwapDiscarding(unlatched, "since(reset)", "since( estop )")
	if err != nil || len(changes.Dropped) != 2 {
		t.Fatalf("the swap gives %+v and %v, expected two histories to be dropped", changes, err)
	}
	checkAction(t, agent, estopReleasedInput, "drive")
}

func TestARestartKeepsALatchAndClearsHeldFacts(t *testing.T) {
	policy := loadRover(estopFacts, "fact clear: bool held", estopLatch, "goal GO when clear { drive(speed: 2.0) }")
	agent := policy.NewAgent()
	before := checkAction(t, agent, `{"estop":false,"reset":false,"clear":true}`, "drive").StateSignature()
	if checkAction(t, agent, `{"estop":true,"reset":false}`, "stop").StateSignature() == before {
		t.Error("the latch did not change the state's signature")
	}
	agent = runtime.Must(policy.Restore(agent.Snapshot()))
	agent.Restart(100)
	if command := checkAction(t, agent, estopReleasedInput, "stop").Command(); command.Goal != "HOLD" || command.Activation != 101 {
		t.Errorf("after the restart, the goal is %q and the activation %d, expected HOLD and 101", command.Goal, command.Activation)
	}
	checkRefusal(t, checkAction(t, agent, `{"estop":false,"reset":true}`, "stop"), "clear")
	checkAction(t, agent, `{"estop":false,"reset":false,"clear":true}`, "drive")
}

func TestAPendingAbstentionIsInSnapshotsAndRecordings(t *testing.T) {
	policy := loadRover(alwaysDrive)
	for name, change := range map[string]func(*runtime.Agent){
		"nothing":  func(*runtime.Agent) {},
		"swap":     func(agent *runtime.Agent) { runtime.Must(agent.SwapDiscarding(loadRover(alwaysDrive))) },
		"remember": func(agent *runtime.Agent) { agent.Remember(memory.Saved{}, "run") },
	} {
		t.Run(name, func(t *testing.T) {
			agent := policy.NewAgent()
			agent.Abstain("no sensors")
			change(agent)
			checkRefusal(t, checkAction(t, runtime.Must(policy.Restore(agent.Snapshot())), `{}`, "stop"), "no sensors")
			var data bytes.Buffer
			writer := replays.NewWriter(&data)
			if err := writer.Record("rover", agent); err != nil {
				t.Fatal(err)
			}
			checkAction(t, agent, `{}`, "stop")
			if err := writer.Close(); err != nil {
				t.Fatal(err)
			}
			runtime.Must(runtime.Must(replays.NewRecording(bytes.NewReader(data.Bytes()), int64(data.Len()))).Verify())
		})
	}
}
