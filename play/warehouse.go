package play

import (
	"fmt"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/warehouse"
)

const warehouseName = "warehouse"

type warehouseWorld struct {
	simulator *warehouse.World
	fleet     *warehouse.Fleet
}

// NewWarehouseWorld returns the World of a warehouse, which needs one agent for each robot.
func NewWarehouseWorld(simulator *warehouse.World) World {
	return &warehouseWorld{simulator: simulator}
}

func (*warehouseWorld) checkPolicy(policy *runtime.Policy) error {
	return warehouse.CheckPolicy(policy)
}

func (w *warehouseWorld) trackNames(*runtime.Policy) []string {
	names := make([]string, len(w.simulator.Robots))
	for i := range names {
		names[i] = warehouse.RobotName(i)
	}
	return names
}

func (w *warehouseWorld) attach(agents []*runtime.Agent) (err error) {
	w.fleet, err = warehouse.NewFleet(w.simulator, agents)
	return err
}

func (w *warehouseWorld) orderHandler() OrderHandler { return w.fleet.Submit }

func (w *warehouseWorld) step(onDecision func(runtime.Decision)) (fighter.Outcome, error) {
	return "", w.fleet.Step(func(_ int, decision runtime.Decision) { onDecision(decision) })
}

// intentChange is a robot's intent for a tick, where that differs from the intent in the robot's state.
type intentChange struct {
	Robot  int
	Intent warehouse.Intent
}

func appendCurrentIntents(intents []warehouse.Intent, simulator *warehouse.World) []warehouse.Intent {
	for i := range simulator.Robots {
		intents = append(intents, simulator.Robots[i].Intent)
	}
	return intents
}

func (w *warehouseWorld) recordScenes(writer *replays.Writer) (func() error, error) {
	// The cost of replaying a tick grows with the fleet, so a large fleet gets a shorter interval.
	const maxRobotTicksPerScene = 32_000
	interval := min(maxRobotTicksPerScene/len(w.simulator.Robots), sceneInterval)
	recorder := &simulatorRecorder{worldName: warehouseName, interval: interval, saveState: w.simulator.Save}
	previous := appendCurrentIntents(nil, w.simulator)
	return func() error {
		var changes []intentChange
		for i, intent := range w.fleet.Intents() {
			if intent != previous[i] {
				changes = append(changes, intentChange{i, intent})
			}
		}
		recorder.recordMotion(changes, w.simulator.Tick)
		previous = appendCurrentIntents(previous[:0], w.simulator)
		return nil
	}, recorder.start(writer, w.simulator.Tick)
}

// WarehouseScene is a recorded warehouse. Each motion is a list of intentChange.
type WarehouseScene struct{ *warehouse.World }

func decodeWarehouseScene(state []byte) (Scene, error) {
	simulator, err := warehouse.Restore(state)
	return WarehouseScene{simulator}, err
}

// TicksPerSecond implements Scene.
func (WarehouseScene) TicksPerSecond() float64 { return warehouse.TicksPerSecond }

func (s WarehouseScene) applyMotion(motion []byte) error {
	var changes []intentChange
	if err := stored.Unmarshal(motion, &changes); err != nil {
		return err
	}
	intents := appendCurrentIntents(nil, s.World)
	for _, change := range changes {
		if change.Robot < 0 || change.Robot >= len(intents) {
			return fmt.Errorf("a motion refers to %s, and there are %d robots", warehouse.RobotName(change.Robot), len(intents))
		}
		intents[change.Robot] = change.Intent
	}
	return s.Step(intents)
}

func (s WarehouseScene) resume() (World, error) {
	simulator, err := warehouse.Restore(s.Save())
	return NewWarehouseWorld(simulator), err
}

// reportsOnResume is true for outcomes, which a fleet derives from the events of the simulator's last step.
func (WarehouseScene) reportsOnResume(event runtime.Event) bool {
	return event.Kind == runtime.OutcomeEvent
}
