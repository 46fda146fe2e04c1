// Package window shows a viewer on the screen, and forwards keyboard and mouse input to it.
package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/bridle/bridle/viewer"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/input"
)

// ErrNoDisplay is returned if no window can be opened.
var ErrNoDisplay = errors.New("there is no display to open a window on")

// Window configures a window.
type Window struct {
	// Start creates the viewer. It is called only after the window has opened.
	Start func() (*viewer.Viewer, error)
	// CloseAtEnd closes the window when its live run ends.
	CloseAtEnd bool
}

// Show runs the window until it is closed, ctx is done or the display is lost, and then closes the viewer. Call it once,
// from the main goroutine.
func (w Window) Show(ctx context.Context) error {
	g := &ebitenGame{Window: w, done: ctx.Done(), keyboard: input.NewKeyboard()}
	err := runOnDisplay(ctx, g.run)
	g.Lock() // never unlocked, so that a window thread that lost its display cannot use the viewer again
	switch {
	case g.viewer != nil:
		return errors.Join(err, g.viewer.Close())
	case err != nil && !g.isOpened && !errors.Is(err, ErrNoDisplay):
		return fmt.Errorf("%w (%w)", ErrNoDisplay, err)
	}
	return err
}

func (g *ebitenGame) run() error {
	ebiten.SetWindowTitle("Bridle")
	ebiten.SetWindowSize(initialWindowSize())
	ebiten.SetWindowSizeLimits(800, 450, -1, -1)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetScreenClearedEveryFrame(false)
	return ebiten.RunGame(g)
}

func initialWindowSize() (width, height int) {
	width, height = 1440, 900
	if monitor := ebiten.Monitor(); monitor != nil {
		if w, h := monitor.Size(); w > 0 && h > 0 {
			return min(width, w), min(height, max(h-80, min(h, 720)))
		}
	}
	return width, height
}

type ebitenGame struct {
	Window
	done <-chan struct{}

	// The mutex guards viewer. No call to the display is made while it is held, because such a call may never return.
	sync.Mutex
	isOpened   bool
	viewer     *viewer.Viewer
	lastUpdate time.Time

	canvas       canvas.Canvas
	pixelDensity float64
	isResized    bool
	title        string
	cursor       ebiten.CursorShapeType
	keyboard     *input.Keyboard
}

func (g *ebitenGame) Update() error {
	title := g.title
	err := g.update()
	ebiten.SetCursorShape(g.cursor)
	if g.title != title {
		ebiten.SetWindowTitle("Bridle: " + g.title)
	}
	return err
}

func (g *ebitenGame) update() (err error) {
	g.Lock()
	defer g.Unlock()
	if !g.isOpened {
		g.isOpened = true
		g.viewer, err = g.Start()
		if err != nil {
			return err
		}
		g.lastUpdate = time.Now()
	}
	select {
	case <-g.done:
		return ebiten.Termination
	default:
	}
	now := time.Now()
	g.keyboard.Read(g.viewer, now)
	g.cursor = ebiten.CursorShapeDefault
	if input.ReadMouse(g.viewer, canvas.Pt(ebiten.CursorPositionF()).Scale(1/g.canvas.Scale())) {
		g.cursor = ebiten.CursorShapePointer
	}
	g.viewer.Update(now.Sub(g.lastUpdate))
	g.lastUpdate, g.title = now, g.viewer.Title()
	if g.CloseAtEnd && g.viewer.HasEnded() {
		return ebiten.Termination
	}
	return nil
}

func (g *ebitenGame) Draw(screen *ebiten.Image) {
	if screen.Bounds() == g.canvas.Image().Rect && g.redraw() {
		screen.WritePixels(g.canvas.Image().Pix)
	}
}

// redraw draws a frame if one is needed, and reports whether it did.
func (g *ebitenGame) redraw() bool {
	g.Lock()
	defer g.Unlock()
	if g.viewer == nil || !g.viewer.NeedsRedraw() && !g.isResized {
		return false
	}
	g.viewer.Draw(g.canvas)
	g.isResized = false
	return true
}

// Layout returns the window's size in physical pixels, so that the frame is not scaled after drawing.
func (g *ebitenGame) Layout(width, height int) (int, int) {
	pixelDensity := scaleFactor(ebiten.Monitor(), g.pixelDensity)
	width, height = max(int(math.Round(float64(width)*pixelDensity)), 1), max(int(math.Round(float64(height)*pixelDensity)), 1)
	if image := g.canvas.Image(); image == nil || image.Rect.Dx() != width || image.Rect.Dy() != height || pixelDensity != g.pixelDensity {
		g.canvas, g.pixelDensity, g.isResized = viewer.NewCanvas(width, height, pixelDensity), pixelDensity, true
	}
	return width, height
}

// scaleFactor returns the pixels per point of monitor. While no monitor is connected, monitor is nil and the result is
// previous, or 1 if there is no previous value.
func scaleFactor(monitor *ebiten.MonitorType, previous float64) float64 {
	if monitor == nil {
		return cmp.Or(previous, 1)
	}
	return monitor.DeviceScaleFactor()
}
