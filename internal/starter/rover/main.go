// Rover decides on a few readings, by the rules in rover.bridle.
package main

import (
	_ "embed"
	"fmt"
	"log"

	"github.com/bridle/bridle/runtime"
)

//go:embed rover.bridle
var source string

// sensorReadings has a field for each of the policy's facts.
type sensorReadings struct {
	Battery  int
	Obstacle float64
}

func main() {
	policy, err := runtime.Load("rover.bridle", source)
	if err != nil {
		log.Fatal(err)
	}
	facts := runtime.Must(runtime.Bind[sensorReadings](policy))
	agent := policy.NewAgent()
	if err := agent.Order("keep under 1").Err(); err != nil {
		log.Fatal(err)
	}

	// Read your own sensors here, and pass each command to your own motors.
	for _, reading := range []sensorReadings{{80, 6.5}, {42, 0.6}, {18, 8.1}} {
		facts.Set(agent, &reading)
		decision := runtime.Must(agent.Tick())
		fmt.Println(decision.Goal(), decision.Command())
	}
}
