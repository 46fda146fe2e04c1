package worlds

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

var cardColours = map[string]canvas.Colour{"enemy": hostileColour, "pickup": supplyColour, "door": theme.Warning, "unsure": theme.Muted}

// drawCards draws the eye's cards in strip, and tints each card's column up to height above it. The cards come from the
// report, so a recording shows them too.
func drawCards(c canvas.Canvas, strip canvas.Box, view View, height float64) {
	cards, report := view.Decision.Policy().Program().Fact("cards"), view.Decision.Report()
	if cards == nil || !cards.Witness || core.Find(cards.Fields, "shows") == nil {
		return
	}
	shows, count := core.Find(cards.Fields, "shows"), cards.Len(report)
	width := strip.W / float64(max(count, 1))
	for i := range count {
		card, category := strip.CutLeft(width), shows.Type.Format(cards.Object(report, i)[shows.Slot])
		foreground, background := theme.Secondary, voidColour.WithOpacity(0.6)
		if colour, hasColour := cardColours[category]; hasColour {
			foreground, background = theme.Background, colour
			c.Fill(canvas.Rect(card.X+1, card.Y-height, width-2, height), colour.WithOpacity(0.1))
		}
		c.Fill(canvas.Rect(card.X, card.Y-height, 1, height), theme.Foreground.WithOpacity(0.2))
		c.FillRounded(card.Inset(2, 3), 4, background)
		if c.MeasureText(theme.Tag, "nothing") > width-6 {
			category = map[string]string{"enemy": "E", "pickup": "P", "door": "D", "unsure": "?"}[category]
		}
		c.DrawTextCentred(card, theme.Tag, foreground, category)
	}
}
