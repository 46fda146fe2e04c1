package worlds

import "github.com/bridle/bridle/viewer/canvas"

// engineAspect is the display aspect ratio of the engines' 320×200 pictures.
const engineAspect = 4.0 / 3

func engineCameras(view View) []string {
	if view.Picture == nil {
		return fighterCameras[:firstPersonCamera]
	}
	return fighterCameras
}

// drawEngine lays out an engine's picture, if there is one, and its top-down map. The follow camera shows viewHeight map
// units vertically.
func drawEngine(c canvas.Canvas, box canvas.Box, view View, player canvas.Point, viewHeight float64, mapBounds canvas.Box, drawTopDown func(canvas.Canvas, transform, View)) {
	c = c.WithClip(box)
	c.Fill(box, voidColour)
	followTransform := transform{player, box.Centre(), box.H / viewHeight}
	switch {
	case view.Camera == wholeMapCamera:
		drawTopDown(c, fitTransform(mapBounds, box.Inset(16, 24)), view)
	case view.Picture == nil:
		drawTopDown(c, followTransform, view)
		drawCards(c, canvas.CentredAt(canvas.Pt(box.Centre().X, box.Bottom()-18), min(box.W-20, 520), 24), view, 0)
	case view.Camera == followCamera:
		followTransform.canvasOrigin, view.insetBox = followCentre(box), insetBounds(box, engineAspect)
		drawTopDown(c, followTransform, view)
		drawInset(c, view.insetBox, func(c canvas.Canvas, insetBox canvas.Box) { drawPicture(c, insetBox, view) })
	default:
		available := box
		available.CutTop(40) // keeps the engine's messages clear of the camera tabs
		width := min(available.W, available.H*engineAspect)
		drawPicture(c, canvas.CentredAt(available.Centre(), width, width/engineAspect), view)
		drawInset(c, insetBounds(box.Inset(0, 0.16*box.H), engineAspect), func(c canvas.Canvas, insetBox canvas.Box) {
			drawTopDown(c, transform{player, insetBox.Centre(), insetBox.H / viewHeight}, view)
		})
	}
}

func drawPicture(c canvas.Canvas, box canvas.Box, view View) {
	const viewportFraction = 168.0 / 200 // of the picture's height, above the status bar
	c.DrawImage(box, view.Picture)
	drawCards(c, canvas.Rect(box.X, box.Y+viewportFraction*box.H-24, box.W, 24), view, viewportFraction*box.H-24)
}
