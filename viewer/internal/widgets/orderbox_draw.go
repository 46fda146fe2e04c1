package widgets

import (
	"unicode/utf8"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// OrderBoxHeight is the height of the order box's card, in points.
const OrderBoxHeight = 100

// OrderBoxView is what the owner of an OrderBox supplies for one frame.
type OrderBoxView struct {
	Prompt, Hint string // shown while there is no text, and no message
	Completions  []string
	IsFocused    bool
	OnFocus      func()
	OnSubmit     func(text string)
}

// DrawOrderBox draws the text field, its completions and its message.
func (p Painter) DrawOrderBox(box canvas.Box, b *OrderBox, view OrderBoxView) {
	p.FillRounded(box, CornerRadius, theme.Card)
	box = box.Inset(10, 0)
	box.CutTop(10)
	p.drawTextField(box.CutTop(34), b, view)
	box.CutTop(7)
	if len(view.Completions) > 0 {
		p.drawCompletions(box.CutTop(22), b, view)
	}
	message, foreground := b.Message, theme.Secondary
	line := box.CutTop(26)
	switch b.Mark {
	case panels.Chosen:
		foreground = theme.Success
	case panels.Refused:
		foreground = theme.Danger
	default:
	}
	if b.Mark != panels.Plain {
		p.DrawMark(b.Mark, line.CutLeft(markWidth).Centre().Sub(canvas.Pt(2, 0)), foreground)
	}
	if message == "" {
		message, foreground = view.Hint, theme.Muted
	}
	p.DrawParagraph(canvas.Rect(line.X, line.Y+5, line.W, line.H+box.H-9), theme.Small, foreground, message)
}

func (p Painter) drawTextField(box canvas.Box, b *OrderBox, view OrderBoxView) {
	fieldBox := box
	borderColour := theme.Border
	if view.IsFocused {
		borderColour = theme.Accent
	}
	p.FillRounded(box, 7, theme.Background)
	p.StrokeRounded(box, 7, borderColour)
	position := box.CutLeft(28).Centre()
	p.DrawPolyline(1.8, borderColour.Mix(theme.Muted, 0.2), position.Add(canvas.Pt(-1, -4.5)), position.Add(canvas.Pt(3.5, 0)), position.Add(canvas.Pt(-1, 4.5)))
	box.CutRight(10)
	// Long text scrolls to the left, so that the caret stays visible.
	text, start := b.Text, 0
	for overflow := p.MeasureText(theme.Large, text[:b.Caret]) - box.W + 20; overflow > 0 && start < b.Caret; {
		char, size := utf8.DecodeRuneInString(text[start:])
		overflow, start = overflow-p.MeasureText(theme.Large, string(char)), start+size
	}
	p.AddTarget(Target{Box: fieldBox, OnClick: func() {
		view.OnFocus()
		if b.Text == text {
			b.Caret = start + p.CountFittingBytes(theme.Large, text[start:], p.Pointer.Position.X-box.X+3)
		}
	}})
	if text == "" {
		p.DrawText(box.Inset(4, 0), theme.Large, theme.Muted, view.Prompt)
	}
	p.DrawText(box, theme.Large, theme.Foreground, text[start:])
	if borderColour == theme.Accent {
		p.Fill(canvas.Rect(box.X+p.MeasureText(theme.Large, text[start:b.Caret])-0.5, box.Y+8, 1.5, box.H-16), theme.Accent)
	}
}

func (p Painter) drawCompletions(box canvas.Box, b *OrderBox, view OrderBoxView) {
	phrases, prefixLabel := view.Completions, "Try"
	if b.Text != "" {
		prefixLabel = "Tab"
	}
	p.DrawText(box.CutLeft(28).Inset(1, 0), theme.Small, theme.Muted, prefixLabel)
	// The first phrase drawn is chosen so that the selected one is visible.
	start := max(min(b.selectedCompletion, len(phrases))-1, 0)
	for available := box.W - 16 - p.MeasureButton(phrases[start]); start > 0 && available > p.MeasureButton(phrases[start-1])+5; start-- {
		available -= p.MeasureButton(phrases[start-1]) + 5
	}
	for i := start; i < len(phrases); i++ {
		width := p.MeasureButton(phrases[i])
		if width > box.W && i > start {
			p.DrawText(box, theme.Small, theme.Muted, "…")
			return
		}
		p.DrawTextButton(box.CutLeft(min(width, box.W)), phrases[i], i == b.selectedCompletion-1, func() {
			view.OnFocus()
			b.chooseCompletion(phrases[i], view.OnSubmit)
		})
		box.CutLeft(5)
	}
}
