package widgets

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// CornerRadius is that of every card, in points.
const CornerRadius = 8

// Painter draws widgets on a canvas, and adds their targets to Pointer.
type Painter struct {
	canvas.Canvas
	Pointer *Pointer
	IsInert bool // a dialogue covers the widgets, so none is hovered
}

// ClipTo returns a painter that draws only inside box.
func (p Painter) ClipTo(box canvas.Box) Painter {
	p.Canvas = p.WithClip(box)
	return p
}

// AddTarget registers the visible part of t.
func (p Painter) AddTarget(t Target) {
	t.Box = t.Box.Intersect(p.Bounds())
	p.Pointer.targets = append(p.Pointer.targets, t)
}

// IsHovered reports whether the pointer is over the visible part of box.
func (p Painter) IsHovered(box canvas.Box) bool {
	return !p.IsInert && !p.Pointer.IsDragging() && box.Intersect(p.Bounds()).Contains(p.Pointer.Position)
}

// DrawButton draws a button's background and registers onClick. It returns the foreground colour for its label.
func (p Painter) DrawButton(box canvas.Box, isActive bool, onClick func()) canvas.Colour {
	p.AddTarget(Target{Box: box, OnClick: onClick})
	background, foreground := theme.Raised, theme.Secondary
	if isActive {
		background, foreground = theme.Raised.Mix(theme.Accent, 0.28), theme.Foreground
	} else if p.IsHovered(box) {
		background, foreground = theme.Border, theme.Foreground
	}
	p.FillRounded(box, 6, background)
	return foreground
}

// MeasureButton returns the width of a text button.
func (p Painter) MeasureButton(label string) float64 { return p.MeasureText(theme.Small, label) + 18 }

// DrawTextButton draws a button with a label, and registers onClick.
func (p Painter) DrawTextButton(box canvas.Box, label string, isActive bool, onClick func()) {
	p.DrawTextCentred(box, theme.Small, p.DrawButton(box, isActive, onClick), label)
}

// DrawBadge draws a status at the left of box, and returns its width.
func (p Painter) DrawBadge(box canvas.Box, status string, colour canvas.Colour) float64 {
	width := p.MeasureText(theme.Tag, status) + 30
	badge := box.CutLeft(width).Inset(0, 1)
	p.FillRounded(badge, 11, colour.WithOpacity(0.16))
	p.FillCircle(badge.CutLeft(20).Centre().Add(canvas.Pt(2, 0)), 3, colour)
	p.DrawText(badge, theme.Tag, colour, status)
	return width
}

// DrawParagraph draws as many wrapped lines of text as fit in box.
func (p Painter) DrawParagraph(box canvas.Box, font canvas.Font, foreground canvas.Colour, text string) {
	lines, height := p.WrapText(font, text, box.W), font.Size+4
	for i, line := range lines {
		if box.H < 2*height {
			p.DrawText(box.CutTop(height), font, foreground, strings.Join(lines[i:], " "))
			return
		}
		p.DrawText(box.CutTop(height), font, foreground, line)
	}
}

// DrawAlert draws err over the bottom of box.
func (p Painter) DrawAlert(box canvas.Box, title string, err error) {
	const maxLines = 8
	box = box.Inset(10, 36)
	var lines []string
	for _, text := range FormatErrorLines(err) {
		lines = append(lines, p.WrapText(theme.Body, text, box.W-44)...)
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], "… and more")
	}
	box = box.CutBottom(42 + 18*float64(len(lines)))
	p.FillRounded(box, CornerRadius, theme.Background.Mix(theme.Danger, 0.14))
	p.StrokeRounded(box, CornerRadius, theme.Danger)
	box = box.Inset(12, 8)
	p.DrawMark(panels.Unmet, box.CutLeft(markWidth).Centre().Sub(canvas.Pt(3, box.H/2-12)), theme.Danger)
	p.DrawText(box.CutTop(24), theme.Title, theme.Danger, title)
	for _, line := range lines {
		p.DrawText(box.CutTop(18), theme.Body, theme.Foreground, line)
	}
}

// FormatErrorLines formats err without source excerpts, which need a monospaced font.
func FormatErrorLines(err error) (lines []string) {
	problems, ok := errors.AsType[runtime.Problems](err)
	if !ok {
		return strings.Split(err.Error(), "\n")
	}
	for _, problem := range problems {
		lines = append(lines, fmt.Sprintf("%s, line %d, column %d: %s (%s)", filepath.Base(problem.File), problem.Line, problem.Column, problem.Message, problem.Hint))
	}
	return lines
}

// FormatThousands formats n with commas as thousands separators.
func FormatThousands(n int64) string {
	digits := strconv.FormatInt(max(n, 0), 10)
	for index := len(digits) - 3; index > 0; index -= 3 {
		digits = digits[:index] + "," + digits[index:]
	}
	return digits
}
