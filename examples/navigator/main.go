// Navigator drives a simulated robot, whose planner and controller fail on a seeded schedule, with navigator.bridle.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

//go:embed navigator.bridle
var source string

var (
	policy  = runtime.Must(runtime.Load("navigator.bridle", source))
	binding = runtime.Must(runtime.Bind[readings](policy))
)

// simulate ticks agent tickCount times with a new robot, and passes each decision to observe.
func simulate(agent *runtime.Agent, seed uint64, tickCount int, observe func(*robot, runtime.Decision)) (*robot, error) {
	simulated := newRobot(seed)
	agent.Attach(simulated)
	for range tickCount {
		decision, err := binding.Tick(agent, simulated.readSensors())
		if err != nil {
			return simulated, err
		}
		observe(simulated, decision)
	}
	return simulated, agent.Halt()
}

func runSimulation(seed uint64, seconds int, recordingPath string) (err error) {
	agent := policy.NewAgent()
	if recordingPath != "" {
		writer, createErr := replays.Create(recordingPath, false)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, writer.Close()) }()
		if err := writer.Record("robot", agent); err != nil {
			return err
		}
	}
	var previous string
	simulated, err := simulate(agent, seed, seconds*ticksPerSecond, func(simulated *robot, decision runtime.Decision) {
		if current := fmt.Sprintf("%-12s%v", decision.Goal(), decision.Command()); current != previous {
			fmt.Printf("%6.1f s  goal %-3d %s\n", float64(decision.Tick())/ticksPerSecond, simulated.GoalNumber, current)
			previous = current
		}
	})
	fmt.Printf("%d goals reached, %d aborted\n", simulated.reachedCount, simulated.abortedCount)
	return err
}

func main() {
	seed := flag.Uint64("seed", 1, "the random seed of the failures")
	seconds := flag.Int("seconds", 120, "the simulated time")
	recordingPath := flag.String("record", "", "record the run into this file")
	flag.Parse()
	if err := runSimulation(*seed, *seconds, *recordingPath); err != nil {
		log.Fatal(err)
	}
}
