// Package widgets draws the panels, the order box and the debug shapes on a canvas, and holds their input state. The window and
// the overlay are both assembled from it.
package widgets

import (
	"slices"

	"github.com/bridle/bridle/viewer/canvas"
)

// Target is a region of the last frame that responds to the mouse.
type Target struct {
	Box      canvas.Box
	OnClick  func()
	OnDrag   func(canvas.Point) // called from the press until the release
	OnScroll func(notches float64)
}

func isPressable(t Target) bool { return t.OnClick != nil || t.OnDrag != nil }

// Pointer is the position of the mouse, and the targets of the last frame.
type Pointer struct {
	Position canvas.Point
	targets  []Target
	onDrag   func(canvas.Point)
}

// ClearTargets removes the targets, before a frame is drawn.
func (p *Pointer) ClearTargets() { p.targets = p.targets[:0] }

func (p *Pointer) findTarget(predicate func(Target) bool) Target {
	for _, t := range slices.Backward(p.targets) {
		if t.Box.Contains(p.Position) && predicate(t) {
			return t
		}
	}
	return Target{}
}

// MoveTo sets the position, in points, and reports whether it changed.
func (p *Pointer) MoveTo(position canvas.Point) bool {
	if position == p.Position {
		return false
	}
	p.Position = position
	if p.onDrag != nil {
		p.onDrag(position)
	}
	return true
}

// CanPress reports whether the target at the position can be pressed.
func (p *Pointer) CanPress() bool { return isPressable(p.findTarget(isPressable)) }

// IsDragging reports whether a drag is in progress.
func (p *Pointer) IsDragging() bool { return p.onDrag != nil }

// Press clicks the target at the position, and starts its drag if it has one.
func (p *Pointer) Press() {
	t := p.findTarget(isPressable)
	p.onDrag = t.OnDrag
	if t.OnClick != nil {
		t.OnClick()
	}
	if t.OnDrag != nil {
		t.OnDrag(p.Position)
	}
}

// Release ends a drag.
func (p *Pointer) Release() { p.onDrag = nil }

// Scroll scrolls the target at the position down by notches, and reports whether there is one.
func (p *Pointer) Scroll(notches float64) bool {
	t := p.findTarget(func(t Target) bool { return t.OnScroll != nil })
	if t.OnScroll != nil {
		t.OnScroll(notches)
	}
	return t.OnScroll != nil
}
