package arena

import (
	"slices"

	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// The kinds of ammunition, as indexes of Fighter.Ammo.
const (
	Bullets = iota
	Shells
	Rockets
	Cells
	ammoKindCount

	noAmmo = -1
)

var ammoLimits = [ammoKindCount]int{Bullets: 200, Shells: 50, Rockets: 20, Cells: 200}

// An attack is the damage parameters of a weapon or an enemy. Lengths are in DOOM's units.
type attack struct {
	damage          int // of one pellet or projectile, on average
	pelletCount     int
	periodTicks     int // between two attacks
	maxRange        int
	spreadDegrees   int // to either side
	projectileSpeed int // 0 for a hitscan attack
	blastRadius     int
}

const meleeRange = 64

func (a *attack) damagePerSecond() int {
	return a.damage * a.pelletCount * fighter.TicksPerSecond / a.periodTicks
}

func (a *attack) isRanged() bool { return a.maxRange > meleeRange }

type weaponStats struct {
	attack
	ammoKind int
}

var statsByWeapon = map[fighter.Weapon]*weaponStats{
	fighter.Fist:     {attack{damage: 14, pelletCount: 1, periodTicks: 18, maxRange: meleeRange}, noAmmo},
	fighter.Pistol:   {attack{damage: 12, pelletCount: 1, periodTicks: 13, maxRange: 900, spreadDegrees: 2}, Bullets},
	fighter.Shotgun:  {attack{damage: 9, pelletCount: 7, periodTicks: 32, maxRange: 550, spreadDegrees: 5}, Shells},
	fighter.Chaingun: {attack{damage: 11, pelletCount: 1, periodTicks: 5, maxRange: 800, spreadDegrees: 3}, Bullets},
	fighter.Rockets:  {attack{damage: 70, pelletCount: 1, periodTicks: 26, maxRange: 800, projectileSpeed: 22, blastRadius: 110}, Rockets},
	fighter.Plasma:   {attack{damage: 18, pelletCount: 1, periodTicks: 4, maxRange: 700, spreadDegrees: 1, projectileSpeed: 26}, Cells},
}

const (
	unlimitedShots    = 999
	weaponSwitchTicks = 8
	aimTolerance      = 2 * grid.Degree
	noiseRange        = 9 * grid.Straight // a route length
)

// ShotsLeft returns how often a weapon can fire, or 999 if it needs no ammunition.
func (f *Fighter) ShotsLeft(weapon fighter.Weapon) int {
	if ammoKind := statsByWeapon[weapon].ammoKind; ammoKind != noAmmo {
		return f.Ammo[ammoKind]
	}
	return unlimitedShots
}

func (w *World) switchWeapon(weapon fighter.Weapon) {
	if f := &w.Fighter; weapon != f.Weapon && f.ownsWeapon(weapon) {
		f.Weapon, f.CooldownTicks = weapon, max(f.CooldownTicks, weaponSwitchTicks)
	}
}

// aimAngle returns the direction in which the current weapon would hit e.
func (w *World) aimAngle(e *Enemy) grid.Angle {
	line := e.Position.Sub(w.Fighter.Position)
	if speed := statsByWeapon[w.Fighter.Weapon].projectileSpeed; speed > 0 {
		lead := e.Velocity.Scale(line.Length(), 2*speed*Unit) // half the flight time, because enemies change direction
		if w.collisionGrid.HasLineOfSight(w.Fighter.Position, e.Position.Add(lead)) {
			line = line.Add(lead)
		}
	}
	return line.Angle()
}

// fireWeapon fires at the enemy with the ID target, if the weapon is ready and aimed.
func (w *World) fireWeapon(target int) {
	f, e := &w.Fighter, w.findEnemy(target)
	if e == nil || f.CooldownTicks > 0 || f.ShotsLeft(f.Weapon) == 0 {
		return
	}
	if aimError := f.Facing.DeltaTo(w.aimAngle(e)); max(aimError, -aimError) > aimTolerance {
		return
	}
	stats := statsByWeapon[f.Weapon]
	f.ShotCount++
	f.CooldownTicks = stats.periodTicks
	for range stats.pelletCount {
		direction := w.applySpread(f.Facing, stats.spreadDegrees)
		if stats.projectileSpeed > 0 {
			w.addProjectile(Projectile{Weapon: f.Weapon, Position: f.Position, Velocity: direction.Vec(stats.projectileSpeed * Unit)})
		} else {
			w.fireHitscan(&stats.attack, direction)
		}
	}
	if stats.ammoKind != noAmmo {
		f.Ammo[stats.ammoKind]--
		w.alertEnemies()
	}
}

func (w *World) applySpread(direction grid.Angle, degrees int) grid.Angle {
	return direction.Turn(w.RNG.IntBetween(-degrees*grid.Degree, degrees*grid.Degree))
}

func (w *World) randomDamage(a *attack) int { return w.RNG.IntBetween(a.damage*2/3, a.damage*4/3) }

// traceHitscan returns the tracer of a hitscan attack, up to the first wall.
func (w *World) traceHitscan(from grid.Vec, a *attack, direction grid.Angle) Flash {
	end, _ := w.collisionGrid.CastRay(from, from.Add(direction.Vec(a.maxRange*Unit*5/4)))
	return Flash{From: from, To: end}
}

// clipToActor ends the tracer at a and returns true, if it intersects a.
func (f *Flash) clipToActor(a *Actor) bool {
	line := f.To.Sub(f.From)
	along, across := a.Position.Sub(f.From).Project(line)
	if along <= 0 || along > line.Length() || max(across, -across) > a.Radius {
		return false
	}
	f.To, f.Hit = f.From.Add(line.Resize(along)), true
	return true
}

// fireHitscan applies one of the fighter's hitscan pellets to the nearest enemy in its path.
func (w *World) fireHitscan(a *attack, direction grid.Angle) {
	tracer := w.traceHitscan(w.Fighter.Position, a, direction)
	var victim *Enemy
	for e := range w.livingEnemies {
		if tracer.clipToActor(&e.Actor) {
			victim = e
		}
	}
	if victim != nil {
		w.damageEnemy(victim, w.randomDamage(a))
	}
	w.Flashes = append(w.Flashes, tracer)
}

// alertEnemies wakes the enemies within noiseRange of the fighter.
func (w *World) alertEnemies() {
	field := w.distanceField(w.Fighter.Position)
	for e := range w.livingEnemies {
		if field.At(e.Position.Tile()) < noiseRange {
			w.wakeEnemy(e)
		}
	}
}

// damageFighter applies damage, of which armour absorbs up to a third.
func (w *World) damageFighter(damage int, cause string) {
	f := &w.Fighter
	if !f.IsAlive() {
		return
	}
	absorbed := min(damage/3, f.Armour)
	f.Armour -= absorbed
	f.Health, f.PainTicks = max(f.Health-damage+absorbed, 0), painTicks
	if !f.IsAlive() {
		w.addEvent(FighterDied, cause)
	}
}

const projectileRadius = 6 * Unit

func (w *World) addProjectile(p Projectile) {
	p.ID = w.newID()
	w.Projectiles = append(w.Projectiles, p)
}

// IsHostile reports whether an enemy threw the projectile.
func (p *Projectile) IsHostile() bool { return statsBySpecies[p.Thrower] != nil }

func (w *World) moveProjectiles() {
	for i := 0; i < len(w.Projectiles); {
		if w.moveProjectile(&w.Projectiles[i]) {
			i++
		} else {
			w.Projectiles = slices.Delete(w.Projectiles, i, i+1)
		}
	}
}

// moveProjectile advances p by one tick, and reports whether it still exists.
func (w *World) moveProjectile(p *Projectile) bool {
	next := p.Position.Add(p.Velocity)
	isFlying := w.collisionGrid.HasLineOfSight(p.Position, next)
	if isFlying {
		p.Position = next
	}
	hit := w.applyDirectHit(p)
	if isFlying && !hit {
		return true
	}
	explosion := Flash{From: p.Position, To: p.Position, Radius: 3 * projectileRadius, Hostile: p.IsHostile(), Hit: hit}
	if !p.IsHostile() && statsByWeapon[p.Weapon].blastRadius > 0 {
		explosion.Radius = statsByWeapon[p.Weapon].blastRadius * Unit
		w.explode(p.Position, explosion.Radius, statsByWeapon[p.Weapon].damage)
	}
	w.Flashes = append(w.Flashes, explosion)
	return false
}

// applyDirectHit damages the first opponent that p touches, and reports whether there was one.
func (w *World) applyDirectHit(p *Projectile) bool {
	touches := func(a *Actor) bool { return p.Position.IsWithin(a.Position, a.Radius+projectileRadius) }
	if p.IsHostile() {
		if !touches(&w.Fighter.Actor) {
			return false
		}
		w.damageFighter(w.randomDamage(&statsBySpecies[p.Thrower].attack), string(p.Thrower))
		return true
	}
	for e := range w.livingEnemies {
		if touches(&e.Actor) {
			w.damageEnemy(e, w.randomDamage(&statsByWeapon[p.Weapon].attack))
			return true
		}
	}
	return false
}

// explode damages every actor within radius of centre, including the fighter.
func (w *World) explode(centre grid.Vec, radius, damage int) {
	splashDamage := func(a *Actor) int {
		if !centre.IsWithin(a.Position, radius) || !w.collisionGrid.HasLineOfSight(centre, a.Position) {
			return 0
		}
		return damage * (radius - centre.Distance(a.Position)) / radius
	}
	for e := range w.livingEnemies {
		if amount := splashDamage(&e.Actor); amount > 0 {
			w.damageEnemy(e, amount)
		}
	}
	if amount := splashDamage(&w.Fighter.Actor); amount > 0 {
		w.damageFighter(amount, "rocket")
	}
}
