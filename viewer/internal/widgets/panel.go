package widgets

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

const (
	rowHeight = 21
	markWidth = 20
)

// PanelView is what the owner of a panel supplies for one frame.
type PanelView struct {
	Stage     panels.Stage
	Sheet     *panels.Sheet
	Recent    *panels.Recent
	List      *ListState
	IsFocused bool
	OnStrike  func(ruleID string)
	OnSeek    func(tick int64) // nil if the owner cannot seek
}

// DrawPanel draws the panel of one stage other than the action.
func (p Painter) DrawPanel(box canvas.Box, view PanelView) {
	stage, l := view.Stage, view.List
	p.FillRounded(box, CornerRadius, theme.Card)
	if view.IsFocused {
		p.StrokeRounded(box, CornerRadius, theme.Accent)
	}
	p.drawHeading(stage, box.CutTop(32).Inset(12, 0))
	box.CutBottom(4)
	rows := view.Sheet[stage].Rows
	if len(rows) == 0 {
		p.DrawParagraph(box.Inset(12, 4), theme.Small, theme.Muted, view.Sheet[stage].EmptyText)
		return
	}
	inner := box.Inset(10, 0)
	rowTops, blocks := make([]float64, len(rows)+1), make([][]textBlock, len(rows))
	for i, row := range rows {
		blocks[i] = p.layOutDetails(view, row, inner.W-markWidth)
		rowTops[i+1] = rowTops[i] + measureRowHeight(blocks[i])
	}
	l.selectedIndex = min(l.selectedIndex, len(rows)-1)
	if l.scrollToSelected {
		l.ScrollOffset, l.scrollToSelected = min(max(l.ScrollOffset, rowTops[l.selectedIndex+1]-box.H), rowTops[l.selectedIndex]), false
	}
	if actions := view.Sheet[panels.Action].Rows; stage == panels.Goals && !l.isUserScrolled && len(actions) > 0 {
		l.ScrollOffset = rowTops[actions[0].Goal+1] - box.H
	}
	p.DrawScrollbar(l, box, rowTops[len(rows)])
	// The facts and the goals use spare height as spacing between rows.
	var extraSpacing float64
	if stage <= panels.Goals {
		extraSpacing = min(max(box.H-rowTops[len(rows)], 0)/float64(len(rows)), 12)
	}
	for i := range rows {
		bounds := canvas.Rect(inner.X, inner.Y+rowTops[i]+extraSpacing*float64(i)-l.ScrollOffset, inner.W, rowTops[i+1]-rowTops[i]+extraSpacing)
		if bounds.Intersect(box).H > 0 {
			p.ClipTo(box).drawRow(view, i, blocks[i], bounds)
		}
	}
}

func (p Painter) drawRow(view PanelView, index int, lines []textBlock, box canvas.Box) {
	stage, l := view.Stage, view.List
	row, highlightBox := view.Sheet[stage].Rows[index], box.Inset(-4, 0.5)
	if stage == panels.Goals && row.Mark == panels.Chosen {
		p.FillRounded(highlightBox, 6, theme.Card.Mix(theme.GoalColour(row.Goal), 0.15))
	}
	if row.Detail != "" || row.Lines != nil {
		p.AddTarget(Target{Box: box, OnClick: func() { l.toggleExpanded(getRowKey(row)) }})
		if p.IsHovered(box) {
			p.FillRounded(highlightBox, 6, theme.Foreground.WithOpacity(0.05))
		}
	}
	if view.IsFocused && l.selectedIndex == index {
		p.StrokeRounded(highlightBox, 6, theme.Accent)
	}
	box = box.Inset(0, (box.H-measureRowHeight(lines))/2)
	colours := theme.ColoursForRow(row)
	top := box.CutTop(rowHeight)
	p.DrawMark(row.Mark, top.CutLeft(markWidth).Centre().Sub(canvas.Pt(2, 0)), colours.Mark)
	if row.RuleID != "" {
		p.DrawTextButton(top.CutRight(p.MeasureButton("Strike")).Inset(0, 1), "Strike", false, func() { view.OnStrike(row.RuleID) })
	}
	if row.ArrivalTick != nil {
		label := "tick " + FormatThousands(*row.ArrivalTick)
		if button := top.CutRight(p.MeasureButton(label)).Inset(0, 1); view.OnSeek != nil {
			p.DrawTextButton(button, label, false, func() { view.OnSeek(*row.ArrivalTick) })
		} else {
			p.DrawTextRight(button, theme.Small, theme.Muted, label)
		}
		top.CutRight(6)
	}
	font := theme.Body
	if row.Goal != panels.NoGoal {
		font = theme.Title
	}
	// The label has priority, but leaves the value up to a third of the row.
	top.CutLeft(p.DrawText(canvas.Rect(top.X, top.Y, top.W-min(p.MeasureText(theme.Body, row.Value)+8, top.W/3), top.H), font, colours.Label, row.Label) + 7)
	valueFont := theme.Small
	if stage == panels.Facts {
		valueFont = theme.Body
	}
	valueWidth := p.DrawTextRight(top, valueFont, colours.Value, row.Value)
	top.CutRight(max(valueWidth+6, 40))
	p.DrawText(top, theme.Small, theme.Muted, row.Note)
	if stage == panels.Facts && row.Note == "" && valueWidth <= 34 && top.W >= 64 {
		p.drawSparkline(view.Recent, index, top.CutRight(64).Inset(0, 5))
	}
	box.CutLeft(markWidth)
	box.Y -= 2
	if l.IsExpanded(row) {
		colours.Detail = theme.Secondary
		p.Fill(canvas.Rect(box.X-markWidth/2-2.5, box.Y+3, 1, box.H-3), theme.Border)
	}
	for _, block := range lines {
		p.drawBlock(box.CutTop(block.measureHeight()), block, l, colours.Detail)
	}
}
