// First is a whole agent: it loads a policy, sets facts, takes an order and decides.
package main

import (
	_ "embed"
	"fmt"

	"github.com/bridle/bridle/runtime"
)

//go:embed guard.bridle
var source string

type intruder struct {
	ID       int
	Distance float64
}

type senses struct {
	Health    int
	Intruders []intruder
}

func main() {
	policy := runtime.Must(runtime.Load("guard.bridle", source))
	facts := runtime.Must(runtime.Bind[senses](policy))
	agent := policy.NewAgent()

	agent.Order("keep under 4")
	now := senses{Health: 80, Intruders: []intruder{{ID: 7, Distance: 12.5}}}
	decision := runtime.Must(facts.Tick(agent, &now))
	fmt.Println(decision.Goal(), decision.Command()) // CHASE chase(speed: 4.0)
}
