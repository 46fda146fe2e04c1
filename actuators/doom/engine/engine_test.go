package engine_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/internal/need"
)

func startEngine(t *testing.T, game *wad.Game, id wad.MapID) *engine.Engine {
	t.Helper()
	gameEngine, err := engine.Start(game, id, 4)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(gameEngine.Close)
	return gameEngine
}

func runTics(t *testing.T, gameEngine *engine.Engine, command engine.Command, tics int) {
	t.Helper()
	for range tics {
		if err := gameEngine.RunTic(command); err != nil {
			t.Fatal(err)
		}
	}
}

func TestDemoBytes(t *testing.T) {
	demo := engine.Demo{Map: wad.MapID{Number: 7}, Skill: 3,
		Commands: []engine.Command{{Forward: 50, Side: -40, Turn: -1, Buttons: engine.Fire | engine.SelectWeapon(engine.SuperShotgun)}}}
	expected := slices.Concat([]byte{109, 2, 1, 7, 0, 0, 0, 0, 0, 1, 0, 0, 0, 50, 216, 255, 21}, make([]byte, 40), []byte{0x80})
	if actual := demo.Bytes(); !bytes.Equal(actual, expected) {
		t.Errorf("got %v", actual)
	}
}

func TestMonstersOutOfSightAreNotSent(t *testing.T) {
	gameEngine := startEngine(t, doomtest.OpenCorridorGame(t,
		doomtest.Room{Length: 64, Ceiling: 128},
		doomtest.Room{Length: 16, Entry: doomtest.Line{Special: 31}},
		doomtest.Room{Length: 512, Ceiling: 128, Things: []int16{3001, 2012}},
	), doomtest.FirstMap)
	hasKind := func(kind engine.Kind) bool {
		return slices.ContainsFunc(gameEngine.Frame.Things, func(thing engine.Thing) bool { return thing.Kind == kind })
	}
	runTics(t, gameEngine, engine.Command{}, 5)
	if hasKind(engine.Monster) || !hasKind(engine.Pickup) {
		t.Errorf("behind a closed door: %+v", gameEngine.Frame.Things)
	}
	runTics(t, gameEngine, engine.Command{Buttons: engine.Use}, 50)
	if !hasKind(engine.Monster) {
		t.Errorf("through an open door: %+v", gameEngine.Frame.Things)
	}
}

func TestRenderPictureDoesNotChangeGameState(t *testing.T) {
	game := doomtest.OpenGame(t, doomtest.RequireShareware(t))
	rendered, unrendered := startEngine(t, game, doomtest.FirstMap), startEngine(t, game, doomtest.FirstMap)
	pictures := map[string]bool{}
	for range 20 {
		command := engine.Command{Forward: 50, Turn: 1, Buttons: engine.Fire}
		runTics(t, rendered, command, 10)
		runTics(t, unrendered, command, 10)
		picture, err := rendered.RenderPicture()
		if err != nil {
			t.Fatal(err)
		}
		pictures[string(picture.Pix)] = true
		if colours := len(slices.Compact(slices.Sorted(slices.Values(picture.Pix)))); picture.Rect.Dx() != 320 ||
			picture.Rect.Dy() != 200 || colours < 40 {
			t.Fatalf("a picture of %v in %d colours", picture.Rect, colours)
		}
	}
	if len(pictures) < 20 || !reflect.DeepEqual(rendered.Frame, unrendered.Frame) {
		t.Errorf("%d different pictures; players %+v and %+v", len(pictures), rendered.Frame.Player, unrendered.Frame.Player)
	}
}

func TestDOOMIIStartsAndMoves(t *testing.T) {
	gameEngine := startEngine(t, doomtest.OpenGame(t, doomtest.RequireFreedoom(t, "2")), wad.MapID{Number: 1})
	from := gameEngine.Frame.Player.Position
	runTics(t, gameEngine, engine.Command{Forward: 50}, 20)
	if gameEngine.Frame.Player.Position.Dist(from) < 16 {
		t.Errorf("the player did not move from %v", from)
	}
}

func TestStartErrorIncludesEngineOutput(t *testing.T) {
	doomtest.RequireFreedoom(t, "1")
	incompleteGame := doomtest.OpenGame(t, doomtest.WriteTempWAD(t, doomtest.BuildCorridorWAD("IWAD", doomtest.Room{Length: 64, Ceiling: 128})))
	if _, err := engine.Start(incompleteGame, doomtest.FirstMap, 3); err == nil ||
		!strings.Contains(err.Error(), "dsda-doom exited with status 255; last output") {
		t.Errorf("got %v", err)
	}
}

func TestMissingDependencyErrorsIncludeHint(t *testing.T) {
	game, other := doomtest.OpenGame(t, doomtest.RequireShareware(t)), need.Program(t, "crispy-doom")
	directory := t.TempDir()
	t.Setenv("PATH", directory)
	t.Setenv("XDG_CACHE_HOME", directory)
	if _, err := engine.Start(game, doomtest.FirstMap, 3); err == nil || !strings.Contains(err.Error(), "apt install gcc") {
		t.Errorf("with no compiler: %v", err)
	}
	if err := os.Symlink(other, filepath.Join(directory, "dsda-doom")); err != nil {
		t.Fatal(err)
	}
	if _, err := engine.Start(game, doomtest.FirstMap, 3); err == nil || !strings.Contains(err.Error(), "offsets.sh") {
		t.Errorf("with an unknown build: %v", err)
	}
}
