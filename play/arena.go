package play

import (
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
)

const arenaName = "arena"

type arenaWorld struct {
	fighterWorld
	simulator *arena.World
}

// NewArenaWorld returns the World of an arena level.
func NewArenaWorld(simulator *arena.World) World {
	return &arenaWorld{fighterWorld{body: simulator}, simulator}
}

func (w *arenaWorld) recordScenes(writer *replays.Writer) (func() error, error) {
	recorder := &simulatorRecorder{worldName: arenaName, interval: sceneInterval, saveState: w.simulator.Save}
	return func() error {
		recorder.recordMotion(fighter.DecodeIntent(w.lastDecision), w.simulator.Tick)
		return nil
	}, recorder.start(writer, w.simulator.Tick)
}

// ArenaScene is a recorded arena. Each motion is a fighter.Intent.
type ArenaScene struct{ *arena.World }

func decodeArenaScene(state []byte) (Scene, error) {
	simulator, err := arena.Restore(state)
	return ArenaScene{simulator}, err
}

// TicksPerSecond implements Scene.
func (ArenaScene) TicksPerSecond() float64 { return fighter.TicksPerSecond }

func (s ArenaScene) applyMotion(motion []byte) error {
	var intent fighter.Intent
	if err := stored.Unmarshal(motion, &intent); err != nil {
		return err
	}
	_, err := s.Act(intent)
	return err
}

func (s ArenaScene) resume() (World, error) {
	simulator, err := arena.Restore(s.Save())
	return NewArenaWorld(simulator), err
}

func (ArenaScene) reportsOnResume(runtime.Event) bool { return false }
