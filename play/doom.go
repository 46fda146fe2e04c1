package play

import (
	"image"
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/sim/fighter"
)

// doomSceneInterval is long, because a map is large to store and a motion is cheap to replay.
const doomSceneInterval = 2048

type doomWorld struct {
	fighterWorld
	player     *doom.Body
	currentMap *wad.Map // the map whose lines are in scene
	scene      DoomScene
}

// NewDoomWorld returns the World of a running DOOM engine. The agent drives driven, which is body or a wrapper that adds
// sensors to it.
func NewDoomWorld(body *doom.Body, driven fighter.Body) World {
	return &doomWorld{fighterWorld: fighterWorld{body: driven}, player: body}
}

func (w *doomWorld) renderPicture() (*image.Paletted, error) { return w.player.RenderPicture() }

func (w *doomWorld) recordScenes(writer *replays.Writer) (func() error, error) {
	w.updateScene()
	sceneWriter, err := writer.RecordWorld(0, w.scene.encode())
	return func() error {
		previous, previousMap := w.scene, w.currentMap
		w.updateScene()
		motion := doomMotion{w.scene.Player, copyIfChanged(previous.Route, w.scene.Route), copyIfChanged(previous.Monsters, w.scene.Monsters)}
		sceneWriter.WriteMotion(stored.MarshalWithoutFieldNames(motion))
		if w.currentMap != previousMap || (w.lastDecision.Tick()+1)%doomSceneInterval == 0 {
			sceneWriter.WriteScene(w.scene.encode())
		}
		return nil
	}, err
}

// updateScene copies the engine's state into w.scene.
func (w *doomWorld) updateScene() {
	scene := &w.scene
	if current := w.player.Map(); current != w.currentMap {
		w.currentMap, scene.Name, scene.Lines = current, current.ID.String(), selectVisibleLines(current)
	}
	scene.Player, scene.Route, scene.Monsters = toDoomActor(w.player.Player().Thing, true), nil, nil
	for _, point := range w.player.AppendRoute(nil) {
		scene.Route = append(scene.Route, toDoomPoint(point))
	}
	for _, monster := range w.player.AppendMonsters(nil) {
		scene.Monsters = append(scene.Monsters, toDoomActor(monster.Thing, monster.InSight))
	}
}

func toDoomPoint(v geometry.Vec) DoomPoint {
	return DoomPoint{int32(math.Round(v.X)), int32(math.Round(v.Y))}
}

func toDoomActor(t engine.Thing, inSight bool) DoomActor {
	return DoomActor{t.ID, toDoomPoint(t.Position), int(math.Round(t.Angle * 180 / math.Pi)), int(t.Radius), inSight}
}

// copyIfChanged returns nil if current equals previous, and else a copy of current that is not nil even if it is empty.
func copyIfChanged[T comparable](previous, current []T) *[]T {
	if slices.Equal(previous, current) {
		return nil
	}
	return new(append([]T{}, current...))
}

// selectVisibleLines omits the plain lines between two sectors of the same floor height.
func selectVisibleLines(m *wad.Map) (lines []DoomLine) {
	for _, l := range m.Lines {
		line := DoomLine{From: toDoomPoint(l.A), To: toDoomPoint(l.B)}
		switch special := level.LookupSpecial(l.Special); {
		case special.Effect.IsExit():
			line.Kind = ExitLine
		case special.Activation == level.BySwitch || special.Activation == level.ByDoorUse:
			line.Kind = UsableLine
		case l.Back < 0 || l.Blocking:
			line.Kind = WallLine
		case m.Sectors[l.Front].Floor == m.Sectors[l.Back].Floor:
			continue
		}
		lines = append(lines, line)
	}
	return lines
}
