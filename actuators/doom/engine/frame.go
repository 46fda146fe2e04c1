package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/actuators/internal/lockstep"
)

// Frame is the game state that is visible to the player after a tic.
type Frame struct {
	Phase  Phase
	Map    wad.MapID
	Time   int // tics on this map
	Player Player
	// Things includes monsters and missiles only while they are in line of sight, and dropped items only after they have
	// been seen.
	Things []Thing

	SectorChanges []level.Change // since the previous frame
	ConsumedLines []int          // indices of the lines whose special was cleared on this tic
}

// Phase is the engine's game state.
type Phase int

// The phases. Between maps, a Frame retains its last Player and Things.
const (
	Playing Phase = iota
	Exited        // on the tic that ends a map
	Intermission
	Finale
)

// Thing is an object in the game.
type Thing struct {
	ID                  int
	Kind                Kind
	Type                int // editor number
	AnimationFrame      int // sprite frame index; 0 is frame A
	Position, Velocity  geometry.Vec
	Z, VerticalVelocity float64
	Angle               float64
	Radius, Height      float64
}

// Kind is the category of a Thing.
type Kind int

// The categories of things.
const (
	Obstacle Kind = iota
	Pickup
	Barrel
	Monster
	Dying
	Missile
)

// Weapon is a weapon, in the game's numbering.
type Weapon int

// The weapons.
const (
	Fist Weapon = iota
	Pistol
	Shotgun
	Chaingun
	RocketLauncher
	PlasmaRifle
	BFG
	Chainsaw
	SuperShotgun
	weaponCount
)

// Ammo is a kind of ammunition, in the game's numbering.
type Ammo int

// The kinds of ammunition.
const (
	Bullets Ammo = iota
	Shells
	Cells
	Rockets
	ammoCount
)

// Player is the player's map object and status bar values.
type Player struct {
	Thing
	Health, Armour, Kills                  int
	Weapon                                 Weapon // currently raised
	PendingWeapon                          Weapon // equal to Weapon unless a switch is in progress
	WeaponReady                            bool   // the weapon is raised and idle
	OwnsWeapon                             [weaponCount]bool
	Ammo, MaxAmmo                          [ammoCount]int
	Keys                                   level.Keys
	Berserk                                bool
	InvulnerabilityTics, RadiationSuitTics int // remaining durations
}

type frameReader struct{ lockstep.WordReader }

// readListIndex reads the next index of a list that is terminated by -1.
func (r *frameReader) readListIndex() (index int, more bool) {
	index = r.ReadInt()
	return index, index >= 0 && !r.Malformed
}

func (r *frameReader) readFixedPoint() float64 { return float64(r.ReadInt()) / (1 << 16) }
func (r *frameReader) readVec() geometry.Vec {
	return geometry.Vec{X: r.readFixedPoint(), Y: r.readFixedPoint()}
}

func (r *frameReader) readSurface() level.Surface {
	readHeight := func() int32 { return int32(r.ReadInt() >> 16) }
	return level.Surface{Current: readHeight(), Turnaround: readHeight(), Final: readHeight(), Perpetual: r.ReadBool()}
}

func (r *frameReader) readThing() Thing {
	return Thing{
		ID: r.ReadInt(), Kind: Kind(r.ReadInt()), Type: r.ReadInt(), AnimationFrame: r.ReadInt(),
		Position: r.readVec(), Z: r.readFixedPoint(), Velocity: r.readVec(), VerticalVelocity: r.readFixedPoint(),
		Angle: float64(r.ReadInt()) * math.Pi / (1 << 31), Radius: r.readFixedPoint(), Height: r.readFixedPoint(),
	}
}

func (r *frameReader) readPlayer() Player {
	player := Player{
		Thing: r.readThing(), Health: r.ReadInt(), Armour: r.ReadInt(), Kills: r.ReadInt(),
		Weapon: Weapon(r.ReadIndex(int(weaponCount))), PendingWeapon: Weapon(r.ReadInt()), WeaponReady: r.ReadBool(),
	}
	if player.PendingWeapon < 0 || player.PendingWeapon >= weaponCount {
		player.PendingWeapon = player.Weapon
	}
	for i := range player.OwnsWeapon {
		player.OwnsWeapon[i] = r.ReadBool()
	}
	for i := range player.Ammo {
		player.Ammo[i] = r.ReadInt()
	}
	for i := range player.MaxAmmo {
		player.MaxAmmo[i] = r.ReadInt()
	}
	for i := range 6 { // three cards, then three skulls
		if r.ReadBool() {
			player.Keys |= level.Blue << (i % 3)
		}
	}
	player.InvulnerabilityTics, player.Berserk = r.ReadInt(), r.ReadBool()
	r.ReadInt() // skip the invisibility timer
	player.RadiationSuitTics = r.ReadInt()
	return player
}

func (f *Frame) decode(reply []byte) error {
	reader := frameReader{lockstep.WordReader{Remaining: reply}}
	f.Phase = Phase(reader.ReadIndex(int(Finale) + 1))
	f.Map = wad.MapID{Episode: reader.ReadInt(), Number: reader.ReadInt()}
	f.Time = reader.ReadInt()
	f.SectorChanges, f.ConsumedLines = f.SectorChanges[:0], f.ConsumedLines[:0]
	if f.Phase <= Exited {
		f.Player = reader.readPlayer()
		for i, more := reader.readListIndex(); more; i, more = reader.readListIndex() {
			sector := level.Sector{Floor: reader.readSurface(), Ceiling: reader.readSurface(),
				Special: int16(reader.ReadInt()), Moving: reader.ReadBool()}
			f.SectorChanges = append(f.SectorChanges, level.Change{Index: i, Sector: sector})
		}
		for i, more := reader.readListIndex(); more; i, more = reader.readListIndex() {
			f.ConsumedLines = append(f.ConsumedLines, i)
		}
		for f.Things = f.Things[:0]; len(reader.Remaining) > 0; {
			f.Things = append(f.Things, reader.readThing())
		}
	}
	return reader.CheckComplete(program)
}

// ApplyChanges applies the frame's sector changes, consumed lines and keys to state. It returns an error if an index
// is out of range.
func (f *Frame) ApplyChanges(state *level.State) error {
	if slices.ContainsFunc(f.SectorChanges, func(change level.Change) bool { return change.Index >= len(state.Sectors) }) ||
		slices.ContainsFunc(f.ConsumedLines, func(line int) bool { return line >= len(state.ConsumedLines) }) {
		return fmt.Errorf("%s reported a sector or line index that %s in the WAD file does not have", program, f.Map)
	}
	for _, change := range f.SectorChanges {
		state.Sectors[change.Index] = change.Sector
	}
	for _, line := range f.ConsumedLines {
		state.ConsumedLines[line] = true
	}
	state.Keys = f.Player.Keys
	return nil
}
