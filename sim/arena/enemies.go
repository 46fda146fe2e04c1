package arena

import "github.com/bridle/bridle/sim/grid"

// Species is a kind of enemy.
type Species string

// The species.
const (
	Hound   Species = "hound"   // a melee attacker
	Gunner  Species = "gunner"  // fires hitscan bullets
	Spitter Species = "spitter" // throws slow fireballs
	Brute   Species = "brute"   // throws three fireballs at once, and has high health
)

// speciesStats is the parameters of a species. Lengths are in DOOM's units.
type speciesStats struct {
	attack
	health        int
	radius        int
	walkSpeed     int
	minDistance   int // it stops approaching at this distance
	windupTicks   int // the delay before an attack
	flinchPercent int // the chance that a hit interrupts it
	droppedItem   Item
}

var statsBySpecies = map[Species]*speciesStats{
	Hound: {
		attack: attack{damage: 14, pelletCount: 1, periodTicks: 22, maxRange: 56},
		health: 70, radius: 18, walkSpeed: 8, minDistance: 44, windupTicks: 5, flinchPercent: 35,
	},
	Gunner: {
		attack: attack{damage: 9, pelletCount: 1, periodTicks: 32, maxRange: 800, spreadDegrees: 4},
		health: 35, radius: 16, walkSpeed: 3, minDistance: 280, windupTicks: 12, flinchPercent: 70, droppedItem: Clip,
	},
	Spitter: {
		attack: attack{damage: 15, pelletCount: 1, periodTicks: 48, maxRange: 900, projectileSpeed: 11},
		health: 60, radius: 16, walkSpeed: 3, minDistance: 220, windupTicks: 10, flinchPercent: 50,
	},
	Brute: {
		attack: attack{damage: 20, pelletCount: 3, periodTicks: 55, maxRange: 900, spreadDegrees: 14, projectileSpeed: 12},
		health: 320, radius: 24, walkSpeed: 3, minDistance: 160, windupTicks: 14, flinchPercent: 5,
	},
}

const (
	painTicks  = 6
	sightRange = 1100 * Unit
)

// livingEnemies yields the enemies that are alive.
func (w *World) livingEnemies(yield func(*Enemy) bool) {
	for i := range w.Enemies {
		if e := &w.Enemies[i]; e.IsAlive() && !yield(e) {
			return
		}
	}
}

// findEnemy returns the living enemy with the given id, or nil.
func (w *World) findEnemy(id int) *Enemy {
	for e := range w.livingEnemies {
		if e.ID == id {
			return e
		}
	}
	return nil
}

// isInSight reports whether position is within sightRange of the fighter, with a line of sight.
func (w *World) isInSight(position grid.Vec) bool {
	return position.IsWithin(w.Fighter.Position, sightRange) && w.collisionGrid.HasLineOfSight(w.Fighter.Position, position)
}

func (w *World) wakeEnemy(e *Enemy) {
	if !e.Awake {
		e.Awake, e.CooldownTicks = true, w.RNG.IntBetween(4, 24)
	}
}

func (w *World) damageEnemy(e *Enemy, damage int) {
	stats := statsBySpecies[e.Kind]
	w.wakeEnemy(e)
	e.Health = max(e.Health-damage, 0)
	if !e.IsAlive() {
		e.DeathTick, e.Velocity, e.WindupTicks, e.PainTicks = w.Tick, grid.Vec{}, 0, 0
		w.addEvent(Killed, string(e.Kind))
		if stats.droppedItem != "" {
			w.addPickup(stats.droppedItem, e.Position)
		}
	} else if w.RNG.Chance(stats.flinchPercent) {
		e.PainTicks = painTicks
	}
}

func (w *World) moveEnemies() {
	for e := range w.livingEnemies {
		isVisible := w.isInSight(e.Position)
		if isVisible {
			w.wakeEnemy(e)
		}
		e.decrementTimers()
		e.Velocity = grid.Vec{}
		if e.Awake && e.PainTicks == 0 {
			w.updateEnemy(e, isVisible)
		}
	}
}

func (w *World) updateEnemy(e *Enemy, isVisible bool) {
	stats, target := statsBySpecies[e.Kind], w.Fighter.Position
	bearing := target.Sub(e.Position).Angle()
	if isVisible {
		e.Facing = bearing
	}
	switch {
	case e.WindupTicks > 0:
		e.WindupTicks--
		if e.WindupTicks == 0 && isVisible {
			w.attackFighter(e)
		}
	case isVisible && e.CooldownTicks == 0 && e.Position.IsWithin(target, stats.maxRange*Unit):
		e.WindupTicks, e.CooldownTicks = stats.windupTicks, w.RNG.IntBetween(stats.periodTicks*3/4, stats.periodTicks*5/4)
	case !isVisible || !e.Position.IsWithin(target, stats.minDistance*Unit):
		if waypoint, ok := w.findWaypoint(&e.Actor, target); ok {
			e.Facing = waypoint.Sub(e.Position).Angle()
			w.tryStepWithAvoidance(&e.Actor, e.Facing.Vec(stats.walkSpeed*Unit))
		}
	case stats.isRanged():
		if !w.tryStep(&e.Actor, bearing.Turn(e.StrafeSide*grid.QuarterTurn).Vec(stats.walkSpeed*Unit)) || w.RNG.Chance(2) {
			e.StrafeSide = -e.StrafeSide
		}
	}
}

func (w *World) attackFighter(e *Enemy) {
	stats, f := statsBySpecies[e.Kind], &w.Fighter
	if stats.projectileSpeed > 0 {
		for i := range stats.pelletCount {
			direction := e.Facing.Turn((i - stats.pelletCount/2) * stats.spreadDegrees * grid.Degree)
			w.addProjectile(Projectile{Thrower: e.Kind, Position: e.Position, Velocity: direction.Vec(stats.projectileSpeed * Unit)})
		}
		return
	}
	// The aim lags by two ticks, so strafing evades it.
	aim := f.Position.Sub(f.Velocity.Scale(2, 1)).Sub(e.Position).Angle()
	tracer := w.traceHitscan(e.Position, &stats.attack, w.applySpread(aim, stats.spreadDegrees))
	tracer.Hostile = true
	if tracer.clipToActor(&f.Actor) {
		w.damageFighter(w.randomDamage(&stats.attack), string(e.Kind))
	}
	w.Flashes = append(w.Flashes, tracer)
}
