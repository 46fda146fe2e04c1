package replays

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// eventSenders holds functions that each change the next answer of newRunningAgent's agent.
var eventSenders = map[string]func(*runtime.Agent){
	"order":    func(a *runtime.Agent) { a.OrderFrom("day", "keep under 0.5") },
	"override": func(a *runtime.Agent) { a.Override("supervisor", "night", "cancel all") },
	"outcome": func(a *runtime.Agent) {
		a.OutcomeOf(1, "done")
		a.Outcome("failed")
	},
	"abstain": func(a *runtime.Agent) { a.Abstain("no sensors") },
	"halt":    func(a *runtime.Agent) { _ = a.Halt() }, // only an actuator can make it fail
	"restart": func(a *runtime.Agent) { a.Restart(1000) },
	"swap": func(a *runtime.Agent) {
		runtime.Must(a.SwapDiscarding(runtime.Must(runtime.Load("edited.bridle", baseSource)), "since(estop)"))
	},
}

const baseSource = `agent a fact estop: bool held action stop action drive(speed: decimal 0.0..2.0) uses motion
fallback stop order "keep under {n}" caps drive.speed at n goal GO { drive(speed: 2.0) }
`

// newRunningAgent returns an agent with a running command, a standing order, and history that a swap must name to discard.
func newRunningAgent() *runtime.Agent {
	policy := runtime.Must(runtime.Load("a.bridle", "vital goal HOLD when since(estop) < 3 { stop }\n"+baseSource))
	agent := policy.NewAgent()
	runtime.Must(policy.Bool("estop")).Set(agent, false)
	agent.OrderFrom("night", "keep under 1")
	runtime.Must(agent.Tick())
	return agent
}

func formatNextAnswer(agent *runtime.Agent) string {
	return string(wire.AppendAnswer(nil, runtime.Must(agent.Tick()), true))
}

func TestEventsAreRecordedWhereverTheyArrive(t *testing.T) {
	for name, sendEvent := range eventSenders {
		changed := newRunningAgent()
		sendEvent(changed)
		if formatNextAnswer(changed) == formatNextAnswer(newRunningAgent()) {
			t.Errorf("%s does not change the next answer", name)
		}
		for _, steps := range []string{"event record tick", "record event tick", "record tick event", "event record", "record event"} {
			t.Run(name+"/"+steps, func(t *testing.T) {
				var file, expectedAnswers, actualAnswers bytes.Buffer
				agent, w := newRunningAgent(), NewWriter(&file)
				var err error
				for step := range bytes.FieldsSeq([]byte(steps)) {
					switch string(step) {
					case "event":
						sendEvent(agent)
					case "record":
						err = errors.Join(err, w.Record("a", agent))
					case "tick":
						expectedAnswers.WriteString(formatNextAnswer(agent))
					}
				}
				if err := errors.Join(err, w.Close()); err != nil {
					t.Fatal(err)
				}
				r := runtime.Must(openBytes(file.Bytes()))
				_, err = r.Verify()
				if err := errors.Join(err, r.ExportJSONL(0, &actualAnswers)); err != nil || actualAnswers.String() != expectedAnswers.String() {
					t.Errorf("got %s, %v; expected %s", &actualAnswers, err, &expectedAnswers)
				}
				player := runtime.Must(r.Seek(0, agent.Ticks()))
				if _, err := player.Next(); !errors.Is(err, io.EOF) {
					t.Fatalf("after the last tick: got %v, expected io.EOF", err)
				}
				if !bytes.Equal(player.Agent().Snapshot(), agent.Snapshot()) {
					t.Errorf("the final snapshot is %q, expected %q", player.Agent().Snapshot(), agent.Snapshot())
				}
				if actual, expected := formatNextAnswer(player.Agent()), formatNextAnswer(agent); actual != expected {
					t.Errorf("the next answer is %s, expected %s", actual, expected)
				}
			})
		}
	}
}

func TestWhatIfWithNoModificationChangesNoTick(t *testing.T) {
	for _, path := range []string{"testdata/v1.replay", "testdata/v2.replay"} {
		r := openTestFile(path)
		for _, from := range []int64{0, 31, 910, 1001, 1201, 5000} {
			summary, err := r.WhatIf(0, WhatIfOptions{From: from}, func(Change) error { return nil })
			if err != nil || summary.Ticks != 13000-from || summary.Changed != 0 || summary.Notes != nil {
				t.Errorf("%s from tick %d: got %+v, %v", path, from, summary, err)
			}
		}
	}
}
