package actuators

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Driver calls one actuator for a number of lanes, in the order that the Actuator interface specifies.
type Driver struct {
	actuator Actuator
	lanes    []lane
	// isStopped is true if the actuator has received no command, or its last command was the fallback and did not time out.
	isStopped bool
	// method and laneIndex identify the actuator call in progress.
	method    string
	laneIndex int
}

type lane struct {
	command   Command
	isRunning bool
}

// NewDriver returns a driver with no running command. No command may have more than maxArgs arguments.
func NewDriver(actuator Actuator, laneCount, maxArgs int) *Driver {
	d := &Driver{actuator: actuator, lanes: make([]lane, laneCount), isStopped: true}
	for i := range d.lanes {
		d.lanes[i].command.Values = make([]int64, 0, maxArgs)
	}
	return d
}

// Drive sends a tick's commands to the actuator, one for each lane. A lane with no action is idle. It calls onEnd for each command
// that is done or has failed. It returns false if a call panicked or timed out: the caller must then call Recover.
func (d *Driver) Drive(getCommand func(lane int) Command, onEnd func(lane int, status Status)) (ok bool, err error) {
	err = d.recoverPanic(func() { ok = d.driveLanes(getCommand, onEnd) })
	if !ok && d.method != "Halt" {
		onEnd(d.laneIndex, Failed)
	}
	return ok, err
}

func (d *Driver) recoverPanic(call func()) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{d.method, d.lanes[d.laneIndex].command.String(), value, debug.Stack()}
		}
	}()
	call()
	return nil
}

func (d *Driver) driveLanes(getCommand func(lane int) Command, onEnd func(lane int, status Status)) bool {
	for i := range d.lanes {
		if l := &d.lanes[i]; l.isRunning && l.command.Activation != getCommand(i).Activation {
			d.haltLane(i)
		}
	}
	for i := range d.lanes {
		command := getCommand(i)
		if command.Action == "" {
			continue
		}
		switch status := d.runCommand(i, command); status {
		case Running:
		case TimedOut:
			return false
		default:
			onEnd(i, status)
		}
	}
	return true
}

// runCommand starts or continues command in the lane at index.
func (d *Driver) runCommand(index int, command Command) (status Status) {
	l := &d.lanes[index]
	command.Values = append(l.command.Values[:0], command.Values...)
	l.command, d.laneIndex, d.isStopped = command, index, false
	if l.isRunning {
		d.method = "Continue"
		status = d.actuator.Continue(command)
	} else {
		d.method, l.isRunning = "Start", true
		status = d.actuator.Start(command)
	}
	l.isRunning, d.isStopped = status == Running, command.Goal == "" && status != TimedOut
	return status
}

// Recover halts every running command, and starts fallback.
func (d *Driver) Recover(fallback Command) error {
	return errors.Join(d.HaltAll(), d.recoverPanic(func() { d.runCommand(0, fallback) }))
}

// Stop halts every running command. Unless the fallback was the actuator's last command, it then starts and halts fallback.
func (d *Driver) Stop(fallback Command) error {
	if d.isStopped {
		return d.HaltAll()
	}
	return errors.Join(d.Recover(fallback), d.HaltAll())
}

// HaltAll ends every running command, even if some of the halts panic.
func (d *Driver) HaltAll() (err error) {
	for i := range d.lanes {
		if d.lanes[i].isRunning {
			err = errors.Join(err, d.recoverPanic(func() { d.haltLane(i) }))
		}
	}
	return err
}

// Resize prepares an idle driver for the commands of another policy.
func (d *Driver) Resize(laneCount, maxArgs int) {
	d.lanes = NewDriver(d.actuator, laneCount, maxArgs).lanes
}

func (d *Driver) haltLane(index int) {
	l := &d.lanes[index]
	l.isRunning, d.method, d.laneIndex = false, "Halt", index
	d.actuator.Halt(l.command)
}

// Panic is the error of an actuator's method that panicked.
type Panic struct {
	Method, Command string
	Value           any
	Stack           []byte
}

func (p *Panic) Error() string {
	return fmt.Sprintf("the actuator panicked in %s, on %s: %v", p.Method, p.Command, p.Value)
}
