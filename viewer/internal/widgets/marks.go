package widgets

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// DrawMark draws the icon of mark.
func (p Painter) DrawMark(mark panels.Mark, position canvas.Point, colour canvas.Colour) {
	point := func(x, y float64) canvas.Point { return position.Add(canvas.Pt(x, y)) }
	drawLetter := func(text string) {
		p.FillCircle(position, 6.5, colour)
		p.DrawTextCentred(canvas.CentredAt(position, 14, 14), theme.Tag, theme.Background, text)
	}
	switch mark {
	case panels.Changed:
		p.FillCircle(position, 3, colour)
	case panels.Unknown:
		drawLetter("?")
	case panels.Unmet:
		drawLetter("!")
	case panels.Stale:
		p.StrokeCircle(position, 5.5, 1.4, colour)
		p.DrawPolyline(1.4, colour, point(0, -3), position, point(2.2, 1.4))
	case panels.Chosen:
		p.FillCircle(position, 6.5, colour)
		p.DrawPolyline(1.7, theme.Background, point(-3, 0.2), point(-0.8, 2.4), point(3, -2.2))
	case panels.Admitted:
		p.StrokeCircle(position, 5.3, 1.9, colour)
	case panels.NotAdmitted:
		p.DrawLine(point(-3.5, 0), point(3.5, 0), 2.5, colour)
	case panels.Removed:
		p.StrokeCircle(position, 5.5, 1.5, colour)
		p.DrawLine(point(-3.6, 3.6), point(3.6, -3.6), 1.5, colour)
	case panels.Standing:
		p.FillPolygon(colour, point(-5, -4), point(5, -4), point(0, 4.5))
	case panels.Refused:
		p.DrawLine(point(-3.5, -3.5), point(3.5, 3.5), 1.8, colour)
		p.DrawLine(point(-3.5, 3.5), point(3.5, -3.5), 1.8, colour)
	case panels.Plain:
	}
}
