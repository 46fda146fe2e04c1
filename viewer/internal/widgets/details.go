package widgets

import (
	"strings"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

const (
	lineHeight  = 15
	blockGap    = 4
	indentWidth = 12
)

// textBlock is the wrapped text of a row's detail, or of one of its lines.
type textBlock struct {
	panels.Line
	wrappedText []string
	indent, gap float64
	key         string // set for an input that can be expanded
}

func (b textBlock) measureHeight() float64 {
	height := b.gap + lineHeight*float64(len(b.wrappedText))
	if b.Kind == panels.SourceLine {
		height += lineHeight + 8 // the location, and the padding
	}
	return height
}

func measureRowHeight(blocks []textBlock) float64 {
	height := float64(rowHeight)
	for _, block := range blocks {
		height += block.measureHeight()
	}
	return height
}

// layOutDetails returns the blocks under row's label. A collapsed fact or goal has at most one line, so that its height is
// stable between ticks.
func (p Painter) layOutDetails(view PanelView, row panels.Row, width float64) (blocks []textBlock) {
	isExpanded := view.List.IsExpanded(row)
	if isExpanded || view.Stage > panels.Goals {
		blocks = []textBlock{{wrappedText: p.WrapText(theme.Small, row.Detail, width)}}
	} else if row.Detail != "" {
		blocks = []textBlock{{wrappedText: []string{row.Detail}}}
	}
	if isExpanded {
		blocks = p.appendBlocks(blocks, view, row.Lines, getRowKey(row), 0, width)
	}
	return blocks
}

// appendBlocks lays out lines, and recursively those of each expanded input. parentKey identifies their parent.
func (p Painter) appendBlocks(blocks []textBlock, view PanelView, lines []panels.Line, parentKey string, indent, width float64) []textBlock {
	for _, line := range lines {
		block := textBlock{Line: line, indent: indent, gap: blockGap}
		textWidth := width - indent
		switch line.Kind {
		case panels.SourceLine:
			textWidth -= 12
		case panels.InputLine:
			textWidth -= indentWidth + p.MeasureText(theme.Small, line.Value) + 8
		case panels.TextLine:
		}
		for text := range strings.SplitSeq(line.Text, "\n") {
			block.wrappedText = append(block.wrappedText, p.WrapText(theme.Small, text, max(textWidth, 40))...)
		}
		children := view.Sheet.FindInputLines(line)
		if children != nil {
			block.key = parentKey + "\x00" + line.Text
		}
		blocks = append(blocks, block)
		if children != nil && view.List.expandedKeys[block.key] {
			blocks = p.appendBlocks(blocks, view, children, block.key, indent+indentWidth, width)
		}
	}
	return blocks
}

func (p Painter) drawBlock(box canvas.Box, block textBlock, l *ListState, colour canvas.Colour) {
	box.CutTop(block.gap)
	box.CutLeft(block.indent)
	switch block.Kind {
	case panels.SourceLine:
		p.FillRounded(box, 5, theme.Background)
		box = box.Inset(6, 4)
		p.DrawText(box.CutTop(lineHeight), theme.Small, theme.Muted, block.Value)
		colour = theme.Foreground
	case panels.InputLine:
		if block.key != "" {
			p.AddTarget(Target{Box: box.Inset(0, -blockGap/2), OnClick: func() { l.toggleExpanded(block.key) }})
			p.drawDisclosure(canvas.Pt(box.X+4, box.Y+lineHeight/2.0), l.expandedKeys[block.key])
			colour = theme.Accent
		}
		box.CutLeft(indentWidth)
		p.DrawTextRight(canvas.Rect(box.X, box.Y, box.W, lineHeight), theme.Small, theme.Foreground, block.Value)
	case panels.TextLine:
	}
	for _, text := range block.wrappedText {
		p.DrawText(box.CutTop(lineHeight), theme.Small, colour, text)
	}
}

// drawDisclosure draws a chevron that points right, or down if isExpanded is set.
func (p Painter) drawDisclosure(centre canvas.Point, isExpanded bool) {
	direction := canvas.Pt(1.5, 0)
	if isExpanded {
		direction = direction.Perpendicular()
	}
	base, side := centre.Sub(direction), direction.Perpendicular().Scale(2)
	p.DrawPolyline(1.3, theme.Accent, base.Add(side), centre.Add(direction), base.Sub(side))
}
