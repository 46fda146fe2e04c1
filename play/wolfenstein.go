package play

import (
	"image"

	"github.com/bridle/bridle/actuators/wolf3d"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/sim/fighter"
)

type wolfensteinWorld struct {
	fighterWorld
	player *wolf3d.Body
}

// NewWolfensteinWorld returns the World of a running Wolfenstein 3D engine.
func NewWolfensteinWorld(body *wolf3d.Body) World {
	return &wolfensteinWorld{fighterWorld{body: body}, body}
}

func (w *wolfensteinWorld) recordScenes(writer *replays.Writer) (func() error, error) {
	return w.player.RecordScenes(writer)
}

func (w *wolfensteinWorld) renderPicture() (*image.Paletted, error) {
	return w.player.Engine.RenderPicture()
}

// WolfensteinScene is a recorded game of Wolfenstein 3D.
type WolfensteinScene struct{ wolf3d.Scene }

func decodeWolfensteinScene(state []byte) (Scene, error) {
	var scene WolfensteinScene
	if err := scene.Set(replays.Scene{World: wolf3d.WorldName, State: state}); err != nil {
		return nil, err
	}
	return &scene, scene.checkLimits()
}

// TicksPerSecond implements Scene.
func (*WolfensteinScene) TicksPerSecond() float64 { return fighter.TicksPerSecond }

func (s *WolfensteinScene) applyMotion(motion []byte) error {
	if err := s.Move(motion); err != nil {
		return err
	}
	return s.checkLimits()
}

func (s *WolfensteinScene) checkLimits() error {
	if max(len(s.Doors), len(s.Items), len(s.Enemies), len(s.Route)) > MaxSceneItems {
		return errSceneTooLarge
	}
	return nil
}
