package play

import (
	"fmt"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// fighterWorld is the part of World that the arena, DOOM and Wolfenstein 3D share: one agent drives one fighter.Body.
type fighterWorld struct {
	body         fighter.Body
	pilot        *fighter.Pilot
	lastDecision runtime.Decision
}

func (*fighterWorld) checkPolicy(policy *runtime.Policy) error { return fighter.CheckPolicy(policy) }

func (*fighterWorld) trackNames(policy *runtime.Policy) []string { return []string{policy.Name()} }

func (w *fighterWorld) attach(agents []*runtime.Agent) (err error) {
	if len(agents) != 1 {
		return fmt.Errorf("%d agents for one fighter", len(agents))
	}
	w.pilot, err = fighter.NewPilot(agents[0], w.body)
	return err
}

func (w *fighterWorld) orderHandler() OrderHandler { return orderHandlerFor(w.pilot.Agent) }

func (w *fighterWorld) step(onDecision func(runtime.Decision)) (fighter.Outcome, error) {
	decision, result, err := w.pilot.Step()
	if err != nil {
		return "", err
	}
	w.lastDecision = decision
	onDecision(decision)
	return result.Outcome, nil
}
