package wolf3d

import (
	"slices"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

const (
	enemyMemoryTicks = 20 * fighter.TicksPerSecond
	// The engine's line-of-sight test passes some corners that its renderer does not, and a hit requires both.
	offScreenHoldTicks = 8
)

// trackedEnemy is the last observed state of an enemy.
type trackedEnemy struct {
	engine.Actor
	lastSeenTick       int
	hasTrace           bool // its last known position has not been revisited or expired
	offScreenUntilTick int  // set if it was off screen while the player faced it
	attackStartTick    int  // the tick on which its attack was seen to start
}

func (b *Body) trackEnemies() {
	for _, actor := range b.frame.Actors {
		enemy := b.findEnemy(actor.ID)
		if enemy == nil {
			b.enemies = append(b.enemies, trackedEnemy{})
			enemy = &b.enemies[len(b.enemies)-1]
		}
		switch seenLastTick := enemy.lastSeenTick == b.tick-1; {
		case !actor.Attacking:
		case seenLastTick && (!enemy.Attacking || b.tick-enemy.attackStartTick > burstEndTicks+2):
			enemy.attackStartTick = b.tick
		case !seenLastTick && (!enemy.Attacking || b.tick-enemy.attackStartTick > burstEndTicks):
			enemy.attackStartTick = b.tick - burstWarningTicks // the attack started out of sight, so its shots may be imminent
		}
		enemy.Actor, enemy.lastSeenTick, enemy.hasTrace = actor, b.tick, true
		if actor.OnScreen {
			enemy.offScreenUntilTick = 0
		} else if b.tick > 0 && abs(b.getTurnToPosition(actor.Position)) <= aimDegrees {
			enemy.offScreenUntilTick = b.tick + offScreenHoldTicks
		}
	}
	b.enemies = slices.DeleteFunc(b.enemies, func(enemy trackedEnemy) bool { return !enemy.Alive })
	for i := range b.enemies {
		if enemy := &b.enemies[i]; !b.isInSight(enemy) &&
			(b.tick-enemy.lastSeenTick > enemyMemoryTicks || b.player.Position.IsWithin(enemy.Position, grid.TileSize)) {
			enemy.hasTrace = false
		}
	}
}

func (b *Body) isInSight(enemy *trackedEnemy) bool { return enemy.lastSeenTick == b.tick }

// hasLineOfFire reports whether enemy can be hit. At long range it requires a margin around the line of fire, because
// both sides move during the six-tick firing delay.
func (b *Body) hasLineOfFire(enemy *trackedEnemy) bool {
	const margin = grid.TileSize / 10
	return b.isInSight(enemy) && b.tick >= enemy.offScreenUntilTick &&
		(enemy.Attacking || enemy.Position.IsWithin(b.player.Position, 3*grid.TileSize) ||
			b.sightGrid.CanSweepSquare(b.player.Position, enemy.Position, margin))
}

// findEnemy returns the tracked enemy with id, or nil.
func (b *Body) findEnemy(id int) *trackedEnemy {
	if i := slices.IndexFunc(b.enemies, func(enemy trackedEnemy) bool { return enemy.ID == id }); i >= 0 {
		return &b.enemies[i]
	}
	return nil
}

func (b *Body) carriesRequiredKey(enemy *trackedEnemy) bool {
	return enemy.Type == floor.Boss && b.player.Keys&floor.Gold == 0
}

// spawnHealth is the initial health by enemy type. The boss's actual value depends on the skill level.
var spawnHealth = map[floor.EnemyType]int{floor.Dog: 1, floor.Guard: 25, floor.Officer: 50, floor.Mutant: 55, floor.SS: 100, floor.Boss: 1050}

func (e *trackedEnemy) isRanged() bool { return e.Type != floor.Dog }

// estimateDamagePerSecond returns the enemy's expected damage per second against a moving target at player, from the
// engine's hit probabilities.
func (e *trackedEnemy) estimateDamagePerSecond(player grid.Vec) int {
	from, to := e.Position.Tile(), player.Tile()
	tiles := max(abs(from.X-to.X), abs(from.Y-to.Y))
	shots := 10 // per ten seconds
	switch e.Type {
	case floor.Dog:
		return 8
	case floor.SS:
		tiles, shots = tiles*2/3, 22
	case floor.Boss:
		tiles, shots = tiles*2/3, 35
	}
	damage := 8
	if tiles < 2 {
		damage = 32
	} else if tiles < 4 {
		damage = 16
	}
	return max(shots*damage*(160-16*tiles)/2560, 1)
}

func abs(n int) int { return max(n, -n) }
