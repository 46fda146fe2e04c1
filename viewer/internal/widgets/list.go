package widgets

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// scrollStep is the distance of one notch of the wheel, in points.
const scrollStep = 48

// ListState is a panel's scroll position, selection and expanded rows.
type ListState struct {
	ScrollOffset     float64
	selectedIndex    int
	scrollToSelected bool
	isUserScrolled   bool            // the user has scrolled or expanded a row, which disables automatic scrolling
	expandedKeys     map[string]bool // the key of a row, or of a row and a path of its inputs
}

func getRowKey(row panels.Row) string { return row.Label + row.RuleID }

// IsExpanded reports whether row shows its lines.
func (l *ListState) IsExpanded(row panels.Row) bool { return l.expandedKeys[getRowKey(row)] }

func (l *ListState) toggleExpanded(key string) {
	if l.expandedKeys == nil {
		l.expandedKeys = map[string]bool{}
	}
	l.expandedKeys[key], l.isUserScrolled = !l.expandedKeys[key], true
}

// HandleKey moves the selection among rows with Up and Down, expands it with Enter, and passes its rule to strike with Delete.
func (l *ListState) HandleKey(key Key, rows []panels.Row, strike func(ruleID string)) {
	if len(rows) == 0 {
		return
	}
	switch key {
	case Up:
		l.selectedIndex--
	case Down:
		l.selectedIndex++
	default:
	}
	l.selectedIndex, l.scrollToSelected, l.isUserScrolled = min(max(l.selectedIndex, 0), len(rows)-1), true, true
	if row := rows[l.selectedIndex]; key == Enter {
		l.toggleExpanded(getRowKey(row))
	} else if key == Delete && row.RuleID != "" {
		strike(row.RuleID)
	}
}

// DrawScrollbar clamps the scroll offset of l for contentHeight, and draws the scrollbar at the right of box.
func (p Painter) DrawScrollbar(l *ListState, box canvas.Box, contentHeight float64) {
	overflow := max(contentHeight-box.H, 0)
	l.ScrollOffset = min(max(l.ScrollOffset, 0), overflow)
	if overflow < 1 {
		return
	}
	p.AddTarget(Target{Box: box, OnScroll: func(notches float64) {
		l.ScrollOffset, l.isUserScrolled = l.ScrollOffset+scrollStep*notches, true
	}})
	track := box.CutRight(10).Inset(0, 3)
	thumbLength := max(track.H*box.H/contentHeight, 24)
	p.FillRounded(canvas.Rect(track.X+4, track.Y+(track.H-thumbLength)*l.ScrollOffset/overflow, 4, thumbLength), 2, theme.Muted.WithOpacity(0.6))
	p.AddTarget(Target{Box: track, OnDrag: func(position canvas.Point) {
		l.ScrollOffset, l.isUserScrolled = overflow*(position.Y-track.Y-thumbLength/2)/(track.H-thumbLength), true
	}})
}
