// Package watchdog raises an alarm when an actuator hangs. It is apart from the contract, since it reads the clock.
package watchdog

import (
	"fmt"
	"time"

	"github.com/bridle/bridle/actuators"
)

// Watch returns the actuator with a timeout on each call.
//
// When a call passes the timeout, onTimeout is called on another goroutine, with an error that names the call. It should
// send the policy's Fallback by another route, or close the connection that the call is waiting on.
// If the call ever returns, every command is halted, the late one counts as failed, and only the fallback starts on that tick.
func Watch(actuator actuators.Actuator, timeout time.Duration, onTimeout func(error)) actuators.Actuator {
	w := &watchdog{actuator: actuator, timeout: timeout, calls: make(chan call, 1), alarmDone: make(chan struct{}, 1)}
	w.timer = time.AfterFunc(time.Hour, func() {
		defer func() { w.alarmDone <- struct{}{} }()
		late := <-w.calls
		onTimeout(fmt.Errorf("the actuator has not returned from %s, on %v, after %v", late.method, late.command, timeout))
	})
	w.timer.Stop()
	return w
}

type watchdog struct {
	actuator  actuators.Actuator
	timeout   time.Duration
	timer     *time.Timer
	calls     chan call // holds the call in progress
	alarmDone chan struct{}
	// hasLateHalt is true from a Halt that timed out, which has no status to return, until the next Start or Continue.
	hasLateHalt bool
}

type call struct {
	method  string
	command actuators.Command
}

func (w *watchdog) Start(c actuators.Command) actuators.Status {
	if w.hasLateHalt && c.Goal != "" {
		w.hasLateHalt = false
		return actuators.TimedOut
	}
	return w.run("Start", c, w.actuator.Start)
}

func (w *watchdog) Continue(c actuators.Command) actuators.Status {
	if w.hasLateHalt {
		w.Halt(c)
		w.hasLateHalt = false
		return actuators.TimedOut
	}
	return w.run("Continue", c, w.actuator.Continue)
}

func (w *watchdog) Halt(c actuators.Command) {
	if !w.callWithTimeout("Halt", c, func() { w.actuator.Halt(c) }) {
		w.hasLateHalt = true
	}
}

func (w *watchdog) run(name string, c actuators.Command, method func(actuators.Command) actuators.Status) (status actuators.Status) {
	if w.callWithTimeout(name, c, func() { status = method(c) }) {
		return status
	}
	if status == actuators.Running {
		w.Halt(c)
	}
	w.hasLateHalt = false
	return actuators.TimedOut
}

// callWithTimeout reports whether invoke returned in time. It waits for an alarm that has fired, so that no later command can overtake it.
func (w *watchdog) callWithTimeout(method string, c actuators.Command, invoke func()) (inTime bool) {
	w.calls <- call{method, c}
	w.timer.Reset(w.timeout)
	defer func() {
		inTime = w.timer.Stop()
		if inTime {
			<-w.calls
		} else {
			<-w.alarmDone
		}
	}()
	invoke()
	return true
}
