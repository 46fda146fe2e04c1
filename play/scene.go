package play

import (
	"errors"
	"fmt"

	"github.com/bridle/bridle/actuators/wolf3d"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// The limits of a recorded world.
const (
	MaxSceneBytes = 4 << 20 // in a scene, or in a motion
	MaxMapLines   = 1 << 16 // in a DOOM map
	MaxSceneItems = 1 << 13 // in each list of an engine's scene: monsters, items, doors and route points
)

// sceneInterval is the largest number of motions that a seek replays in a built-in world.
const sceneInterval = 256

var errSceneTooLarge = fmt.Errorf("the scene has over %d lines, or over %d items of one kind", MaxMapLines, MaxSceneItems)

// Scene is a recorded world as it was before one tick. Its type is ArenaScene, WarehouseScene, *DoomScene or
// *WolfensteinScene.
type Scene interface {
	TicksPerSecond() float64
	applyMotion(motion []byte) error
}

// resumableScene is a Scene that holds the whole state of its simulator.
type resumableScene interface {
	// resume returns a world with a copy of that state.
	resume() (World, error)
	// reportsOnResume reports whether the resumed world itself gives event to its agent on the first tick.
	reportsOnResume(event runtime.Event) bool
}

var sceneDecoders = map[string]func(state []byte) (Scene, error){
	arenaName:        decodeArenaScene,
	warehouseName:    decodeWarehouseScene,
	doomName:         decodeDoomScene,
	wolf3d.WorldName: decodeWolfensteinScene,
}

// Stage is the replays.World for all four worlds.
type Stage struct{ scene Scene }

// Scene returns the current scene, or nil before the first Set.
func (s *Stage) Scene() Scene { return s.scene }

// CanBranch reports whether NewBranch can continue scene.
func CanBranch(scene Scene) bool {
	_, ok := scene.(resumableScene)
	return ok
}

// Set replaces the scene.
func (s *Stage) Set(recorded replays.Scene) error {
	decode := sceneDecoders[recorded.World]
	if decode == nil {
		return fmt.Errorf("this build cannot draw the world %.40q", recorded.World)
	}
	if len(recorded.State) > MaxSceneBytes {
		return fmt.Errorf("a scene of %d bytes is over the limit of %d", len(recorded.State), MaxSceneBytes)
	}
	scene, err := decode(recorded.State)
	if err != nil {
		return err
	}
	previous, wasWarehouse := s.scene.(WarehouseScene)
	if current, isWarehouse := scene.(WarehouseScene); wasWarehouse && isWarehouse {
		current.ReuseRoutes(previous.World)
	}
	s.scene = scene
	return nil
}

// Move advances the scene by one tick.
func (s *Stage) Move(motion []byte) error {
	if s.scene == nil {
		return errors.New("the recording has a motion before its first scene")
	}
	if len(motion) > MaxSceneBytes {
		return fmt.Errorf("a motion of %d bytes is over the limit of %d", len(motion), MaxSceneBytes)
	}
	return s.scene.applyMotion(motion)
}

// simulatorRecorder records a built-in world as periodic snapshots, and the agents' intents on the ticks between them.
type simulatorRecorder struct {
	sceneWriter *replays.WorldRecorder
	worldName   string
	interval    int // in ticks, between two snapshots
	saveState   func() []byte
}

// start writes the snapshot before tick.
func (r *simulatorRecorder) start(writer *replays.Writer, tick int) (err error) {
	r.sceneWriter, err = writer.RecordWorld(int64(tick), r.encodeScene())
	return err
}

func (r *simulatorRecorder) encodeScene() replays.Scene {
	return replays.Scene{World: r.worldName, State: r.saveState()}
}

// recordMotion writes the motion that led to tick.
func (r *simulatorRecorder) recordMotion(motion any, tick int) {
	r.sceneWriter.WriteMotion(stored.MarshalWithoutFieldNames(motion))
	if tick%r.interval == 0 {
		r.sceneWriter.WriteScene(r.encodeScene())
	}
}
