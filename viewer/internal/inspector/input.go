package inspector

import (
	"fmt"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/reload"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// StartTyping gives the order box the keyboard. The game is not updated meanwhile, so it sees none of the keys.
func (in *Inspector) StartTyping() {
	in.isTyping = in.selected.agent != nil && !in.isHidden
	in.arePanelsOutdated = true
}

// markInputUsed withholds this frame from the game, so that it does not also handle the input.
func (in *Inspector) markInputUsed() { in.hasUsedInput, in.arePanelsOutdated = true, true }

// TypeRune inserts r into the order box, if that has the keyboard.
func (in *Inspector) TypeRune(r rune) { in.Paste(string(r), nil) }

// Paste inserts text into the order box, if that has the keyboard, or shows err.
func (in *Inspector) Paste(text string, err error) {
	if in.isTyping {
		in.markInputUsed()
		in.orderBox.Paste(text, err)
	}
}

// PressKey passes key to the order box, if that has the keyboard.
func (in *Inspector) PressKey(key widgets.Key, _ bool) {
	if !in.isTyping {
		return
	}
	in.markInputUsed()
	if key == widgets.Escape {
		in.orderBox.SetText("")
		in.isTyping = false
	} else if !in.orderBox.HandleEditKey(key) {
		in.orderBox.HandleCompletionKey(key, in.listCompletions(), in.submitText)
	}
}

func (in *Inspector) listCompletions() []string {
	if in.selected.agent == nil {
		return nil
	}
	return in.orderBox.ListCompletions(in.selected.agent, "")
}

// submitText gives the order in text to the selected agent. The keyboard returns to the game unless the order is refused.
func (in *Inspector) submitText(text string) {
	in.isTyping = false
	if text == reload.DiscardCommand {
		in.retrySwapsDiscarding()
	} else if text != "" && in.selected.agent != nil {
		err := in.selected.agent.Submit(widgets.ParseRequest(text)).Err()
		in.showResult(fmt.Sprintf("Accepted: “%s”.", text), err)
		in.isTyping = err != nil
	}
}

func (in *Inspector) strikeRule(ruleID string) {
	in.showResult("Rule "+ruleID+" is struck.", in.selected.agent.Strike(ruleID))
}

func (in *Inspector) showResult(successMessage string, err error) {
	switch {
	case err != nil:
		in.orderBox.ShowError(err)
	case in.isPaused:
		in.orderBox.ShowMessage(panels.Chosen, successMessage+" It acts on the next tick.")
	default:
		in.orderBox.ShowMessage(panels.Chosen, successMessage)
	}
}

// IsUnderPointer reports whether the mouse is over the panels.
func (in *Inspector) IsUnderPointer() bool {
	return !in.isHidden && in.bounds.Contains(in.pointer.Position)
}

// MovePointer moves the pointer to position, in points from the panels' top left corner. It reports whether a target there can be pressed.
func (in *Inspector) MovePointer(position canvas.Point) bool {
	wasUnderPointer := in.IsUnderPointer()
	if in.pointer.MoveTo(position) && (wasUnderPointer || in.IsUnderPointer() || in.pointer.IsDragging()) {
		in.arePanelsOutdated = true
	}
	in.hasUsedInput = in.hasUsedInput || in.isPressed
	return in.IsUnderPointer() && in.pointer.CanPress()
}

// MouseDown presses what is under the pointer. A press outside the order box returns the keyboard to the game.
func (in *Inspector) MouseDown() {
	in.isTyping, in.arePanelsOutdated = false, true
	if in.IsUnderPointer() {
		in.isPressed, in.areShapesOutdated = true, true
		in.markInputUsed()
		in.pointer.Press()
	}
}

// MouseUp ends a press.
func (in *Inspector) MouseUp() {
	in.isPressed = false
	in.pointer.Release()
}

// ScrollWheel scrolls what is under the pointer down by notches.
func (in *Inspector) ScrollWheel(notches float64) {
	if in.IsUnderPointer() {
		in.markInputUsed()
		in.pointer.Scroll(notches)
	}
}
