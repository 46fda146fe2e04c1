package arena

import (
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

const (
	missileHorizonTicks = 2 * fighter.TicksPerSecond
	missileMargin       = 6 * Unit
	traceLifetimeTicks  = 20 * fighter.TicksPerSecond
)

// Sense overwrites s with the fighter's facts. Its field of view is 360 degrees, and it knows the level's layout. Sense does
// not change the state.
func (w *World) Sense(s *fighter.Senses) {
	f := &w.Fighter
	s.Health, s.Armour, s.Weapon = f.Health, f.Armour, f.Weapon
	_, s.Route = w.findObjective()
	s.Weapons = s.Weapons[:0]
	for _, kind := range f.Weapons {
		stats := statsByWeapon[kind]
		s.Weapons = append(s.Weapons, fighter.OwnedWeapon{Kind: kind, Shots: f.ShotsLeft(kind), Power: stats.damagePerSecond(), Reach: stats.maxRange, Blast: stats.blastRadius})
	}
	w.senseEnemies(s)
	w.senseMissiles(s)
	w.senseSupplies(s)
}

func (w *World) senseEnemies(s *fighter.Senses) {
	s.Enemies, s.Traces = s.Enemies[:0], s.Traces[:0]
	for e := range w.livingEnemies {
		if w.isInSight(e.Position) {
			stats := statsBySpecies[e.Kind]
			s.Enemies = append(s.Enemies, fighter.Enemy{
				ID:       e.ID,
				Distance: e.Position.Distance(w.Fighter.Position) / Unit,
				Danger:   stats.damagePerSecond(),
				Ranged:   stats.isRanged(),
				Exposed:  w.hasLineOfFire(w.Fighter.Position, e),

				Hitscan:   stats.isRanged() && stats.projectileSpeed == 0,
				Aiming:    e.WindupTicks > 0,
				Toughness: stats.health,
			})
		} else if length, reachable := w.routeLength(e.LastSeen); e.HasTrace && reachable {
			s.Traces = append(s.Traces, fighter.Trace{ID: e.ID, Distance: length, Age: w.Tick - e.LastSeenTick})
		}
	}
}

// hasLineOfFire reports whether a shot from the position from can reach e.
func (w *World) hasLineOfFire(from grid.Vec, e *Enemy) bool {
	return w.collisionGrid.CanSweepSquare(from, e.Position, 3*Unit)
}

// updateTraces stores each enemy's last seen position, until the fighter reaches it or traceLifetimeTicks pass.
func (w *World) updateTraces() {
	for e := range w.livingEnemies {
		if w.isInSight(e.Position) {
			e.HasTrace, e.LastSeen, e.LastSeenTick = true, e.Position, w.Tick
		} else if w.Tick-e.LastSeenTick > traceLifetimeTicks || w.Fighter.Position.IsWithin(e.LastSeen, arrivalRadius) {
			e.HasTrace = false
		}
	}
}

// visibleMissiles yields the enemies' projectiles that are in sight.
func (w *World) visibleMissiles(yield func(*Projectile) bool) {
	for i := range w.Projectiles {
		if p := &w.Projectiles[i]; p.IsHostile() && w.isInSight(p.Position) && !yield(p) {
			return
		}
	}
}

// senseMissiles also tests a velocity of zero, so that a sidestep continues until it is safe to stop.
func (w *World) senseMissiles(s *fighter.Senses) {
	f := &w.Fighter
	s.Missiles = s.Missiles[:0]
	for p := range w.visibleMissiles {
		ticks, hits := w.predictImpact(p, f.Position, f.Velocity)
		if !hits {
			ticks, hits = w.predictImpact(p, f.Position, grid.Vec{})
		}
		if hits {
			s.Missiles = append(s.Missiles, fighter.Missile{ID: p.ID, Impact: ticks})
		}
	}
}

// predictImpact returns the ticks until p would hit or graze a fighter with the given position and velocity.
func (w *World) predictImpact(p *Projectile, position, velocity grid.Vec) (ticks int, hits bool) {
	relativeVelocity := p.Velocity.Sub(velocity)
	along, across := position.Sub(p.Position).Project(relativeVelocity)
	size := w.Fighter.Radius + projectileRadius
	ticks = max(along-size, 0) / max(relativeVelocity.Length(), 1)
	return ticks, along > 0 && max(across, -across) < size+missileMargin && ticks < missileHorizonTicks
}

func (w *World) senseSupplies(s *fighter.Senses) {
	f := &w.Fighter
	s.Supplies = s.Supplies[:0]
	for _, p := range w.Pickups {
		effect := itemEffects[p.Kind]
		length, reachable := w.routeLength(p.Position)
		if !reachable || effect.key != "" {
			continue
		}
		count, gain := f.findCounter(effect)
		var stockPercent int
		if effect.supplyKind == fighter.Ammo {
			stockPercent = 100 * *count / ammoLimits[statsByWeapon[effect.weapon].ammoKind]
		}
		if effect.supplyKind == fighter.Firearm || gain > 0 && (effect.supplyKind != fighter.Ammo || f.ownsWeapon(effect.weapon)) {
			s.Supplies = append(s.Supplies, fighter.Supply{ID: p.ID, Kind: effect.supplyKind, Distance: length, Gain: gain, Stock: stockPercent})
		}
	}
}
