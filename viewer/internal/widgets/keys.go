package widgets

// Key is a key that produces no character.
type Key int

// The keys.
const (
	Left Key = iota
	Right
	Up
	Down
	PageUp
	PageDown
	Home
	End
	Tab
	Enter
	Escape
	Backspace
	Delete
	F1
	F2
	F3
)
