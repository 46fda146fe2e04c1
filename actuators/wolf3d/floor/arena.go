package floor

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/grid"
)

// The closest arena equivalents of Wolfenstein's locks, enemies and items.
var (
	arenaLocks      = map[Keys]arena.Colour{Gold: arena.Yellow, Silver: arena.Blue, Silver << 1: arena.Red, Silver << 2: arena.Red}
	arenaEnemyTypes = map[EnemyType]arena.Species{
		Guard: arena.Gunner, Officer: arena.Gunner, SS: arena.Spitter, Mutant: arena.Spitter, Dog: arena.Hound, Boss: arena.Brute,
	}
	arenaItems = map[Item]arena.Item{
		DogFood: arena.Bandage, Food: arena.Bandage, FirstAid: arena.Medkit, ExtraLife: arena.Vest, Clip: arena.Clip,
		DroppedClip: arena.Clip, MachineGun: arena.Chaingun, Chaingun: arena.Chaingun, GoldKey: arena.YellowKey, SilverKey: arena.BlueKey,
	}
)

// ToArenaItem returns the closest arena item, or the zero value if there is none.
func (i Item) ToArenaItem() arena.Item { return arenaItems[i] }

// ToArenaDoor converts the door to an arena door.
func (d Door) ToArenaDoor() arena.Door {
	return arena.Door{Tile: d.Tile, EastWest: d.EastWest, Lock: arenaLocks[d.Lock]}
}

// FindMainExit returns the first non-secret exit, or else the first exit. It returns false if exits is empty.
func FindMainExit(exits []Exit) (Exit, bool) {
	if len(exits) == 0 {
		return Exit{}, false
	}
	return exits[max(slices.IndexFunc(exits, func(exit Exit) bool { return !exit.Secret }), 0)], true
}

// arenaSkill is the skill level whose spawns the arena uses.
const arenaSkill = 3

// BuildArena returns an arena world with this floor's layout and the arena's rules. A push wall becomes a door, and a
// boss's key is placed on its tile.
func (f *Floor) BuildArena(seed uint64) (*arena.World, error) {
	exit, ok := FindMainExit(f.Exits)
	if !ok {
		return nil, fmt.Errorf("floor %d has no lift switch and no exit tile, and the arena requires an exit", f.Number)
	}
	layout := arena.Plan{Floor: f.Tiles.ToGrid(), Start: f.Start, Facing: f.Facing, Exit: exit.Tile}
	for _, door := range f.Doors {
		layout.Doors = append(layout.Doors, door.ToArenaDoor())
	}
	for _, wall := range f.PushWalls {
		layout.Floor.Set(wall, true)
		layout.Doors = append(layout.Doors, arena.Door{Tile: wall, EastWest: f.Tiles.At(wall.Add(grid.CardinalSteps[0])) == Empty})
	}
	for _, item := range f.Items {
		layout.Items = append(layout.Items, arena.Placement[arena.Item]{Kind: item.Item.ToArenaItem(), Tile: item.Tile})
	}
	for _, spawn := range f.Spawns {
		if spawn.Skill > arenaSkill || !layout.Floor.IsOpen(spawn.Tile) {
			continue
		}
		layout.Enemies = append(layout.Enemies, arena.Placement[arena.Species]{Kind: arenaEnemyTypes[spawn.Type], Tile: spawn.Tile})
		if spawn.Type == Boss {
			layout.Items = append(layout.Items, arena.Placement[arena.Item]{Kind: arena.YellowKey, Tile: spawn.Tile})
		}
	}
	return arena.NewFromPlan(layout, seed), nil
}
