package viewer

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/widgets"
	"github.com/bridle/bridle/viewer/worlds"
)

func (p painter) drawWorld(box canvas.Box) {
	p = p.clipTo(box)
	p.Fill(box, theme.Card)
	switch {
	case p.player == nil && p.seekErr == nil:
		p.DrawTextCentred(box, theme.Body, theme.Muted, "There is no tick yet.")
	case p.player == nil:
	case p.world == nil && p.shapeMap.HasContent():
		p.drawShapesOrPlots(box)
	case p.world == nil:
		p.drawPlots(box)
	default:
		p.drawScene(box, p.world)
	}
	p.MaskCorners(box, widgets.CornerRadius, theme.Background)
	p.StrokeRounded(box, widgets.CornerRadius, theme.Card)
	switch {
	case p.seekErr != nil:
		p.DrawAlert(box, "Tick "+widgets.FormatThousands(p.tick)+" cannot be shown", p.seekErr)
	case p.reloader.Err != nil:
		p.DrawAlert(box, "The saved policy is refused, and the old rules go on", p.reloader.Err)
	case p.sceneErr != nil:
		p.DrawAlert(box, "The world cannot be drawn", p.sceneErr)
	}
}

func (p painter) drawScene(box canvas.Box, world worlds.World) {
	view := worlds.View{Agent: p.track, Decision: p.decision, OnAgentDrawn: func(bounds canvas.Box, agent int) {
		if agent < len(p.tracks) {
			p.AddTarget(widgets.Target{Box: bounds, OnClick: func() { p.selectTrack(agent) }})
		}
	}}
	if p.isPlaying && !p.isPinnedToEnd {
		view.RemainingFraction = 1 - p.tickFraction
	}
	if p.live != nil && p.tick == p.lastTick() {
		view.Picture = p.picture
	}
	cameras := world.Cameras(view)
	view.Camera = p.camera % len(cameras)
	view.CameraTabs = canvas.Rect(box.X+10, box.Y+10, 0, 22)
	for _, name := range cameras {
		view.CameraTabs.W += p.MeasureButton(name) + 4
	}
	world.Draw(p.Canvas, box, view)
	p.drawCameraTabs(box, cameras)
}

// drawShapesOrPlots draws the debug shapes of a recording that has no built-in world. Its second camera is the plots.
func (p painter) drawShapesOrPlots(box canvas.Box) {
	cameras := []string{"Shapes", "Plots"}
	if p.camera%len(cameras) == 0 {
		p.DrawMap(box, &p.shapeMap)
	} else {
		p.drawPlots(canvas.Rect(box.X, box.Y+32, box.W, box.H-32))
	}
	p.drawCameraTabs(box, cameras)
}

func (p painter) drawCameraTabs(box canvas.Box, cameras []string) {
	tabs := canvas.Rect(box.X+10, box.Y+10, box.W, 22)
	for i, name := range cameras {
		tab := tabs.CutLeft(p.MeasureButton(name))
		p.FillRounded(tab.Inset(-2, -2), 8, theme.Background)
		p.DrawTextButton(tab, name, i == p.camera%len(cameras), func() { p.camera = i })
		tabs.CutLeft(4)
	}
}
