package viewer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/timeline"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// minLiveSpanTicks is the minimum span of a live run's timeline, so that its scale is constant at first.
const minLiveSpanTicks = 700

// timeLayout formats the wall-clock time of a tick.
const timeLayout = "2006-01-02 15:04:05.000 MST"

func (p painter) drawTimeline(box canvas.Box) {
	p.FillRounded(box, widgets.CornerRadius, theme.Card)
	box = box.Inset(10, 8)
	p.drawPlaybackControls(box.CutTop(24))
	p.drawTrack(box)
}

func (p painter) drawPlaybackControls(box canvas.Box) {
	drawIconButton := func(width float64, onClick func(), drawIcon func(position canvas.Point, foreground canvas.Colour)) {
		bounds := box.CutLeft(width)
		drawIcon(bounds.Centre(), p.DrawButton(bounds, false, onClick))
		box.CutLeft(4)
	}
	drawLabelButton := func(text string, onClick func()) {
		p.DrawTextButton(box.CutLeft(p.MeasureButton(text)), text, false, onClick)
		box.CutLeft(4)
	}
	drawIconButton(44, p.togglePlay, p.drawPlayIcon)
	drawIconButton(28, func() { p.stepTicks(-1) }, func(position canvas.Point, foreground canvas.Colour) { p.drawStepIcon(position, -1, foreground) })
	drawIconButton(28, func() { p.stepTicks(1) }, func(position canvas.Point, foreground canvas.Colour) { p.drawStepIcon(position, 1, foreground) })
	box.CutLeft(8)
	drawLabelButton("‹ Goal", func() { p.goToGoalChange(false) })
	drawLabelButton("Goal ›", func() { p.goToGoalChange(true) })
	box.CutLeft(8)
	drawLabelButton("−", func() { p.changeSpeed(-1) })
	p.DrawTextCentred(box.CutLeft(44), theme.Body, theme.Foreground, fmt.Sprintf("%g×", p.speed))
	box.CutLeft(4)
	drawLabelButton("+", func() { p.changeSpeed(1) })
	box.CutLeft(12)
	box.CutLeft(p.DrawText(box, theme.Title, theme.Foreground, "Tick "+widgets.FormatThousands(p.tick)) + 5)
	box.CutLeft(p.DrawText(box, theme.Body, theme.Muted, "of "+widgets.FormatThousands(p.lastTick())) + 14)
	if p.player != nil {
		if timestamp, hasTime := p.decision.Time(); hasTime {
			box.CutLeft(p.DrawText(box, theme.Body, theme.Secondary, timestamp.Local().Format(timeLayout)) + 14)
		}
	}
	if p.tick < p.lastTick() && (p.isRunning() || p.isUnfinished()) {
		drawLabelButton("Back to now", p.goToEnd)
	}
	for _, kind := range theme.TimelineMarks {
		box.CutRight(p.DrawTextRight(box, theme.Small, theme.Muted, kind.Name))
		p.drawTimelineMark(kind.Marks, box.CutRight(18).Centre(), kind.Colour)
		box.CutRight(10)
	}
	if !p.timeline.IsDone() && p.timeline.Progress() < 0.99 {
		p.DrawTextRight(box.Inset(12, 0), theme.Small, theme.Secondary, fmt.Sprintf("%.0f%% read; the dim part is sampled", 100*p.timeline.Progress()))
	}
}

func (p painter) drawPlayIcon(position canvas.Point, _ canvas.Colour) {
	if p.isPlaying {
		p.FillRounded(canvas.CentredAt(position.Sub(canvas.Pt(3, 0)), 3, 12), 1, theme.Foreground)
		p.FillRounded(canvas.CentredAt(position.Add(canvas.Pt(3, 0)), 3, 12), 1, theme.Foreground)
	} else {
		p.FillPolygon(theme.Foreground, position.Add(canvas.Pt(-4, -6)), position.Add(canvas.Pt(6, 0)), position.Add(canvas.Pt(-4, 6)))
	}
}

func (p painter) drawStepIcon(position canvas.Point, sign float64, foreground canvas.Colour) {
	point := func(x, y float64) canvas.Point { return position.Add(canvas.Pt(x, y).Scale(sign)) }
	p.FillPolygon(foreground, point(-4, -4.5), point(2.5, 0), point(-4, 4.5))
	p.DrawLine(point(4, -4), point(4, 4), 1.6, foreground)
}

func (p painter) drawTimelineMark(kind timeline.Marks, position canvas.Point, colour canvas.Colour) {
	point := func(x, y float64) canvas.Point { return position.Add(canvas.Pt(x, y)) }
	switch kind {
	case timeline.Order:
		p.DrawMark(panels.Standing, position, colour)
	case timeline.Refusal:
		p.DrawMark(panels.Refused, position, colour)
	case timeline.Failure:
		p.StrokeCircle(position, 3, 1.6, colour)
	case timeline.Swap:
		p.FillPolygon(colour, point(0, -5), point(5, 0), point(0, 5), point(-5, 0))
	}
}

