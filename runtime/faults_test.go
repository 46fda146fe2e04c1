package runtime_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/runtime"
)

// faultyActuator records its calls, and panics on those for which shouldPanic returns true.
type faultyActuator struct {
	calls       []string
	shouldPanic func(call string) bool
}

func (f *faultyActuator) recordCall(method string, c actuators.Command) actuators.Status {
	call := method + " " + c.Action
	f.calls = append(f.calls, call)
	if f.shouldPanic(call) {
		panic("the bus is down")
	}
	return actuators.Running
}

func (f *faultyActuator) Start(c actuators.Command) actuators.Status { return f.recordCall("Start", c) }
func (f *faultyActuator) Continue(c actuators.Command) actuators.Status {
	return f.recordCall("Continue", c)
}
func (f *faultyActuator) Halt(c actuators.Command) { f.recordCall("Halt", c) }

const beepPolicySource = `agent a action stop action drive uses motion action turn uses motion action beep uses sound
goal TURN when failed GO { turn } goal GO { drive } alongside WARN { beep } fallback stop`

func TestAnActuatorThatPanicsGetsTheFallback(t *testing.T) {
	agent, f := runtime.Must(runtime.Load("p", beepPolicySource)).NewAgent(), &faultyActuator{shouldPanic: func(call string) bool { return call == "Continue drive" }}
	agent.Attach(f)
	runtime.Must(agent.Tick())
	d, err := agent.Tick()
	if panicErr, ok := errors.AsType[*actuators.Panic](err); !ok || !strings.Contains(string(panicErr.Stack), "faultyActuator") ||
		err.Error() != "the actuator panicked in Continue, on drive: the bus is down" || d.Goal() != "GO" {
		t.Fatalf("the error is %v, expected a panic in Continue", err)
	}
	runtime.Must(agent.Tick())
	expected := []string{"Start drive", "Start beep", "Continue drive", "Halt drive", "Halt beep", "Start stop", "Halt stop", "Start turn", "Start beep"}
	if !slices.Equal(f.calls, expected) {
		t.Errorf("the calls are %v, expected %v", f.calls, expected)
	}
}

func TestAHaltThatPanicsIsAnError(t *testing.T) {
	policy := runtime.Must(runtime.Load("p", beepPolicySource))
	agent, f := policy.NewAgent(), &faultyActuator{shouldPanic: func(call string) bool { return call == "Halt drive" }}
	agent.Attach(f)
	runtime.Must(agent.Tick())
	if err := agent.Swap(policy); err != nil {
		t.Fatal(err)
	}
	_, tickErr := agent.Tick()
	for _, err := range []error{tickErr, agent.Halt()} {
		if fmt.Sprint(err) != "the actuator panicked in Halt, on drive: the bus is down" {
			t.Errorf("the error is %v, expected a panic in Halt", err)
		}
	}
	if last := fmt.Sprint(f.calls[len(f.calls)-3:]); last != "[Halt beep Start stop Halt stop]" {
		t.Errorf("the last call was %s", last)
	}
}

func TestEachStartHasOneEndWhereverTheActuatorPanics(t *testing.T) {
	rng, hasPanicked, arePanicsDisabled := rand.New(rand.NewPCG(1, 1)), false, false
	agent, f := runtime.Must(runtime.Load("p", beepPolicySource)).NewAgent(), &faultyActuator{}
	f.shouldPanic = func(string) bool {
		shouldPanic := !arePanicsDisabled && rng.IntN(4) == 0
		hasPanicked = hasPanicked || shouldPanic
		return shouldPanic
	}
	agent.Attach(f)
	for tick := range 2000 {
		hasPanicked = false
		if _, err := agent.Tick(); (err != nil) != hasPanicked || hasPanicked && f.calls[len(f.calls)-1] != "Start stop" {
			t.Fatalf("tick %d: got %v, after %v", tick, err, f.calls[max(len(f.calls)-6, 0):])
		}
	}
	arePanicsDisabled = true
	if err := agent.Halt(); err != nil {
		t.Fatal(err)
	}
	running := map[string]bool{}
	for i, call := range f.calls {
		method, action, _ := strings.Cut(call, " ")
		if running[action] == (method == "Start") {
			t.Fatalf("call %d is out of sequence: %v", i, f.calls[max(i-6, 0):i+1])
		}
		running[action] = method != "Halt"
	}
	for action, isRunning := range running {
		if isRunning {
			t.Errorf("%s was never ended", action)
		}
	}
}
