package inspector

import (
	"fmt"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// The width of the panels, and the least height that they need, in points.
const (
	Width     = 400
	MinHeight = 680
)

const gap = 6

// DrawPanels redraws c if its content is outdated or isForced is set, and reports whether it did.
func (in *Inspector) DrawPanels(c canvas.Canvas, isForced bool) bool {
	if !in.arePanelsOutdated && !isForced {
		return false
	}
	in.arePanelsOutdated, in.bounds = false, c.Bounds()
	in.pointer.ClearTargets()
	p := widgets.Painter{Canvas: c, Pointer: &in.pointer}
	p.Fill(in.bounds, theme.Background)
	box := in.bounds.Inset(8, 8)
	in.drawHeader(p, box.CutTop(24))
	box.CutTop(gap)
	in.drawControls(p, box.CutTop(24))
	box.CutTop(gap)
	p.DrawOrderBox(box.CutBottom(widgets.OrderBoxHeight+8), &in.orderBox, widgets.OrderBoxView{
		Prompt: "F8, or click, to type an order", Hint: "The game waits while you type. Esc returns to it.",
		Completions: in.listCompletions(), IsFocused: in.isTyping, OnFocus: in.StartTyping, OnSubmit: in.submitText,
	})
	box.CutBottom(gap)
	if len(in.sheet[panels.Action].Rows) == 0 {
		p.FillRounded(box, widgets.CornerRadius, theme.Card)
		p.DrawTextCentred(box, theme.Body, theme.Muted, "There is no tick yet.")
	} else {
		in.drawStages(p, box)
	}
	if err := in.findReloadError(); err != nil {
		p.DrawAlert(box.Inset(-10, -36), "The saved policy is refused, and the old rules go on", err)
	}
	return true
}

func (in *Inspector) drawHeader(p widgets.Painter, box canvas.Box) {
	p.DrawTextButton(box.CutRight(p.MeasureButton("Hide  F12")), "Hide  F12", false, in.ToggleHidden)
	box.CutRight(12)
	box.CutLeft(p.DrawText(box, canvas.Font{Size: 17, Bold: true}, theme.Foreground, "Bridle") + 12)
	if len(in.agents) > 1 {
		p.DrawTextButton(box.CutRight(p.MeasureButton("›  F7")), "›  F7", false, func() { in.SelectNext(1) })
		box.CutRight(4)
		p.DrawTextButton(box.CutRight(24), "‹", false, func() { in.SelectNext(-1) })
		box.CutRight(8)
		box.CutRight(p.DrawTextRight(box, theme.Small, theme.Muted, fmt.Sprint(in.findIndex(in.selected.agent)+1, " of ", len(in.agents))) + 8)
	}
	p.DrawText(box, theme.Title, theme.Secondary, in.selected.name)
}

func (in *Inspector) drawControls(p widgets.Painter, box canvas.Box) {
	label, status, colour := "Pause  F5", "LIVE", theme.Success
	if in.isPaused {
		label, status, colour = "Resume  F5", "PAUSED", theme.Warning
	} else if in.isTyping {
		status, colour = "TYPING", theme.Warning
	}
	p.DrawTextButton(box.CutLeft(p.MeasureButton("Resume  F5")), label, in.isPaused, in.TogglePause)
	box.CutLeft(4)
	p.DrawTextButton(box.CutLeft(p.MeasureButton("Step  F6")), "Step  F6", false, in.Step)
	box.CutLeft(10)
	box.CutLeft(p.DrawBadge(box, status, colour))
	if len(in.sheet[panels.Action].Rows) > 0 {
		p.DrawTextRight(box, theme.Title, theme.Foreground, "Tick "+widgets.FormatThousands(in.sheetTick))
	}
}

// drawStages draws the action and the goals, and the selected tab below them.
func (in *Inspector) drawStages(p widgets.Painter, box canvas.Box) {
	drawPanel := func(stage panels.Stage, bounds canvas.Box) {
		p.DrawPanel(bounds, widgets.PanelView{Stage: stage, Sheet: &in.sheet, Recent: &in.recent, List: &in.panelLists[stage], OnStrike: in.strikeRule})
	}
	p.DrawAction(box.CutTop(104), in.sheet[panels.Action].Rows)
	box.CutTop(gap)
	drawPanel(panels.Goals, box.CutTop(0.48*box.H))
	box.CutTop(gap)
	tabs := box.CutTop(24)
	box.CutTop(gap)
	allTabs := []panels.Stage{panels.Facts, panels.Orders, panels.Projection, panels.Memory, mapTab}
	tabWidth := (tabs.W+4)/float64(len(allTabs)) - 4
	for _, tab := range allTabs {
		label := "Shapes"
		if tab != mapTab {
			label = panels.Headings[tab].Title
		}
		p.DrawTextButton(tabs.CutLeft(tabWidth), label, tab == in.tab, func() { in.tab = tab })
		tabs.CutLeft(4)
	}
	if in.tab != mapTab {
		drawPanel(in.tab, box)
		return
	}
	p.DrawMap(box, &in.shapeMap)
	p.MaskCorners(box, widgets.CornerRadius, theme.Background)
}

// HasShapes reports whether the selected agent drew anything on its last tick.
func (in *Inspector) HasShapes() bool { return len(in.shapes) > 0 }

// DrawShapes clears c and draws the last tick's shapes on it, if they are outdated or isForced is set. It reports whether it
// did. The background is left out, because the game draws its own.
func (in *Inspector) DrawShapes(c canvas.Canvas, project widgets.Projection, isForced bool) bool {
	if !in.areShapesOutdated && !isForced {
		return false
	}
	in.areShapesOutdated = false
	clear(c.Image().Pix)
	widgets.Painter{Canvas: c}.DrawShapes(in.shapes, project, &in.shapeMap.Layers, theme.Accent)
	return true
}
