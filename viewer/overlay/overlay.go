// Package overlay draws the viewer's panels for one agent over an ebiten game, with its debug shapes, the order box, pause and
// step. It also swaps each policy file into its agents when the file is saved.
//
//	debug := overlay.Wrap(game, overlay.Options{})
//	debug.Add("guard", agent)
//	err := ebiten.RunGame(debug)
//
// The agents must tick inside the game's Update. Call the overlay's methods from there, or before the game runs.
package overlay

import (
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/input"
	"github.com/bridle/bridle/viewer/internal/inspector"
)

// Options configures an Overlay. The zero value suits a game that runs in its policy's directory, and has no camera.
type Options struct {
	// PolicyDirectory is the directory that the file names given to runtime.Load are relative to.
	PolicyDirectory string
	// Camera returns the transform from the coordinates of debug shapes to those of the game's screen.
	Camera func() ebiten.GeoM
	// IsHidden starts the overlay hidden. F12 shows it.
	IsHidden bool
}

// Overlay is an ebiten.Game that runs another, and draws over it.
type Overlay struct {
	game       ebiten.Game
	camera     func() ebiten.GeoM
	inspector  *inspector.Inspector
	keyboard   *input.Keyboard
	lastUpdate time.Time

	panels, shapes  surface
	gameToPanels    ebiten.GeoM // from the game's screen to the panels' points, as of the last frame
	shapeProjection ebiten.GeoM // with which shapes was drawn
}

// Wrap returns the game to pass to ebiten.RunGame in place of game.
func Wrap(game ebiten.Game, options Options) *Overlay {
	return &Overlay{
		game: game, camera: options.Camera, inspector: inspector.New(options.PolicyDirectory, options.IsHidden),
		keyboard: input.NewKeyboard(), lastUpdate: time.Now(),
	}
}

// Add lists agent under name, in place of any agent with that name. The first one is shown.
func (o *Overlay) Add(name string, agent *runtime.Agent) { o.inspector.Add(name, agent) }

// Remove stops listing agent, and reloading its policy.
func (o *Overlay) Remove(agent *runtime.Agent) { o.inspector.Remove(agent) }

// Select shows agent, which must have been added.
func (o *Overlay) Select(agent *runtime.Agent) { o.inspector.Select(agent) }

// Update handles the overlay's input, and updates the game. It skips the game's update while the game is paused, and while
// the overlay has the keyboard or the mouse.
func (o *Overlay) Update() error {
	now := time.Now()
	if inpututil.IsKeyJustPressed(ebiten.KeyF12) {
		o.inspector.ToggleHidden()
	}
	if !o.inspector.IsHidden() {
		o.handleShortcuts()
		o.keyboard.Read(o.inspector, now)
		input.ReadMouse(o.inspector, canvas.Pt(o.gameToPanels.Apply(ebiten.CursorPositionF())))
	}
	elapsed := now.Sub(o.lastUpdate)
	o.lastUpdate = now
	return o.inspector.Update(elapsed, o.game.Update)
}

func (o *Overlay) handleShortcuts() {
	const stepRepeatDelay = 24 // updates
	switch {
	case inpututil.IsKeyJustPressed(ebiten.KeyF5):
		o.inspector.TogglePause()
	case inpututil.IsKeyJustPressed(ebiten.KeyF6), inpututil.KeyPressDuration(ebiten.KeyF6) > stepRepeatDelay:
		o.inspector.Step()
	case inpututil.IsKeyJustPressed(ebiten.KeyF7) && ebiten.IsKeyPressed(ebiten.KeyShift):
		o.inspector.SelectNext(-1)
	case inpututil.IsKeyJustPressed(ebiten.KeyF7):
		o.inspector.SelectNext(1)
	case inpututil.IsKeyJustPressed(ebiten.KeyF8):
		o.inspector.StartTyping()
	}
}

// Draw draws the game.
func (o *Overlay) Draw(screen *ebiten.Image) { o.game.Draw(screen) }

// Layout returns the game's layout.
func (o *Overlay) Layout(width, height int) (screenWidth, screenHeight int) {
	return o.game.Layout(width, height)
}

// LayoutF returns the game's layout, from its LayoutF if it has one.
func (o *Overlay) LayoutF(width, height float64) (screenWidth, screenHeight float64) {
	if game, ok := o.game.(ebiten.LayoutFer); ok {
		return game.LayoutF(width, height)
	}
	w, h := o.game.Layout(max(int(width), 1), max(int(height), 1))
	return float64(w), float64(h)
}
