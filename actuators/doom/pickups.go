package doom

import (
	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/sim/fighter"
)

// pickupSpec describes what a pickup gives: amount, up to limit for health and armour.
type pickupSpec struct {
	kind          fighter.SupplyKind
	amount, limit int
	weapon        engine.Weapon // the weapon itself, or one that uses the ammunition
}

// pickupSpecs is keyed by editor number.
var pickupSpecs = map[int]pickupSpec{
	2014: {kind: fighter.Medicine, amount: 1, limit: 200},   // health bonus
	2011: {kind: fighter.Medicine, amount: 10, limit: 100},  // stimpack
	2012: {kind: fighter.Medicine, amount: 25, limit: 100},  // medikit
	2023: {kind: fighter.Medicine, amount: 100, limit: 100}, // berserk
	2013: {kind: fighter.Medicine, amount: 100, limit: 200}, // soulsphere
	83:   {kind: fighter.Medicine, amount: 200, limit: 200}, // megasphere
	2015: {kind: fighter.Plating, amount: 1, limit: 200},    // armour bonus
	2018: {kind: fighter.Plating, amount: 100, limit: 100},  // green armour
	2019: {kind: fighter.Plating, amount: 200, limit: 200},  // blue armour
	2022: {kind: fighter.Plating, amount: 200, limit: 400},  // invulnerability

	2007: {kind: fighter.Ammo, amount: 10, weapon: engine.Pistol},
	2048: {kind: fighter.Ammo, amount: 50, weapon: engine.Pistol},
	8:    {kind: fighter.Ammo, amount: 50, weapon: engine.Pistol}, // backpack
	2008: {kind: fighter.Ammo, amount: 4, weapon: engine.Shotgun},
	2049: {kind: fighter.Ammo, amount: 20, weapon: engine.Shotgun},
	2010: {kind: fighter.Ammo, amount: 1, weapon: engine.RocketLauncher},
	2046: {kind: fighter.Ammo, amount: 5, weapon: engine.RocketLauncher},
	2047: {kind: fighter.Ammo, amount: 20, weapon: engine.PlasmaRifle},
	17:   {kind: fighter.Ammo, amount: 100, weapon: engine.PlasmaRifle},

	2005: {kind: fighter.Firearm, weapon: engine.Chainsaw},
	2001: {kind: fighter.Firearm, amount: 4, weapon: engine.Shotgun},
	82:   {kind: fighter.Firearm, amount: 8, weapon: engine.SuperShotgun},
	2002: {kind: fighter.Firearm, amount: 20, weapon: engine.Chaingun},
	2003: {kind: fighter.Firearm, amount: 2, weapon: engine.RocketLauncher},
	2004: {kind: fighter.Firearm, amount: 40, weapon: engine.PlasmaRifle},
	2006: {kind: fighter.Firearm, amount: 40, weapon: engine.BFG},
}

// evaluateSupply returns what the pickup would give player now, and whether that gain is positive.
func (p pickupSpec) evaluateSupply(player *engine.Player) (supply fighter.Supply, useful bool) {
	supply.Kind = p.kind
	switch spec := weaponSpecs[p.weapon]; {
	case p.kind == fighter.Medicine:
		supply.Gain = min(p.amount, p.limit-player.Health)
	case p.kind == fighter.Plating:
		supply.Gain = min(p.amount, p.limit-player.Armour)
	case p.kind == fighter.Firearm && !player.OwnsWeapon[p.weapon] && spec.ammoPerShot > 0:
		supply.Gain = p.amount
	case spec.ammoPerShot > 0:
		supply.Kind, supply.Gain = fighter.Ammo, min(p.amount, player.MaxAmmo[spec.ammo]-player.Ammo[spec.ammo])
		supply.Stock = 100 * player.Ammo[spec.ammo] / max(player.MaxAmmo[spec.ammo], 1)
		if !ownsWeaponFor(player, spec.ammo) {
			supply.Stock = max(supply.Stock, 50) // lowers the priority of ammunition for a weapon that is not owned
		}
	}
	return supply, supply.Gain > 0
}

func ownsWeaponFor(player *engine.Player, ammo engine.Ammo) bool {
	for i, spec := range weaponSpecs {
		if player.OwnsWeapon[i] && spec.ammoPerShot > 0 && spec.ammo == ammo {
			return true
		}
	}
	return false
}

// fetchTimeoutTics is the time spent on one pickup after which it is treated as unreachable.
const fetchTimeoutTics = 20 * fighter.TicksPerSecond

func getItemDestination(thing *engine.Thing) route.Destination {
	return route.Destination{Position: thing.Position, Z: thing.Z, IsItem: true}
}

func (b *Body) senseSupplies(senses *fighter.Senses) {
	for i := range b.frame().Things {
		thing := &b.frame().Things[i]
		if thing.Kind != engine.Pickup {
			continue
		}
		distance, isNear := b.distances[thing.ID]
		if !isNear || b.ticsSpent[thing.ID] > fetchTimeoutTics {
			continue
		}
		if supply, useful := pickupSpecs[thing.Type].evaluateSupply(b.player()); useful {
			supply.ID, supply.Distance = thing.ID, distance
			senses.Supplies = append(senses.Supplies, supply)
		}
	}
}