func (p painter) drawTrack(box canvas.Box) {
	first, span := p.firstTick(), max(p.lastTick()-p.firstTick()+1, 1)
	if p.isRunning() {
		span = max(span, minLiveSpanTicks)
	}
	xToTick := func(x float64) int64 { return first + int64(float64(span)*(x-box.X)/box.W) }
	tickToX := func(tick int64) float64 { return box.X + box.W*(float64(tick-first)+0.5)/float64(span) }
	p.AddTarget(widgets.Target{Box: box.Inset(-8, -2), OnDrag: func(position canvas.Point) { p.PauseAt(xToTick(position.X)) }})

	bar := canvas.Rect(box.X, box.Bottom()-20, box.W, 20)
	segments := make([]timeline.Segment, min(int64(p.PixelBounds(bar).Dx()), span))
	segmentStart := func(i int) int64 { return first + int64(i)*span/int64(len(segments)) }
	p.drawGoalBar(bar, len(segments), func(i int) goalCell {
		if segmentStart(i) > p.lastTick() {
			return goalCell{}
		}
		segments[i] = p.timeline.Summarise(segmentStart(i), segmentStart(i+1))
		return goalCell{segments[i].Goal, true, segments[i].IsSampled}
	})
	p.drawMarks(canvas.Rect(bar.X, bar.Y-15, bar.W, 15), segments)
	p.drawMatches(canvas.Rect(bar.X, bar.Bottom()+2, bar.W, 3), len(segments), segmentStart)

	x := tickToX(p.tick)
	p.FillRounded(canvas.Rect(x-3, bar.Y-5, 6, bar.H+10), 3, theme.Background)
	p.FillRounded(canvas.Rect(x-1.5, bar.Y-4, 3, bar.H+8), 1.5, theme.Foreground)
	if tick := xToTick(p.Pointer.Position.X); p.IsHovered(box) && tick <= p.lastTick() {
		text := cmp.Or(p.timeline.Summarise(tick, tick).Goal, "Fallback") + " at " + widgets.FormatThousands(tick)
		// The tooltip is drawn on the bar, beside the pointer, so that it covers no button and no mark.
		tooltip := canvas.Rect(p.Pointer.Position.X+16, bar.Y, p.MeasureButton(text), bar.H)
		if tooltip.Right() > box.Right() {
			tooltip.X = p.Pointer.Position.X - 8 - tooltip.W
		}
		p.Fill(canvas.Rect(p.Pointer.Position.X, bar.Y, 1, bar.H), theme.Background)
		p.FillRounded(tooltip, 5, theme.Foreground)
		p.DrawTextCentred(tooltip, theme.Small, theme.Background, text)
	}
}

// drawMarks draws an icon where a mark begins, and a line while it continues.
func (p painter) drawMarks(box canvas.Box, segments []timeline.Segment) {
	width := box.W / float64(len(segments))
	var iconPositions []float64
	for _, kind := range slices.Backward(theme.TimelineMarks) {
		nextFreeX := box.X - 10 // icons of one kind do not overlap
		for i, segment := range segments {
			x, isContinued := box.X+(float64(i)+0.5)*width, i > 0 && segments[i-1].Marks&kind.Marks != 0
			switch {
			case segment.Marks&kind.Marks == 0:
			case x < nextFreeX || isContinued:
				p.Fill(canvas.Rect(x-width/2, box.Bottom()-3, width, 2), kind.Colour)
			default:
				if slices.ContainsFunc(iconPositions, func(other float64) bool { return math.Abs(other-x) < 5 }) {
					x += 10 // moves it off an icon of another kind
				}
				p.drawTimelineMark(kind.Marks, canvas.Pt(x, box.Y+7), kind.Colour)
				nextFreeX, iconPositions = x+10, append(iconPositions, x)
			}
		}
	}
}

// goalCell is the content of one cell of a goal bar.
type goalCell struct {
	goal               string
	isKnown, isSampled bool
}

// drawGoalBar draws cellCount cells of equal width, and labels each run of equal cells that is wide enough.
func (p painter) drawGoalBar(bar canvas.Box, cellCount int, getCell func(i int) goalCell) {
	cells := make([]goalCell, cellCount)
	for i := range cells {
		cells[i] = getCell(i)
	}
	p.Fill(bar, theme.Background)
	width := bar.W / float64(cellCount)
	for start := 0; start < cellCount && p.player != nil; {
		r := cells[start]
		length := slices.IndexFunc(cells[start:], func(other goalCell) bool { return other != r })
		if length < 0 {
			length = cellCount - start
		}
		bounds, colour := canvas.Rect(bar.X+float64(start)*width, bar.Y, float64(length)*width, bar.H), theme.GoalColour(panels.GoalIndex(p.decision.Policy(), r.goal))
		start += length
		if r.isSampled {
			p.Fill(bounds, colour.WithOpacity(0.4))
		} else if r.isKnown {
			p.Fill(bounds, colour.Mix(theme.Card, 0.1))
			if name := cmp.Or(r.goal, "Fallback"); p.MeasureText(theme.Tag, name)+10 < bounds.W {
				p.DrawTextCentred(bounds, theme.Tag, theme.Background, name)
			}
		}
	}
	p.MaskCorners(bar, 4, theme.Card)
}
