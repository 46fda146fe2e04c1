package arena

import (
	"slices"

	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// Item is a kind of pickup.
type Item string

// The items.
const (
	Bandage        Item = "bandage"
	Medkit         Item = "medkit"
	Vest           Item = "armour vest"
	Clip           Item = "clip"
	BulletBox      Item = "box of bullets"
	ShellBox       Item = "box of shells"
	RocketCrate    Item = "crate of rockets"
	CellPack       Item = "cell pack"
	Shotgun        Item = "shotgun"
	Chaingun       Item = "chaingun"
	RocketLauncher Item = "rocket launcher"
	PlasmaRifle    Item = "plasma rifle"
	RedKey         Item = "red key"
	BlueKey        Item = "blue key"
	YellowKey      Item = "yellow key"
)

const (
	maxHealth    = 100
	maxArmour    = 100
	pickupRadius = 36 * Unit
)

// itemEffect is what an item gives when it is picked up.
type itemEffect struct {
	supplyKind fighter.SupplyKind
	amount     int
	weapon     fighter.Weapon // the weapon that it gives, or gives ammunition for
	key        Colour
}

var itemEffects = map[Item]*itemEffect{
	Bandage:        {supplyKind: fighter.Medicine, amount: 10},
	Medkit:         {supplyKind: fighter.Medicine, amount: 25},
	Vest:           {supplyKind: fighter.Plating, amount: maxArmour},
	Clip:           {supplyKind: fighter.Ammo, amount: 10, weapon: fighter.Pistol},
	BulletBox:      {supplyKind: fighter.Ammo, amount: 40, weapon: fighter.Pistol},
	ShellBox:       {supplyKind: fighter.Ammo, amount: 10, weapon: fighter.Shotgun},
	RocketCrate:    {supplyKind: fighter.Ammo, amount: 4, weapon: fighter.Rockets},
	CellPack:       {supplyKind: fighter.Ammo, amount: 40, weapon: fighter.Plasma},
	Shotgun:        {supplyKind: fighter.Firearm, amount: 12, weapon: fighter.Shotgun},
	Chaingun:       {supplyKind: fighter.Firearm, amount: 40, weapon: fighter.Chaingun},
	RocketLauncher: {supplyKind: fighter.Firearm, amount: 8, weapon: fighter.Rockets},
	PlasmaRifle:    {supplyKind: fighter.Firearm, amount: 60, weapon: fighter.Plasma},
	RedKey:         {key: Red},
	BlueKey:        {key: Blue},
	YellowKey:      {key: Yellow},
}

// SupplyKind returns what an item gives. It is empty for a key.
func (i Item) SupplyKind() fighter.SupplyKind { return itemEffects[i].supplyKind }

// Key returns the colour of a key. It is empty for any other item.
func (i Item) Key() Colour { return itemEffects[i].key }

func keyItem(colour Colour) Item { return Item(colour + " key") }

func (s *State) addPickup(item Item, position grid.Vec) {
	s.Pickups = append(s.Pickups, Pickup{ID: s.newID(), Kind: item, Position: position})
}

// findCounter returns the counter that effect increases, and the increase after the counter's limit. effect must not be a
// key.
func (f *Fighter) findCounter(effect *itemEffect) (count *int, gain int) {
	var limit int
	switch effect.supplyKind {
	case fighter.Medicine:
		count, limit = &f.Health, maxHealth
	case fighter.Plating:
		count, limit = &f.Armour, maxArmour
	case fighter.Ammo, fighter.Firearm:
		ammoKind := statsByWeapon[effect.weapon].ammoKind
		count, limit = &f.Ammo[ammoKind], ammoLimits[ammoKind]
	}
	return count, min(effect.amount, limit-*count)
}

func (f *Fighter) ownsWeapon(weapon fighter.Weapon) bool { return slices.Contains(f.Weapons, weapon) }

// collectPickups takes each pickup within pickupRadius that the fighter can use.
func (w *World) collectPickups() {
	w.Pickups = slices.DeleteFunc(w.Pickups, func(p Pickup) bool {
		return p.Position.IsWithin(w.Fighter.Position, pickupRadius) && w.takeItem(p.Kind)
	})
}

func (w *World) takeItem(item Item) bool {
	f, effect := &w.Fighter, itemEffects[item]
	if effect.key != "" {
		f.Keys = append(f.Keys, effect.key)
		w.resetRoutes()
		w.addEvent(FoundKey, string(item))
		return true
	}
	count, gain := f.findCounter(effect)
	switch {
	case effect.supplyKind == fighter.Firearm && !f.ownsWeapon(effect.weapon):
		f.Weapons = append(f.Weapons, effect.weapon)
		w.addEvent(FoundWeapon, string(item))
	case gain > 0:
		w.addEvent(PickedUp, string(item))
	default:
		return false
	}
	*count += gain
	f.PickupCount++
	return true
}
