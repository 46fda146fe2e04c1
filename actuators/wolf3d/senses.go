package wolf3d

import (
	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/fighter"
)

const (
	maxHealth      = 100
	maxAmmo        = 99
	unlimitedShots = 999

	// Below lowAmmoThreshold bullets, the reported weapon range is lowAmmoRange, within which shots rarely miss.
	lowAmmoThreshold = 12
	lowAmmoRange     = 5 * unitsPerTile

	// Supply IDs start above enemy IDs, of which the engine has at most 150.
	firstSupplyID = 1000
)

// All guns fire the same bullet, whose hit probability falls with distance.
var weaponSpecs = [...]fighter.OwnedWeapon{
	engine.Knife:      {Kind: fighter.Knife, Power: 20, Reach: 70},
	engine.Pistol:     {Kind: fighter.Pistol, Power: 55, Reach: 9 * unitsPerTile},
	engine.MachineGun: {Kind: fighter.MachineGun, Power: 120, Reach: 9 * unitsPerTile},
	engine.Chaingun:   {Kind: fighter.Chaingun, Power: 240, Reach: 9 * unitsPerTile},
}

// itemAmounts is the health or the ammunition that each item gives.
var itemAmounts = map[floor.Item]int{
	floor.DogFood: 4, floor.Food: 10, floor.FirstAid: 25, floor.ExtraLife: 99,
	floor.Clip: 8, floor.DroppedClip: 4, floor.MachineGun: 6, floor.Chaingun: 6,
}

var weaponsByItem = map[floor.Item]engine.Weapon{floor.MachineGun: engine.MachineGun, floor.Chaingun: engine.Chaingun}

// Sense overwrites senses with the current facts. The first episode has no armour and no missiles.
func (b *Body) Sense(senses *fighter.Senses) {
	senses.Health, senses.Armour, senses.Weapon = b.player.Health, 0, weaponSpecs[b.player.Weapon].Kind
	_, senses.Route = b.chooseExitTarget()
	senses.Weapons, senses.Missiles = senses.Weapons[:0], senses.Missiles[:0]
	for weapon := engine.Knife; weapon <= b.player.BestWeapon; weapon++ {
		spec := weaponSpecs[weapon]
		spec.Shots = b.player.Ammo
		if weapon == engine.Knife {
			spec.Shots = unlimitedShots
		} else if spec.Shots < lowAmmoThreshold {
			spec.Reach = lowAmmoRange
		}
		senses.Weapons = append(senses.Weapons, spec)
	}
	b.senseEnemies(senses)
	b.senseSupplies(senses)
}

// senseEnemies reports no enemy as hitscan: bullets hit instantly, but the engine lowers their hit probability for a
// moving player.
func (b *Body) senseEnemies(senses *fighter.Senses) {
	senses.Enemies, senses.Traces = senses.Enemies[:0], senses.Traces[:0]
	for i := range b.enemies {
		enemy := &b.enemies[i]
		path, reachable := b.findPathTo(enemy.Position.Tile())
		reachable = reachable && path.push == nil
		if b.isInSight(enemy) {
			senses.Enemies = append(senses.Enemies, fighter.Enemy{
				ID: enemy.ID, Distance: toDoomUnits(enemy.Position.Distance(b.player.Position)),
				Danger: enemy.estimateDamagePerSecond(b.player.Position), Toughness: spawnHealth[enemy.Type],
				Ranged: enemy.isRanged(), Aiming: enemy.Attacking, Exposed: b.hasLineOfFire(enemy), Aloof: !reachable, Quarry: b.carriesRequiredKey(enemy),
			})
		} else if reachable && enemy.hasTrace {
			senses.Traces = append(senses.Traces, fighter.Trace{ID: enemy.ID, Distance: path.length,
				Age: b.tick - enemy.lastSeenTick, Quarry: b.carriesRequiredKey(enemy)})
		}
	}
	if path, ok := b.findPathTo(b.exploration.tile); ok && b.exploration.id != 0 {
		senses.Traces = append(senses.Traces, fighter.Trace{ID: b.exploration.id, Distance: path.length, Hunch: true})
	}
}

func (b *Body) senseSupplies(senses *fighter.Senses) {
	senses.Supplies = senses.Supplies[:0]
	for _, item := range b.frame.Items {
		supply := fighter.Supply{ID: firstSupplyID + item.ID, Kind: item.Item.SupplyKind(), Gain: itemAmounts[item.Item]}
		switch {
		case supply.Kind == fighter.Medicine:
			supply.Gain = min(supply.Gain, maxHealth-b.player.Health)
		case weaponsByItem[item.Item] <= b.player.BestWeapon:
			supply.Kind = fighter.Ammo
			supply.Gain = min(supply.Gain, maxAmmo-b.player.Ammo)
			supply.Stock = 100 * b.player.Ammo / maxAmmo
		}
		if supply.Gain == 0 || b.tick < b.itemRetryAt[item.ID] {
			continue
		}
		if path, ok := b.findPathTo(item.Tile); ok && !b.passesNearBoss(item.Tile, path) {
			supply.Distance = path.length
			senses.Supplies = append(senses.Supplies, supply)
		}
	}
}
