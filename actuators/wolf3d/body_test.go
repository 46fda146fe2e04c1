package wolf3d

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

var update = flag.Bool("update", false, "rewrite the golden scene")

func openShareware(t *testing.T) *floor.Data {
	need.Program(t, engine.Program)
	return runtime.Must(floor.Open(need.Data(t, "wolf3d")))
}

func startGame(t *testing.T, data *floor.Data, setup Setup, orders ...string) (*Body, *fighter.Pilot) {
	body, err := Start(data, setup)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(body.Close)
	agent := fighter.Policy().NewAgent()
	for _, order := range orders {
		if err := agent.Order(order).Err(); err != nil {
			t.Fatal(err)
		}
	}
	return body, runtime.Must(fighter.NewPilot(agent, body))
}

func playTicks(t *testing.T, pilot *fighter.Pilot, ticks int, onTick func()) fighter.Outcome {
	outcome, _, err := pilot.Play(t.Context(), fighter.PlayOptions{TickLimit: ticks, AfterTick: func(runtime.Decision, fighter.Result) { onTick() }})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// buildCustomData returns the shareware data with floor 1 replaced by the diagram rows. E is the lift's switch, K a
// gold key, and 3 a guard.
func buildCustomData(t *testing.T, rows string) *floor.Data {
	original, directory := openShareware(t), t.TempDir()
	if err := os.CopyFS(directory, os.DirFS(original.Directory)); err != nil {
		t.Fatal(err)
	}
	head, maps := encodeFloorFiles(rows)
	return writeFloor(t, directory, head, maps)
}

func encodeValues(values ...any) (encoded []byte) {
	for _, value := range values {
		encoded = runtime.Must(binary.Append(encoded, binary.LittleEndian, value))
	}
	return encoded
}

func TestFloorsAreCleared(t *testing.T) {
	for _, testCase := range []struct {
		setup Setup
		state engine.PlayState
	}{{Setup{1, 4, 0}, engine.Completed}, {Setup{2, 3, 1}, engine.Completed}, {Setup{9, 3, 2}, engine.Victorious}} {
		body, pilot := startGame(t, openShareware(t), testCase.setup)
		if outcome := playTicks(t, pilot, DefaultTimeoutTicks, func() {}); outcome != fighter.Cleared || body.frame.State != testCase.state {
			t.Errorf("%v: %s, in the play state %d", testCase.setup, outcome, body.frame.State)
		}
		if err := body.VerifyWithReferee(t.Context()); err != nil {
			t.Error(err)
		}
		body.inputs[0] = engine.Input{Fire: true, Turn: -body.inputs[0].Turn + 1}
		if body.VerifyWithReferee(t.Context()) == nil {
			t.Error("verification accepted modified inputs")
		}
	}
}

func TestCollectsKeyBehindPushWall(t *testing.T) {
	_, pilot := startGame(t, buildCustomData(t, "@..+.3.G..E .########## P########## ..K######## .##########"), Setup{1, 3, 0})
	if outcome := playTicks(t, pilot, 2000, func() {}); outcome != fighter.Cleared {
		t.Error(outcome)
	}
}

func TestUnreachableExitReportsCause(t *testing.T) {
	body, pilot := startGame(t, buildCustomData(t, "@..+...G..E"), Setup{1, 3, 0})
	if outcome := playTicks(t, pilot, 2000, func() {}); outcome != fighter.Stopped ||
		!strings.Contains(body.Summary().Refusal, "door at 8,1 is locked") {
		t.Error(outcome, body.Summary())
	}
}

func TestHiddenEnemyIsNotReported(t *testing.T) {
	body, pilot := startGame(t, buildCustomData(t, "@..+..3.E"), Setup{1, 3, 0})
	seenCount := 0
	playTicks(t, pilot, 200, func() {
		seenCount += len(body.frame.Actors)
		if seenCount > 0 && body.tick < 3 {
			t.Fatal("a guard was reported through a closed door")
		}
	})
	if seenCount == 0 {
		t.Error("the guard was never seen")
	}
}

func TestOrdersRestrictInputs(t *testing.T) {
	body, pilot := startGame(t, openShareware(t), Setup{1, 3, 0}, "don't fire")
	playTicks(t, pilot, 700, func() {
		if body.input.Fire {
			t.Fatalf("the body fired on tick %d", body.tick)
		}
	})
	if len(body.enemies) == 0 {
		t.Error("no enemy was seen, so the order was not exercised")
	}
	body, pilot = startGame(t, openShareware(t), Setup{1, 3, 0}, "don't move")
	playTicks(t, pilot, 100, func() {})
	if body.player.Position != body.Engine.Floor.Start.Centre() {
		t.Errorf("the body moved to %v", body.player.Position)
	}
}

func TestRecordedInputsReplayInNewEngine(t *testing.T) {
	data := openShareware(t)
	body, pilot := startGame(t, data, Setup{9, 3, 4})
	var file bytes.Buffer
	writer := replays.NewWriter(&file)
	if err := writer.Record("fighter", pilot.Agent); err != nil {
		t.Fatal(err)
	}
	recordTick := runtime.Must(body.RecordScenes(writer))
	states := []SceneState{runtime.Must(body.captureSceneState())}
	var err error
	outcome := playTicks(t, pilot, DefaultTimeoutTicks, func() {
		err, states = errors.Join(err, recordTick()), append(states, runtime.Must(body.captureSceneState()))
	})
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	recording := runtime.Must(replays.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len())))
	if replayed, err := ReplayInputs(t.Context(), data, recording); err != nil || replayed != (ReplayResult{body.Setup, body.tick, outcome}) {
		t.Errorf("got %v and %v, after %d ticks that ended %s", replayed, err, body.tick, outcome)
	}
	var scene Scene
	player := replays.NewWorldPlayer(&scene)
	for tick, state := range states {
		if err := player.Seek(recording, int64(tick)); err != nil || !reflect.DeepEqual(scene.SceneState, state) {
			t.Fatalf("the scene differs before tick %d: %v", tick, err)
		}
	}
}

func TestDecodeGoldenScene(t *testing.T) {
	const path = "testdata/scene.v1"
	layout, _ := parseFloorDiagram("@.+.G")
	expected := Scene{Setup{2, 3, 4}, layout.Doors, []floor.Exit{{Tile: layout.Start, Switch: grid.Point{X: -1}}}, SceneState{
		Tick: 5, Input: engine.Input{Turn: -3, Fire: true}, Digest: 1 << 63,
		Player: engine.Player{Position: layout.Start.Centre(), Health: 90, Weapon: engine.Pistol},
		Tiles:  encodeValues(layout.Tiles), DoorStates: []engine.DoorState{engine.Opening, engine.Closed},
		Enemies: []Sighting{{7, grid.Vec{X: 9, Y: 9}, true}},
		Items:   []engine.Item{{ID: 1, PlacedItem: floor.PlacedItem{Item: floor.Clip, Tile: layout.Start}}}, Route: []grid.Point{layout.Start},
	}}
	if *update {
		if err := os.WriteFile(path, sceneFormat.Encode(&expected), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var actual Scene
	if err := actual.Set(replays.Scene{World: WorldName, State: runtime.Must(os.ReadFile(path))}); err != nil ||
		!reflect.DeepEqual(actual, expected) {
		t.Errorf("the scene differs: %v", err)
	}
}
