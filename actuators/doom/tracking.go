package doom

import (
	"slices"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/sim/fighter"
)

// trackedEnemy is the last observed state of a monster.
type trackedEnemy struct {
	engine.Thing
	monsterSpec
	lastSeenTic int
}

const (
	enemyMemoryTics = 20 * fighter.TicksPerSecond
	// The local search is repeated after this many tics, or after the player moves this far.
	localSearchIntervalTics = 35
	localSearchDistance     = 160
)

func (e *trackedEnemy) destination() route.Destination {
	return route.Destination{Position: e.Position, Z: e.Z}
}

func (b *Body) findEnemy(id int) *trackedEnemy {
	if i := slices.IndexFunc(b.enemies, func(enemy trackedEnemy) bool { return enemy.ID == id }); i >= 0 {
		return &b.enemies[i]
	}
	return nil
}

func (b *Body) isInSight(enemy *trackedEnemy) bool { return enemy.lastSeenTic == b.frame().Time }

// processFrame updates the tracked enemies, missiles, barrels and navigation state from the latest frame.
func (b *Body) processFrame() {
	frame, player := b.frame(), b.player()
	b.missiles, b.barrels = b.missiles[:0], b.barrels[:0]
	b.controller.Player, b.controller.Obstacles = player.Thing, b.controller.Obstacles[:0]
	for _, thing := range frame.Things {
		switch thing.Kind {
		case engine.Monster:
			b.trackEnemy(thing)
		case engine.Dying:
			b.enemies = slices.DeleteFunc(b.enemies, func(enemy trackedEnemy) bool { return enemy.ID == thing.ID })
		case engine.Missile:
			b.trackMissile(thing)
		case engine.Barrel:
			b.barrels = append(b.barrels, level.Obstacle{Position: thing.Position, Radius: thing.Radius})
		}
		if (thing.Kind == engine.Monster || thing.Kind == engine.Barrel) && thing.Position.ChebyshevDist(player.Position) < 400 {
			b.controller.Obstacles = append(b.controller.Obstacles, level.Obstacle{Position: thing.Position, Radius: thing.Radius})
		}
	}
	b.enemies = slices.DeleteFunc(b.enemies, func(enemy trackedEnemy) bool {
		return !b.isInSight(&enemy) && (frame.Time-enemy.lastSeenTic > enemyMemoryTics || enemy.Position.Dist(player.Position) < 56)
	})
	b.findDangerousBarrels()
	idle := b.navigator.Update(player.Position)
	b.exploration.visitedBlocks[getBlock(player.Position)] = true
	if idle && (b.localSearchTic == 0 || frame.Time-b.localSearchTic >= localSearchIntervalTics ||
		player.Position.Dist(b.localSearchPosition) > localSearchDistance) {
		b.runLocalSearch()
	}
}

func (b *Body) trackEnemy(thing engine.Thing) {
	enemy := trackedEnemy{thing, monsterSpecs[thing.Type], b.frame().Time}
	if tracked := b.findEnemy(thing.ID); tracked != nil {
		*tracked = enemy
	} else {
		b.enemies = append(b.enemies, enemy)
	}
}

func (b *Body) runLocalSearch() {
	b.localSearchPosition, b.localSearchTic = b.player().Position, b.frame().Time
	b.navigator.SetBarrels(b.barrels)
	b.navigator.RunLocalSearch()
	b.updateExplorationTarget()
	clear(b.distances)
	for i := range b.frame().Things {
		if thing := &b.frame().Things[i]; thing.Kind == engine.Pickup {
			if distance, ok := b.navigator.GetDistance(getItemDestination(thing)); ok {
				b.distances[thing.ID] = distance
			}
		}
	}
}

func (b *Body) senseEnemies(senses *fighter.Senses) {
	player, requiredType := b.player(), b.navigator.RequiredMonsterType()
	for i := range b.enemies {
		enemy := &b.enemies[i]
		pathCost, reachable := b.navigator.GetDistance(enemy.destination())
		if b.isInSight(enemy) {
			_, exposed := b.findFiringAngle(&enemy.Thing)
			senses.Enemies = append(senses.Enemies, fighter.Enemy{
				ID: enemy.ID, Distance: int(enemy.Position.Dist(player.Position)), Danger: enemy.damagePerSecond, Toughness: enemy.spawnHealth,
				Ranged: enemy.attack != melee, Hitscan: enemy.attack == hitscan,
				Aiming:  enemy.AnimationFrame >= enemy.firstAttackFrame && enemy.AnimationFrame <= enemy.lastAttackFrame,
				Exposed: exposed, Cramped: exposed && b.isRocketUnsafe(&enemy.Thing), Aloof: !reachable, Quarry: enemy.Type == requiredType,
			})
		} else if reachable {
			senses.Traces = append(senses.Traces, fighter.Trace{ID: enemy.ID, Distance: pathCost,
				Age: b.frame().Time - enemy.lastSeenTic, Quarry: enemy.Type == requiredType})
		}
	}
}
