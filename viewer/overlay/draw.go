package overlay

import (
	"image"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/inspector"
)

// panelOpacity lets the game show faintly through the panels.
const panelOpacity = 0.95

// surface is a canvas, and its copy on the GPU.
type surface struct {
	canvas  canvas.Canvas
	texture *ebiten.Image
}

// update resizes the surface, calls draw, and uploads the canvas if draw reports that it changed. isNew is set for an empty canvas.
func (s *surface) update(size image.Point, scale float64, draw func(c canvas.Canvas, isNew bool) bool) {
	isNew := s.texture == nil || s.texture.Bounds().Size() != size || s.canvas.Scale() != scale
	if isNew {
		if s.texture != nil {
			s.texture.Deallocate()
		}
		s.canvas, s.texture = canvas.New(size.X, size.Y, scale), ebiten.NewImage(size.X, size.Y)
	}
	if draw(s.canvas, isNew) {
		s.texture.WritePixels(s.canvas.Image().Pix)
	}
}

// DrawFinalScreen scales the game's picture to the window, and draws the overlay over it at the window's own resolution.
func (o *Overlay) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, gameToScreen ebiten.GeoM) {
	if game, ok := o.game.(ebiten.FinalScreenDrawer); ok {
		game.DrawFinalScreen(screen, offscreen, gameToScreen)
	} else {
		ebiten.DefaultDrawFinalScreen(screen, offscreen, gameToScreen)
	}
	size := screen.Bounds().Size()
	if o.inspector.IsHidden() || min(size.X, size.Y) < 1 {
		return
	}
	// The panels shrink in a small window, and take at most half of its width.
	scale := min(float64(size.Y)/inspector.MinHeight, float64(size.X)/(2*inspector.Width))
	if monitor := ebiten.Monitor(); monitor != nil {
		scale = min(scale, monitor.DeviceScaleFactor())
	}
	if o.inspector.HasShapes() {
		o.drawShapes(screen, gameToScreen, scale)
	}
	o.panels.update(image.Pt(max(int(inspector.Width*scale), 1), size.Y), scale, o.inspector.DrawPanels)
	left := float64(size.X - o.panels.texture.Bounds().Dx())
	var options ebiten.DrawImageOptions
	options.GeoM.Translate(left, 0)
	options.ColorScale.ScaleAlpha(panelOpacity)
	screen.DrawImage(o.panels.texture, &options)

	o.gameToPanels = gameToScreen
	o.gameToPanels.Translate(-left, 0)
	o.gameToPanels.Scale(1/scale, 1/scale)
}

func (o *Overlay) drawShapes(screen ebiten.FinalScreen, gameToScreen ebiten.GeoM, scale float64) {
	var projection ebiten.GeoM
	if o.camera != nil {
		projection = o.camera()
	}
	projection.Concat(gameToScreen)
	projection.Scale(1/scale, 1/scale)
	project := func(x, y float64) canvas.Point { return canvas.Pt(projection.Apply(x, y)) }
	o.shapes.update(screen.Bounds().Size(), scale, func(c canvas.Canvas, isNew bool) bool {
		return o.inspector.DrawShapes(c, project, isNew || projection != o.shapeProjection)
	})
	o.shapeProjection = projection
	screen.DrawImage(o.shapes.texture, nil)
}
