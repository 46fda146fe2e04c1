// Package input reads ebiten's keyboard and mouse, for the window and the overlay.
package input

import (
	"errors"
	"time"

	"github.com/atotto/clipboard"
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// Receiver handles input events.
type Receiver interface {
	TypeRune(r rune)
	Paste(text string, err error)
	PressKey(key widgets.Key, shift bool)
	MovePointer(position canvas.Point) (canPress bool)
	MouseDown()
	MouseUp()
	ScrollWheel(notches float64)
}

// Keyboard holds the state of key repetition and of pasting.
type Keyboard struct {
	typedRunes      []rune
	nextRepeatTimes map[ebiten.Key]time.Time
	pendingPastes   chan func(Receiver)
}

// NewKeyboard returns a keyboard with no key held.
func NewKeyboard() *Keyboard {
	return &Keyboard{nextRepeatTimes: map[ebiten.Key]time.Time{}, pendingPastes: make(chan func(Receiver), 1)}
}

// keyMappings is in the order in which simultaneous key presses are handled.
var keyMappings = []struct {
	ebitenKey ebiten.Key
	widgetKey widgets.Key
	repeats   bool
}{
	{ebiten.KeyBackspace, widgets.Backspace, true},
	{ebiten.KeyArrowLeft, widgets.Left, true},
	{ebiten.KeyArrowRight, widgets.Right, true},
	{ebiten.KeyArrowUp, widgets.Up, true},
	{ebiten.KeyArrowDown, widgets.Down, true},
	{ebiten.KeyPageUp, widgets.PageUp, true},
	{ebiten.KeyPageDown, widgets.PageDown, true},
	{ebiten.KeyHome, widgets.Home, false},
	{ebiten.KeyEnd, widgets.End, false},
	{ebiten.KeyTab, widgets.Tab, false},
	{ebiten.KeyEnter, widgets.Enter, false},
	{ebiten.KeyNumpadEnter, widgets.Enter, false},
	{ebiten.KeyEscape, widgets.Escape, false},
	{ebiten.KeyDelete, widgets.Delete, false},
	{ebiten.KeyF1, widgets.F1, false},
	{ebiten.KeyF2, widgets.F2, false},
	{ebiten.KeyF3, widgets.F3, false},
}

const (
	keyRepeatDelay    = 400 * time.Millisecond
	keyRepeatInterval = 30 * time.Millisecond
)

// Read passes this frame's keyboard events to receiver.
func (k *Keyboard) Read(receiver Receiver, now time.Time) {
	select {
	case paste := <-k.pendingPastes:
		paste(receiver)
	default:
	}
	k.typedRunes = ebiten.AppendInputChars(k.typedRunes[:0])
	for _, r := range k.typedRunes {
		receiver.TypeRune(r)
	}
	isCommandHeld := ebiten.IsKeyPressed(ebiten.KeyControl) && !ebiten.IsKeyPressed(ebiten.KeyAlt) || ebiten.IsKeyPressed(ebiten.KeyMeta)
	if isCommandHeld && inpututil.IsKeyJustPressed(ebiten.KeyV) || ebiten.IsKeyPressed(ebiten.KeyShift) && inpututil.IsKeyJustPressed(ebiten.KeyInsert) {
		go k.readClipboard()
	}
	for _, key := range keyMappings {
		switch {
		case inpututil.IsKeyJustPressed(key.ebitenKey):
			k.nextRepeatTimes[key.ebitenKey] = now.Add(keyRepeatDelay)
		case key.repeats && ebiten.IsKeyPressed(key.ebitenKey) && !inpututil.IsKeyJustReleased(key.ebitenKey) && now.After(k.nextRepeatTimes[key.ebitenKey]):
			k.nextRepeatTimes[key.ebitenKey] = now.Add(keyRepeatInterval)
		default:
			continue
		}
		receiver.PressKey(key.widgetKey, ebiten.IsKeyPressed(ebiten.KeyShift))
	}
}

// readClipboard runs on its own goroutine, because it waits for another process.
func (k *Keyboard) readClipboard() {
	text, err := clipboard.ReadAll()
	if clipboard.Unsupported {
		err = errors.New("install xclip, xsel or wl-clipboard")
	} else if err != nil {
		err = errors.New("the clipboard holds no text")
	}
	k.pendingPastes <- func(receiver Receiver) { receiver.Paste(text, err) }
}

// ReadMouse passes this frame's mouse events to receiver, with the cursor at position. It reports whether a target there can be pressed.
func ReadMouse(receiver Receiver, position canvas.Point) bool {
	canPress := receiver.MovePointer(position)
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		receiver.MouseDown()
	}
	if !ebiten.IsMouseButtonPressed(ebiten.MouseButtonLeft) {
		receiver.MouseUp()
	}
	if _, notches := ebiten.Wheel(); notches != 0 {
		receiver.ScrollWheel(-notches)
	}
	return canPress
}
