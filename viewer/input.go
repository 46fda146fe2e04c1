package viewer

import (
	"slices"
	"unicode"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// TypeRune handles a typed character. Letters always go to the order box. Punctuation is a shortcut while the box is empty.
func (v *Viewer) TypeRune(r rune) {
	shortcuts := map[rune]func(){
		' ': v.togglePlay,
		'?': func() { v.isHelpVisible = !v.isHelpVisible },
		'-': func() { v.changeSpeed(-1) },
		'+': func() { v.changeSpeed(1) },
		'=': func() { v.changeSpeed(1) },
		',': func() { v.goToMatch(false) },
		'.': func() { v.goToMatch(true) },
		'[': func() { v.selectTrack(v.track - 1) },
		']': func() { v.selectTrack(v.track + 1) },
	}
	v.needsRedraw = true
	if shortcut := shortcuts[r]; shortcut != nil && v.orderBox.Text == "" {
		shortcut()
	} else if unicode.IsPrint(r) {
		v.Paste(string(r), nil)
	}
}

// Paste inserts the clipboard's text as one line, or shows err if the clipboard could not be read. It does not submit the
// order.
func (v *Viewer) Paste(text string, err error) {
	v.needsRedraw = true
	v.orderBox.Paste(text, err)
	v.focus, v.isHelpVisible = panels.StageCount, false
}

// PressKey handles a key press. While the order box has text, the editing keys only edit it.
func (v *Viewer) PressKey(key widgets.Key, shift bool) {
	v.needsRedraw = true
	if v.orderBox.Text != "" && v.focus == panels.StageCount && v.orderBox.HandleEditKey(key) {
		return
	}
	switch key {
	case widgets.Left, widgets.Right:
		if shift {
			v.goToGoalChange(key == widgets.Right)
		} else {
			v.stepTicks(directionSign(key == widgets.Right))
		}
	case widgets.PageUp, widgets.PageDown:
		v.stepTicks(100 * directionSign(key == widgets.PageDown))
	case widgets.Home:
		v.PauseAt(v.firstTick())
	case widgets.End:
		v.goToEnd()
	case widgets.Tab:
		v.handleTab(int(directionSign(!shift)))
	case widgets.Escape:
		v.handleEscape()
	case widgets.F1:
		v.isHelpVisible = !v.isHelpVisible
	case widgets.F2:
		v.camera++
	case widgets.F3:
		v.branchWithoutOrder()
	default:
		if v.focus == panels.StageCount {
			v.orderBox.HandleCompletionKey(key, v.listCompletions(), v.submitText)
		} else {
			v.panelLists[v.focus].HandleKey(key, v.sheet[v.focus].Rows, v.strikeRule)
		}
	}
}

func directionSign(isForward bool) int64 {
	if isForward {
		return 1
	}
	return -1
}

// handleTab completes the typed text. If there is none, it moves the focus by delta among the order box and the panels.
func (v *Viewer) handleTab(delta int) {
	if !v.orderBox.IsEmpty() {
		v.orderBox.HandleCompletionKey(widgets.Tab, v.listCompletions(), v.submitText)
	} else {
		focusOrder := []panels.Stage{panels.StageCount, panels.Facts, panels.Goals, panels.Orders, panels.Projection, panels.Memory}
		v.focus = focusOrder[(slices.Index(focusOrder, v.focus)+delta+len(focusOrder))%len(focusOrder)]
	}
}

func (v *Viewer) handleEscape() {
	switch {
	case v.isHelpVisible:
		v.isHelpVisible = false
	case !v.orderBox.IsEmpty():
		v.orderBox.SetText("")
	case v.focus != panels.StageCount:
		v.focus = panels.StageCount
	default:
		v.leaveBranch()
	}
}

// MovePointer moves the pointer to position, in points. It reports whether a target there can be pressed.
func (v *Viewer) MovePointer(position canvas.Point) bool {
	v.needsRedraw = v.pointer.MoveTo(position) || v.needsRedraw
	return v.pointer.CanPress()
}

// MouseDown presses what is under the pointer.
func (v *Viewer) MouseDown() {
	v.needsRedraw = true
	v.pointer.Press()
}

// MouseUp ends a drag.
func (v *Viewer) MouseUp() { v.pointer.Release() }

// ScrollWheel scrolls what is under the pointer down by notches.
func (v *Viewer) ScrollWheel(notches float64) {
	v.needsRedraw = v.pointer.Scroll(notches) || v.needsRedraw
}
