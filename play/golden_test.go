package play

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/warehouse"
)

var update = flag.Bool("update", false, "rewrite the golden recordings")

func newGoldenGames() map[string]*Game {
	simulator := runtime.Must(warehouse.New(warehouse.Config{Robots: 3}))
	return map[string]*Game{
		arenaName:     runtime.Must(NewGameWithPolicy(NewArenaWorld(arena.New(1)), fighter.Policy(), sceneInterval-1)),
		warehouseName: runtime.Must(NewGameWithPolicy(NewWarehouseWorld(simulator), warehouse.Policy(), sceneInterval-1)),
	}
}

func saveState(scene Scene) []byte {
	return scene.(interface{ Save() []byte }).Save() //nolint:forcetypeassert // it is a built-in world
}

// A built-in world is simulated again from its intents, so a change to its rules would change how old recordings are drawn.
func TestGoldenScenesReplayToTheSameState(t *testing.T) {
	for name, game := range newGoldenGames() {
		path := filepath.Join("testdata", name)
		if *update {
			w := runtime.Must(replays.Create(path+".replay", true))
			if err := errors.Join(game.Record(w), game.Run(t.Context()), w.Close()); err != nil {
				t.Fatal(err)
			}
		}
		var stage Stage
		r := runtime.Must(replays.Open(path + ".replay"))
		if err := errors.Join(replays.NewWorldPlayer(&stage).Seek(r, sceneInterval-1), r.Close()); err != nil {
			t.Fatal(err)
		}
		if *update {
			if err := os.WriteFile(path+".state", saveState(stage.Scene()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(saveState(stage.Scene()), runtime.Must(os.ReadFile(path+".state"))) {
			t.Errorf("the %s plays differently: raise the version of its saved state, and run this test with -update", name)
		}
	}
}

func TestGoldenDoomScene(t *testing.T) {
	const motion = "\x93\x95\x01\x92\t\bZ\x10\u00d0\xc0"
	expected := &DoomScene{"MAP01", []DoomLine{{DoomPoint{0, 0}, DoomPoint{64, -8}, ExitLine}}, DoomActor{1, DoomPoint{9, 8}, 90, 16, true}, []DoomPoint{}, []DoomActor{{7, DoomPoint{40, 2}, 180, 20, false}}}
	path := filepath.Join("testdata", "doom.state")
	if *update {
		before := *expected
		before.Player.Position.X, before.Route = 8, []DoomPoint{{30, 4}}
		if err := os.WriteFile(path, doomFormat.Encode(&before), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var stage Stage
	if err := errors.Join(stage.Set(replays.Scene{World: doomName, State: runtime.Must(os.ReadFile(path))}), stage.Move([]byte(motion))); err != nil || !reflect.DeepEqual(stage.Scene(), expected) {
		t.Errorf("it reads as %+v: %v", stage.Scene(), err)
	}
}
