// Package actuators defines the interface between an agent and the code that executes
// its commands. Its sub-packages control external systems.
package actuators

// An Actuator executes commands. Its methods are called from inside the agent's Tick.
//
// Each Start has exactly one end: the actuator returns Done or Failed, or Halt is
// called. All of a tick's halts come before any of its starts. A change of
// goal, option or object halts and starts; a change of arguments continues.
// The fallback is a command like any other.
//
// If a method panics, every running command is halted, the one that panicked counts as
// failed, and the fallback is started. Tick then returns a *Panic.
//
// When the agent halts, its running commands are halted, and then the fallback is started and
// halted, unless it was the last command. This also stops an actuator that acts only on its latest command.
//
// A command is valid only during the call.
type Actuator interface {
	Start(Command) Status
	Continue(Command) Status
	Halt(Command)
}

// Status is the state of a command after a call to Start or Continue.
type Status uint8

// On the tick after Done or Failed, the policy's "done GOAL" or "failed GOAL" is true.
const (
	Running Status = iota
	Done
	Failed
	// TimedOut is Failed for a call that exceeded its timeout, which makes the tick's other commands stale. Every running
	// command is halted, and only the fallback starts.
	TimedOut
)

// Func is an actuator for commands that need no setup or teardown.
type Func func(Command) Status

// Start calls the function.
func (f Func) Start(c Command) Status { return f(c) }

// Continue calls the function.
func (f Func) Continue(c Command) Status { return f(c) }

// Halt does nothing.
func (f Func) Halt(Command) {}
