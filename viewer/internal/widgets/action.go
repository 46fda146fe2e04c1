package widgets

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// drawHeading draws a stage's number, name and question.
func (p Painter) drawHeading(stage panels.Stage, box canvas.Box) {
	badge := box.CutLeft(17)
	p.FillCircle(badge.Centre(), 8.5, theme.Border)
	p.DrawTextCentred(badge, theme.Tag, theme.Secondary, fmt.Sprint(int(stage)+1))
	box.CutLeft(7)
	box.CutLeft(p.DrawText(box, theme.Title, theme.Foreground, panels.Headings[stage].Title) + 8)
	p.DrawText(box, theme.Small, theme.Muted, panels.Headings[stage].Question)
}

// DrawAction draws the last stage first and largest, because it is the result of the tick.
func (p Painter) DrawAction(box canvas.Box, rows []panels.Row) {
	if len(rows) == 0 {
		p.FillRounded(box, CornerRadius, theme.Card)
		return
	}
	mainRow, colour := rows[0], theme.GoalColour(rows[0].Goal)
	p.FillRounded(box, CornerRadius, theme.Card.Mix(colour, 0.1))
	p.StrokeRounded(box, CornerRadius, theme.Card.Mix(colour, 0.4))
	box = box.Inset(12, 4)
	top := box.CutTop(28)
	headingWidth := 215.0
	if top.W < 450 && len(rows) > 1 {
		headingWidth = 72
	}
	p.drawAlongside(top.CutRight(top.W-headingWidth), rows[1:])
	p.drawHeading(panels.Action, top)

	line := box.CutTop(30)
	line.CutLeft(p.DrawText(line, theme.Headline, colour, mainRow.Label) + 12)
	line.Y += 2.5 // aligns with the headline's baseline
	line.CutLeft(p.DrawText(line, theme.Large, theme.Foreground, mainRow.Value) + 10)
	p.DrawText(line, theme.Large, theme.Muted, mainRow.Note)
	p.DrawParagraph(box, theme.Body, theme.Secondary, mainRow.Detail)
}

func (p Painter) drawAlongside(box canvas.Box, rows []panels.Row) {
	box = box.Inset(0, 4)
	for _, row := range slices.Backward(rows) {
		text := "+ " + row.Label + "  " + row.Value
		chip := box.CutRight(min(p.MeasureText(theme.Small, text)+14, box.W))
		p.FillRounded(chip, 5, theme.GoalColour(row.Goal).WithOpacity(0.16))
		p.DrawTextCentred(chip.Inset(4, 0), theme.Small, theme.GoalColour(row.Goal).Mix(theme.Foreground, 0.3), text)
		box.CutRight(5)
	}
}
