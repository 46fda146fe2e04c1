package doom

import (
	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/sim/fighter"
)

type weaponSpec struct {
	kind        fighter.Weapon
	ammo        engine.Ammo
	ammoPerShot int // 0 if the weapon uses no ammunition
	power       int
	maxRange    int
	blastRadius int
	// accurateFirstShot is true if the first shot of a press has no spread and later shots do.
	accurateFirstShot bool
}

var weaponSpecs = [...]weaponSpec{
	engine.Fist:           {fighter.Fist, 0, 0, 18, 72, 0, false},
	engine.Chainsaw:       {fighter.Chainsaw, 0, 0, 22, 72, 0, false},
	engine.Pistol:         {fighter.Pistol, engine.Bullets, 1, 25, 1400, 0, true},
	engine.Shotgun:        {fighter.Shotgun, engine.Shells, 1, 66, 800, 0, false},
	engine.SuperShotgun:   {fighter.SuperShotgun, engine.Shells, 2, 120, 450, 0, false},
	engine.Chaingun:       {fighter.Chaingun, engine.Bullets, 1, 87, 1400, 0, true},
	engine.RocketLauncher: {fighter.Rockets, engine.Rockets, 1, 330, 1000, 160, false},
	engine.PlasmaRifle:    {fighter.Plasma, engine.Cells, 1, 260, 900, 0, false},
	engine.BFG:            {fighter.BFG, engine.Cells, 40, 900, 600, 0, false},
}

const berserkPower = 60 // tenfold fist damage, discounted for the time spent out of melee range

func (w weaponSpec) countShots(player *engine.Player) int {
	if w.ammoPerShot == 0 {
		return 999
	}
	return player.Ammo[w.ammo] / w.ammoPerShot
}

func (b *Body) senseWeapons(senses *fighter.Senses) {
	player := b.player()
	for i, spec := range weaponSpecs {
		weapon := engine.Weapon(i)
		// With a chainsaw, the engine allows selecting the fist only under berserk.
		if !player.OwnsWeapon[i] || weapon == engine.Fist && player.OwnsWeapon[engine.Chainsaw] && !player.Berserk && player.PendingWeapon != weapon {
			continue
		}
		if weapon == engine.Fist && player.Berserk {
			spec.power = berserkPower
		}
		senses.Weapons = append(senses.Weapons, fighter.OwnedWeapon{Kind: spec.kind, Shots: spec.countShots(player),
			Power: spec.power, Reach: spec.maxRange, Blast: spec.blastRadius})
	}
}

// getWeaponSwitchButtons returns the buttons that select the weapon kind, or 0 if it is not owned, already raised or
// pending.
func (b *Body) getWeaponSwitchButtons(kind fighter.Weapon) engine.Buttons {
	player := b.player()
	for i, spec := range weaponSpecs {
		if weapon := engine.Weapon(i); spec.kind == kind && player.OwnsWeapon[i] && weapon != player.PendingWeapon && weapon != player.Weapon {
			return engine.SelectWeapon(weapon)
		}
	}
	return 0
}
