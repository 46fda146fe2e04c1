package engine

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators/internal/lockstep"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/grid"
)

// Frame is the game state that is visible to the player after an input.
type Frame struct {
	State             PlayState
	Floor, Skill      int
	Time              int // 70ths of a second on this floor
	Player            Player
	Kills, EnemyCount int
	WallMoving        bool

	Tiles  floor.Tiles
	Doors  []Door
	Items  []Item
	Actors []Actor // the enemies in line of sight, in any direction
}

// PlayState is the value of the engine's playstate variable.
type PlayState int

// The play states that can occur.
const (
	Playing     PlayState = 0
	Completed   PlayState = 1
	Died        PlayState = 2
	Victorious  PlayState = 6 // the episode is won
	SecretLevel PlayState = 9 // completed through the secret lift
)

// Weapon is a weapon, numbered by its selection key.
type Weapon int8

// The weapons. Owning one implies owning all lower-numbered ones.
const (
	Knife Weapon = iota + 1
	Pistol
	MachineGun
	Chaingun
)

// Player is the player's position and status bar values. Its msgpack keys are part of the stored scene format.
type Player struct {
	Position     grid.Vec `msgpack:"At"`
	Degrees      int      // clockwise from the east
	Health, Ammo int
	Keys         floor.Keys
	Weapon       Weapon
	BestWeapon   Weapon `msgpack:"Best"`
	Attacking    bool
}

// Facing returns the player's direction.
func (p *Player) Facing() grid.Angle { return DegreesToAngle(p.Degrees) }

// DegreesToAngle converts whole degrees to a grid.Angle.
func DegreesToAngle(degrees int) grid.Angle { return grid.Angle(0).Turn(degrees * grid.HalfTurn / 180) }

// DoorState is the animation state of a door.
type DoorState int

// The states. A door can be walked through only while it is Open.
const (
	Open DoorState = iota
	Closed
	Opening
	Closing
)

// Door is a door's tile and state.
type Door struct {
	Tile  grid.Point
	State DoorState
}

// Item is a pickup. The engine may reuse its ID after it is collected.
type Item struct {
	ID int
	floor.PlacedItem
}

// Actor is an enemy, alive or not.
type Actor struct {
	ID        int
	Type      floor.EnemyType
	Position  grid.Vec
	Alive     bool
	OnScreen  bool // a shot hits only an actor that is on screen
	Attacking bool
}

type frameReader struct{ lockstep.WordReader }

func (r *frameReader) readWeapon() Weapon { return Knife + Weapon(r.ReadIndex(int(Chaingun))) }
func (r *frameReader) readTile() grid.Point {
	return grid.Point{X: r.ReadIndex(floor.Size), Y: r.ReadIndex(floor.Size)}
}

func (r *frameReader) readVec() grid.Vec {
	const fixedPointTile = 1 << 16
	return grid.Vec{X: r.ReadIndex(floor.Size * fixedPointTile), Y: r.ReadIndex(floor.Size * fixedPointTile)}.Scale(grid.TileSize, fixedPointTile)
}

// readList reads a count and that many items, reusing the memory of items.
func readList[T any](reader *frameReader, items []T, readItem func() T) []T {
	items = items[:0]
	for remaining := reader.ReadInt(); remaining > 0 && !reader.Malformed; remaining-- {
		items = append(items, readItem())
	}
	return items
}

func (f *Frame) decode(reply []byte) error {
	reader := &frameReader{lockstep.WordReader{Remaining: reply}}
	f.State, f.Floor, f.Skill, f.Time = PlayState(reader.ReadInt()), reader.ReadInt()+1, reader.ReadInt()+1, reader.ReadInt()
	f.Player = Player{
		Position: reader.readVec(), Degrees: (360 - reader.ReadInt()) % 360, Health: reader.ReadInt(),
		Ammo: reader.ReadInt(), Keys: floor.Keys(reader.ReadInt()),
		Weapon: reader.readWeapon(), BestWeapon: reader.readWeapon(), Attacking: reader.ReadBool(),
	}
	f.Kills, f.EnemyCount, f.WallMoving = reader.ReadInt(), reader.ReadInt(), reader.ReadBool()
	for i, tile := range reader.ReadBytes(len(f.Tiles)) {
		f.Tiles[i] = floor.Tile(tile)
	}
	f.Doors = readList(reader, f.Doors, func() Door { return Door{reader.readTile(), DoorState(reader.ReadInt())} })
	f.Items = readList(reader, f.Items, func() Item {
		return Item{reader.ReadInt(), floor.PlacedItem{Item: floor.Item(reader.ReadInt()), Tile: reader.readTile()}}
	})
	f.Actors = readList(reader, f.Actors, func() Actor {
		return Actor{reader.ReadInt(), floor.EnemyType(reader.ReadInt()), reader.readVec(), reader.ReadBool(), reader.ReadBool(), reader.ReadBool()}
	})
	return reader.CheckComplete(Program)
}

// checkMatchesFloor compares the first frame with layout and skill, which detects a wrong memory address before play
// starts.
func (f *Frame) checkMatchesFloor(layout *floor.Floor, skill int) error {
	isMissing := func(placed floor.PlacedItem) bool {
		return !slices.ContainsFunc(f.Items, func(item Item) bool { return item.PlacedItem == placed })
	}
	var mismatch string
	switch {
	case f.Floor != layout.Number || f.Skill != skill || f.State != Playing:
		mismatch = "the floor or the skill"
	case f.Player.Position != layout.Start.Centre() || f.Player.Facing() != layout.Facing:
		mismatch = "the player's start"
	case f.Tiles != layout.Tiles:
		mismatch = "the walls"
	case !slices.EqualFunc(f.Doors, layout.Doors, func(door Door, expected floor.Door) bool { return door.Tile == expected.Tile && door.State == Closed }):
		mismatch = "the doors"
	case slices.ContainsFunc(layout.Items, isMissing):
		mismatch = "the items"
	default:
		return nil
	}
	return fmt.Errorf("%s's memory and the file of floor %d disagree about %s, so the engine cannot be driven on it",
		Program, layout.Number, mismatch)
}
