package world

import (
	"math"
	"slices"
)

// Lengths are in cells, and speeds in cells a second.
const (
	soundSpeed     = 14.0
	bulletSpeed    = 22.0
	stoneSpeed     = 10.0
	bulletRange    = 20.0
	stoneRange     = 10.0
	surfaceOffset  = 0.01 // between a solid cell and a projectile that it has stopped
	hitRadius      = 0.45
	footstepRadius = 3.5
	stoneRadius    = 5.0
	gunshotRadius  = 7.0
	bulletSpread   = 0.06 // radians, to either side
)

var bulletDamage = map[Role]int{Guard: 20, Captain: 25, Sniper: 45, Ally: 22, Raider: 34}

// Sound is an expanding wavefront. A guard hears it as it passes.
type Sound struct {
	Origin            Vector
	Subject           Cell // the position that the sound draws attention to
	Radius, MaxRadius float64
	IsAlarm           bool

	source *Unit // does not hear the sound
}

// Projectile is a bullet or a stone in flight.
type Projectile struct {
	Position, Direction Vector
	Shooter             *Unit
	IsStone             bool

	remainingDistance float64
}

func (w *World) emitSound(sound Sound) { w.Sounds = append(w.Sounds, sound) }

func (w *World) launchProjectile(shooter *Unit, angle, maxDistance float64, isStone bool) {
	direction := FromAngle(angle)
	shooter.Heading = angle
	w.Projectiles = append(w.Projectiles, Projectile{
		Position: shooter.Position, Direction: direction, Shooter: shooter, IsStone: isStone,
		remainingDistance: CastRay(shooter.Position, direction, maxDistance) - surfaceOffset,
	})
}

func (w *World) fireBullet(shooter *Unit, target Vector) {
	w.launchProjectile(shooter, target.Sub(shooter.Position).Angle()+(2*w.rng.Float64()-1)*bulletSpread, bulletRange, false)
	if !shooter.Role.IsGuard() {
		w.emitSound(Sound{Origin: shooter.Position, Subject: shooter.Position.Cell(), MaxRadius: gunshotRadius, IsAlarm: true})
	}
}

func (w *World) throwStone(thrower *Unit, target Vector) {
	offset := target.Sub(thrower.Position)
	w.launchProjectile(thrower, offset.Angle(), min(stoneRange, offset.Length()), true)
}

func (w *World) advanceProjectiles() {
	for i := range w.Projectiles {
		p := &w.Projectiles[i]
		speed := bulletSpeed
		if p.IsStone {
			speed = stoneSpeed
		}
		distance := max(0, min(speed/StepsPerSecond, p.remainingDistance))
		p.Position = p.Position.Add(p.Direction.Scale(distance))
		p.remainingDistance -= distance
		if !p.IsStone {
			w.applyHit(p)
		} else if p.remainingDistance <= 0 {
			w.emitSound(Sound{Origin: p.Position, Subject: p.Position.Cell(), MaxRadius: stoneRadius})
		}
	}
	w.Projectiles = slices.DeleteFunc(w.Projectiles, func(p Projectile) bool { return p.remainingDistance <= 0 })
}

// applyHit damages the first opponent of the shooter that bullet touches. The victim perceives where the shot came from.
func (w *World) applyHit(bullet *Projectile) {
	for _, u := range w.Units {
		if u.isLivingOpponentOf(bullet.Shooter) && u.Position.DistanceTo(bullet.Position) < hitRadius {
			u.Health = max(0, u.Health-bulletDamage[bullet.Shooter.Role])
			u.addNoise(bullet.Shooter.Position.Cell(), 0, true)
			bullet.remainingDistance = 0
			return
		}
	}
}

func (w *World) advanceSounds() {
	for i := range w.Sounds {
		sound := &w.Sounds[i]
		innerRadius := sound.Radius
		sound.Radius = min(sound.MaxRadius, sound.Radius+soundSpeed/StepsPerSecond)
		for _, u := range w.Units {
			distance := u.Position.DistanceTo(sound.Origin)
			// The wavefront is one step of movement thicker, so that a unit cannot cross it between two steps.
			if u != sound.source && distance >= innerRadius-RunSpeed/StepsPerSecond && distance < sound.Radius {
				u.addNoise(sound.Subject, distance, sound.IsAlarm)
			}
		}
	}
	w.Sounds = slices.DeleteFunc(w.Sounds, func(s Sound) bool { return s.Radius >= s.MaxRadius })
}

func (u *Unit) addNoise(subject Cell, distance float64, isAlarm bool) {
	if u.Role.IsGuard() && u.IsAlive() {
		u.pendingNoises = append(u.pendingNoises, Noise{subject.X, subject.Y, int(math.Round(distance)), isAlarm})
	}
}
