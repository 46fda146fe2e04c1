// Package floor reads the floors of Wolfenstein 3D from the game's own files.
package floor

import (
	"errors"
	"fmt"

	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// Size is the side of every floor, in tiles.
const Size = 64

// Bounds is the rectangle of all tiles of a floor.
var Bounds = grid.Rect{Max: grid.Point{X: Size - 1, Y: Size - 1}}

// Floor is the initial layout of one level.
type Floor struct {
	Number    int
	Tiles     Tiles
	Start     grid.Point
	Facing    grid.Angle
	Doors     []Door // in the engine's order
	PushWalls []grid.Point
	Exits     []Exit
	Items     []PlacedItem
	Spawns    []Spawn // used only by the arena; hidden from an agent on the real engine
}

// Tile is the content of a tile.
type Tile uint8

// The kinds of tile.
const (
	Empty Tile = iota
	Wall
	Doorway
	Furniture // blocks movement, but not sight or shots
)

// Tiles is a floor's tiles, row by row.
type Tiles [Size * Size]Tile

// At returns the tile at point, or Wall outside Bounds.
func (t *Tiles) At(point grid.Point) Tile {
	if !Bounds.Contains(point) {
		return Wall
	}
	return t[point.Y*Size+point.X]
}

// Set replaces the tile at point.
func (t *Tiles) Set(point grid.Point, tile Tile) { t[point.Y*Size+point.X] = tile }

// ToGrid returns a grid in which the Empty and Doorway tiles are open.
func (t *Tiles) ToGrid() *grid.Grid {
	walkable := grid.New(Size, Size)
	for i, tile := range t {
		walkable.Tiles[i] = tile == Empty || tile == Doorway
	}
	return walkable
}

// Keys is a bit set of keys.
type Keys uint8

// The keys that the game's items give.
const (
	Gold Keys = 1 << iota
	Silver
)

// Door is a sliding door.
type Door struct {
	Tile     grid.Point
	EastWest bool // the direction of passage
	Lock     Keys // the required key, or 0
}

// Exit is a location at which the floor can be completed.
type Exit struct {
	Tile   grid.Point // where the player stands
	Switch grid.Point // offset from Tile to the lift's switch, or zero if entering Tile is enough
	Secret bool
}

// Item is a kind of pickup, in the engine's numbering.
type Item uint8

// The items that the fighter uses.
const (
	DogFood     Item = 3
	FirstAid    Item = 4
	GoldKey     Item = 5
	SilverKey   Item = 6
	Clip        Item = 13
	DroppedClip Item = 14
	MachineGun  Item = 15
	Chaingun    Item = 16
	Food        Item = 17
	ExtraLife   Item = 18
)

// Key returns the key that the item gives, or 0.
func (i Item) Key() Keys {
	if i != GoldKey && i != SilverKey {
		return 0
	}
	return Gold << (i - GoldKey)
}

// SupplyKind returns the kind of supply that the item gives. It is empty for keys and treasure.
func (i Item) SupplyKind() fighter.SupplyKind {
	switch i {
	case DogFood, Food, FirstAid, ExtraLife:
		return fighter.Medicine
	case Clip, DroppedClip:
		return fighter.Ammo
	case MachineGun, Chaingun:
		return fighter.Firearm
	default:
		return ""
	}
}

// PlacedItem is an item on a tile.
type PlacedItem struct {
	Item Item
	Tile grid.Point
}

// EnemyType is a type of enemy, in the engine's numbering.
type EnemyType uint8

// The enemy types. The first episode has no officers and no mutants.
const (
	Guard   EnemyType = 3
	Officer EnemyType = 4
	SS      EnemyType = 5
	Dog     EnemyType = 6
	Boss    EnemyType = 7 // drops the gold key
	Mutant  EnemyType = 11
)

// Spawn is an enemy's initial tile.
type Spawn struct {
	Type  EnemyType
	Tile  grid.Point
	Skill int // the lowest skill level on which it appears
}

// The tile codes of the wall plane.
const (
	liftSwitch  = 21
	firstDoor   = 90
	lastDoor    = 101
	firstFloor  = 106
	secretFloor = 107
	liftDoor    = 5 // the lock number that denotes an unlocked lift door
	maxDoors    = 64
)

// The tile codes of the object plane.
const (
	startNorth  = 19
	startWest   = 22
	pushWall    = 98
	exitTrigger = 99
)

var itemsByCode = map[uint16]Item{
	29: DogFood, 43: GoldKey, 44: SilverKey, 47: Food, 48: FirstAid, 49: Clip, 50: MachineGun, 51: Chaingun, 56: ExtraLife,
}

func isFurniture(code uint16) bool {
	switch code {
	case 24, 25, 26, 28, 30, 31, 33, 34, 35, 36, 39, 40, 41, 45, 58, 59, 60, 62, 63, 68, 69:
		return true
	}
	return false
}

// Each enemy type has eight codes from first: standing and patrolling, in four directions. They repeat at intervals of
// stride for the higher skill levels.
var spawnCodes = []struct {
	enemyType     EnemyType
	first, stride uint16
}{{Guard, 108, 36}, {Officer, 116, 36}, {SS, 126, 36}, {Dog, 134, 36}, {Mutant, 216, 18}}

func decodeSpawn(code uint16, tile grid.Point) (Spawn, bool) {
	const hans, gretel = 214, 197
	if code == hans || code == gretel {
		return Spawn{Boss, tile, 1}, true
	}
	for _, codes := range spawnCodes {
		for i, skill := range [...]int{1, 3, 4} {
			if first := codes.first + uint16(i)*codes.stride; first <= code && code < first+8 {
				return Spawn{codes.enemyType, tile, skill}, true
			}
		}
	}
	return Spawn{}, false
}

func buildFloor(walls, objects []uint16) (*Floor, error) {
	floor, hasStart := &Floor{}, false
	tileGrid := grid.New(Size, Size)
	for i := range floor.Tiles {
		floor.addWall(i, tileGrid.Point(i), walls[i])
		floor.addObject(i, tileGrid.Point(i), objects[i])
		hasStart = hasStart || startNorth <= objects[i] && objects[i] <= startWest
	}
	for i := range floor.Tiles {
		for _, side := range [...]grid.Point{{X: 1}, {X: -1}} { // a switch works only from the east or the west
			if standTile := tileGrid.Point(i).Add(side); walls[i] == liftSwitch && objects[i] != pushWall && floor.Tiles.At(standTile) == Empty {
				floor.Exits = append(floor.Exits, Exit{standTile, grid.Point{X: -side.X}, walls[tileGrid.Index(standTile)] == secretFloor})
			}
		}
	}
	switch {
	case !hasStart || floor.Tiles.At(floor.Start) != Empty:
		return nil, errors.New("the floor has no player start on an empty tile")
	case len(floor.Doors) > maxDoors:
		return nil, fmt.Errorf("the floor has %d doors, and the limit is %d", len(floor.Doors), maxDoors)
	}
	return floor, nil
}

func (f *Floor) addWall(i int, point grid.Point, code uint16) {
	switch {
	case firstDoor <= code && code <= lastDoor:
		door := Door{Tile: point, EastWest: code%2 == 0}
		if lock := (code - firstDoor) / 2; lock != 0 && lock != liftDoor {
			door.Lock = 1 << (lock - 1)
		}
		f.Tiles[i], f.Doors = Doorway, append(f.Doors, door)
	case code > 0 && code < firstFloor:
		f.Tiles[i] = Wall
	}
}

func (f *Floor) addObject(i int, point grid.Point, code uint16) {
	spawn, isSpawn := decodeSpawn(code, point)
	switch {
	case startNorth <= code && code <= startWest:
		f.Start, f.Facing = point, grid.Angle(0).Turn((int(code)-startNorth-1)*grid.QuarterTurn)
	case code == pushWall && f.Tiles[i] == Wall:
		f.PushWalls = append(f.PushWalls, point)
	case code == exitTrigger:
		f.Exits = append(f.Exits, Exit{Tile: point})
	case isFurniture(code) && f.Tiles[i] == Empty:
		f.Tiles[i] = Furniture
	case itemsByCode[code] != 0:
		f.Items = append(f.Items, PlacedItem{itemsByCode[code], point})
	case isSpawn:
		f.Spawns = append(f.Spawns, spawn)
	}
}
