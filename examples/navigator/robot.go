package main

import (
	"math/rand/v2"

	"github.com/bridle/bridle/actuators"
)

const (
	ticksPerSecond = 10
	goalDistance   = 12.0 // metres
)

// readings holds the policy's facts.
type readings struct {
	Estop, EstopReset bool
	Battery           int
	Docked            bool
	Zone              string
	GoalNumber        int
	ErrorRecoverable  bool
}

// actionModel is how long a simulated action takes, and how often it fails.
type actionModel struct {
	ticks              int
	failureProbability float64
}

// actionModels lacks the actions that run until they are halted.
var actionModels = map[string]actionModel{
	"compute_path": {2, 0.15}, "clear_costmap": {1, 0.05}, "spin": {30, 0.3}, "back_up": {20, 0.3}, "dock": {80, 0}, "abort": {1, 0},
}

// robot simulates the sensors and the action servers. It executes commands, and decides nothing.
type robot struct {
	readings
	random            *rand.Rand
	charge, remaining float64       // in percent, and in metres to the goal
	elapsedTicks      map[int64]int // of each running activation
	reachedCount      int
	abortedCount      int
}

func newRobot(seed uint64) *robot {
	return &robot{
		readings: readings{GoalNumber: 1, ErrorRecoverable: true},
		random:   rand.New(rand.NewPCG(seed, 0)), charge: 60, remaining: goalDistance, elapsedTicks: map[int64]int{},
	}
}

// readSensors advances the world by one tick. An operator presses the emergency stop now and then, and later resets it.
func (r *robot) readSensors() *readings {
	r.charge = max(r.charge-0.005, 0)
	r.Battery = int(r.charge)
	r.Estop = r.random.Float64() < 0.0005
	r.EstopReset = r.random.Float64() < 0.02
	r.Zone = []string{"crawl", "slow", "open"}[min(int(r.remaining), 2)]
	return &r.readings
}

func (r *robot) Start(command actuators.Command) actuators.Status { return r.Continue(command) }

func (r *robot) Halt(command actuators.Command) { delete(r.elapsedTicks, command.Activation) }

func (r *robot) Continue(command actuators.Command) actuators.Status {
	r.elapsedTicks[command.Activation]++
	status := r.execute(command)
	if status != actuators.Running {
		delete(r.elapsedTicks, command.Activation)
	}
	return status
}

func (r *robot) execute(command actuators.Command) actuators.Status {
	model, hasEnd := actionModels[command.Action]
	switch {
	case command.Action == "follow_path":
		return r.followPath(command.Float("max_speed"))
	case command.Action == "charge":
		r.charge = min(r.charge+0.2, 100)
	case !hasEnd || r.elapsedTicks[command.Activation] < model.ticks:
	case r.random.Float64() < model.failureProbability:
		return r.failAction()
	case command.Action == "abort":
		r.abortedCount++
		return r.takeNextGoal()
	default:
		r.Docked = r.Docked || command.Action == "dock"
		return actuators.Done
	}
	return actuators.Running
}

func (r *robot) followPath(speed float64) actuators.Status {
	r.Docked = false
	r.remaining = max(r.remaining-speed/ticksPerSecond, 0)
	switch {
	case r.random.Float64() < 0.01:
		return r.failAction()
	case r.remaining > 0:
		return actuators.Running
	}
	r.reachedCount++
	return r.takeNextGoal()
}

func (r *robot) failAction() actuators.Status {
	r.ErrorRecoverable = r.random.Float64() < 0.98
	return actuators.Failed
}

func (r *robot) takeNextGoal() actuators.Status {
	r.GoalNumber++
	r.remaining = goalDistance
	return actuators.Done
}
