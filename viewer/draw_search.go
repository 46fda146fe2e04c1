package viewer

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// drawSearch draws the search's controls at the right of box, and returns their width.
func (p painter) drawSearch(box canvas.Box) float64 {
	right := box.Right()
	editCondition := func() {
		p.orderBox.SetText(widgets.SearchPrefix + p.search.condition)
		p.focus = panels.StageCount
	}
	drawRightButton := func(label string, isActive bool, onClick func()) {
		p.DrawTextButton(box.CutRight(p.MeasureButton(label)), label, isActive, onClick)
		box.CutRight(4)
	}
	if p.search.condition == "" {
		drawRightButton("/  Find", false, editCondition)
		return right - box.Right()
	}
	drawRightButton("×", false, func() { p.startSearch("", nil) })
	drawRightButton("›", false, func() { p.goToMatch(true) })
	drawRightButton("‹", false, func() { p.goToMatch(false) })
	box.CutRight(4)
	box.CutRight(p.DrawTextRight(box, theme.Small, theme.Secondary, p.describeSearch()) + 8)
	drawRightButton(p.Truncate(theme.Small, p.search.condition, 260), true, editCondition)
	return right - box.Right()
}

// drawMatches marks each of cellCount cells of box that holds a match. getCellStart returns a cell's first tick.
func (p painter) drawMatches(box canvas.Box, cellCount int, getCellStart func(i int) int64) {
	width := box.W / float64(cellCount)
	for i := 0; i < cellCount && len(p.search.matches) > 0; i++ {
		if index, _ := p.search.findMatch(getCellStart(i)); index < len(p.search.matches) && p.search.matches[index].from < getCellStart(i+1) {
			p.Fill(canvas.Rect(box.X+float64(i)*width, box.Y, max(width, 2), box.H), theme.Accent)
		}
	}
}
