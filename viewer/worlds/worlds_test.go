package worlds

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/warehouse"
	"github.com/bridle/bridle/viewer/canvas"
)

// checkRecordedScenes runs game, and checks that the recorded scene of each tick equals the actual world.
func checkRecordedScenes[T any](t *testing.T, game *play.Game, captureActual func() T, captureRecorded func(play.Scene) T) {
	var file bytes.Buffer
	w := replays.NewWriter(&file)
	states := []T{captureActual()}
	afterTick := game.AfterTick
	game.AfterTick = func(d runtime.Decision) {
		states = append(states, captureActual())
		if afterTick != nil {
			afterTick(d)
		}
	}
	if err := errors.Join(game.Record(w), game.Run(t.Context()), w.Close()); err != nil {
		t.Fatal(err)
	}
	r := runtime.Must(replays.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len())))
	runtime.Must(r.Verify())

	var stage play.Stage
	player := replays.NewWorldPlayer(&stage)
	compare := func(tick int) {
		if err := player.Seek(r, int64(tick)); err != nil || !reflect.DeepEqual(captureRecorded(stage.Scene()), states[tick]) {
			t.Fatalf("the world differs before tick %d: %v", tick, err)
		}
	}
	for tick := range states {
		compare(tick)
	}
	for tick := len(states) - 2; tick >= 0; tick -= 151 {
		compare(tick)
		view := View{Decision: runtime.Must(r.At(0, int64(tick))), OnAgentDrawn: func(canvas.Box, int) {}}
		pictures := map[string]bool{}
		for view.Camera = range ForScene(stage.Scene()).Cameras(view) {
			c := canvas.New(400, 300, 1)
			ForScene(stage.Scene()).Draw(c, c.Bounds(), view)
			pictures[string(c.Image().Pix)] = true
		}
		if len(pictures) != len(ForScene(stage.Scene()).Cameras(view)) {
			t.Errorf("at tick %d two cameras show the same", tick)
		}
	}
}

func saveState(w play.Scene) []byte {
	return w.(interface{ Save() []byte }).Save() //nolint:forcetypeassert // it is a built-in world
}

func TestTheArenaIsShownAsItWas(t *testing.T) {
	world := arena.New(3)
	game := runtime.Must(play.NewGameWithPolicy(play.NewArenaWorld(world), fighter.Policy(), 1200))
	checkRecordedScenes(t, game, func() []byte { return world.Save() }, saveState)
}

func TestACrowdedWarehouseIsShownAsItWas(t *testing.T) {
	world := runtime.Must(warehouse.New(warehouse.Config{Robots: 60, Seed: 2, Hazard: warehouse.West}))
	game := runtime.Must(play.NewGameWithPolicy(play.NewWarehouseWorld(world), warehouse.Policy(), 800))
	orders := map[int]string{100: "stay out of north", 200: "robot 4: halt", 300: "keep under 0.7", 400: "cancel all"}
	game.AfterTick = func(runtime.Decision) {
		if text := orders[world.Tick]; text != "" {
			runtime.Must(game.Order(text))
		}
	}
	checkRecordedScenes(t, game, func() []byte { return world.Save() }, saveState)
}

func TestDoomIsShownAsItWasAcrossMaps(t *testing.T) {
	data := doomtest.OpenGame(t, doomtest.RequireShareware(t))
	body := runtime.Must(doom.Start(doom.Setup{Game: data, Map: data.Maps()[0], Through: data.Maps()[1], Skill: 1, TimeoutTics: doom.DefaultTimeoutTics}))
	defer body.Close()
	game := runtime.Must(play.NewGameWithPolicy(play.NewDoomWorld(body, body), fighter.Policy(), play.NoTickLimit))
	if picture := game.RenderPicture(); picture == nil || picture.Bounds().Dx() != 320 {
		t.Errorf("the engine's picture is %v", picture)
	}
	type sceneSummary struct {
		Name            string
		Position        play.DoomPoint
		Route, Monsters int
	}
	checkRecordedScenes(t, game, func() sceneSummary {
		position := body.Player().Position
		rounded := play.DoomPoint{X: int32(math.Round(position.X)), Y: int32(math.Round(position.Y))}
		return sceneSummary{body.Map().ID.String(), rounded, len(body.AppendRoute(nil)), len(body.AppendMonsters(nil))}
	}, func(world play.Scene) sceneSummary {
		w := world.(*play.DoomScene) //nolint:forcetypeassert // nothing else was recorded
		return sceneSummary{w.Name, w.Player.Position, len(w.Route), len(w.Monsters)}
	})
	if body.Map().ID != data.Maps()[1] {
		t.Error("the game never reached its second map")
	}
}

func TestLabelsDoNotOverlap(t *testing.T) {
	available, anchor, label := canvas.Rect(0, 0, 300, 200), canvas.Rect(140, 90, 20, 20), canvas.Rect(0, 0, 60, 17)
	var occupied []canvas.Box
	for range 4 {
		bounds := placeLabel(available, anchor, label, occupied)
		for _, box := range append(occupied, anchor) {
			if intersection := bounds.Intersect(box); intersection.W*intersection.H > 0 {
				t.Errorf("%v lies over %v", bounds, box)
			}
		}
		occupied = append(occupied, bounds)
	}
	if bounds := placeLabel(available, canvas.Rect(285, 0, 10, 10), label, nil); bounds.Intersect(available) != bounds {
		t.Errorf("in a corner, %v leaves the room", bounds)
	}
}
