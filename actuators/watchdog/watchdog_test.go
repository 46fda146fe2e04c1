package watchdog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/actuators/watchdog"
	"github.com/bridle/bridle/runtime"
)

const policySource = `agent cart
action stop
action drive(speed: int 0..9) uses motion
goal GO when not failed GO { drive(speed: 4) }
fallback stop`

// motors hangs in its first Continue, until its link is closed.
type motors struct{ link chan struct{} }

func (motors) Start(c actuators.Command) actuators.Status {
	fmt.Println("start", c)
	return actuators.Running
}

func (m motors) Continue(actuators.Command) actuators.Status {
	<-m.link
	return actuators.Running
}

func (motors) Halt(c actuators.Command) { fmt.Println("halt", c) }

func ExampleWatch() {
	policy := runtime.Must(runtime.Load("cart.bridle", policySource))
	agent, m := policy.NewAgent(), motors{make(chan struct{})}
	agent.Attach(watchdog.Watch(m, time.Second, func(err error) {
		fmt.Println(err)
		fmt.Println("by the spare link:", policy.Fallback())
		close(m.link)
	}))
	for range 3 {
		runtime.Must(agent.Tick())
	}
	// Output:
	// start drive(speed: 4)
	// the actuator has not returned from Continue, on drive(speed: 4), after 1s
	// by the spare link: stop
	// halt drive(speed: 4)
	// start stop
	// halt stop
	// start stop
}

func TestAWatchedTickAllocatesNothingAndRaisesNoAlarm(t *testing.T) {
	agent := runtime.Must(runtime.Load("cart.bridle", policySource)).NewAgent()
	running := actuators.Func(func(actuators.Command) actuators.Status { return actuators.Running })
	agent.Attach(watchdog.Watch(running, time.Hour, func(err error) { t.Error(err) }))
	if allocations := testing.AllocsPerRun(100, func() { runtime.Must(agent.Tick()) }); allocations != 0 {
		t.Errorf("a tick allocated %v times", allocations)
	}
}

// hangingActuator logs its calls. The call that is logged as hangingCall returns only after the alarm.
type hangingActuator struct {
	hangingCall string
	alarm       chan struct{}
	calls       []string
}

func (h *hangingActuator) logCall(method string, c actuators.Command) actuators.Status {
	if method+" "+c.Action == h.hangingCall {
		<-h.alarm
		h.calls, h.hangingCall = nil, ""
	} else {
		h.calls = append(h.calls, method+" "+c.Action)
	}
	return actuators.Running
}

func (h *hangingActuator) Start(c actuators.Command) actuators.Status { return h.logCall("Start", c) }
func (h *hangingActuator) Halt(c actuators.Command)                   { h.logCall("Halt", c) }
func (h *hangingActuator) Continue(c actuators.Command) actuators.Status {
	return h.logCall("Continue", c)
}

func TestOnlyTheFallbackStartsAfterAnAlarm(t *testing.T) {
	policy := runtime.Must(runtime.Load("mower.bridle", `agent mower
action stop
action drive uses motion
action turn uses motion
action cut uses blade
goal TURN when since(not doing GO) > 1 { turn }
goal GO { drive }
alongside CUT { cut }
fallback stop`))
	for _, hangingCall := range []string{"Start drive", "Start cut", "Continue drive", "Continue cut", "Halt drive", "Start turn"} {
		agent, actuator := policy.NewAgent(), &hangingActuator{hangingCall: hangingCall, alarm: make(chan struct{})}
		agent.Attach(watchdog.Watch(actuator, 200*time.Millisecond, func(error) { close(actuator.alarm) }))
		for actuator.hangingCall != "" && agent.Ticks() < 5 {
			runtime.Must(agent.Tick())
		}
		calls := slices.DeleteFunc(slices.Clone(actuator.calls), func(call string) bool { return strings.HasPrefix(call, "Halt") })
		if !slices.Equal(calls, []string{"Start stop"}) {
			t.Errorf("after %s hung, the tick went on with %v", hangingCall, actuator.calls)
		}
	}
}
