// Package worlds draws the recorded scenes of the arena, the warehouse, DOOM and Wolfenstein 3D.
package worlds

import (
	"image"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
)

// World draws a recorded scene.
type World interface {
	Title() string
	Timing() Timing
	// Cameras returns the names of the available cameras.
	Cameras(View) []string
	Draw(c canvas.Canvas, box canvas.Box, view View)
}

// Timing is the playback timing of a world.
type Timing struct {
	TicksPerSecond float64
	Speed          float64 // the default playback speed
	IsInterpolated bool    // positions are interpolated between ticks
}

// View is the agent, the decision and the camera that a world is drawn for.
type View struct {
	Agent             int
	Decision          runtime.Decision
	Camera            int
	RemainingFraction float64     // of the interpolation toward this tick
	Picture           image.Image // the engine's picture, or nil
	CameraTabs        canvas.Box  // an overlay that labels avoid
	// OnAgentDrawn is called with the bounds of each agent, so that a click can select it.
	OnAgentDrawn func(bounds canvas.Box, agent int)

	insetBox canvas.Box // another overlay
}

// ForScene returns the World that draws scene.
func ForScene(scene play.Scene) World {
	switch scene := scene.(type) {
	case play.ArenaScene:
		return arenaWorld{scene}
	case play.WarehouseScene:
		return warehouseWorld{scene}
	case *play.DoomScene:
		return doomWorld{scene}
	case *play.WolfensteinScene:
		return wolfensteinWorld{scene}
	}
	return nil
}
