package wolf3d

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/sim/grid"
)

// WorldName identifies Wolfenstein 3D scenes in a recording.
const WorldName = "wolf3d"

// keyframeIntervalTicks is the number of ticks between full scenes, which bounds the deltas that a seek applies.
const keyframeIntervalTicks = 1024

var sceneFormat = stored.Format{Name: "scene of Wolfenstein 3D", Version: 1}

// Scene is the recorded game state before a tick. Drawing it needs no engine and no data files.
type Scene struct {
	Setup Setup
	Doors []floor.Door
	Exits []floor.Exit
	SceneState
}

// SceneState is the mutable part of a Scene. In a delta, a nil list means unchanged.
type SceneState struct {
	Tick   int
	Input  engine.Input  // the input that produced this state
	Digest engine.Digest // of the engine's state
	Player engine.Player
	Kills  int

	Tiles      []byte // floor.Tile values
	DoorStates []engine.DoorState
	Items      []engine.Item
	Enemies    []Sighting
	Route      []grid.Point
}

// Sighting is the last observed state of an enemy.
type Sighting struct {
	ID       int
	Position grid.Vec `msgpack:"At"`
	InSight  bool
}

// FindPosition returns the position of the enemy or supply that has id in the agent's facts.
func (s *Scene) FindPosition(id int) (grid.Vec, bool) {
	if i := slices.IndexFunc(s.Enemies, func(sighting Sighting) bool { return sighting.ID == id }); i >= 0 {
		return s.Enemies[i].Position, true
	}
	if i := slices.IndexFunc(s.Items, func(item engine.Item) bool { return firstSupplyID+item.ID == id }); i >= 0 {
		return s.Items[i].Tile.Centre(), true
	}
	return grid.Vec{}, false
}

func (b *Body) captureSceneState() (state SceneState, err error) {
	state = SceneState{
		Tick: b.tick, Input: b.input, Player: *b.player, Kills: b.frame.Kills,
		Tiles: make([]byte, len(b.frame.Tiles)), DoorStates: []engine.DoorState{}, Items: []engine.Item{}, Enemies: []Sighting{},
		Route: append([]grid.Point{}, b.Route()...),
	}
	for i, tile := range &b.frame.Tiles {
		state.Tiles[i] = byte(tile)
	}
	for _, door := range b.frame.Doors {
		state.DoorStates = append(state.DoorStates, door.State)
	}
	for _, item := range b.frame.Items {
		if item.Item.SupplyKind() != "" || item.Item.Key() != 0 {
			state.Items = append(state.Items, item)
		}
	}
	for i := range b.enemies {
		if enemy := &b.enemies[i]; enemy.hasTrace {
			state.Enemies = append(state.Enemies, Sighting{enemy.ID, enemy.Position, b.isInSight(enemy)})
		}
	}
	state.Digest, err = b.Engine.ComputeDigest()
	return state, err
}

// RecordScenes writes the initial scene to recording. Call it before the first tick, and call recordTick after each
// tick.
func (b *Body) RecordScenes(recording *replays.Writer) (recordTick func() error, err error) {
	scene := Scene{Setup: b.Setup, Doors: b.Engine.Floor.Doors, Exits: b.Engine.Floor.Exits}
	encodeScene := func() replays.Scene { return replays.Scene{World: WorldName, State: sceneFormat.Encode(&scene)} }
	scene.SceneState, err = b.captureSceneState()
	if err != nil {
		return nil, err
	}
	track, err := recording.RecordWorld(0, encodeScene())
	return func() error {
		current, err := b.captureSceneState()
		if err != nil {
			return err
		}
		track.WriteMotion(stored.Marshal(current.diffFrom(&scene.SceneState)))
		scene.SceneState = current
		if current.Tick%keyframeIntervalTicks == 0 {
			track.WriteScene(encodeScene())
		}
		return nil
	}, err
}

func (s SceneState) diffFrom(previous *SceneState) SceneState {
	if bytes.Equal(s.Tiles, previous.Tiles) {
		s.Tiles = nil
	}
	s.DoorStates = omitIfUnchanged(s.DoorStates, previous.DoorStates)
	s.Items = omitIfUnchanged(s.Items, previous.Items)
	s.Enemies = omitIfUnchanged(s.Enemies, previous.Enemies)
	s.Route = omitIfUnchanged(s.Route, previous.Route)
	return s
}

func omitIfUnchanged[T comparable](current, previous []T) []T {
	if slices.Equal(current, previous) {
		return nil
	}
	return current
}

func mergeList[T any](current, previous []T) []T {
	if current == nil {
		return previous
	}
	return current
}

// Set replaces the scene with one from a recording.
func (s *Scene) Set(recorded replays.Scene) error {
	if recorded.World != WorldName {
		return fmt.Errorf("it is a recording of the world %.40q, and not of Wolfenstein 3D", recorded.World)
	}
	*s = Scene{}
	if err := sceneFormat.Decode(recorded.State, s); err != nil {
		return err
	}
	return s.setState(s.SceneState)
}

// Move applies the encoded delta of one tick.
func (s *Scene) Move(motion []byte) error {
	var state SceneState
	if err := stored.Unmarshal(motion, &state); err != nil {
		return err
	}
	state.Tiles = mergeList(state.Tiles, s.Tiles)
	state.DoorStates = mergeList(state.DoorStates, s.DoorStates)
	state.Items = mergeList(state.Items, s.Items)
	state.Enemies, state.Route = mergeList(state.Enemies, s.Enemies), mergeList(state.Route, s.Route)
	return s.setState(state)
}

func (s *Scene) setState(state SceneState) error {
	if len(state.Tiles) != floor.Size*floor.Size || len(state.DoorStates) != len(s.Doors) {
		return errors.New("a scene of Wolfenstein 3D is damaged: it has the wrong number of tiles or door states")
	}
	s.SceneState = state
	return nil
}
