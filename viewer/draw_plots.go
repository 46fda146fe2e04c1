package viewer

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// drawPlots is used when the recording has no world. It plots each fact over the recent ticks, under a bar of the goals.
func (p painter) drawPlots(box canvas.Box) {
	const labelWidth, limitWidth = 116, 52
	facts := p.decision.Policy().Program().Facts
	splitColumns := func(row canvas.Box) (label, plot, limitBox canvas.Box) {
		row = row.Inset(12, 0)
		label, limitBox = row.CutLeft(labelWidth), row.CutRight(limitWidth)
		return label.Inset(2, 0), row, limitBox
	}
	header := box.CutTop(32).Inset(12, 0)
	header.CutLeft(p.DrawText(header, theme.Title, theme.Foreground, "Plots") + 8)
	p.DrawText(header, theme.Small, theme.Muted, "from tick "+widgets.FormatThousands(p.tick-int64(p.recent.Len())+1)+" to this one")
	label, strip, _ := splitColumns(box.CutTop(20))
	p.DrawText(label, theme.Body, theme.Secondary, "goal")
	p.drawGoalBar(strip, p.recent.Len(), func(i int) goalCell { return goalCell{goal: p.recent.Goal(p.recent.Len() - 1 - i), isKnown: true} })
	box = box.Inset(0, 6)
	height := min(max(box.H/float64(len(facts)), 46), 90)
	p.DrawScrollbar(&p.plotList, box, height*float64(len(facts)))
	p = p.clipTo(box)
	for i, fact := range facts {
		row := canvas.Rect(box.X, box.Y+float64(i)*height-p.plotList.ScrollOffset, box.W, height)
		if row.Intersect(box).H == 0 {
			continue
		}
		label, plot, limitBox := splitColumns(row.Inset(0, 3))
		p.DrawText(canvas.CentredAt(label.Centre().Sub(canvas.Pt(0, 8)), label.W, 16), theme.Body, theme.Secondary, fact.Name)
		p.DrawText(canvas.CentredAt(label.Centre().Add(canvas.Pt(0, 9)), label.W, 16), theme.Title, theme.Foreground, p.sheet[panels.Facts].Rows[i].Value)
		p.FillRounded(plot, 4, theme.Background)
		if low, high := p.PlotFact(p.recent, fact, plot.Inset(0, 6), 1.5, theme.Accent); low < high && fact.Type.IDs == nil {
			limitBox.CutLeft(6)
			p.DrawText(limitBox.CutTop(14), theme.Small, theme.Muted, fact.Type.Format(high))
			p.DrawText(limitBox.CutBottom(14), theme.Small, theme.Muted, fact.Type.Format(low))
		}
	}
}
