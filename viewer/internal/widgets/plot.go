package widgets

import (
	"math"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

func (p Painter) drawSparkline(recent *panels.Recent, index int, box canvas.Box) {
	if facts := recent.Policy().Program().Facts; index < len(facts) && facts[index].Type.Kind != core.Member {
		p.PlotFact(recent, facts[index], box, 1, theme.Muted.Mix(theme.Card, 0.25))
	}
}

// PlotFact plots the recent values of fact, and shades the ticks on which it was unknown. It returns the range of the
// values.
func (p Painter) PlotFact(recent *panels.Recent, fact *core.Fact, box canvas.Box, width float64, colour canvas.Colour) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for ticksAgo := range recent.Len() {
		if value, known := recent.Value(fact, ticksAgo); known {
			low, high = min(low, value), max(high, value)
		}
	}
	step := box.W / float64(recent.Len())
	bevel := min(step/2, 1)
	var previousPoint canvas.Point // the end of the line so far, which is drawn from right to left
	isConnected := false
	for ticksAgo := 0; ticksAgo < recent.Len(); {
		value, known := recent.Value(fact, ticksAgo)
		right := box.Right() - float64(ticksAgo)*step
		for ticksAgo++; ticksAgo < recent.Len(); ticksAgo++ {
			if earlier, wasKnown := recent.Value(fact, ticksAgo); wasKnown != known || known && earlier != value {
				break
			}
		}
		left, y := box.Right()-float64(ticksAgo)*step, box.Centre().Y
		if high > low {
			y = box.Bottom() - box.H*float64(value-low)/float64(high-low)
		}
		switch {
		case !known:
			p.Fill(canvas.Rect(left, box.Y, max(right-left, 1), box.H), theme.Warning.WithOpacity(0.25))
		case isConnected:
			p.DrawPolyline(width, colour, previousPoint, canvas.Pt(right-bevel, y), canvas.Pt(left+bevel, y))
		default:
			p.DrawLine(canvas.Pt(right, y), canvas.Pt(left+bevel, y), width, colour)
		}
		previousPoint, isConnected = canvas.Pt(left+bevel, y), known
	}
	return low, high
}
