package worlds

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/bridle/bridle/play"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/bridle/bridle/actuators/wolf3d"
	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
	"github.com/bridle/bridle/viewer/canvas"
)

// fuzzSample is a valid scene and motion, with a decision to draw them for.
type fuzzSample struct {
	world, format string
	state, motion any
	agentCount    int
	decision      runtime.Decision
}

func newArenaSample() fuzzSample {
	level := arena.New(1)
	s := fuzzSample{world: "arena", format: "snapshot of the arena", state: &level.State, agentCount: 1}
	pilot := runtime.Must(fighter.NewPilot(fighter.Policy().NewAgent(), level))
	for len(level.Projectiles) == 0 || len(level.Flashes) == 0 {
		_, _, _ = pilot.Play(context.Background(), fighter.PlayOptions{TickLimit: 1, AfterTick: func(d runtime.Decision, _ fighter.Result) {
			s.decision, s.motion = d, fighter.DecodeIntent(d)
		}})
	}
	level.Enemies, level.Pickups = level.Enemies[:5], level.Pickups[:5]
	return s
}

func FuzzArena(f *testing.F) { fuzzScene(f, newArenaSample()) }

func FuzzWarehouse(f *testing.F) {
	simulator := runtime.Must(warehouse.New(warehouse.Config{Robots: 3, Hazard: warehouse.Centre}))
	s := fuzzSample{world: "warehouse", format: "snapshot of the warehouse", state: &simulator.State, agentCount: 3}
	fleet := runtime.Must(warehouse.NewFleet(simulator, simulator.NewAgents(warehouse.Policy())))
	runtime.Must(fleet.Order("robot 1: stay out of north"))
	for len(simulator.Events) == 0 {
		if err := fleet.Step(func(_ int, d runtime.Decision) { s.decision = d }); err != nil {
			f.Fatal(err)
		}
	}
	type intentChange struct {
		Robot  int
		Intent warehouse.Intent
	}
	s.motion = []intentChange{{1, fleet.Intents()[1]}, {2, warehouse.Intent{Action: warehouse.Leave, Speed: 100, Avoid: 3}}}
	fuzzScene(f, s)
}

func FuzzDoom(f *testing.F) {
	s, imp := newArenaSample(), play.DoomActor{ID: 7, Position: play.DoomPoint{X: 40, Y: 2}, Facing: 180, Radius: 20, InSight: true}
	s.world, s.format = "doom", "scene of DOOM"
	lines := []play.DoomLine{{To: play.DoomPoint{X: 64, Y: -8}, Kind: play.ExitLine}, {To: play.DoomPoint{Y: 90}, Kind: play.WallLine}}
	s.state = &play.DoomScene{Name: "MAP01", Lines: lines, Player: imp, Route: []play.DoomPoint{{X: 30, Y: 4}, {X: 90, Y: 9}}, Monsters: []play.DoomActor{imp}}
	s.motion = []any{imp, []play.DoomPoint{{X: 1, Y: 2}}, []play.DoomActor{imp}}
	fuzzScene(f, s)
}

func FuzzWolfenstein(f *testing.F) {
	s, tile := newArenaSample(), grid.Point{X: 5, Y: 6}
	state := wolf3d.SceneState{
		Tiles: bytes.Repeat([]byte{0, 1, 2, 3}, floor.Size*floor.Size/4), DoorStates: []engine.DoorState{engine.Opening},
		Items: []engine.Item{{PlacedItem: floor.PlacedItem{Item: floor.FirstAid, Tile: tile}}}, Enemies: []wolf3d.Sighting{{ID: 1, Position: tile.Centre()}}, Route: []grid.Point{tile, {X: 9}},
	}
	s.world, s.format, s.motion = wolf3d.WorldName, "scene of Wolfenstein 3D", state
	s.state = &wolf3d.Scene{Doors: []floor.Door{{Tile: tile, Lock: 1}}, Exits: []floor.Exit{{Tile: tile}}, SceneState: state}
	fuzzScene(f, s)
}

