package arena

import (
	"slices"

	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

func (b *levelBuilder) populate() {
	start := b.nodes[0]
	b.Fighter = newFighter(b.reserveFreeTile(start))
	b.Fighter.Facing = b.Doors[0].Tile.Centre().Sub(b.Fighter.Position).Angle()
	b.Exit = b.exit.centre()
	b.occupiedTiles[b.Exit] = true
	b.placeKeys()
	b.placeWeapons()
	for _, s := range b.nodes[1:] {
		b.placeEnemies(s)
		b.placeSupplies(s)
	}
}

func newFighter(tile grid.Point) Fighter {
	return Fighter{
		Actor:   Actor{Position: tile.Centre(), Radius: 16 * Unit, Health: maxHealth, StrafeSide: 1},
		Weapon:  fighter.Pistol,
		Weapons: []fighter.Weapon{fighter.Fist, fighter.Pistol},
		Ammo:    [ammoKindCount]int{Bullets: 50},
	}
}

// reserveFreeTile marks a random free tile of the room as occupied, and returns it. The smallest room has more tiles than
// any room uses.
func (b *levelBuilder) reserveFreeTile(s *roomNode) grid.Point {
	free := slices.DeleteFunc(slices.Collect(s.Area.Points()), func(p grid.Point) bool {
		return b.occupiedTiles[p] || !b.Floor.IsOpen(p)
	})
	p := grid.Pick(&b.RNG, free)
	b.occupiedTiles[p] = true
	return p
}

func (b *levelBuilder) placeItem(item Item, s *roomNode) {
	b.addPickup(item, b.reserveFreeTile(s).Centre())
}

// placeKeys puts each key on the near side of its door, in a side room if there is one.
func (b *levelBuilder) placeKeys() {
	distanceScore := func(s *roomNode) int {
		if s.isOnMainPath {
			return s.depth
		}
		return s.depth + len(b.nodes)
	}
	for _, locked := range b.nodes {
		if locked.lock == "" {
			continue
		}
		best := locked.parent
		for _, s := range b.nodes {
			if s.LockCount == locked.parent.LockCount && distanceScore(s) > distanceScore(best) {
				best = s
			}
		}
		b.placeItem(keyItem(locked.lock), best)
	}
}

// placeWeapons places increasingly strong weapons along the main path.
func (b *levelBuilder) placeWeapons() {
	heavyWeapon := grid.Pick(&b.RNG, []Item{RocketLauncher, PlasmaRifle})
	for s := b.exit; s != nil; s = s.parent {
		if s.depth == 1 {
			b.placeItem(Shotgun, s)
		}
		if s.depth == (b.exit.depth+1)/2 {
			b.placeItem(Chaingun, s)
			b.placeItem(Vest, s)
		}
		if s == b.exit.parent {
			b.placeItem(heavyWeapon, s)
		}
	}
}

// placeEnemies adds a room's enemies. Their number and strength increase with the room's depth.
func (b *levelBuilder) placeEnemies(s *roomNode) {
	kinds := []Species{Gunner, Spitter, Spitter, Hound}
	count := b.RNG.IntBetween(2, 3) + 2*s.depth/b.exit.depth
	for range count {
		b.spawnEnemy(grid.Pick(&b.RNG, kinds), b.reserveFreeTile(s))
	}
	if s == b.exit || s.depth > 3 && b.RNG.Chance(20) {
		b.spawnEnemy(Brute, b.reserveFreeTile(s))
	}
}

func (s *State) spawnEnemy(kind Species, tile grid.Point) {
	stats := statsBySpecies[kind]
	s.Enemies = append(s.Enemies, Enemy{ID: s.newID(), Kind: kind, Actor: Actor{
		Position:   tile.Centre(),
		Facing:     grid.Angle(s.RNG.IntN(4) * grid.QuarterTurn),
		Radius:     stats.radius * Unit,
		Health:     stats.health,
		StrafeSide: 2*s.RNG.IntN(2) - 1,
	}})
}

func (b *levelBuilder) placeSupplies(s *roomNode) {
	b.placeItem(grid.Pick(&b.RNG, []Item{Bandage, Medkit, Medkit}), s)
	b.placeItem(grid.Pick(&b.RNG, []Item{BulletBox, ShellBox}), s)
	if !s.isOnMainPath {
		b.placeItem(grid.Pick(&b.RNG, []Item{Medkit, Vest, RocketCrate, CellPack}), s)
	}
}
