package engine

import "github.com/bridle/bridle/actuators/doom/wad"

// Command is the player's input for one tic, in the demo format's resolution.
type Command struct {
	Forward int8 // from -MaxForward to MaxForward
	Side    int8 // positive to the right, from -MaxSide to MaxSide
	Turn    int8 // anticlockwise, in 256ths of a circle
	Buttons Buttons
}

// The largest movement inputs that the keyboard produces while running.
const (
	MaxForward = 50
	MaxSide    = 40
)

// Buttons is a bit set of pressed buttons.
type Buttons uint8

// The buttons. See also SelectWeapon.
const (
	Fire Buttons = 1 << iota
	Use
	changeWeapon
)

// SelectWeapon returns the buttons that switch to a weapon. The chainsaw shares the fist's slot, and the super shotgun
// the shotgun's.
func SelectWeapon(weapon Weapon) Buttons {
	switch weapon {
	case Chainsaw:
		weapon = Fist
	case SuperShotgun:
		weapon = Shotgun
	}
	return changeWeapon | Buttons(weapon)<<3
}

func (c Command) appendTo(data []byte) []byte {
	return append(data, byte(c.Forward), byte(c.Side), byte(c.Turn), byte(c.Buttons))
}

// Demo is the input sequence of a game, which any DOOM engine can play back.
type Demo struct {
	Map      wad.MapID
	Skill    int
	Commands []Command
}

// Bytes returns the demo as a .lmp file of version 1.9.
func (d Demo) Bytes() []byte {
	const version, endMarker = 109, 0x80
	const trailingIdleTics = 10 // the engine processes the exit during these
	data := []byte{version, byte(d.Skill - 1), byte(max(d.Map.Episode, 1)), byte(d.Map.Number), 0, 0, 0, 0, 0, 1, 0, 0, 0}
	for _, command := range d.Commands {
		data = command.appendTo(data)
	}
	return append(append(data, make([]byte, 4*trailingIdleTics)...), endMarker)
}