// fuzzScene mutates the decoded values of a scene and of a motion, so that their checksums and encodings stay valid. Every
// accepted input must be drawn by each camera, moved and resumed in bounded memory.
func fuzzScene(f *testing.F, s fuzzSample) {
	f.Add([]byte{}, []byte{})
	for i := range byte(60) {
		f.Add([]byte{0, 7 * i, i, 255 - i, 0, 11 * i, i / 3, i}, []byte{0, i, i / 2, 3 * i})
	}
	state, motion, c := stored.Marshal(s.state), stored.Marshal(s.motion), canvas.New(160, 120, 1)
	f.Fuzz(func(t *testing.T, stateEdits, motionEdits []byte) {
		scene := replays.Scene{World: s.world, State: stored.Format{Name: s.format, Version: 1}.Encode(mutateMsgpack(state, stateEdits))}
		motion := stored.Marshal(mutateMsgpack(motion, motionEdits))
		allocated.AtMost(t, 64<<20, func() {
			if err := s.drawAndStep(c, scene, motion); err != nil && len(stateEdits)+len(motionEdits) == 0 {
				t.Fatal(err)
			}
		})
	})
}

func (s fuzzSample) drawAndStep(c canvas.Canvas, scene replays.Scene, motion []byte) error {
	var stage play.Stage
	if err := stage.Set(scene); err != nil {
		return err
	}
	view := View{Decision: s.decision, OnAgentDrawn: func(canvas.Box, int) {}}
	for view.Camera = range ForScene(stage.Scene()).Cameras(view) {
		ForScene(stage.Scene()).Draw(c, c.Bounds(), view)
		if err := stage.Move(motion); err != nil {
			return err
		}
	}
	ForScene(stage.Scene()).Draw(c, c.Bounds(), view)
	if !play.CanBranch(stage.Scene()) {
		return nil
	}
	agents := make([]*runtime.Agent, s.agentCount)
	for i := range agents {
		agents[i] = s.decision.Policy().NewAgent()
	}
	game, err := stage.Resume(agents)
	if err != nil {
		return err
	}
	return game.Step()
}

// mutateMsgpack decodes data, and changes one value for every four bytes of edits: two select the value, and two the change.
func mutateMsgpack(data, edits []byte) (tree any) {
	if err := msgpack.Unmarshal(data, &tree); err != nil {
		panic(err)
	}
	type slot struct {
		value any
		set   func(any)
	}
	var slots []slot
	var collectSlots func(value any, set func(any))
	collectSlots = func(value any, set func(any)) {
		slots = append(slots, slot{value, set})
		switch parts := value.(type) {
		case []any:
			for i := range min(len(parts), 12) {
				collectSlots(parts[i], func(v any) { parts[i] = v })
			}
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(parts)) {
				collectSlots(parts[name], func(v any) { parts[name] = v })
			}
		}
	}
	collectSlots(tree, func(v any) { tree = v })
	for edits = edits[:min(len(edits), 64)]; len(edits) >= 4; edits = edits[4:] {
		s, n := slots[(int(edits[0])<<8|int(edits[1]))%len(slots)], int64(edits[3])
		switch list, isList := s.value.([]any); {
		case isList && edits[2]%2 == 0:
			s.set(list[:min(int(n), len(list))])
		case isList && len(list) < 12:
			s.set(slices.Repeat(list, int(n)%12))
		default:
			s.set([]any{n, -n, int64(1) << (n % 64), int64(1)<<(n%64) - 1, int64(-1) << (n % 64), 512 * n, n%2 == 0, nil, fuzzStrings[int(n)%len(fuzzStrings)]}[edits[2]%9])
		}
	}
	return tree
}

var fuzzStrings = []string{"", "drive", "leave", "lift", "unload", "make_way", "dropped", "fetch", "strafe", "rockets", "brute", "red", "red key", "died", "\xff"}
