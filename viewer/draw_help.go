package viewer

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

var keyHelp = [][2]string{
	{"Letters, Enter", "Type an order, and give it"},
	{"Ctrl V", "Paste; the arrows then move in the text"},
	{"Tab", "Complete it, or move to the next panel"},
	{"↑  ↓", "Pick a phrase, or a row; Enter opens a row"},
	{"Delete", "Strike the learned rule that is picked"},
	{"Space", "Play, or pause"},
	{"←  →", "Step one tick"},
	{"Shift ←  →", "Jump to a change of goal"},
	{"PgUp  PgDn", "Step a hundred ticks"},
	{"Home  End", "Go to the start, or to now"},
	{"@120, Enter", "Go to tick 120"},
	{"/health < 20", "Find the ticks on which that is true"},
	{",  .", "Go to the previous, or the next match"},
	{"−  +", "Slower, faster"},
	{"[  ]", "Watch another agent"},
	{"F2", "Change the camera"},
	{"F3", "Branch here, with no order"},
	{"Esc", "Clear the box, or leave a branch"},
}

var markHelp = []panels.Row{
	{Mark: panels.Changed, Label: "A fact that has just changed"},
	{Mark: panels.Unknown, Label: "Unknown, so no rule trusts it"},
	{Mark: panels.Stale, Label: "Its last reading is too old"},
	{Mark: panels.Chosen, Label: "The goal that was chosen"},
	{Mark: panels.Admitted, Label: "Admitted, but another comes first"},
	{Mark: panels.NotAdmitted, Label: "Not admitted: a comparison failed"},
	{Mark: panels.Removed, Label: "Removed by an order or a learned rule"},
	{Mark: panels.Standing, Label: "An order that stands"},
	{Mark: panels.Unmet, Label: "A demand that cannot be met now"},
	{Mark: panels.Refused, Label: "An order that was refused"},
}

const helpText = "On each tick the rules read the facts, and admit some goals. Your orders narrow those to the projection, " +
	"memory ranks what is left, and the first choice becomes the action. Click a row for its rule and all of its reasons, and drag the timeline to go back."

const branchHelp = "In the arena and the warehouse, go back to any tick and give an order. The run plays on from there, into a new recording."

func (p painter) drawHelp() {
	const rowSpacing = 27
	p.Fill(p.Bounds(), theme.Background.WithOpacity(0.8))
	p.pointer.ClearTargets()
	p.AddTarget(widgets.Target{Box: p.Bounds(), OnClick: func() { p.isHelpVisible = false }})
	box := canvas.CentredAt(p.Bounds().Centre(), 820, 164+rowSpacing*float64(len(keyHelp)))
	p.FillRounded(box, 12, theme.Card)
	p.StrokeRounded(box, 12, theme.Border)
	box = box.Inset(30, 22)
	top := box.CutTop(36)
	p.DrawText(top, theme.Headline, theme.Foreground, "How to read this")
	p.DrawTextRight(top, theme.Small, theme.Muted, "Esc closes")
	p.DrawParagraph(box.CutTop(70).Inset(0, 8), canvas.Font{Size: 14}, theme.Secondary, helpText)
	box.CutTop(14)
	markColumn := box.CutRight(300)
	for _, key := range keyHelp {
		row := box.CutTop(rowSpacing)
		keyCap := row.CutLeft(124)
		keyCap = keyCap.CutLeft(p.MeasureButton(key[0])).Inset(0, 2.5)
		p.FillRounded(keyCap, 5, theme.Raised)
		p.DrawTextCentred(keyCap, theme.Small, theme.Foreground, key[0])
		p.DrawText(row, theme.Body, theme.Secondary, key[1])
	}
	for _, entry := range markHelp {
		row := markColumn.CutTop(rowSpacing)
		p.DrawMark(entry.Mark, row.CutLeft(28).Centre(), theme.ColoursForRow(entry).Mark)
		p.DrawText(row, theme.Body, theme.Secondary, entry.Label)
	}
	hintBox := markColumn.CutBottom(4*rowSpacing - 4)
	p.FillRounded(hintBox, widgets.CornerRadius, theme.Raised)
	hintBox = hintBox.Inset(14, 8)
	p.DrawText(hintBox.CutTop(26), theme.Title, theme.Foreground, "What if?")
	p.DrawParagraph(hintBox, theme.Body, theme.Secondary, branchHelp)
}
