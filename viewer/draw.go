package viewer

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// The minimum size of the layout, in points.
const (
	minWidth  = 1280
	minHeight = 720
)

const panelGap = 8

// NewCanvas returns a canvas of width×height pixels, for a screen with pixelDensity pixels per point. A small canvas scales
// the drawing down to fit, and a large one uses half of its extra size for larger text.
func NewCanvas(width, height int, pixelDensity float64) canvas.Canvas {
	scale := min(float64(width)/minWidth, float64(height)/minHeight)
	return canvas.New(width, height, min(scale, (scale+pixelDensity)/2))
}

// Layout is the position of each part of the viewer.
type Layout struct {
	Header, World, OrderBox, Timeline canvas.Box
	Panels                            [panels.StageCount]canvas.Box
}

// ComputeLayout divides available. The height that rowCount rows of facts or goals do not need goes to the panels below
// them.
func ComputeLayout(available canvas.Box, rowCount int) (l Layout) {
	available = available.Inset(panelGap+2, 0)
	l.Header = available.CutTop(44)
	available.CutBottom(panelGap + 2)
	l.Timeline = available.CutBottom(78)
	available.CutBottom(panelGap)

	left := available.CutLeft(0.45 * available.W)
	l.Panels[panels.Action], l.OrderBox = left.CutTop(104), left.CutBottom(widgets.OrderBoxHeight)
	l.World = left.Inset(0, panelGap)

	lower := available.CutBottom(min(max(available.H-48*float64(rowCount+1), 0.25*available.H, 168), 0.55*available.H))
	available.CutBottom(panelGap)
	columnWidth := available.W / 3
	l.Panels[panels.Facts], l.Panels[panels.Goals] = available.CutLeft(columnWidth+30), available
	l.Panels[panels.Orders], l.Panels[panels.Projection], l.Panels[panels.Memory] = lower.CutLeft(columnWidth), lower.CutLeft(columnWidth), lower
	for stage := range panels.Action {
		l.Panels[stage].CutLeft(panelGap)
	}
	return l
}

func (v *Viewer) computeLayout(c canvas.Canvas) Layout {
	return ComputeLayout(c.Bounds(), max(len(v.sheet[panels.Goals].Rows), len(v.sheet[panels.Facts].Rows)*4/5))
}

// painter draws one frame, and collects its hit targets.
type painter struct {
	*Viewer
	widgets.Painter
}

// Draw draws a complete frame on c.
func (v *Viewer) Draw(c canvas.Canvas) {
	v.pointer.ClearTargets()
	v.needsRedraw, v.timeSinceDraw = false, 0
	p, layout := painter{v, widgets.Painter{Canvas: c, Pointer: &v.pointer, IsInert: v.isHelpVisible}}, v.computeLayout(c)
	c.Fill(c.Bounds(), theme.Background)
	p.drawHeader(layout.Header)
	p.DrawAction(layout.Panels[panels.Action], v.sheet[panels.Action].Rows)
	p.drawWorld(layout.World)
	p.drawOrderBox(layout.OrderBox)
	for stage := range panels.Action {
		p.DrawPanel(layout.Panels[stage], widgets.PanelView{
			Stage: stage, Sheet: &v.sheet, Recent: v.recent, List: &v.panelLists[stage], IsFocused: v.focus == stage, OnStrike: v.strikeRule, OnSeek: v.PauseAt,
		})
	}
	p.drawTimeline(layout.Timeline)
	if v.isHelpVisible {
		p.drawHelp()
	}
}

func (p painter) clipTo(box canvas.Box) painter { return painter{p.Viewer, p.ClipTo(box)} }

func (p painter) drawHeader(box canvas.Box) {
	box = box.Inset(2, 10)
	drawRightButton := func(label string, onClick func()) {
		p.DrawTextButton(box.CutRight(p.MeasureButton(label)), label, false, onClick)
		box.CutRight(6)
	}
	drawRightButton("?  Help", func() { p.isHelpVisible = true })
	box.CutRight(p.drawSearch(box) + 2)
	if len(p.parents) > 0 {
		drawRightButton("Leave this branch", p.leaveBranch)
	}
	if len(p.tracks) > 1 {
		box.CutRight(10)
		drawRightButton("›", func() { p.selectTrack(p.track + 1) })
		name := fmt.Sprintf("%s  (%d agents)", p.Truncate(theme.Title, p.tracks[p.track].Name, 200), len(p.tracks))
		p.DrawTextCentred(box.CutRight(p.MeasureText(theme.Title, name)+12), theme.Title, theme.Foreground, name)
		box.CutRight(6)
		drawRightButton("‹", func() { p.selectTrack(p.track - 1) })
	}
	box.CutLeft(p.DrawText(box, canvas.Font{Size: 17, Bold: true}, theme.Foreground, "Bridle") + 14)
	status, colour := p.status()
	box.CutLeft(p.DrawBadge(box, status, colour) + 14)
	box.CutLeft(p.DrawText(box, theme.Title, theme.Foreground, p.Title()) + 14)
	if p.player != nil {
		box.CutLeft(p.DrawText(box, theme.Body, theme.Muted, filepath.Base(p.decision.Policy().File())) + 14)
	}
	if name := p.fileName(); name != p.Title() {
		box.CutLeft(p.DrawText(box, theme.Body, theme.Muted, name) + 14)
	}
	if err := p.recordingErr(); err != nil {
		p.DrawText(box, theme.Body, theme.Danger, err.Error())
	}
}

func (v *Viewer) recordingErr() error {
	if v.live == nil && !v.isUnfinished() {
		return cmp.Or(v.followErr, v.timeline.Err(), v.recording.Fault())
	}
	return v.timeline.Err()
}

func (v *Viewer) status() (string, canvas.Colour) {
	switch {
	case v.isRunning() && v.tick < v.lastTick():
		return "REWOUND", theme.Warning
	case v.isRunning() && !v.isPlaying:
		return "PAUSED", theme.Warning
	case v.isRunning() && len(v.parents) > 0:
		return "LIVE BRANCH", theme.Success
	case v.isRunning():
		return "LIVE", theme.Success
	case v.live != nil && v.tick >= v.lastTick():
		return "ENDED", theme.Secondary
	case v.isUnfinished() && (!v.hasGrown || v.timeSinceGrowth > writerSilenceTimeout):
		return "CUT OFF, OR STILL BEING WRITTEN", theme.Warning
	case v.isPinnedToEnd:
		return "FOLLOWING", theme.Success
	}
	return "REPLAY", theme.Accent
}
